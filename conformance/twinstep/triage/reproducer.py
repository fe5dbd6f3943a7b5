"""Playing scenarios in search of one failure."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from ..engines.client import EngineClient
from ..engines.pool import EnginePool
from ..engines.spec import BROWSERS
from ..model import Failure, Finding, Result, Run, RunOutcome
from ..model.conditions import Restore
from ..running.runner import slimmed
from ..running.totals import FailureBudget
from .limits import CHEAP_STARTS, MAX_CRASHES, STARTS_PER_PAGE, Budget
from .resuming import Checkpoint
from .scenario import Scenario, cut_at_its_step

T = TypeVar("T")


class Reproducer:
    """Owns the restarts, the repeats and the budget of the search for one failure.

    `failure` is always one that has shown, and `scenario` is what showed it.
    """

    def __init__(
        self,
        scenario: Scenario,
        failure: Failure,
        budget: Budget,
        is_same: Callable[[Finding], bool] | None = None,
    ) -> None:
        self.scenario, self.failure, self.budget = scenario, failure, budget
        self.crashes = FailureBudget(MAX_CRASHES)
        self.fresh_tries = False
        """Whether each try needs fresh processes, as one may set the scene for the next."""
        self.tries_each = 1
        """How often a try is repeated, for a failure that comes and goes."""
        self.checkpoint: Checkpoint | None = None
        self.on_try: Callable[[], None] = lambda: None
        self._origin = failure.finding
        self._key = failure.finding.but(case=None).key()  # A try belongs to no case.
        self._is_same = is_same
        self._tried = {_fingerprint(scenario)}

    @property
    def spent(self) -> bool:
        return not self.budget.left or self.crashes.spent

    def match(self, outcome: RunOutcome) -> Failure | None:
        """Find the failure in an outcome."""
        return next((each for each in outcome.failures if self._matches(each)), None)

    def _matches(self, failure: Failure) -> bool:
        ours, theirs = self._origin, failure.finding
        if self._is_same:
            return self._is_same(theirs)
        if not self.scenario.condition or ours.kind == "checksum":
            return self._key.covers(theirs.key())
        if ours.kind in ("crash", "timeout") or failure.unanswered:
            return bool(failure.condition) and ours.kind == theirs.kind
        # An unsteady engine differs in any field, but a save may leave out several things.
        return not ours.rule == theirs.rule == Restore.rule or self._key.covers(theirs.key())

    def play(self, scenario: Scenario, fresh: bool = False) -> RunOutcome:
        """Play once. With `fresh`, the engines start as they do for a rerun."""
        if fresh:
            self._restart(scenario.runner.pool)
        return next(self._counted(scenario, [scenario.run]))

    def shows(self, scenario: Scenario, tries: int = 1, fresh: bool = False) -> Failure | None:
        """Give the failure, cut at its step, from the first of so many tries that shows it."""
        needs = scenario.condition.needs if scenario.condition else ()
        if "restart" in needs and not scenario.runner.pool.client.spec.restartable:
            return None
        found = (self.match(self.play(scenario, fresh)) for _ in range(tries))
        return next(map(cut_at_its_step, filter(None, found)), None)

    def plain_play(self, run: Run) -> Result | None:
        """Give the first engine's result, for the choices that it takes and offers."""
        runner = self.scenario.runner.unjudged()
        # What earlier tries left behind may crash it, but then the next process is fresh.
        results = (self.play(Scenario(runner, run)).result for _ in range(2))
        return next(filter(None, results), None)

    def keep(self, scenario: Scenario, failure: Failure) -> None:
        self.scenario, self.failure = scenario.with_run(failure.run), failure
        self._tried.add(_fingerprint(self.scenario))

    def is_new(self, scenario: Scenario) -> bool:
        """Tell whether the scenario is neither the one that is kept nor one that was tried."""
        return _fingerprint(scenario) not in self._tried

    def try_each(self, scenarios: Sequence[Scenario]) -> Iterator[RunOutcome]:
        """Try scenarios in order, in one request where they allow it. It may stop early."""
        first = scenarios[0]
        outcomes: Iterable[RunOutcome] = map(self._try, scenarios)
        if not (first.condition or self.fresh_tries or self.checkpoint):
            outcomes = self._counted(first, [scenario.run for scenario in scenarios])
        for scenario, outcome in zip(scenarios, outcomes, strict=False):
            self._tried.add(_fingerprint(scenario))
            if not scenario.condition:
                self.crashes.charge(outcome.failures)
            yield slimmed(outcome)
            if self.spent:
                return

    def keeps(self, scenario: Scenario) -> bool:
        """Try the scenario, and keep it if it shows the failure."""
        found = self.is_new(scenario) and self.match(next(self.try_each([scenario])))
        if found:
            self.keep(scenario, cut_at_its_step(found))
        return bool(found)

    def _try(self, scenario: Scenario) -> RunOutcome:
        if self.checkpoint:
            outcome, steps = self.checkpoint.play(scenario, self.scenario.run)
            self.budget.charge(steps, 0)
            self.on_try()
            return outcome
        # A failure that comes and goes must show twice, or luck would make the case rarer.
        for _ in range(min(2, self.tries_each)):
            for _ in range(self.tries_each):
                if self.match(outcome := self.play(scenario, self.fresh_tries)):
                    break
            else:
                break
        return outcome

    def _counted(self, scenario: Scenario, runs: Sequence[Run]) -> Iterator[RunOutcome]:
        clients = [engine.clients[0] for engine in scenario.runner.pool.engines]
        starts = [*map(_weighted_starts, clients)]
        for outcome in scenario.play(runs):
            # Engines start at the same time, so only the one that starts most counts.
            earlier, starts = starts, [*map(_weighted_starts, clients)]
            played = outcome.run.prefix(len(outcome.result.choices) if outcome.result else 0)
            most = max(now - before for now, before in zip(starts, earlier, strict=True))
            self.budget.charge(scenario.with_run(played).cost(), most)
            self.on_try()
            yield outcome

    def _restart(self, pool: EnginePool) -> None:
        worth_it = [
            engine.name
            for engine in pool.engines
            if self.budget.steps
            or engine.name == self._origin.engine
            or engine.clients[0].starts < CHEAP_STARTS
        ]
        pool.only(worth_it).restart()

    def shortest_prefix(self, scenario: Scenario) -> tuple[Failure, Result | None] | None:
        """Give the failure on the shortest prefix that shows it, and the result of one step less.

        It lengthens the prefix by a quarter at a time. Bisection would fail more often, and each
        failure may cost a restart or a timeout.
        """
        found, before, failing = None, None, scenario.run.length() + 1
        answered = start = -1
        while failing - answered > 1:
            length = min(failing - 1, answered + max(1, (answered - start) // 4))
            outcome = self.play(scenario.with_run(scenario.run.prefix(length)))
            if failure := self.match(outcome):
                found, failing, start = failure, length, answered
            elif outcome.result is None:
                return None  # Another failure is in the way.
            else:
                answered, before = length, outcome.result
        return (found, before) if found else None

    def simplify(
        self, simpler: Callable[[], Iterable[T]], scenario_of: Callable[[T], Scenario]
    ) -> None:
        """Keep simpler scenarios until none shows the failure. Each that is kept gives new ones.

        The search goes on from the same position, since those before it have most likely failed.
        """
        position, improved = 0, False
        while not self.spent:
            for candidate in islice(simpler(), position, None):
                if self.spent or self.keeps(scenario_of(candidate)):
                    improved = True
                    break
                position += 1
            else:
                if not improved:
                    return
                position, improved = 0, False


def _weighted_starts(client: EngineClient) -> int:
    in_a_page = client.spec.command[0] in BROWSERS
    return client.starts * (STARTS_PER_PAGE if in_a_page else 1)


def _fingerprint(scenario: Scenario) -> int:
    text = scenario.runner.program.text
    return hash((text, repr(scenario.condition), *scenario.run.choices))
