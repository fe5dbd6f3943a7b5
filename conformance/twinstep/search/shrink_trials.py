"""Trying simpler runs within a budget, and keeping the simplest that fails in the same way."""

from collections.abc import Sequence
from dataclasses import replace

from ..panel.panel import Batch, Flaw, Panel
from ..runs import EVERY_STEP, Result, Run, Step

Route = tuple[str, ...]

# Work is counted, never timed, so that a flaw always shrinks to the same run.
MAX_RUNS = 6_000
MAX_MOVES = 300_000
MAX_RESTARTS = 8


class Trials:
    """`route` is always a run that fails as the first flaw did, and only ever gets simpler."""

    def __init__(self, panel: Panel, flaw: Flaw) -> None:
        self.panel = panel
        self.flaw = flaw
        self.route: Route = tuple(flaw.run.choices)
        self.steps: list[Step] = []
        """The state before each choice of `route`, and after the last."""
        self._signature = flaw.finding.signature()
        self._runs = self._moves = self._restarts = 0

    @property
    def spent(self) -> bool:
        return self._runs >= MAX_RUNS or self._moves >= MAX_MOVES or self._restarts >= MAX_RESTARTS

    def is_simpler(self, route: Route) -> bool:
        """Shorter; or as long, with an earlier choice where the two first differ."""
        if len(route) != len(self.route):
            return len(route) < len(self.route)
        for theirs, ours, step in zip(route, self.route, self.steps, strict=False):
            if theirs != ours:
                if self.panel.masks:
                    return int(theirs) < int(ours)
                offered = [*step.offered, ours]
                return theirs in offered[: offered.index(ours)]
        return False

    def start(self) -> bool:
        """Whether the flaw shows again. If so, the run is cut off at the failure."""
        found = self.flaw if self.flaw.unanswered else self.failure_of(self.route)
        if found and (found := self._cut_off(found)):
            self._keep(found)
        return found is not None

    def failure_of(self, route: Route) -> Flaw | None:
        return self._same_failure(self._judge([route]), 0)

    def play(self, routes: Sequence[Route]) -> tuple[list[Result | None], int | None]:
        """Play routes in order, until one becomes `route` or the budget is spent.

        Gives their results (None where an engine gave no answer) and that route's position.
        """
        results: list[Result | None] = []
        while len(results) < len(routes) and not self.spent:
            done = len(results)
            batch = self._judge(routes[done:])
            results += batch.results
            if len(results) < len(routes):
                results.append(None)
            for index in sorted(batch.flaws):
                found = self._same_failure(batch, index)
                found = found and self._cut_off(found)
                if found and self.is_simpler(tuple(found.run.choices)):
                    self._keep(found)
                    return results, done + index
        return results, None

    def _judge(self, routes: Sequence[Route]) -> Batch:
        runs = [Run(choices=list(route), seed=self.flaw.run.seed) for route in routes]
        batch = self.panel.judge(runs, self.flaw.mode)
        self._runs += len(batch.results)
        self._moves += sum(len(result.choices) for result in batch.results)
        if failures := batch.flaws.get(len(batch.results)):
            hung = any(flaw.finding.kind == "timeout" for flaw in failures)
            self._restarts += MAX_RESTARTS if hung else 1
        return batch

    def _same_failure(self, batch: Batch, index: int) -> Flaw | None:
        flaws = batch.flaws.get(index, ())
        return next((flaw for flaw in flaws if flaw.finding.signature() == self._signature), None)

    def _cut_off(self, flaw: Flaw) -> Flaw | None:
        """The flaw on a run that ends where it fails, or None if no such run shows it."""
        if flaw.unanswered:
            return self._cut_off_crash(flaw)
        route = tuple(flaw.run.choices)
        # What every engine refuses is no part of a failure.
        end = max(len(result.choices) for result in flaw.results.values())
        if flaw.finding.step is not None:
            end = min(end, flaw.finding.step)
        return flaw if end >= len(route) else self.failure_of(route[:end])

    def _cut_off_crash(self, flaw: Flaw) -> Flaw | None:
        route = tuple(flaw.run.choices)
        answered, crashed, before = -1, len(route), None
        length = crashed - 1  # Most often it is the last choice, which then costs no restart.
        while crashed - answered > 1:
            batch = self._judge([route[:length]])
            if batch.results:
                answered, before = length, batch.results[0]
            elif found := self._same_failure(batch, 0):
                crashed, flaw = length, found
            else:
                return None
            length = (answered + crashed) // 2
        # To crash on a choice that is not on offer is another bug.
        if before and (before.error or not self._offers(before, route[answered])):
            return None
        return replace(flaw, finding=flaw.finding.but(step=crashed))

    def _offers(self, result: Result, choice: str) -> bool:
        return not result.ending if self.panel.masks else choice in result.steps[-1].offered

    def _keep(self, flaw: Flaw) -> None:
        self.flaw, self.route = flaw, tuple(flaw.run.choices)
        steps = next((result.steps for result in flaw.results.values()), [])
        if self.route and (flaw.unanswered or not flaw.mode.every_step):
            before = Run(choices=self.route[:-1], seed=flaw.run.seed)
            steps = next((r.steps for r in self.panel.judge([before], EVERY_STEP).results), [])
        self.steps = [*steps, *[Step()] * (len(self.route) + 1 - len(steps))]
