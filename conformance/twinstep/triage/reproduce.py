"""Playing other runs in the way that a failure was found, to see whether they show it too."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ..model import Failure, Finding, Result, Run, RunOutcome, Step
from ..running.runner import Runner, until_unanswered
from ..running.self_checks import play_under


@dataclass(frozen=True)
class Reproducer:
    """The predicate that locating and shrinking work with."""

    play: Callable[[Sequence[Run]], Iterable[RunOutcome]]
    """Stops after the first run that an engine fails to answer."""
    is_same: Callable[[Finding], bool]
    runner: Runner
    is_spent: Callable[[], bool] | None = None
    """Set where a try costs more than its run's steps, and so has a budget of its own."""

    def steps_of(self, run: Run) -> list[Step]:
        """Every step of the reference's plain play, if it answers."""
        result = self.runner.only(self.runner.pool.names[:1]).play_one(run).result
        return result.steps if result else []

    def match(self, outcome: RunOutcome) -> Failure | None:
        return next((each for each in outcome.failures if self.is_same(each.finding)), None)

    def failure_of(self, run: Run) -> Failure | None:
        [outcome] = self.play([run])
        return self.match(outcome)

    def shortest_prefix(self, run: Run) -> tuple[Failure, Result | None] | None:
        """The failure on the shortest prefix that shows it, and the result of one step less.

        It lengthens the prefix by a quarter at a time. Bisection would fail more often, and each
        failure may cost a restart or a timeout.
        """
        found, before, failing = None, None, run.length() + 1
        answered = start = -1
        while failing - answered > 1:
            length = min(failing - 1, answered + max(1, (answered - start) // 4))
            [outcome] = self.play([run.prefix(length)])
            if failure := self.match(outcome):
                found, failing, start = failure, length, answered
            elif outcome.result is None:
                return None  # Another failure is in the way.
            else:
                answered, before = length, outcome.result
        return (found, before) if found else None


def reproducer_for(runner: Runner, failure: Failure) -> Reproducer:
    """Plays on the engines concerned, in the failure's mode, and looks for its key."""
    engine, key = failure.finding.engine, failure.finding.key()
    pair = runner.only([runner.pool.names[0], engine])

    def play(runs: Sequence[Run]) -> Iterable[RunOutcome]:
        if failure.condition:
            return play_under(runner.only([engine]), failure.condition, runs)
        return until_unanswered(pair.play(runs, failure.mode))

    return Reproducer(play, lambda finding: finding.key() == key, pair)
