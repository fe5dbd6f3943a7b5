"""The running total of a job: counts, coverage, and the first flaw of each kind."""

import math
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace

from ..findings import Counts, Finding
from ..runs import Mode, Run
from .coverage import Coverage
from .panel import Batch, Expected, Flaw, Panel

# What a job will pay in restarts before it stops. A timeout is slow, and so spends it all.
RESTART_BUDGET = 5


def restart_cost(finding: Finding) -> int:
    return RESTART_BUDGET if finding.kind == "timeout" else 1


def run_order(finding: Finding) -> float:
    """Numbered runs first, so that the findings do not depend on how the work was split."""
    return math.inf if finding.run is None else finding.run


class Tally:
    """Memory grows with the kinds of flaw, not with their number."""

    def __init__(self) -> None:
        self.counts = Counts()
        self.coverage = Coverage()
        self.notes: list[str] = []
        self.errors: list[str] = []
        self.restarts = 0
        self._first: dict[tuple[str | None, ...], Flaw] = {}
        self._occurrences: Counter[tuple[str | None, ...]] = Counter()

    @property
    def exhausted(self) -> bool:
        """Whether engines have failed so often that the job should stop."""
        return self.restarts >= RESTART_BUDGET

    def flaws(self) -> list[Flaw]:
        flaws = [
            replace(flaw, finding=flaw.finding.but(occurrences=self._occurrences[signature]))
            for signature, flaw in self._first.items()
        ]
        return sorted(flaws, key=lambda flaw: run_order(flaw.finding))

    def add_flaw(self, flaw: Flaw) -> None:
        signature = flaw.finding.signature()
        first = self._first.setdefault(signature, flaw)
        if run_order(flaw.finding) < run_order(first.finding):
            self._first[signature] = flaw
        self._occurrences[signature] += flaw.finding.occurrences

    def add(
        self, batch: Batch, numbers: Sequence[int] | None = None, leave_out: Container[int] = ()
    ) -> None:
        """Count a batch. `numbers` gives the runs their numbers in the job, if they have any."""
        results = [r for index, r in enumerate(batch.results) if index not in leave_out]
        self.coverage.add(results)
        self.counts.failed += len(batch.flaws)
        self.counts.passed += len(results) - len(batch.flaws.keys() - {len(batch.results)})
        for index, flaws in sorted(batch.flaws.items()):
            for flaw in flaws:
                number = numbers[index] if numbers else None
                self.add_flaw(replace(flaw, finding=flaw.finding.but(run=number)))
        failures = batch.flaws.get(len(batch.results), ())
        self.restarts += max((restart_cost(flaw.finding) for flaw in failures), default=0)

    def judge(
        self,
        panel: Panel,
        runs: Sequence[Run],
        mode: Mode,
        numbers: Sequence[int] | None = None,
        expected: Expected | None = None,
    ) -> None:
        """Judge and count every run, carrying on past failures while the restart budget lasts."""
        done = 0
        while done < len(runs) and not self.exhausted:
            rest = expected and Expected(expected.source, expected.results[done:])
            batch = panel.judge(runs[done:], mode, rest)
            self.add(batch, numbers and numbers[done:])
            done += len(batch.results) + 1
        self.counts.not_judged += max(0, len(runs) - done)

    def merge(self, later: "Tally") -> None:
        self.counts += later.counts
        self.coverage.merge(later.coverage)
        self.notes += later.notes
        self.errors += later.errors
        self.restarts += later.restarts
        for flaw in later.flaws():
            self.add_flaw(flaw)
