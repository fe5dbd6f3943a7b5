"""Trying simpler runs within a budget, and keeping the simplest that fails in the same way."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..model import Failure, Result, Run, RunOutcome, Step
from ..model.runs import MAX_STEPS
from ..running.runner import slimmed
from ..running.totals import FailureBudget
from .reproduce import Reproducer

Route = tuple[str, ...]

# Work is counted, never timed, so that a failure always shrinks to the same run.
MAX_RUNS = 6_000
MAX_RESTARTS = 8
SHORT_RUN = 64
OUT_OF_STEPS = "when its budget of steps ran out (raise it with --shrink)"


class ShrinkState:
    """`route` is always a run that the reproducer accepts, and only ever gets simpler."""

    def __init__(
        self, reproducer: Reproducer, failure: Failure, budget: int, advance: Callable[[int], None]
    ) -> None:
        self.inputs = reproducer.runner.inputs
        self.failure = failure
        self.route: Route = tuple(failure.run.choices)
        self.steps: list[Step] = []
        """The state before each choice of `route`, and after the last."""
        self.costly = reproducer.is_spent is not None
        self._play = reproducer.play
        self._reproducer = replace(reproducer, play=self._counted)
        self._runs, self._steps_left, self._advance = 0, budget, advance
        self._restarts = FailureBudget(MAX_RESTARTS)

    @property
    def spent(self) -> bool:
        if self._reproducer.is_spent and self._reproducer.is_spent():
            return True
        return self._runs >= MAX_RUNS or self._steps_left <= 0 or self._restarts.spent

    def limit_reached(self) -> str | None:
        if self._steps_left <= 0:
            return OUT_OF_STEPS
        return f"after {MAX_RUNS:,} tries" if self._runs >= MAX_RUNS else None

    def is_simpler(self, route: Route) -> bool:
        """Shorter; or as long, with a simpler choice where the two first differ."""
        if len(route) != len(self.route):
            return len(route) < len(self.route)
        for theirs, ours, step in zip(route, self.route, self.steps, strict=False):
            if theirs != ours:
                return self.inputs.is_simpler(theirs, ours, step)
        return False

    def start(self) -> bool:
        """Whether the failure shows again. If so, the run is cut off at it."""
        found = self.failure if self.failure.unanswered else self._failure_of(self.route)
        if found and (found := self._cut_off(found)):
            self._keep(found)
        return found is not None

    def play(self, routes: Sequence[Route]) -> tuple[list[Result | None], int | None]:
        """Play routes in order, until one becomes `route` or the budget is spent.

        Gives their results (None where an engine gave no answer) and that route's position.
        """
        results: list[Result | None] = []
        while len(results) < len(routes) and not self.spent:
            done = len(results)
            outcomes = self._counted([*map(self._run, routes[done:])])
            results += [outcome.result for outcome in outcomes]
            for index, outcome in enumerate(outcomes, done):
                found = self._reproducer.match(outcome)
                found = found and self._cut_off(found)
                if found and self.is_simpler(tuple(found.run.choices)):
                    self._keep(found)
                    return results, index
        return results, None

    def _run(self, route: Route) -> Run:
        return Run(choices=list(route), seed=self.failure.run.seed)

    def _failure_of(self, route: Route) -> Failure | None:
        return self._reproducer.failure_of(self._run(route))

    def _counted(self, runs: Sequence[Run]) -> list[RunOutcome]:
        outcomes = []
        for outcome in map(slimmed, self._play(runs)):
            outcomes.append(outcome)
            steps = len(outcome.result.choices) if outcome.result else 0
            self._runs += 1
            self._steps_left -= steps
            self._advance(steps)
            if steps > SHORT_RUN and self._reproducer.match(outcome):
                break  # Those after it would most likely be wasted, and they are costly.
        self._restarts.charge(outcomes[-1].failures)
        return outcomes

    def _cut_off(self, failure: Failure) -> Failure | None:
        """The failure on a run that ends where it fails, or None if no such run shows it."""
        if failure.unanswered:
            return self._cut_off_crash(failure)
        route = tuple(failure.run.choices)
        # What every engine refuses is no part of a failure.
        end = max(len(result.choices) for result in failure.results.values())
        if failure.finding.step is not None:
            end = min(end, failure.finding.step)
        return failure if end >= len(route) else self._failure_of(route[:end])

    def _cut_off_crash(self, failure: Failure) -> Failure | None:
        run, before = failure.run.prefix(failure.finding.step or MAX_STEPS), None
        failure = replace(failure, run=run).reworded(choices=list(run.choices))
        if run.choices:
            # Most often it is the last choice, which then costs no restart.
            [outcome] = self._counted([run.prefix(run.length() - 1)])
            if (before := outcome.result) is None:
                if not (shortest := self._reproducer.shortest_prefix(outcome.run)):
                    return None
                failure, before = shortest
        # To crash on a choice that is not on offer is another bug.
        if before and (before.error or not self.inputs.offers(before, failure.run.choices[-1])):
            return None
        return failure.reworded(step=failure.run.length())

    def _keep(self, failure: Failure) -> None:
        self.failure, self.route = failure, tuple(failure.run.choices)
        steps = next((result.steps for result in failure.results.values()), [])
        if (
            self.route
            and len(steps) < len(self.route)
            and (self.inputs.listed or len(self.route) <= SHORT_RUN)
        ):
            steps = self._reproducer.steps_of(self._run(self.route[:-1]))
        self.steps = [*steps, *[Step()] * (len(self.route) + 1 - len(steps))]
