"""Telling when runs on which the engines agree have compared too little to count as a pass."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from ..comparison.differences import step_differences
from ..comparison.tolerances import Tolerances
from ..model import Result, Run, Step
from ..state import Flat, field_of
from .runner import Runner, until_unanswered
from .totals import TooLittle, Totals

# Most games show the effect of a choice at once, so the first runs that look for one are short.
FIRST_STEPS = 4
LENGTHENING = 8
# The search ends after as many pairs of runs as the job had runs, but within these bounds.
MIN_PAIRS = 32
MAX_PAIRS = 500


class FunctionResults:
    """Tells whether a function's calls differ in anything that is compared of their results."""

    def __init__(self, tolerances: Tolerances) -> None:
        self._tolerances = tolerances
        self._first: Flat | None = None
        self.calls: set[str] = set()
        """Up to two different calls."""
        self.vary = False

    def add(self, call: str, step: Step) -> None:
        if self.vary:
            return
        if len(self.calls) < 2:
            self.calls.add(call)
        flat = self._tolerances.equality.normal_step(step).state.flat()
        compared = {n: v for n, v in flat.items() if not self._tolerances.ignores(field_of(n))}
        if self._first is None:
            self._first = compared
        self.vary = compared != self._first

    def why_too_little(self, function: str) -> str | None:
        """Say what to mend if all results are alike, unless there was only one call to make."""
        if self.vary or len(self.calls) < 2:
            return None
        return (
            f"{function}: every call gave the same result, so a port that ignores the arguments"
            " would pass; check that the adapter passes them on and hides no error, or add"
            " `examples` that give another result. If it is meant to be constant, declare each"
            " argument with `const`"
        )


def require_evidence(runner: Runner, totals: Totals, seed: int, given: Sequence[Run] = ()) -> None:
    """Raise TooLittle if the counted runs would pass whatever the engines do with a choice,
    or are too short for a behaviour rule.

    `given` are runs that the job replays or records, and did not choose in order to compare. It is
    enough that the state changes in one of them.
    """
    coverage, program = totals.coverage, runner.program.name
    extent = coverage.extent
    if totals.failures() or totals.errors or not extent or not extent.compared:
        return  # The job says what is wrong already.
    if not extent.longest and not coverage.endings:
        raise TooLittle(
            f"{program}: no choice was taken and no ending reached, so only the initial state was"
            " compared; have the adapter list its choices in `offered`, or name its `buttons`"
        )
    for rule in runner.comparator.rules:
        if not given and extent.stopped and (rule.looks_back or 0) > extent.longest:
            raise TooLittle(
                f"{program}: the rule {rule.name} needs {rule.looks_back:,} steps, and runs were"
                f" cut at {extent.longest:,}, so it was never checked; raise --max-steps"
            )
    if not extent.longest or (not runner.seeded and len(extent.variants) > 1):
        return
    if len({choice for _, choice, _ in coverage.moves}) == 1 and coverage.runs >= MIN_PAIRS:
        return  # The game has one way to go on, such as a tick.
    tolerances = runner.comparator.tolerances
    of_state = tolerances.joined(Tolerances(("ending", "offered")))
    for one, other in _played(runner, totals, _from_their_start(given, extent.longest)):
        if _differ(one, other, of_state):
            return
    chose, pairs = False, _with_one_seed(runner, seed, extent.longest, coverage.runs)
    for one, other in _played(runner, totals, pairs):
        if _differ(one, other, tolerances):
            return
        chose |= one.choices != other.choices
        one_way = not chose and all(len(step.offered) < 2 for step in one.steps)
        if one_way and len(one.choices) == extent.longest:
            return
    if chose and not totals.failures():
        raise TooLittle(
            f"{program}: different choices never changed what is reported, so a mistake in them"
            " could not show; have the adapter pass each choice to the game, and have `observe`"
            " report the state that it changes, in fields that are not ignored. A game that takes"
            " no input offers one choice"
        )


def _lengths(longest: int) -> Iterator[int]:
    length = FIRST_STEPS
    while length < longest:
        yield length
        length *= LENGTHENING
    while True:
        yield longest


def _with_one_seed(runner: Runner, seed: int, longest: int, runs: int) -> Iterator[list[Run]]:
    """Give pairs that differ in their choices alone, where sampled runs differ in seeds too."""
    numbers = range(min(MAX_PAIRS, max(MIN_PAIRS, runs)))
    for number, length in zip(numbers, _lengths(longest), strict=False):
        one, other = runner.sampled(seed, [number, number + 1], length)
        yield [one, Run(other.choices, other.picks, one.seed)]


def _from_their_start(runs: Sequence[Run], longest: int) -> Iterator[list[Run]]:
    """Pair each run with its initial state."""
    for length in _lengths(longest):
        yield from ([run.prefix(0), run.prefix(length)] for run in runs[:MAX_PAIRS])
        if length == longest:
            return


def _played(runner: Runner, totals: Totals, pairs: Iterator[list[Run]]) -> Iterator[list[Result]]:
    """Give the reference's results for each pair. A failure to answer is counted, and ends them."""
    reference = runner.unjudged()
    for pair in pairs:
        outcomes = [*until_unanswered(reference.play(pair))]
        if outcomes[-1].result is None:
            totals.add(outcomes[-1])
            return
        yield [outcome.result for outcome in outcomes if outcome.result]


def _differ(one: Result, other: Result, tolerances: Tolerances) -> bool:
    """Whether the runs report anything different. The shorter stays in its last state."""
    if one.ending != other.ending and not tolerances.ignores("ending"):
        return True
    last = min(one.steps, other.steps, key=len)[-1]
    return any(
        not tolerances.ignores(difference.field)
        for number, steps in enumerate(zip_longest(one.steps, other.steps, fillvalue=last))
        for difference in step_differences(number, *steps)
    )
