"""`twinstep check --golden`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ..diffing.investigate import investigate_all
from ..errors import JobError
from ..family import sha256
from ..files import leading_bytes, read_text
from ..findings import Report, Shard
from ..golden.check import Recording, check_recording
from ..golden.file import GoldenFile, open_golden
from ..golden.rows import to_run
from ..panel.tally import Tally
from ..runs import EVERY_STEP, FINAL_ONLY
from ..selection import selects
from ..story.legacy import UNRECORDED, read_legacy_rows
from ..story.loading import FAMILY
from ..text import command_line
from .stage import Stage, reporting

Rerun = Callable[[str], Sequence[str]]


def check_recorded(
    stage: Stage,
    report: Report,
    story: Path | None,
    files: Sequence[Path],
    only: Sequence[str],
    shard: Shard,
) -> None:
    report.settings["rules"] = [rule.name for rule in stage.rules]
    for path in files:
        with reporting(report):
            check = _check_digest_array if leading_bytes(path).startswith(b"[") else _check_golden
            report.absorb(check(stage, story, path, only, shard))


def open_for(stage: Stage, path: Path) -> GoldenFile:
    golden = open_golden(path)
    if golden.header.family != stage.family.name:
        raise JobError(
            f"{path}: recorded for the family {golden.header.family}, but the engines run"
            f" {stage.family.name}; choose others with --engine"
        )
    return golden


def recording_of(golden: GoldenFile, rerun: Rerun) -> Recording:
    sampled = None if golden.header.sampling.strategy == "picks" else golden
    return Recording(str(golden.path), golden.header.rows, golden.rows, rerun, sampled=sampled)


def _check_golden(
    stage: Stage, story: Path | None, path: Path, only: Sequence[str], shard: Shard
) -> Report:
    golden = open_for(stage, path)
    program = stage.family.prepare(story or golden.program_path)
    if stage.family.logic(program).hash != golden.header.logic_hash:
        update = ["twinstep", "golden", "update", str(path), "--story", program.name]
        raise JobError(
            f"the logic of {program.name} has changed since {path} was recorded. To see what"
            f" changed and re-record: {command_line([*update, *stage.team.options()])}"
        )
    recording = recording_of(golden, _rerun(stage, program.name, path))
    report = check_recording(stage.panel(program), recording, only, shard)
    report.settings[str(path)] = golden.header.checksum
    if any(finding.kind == "mismatch" for finding in report.findings):
        report.notes.append(
            f"the logic of {program.name} is as recorded, so the engine's semantics have changed"
        )
    return report


def _check_digest_array(
    stage: Stage, story: Path | None, path: Path, only: Sequence[str], shard: Shard
) -> Report:
    if story is None or stage.family.name != FAMILY:
        raise JobError(f"{path}: an array of digest rows needs --story FILE, and {FAMILY} engines")
    panel = stage.panel(stage.family.prepare(story))
    rows = read_legacy_rows(path)
    recording = Recording(
        str(path), len(rows), lambda: rows, _rerun(stage, str(story), path), FINAL_ONLY
    )
    finals = replace(panel.tolerances, ignore=(*panel.tolerances.ignore, *UNRECORDED))
    report = check_recording(replace(panel, tolerances=finals), recording, only, shard)
    report.settings[str(path)] = sha256(read_text(path).encode())
    report.notes.append(
        f"{path}: holds final states alone, and no row count to show that it is whole"
    )
    report.settings[panel.program.name] = sha256(panel.program.text.encode())
    if not report.findings:
        # The file has no steps, but they can still be held to the rules and to one another.
        numbers = [n for n in shard.share(len(rows)) if not only or selects(only, f"row/{n}")]
        tally = Tally()
        tally.judge(panel, [to_run(rows[number]) for number in numbers], EVERY_STEP, numbers)
        report.findings += investigate_all(panel, tally.flaws())
        report.counts.passed -= tally.counts.failed
        report.counts.failed += tally.counts.failed
        report.covered = [tally.coverage.summary(panel.program.name)]
    return report


def _rerun(stage: Stage, story: str, golden: Path) -> Rerun:
    options = [*stage.tolerances.options(), *stage.options]
    return lambda case: [
        "check",
        "--story",
        story,
        "--golden",
        str(golden),
        "--only",
        case,
        *options,
    ]
