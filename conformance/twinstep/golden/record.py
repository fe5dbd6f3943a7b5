"""Recording runs on which every engine agrees, into a draft that a job may then save."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

import msgspec

from ..errors import JobError
from ..family import Family, pieces
from ..files import atomic_write, file_errors, path_from
from ..formats.golden import BLANK_CHECKSUM, write_golden
from ..formats.golden_cases import as_case
from ..formats.golden_rows import (
    CASES_VERSION,
    DIGESTS_VERSION,
    PROGRAM_TEXT_VERSION,
    VECTORS_VERSION,
    Header,
    Row,
    Sampling,
    to_row,
    to_run,
)
from ..model import EVERY_STEP, Aborted, Covered, Record, Result, Run
from ..model.conditions import FreshProcess
from ..model.record import failures_only
from ..progress import progress
from ..running.coverage import Coverage
from ..running.runner import MAX_HISTORY_RUNS, Runner, until_unanswered
from ..running.sampling import widened
from ..running.too_little import require_evidence
from ..running.totals import Totals
from ..self_checks.counting import check_against_themselves
from ..self_checks.playing import blamed_on, single_engine
from ..triage.findings import investigating
from .calls import requiring_results
from .check import play_rows

RECORDED = "recorded"
"""The strategy of a file whose runs were given, and not sampled."""
CASES = "cases"
REPEATED_RUNS = 20
# A copy of a longer program would outweigh the rows, in every version of the file.
MAX_COPIED_TEXT = 1_000_000


@dataclass(frozen=True)
class Draft:
    """A golden file to be, whose bytes wait in `file` until the whole job has passed."""

    path: Path
    file: IO[bytes]
    sampling: Sampling
    rows: int
    digests: bool = False
    given: Sequence[tuple[str, Run]] = ()
    """Runs, each with its name, to record in place of a sample."""
    searched: int = 0
    """For a file of cases, how many runs its search samples."""
    shows: Sequence[str] = ()
    """What each case shows. The cases are the given runs."""
    checksum_fields: Sequence[str] = ()
    assets: dict[str, str] = field(default_factory=dict)

    @property
    def noun(self) -> str:
        return "case" if self.searched else "row"

    def save(self, overwrite: bool) -> None:
        self.file.seek(0)
        with atomic_write(self.path, overwrite=overwrite) as file:
            shutil.copyfileobj(self.file, file)


def record_draft(
    family: Family,
    runner: Runner,
    record: Record,
    draft: Draft,
    watching: Callable[[Iterable[Row]], Iterator[Row]] = iter,
) -> Covered:
    """Fill the draft, or raise Aborted or JobError. The rows pass through `watching`."""
    sampling, given = draft.sampling, draft.given
    if not given and sampling.strategy not in family.strategies:
        known = ", ".join(family.strategies)
        raise JobError(f"{family.name} has no strategy {sampling.strategy!r}; use {known}")
    runner.load_or_abort()
    coverage = Totals(comparator=runner.comparator).coverage
    if given:
        runs: Iterable[list[Run]] = (
            [given[n][1] for n in some] for some in pieces(sampling, draft.rows)
        )
    else:
        runs = family.runs_to_record(runner, sampling, draft.rows)
    rows = _agreed_rows(
        runner, record.child(failures_only), draft, runs, coverage, family.records_vectors
    )
    if family.records_vectors:
        rows = requiring_results(rows, draft.digests, runner.comparator.tolerances, not given)
    if draft.searched:
        fields = draft.checksum_fields
        rows = (as_case(row, given[row.i][0], draft.shows[row.i], fields) for row in rows)
    with file_errors(draft.path, "write"):
        write_golden(draft.file, _header(family, runner, draft), watching(rows))
    return coverage.summary(runner.program.name)


def _header(family: Family, runner: Runner, draft: Draft) -> Header:
    logic, text = family.logic(runner.program), runner.program.text.replace("\r\n", "\n")
    version, copy = DIGESTS_VERSION if draft.digests else 1, logic.document
    if family.records_vectors:  # Declarations decide no result, so they need no copy.
        version = version if draft.digests or draft.given else VECTORS_VERSION
    elif copy is None and len(text) <= MAX_COPIED_TEXT:
        version, copy = PROGRAM_TEXT_VERSION, text
    return Header(
        twinstep_golden=CASES_VERSION if draft.searched else version,
        family=family.name,
        program=relative_path(Path(runner.program.name), draft.path),
        logic_hash=logic.hash,
        sampling=draft.sampling,
        rows=draft.rows,
        checksum=BLANK_CHECKSUM,
        digests=draft.digests and version == PROGRAM_TEXT_VERSION,
        searched=draft.searched or None,
        checksum_fields=[*draft.checksum_fields],
        assets=draft.assets,
        logic=copy,
    )


def relative_path(program: Path, golden: Path) -> str:
    return path_from(program.resolve(), golden.resolve().parent).as_posix()


def keeping_steps(runner: Runner, digests: bool) -> Runner:
    """A runner that keeps as much of each step of a long run as a golden file holds."""
    normal = runner.comparator.tolerances.equality.normal_step
    return replace(runner, retain=(lambda step: normal(step).with_digests()) if digests else normal)


def _agreed_rows(
    runner: Runner,
    record: Record,
    draft: Draft,
    in_pieces: Iterable[list[Run]],
    coverage: Coverage,
    of_calls: bool,
) -> Iterator[Row]:
    done, keeping = 0, keeping_steps(runner, draft.digests)
    with progress(str(draft.path), draft.rows) as advance:
        for sampled in in_pieces:
            runs, numbers = sampled, range(done, done + len(sampled))
            names = [name for name, _ in draft.given[done : numbers.stop]]
            totals, results = _played(keeping, record, runs, numbers, names)
            if totals.coverage.met_wide_offer and not totals.counts.failed and not names:
                runs = widened(runner, draft.sampling.seed, numbers, runs)
                totals, results = _played(keeping, record, runs, numbers)
            if not done and not totals.counts.failed and not totals.errors:
                with investigating(record, totals, runner):
                    # A file of cases starts with its shortest, so its last ones are repeated.
                    some = runs[-REPEATED_RUNS:] if draft.searched else runs[:REPEATED_RUNS]
                    check_against_themselves(runner, totals, some)
                    if not of_calls:
                        require_evidence(runner, totals, draft.sampling.seed, runs)
            require_passed(totals)
            if any(result.error for result in results):
                raise JobError("the engines refuse a choice that they sampled")
            rows = [
                to_row(number, run.seed if runner.seeded else None, result)
                for number, run, result in zip(numbers, runs, results, strict=True)
            ]
            _repeat(runner, record, rows, draft.digests)
            yield from rows
            coverage.merge(totals.coverage)
            done += len(runs)
            advance(len(runs))


def require_passed(totals: Totals) -> None:
    if totals.failures():
        raise Aborted
    if totals.errors:
        raise JobError("\n".join(dict.fromkeys(totals.errors)))


def _repeat(runner: Runner, record: Record, rows: list[Row], digests: bool) -> None:
    """Have a second process of the first engine give every row again, or raise Aborted.

    It plays them in reverse, since a row must not depend on the rows before it.
    """
    name, totals = runner.pool.names[0], Totals()
    first = single_engine(runner, name)
    first.pool.restart()
    play_rows(first, {name: totals}, reversed(rows), len(rows), EVERY_STEP, digests)
    for failure in totals.failures()[:1]:
        before = [to_run(row) for row in rows if row.i < (failure.finding.run or 0)]
        failure = replace(failure, histories=[*failure.histories, before[-MAX_HISTORY_RUNS:]])
        with investigating(record, unsteady := Totals(), runner):
            unsteady.count_failed([blamed_on(FreshProcess(), failure)], None)
    require_passed(totals)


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
