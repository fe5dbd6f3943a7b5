"""The states that an audit looks at: many short branches from a few states of some runs."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import pairwise

from ..comparison.checksums import canonical_in, checksum_in, must_cover
from ..comparison.groups import group_of
from ..comparison.tolerances import Tolerances
from ..inputs.rng import Rng
from ..inputs.space import InputSpace
from ..model import Failure, Result, Run, Step
from ..model.checksums import Checksum
from ..model.runs import Pick
from ..running.runner import Runner, until_unanswered
from ..state import DROPPED, Flat, Value, field_of, is_container
from ..triage.limits import BRANCH_STEPS

LEAST_BRANCHES, MOST_BRANCHES = 4, 80
DEPTHS = (0.03, 0.9, 0.15, 0, 0.45, 0.08, 0.3, 0.97, 0.01, 0.2, 0.65, 0.05)
"""How far into its run each state lies that is branched from. Early states are cheap to reach."""
PLAYED_PER_KEPT_VALUE = 30


@dataclass(frozen=True)
class AuditEffort:
    runs: int
    steps: int
    values: int
    """How many values of states may be decoded and kept."""
    edits: int


EFFORT = AuditEffort(runs=12, steps=24_000, values=1_000_000, edits=900)
"""The same for every job, since a shorter audit passes rounded floats and missing separators."""


def hash_of(name: str, value: Value | None) -> int:
    """Hash one variable. A state's hash is the sum of these, so a variable can be taken out."""
    return 0 if value is None else hash(f"{name}\0{value!r}")


@dataclass(frozen=True, eq=False, slots=True)
class Seen:
    """One state, with the run that reached it first."""

    run: Run
    step: Step
    checksum: Value
    values: Flat
    """The variables that the checksum must cover."""
    by_group: dict[str, int]
    whole: int
    """The hash of `values`, which is the sum of `by_group`."""
    rest: int
    """The hash of all else that the checksum may cover, such as the place."""


@dataclass
class Sample:
    """The distinct states that have a checksum."""

    checksum: Checksum
    tolerances: Tolerances
    values_left: int
    states: list[Seen] = field(default_factory=list)
    bases: list[Seen] = field(default_factory=list)
    """The states that were branched from, and the last state of each run."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The groups that need not be covered, each with the reason."""
    failures: Sequence[Failure] = ()
    """How the engine failed to play a run, if it did."""
    moves: dict[tuple[Seen, Seen], None] = field(default_factory=dict)
    """Each two states of which the second followed the first."""
    took_choices: bool = False
    _known: dict[object, Seen] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._role = cache(self._role_of)

    def add(self, run: Run, step: Step) -> Seen | None:
        if step.vars is DROPPED:
            return None
        key = step.state.key(), step.at
        if key in self._known or self.values_left <= 0:
            return self._known.get(key)
        if (checksum := checksum_in(step.state, self.checksum)) is None:
            return None
        values: Flat = {}
        by_group: dict[str, int] = {}
        rest = hash((step.at, *step.offered))
        for name, value in step.state.flat().items():
            group, may_cover = self._role(name)
            if group and not is_container(value):
                values[sys.intern(name)] = value
                by_group[group] = by_group.get(group, 0) + hash_of(name, value)
            elif may_cover:
                rest += hash_of(name, value)
        self.values_left -= max(len(values), step.state.estimated_size())
        seen = Seen(run, step, checksum, values, by_group, sum(by_group.values()), rest)
        self.states.append(self._known.setdefault(key, seen))
        return seen

    def add_from(self, start: int, run: Run, result: Result) -> None:
        """Add the states of a run, from the step `start` on."""
        self.took_choices |= bool(result.choices)
        seen = [self.add(run.prefix(n), result.steps[n]) for n in range(start, len(result.steps))]
        self.moves |= {(one, other): None for one, other in pairwise(seen) if one and other}

    def texts(self) -> set[str]:
        found = (canonical_in(each.step.state, self.checksum) for each in self.states)
        return {text for text in found if text is not None}

    def _role_of(self, name: str) -> tuple[str | None, bool]:
        """Give the variable's group if the checksum must cover it, and whether it may."""
        variable = field_of(name)
        if must_cover(variable, self.checksum, self.tolerances):
            return group_of(variable), True
        if self.checksum.derives(variable):
            return None, False
        left_out = self.checksum.skips(variable)
        self.skipped[group_of(variable)] = "in leaves_out" if left_out else "ignored"
        return None, not left_out


def sample_states(
    runner: Runner, checksum: Checksum, runs: Sequence[Run], seed: int, effort: AuditEffort
) -> Sample:
    """Play the runs and branches from them on one engine, as far as the effort allows."""
    sample = Sample(checksum, runner.comparator.tolerances, effort.values)
    play = partial(_results, runner, sample)
    size = max([1, *(each.steps[0].state.estimated_size() for _, each in play([Run()]))])
    steps = min(effort.steps, PLAYED_PER_KEPT_VALUE * effort.values // size)
    played = [*play([run.prefix(max(BRANCH_STEPS, steps // 3 // len(runs))) for run in runs])]
    for number, (run, result) in enumerate(played):
        depth = int(len(result.choices) * DEPTHS[number % len(DEPTHS)])
        start = run.prefix(depth)
        ends = sample.add(start, result.steps[depth]), sample.add(run, result.steps[-1])
        sample.bases += filter(None, ends)
        count = min(
            steps // len(played) // (depth + BRANCH_STEPS),
            sample.values_left // (len(played) - number) // (size * BRANCH_STEPS),
        )
        inputs, rng = runner.inputs.after(start, runner.look), Rng(seed, number)
        tails = _tails(inputs, rng, start, max(LEAST_BRANCHES, min(MOST_BRANCHES, count)))
        for branch, taken in play([Run(start.choices, tail, run.seed) for tail in tails]):
            sample.add_from(depth, branch, taken)
    for run, result in played:
        sample.add_from(0, run, result)
    return sample


def _results(runner: Runner, sample: Sample, runs: Sequence[Run]) -> Iterator[tuple[Run, Result]]:
    """Give each run as the choices that it took, with its result, until the engine fails."""
    for outcome in until_unanswered(runner.play(runs)) if not sample.failures else ():
        if outcome.result:
            yield Run(outcome.result.choices, seed=outcome.run.seed), outcome.result
        else:
            sample.failures = outcome.failures


def _tails(inputs: InputSpace, rng: Rng, start: Run, count: int) -> list[list[Pick]]:
    """Draw the branches. Half of them are an earlier one, with one input changed or two swapped."""
    tails: list[list[Pick]] = []
    for number in range(count):
        tail = inputs.draw(rng, start.choices, BRANCH_STEPS)
        if number % 2:
            drawn, tail = tail, [*tails[-1]]
            one, other = rng.below(2), 1 + rng.below(3)
            if number % 4 == 1:
                tail[one] = drawn[one]
            else:
                tail[one], tail[one + other] = tail[one + other], tail[one]
        tails.append(tail)
    return tails
