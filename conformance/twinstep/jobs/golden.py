"""`twinstep golden record` and `twinstep golden update`."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, MISSING, dataclass
from functools import partial
from pathlib import Path

import msgspec

from ..errors import JobError
from ..files import leading_bytes
from ..formats.golden import GoldenFile
from ..formats.golden_rows import Sampling, to_run
from ..golden.check import check_recording
from ..golden.record import RECORDED, RowChanges, record, relative_path
from ..model import Aborted, Logic, Program, Report
from ..model.report import Interrupted
from ..model.runs import DEFAULT_MAX_STEPS
from ..running.recorded_runs import every_recorded_run
from ..text import counted
from ..triage.rerun import rerun_command
from .check_recorded import open_for, recording_of, update_command
from .context import JobContext, open_job
from .job import PathLike, Paths, argument, job, option, paths_in, reporting
from .programs import SKIPPED_FOLDERS
from .run_settings import RunsSettings
from .settings import EngineSettings, SamplingSettings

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
def golden_record(settings: RecordSettings, report: Report) -> None:
    """Record runs on which all the engines agree, in a file that does not exist yet."""
    out, paths = Path(settings.out), settings.paths
    if out.exists():
        raise JobError(f"{out} exists, and record never overwrites; use `twinstep golden update`")
    files = settings.run_files(report)
    if files and (
        settings.strategy or (paths, settings.max_steps) != (DEFAULT_PATHS, DEFAULT_MAX_STEPS)
    ):
        raise JobError("--runs takes the place of --paths, --max-steps and --strategy")
    with open_job(settings, report) as context:
        strategy = settings.strategy or context.family.strategies[0]
        sampling = Sampling(strategy, settings.seed, settings.max_steps)
        runner = context.runner(context.family.prepare(Path(settings.program)))
        report.settings = settings.values("paths", "seed", "max_steps")
        options = [f"--paths={paths}", f"--strategy={strategy}", f"--seed={sampling.seed}"]
        options.append(f"--max-steps={sampling.max_steps}")
        given = every_recorded_run(files, runner) if files else []
        paths = context.family.rows_to_record(runner, paths)
        if files:
            paths, sampling = len(given), Sampling(RECORDED, 1, max(1, files.longest()))
            report.settings, options = {}, settings.runs_options()
        _certify(context, report)
        try:
            covered = record(
                context.family, runner, out, sampling, paths, None, settings.digests, given
            )
        except Aborted as aborted:
            report.notes.append("nothing was recorded")
            options = [f"--out={out}", *options, *["--digests"] * settings.digests]
            options += context.options
            arguments = [runner.program.name]
            rerun = rerun_command("golden record", *options, pool=runner.pool, arguments=arguments)
            findings = [f.but(reproduce=f.reproduce or rerun) for f in aborted.findings]
            raise Aborted(findings) from None
    report.covered.append(covered)
    report.counts.passed = paths
    report.notes.append(f"recorded {counted(paths, 'row')} in {out}")


@job("golden update", UpdateSettings)
def golden_update(settings: UpdateSettings, report: Report) -> None:
    """Show what has changed in the programs of golden files, and re-record them."""
    files = [file for path in paths_in(settings.golden) for file in _golden_files(path)]
    story = Path(settings.story) if settings.story else None
    if story and len(files) > 1:
        raise JobError("--story goes with one golden file")
    with open_job(settings, report) as context:
        _certify(context, report)
        for path in files:
            with reporting(report):
                _update(context, report, open_for(context, path), story, settings.accept)


def _certify(context: JobContext, report: Report) -> None:
    context.pool.restart()  # The suite starts processes of its own.
    specs = [engine.spec for engine in context.pool.engines]
    suite = context.family.certify(specs, context.pool.client.timeout)
    if suite is not None and not suite.ok:
        report.findings += suite.findings
        report.counts.failed += suite.counts.failed
        raise JobError("nothing was recorded: an engine must pass the spec's own cases first")


def _update(
    context: JobContext, report: Report, golden: GoldenFile, story: Path | None, accept: bool
) -> None:
    header, path = golden.header, golden.path
    program = context.family.prepare(story or golden.program_path)
    logic = context.family.logic(program)
    changed = logic.hash != header.logic_hash
    holds = _old_results_hold(context, report, golden, program, changed, accept)
    moved = relative_path(Path(program.name), path) != header.program
    if holds and not changed and not moved:
        report.notes.append(f"{path}: up to date")
    else:
        changes, runner = RowChanges(golden), context.runner(program)
        rows = golden.rows() if header.sampling.strategy == RECORDED else ()
        record(
            context.family,
            runner,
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
        report.notes.append(
            "\n  ".join([f"{path}: re-recorded; {why}", *listed, *changes.describe()])
        )
    report.counts.passed += header.rows


def _old_results_hold(
    context: JobContext,
    report: Report,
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
    recording, replayed = recording_of(context, golden, lambda _, pool: rerun(pool)), Report(job="")
    try:
        check_recording(context.runner(program), recording, replayed)
    except KeyboardInterrupt:
        raise Interrupted(replayed) from None
    if replayed.ok:
        return True
    if accept and not context.family.frozen:
        return False
    report.findings += replayed.findings
    report.counts.failed += replayed.counts.failed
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
