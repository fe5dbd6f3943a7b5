"""`twinstep golden record` and `twinstep golden update`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Unpack

import msgspec

from ..errors import JobError
from ..family import Logic, Program
from ..files import leading_bytes
from ..findings import Aborted, Report
from ..golden.changes import RowChanges
from ..golden.check import check_recording
from ..golden.file import GoldenFile
from ..golden.record import record, relative_path
from ..golden.rows import Sampling
from ..runs import DEFAULT_MAX_STEPS, DEFAULT_SEED, MAX_PATHS, MAX_STEPS
from ..text import command_line, counted
from .check_recorded import open_for, recording_of
from .stage import PathLike, Setup, Stage, in_range, paths_in, reporting, run_job, valid_seed

DEFAULT_PATHS = 500
LISTED_CHANGES = 40
SKIPPED_FOLDERS = {"node_modules", "site-packages"}


def golden_record(
    program: PathLike,
    out: PathLike,
    *,
    paths: int = DEFAULT_PATHS,
    strategy: str | None = None,
    seed: int = DEFAULT_SEED,
    max_steps: int = DEFAULT_MAX_STEPS,
    **setup: Unpack[Setup],
) -> Report:
    """Record runs on which all the engines agree, in a file that does not exist yet."""

    def work(stage: Stage, report: Report) -> None:
        sampling = Sampling(
            strategy or stage.family.strategies[0],
            valid_seed(seed),
            in_range("--max-steps", max_steps, 1, MAX_STEPS),
        )
        in_range("--paths", paths, 1, MAX_PATHS)
        if Path(out).exists():
            raise JobError(
                f"{out} exists, and record never overwrites; use `twinstep golden update`"
            )
        panel = stage.panel(stage.family.prepare(Path(program)))
        _certify(stage, report)
        try:
            record(panel, Path(out), sampling, paths)
        except Aborted as aborted:
            report.notes.append("nothing was recorded")
            again = ["twinstep", "golden", "record", str(program), f"--out={out}"]
            again += [f"--paths={paths}", f"--strategy={sampling.strategy}", f"--seed={seed}"]
            rerun = command_line([*again, f"--max-steps={max_steps}", *stage.team.options()])
            findings = [f.but(reproduce=f.reproduce or rerun) for f in aborted.findings]
            raise Aborted(findings) from None
        report.counts.passed = paths
        report.notes.append(f"recorded {counted(paths, 'row')} in {out}")

    return run_job("golden record", setup, work)


def golden_update(
    golden: PathLike | Sequence[PathLike] = ".",
    *,
    story: PathLike | None = None,
    accept: bool = False,
    **setup: Unpack[Setup],
) -> Report:
    """Re-record the golden files, or those under the folders, whose programs have changed."""

    def work(stage: Stage, report: Report) -> None:
        files = [file for path in paths_in(golden) for file in _golden_files(path)]
        if story and len(files) > 1:
            raise JobError("--story goes with one golden file")
        _certify(stage, report)
        for path in files:
            with reporting(report):
                _update(
                    stage, report, open_for(stage, path), Path(story) if story else None, accept
                )

    return run_job("golden update", setup, work)


def _certify(stage: Stage, report: Report) -> None:
    if stage.tolerances.describe():
        raise JobError("a recording is exact, so it takes no tolerances")
    suite = stage.family.certify([engine.spec for engine in stage.team.engines], stage.timeout)
    if suite is not None and not suite.ok:
        report.findings += suite.findings
        report.counts.failed += suite.counts.failed
        raise JobError("nothing was recorded: an engine must pass the spec's own cases first")


def _update(
    stage: Stage, report: Report, golden: GoldenFile, story: Path | None, accept: bool
) -> None:
    header, path = golden.header, golden.path
    program = stage.family.prepare(story or golden.program_path)
    logic = stage.family.logic(program)
    changed = logic.hash != header.logic_hash
    holds = _old_results_hold(stage, report, golden, program, changed, accept)
    moved = relative_path(Path(program.name), path) != header.program
    if holds and not changed and not moved:
        report.notes.append(f"{path}: up to date")
    else:
        changes = RowChanges(golden)
        record(
            stage.panel(program),
            path,
            header.sampling,
            header.rows,
            overwrite=True,
            watch=changes.see,
        )
        listed = stage.family.describe_changes(Logic(header.logic_hash, header.logic), logic)
        if len(listed) > LISTED_CHANGES:
            listed[LISTED_CHANGES:] = [f"and {len(listed) - LISTED_CHANGES:,} more changes"]
        why = f"the logic of {program.name} has changed" if changed else "its program is unchanged"
        report.notes.append(
            "\n  ".join([f"{path}: re-recorded; {why}", *listed, *changes.describe()])
        )
    report.counts.passed += header.rows


def _old_results_hold(
    stage: Stage, report: Report, golden: GoldenFile, program: Program, changed: bool, accept: bool
) -> bool:
    """Replay the rows on the logic that they were recorded from, and refuse a silent change.

    A story's file carries that logic, so editing the story cannot smuggle in new semantics.
    """
    if changed and golden.header.logic is None and not stage.family.frozen:
        return True
    rerun = ["golden", "update", str(golden.path), "--story", program.name]
    if changed:
        program = Program(str(golden.path), msgspec.json.encode(golden.header.logic).decode())
    recording = recording_of(golden, lambda _: rerun)
    replayed = check_recording(stage.panel(program), recording)
    if replayed.ok:
        return True
    if accept and not stage.family.frozen:
        return False
    report.findings += replayed.findings
    report.counts.failed += replayed.counts.failed
    remedy = (
        f"{stage.family.name} never changes meaning, so mend the engines"
        if stage.family.frozen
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
