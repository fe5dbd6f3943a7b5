"""Engines against recorded rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import islice

from ..comparison.tolerances import Tolerances
from ..engines.client import EngineClient
from ..engines.pool import EnginePool
from ..errors import JobError
from ..formats.golden_rows import Row, to_result, to_run
from ..model import (
    EVERY_STEP,
    WHOLE,
    Aborted,
    Failure,
    Finding,
    Mode,
    Record,
    Run,
    RunOutcome,
    Shard,
)
from ..model.record import covered_once
from ..parallel import thread_map
from ..progress import progress
from ..running.failing_runs import failing_runs
from ..running.runner import Recorded, Runner, Source
from ..running.totals import Totals
from ..selection import require_matches, selects
from ..state import FieldPath, field_of
from ..text import counted
from ..triage.findings import investigating
from ..triage.investigation import Investigation
from ..triage.limits import OTHER_RUNS

SOURCE = "the golden file"
SAMPLE_CASE = "sample"
CHUNK_STEPS = 20_000

Rerun = Callable[[str, EnginePool], str]
"""Gives a command that checks the cases which match a pattern again, on these engines."""


@dataclass(frozen=True)
class Recording:
    name: str
    count: int
    rows: Callable[[], Iterable[Row]]
    rerun: Rerun
    mode: Mode = EVERY_STEP
    check_sampling: Callable[[EngineClient], Finding | None] | None = None
    """Set if engines chose the runs, and should choose them again."""
    digests: bool = False


def check_recording(
    runner: Runner,
    recording: Recording,
    record: Record,
    only: Sequence[str] = (),
    shard: Shard = WHOLE,
) -> None:
    """Check each engine on the cases `row/0`, `row/1` and so on, and on the case `sample`."""
    numbers: range | set[int] = shard.share(recording.count)
    sampling = recording.check_sampling if shard.index == 1 else None
    if only:
        names = [f"row/{number}" for number in range(recording.count)]
        require_matches(
            "--only", only, [*names, SAMPLE_CASE] if recording.check_sampling else names
        )
        numbers = {number for number in numbers if selects(only, names[number])}
        sampling = sampling if selects(only, SAMPLE_CASE) else None
    if not numbers and not sampling:
        raise JobError(f"{recording.name}: no row falls in this shard")
    if failures := runner.load():
        raise Aborted([as_case(runner, recording, failure, "load") for failure in failures])

    totals = {name: Totals(comparator=runner.comparator) for name in runner.pool.names}
    engines = record.child(covered_once)
    with ExitStack() as stack:
        for name in reversed(totals):
            start = partial(_RowInvestigation, recording, totals)
            stack.enter_context(investigating(engines, totals[name], runner, shard, start))
        rows = (row for row in recording.rows() if row.i in numbers)
        play_rows(runner, totals, rows, len(numbers), recording.mode, recording.digests)
    for name in totals:
        if sampling and not totals[name].failures():
            alone = runner.only([name])
            [finding] = alone.pool.each(sampling)
            record.count("failed" if finding else "passed")
            if finding:
                record.add(as_case(alone, recording, finding, SAMPLE_CASE))
    part = "" if shard == WHOLE else f", in shard {shard.index}/{shard.count}"
    rows_checked = counted(len(numbers), "row")
    record.note(f"{recording.name}: checked {rows_checked} on each engine{part}")


def play_rows(
    runner: Runner,
    totals: dict[str, Totals],
    rows: Iterable[Row],
    count: int,
    mode: Mode,
    digests: bool = False,
) -> None:
    """Count each engine in its own totals, so that its failures do not stop the others."""

    def play(chunk: list[Row], runs: list[Run], recorded: Recorded, name: str) -> None:
        outcomes = runner.only([name]).play(runs, mode, recorded)
        if digests:
            outcomes = map(partial(_unless_partly_ignored, runner.comparator.tolerances), outcomes)
        totals[name].add_all(outcomes, [row.i for row in chunk])

    with progress(runner.program.name, count) as advance:
        for chunk in _chunks(rows):
            recorded = Recorded(SOURCE, [to_result(row, digests) for row in chunk])
            list(thread_map(partial(play, chunk, [*map(to_run, chunk)], recorded), [*totals]))
            advance(len(chunk))


def _unless_partly_ignored(tolerances: Tolerances, outcome: RunOutcome) -> RunOutcome:
    """Raise JobError if a digest differs, and the cause may lie in an ignored part of its field."""
    for failure in outcome.failures if tolerances.ignore else ():
        finding, whole = failure.finding, FieldPath.parse(failure.finding.field or "")
        if finding.kind == "mismatch" and whole.is_variable:
            for name in failure.results[finding.engine].steps[finding.step or 0].state.flat():
                if whole.name in FieldPath(name).parents() and tolerances.ignores(field_of(name)):
                    raise JobError(
                        f"the digest of {whole.name} differs, and a digest cannot leave out the"
                        f" ignored {name}; give --ignore {whole.name}, or record without --digests"
                    )
    return outcome


def _chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    chunk: list[Row] = []
    steps = 0
    for row in rows:
        chunk.append(row)
        steps += len(row.changes)
        if steps >= CHUNK_STEPS:
            yield chunk
            chunk, steps = [], 0
    if chunk:
        yield chunk


class _RowInvestigation(Investigation):
    """A recording cannot play a shorter run, so an engine that passes takes its place if it can."""

    def __init__(
        self, recording: Recording, totals: dict[str, Totals], runner: Runner, failure: Failure
    ) -> None:
        self._recording, self._totals, self._all = recording, totals, runner
        self._stand_in: str | None = None
        self._rows: dict[int | None, Row] = {}
        super().__init__(runner.only([failure.finding.engine]), failure)

    def recorded(self, number: int | None) -> Source | None:
        if self._stand_in or self.origin.finding.reference != SOURCE:
            return None
        if not self._rows:
            others = islice(failing_runs(self.origin), OTHER_RUNS)
            numbers = {self.origin.finding.run, *(number for number, _, _ in others)}
            rows = (row for row in self._recording.rows() if row.i in numbers)
            self._rows = {row.i: row for row in islice(rows, len(numbers))}
        return Recorded(SOURCE, [to_result(self._rows[number], self._recording.digests)])

    def run(self, known: Sequence[Finding] = ()) -> None:
        origin = self.origin.finding
        passing = [name for name, each in self._totals.items() if not each.failures()]
        if passing and origin.reference == SOURCE and self.budget.steps:
            pair = self._all.on_one_process([passing[0], origin.engine])
            for failure in pair.play_one(self.whole_run, self.origin.mode).failures:
                if (failure.finding.engine, failure.finding.step) == (origin.engine, origin.step):
                    self._stand_in = passing[0]
                    self.go_on_with(pair, failure)
        super().run(known)

    def with_rerun(self, finding: Finding) -> Finding:
        """Add a rerun that checks the row, since only the file says when the engine is mended."""
        if (
            shorter := (self._stand_in or finding.condition)
            and super().with_rerun(finding).reproduce
        ):
            finding = finding.with_detail(f"to play this run: {shorter}")
        if finding.kind == "mismatch" and finding.reference == self._stand_in is not None:
            finding = finding.but(
                message=f"differs from {SOURCE}, and from {self._stand_in}, which passes"
            )
        single = self._all.only([self.origin.finding.engine])
        return as_case(single, self._recording, finding, f"row/{self.origin.finding.run}")


def as_case(runner: Runner, recording: Recording, finding: Finding, case: str) -> Finding:
    # What one run leaves for the next does not show in a row alone.
    pattern = "*" if finding.kind == "nondeterministic" or finding.field == "load" else case
    rerun = recording.rerun(pattern, runner.pool)
    return finding.but(case=case, program=runner.program.name, reproduce=rerun)
