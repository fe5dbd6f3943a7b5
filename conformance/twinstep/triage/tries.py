"""Playing a run in a circumstance again and again, to see whether and how often it fails."""

from dataclasses import dataclass, replace

from ..model import Failure, Finding, Run
from ..model.conditions import Circumstance
from ..running.runner import Runner
from ..running.self_checks import play_twice

# A failure that shows in this many tries out of as many is taken to show always.
STEADY_TRIES = 6
UNSTEADY_TRIES = 30
# `replay` makes enough tries to expect this many failures while the bug is there.
EXPECTED_FAILURES = 12
MAX_TRIES = 1_000
# What starting a process costs of the budget for shrinking, which is counted in steps.
STEPS_PER_PROCESS = 1_000
STEPS_PER_PLAY = 50
PROCESSES = {"fresh-process": 1, "join": 1, "after-runs": 2, "settings": 2}


def circumstance_of(failure: Failure) -> Circumstance:
    assert failure.condition
    return failure.condition.circumstance


def tries_to_show(circumstance: Circumstance) -> int:
    shown, tried = circumstance.shown or (1, 1)
    return (
        STEADY_TRIES
        if shown >= tried
        else min(MAX_TRIES, EXPECTED_FAILURES * tried // max(2, shown))
    )


@dataclass
class Tries:
    """Looks for one failure of the runner's one engine, and counts the cost in steps."""

    runner: Runner
    origin: Finding
    cost: int = 0

    def once(self, circumstance: Circumstance, run: Run, fresh: bool = True) -> Failure | None:
        """The failure, on a run of choice ids that ends where it shows."""
        if circumstance.name in PROCESSES and not self.runner.pool.client.spec.restartable:
            return None
        outcome = play_twice(
            self.runner, circumstance, run, fresh or circumstance.name == "after-runs"
        )
        plays = [run, run, *circumstance.earlier]
        self.cost += sum(STEPS_PER_PLAY + each.length() for each in plays)
        self.cost += STEPS_PER_PROCESS * PROCESSES.get(circumstance.name, 0)
        same = (each for each in outcome.failures if each.condition and self._is_same(each))
        return next(map(up_to_its_step, same), None)

    def within(
        self, tries: int, circumstance: Circumstance, run: Run, fresh: bool = True
    ) -> Failure | None:
        found = (self.once(circumstance, run, fresh) for _ in range(tries))
        return next(filter(None, found), None)

    def frequency(self, failure: Failure) -> tuple[int, int]:
        """In how many tries it showed, of how many. Each is as `replay` makes it."""

        def count(tries: int) -> int:
            circumstance, run = circumstance_of(failure), failure.run
            return sum(self.once(circumstance, run) is not None for _ in range(tries))

        if (shown := count(STEADY_TRIES)) == STEADY_TRIES:
            return shown, shown
        return shown + count(UNSTEADY_TRIES - STEADY_TRIES), UNSTEADY_TRIES

    def _is_same(self, failure: Failure) -> bool:
        ours, theirs = self.origin, failure.finding
        if ours.kind in ("crash", "timeout") or failure.unanswered:
            return ours.kind == theirs.kind
        # What a save leaves out may be several things, each with a finding of its own.
        return not ours.rule == theirs.rule == "play.save-restore" or ours.key() == theirs.key()


def up_to_its_step(failure: Failure) -> Failure:
    finding, choices = failure.finding, failure.finding.choices or []
    if failure.run.picks and finding.step is None and failure.unanswered:
        if not failure.results:
            return failure  # Nothing says what its picks took.
        choices = next(iter(failure.results.values())).choices
    elif failure.run.picks and len(choices) < (finding.step or 0):
        return failure  # Only one of the plays took the last of them.
    choices = choices[: finding.step]
    return replace(failure, run=Run(choices, seed=failure.run.seed)).reworded(choices=choices)
