"""Trying other choices in the place of one stretch of a scenario."""

from collections.abc import Sequence

from ..model import Failure, Result, Run, Step
from .limits import SHORT_RUN
from .reproducer import Reproducer
from .scenario import Scenario, cut_at_its_step

Route = tuple[str, ...]


class ShrinkState:
    """`route` is the stretch as the reproducer keeps it, and only ever gets simpler."""

    def __init__(self, reproducer: Reproducer, number: int) -> None:
        self.reproducer, self._number = reproducer, number
        self.inputs = reproducer.scenario.runner.inputs
        self.route: Route = ()
        self.steps: list[Step] = []
        """The state before each choice of `route`, and after the last."""
        self._read()

    def start(self) -> bool:
        """Make the stretch the very choices that it takes. Tells whether it then has no picks."""
        moves = self._stretch.moves
        if self.reproducer.scenario.condition and (moves.picks or self.inputs.listed):
            if result := self._plain_play(moves):
                self.reproducer.keeps(self.scenario_with(tuple(result.choices)))
            self._read()
        return not self._stretch.moves.picks

    def scenario_with(self, route: Route) -> Scenario:
        return self.reproducer.scenario.at(*self._stretch.replaced(list(route)))

    def is_simpler(self, route: Route) -> bool:
        """A route is simpler if it is shorter, or else by its first choice that differs."""
        if len(route) != len(self.route):
            return len(route) < len(self.route)
        for theirs, ours, step in zip(route, self.route, self.steps, strict=False):
            if theirs != ours:
                return self.inputs.is_simpler(theirs, ours, step)
        return False

    def play(self, routes: Sequence[Route]) -> tuple[list[Result | None], int | None]:
        """Play routes in order, until one becomes `route` or the budget is spent.

        Gives their results (None where an engine gave no answer) and that route's position.
        """
        reproducer, results = self.reproducer, list[Result | None]()
        scenarios = [*map(self.scenario_with, routes)]
        while len(results) < len(routes) and not reproducer.spent:
            for index, outcome in enumerate(
                reproducer.try_each(scenarios[len(results) :]), len(results)
            ):
                results.append(outcome.result)
                found = reproducer.match(outcome)
                if found and (found := self._cut_off(found)):
                    cut = routes[index] if found.condition else tuple(found.run.choices)
                    if self.is_simpler(cut):
                        reproducer.keep(scenarios[index], found)
                        self._read()
                        return results, index
        return results, None

    def _cut_off(self, failure: Failure) -> Failure | None:
        """Give the failure on a run that ends where it fails, or None if it is another bug."""
        failure = cut_at_its_step(failure)
        if not failure.unanswered or failure.condition:
            return failure
        reproducer, run, before = self.reproducer, failure.run, None
        if run.choices:
            # Most often the last choice is to blame, and finding that out costs no restart.
            shorter = reproducer.scenario.with_run(run.prefix(run.length() - 1))
            if (before := reproducer.play(shorter).result) is None:
                if not (shortest := reproducer.shortest_prefix(shorter)):
                    return None
                failure, before = shortest
        # To crash on a choice that is not on offer is another bug.
        if before and (before.error or not self.inputs.offers(before, failure.run.choices[-1])):
            return None
        return failure.reworded(step=failure.run.length())

    def _read(self) -> None:
        reproducer = self.reproducer
        self._stretch = reproducer.scenario.stretches()[self._number]
        self.route = route = tuple(self._stretch.moves.choices)
        results = [] if reproducer.scenario.condition else [*reproducer.failure.results.values()]
        steps = results[0].steps[: len(route) + 1] if results else []
        if len(steps) < len(route) and (self.inputs.listed or len(route) <= SHORT_RUN):
            result = self._plain_play(Run(route[:-1]))
            steps = result.steps if result else []
        self.steps = [*steps, *[Step()] * (len(route) + 1 - len(steps))]

    def _plain_play(self, moves: Run) -> Result | None:
        """Give the part of a plain play that these moves make, in the stretch's place."""
        after = self._stretch.after
        run = Run([*after.choices, *moves.choices], moves.picks, after.seed)
        whole, start = self.reproducer.plain_play(run), after.length()
        if whole is None or len(whole.choices) < start:
            return None
        return Result(whole.steps[start:], whole.choices[start:])
