"""Recording runs on which every engine agrees."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from ..comparison.differences import Difference, differences
from ..errors import JobError
from ..family import Family, pieces
from ..files import atomic_write, path_from
from ..formats.golden import BLANK_CHECKSUM, GoldenFile, write_golden
from ..formats.golden_rows import Header, Row, Sampling, to_result, to_row
from ..model import Aborted, Covered, Record, Result, Run
from ..model.record import failures_only
from ..model.runs import Step
from ..progress import progress
from ..running.coverage import Coverage
from ..running.runner import Runner, until_unanswered
from ..running.sampling import widened
from ..running.self_check_plans import check_against_themselves
from ..running.totals import Totals
from ..state import FieldPath
from ..text import clipped, counted, quoted
from ..triage.finish import investigating

RECORDED = "recorded"
"""The strategy of a file whose runs were given, and not sampled."""
REPEATED_RUNS = 20


class RowChanges:
    """What re-recording changed, for a person to review."""

    def __init__(self, old: GoldenFile) -> None:
        self._old_rows = old.rows()
        self._total = old.header.rows
        self._changed = 0
        self._rows_by_field: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def see(self, new: Row) -> None:
        fields: dict[str, Difference] = {}
        for each in differences(to_result(next(self._old_rows)), to_result(new)):
            fields.setdefault(FieldPath.parse(each.field).without_indices().field, each)
        self._changed += bool(fields)
        self._rows_by_field.update(fields.keys())
        for field, first in fields.items():
            if field not in self._examples:
                old, now = clipped(quoted(first.expected)), clipped(quoted(first.actual))
                place = f"row {new.i}, step {first.step}, {first.field}"
                self._examples[field] = f"{place}: {old} is now {now}"

    def finish(self) -> None:
        """Read the old file to its end, which closes it. Windows cannot replace an open file."""
        next(self._old_rows, None)

    def describe(self) -> list[str]:
        lines = [
            f"{field} in {counted(rows, 'row')}, such as {self._examples[field]}"
            for field, rows in self._rows_by_field.items()
        ]
        return [f"{self._changed:,} of {self._total:,} rows changed", *lines]


def record_golden(
    family: Family,
    runner: Runner,
    record: Record,
    path: Path,
    sampling: Sampling,
    paths: int,
    changes: RowChanges | None = None,
    digests: bool = False,
    given: Sequence[tuple[str, Run]] = (),
) -> Covered:
    """Write a golden file, or raise Aborted. With `changes`, it replaces the old file.

    `given` are runs, each with its name, to record in place of a sample.
    """
    if not given and sampling.strategy not in family.strategies:
        known = ", ".join(family.strategies)
        raise JobError(f"{family.name} has no strategy {sampling.strategy!r}; use {known}")
    if failures := runner.load():
        raise Aborted(failures)
    logic = family.logic(runner.program)
    header = Header(
        twinstep_golden=2 if digests else 3 if family.records_vectors and not given else 1,
        family=family.name,
        program=relative_path(Path(runner.program.name), path),
        logic_hash=logic.hash,
        sampling=sampling,
        rows=paths,
        checksum=BLANK_CHECKSUM,
        logic=logic.document,
    )
    coverage = Totals(comparator=runner.comparator).coverage
    if given:
        runs: Iterable[list[Run]] = (
            [given[n][1] for n in some] for some in pieces(sampling, paths)
        )
    else:
        runs = family.runs_to_record(runner, sampling, paths)
    rows = _agreed_rows(
        runner,
        record.child(failures_only),
        runs,
        sampling.seed,
        coverage,
        digests,
        [name for name, _ in given],
    )
    overwrite = changes is not None
    with atomic_write(path, overwrite=overwrite) as file, progress(str(path), paths) as advance:

        def counted_rows() -> Iterator[Row]:
            for row in rows:
                if changes:
                    changes.see(row)
                yield row
                advance(1)

        write_golden(file, header, counted_rows())
        if changes:
            changes.finish()
    return coverage.summary(runner.program.name)


def relative_path(program: Path, golden: Path) -> str:
    return path_from(program.resolve(), golden.resolve().parent).as_posix()


def _agreed_rows(
    runner: Runner,
    record: Record,
    in_pieces: Iterable[list[Run]],
    seed: int,
    coverage: Coverage,
    digests: bool,
    names: Sequence[str],
) -> Iterator[Row]:
    done, keeping = 0, replace(runner, retain=Step.with_digests if digests else lambda step: step)
    for sampled in in_pieces:
        runs, numbers = sampled, range(done, done + len(sampled))
        totals, results = _played(keeping, record, runs, numbers, names[done : numbers.stop])
        if totals.coverage.met_wide_offer and not totals.counts.failed and not names:
            runs = widened(runner, seed, numbers, runs)
            totals, results = _played(keeping, record, runs, numbers)
        if not done and not totals.counts.failed and not totals.errors:
            with investigating(record, totals, runner):
                check_against_themselves(runner, totals, runs[:REPEATED_RUNS])
        if totals.failures():
            raise Aborted
        if totals.errors:
            raise JobError("\n".join([*dict.fromkeys(totals.errors), "nothing was recorded"]))
        if any(result.error for result in results):
            raise JobError("the engines refuse a choice that they sampled, so nothing was recorded")
        for number, run, result in zip(numbers, runs, results, strict=True):
            yield to_row(number, run.seed if runner.seeded else None, result)
        coverage.merge(totals.coverage)
        done += len(runs)


def _played(
    runner: Runner, record: Record, runs: list[Run], numbers: range, names: Sequence[str] = ()
) -> tuple[Totals, list[Result]]:
    """The results, with every step as `runner.retain` keeps it."""
    totals = Totals(comparator=runner.comparator)
    totals.recorded += zip(names, runs, strict=False)
    outcomes = totals.counting(until_unanswered(runner.play(runs)), numbers)
    results: list[Result] = []
    with investigating(record, totals, runner):
        for result in filter(None, (outcome.result for outcome in outcomes)):
            kept = [*map(runner.retain, result.steps)]
            results.append(msgspec.structs.replace(result, steps=kept))
    return totals, results
