"""`twinstep replay`: one run, or the cases of regression files."""

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial

from ..errors import JobError
from ..formats.regression import is_regression_file
from ..formats.runs import RunFiles
from ..job_support.context import open_job, run_phases
from ..job_support.job import (
    PathLike,
    Paths,
    argument,
    in_range,
    job,
    number,
    option,
    paths_in,
    words,
)
from ..job_support.logs import LogSettings, replay_logs
from ..job_support.programs import judging, require_programs, with_their_runs
from ..job_support.regression_cases import replay_cases
from ..job_support.replay_condition import (
    GivenCondition,
    read_condition,
    replay_under,
)
from ..job_support.replaying import replay_run, replay_runs
from ..job_support.settings import RunsSettings, VarySettings
from ..model import Record
from ..model.record import leaving_out
from ..model.runs import MAX_PICK, MAX_STEPS, MAX_WIDE_SEED, MIN_WIDE_SEED, Run
from ..running.recorded_runs import every_recorded_run
from ..running.runner import Runner
from ..running.tracing import View
from ..triage.rerun import replay_command
from ..triage.thrown import throws_in_words


def _parse_picks(text: str) -> list[int]:
    if not re.fullmatch(r"([0-9]{1,10}(,|$))*", text):
        raise JobError("--picks: write whole numbers joined by commas")
    return [int(pick) for pick in text.split(",") if pick]


@dataclass(frozen=True)
class ReplaySettings(VarySettings, RunsSettings, LogSettings):
    program: PathLike | None = argument(
        "A program, or a regression file. By default those that --runs name.", "FILE", None
    )
    choices: Sequence[str] = argument("The ids of the choices to take.", "CHOICE", (), many=True)
    _: KW_ONLY
    picks: Sequence[int] = option(
        (), "After the choices, take offered choice N mod their count.", "N,N,…", parse=_parse_picks
    )
    seed: int = number(1, "The run's seed. Stories ignore it.", MIN_WIDE_SEED, MAX_WIDE_SEED)
    logs: Paths = option(
        (),
        "A player's log of the run, to compare with the engines.",
        "FILE",
        many=True,
        flag="--log",
    )
    allow_refusal: bool = option(False, "Pass even if every engine refuses the last choice.")
    condition: GivenCondition | None = option(
        None,
        "Compare each engine with itself under a finding's condition, or a file of it.",
        "JSON",
    )
    show: Sequence[str] = option(
        (), "Show these variables, and those that differ. * is a wildcard.", "FIELD", many=True
    )
    around: int | None = number(None, "Show the steps around this one.", 0, MAX_STEPS)


@job("replay", ReplaySettings)
def replay(settings: ReplaySettings, record: Record) -> None:
    """Play one run, or each case of a regression file, with the engines side by side."""
    given, picks = paths_in(settings.program or ()), settings.picks
    run = Run(
        words(settings.choices), [in_range("a pick", p, 0, MAX_PICK) for p in picks], settings.seed
    )
    if any("\ud800" <= letter <= "\udfff" for letter in "".join(run.choices)):
        raise JobError("a choice is not valid UTF-8")
    view = View(words(settings.show), settings.around)
    if settings.runs and run.length():
        raise JobError("--runs takes the place of choices and --picks")
    if settings.log_options() and not settings.logs:
        raise JobError(f"{settings.log_options()[0].partition('=')[0]} goes with --log")
    files = settings.run_files(record)
    require_programs(given, files)
    programs = with_their_runs(given, files)
    path = programs[0][0]
    several = files is not None and len(files.runs) + len(files.errors) > 1
    if several and settings.logs:
        raise JobError("a log is of one run, but --runs names several")
    logs = settings.open_logs(paths_in(settings.logs))
    condition = None if settings.condition is None else read_condition(settings.condition)
    if condition and (several or logs):
        raise JobError("--condition is of one run, and cannot go with several or with --log")
    with open_job(settings, record) as context:
        if is_regression_file(path):
            if run.length() or run.seed != 1 or files or logs or condition:
                raise JobError(
                    f"{path}: a regression file has its own runs and conditions; give none"
                )
            replay_cases(context, [path], record, view=view)
            return
        if len(programs) > 1:
            for path, runs in programs:
                with judging(record, path) as part:
                    phase = partial(replay_runs, runs or RunFiles(), settings.seed)
                    run_phases(context.runner(context.family.prepare(path)), [phase], part)
            return
        runner = context.runner(context.family.prepare(path))
        if files and several:
            phase = partial(replay_runs, files, settings.seed)
            run_phases(runner, [phase], record)
            return
        name = None
        if files:
            [(name, run)] = every_recorded_run(files, runner, record, settings.seed)
        # The table of a trace would bury what is said of the logs.
        played = record.child(leaving_out("traces")) if logs else record
        recorded = files.runs[0] if files else None
        if condition:
            replay_under(runner, condition, run, played, view=view, recorded=recorded)
        else:
            replay_run(runner, run, played, view, settings.allow_refusal, name, recorded)
            if context.family.records_vectors and played.outcomes().ok:  # A finding has its own.
                record.note(*throws_in_words(runner, runner.inputs.given(run)))
        if logs and not any(finding.field == "load" for finding in played.outcomes().findings):
            rerun = _command_with_logs(settings, runner, run)
            replay_logs(runner, runner.inputs.given(run), logs, settings, rerun, record)


def _command_with_logs(settings: ReplaySettings, runner: Runner, run: Run) -> str:
    options = [f"--log={log}" for log in paths_in(settings.logs)]
    options += [*settings.runs_options(), *settings.log_options()]
    given = Run(seed=settings.seed) if settings.runs else run
    return replay_command(replace(runner, options=[*runner.options, *options]), given)
