"""`twinstep golden record` and `twinstep golden update`."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, MISSING, dataclass
from functools import partial
from pathlib import Path

import msgspec

from ..errors import JobError
from ..family import RunPlan
from ..files import leading_bytes
from ..formats.golden import GoldenFile
from ..formats.golden_rows import Sampling, to_run
from ..golden.check import check_recording
from ..golden.record import RECORDED, RowChanges, record_golden, relative_path
from ..job_support.context import JobContext, open_job
from ..job_support.golden_files import open_for, recording_of, update_command
from ..job_support.job import PathLike, Paths, argument, job, option, paths_in
from ..job_support.programs import SKIPPED_FOLDERS, planned
from ..job_support.settings import EngineSettings, RunsSettings, SamplingSettings
from ..model import Logic, Outcomes, Program, Record
from ..model.record import failures_only
from ..model.runs import DEFAULT_MAX_STEPS
from ..running.recorded_runs import every_recorded_run
from ..text import counted
from ..triage.rerun import rerun_command

LISTED_CHANGES = 40
DEFAULT_PATHS = SamplingSettings.paths


@dataclass(frozen=True)
class RecordSettings(EngineSettings, SamplingSettings, RunsSettings):
    program: PathLike = argument("A story, or another family's program.", "FILE")
    out: PathLike = option(MISSING, "The golden file, which must not exist yet.", "FILE")
    _: KW_ONLY
    strategy: str | None = option(
        None, "For a story: random (the default), deterministic, greedy or cover.", "NAME"
    )
    digests: bool = option(False, "Store a digest of each top-level field in place of its values.")


@dataclass(frozen=True)
class UpdateSettings(EngineSettings):
    golden: Paths = argument(
        "Golden files, or folders of them. By default the current folder.", "FILE", ".", many=True
    )
    _: KW_ONLY
    story: PathLike | None = option(
        None, "The program, if it has moved since the recording.", "FILE"
    )
    accept: bool = option(False, "Accept changed results of an unchanged program. Not for stories.")


@job("golden record", RecordSettings)
def golden_record(settings: RecordSettings, record: Record) -> None:
    """Record runs on which all the engines agree, in a file that does not exist yet."""
    out, paths = Path(settings.out), settings.paths
    if out.exists():
        raise JobError(f"{out} exists, and record never overwrites; use `twinstep golden update`")
    files = settings.run_files(record)
    if files and (
        settings.strategy or (paths, settings.max_steps) != (DEFAULT_PATHS, DEFAULT_MAX_STEPS)
    ):
        raise JobError("--runs takes the place of --paths, --max-steps and --strategy")
    with open_job(settings, record) as context:
        strategy = settings.strategy or context.family.strategies[0]
        sampling = Sampling(strategy, settings.seed, settings.max_steps)
        runner = context.runner(context.family.prepare(Path(settings.program)))
        options = [f"--paths={paths}", f"--strategy={strategy}", f"--seed={sampling.seed}"]
        options.append(f"--max-steps={sampling.max_steps}")
        given = every_recorded_run(files, runner) if files else []
        paths = context.family.rows_to_record(runner, paths)
        if files:
            paths, sampling = len(given), Sampling(RECORDED, 1, max(1, files.longest()))
            options = settings.runs_options()
        else:
            record.describe(settings=settings.values("paths", "seed", "max_steps"))
        _certify(context, record)
        options = [f"--out={out}", *options, *context.options]
        if settings.digests:
            options.append("--digests")
        arguments = [runner.program.name]
        rerun = rerun_command("golden record", *options, pool=runner.pool, arguments=arguments)
        plan = RunPlan(paths, sampling.seed, 0 if files else sampling.max_steps)
        recording = planned(record, plan).child(partial(_or_nothing_recorded, rerun))
        with recording.catching_errors():
            covered = record_golden(
                context.family,
                runner,
                recording,
                out,
                sampling,
                paths,
                None,
                settings.digests,
                given,
            )
            recording.add(covered)
            recording.count("passed", paths)
            recording.note(f"recorded {counted(paths, 'row')} in {out}")


def _or_nothing_recorded(rerun: str, outcomes: Outcomes) -> Outcomes:
    if not outcomes.findings:
        return outcomes
    findings = [each.but(reproduce=each.reproduce or rerun) for each in outcomes.findings]
    return outcomes.but(findings=findings, notes=["nothing was recorded"])


@job("golden update", UpdateSettings)
def golden_update(settings: UpdateSettings, record: Record) -> None:
    """Show what has changed in the programs of golden files, and re-record them."""
    files = [file for path in paths_in(settings.golden) for file in _golden_files(path)]
    story = Path(settings.story) if settings.story else None
    if story and len(files) > 1:
        raise JobError("--story goes with one golden file")
    with open_job(settings, record) as context:
        _certify(context, record)
        for path in files:
            with record.catching_errors():
                _update(context, record, open_for(context, path), story, settings.accept)


def _certify(context: JobContext, record: Record) -> None:
    context.pool.restart()  # The suite starts processes of its own.
    specs = [engine.spec for engine in context.pool.engines]
    timeout = context.pool.client.timeout
    if not context.family.certify(specs, timeout, record.child(failures_only)):
        raise JobError("nothing was recorded: an engine must pass the spec's own cases first")


def _update(
    context: JobContext, record: Record, golden: GoldenFile, story: Path | None, accept: bool
) -> None:
    header, path = golden.header, golden.path
    program = context.family.prepare(story or golden.program_path)
    logic = context.family.logic(program)
    changed = logic.hash != header.logic_hash
    holds = _old_results_hold(context, record, golden, program, changed, accept)
    moved = relative_path(Path(program.name), path) != header.program
    if holds and not changed and not moved:
        record.note(f"{path}: up to date")
    else:
        changes, runner = RowChanges(golden), context.runner(program)
        rows = golden.rows() if header.sampling.strategy == RECORDED else ()
        record_golden(
            context.family,
            runner,
            record,
            path,
            header.sampling,
            header.rows,
            changes,
            header.holds_digests,
            [(f"{path}, row {row.i}", to_run(row)) for row in rows],
        )
        listed = context.family.describe_changes(Logic(header.logic_hash, header.logic), logic)
        if len(listed) > LISTED_CHANGES:
            listed[LISTED_CHANGES:] = [f"and {len(listed) - LISTED_CHANGES:,} more changes"]
        why = f"the logic of {program.name} has changed" if changed else "its program is unchanged"
        record.note("\n  ".join([f"{path}: re-recorded; {why}", *listed, *changes.describe()]))
    record.count("passed", header.rows)


def _old_results_hold(
    context: JobContext,
    record: Record,
    golden: GoldenFile,
    program: Program,
    changed: bool,
    accept: bool,
) -> bool:
    """Replay the rows on the logic that they were recorded from, and refuse a silent change.

    A story's file carries that logic, so editing the story cannot smuggle in new semantics.
    """
    if changed and golden.header.logic is None and not context.family.frozen:
        return True
    rerun = partial(update_command, golden.path, program, options=context.options)
    if changed:
        program = Program(str(golden.path), msgspec.json.encode(golden.header.logic).decode())
    recording = recording_of(context, golden, lambda _, pool: rerun(pool))
    accepted = accept and not context.family.frozen
    replayed = Record() if accepted else record.child(failures_only)
    check_recording(context.runner(program), recording, replayed)
    if (holds := replayed.outcomes().ok) or accepted:
        return holds
    remedy = (
        f"{context.family.name} never changes meaning, so mend the engines"
        if context.family.frozen
        else "if the change is intended, review it and pass --accept"
    )
    raise JobError(f"{golden.path}: not updated: the same logic gives other results; {remedy}")


def _golden_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if files := sorted(_under(path)):
        return files
    raise JobError(f"{path}: no golden file is in or under this folder")


def _under(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name in SKIPPED_FOLDERS:
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _under(path)
        elif path.name.endswith(".golden.jsonl") or (
            path.suffix == ".jsonl" and b'"twinstep_golden"' in leading_bytes(path)
        ):
            yield path
