"""What a job has found so far, and when it gives up."""

import math
from collections import Counter, defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from copy import copy
from dataclasses import dataclass, replace

from ..comparison.comparator import Comparator
from ..errors import JobError
from ..model import Counts, Failure, Finding, Key, Outcomes, Record, Result, Run, RunOutcome
from ..parallel import UnitsInterrupted
from ..progress import announce, progress
from ..text import clipped, quoted
from .coverage import NOTHING_COMPARED, Coverage
from .failing_runs import FailingRuns
from .run_lengths import RunMeter

JOB_RESTARTS = 5
# Fields can differ in very many combinations. Past this, a failure joins one that covers it.
MAX_KEYS = 100


class TooLittle(JobError):
    """The runs agree, but they compared too little to count as passed."""


@dataclass
class FailureBudget:
    """How often engines may fail to answer before the work stops. Each time costs a restart."""

    limit: int = JOB_RESTARTS
    used: int = 0

    @property
    def spent(self) -> bool:
        return self.used >= self.limit

    def charge(self, failures: Iterable[Failure]) -> None:
        """Charge for one attempt. A timeout is slow, and so spends the whole budget."""
        findings = (failure.finding for failure in failures if failure.unanswered)
        # A function that an engine lacks must not keep its other functions from being judged.
        kinds = {f.kind for f in findings if not (f.function and f.kind == "unimplemented")}
        if kinds - {"mismatch"}:
            self.used += self.limit if "timeout" in kinds else 1


def run_order(finding: Finding) -> float:
    """Sort numbered runs first, so that findings do not depend on how the work was split."""
    return math.inf if finding.run is None else finding.run


def _starts_with(whole: Run, run: Run) -> bool:
    start = whole.prefix(run.length() or whole.length())
    return (start.seed, [*start.choices], [*start.picks]) == (
        run.seed,
        [*run.choices],
        [*run.picks],
    )


def _why_refused(result: Result) -> str:
    if result.ending or not result.error:
        return (
            f"the game has ended with {clipped(quoted(result.ending))} by then; if the recording"
            " may go on after that, add --stop-at-ending"
        )
    return result.error.code


class Totals:
    """Counts, coverage, and the first failure of each key.

    Memory grows with the kinds of failure, not with their number. Merging the totals of a job's
    units gives the same as counting the whole job in one.
    """

    def __init__(self, across_programs: bool = False, comparator: Comparator | None = None) -> None:
        """Start counting. Given the runs' comparator, totals also measure what a pass is worth."""
        self.across_programs = across_programs
        self.counts = Counts()
        meter = None
        if comparator and comparator.inputs:
            uses = [rule.use for rule in comparator.rules if rule.use]
            meter = RunMeter(comparator.tolerances, comparator.inputs, uses)
        self.coverage = Coverage(not across_programs, meter)
        self.budget = FailureBudget()
        self.notes: list[str] = []
        self.errors: list[str] = []
        self._first: dict[Key, Failure] = {}
        self._occurrences: Counter[Key] = Counter()
        self._runs: defaultdict[Key, FailingRuns] = defaultdict(FailingRuns)
        self.recorded: list[tuple[str, Run]] = []
        """The runs that came from files, each with its name."""
        self.failed_already: list[Run] = []
        """Runs that are yet to be counted, but whose stored checksums have failed."""

    def name_of(self, run: Run) -> str | None:
        """Name the first recorded run that starts with this one, which may have been cut short."""
        return next((name for name, whole in self.recorded if _starts_with(whole, run)), None)

    def failures(self) -> list[Failure]:
        first = [
            replace(f, failing_runs=self._runs[key].packed).reworded(
                occurrences=self._occurrences[key]
            )
            for key, f in self._first.items()
        ]
        return sorted(first, key=lambda failure: run_order(failure.finding))

    def add_failure(self, failure: Failure) -> None:
        key = failure.finding.key(self.across_programs)
        if len(self._first) >= MAX_KEYS and key not in self._first:
            key = next((known for known in self._first if known.covers(key)), key)
        announce(failure.finding)
        first = self._first.setdefault(key, failure)
        if run_order(failure.finding) < run_order(first.finding):
            self._first[key] = failure
        self._occurrences[key] += failure.finding.occurrences
        self._runs[key].add(failure)

    def add(self, outcome: RunOutcome, number: int | None = None) -> None:
        """Count a run. `number` is its number in the job, if it has one."""
        if result := outcome.result:
            self.coverage.add(result)
        if outcome.failures:
            self.count_failed(outcome.failures, number)
        elif outcome.run in self.failed_already:
            self.counts.failed += 1
        elif result and result.error and self.name_of(outcome.run):
            self._count_refused(outcome.run, len(result.choices) + 1, _why_refused(result))
        else:
            self.counts.passed += 1

    def count_not_judged(self, why: str) -> None:
        self.counts.not_judged += 1
        self.errors.append(why)

    def _count_refused(self, run: Run, step: int, why: str) -> None:
        self.counts.not_judged += 1
        errors = [
            f"{name} is not judged: every engine refuses its choice"
            f" {clipped(quoted(run.choices[step - 1]))} at step {step} of {whole.length()}: {why}"
            for name, whole in self.recorded
            if _starts_with(whole, run)
        ]
        self.errors += [error for error in errors if error not in self.errors]

    def count_failed(self, failures: Sequence[Failure], number: int | None) -> None:
        self.counts.failed += 1
        self.budget.charge(failures)
        for failure in failures:
            self.add_failure(failure.reworded(run=number))

    def recount_as_failed(self, failures: Sequence[Failure], alike: Sequence[Failure] = ()) -> None:
        """Add failures of runs that were counted as passed, unless they are known already.

        `alike` are further ones, which only count.
        """
        known = [*self._first]
        new = [each for each in failures if each.finding.key() not in known]
        for failure in new:
            self.add_failure(failure)
        runs = {repr(failure.run) for failure in (*new, *alike)} if new else set()
        self.counts.failed += min(self.counts.passed, len(runs))
        self.counts.passed -= min(self.counts.passed, len(runs))

    def counting(
        self, outcomes: Iterable[RunOutcome], numbers: Iterable[int] = ()
    ) -> Iterator[RunOutcome]:
        """Count the outcomes and pass them on, until the budget is spent."""
        if self.budget.spent:
            return
        numbering = iter(numbers)
        for outcome in outcomes:
            self.add(outcome, next(numbering, None))
            yield outcome
            if outcome.failures and self.budget.spent:
                return

    def add_all(self, outcomes: Iterable[RunOutcome], numbers: Sequence[int]) -> None:
        """Count the numbered runs. Those that the budget does not reach are not judged."""
        reached = sum(1 for _ in self.counting(outcomes, numbers))
        self.counts.not_judged += len(numbers) - reached

    def merge(self, later: "Totals") -> None:
        self.counts += later.counts
        self.coverage.merge(later.coverage)
        self.budget.used += later.budget.used
        self.notes += later.notes
        self.errors += later.errors
        for failure in later.failures():
            self.add_failure(failure)

    def merge_all(self, parts: Generator["Totals", None, None], size: int, label: str) -> None:
        """Merge units that hold `size` runs or programs in all, until the budget is spent."""
        with progress(label, size) as advance, closing(parts), self.merging_on_interrupt():
            for part in parts:
                self.merge(part)
                done = part.counts.passed + part.counts.failed + part.counts.not_judged
                advance(done)
                size -= done
                if self.budget.spent:
                    break
        self.counts.not_judged += size

    @contextmanager
    def merging_on_interrupt(self) -> Iterator[None]:
        """On Ctrl-C, merge what the block's unfinished units had found."""
        try:
            yield
        except UnitsInterrupted as interrupted:
            for part in interrupted.parts:
                self.merge(part)
            raise

    @contextmanager
    def recording(self, record: Record, program: str) -> Iterator[None]:
        """However the block ends, add all that it counted here to the record, but its failures."""
        try:
            yield
            if self.coverage.compared_nothing and not self._first:
                raise TooLittle(f"{program}: {NOTHING_COMPARED}")
        except JobError as error:
            self.errors.append(str(error))
            if isinstance(error, TooLittle):
                self.counts.not_judged += self.counts.passed
                self.counts.passed = 0
        finally:
            record.include(Outcomes(counts=copy(self.counts)))
            record.add(self.coverage.summary(program))
            record.error(*self.errors)
            record.note(*self.notes)
            if self.budget.spent:
                record.note(f"{program}: stopped early, as engines kept failing")
