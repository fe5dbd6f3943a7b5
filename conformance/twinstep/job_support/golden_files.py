"""Checking engines against a golden file, for `check --golden` and `golden update`."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path

from ..errors import JobError
from ..families.story.loading import FAMILY as STORIES
from ..families.story.sample_op import verify_sample
from ..formats.golden import GoldenFile, open_golden
from ..formats.golden_cases import CaseRow, rung_of
from ..formats.golden_rows import Row
from ..golden.assets import about_changed_assets
from ..golden.case_check import RecordedSuite, check_cases, leaving_out_checksum
from ..golden.check import Recording, Rerun, check_recording, play_rows
from ..golden.checksum_changes import checksums_first
from ..golden.record import CASES, RECORDED
from ..model import (
    EVERY_STEP,
    WHOLE,
    Finding,
    Outcome,
    Outcomes,
    Program,
    Record,
    Shard,
    Verdict,
)
from ..running.runner import Runner
from ..running.totals import Totals
from ..suite.known_failures import KNOWN_FAILURES
from ..text import listed
from ..triage.rerun import rerun_command
from .context import JobContext
from .final_states import check_final_states, holds_final_states


def check_recorded(
    context: JobContext,
    record: Record,
    path: Path,
    story: Path | None,
    only: Sequence[str],
    shard: Shard,
) -> None:
    if holds_final_states(path):
        rerun = _rerun(context, str(story), path)
        check_final_states(context, record, path, story, only, shard, rerun)
        return
    golden = open_for(context, path)
    program = context.family.prepare(story or golden.program_path)
    if context.family.logic(program).hash != golden.header.logic_hash:
        command = update_command(context, path, program)
        record.advise(f"if the edit of {program.name} is meant: {command}")
        raise JobError(
            f"the logic of {program.name} has changed since {path} was recorded. To see what"
            f" changed and re-record: {command}"
        )
    record.describe(inputs={str(path): golden.header.checksum})
    recording = recording_of(context, golden, _rerun(context, program.name, path))
    changed = about_changed_assets(golden)
    part = Record() if changed else record.child()
    with part.catching_errors() if changed else nullcontext():
        check_golden(context.runner(program), golden, recording, part, only, shard)
    found = part.outcomes()
    if changed:
        # An engine that passes shows that the change does not bear on these runs.
        if not found.ok and (found.errors or not _passing(context, found)):
            command = update_command(context, path, program, "--accept")
            record.advise(f"if the change of the assets is meant: {command}")
            record.count("not_judged", golden.header.rows)
            record.error(*found.errors)
            raise JobError(f"{path}: {changed}, so its results cannot judge the engines")
        record.include(found)
    case = str(path) if shard == WHOLE else f"{path}, shard {shard.index}/{shard.count}"
    passing: Outcome = "not_judged" if found.errors else "passed"
    for name in () if golden.header.holds_cases else context.pool.names:
        record.add(Verdict(name, case, passing if name in _passing(context, found) else "failed"))
    if any(f.kind == "mismatch" and f.field != KNOWN_FAILURES for f in found.findings):
        cause = other_cause(context, golden, program, found)
        record.note(f"{path}: {cause or _about_the_engines(context, path, program)}")
        if not cause and not context.family.frozen:
            command = update_command(context, path, program, "--accept")
            # Several engines must agree to record, but nothing holds one engine to the game.
            first, *others = context.pool.names
            alone = "" if others else f", and {first} is its reference and not a port"
            record.advise(f"if the game was meant to change{alone}: {command}")


def check_golden(
    runner: Runner,
    golden: GoldenFile,
    recording: Recording,
    record: Record,
    only: Sequence[str] = (),
    shard: Shard = WHOLE,
    known_failures: bool = True,
) -> None:
    record = record.child(partial(checksums_first, runner.comparator.tolerances.checksum))
    if golden.header.holds_cases:
        suite = RecordedSuite(runner, recording, golden.header.checksum_fields)
        check_cases(suite, record, only, shard, known_failures)
    else:
        check_recording(runner, recording, record, only, shard)


def without_unfinished(context: JobContext, record: Record) -> JobContext:
    """Leave out the engines with known failures, since they could not agree on every case."""
    unfinished = [each.name for each in context.pool.engines[1:] if each.spec.known_failures]
    for name in unfinished:
        record.note(f"{name} has known failures, so it has no part in recording cases")
        record.add(Verdict(name, "recording cases", "unsupported"))
    return replace(context, pool=context.pool.only({*context.pool.names} - {*unfinished}))


def checksum_fields(context: JobContext) -> list[str]:
    return [*context.tolerances.checksum.fields] if context.tolerances.checksum else []


def _about_the_engines(context: JobContext, path: Path, program: Program) -> str:
    known = f"the logic of {program.name} is as recorded, so"
    if context.family.frozen:
        return f"{known} mend the engines; {context.family.name} never changes meaning"
    command = update_command(context, path, program)
    return (
        f"{known} the cause is in the engines, or in files that they read. To list every change,"
        f" and with --accept to record them: {command}"
    )


def other_cause(
    context: JobContext, golden: GoldenFile, program: Program, found: Outcomes
) -> str | None:
    """Say why rows of an unchanged program failed, if that was no change of the game's rules."""
    if endings := _line_endings_that_pass(context, golden, program, found.findings):
        return (
            f"the rows shown pass when {program.name} has {endings} line endings, so its line"
            " endings are not as recorded; restore them, and pin them in .gitattributes"
        )
    if not found.errors and (passing := _passing(context, found)):
        verb = "gives" if len(passing) == 1 else "give"
        return f"{listed(passing)} {verb} the recorded results, so mend the engines that do not"
    for one, other in combinations(found.findings, 2):
        if (
            one.field
            and (one.case, one.step, one.field) == (other.case, other.step, other.field)
            and one.actual != other.actual
            and not context.tolerances.allow(one.field, one.actual, other.actual)
        ):
            return f"{one.engine} and {other.engine} differ from each other too, so mend that first"
    return None


def _passing(context: JobContext, found: Outcomes) -> list[str]:
    failing = {finding.engine for finding in found.findings}
    failing |= {verdict.engine for verdict in found.cases if verdict.outcome == "known"}
    return [name for name in context.pool.names if name not in failing]


def _line_endings_that_pass(
    context: JobContext, golden: GoldenFile, program: Program, findings: Sequence[Finding]
) -> str | None:
    """Name other line endings with which the rows pass, since the logic's hash ignores those."""
    cases = {finding.case for finding in findings}
    rows = [row for row in golden.rows() if case_name(row) in cases]
    if context.family.frozen or len(rows) < len(cases) or not rows:
        return None
    if golden.header.holds_cases:
        fields = golden.header.checksum_fields
        rows = [row for row in rows if rung_of(case_name(row)) != "checksum"]
        context = replace(context, tolerances=leaving_out_checksum(context.tolerances, fields))
    plain = program.text.replace("\r\n", "\n")
    for endings, text in (("LF", plain), ("CR LF", plain.replace("\n", "\r\n"))):
        if text == program.text:
            continue
        runner = context.runner(Program(program.name, text)).only({f.engine for f in findings})
        totals = {name: Totals() for name in runner.pool.names}
        if not runner.pool.load(text):
            with suppress(JobError):
                play_rows(runner, totals, rows, len(rows), EVERY_STEP, golden.header.holds_digests)
        if rows and all(each.counts.passed == len(rows) for each in totals.values()):
            return endings
    return None


def case_name(row: Row) -> str:
    return row.name if isinstance(row, CaseRow) else f"row/{row.i}"


def open_for(context: JobContext, path: Path) -> GoldenFile:
    golden = open_golden(path)
    context.require_family(golden.header.family, f"{path}: recorded for")
    return golden


def recording_of(context: JobContext, golden: GoldenFile, rerun: Rerun) -> Recording:
    sampled = golden.header.family == STORIES and golden.header.sampling.strategy not in (
        RECORDED,
        CASES,
    )
    check = partial(verify_sample, golden=golden) if sampled else None
    header = golden.header
    if header.holds_digests and any(each.kind != "ignore" for each in context.tolerances.each):
        raise JobError(
            f"{golden.path}: holds digests, which are equal or not, so of the tolerances only"
            " --ignore of a top-level field can apply; record it without --digests"
        )
    return Recording(
        str(golden.path), header.rows, golden.rows, rerun, EVERY_STEP, check, header.holds_digests
    )


def update_command(context: JobContext, golden: Path, program: Program, *more: str) -> str:
    options = ["--story", program.name, *context.options, *more]
    return rerun_command("golden update", *options, pool=context.pool, arguments=[str(golden)])


def _rerun(context: JobContext, story: str, golden: Path) -> Rerun:
    options = ["--story", story, "--golden", str(golden), *context.options]
    return lambda case, pool: rerun_command("check", *options, "--only", case, pool=pool)
