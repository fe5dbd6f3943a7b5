"""`twinstep check --golden`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..engines.pool import EnginePool
from ..errors import JobError
from ..files import leading_bytes, read_text
from ..formats.golden import GoldenFile, open_golden
from ..formats.golden_rows import to_run
from ..golden.check import Recording, check_recording
from ..golden.record import RECORDED
from ..model import EVERY_STEP, FINAL_ONLY, Counts, Program, Report, sha256
from ..running.totals import Totals
from ..selection import selects
from ..triage.finish import findings_in, keeping_findings
from ..triage.rerun import rerun_command
from .context import JobContext

Rerun = Callable[[str, EnginePool], str]


def check_recorded(
    context: JobContext, report: Report, path: Path, story: Path | None, only: Sequence[str]
) -> None:
    if leading_bytes(path).startswith(b"["):
        _check_final_states(context, report, path, story, only)
        return
    golden = open_for(context, path)
    program = context.family.prepare(story or golden.program_path)
    if context.family.logic(program).hash != golden.header.logic_hash:
        command = update_command(path, program, context.pool, context.options)
        raise JobError(
            f"the logic of {program.name} has changed since {path} was recorded. To see what"
            f" changed and re-record: {command}"
        )
    report.add_input(str(path), golden.header.checksum)
    recording = recording_of(context, golden, _rerun(context, program.name, path))
    earlier = len(report.findings)
    check_recording(context.runner(program), recording, report, only)
    if any(finding.kind == "mismatch" for finding in report.findings[earlier:]):
        changed = "so the engine's semantics have changed"
        report.add_notes([f"the logic of {program.name} is as recorded, {changed}"])


def open_for(context: JobContext, path: Path) -> GoldenFile:
    golden = open_golden(path)
    context.require_family(golden.header.family, f"{path}: recorded for")
    return golden


def recording_of(context: JobContext, golden: GoldenFile, rerun: Rerun) -> Recording:
    sampled = golden.header.sampling.strategy not in ("picks", RECORDED)
    check = partial(context.family.check_sampling, golden=golden) if sampled else None
    header = golden.header
    if header.holds_digests and any(each.kind != "ignore" for each in context.tolerances.each):
        raise JobError(
            f"{golden.path}: holds digests, which are equal or not, so of the tolerances only"
            " --ignore of a top-level field can apply; record it without --digests"
        )
    return Recording(
        str(golden.path), header.rows, golden.rows, rerun, EVERY_STEP, check, header.holds_digests
    )


def update_command(golden: Path, program: Program, pool: EnginePool, options: Sequence[str]) -> str:
    return rerun_command(
        "golden update", "--story", program.name, *options, pool=pool, arguments=[str(golden)]
    )


def _check_final_states(
    context: JobContext, report: Report, path: Path, story: Path | None, only: Sequence[str]
) -> None:
    if story is None:
        raise JobError(f"{path}: an array of digest rows needs --story FILE")
    rows, unrecorded = context.family.read_final_states(path)
    program, earlier = context.family.prepare(story), len(report.findings)
    report.add_input(str(path), sha256(read_text(path).encode()))
    report.add_input(program.name, program.hash)
    rerun = _rerun(context, program.name, path)
    recording = Recording(str(path), len(rows), lambda: rows, rerun, FINAL_ONLY)
    finals = replace(context.tolerances, ignore=(*context.tolerances.ignore, *unrecorded))
    check_recording(replace(context, tolerances=finals).runner(program), recording, report, only)
    report.add_notes(
        [f"{path}: holds final states alone, and no row count to show that it is whole"]
    )
    if len(report.findings) == earlier:
        # The file has no steps, but they can still be held to the rules and to one another.
        runner = context.runner(program)
        totals = Totals(comparator=runner.comparator)
        numbers = [
            n for n in report.shard.share(len(rows)) if not only or selects(only, f"row/{n}")
        ]
        with keeping_findings(totals, runner):
            totals.add_all(runner.play([to_run(rows[number]) for number in numbers]), numbers)
        report.findings += findings_in(totals, runner)
        report.counts += Counts(passed=-totals.counts.failed, failed=totals.counts.failed)
        report.covered[-1] = totals.coverage.summary(program.name)


def _rerun(context: JobContext, story: str, golden: Path) -> Rerun:
    options = ["--story", story, "--golden", str(golden), *context.options]
    return lambda case, pool: rerun_command("check", *options, "--only", case, pool=pool)
