"""`twinstep replay`: one run, or the cases of regression files."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from pathlib import Path

from ..engines.pool import EnginePool, open_pool
from ..errors import JobError
from ..families.registry import resolve_engine
from ..formats.regression import Case, Found, is_regression_file, read_regressions
from ..logs.opening import open_logs
from ..model import Aborted, Counts, Outcome, Program, Report, Verdict, sha256
from ..model.report import Interrupted
from ..model.runs import MAX_PICK, MAX_SEED, MAX_STEPS, Run
from ..running.conditions import REPEATABLE, SELF_CHECK_RULES
from ..running.recorded_runs import compare_recorded, every_recorded_run
from ..running.runner import Runner
from ..running.self_check_plans import check_against_themselves
from ..running.totals import Totals
from ..running.tracing import USUAL_VIEW, View, trace_of
from ..selection import require_matches, selects
from ..text import counted, quoted
from ..triage.rerun import replay_command, rerun_command
from .context import JobContext, open_job, run_phases
from .job import (
    PathLike,
    Paths,
    argument,
    in_range,
    job,
    number,
    option,
    paths_in,
    reporting,
    words,
)
from .log_settings import LogSettings
from .replay_condition import (
    GivenCondition,
    read_condition,
    replay_under,
    replay_without_its_condition,
)
from .replay_logs import replay_logs
from .run_settings import RunsSettings
from .settings import EngineSettings

SAVE_RESTORE_RULE = "play.save-restore"


def _parse_picks(text: str) -> list[int]:
    if not re.fullmatch(r"([0-9]{1,10}(,|$))*", text):
        raise JobError("--picks: write whole numbers joined by commas")
    return [int(pick) for pick in text.split(",") if pick]


@dataclass(frozen=True)
class ReplaySettings(EngineSettings, RunsSettings, LogSettings):
    program: PathLike = argument("A program, or a regression file.", "FILE")
    choices: Sequence[str] = argument("The ids of the choices to take.", "CHOICE", (), many=True)
    _: KW_ONLY
    picks: Sequence[int] = option(
        (), "After the choices, take offered choice N mod their count.", "N,N,…", parse=_parse_picks
    )
    seed: int = number(1, "The run's seed. Stories ignore it.", 1, MAX_SEED)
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
def replay(settings: ReplaySettings, report: Report) -> None:
    """Play one run, or each case of a regression file, with the engines side by side."""
    path, picks = Path(settings.program), settings.picks
    run = Run(
        words(settings.choices), [in_range("a pick", p, 0, MAX_PICK) for p in picks], settings.seed
    )
    if any("\ud800" <= letter <= "\udfff" for letter in "".join(run.choices)):
        raise JobError("a choice is not valid UTF-8")
    view = View(words(settings.show), settings.around)
    if settings.runs and run.length():
        raise JobError("--runs takes the place of choices and --picks")
    if settings.log_options() and not settings.logs:
        raise JobError("--key, --match-by and --pattern go with --log")
    files = settings.run_files(report)
    several = files is not None and len(files.runs) + len(files.errors) > 1
    if several and settings.logs:
        raise JobError("a log is of one run, but --runs names several")
    logs = open_logs(paths_in(settings.logs), settings.key, settings.pattern)
    condition = None if settings.condition is None else read_condition(settings.condition)
    if condition and (several or logs):
        raise JobError("--condition is of one run, and cannot go with several or with --log")
    with open_job(settings, report) as context:
        if is_regression_file(path):
            if run.length() or run.seed != 1 or files or logs or condition:
                raise JobError(
                    f"{path}: a regression file has its own runs and conditions; give none"
                )
            replay_cases(context, report, [path], view=view)
            return
        runner = context.runner(context.family.prepare(path))
        if files and several:
            phase = partial(compare_recorded, files, seed=settings.seed)
            run_phases(runner, [phase], report, shrinking=False)
            return
        name = None
        if files:
            [(name, run)] = every_recorded_run(files, runner, settings.seed)
            report.add_notes(files.notes())
        if condition:
            replay_under(runner, condition, run, report, view=view)
        else:
            _replay_run(runner, run, report, view, settings.allow_refusal, name)
        if logs:
            report.traces = []  # The table would bury what is said of the logs.
            rerun = _command_with_logs(settings, runner, run)
            replay_logs(
                runner, runner.inputs.given(run), logs, words(settings.match_by), rerun, report
            )


def _command_with_logs(settings: ReplaySettings, runner: Runner, run: Run) -> str:
    options = [f"--log={log}" for log in paths_in(settings.logs)]
    options += [*settings.runs_options(), *settings.log_options()]
    given = Run(seed=settings.seed) if settings.runs else run
    return replay_command(replace(runner, options=[*runner.options, *options]), given)


def _replay_run(
    runner: Runner,
    run: Run,
    report: Report,
    view: View,
    allow_refusal: bool,
    name: str | None = None,
) -> None:
    """Compare the engines on the run, then each with itself. The report gets the run's trace."""
    run = runner.inputs.given(run)

    def play(runner: Runner, totals: Totals) -> None:
        outcome = runner.play_one(run)
        # With a name, a run that every engine refuses is not judged.
        refused_last = (
            outcome.result
            and outcome.result.error
            and len(outcome.result.choices) + 1 == len(run.choices)
        )
        if name and not (allow_refusal and refused_last):
            totals.recorded.append((name, run))
        totals.add(outcome)
        report.traces.append(trace := trace_of(runner, outcome, view))
        totals.notes += view.unmatched(trace)
        if outcome.failures or not (result := outcome.result):
            return
        if result.error and not totals.recorded:
            refused, *unplayed = run.choices[len(result.choices) :]
            refusal = f"every engine refuses the choice {quoted(refused)}: {result.error.code}"
            if unplayed:
                totals.errors.append(
                    f"{refusal}; {counted(len(unplayed), 'choice')} could not be played"
                )
            elif allow_refusal:
                totals.notes.append(refusal)
            else:
                totals.errors.append(f"{refusal}; if that is meant, add --allow-refusal")
        check_against_themselves(runner, totals, [run])

    run_phases(runner, [play], report, shrinking=False)
    report.covered = []


def replay_cases(
    context: JobContext,
    report: Report,
    files: Sequence[Path],
    only: Sequence[str] = (),
    view: View = USUAL_VIEW,
) -> None:
    cases = [case for path in dict.fromkeys(files) for case in _cases_in(context, report, path)]
    require_matches("--only", only, [case.name for _, case, _ in cases])
    cases = [entry for entry in cases if not only or selects(only, entry[1].name)]
    cases = [cases[index] for index in report.shard.share(len(cases))]
    if not cases:
        raise JobError("no case falls in this shard")
    report.settings["rules"] = context.rule_names
    names = context.pool.names
    with _with_a_reference(context, report, [case.found for _, case, _ in cases]) as pool:
        for path, case, program in cases:
            options = ["--regression", str(path), "--only", case.name, *context.options]
            rerun = rerun_command("check", *options, pool=context.pool)
            started = time.monotonic()
            try:
                part = _replay(replace(context.runner(program), pool=pool), case, view)
            except Interrupted as interrupted:
                found = interrupted.report.findings
                found[:] = [f.but(case=case.name, reproduce=rerun) for f in found]
                raise
            share = (time.monotonic() - started) / len(names)
            part.case_seconds.update({(name, case.name): share for name in names})
            part.findings = [f.but(case=case.name, reproduce=rerun) for f in part.findings]
            _count_as_one_case(part, case, names)
            if report.job != "replay":
                part.traces = []
            report.absorb(part)
    if absent := sorted({case.found.engine for _, case, _ in cases} - set(names)):
        report.notes.append(f"not replayed on {', '.join(absent)}, in which cases were found")


def _cases_in(
    context: JobContext, report: Report, path: Path
) -> Iterator[tuple[Path, Case, Program]]:
    regressions = read_regressions(path)
    if not regressions.cases:
        raise JobError(f"{path}: holds no case")
    context.require_family(regressions.family, f"{path}: its cases are of")
    report.add_input(str(path), sha256(b"".join(case.identity() for case in regressions.cases)))
    for case in regressions.cases:
        yield path, case, regressions.programs[case.program]


def _is_divergence(found: Found) -> bool:
    return found.kind == "mismatch" and found.rule not in SELF_CHECK_RULES


@contextmanager
def _with_a_reference(
    context: JobContext, report: Report, found: list[Found]
) -> Iterator[EnginePool]:
    """The engines, after a built-in one if a lone engine has nobody to disagree with."""
    engines = context.pool.engines
    twin = context.family.reference_for(engines[0].name)
    if len(engines) > 1 or twin is None or not any(map(_is_divergence, found)):
        yield context.pool
        return
    with open_pool([resolve_engine(twin, {})], context.pool.client.timeout) as reference:
        if failures := reference.start():
            raise Aborted(failures)
        pool = EnginePool([*reference.engines, *engines])
        report.engines = pool.identities()
        report.notes.append(f"{engines[0].name} is compared with the built-in {twin} engine")
        yield pool


def _replay(runner: Runner, case: Case, view: View) -> Report:
    if reason := _why_not_judged(runner, case.found):
        return Report(job="replay", errors=[reason])
    part, run = Report(job="replay"), Run(case.choices, case.picks, case.seed)
    with reporting(part):
        if case.condition:
            replay_under(runner, case.condition, run, part, case.found.engine, view)
        else:
            _replay_run(runner, run, part, view, allow_refusal=True)
        if case.found.rule == REPEATABLE and not case.condition and part.ok:
            replay_without_its_condition(runner, case.name, run, part)
    if part.findings or not part.traces or case.condition:
        return part
    unplayed = case.choices[part.traces[0].steps_played() :]
    if unplayed and case.found.kind == "rule":
        # The bug may have been that the choice was on offer at all.
        part.errors = []
        part.notes = [f"{case.name}: every engine now refuses the choice {quoted(unplayed[0])}"]
    elif (
        len(unplayed) == 1
        and case.found.field not in ("error", "choices")
        and case.found.kind != "protocol"
    ):
        part.errors.append(f"every engine refuses its last choice, {quoted(unplayed[0])}")
    return part


def _why_not_judged(runner: Runner, found: Found) -> str | None:
    """Why this runner could pass the case with the bug still there."""
    if _is_divergence(found) and len(runner.pool.names) < 2:
        return "it is a divergence, which needs two engines; add one with --engine"
    if found.kind == "rule" and found.rule not in [rule.name for rule in runner.comparator.rules]:
        return f"it breaks the rule {found.rule}, which is not loaded; add --rules FILE.py"
    if found.rule == SAVE_RESTORE_RULE:
        engines = runner.pool.engines
        needed = [engine for engine in engines if engine.name == found.engine] or engines
        if not any("save_restore" in engine.hello.features for engine in needed):
            return f"it needs save_restore, which {needed[0].name} does not list"
    return None


def _count_as_one_case(part: Report, case: Case, engines: list[str]) -> None:
    outcome: Outcome = "failed" if part.findings else "not_judged" if part.errors else "passed"
    part.counts = Counts()
    part.counts.count(outcome)
    part.errors = [f"{case.name} is not judged: {error}" for error in part.errors]
    failing = {name for f in part.findings for name in f.blamed} & set(engines) or set(engines)
    for engine in engines:
        passes = outcome == "failed" and engine not in failing
        part.cases.append(Verdict(engine, case.name, "passed" if passes else outcome))
