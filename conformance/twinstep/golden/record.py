"""Recording runs on which every engine agrees."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..errors import JobError
from ..family import Family
from ..files import atomic_write
from ..formats.golden import BLANK_CHECKSUM, write_golden
from ..formats.golden_rows import Header, Row, Sampling, to_row
from ..model.findings import Aborted
from ..model.runs import Run
from ..progress import progress
from ..running.runner import Runner, until_unanswered
from ..running.self_checks import check_against_themselves
from ..running.totals import Totals
from ..triage.finish import findings_in

REPEATED_RUNS = 20


def record(
    family: Family,
    runner: Runner,
    path: Path,
    sampling: Sampling,
    paths: int,
    *,
    overwrite: bool = False,
    watch: Callable[[Row], None] = lambda row: None,
) -> None:
    """Write a golden file, showing `watch` each row, or raise Aborted."""
    if sampling.strategy not in family.strategies:
        known = ", ".join(family.strategies)
        raise JobError(f"{family.name} has no strategy {sampling.strategy!r}; use {known}")
    if failures := runner.load():
        raise Aborted(failures)
    logic = family.logic(runner.program)
    header = Header(
        twinstep_golden=1,
        family=family.name,
        program=relative_path(Path(runner.program.name), path),
        logic_hash=logic.hash,
        sampling=sampling,
        rows=paths,
        checksum=BLANK_CHECKSUM,
        logic=logic.document,
    )
    with atomic_write(path, overwrite=overwrite) as file, progress(str(path), paths) as advance:

        def watched() -> Iterator[Row]:
            for rows in _agreed_rows(runner, family.runs_to_record(runner, sampling, paths)):
                for row in rows:
                    watch(row)
                    yield row
                advance(len(rows))

        write_golden(file, header, watched())


def relative_path(program: Path, golden: Path) -> str:
    return Path(os.path.relpath(program.resolve(), golden.resolve().parent)).as_posix()


def _agreed_rows(runner: Runner, pieces: Iterable[list[Run]]) -> Iterator[list[Row]]:
    done = 0
    for runs in pieces:
        totals, numbers = Totals(), range(done, done + len(runs))
        outcomes = totals.counting(until_unanswered(runner.play(runs)), numbers)
        results = [result for outcome in outcomes if (result := outcome.result)]
        if not done and not totals.counts.failed:
            check_against_themselves(runner, totals, runs[:REPEATED_RUNS])
        if totals.failures():
            raise Aborted(findings_in(totals, runner))
        if any(result.error for result in results):
            raise JobError("the engines refuse a choice that they sampled, so nothing was recorded")
        yield [
            to_row(number, run.seed if runner.seeded else None, result)
            for number, run, result in zip(numbers, runs, results, strict=True)
        ]
        done += len(runs)
