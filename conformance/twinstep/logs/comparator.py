"""Comparing the steps of logs once they are lined up, on the fields that they share."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..comparison.differences import step_differences
from ..comparison.excerpts import with_steps
from ..comparison.following import Follower
from ..comparison.groups import Grouping
from ..comparison.mismatches import mismatch_in
from ..comparison.tolerances import Tolerances
from ..comparison.vote import Sides, vote
from ..model import Finding, Result, Step
from ..state import FieldPath, Flat, field_of, is_container
from ..text import counted, listed
from .advice import advice, is_checksum
from .equality import LogEquality
from .fields import only_in, within, without
from .log import LogWarning
from .ordering import ReadAgain

Pair = tuple[str, str]
"""The names of two sources."""
States = dict[str, Flat]
"""One step's variables by source, in the order in which the sources were given."""


@dataclass
class _Shared:
    """Which fields a pair of sources is compared on."""

    own_fields: dict[str, set[str]]
    """The fields that each source has and the other lacks."""
    judged: bool = False
    """Whether any field has been compared."""


@dataclass
class LogComparator:
    """Compares each source with the first one that has the step, until a vote goes against it.

    A field is left out only if one of the two has it at every step that they share, and the other
    at none. A field that comes and goes is an event, and it is a difference to lack it.
    """

    tolerances: Tolerances
    untyped: Collection[str] = ()
    """The sources that do not tell numbers from text."""
    match_by: Sequence[str] = ()
    events: set[tuple[Pair, str]] = field(default_factory=set)
    """Fields that an earlier reading took for always one-sided, until they came or went."""
    blamed: set[str] = field(default_factory=set, init=False)
    last_agreed: dict[str, int] = field(default_factory=dict, init=False)
    _pairs: dict[Pair, _Shared] = field(default_factory=dict, init=False)
    _starts: dict[str, Step] = field(default_factory=dict, init=False)
    _followers: dict[Pair, Follower] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self._by_typed = {t: self.tolerances.with_equality(LogEquality(t)) for t in (False, True)}

    def findings(self) -> list[Finding]:
        return [follower.explained() for follower in self._followers.values()]

    def for_second_reading(self) -> "LogComparator":
        return replace(self)

    def wanted(self, names: Sequence[str]) -> list[str]:
        """Of the sources that have a step, name the first and those still compared or followed."""
        followed = {n for pair, f in self._followers.items() if not f.cut_short for n in pair}
        return [names[0], *(n for n in names[1:] if n not in self.blamed or n in followed)]

    def may_pass_over(self, names: Sequence[str]) -> bool:
        """Whether steps that are alike in these sources would tell nothing new."""
        if any(follower.needs_every_step for follower in self._followers_of(names)):
            return False
        pairs = (self._pairs.get((names[0], name)) for name in names[1:])
        return all(p and p.judged and not any(p.own_fields.values()) for p in pairs)

    def pass_over(self, number: int, names: Sequence[str]) -> None:
        """Take note that these sources are alike up to this step."""
        self.last_agreed |= dict.fromkeys(names[1:], number)
        for follower in self._followers_of(names):
            follower.alike_until(number)

    def add(self, number: int, states: States) -> None:
        """Compare one step, whose lists are paired already. It may raise ReadAgain."""
        if self.tolerances and not self.tolerances.all_matched():
            self.tolerances.notice(field_of(name) for own in states.values() for name in own)
        for name in states.keys() - self._starts.keys():
            self._starts[name] = Step(vars=states[name])
        while True:
            sound = {name: own for name, own in states.items() if name not in self.blamed}
            unlike = (self._unlike_reference(name, sound) for name in [*sound][1:])
            if not (pair := next(filter(None, unlike), None)):
                break
            self._blame(number, self._vote(pair, sound), sound)
        self.last_agreed |= dict.fromkeys([*sound][1:], number)
        for pair, follower in self._followers.items():
            if not follower.cut_short and pair[0] in states and pair[1] in states:
                follower.add(number, dict(zip(pair, self._lined_up(pair, states), strict=True)))

    def judged(self, name: str) -> bool:
        """Whether any field of the source has been compared with another's."""
        return any(shared.judged for pair, shared in self._pairs.items() if name in pair)

    def warnings(self) -> Iterator[LogWarning]:
        """Warn of the fields that one source of a pair has and the other never has."""
        for pair, shared in self._pairs.items():
            for owner, other in (pair, pair[::-1]):
                if names := sorted(filter(self._is_compared, shared.own_fields[owner])):
                    yield LogWarning(
                        "unshared-fields",
                        owner,
                        f"not compared: {counted(len(names), 'field')} that {other} does not have:"
                        f" {listed(names, 50)}",
                        "log the same fields on both sides, or name these in --ignore",
                    )

    def _followers_of(self, names: Sequence[str]) -> list[Follower]:
        return [f for (one, other), f in self._followers.items() if one in names and other in names]

    def _is_compared(self, name: str) -> bool:
        return not self.tolerances.ignores(field_of(name))

    def _tolerances_of(self, pair: Pair) -> Tolerances:
        return self._by_typed[pair[0] not in self.untyped and pair[1] not in self.untyped]

    def _alike(self, pair: Pair, one: Step, other: Step) -> bool:
        tolerances = self._tolerances_of(pair)
        if tolerances.equality.plainly_same(one, other):
            return True
        return not any(step_differences(0, one, other, tolerances))

    def _unlike_reference(self, name: str, states: States) -> Pair | None:
        """Compare a source with the first one, and what that lacks with the next that has it."""
        remaining: set[str] | None = None
        for reference in states:
            if reference == name or remaining == set():
                break
            pair = reference, name
            shared = self._checked_fields(pair, states)
            steps = self._lined_up(pair, states, remaining)
            if not shared.judged:
                shared.judged = any(self._is_compared(n) for s in steps for n in s.state.flat())
            if not self._alike(pair, *steps):
                return pair
            own = shared.own_fields[name]
            remaining = own if remaining is None else remaining & own
        return None

    def _checked_fields(self, pair: Pair, states: States) -> _Shared:
        """Learn which fields the pair shares, or raise ReadAgain if this step proves that wrong."""
        if (shared := self._pairs.get(pair)) is None:
            events = {name for of, name in self.events if of == pair}
            own = {name: fields - events for name, fields in _own_fields(pair, states).items()}
            shared = self._pairs[pair] = _Shared(own)
        elif any(shared.own_fields.values()):
            now = _own_fields(pair, states)
            if gone := {each for name in pair for each in shared.own_fields[name] - now[name]}:
                self.events |= {(pair, name) for name in gone}
                raise ReadAgain
        return shared

    def _lined_up(
        self, pair: Pair, states: States, only: set[str] | None = None
    ) -> tuple[Step, Step]:
        """Cut two states down to the fields that their sources are known to share."""
        one, other = pair
        shared = self._pairs.get(pair) or self._pairs.get((other, one))
        own = shared.own_fields if shared else _own_fields(pair, states)
        expected = without(states[one], states[other], own[one])
        actual = without(states[other], states[one], own[other])
        if only is not None:
            expected, actual = within(expected, only), within(actual, only)
        return Step(vars=expected), Step(vars=actual)

    def _vote(self, pair: Pair, states: States) -> Sides:
        """Vote on a pair's difference. A source that agrees with both does not log it."""

        def alike(one: str, other: str) -> bool:
            return self._alike((one, other), *self._lined_up((one, other), states))

        voters = [n for n in states if n in pair or not all(alike(each, n) for each in pair)]
        return vote(voters, alike)

    def _blame(self, number: int, sides: Sides, states: States) -> None:
        for side in sides[1:]:
            self.blamed.update(side)
            pair = sides[0][0], side[0]
            finding = self._mismatch(number, pair, states)
            if sum(map(len, sides)) > 2:
                finding = finding.but(agreement=sides)
            start = self._starts[side[0]]
            self._followers[pair] = Follower(finding, self._tolerances_of(pair), start=start)

    def _mismatch(self, number: int, pair: Pair, states: States) -> Finding:
        reference, name = pair
        steps, tolerances = self._lined_up(pair, states), self._tolerances_of(pair)
        found = [*step_differences(number, *steps, tolerances)]
        found.sort(key=lambda each: is_checksum(each.field))  # A checksum is only a consequence.
        groups = Grouping(self._starts[name].state).groups(found, steps)
        expected, actual = (step.state.flat() for step in steps)
        agreed = self.last_agreed.get(max(pair, key=[*states].index))
        names = [FieldPath.parse(each.field).name for each in found]
        # Equal values are shown in one spelling, so that none looks like a difference.
        same = {
            each: ours
            for each, ours, theirs in steps[0].state.differences(steps[1].state)
            if ours is not None
            and not is_container(ours)
            and tolerances.equality.same(ours, theirs)
        }
        results = Result([Step(vars=actual | same)]), Result([steps[0]])
        finding = with_steps(mismatch_in(name, reference, groups), *results, tolerances)
        detail = "\n".join(advice(number, agreed, expected, actual, names))
        return finding.but(first_step=number, detail=detail or None)


def _own_fields(pair: Pair, states: States) -> dict[str, set[str]]:
    return {one: only_in(states[one], states[other]) for one, other in (pair, pair[::-1])}
