"""Comparing the steps of logs once they are lined up, on the fields that they share."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..comparison.checksum_watch import causes_among
from ..comparison.differences import step_differences
from ..comparison.excerpts import advice_on_healed, advice_on_tolerated, with_steps
from ..comparison.following import Follower
from ..comparison.groups import Grouping
from ..comparison.mismatches import mismatch_in
from ..comparison.tolerances import EXACT, Tolerances, naming_a_variable
from ..comparison.vote import Sides, vote
from ..model import Finding, Result, Step
from ..state import FieldPath, Flat, field_of, is_container, spell
from ..text import counted, listed
from .advice import advice, is_checksum
from .commas import ThousandsWatch
from .equality import LogEquality
from .fields import States, in_one_case, only_in, root, within, without
from .log import LogWarning, ReadAgain
from .values import NamedFields

# In values. A log's steps cost more to decode than an engine's, so fewer of them are followed.
FOLLOWING_WORK = 150_000
# The lines of later differences are kept in case one lasts: for so many groups of fields, and for
# so many of each group's stretches.
MAX_EXCERPTS = 40
MAX_EXCERPTED_STRETCHES = 20

Pair = tuple[str, str]
"""The names of two sources."""
Locate = Callable[[Pair, str], Iterator[str]]
"""Yields the lines that show where two sources have a variable."""


@dataclass
class _Shared:
    """Which fields a pair of sources is compared on."""

    own_fields: dict[str, set[str]]
    """The fields that each source has and the other lacks."""
    reported: dict[str, set[str]]
    """Those of them that hold values, and that the other has not had since."""
    judged: bool = False
    """Whether any field has been compared."""


@dataclass
class _Parted:
    """A pair of sources that differ, and are followed."""

    follower: Follower
    advice: list[str]
    lines: list[str]
    """The lines of the first difference."""
    excerpts: dict[str, tuple[int, list[str]]] = field(default_factory=dict)
    """By group, the step at which it last parted, and the lines of that step."""

    def finding(self) -> Finding:
        """Give the finding, with the lines of a difference that lasts if its own heals."""
        finding = self.follower.explained()
        later, group = finding.aftermath, finding.group or finding.field or ""
        first, lasting = self.follower.finding, later and later.outlasting(group)
        lines = self.lines
        if lasting:
            step, field, start = first.step, first.field, lasting.latest()
            if (kept := self.excerpts.get(lasting.group)) and kept[0] == start.step:
                step, field, lines = start.step, start.first.field, kept[1]
            lines = [f"where {field} parts, at step {step:,}:", *lines]
        if later and later.heals(group) and (lasting or later.cut_short):
            finding = finding.but(advice=advice_on_healed(group))
        return finding.but(detail=None).with_detail(*lines, *self.advice, finding.detail)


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
    trees: bool = False
    """Whether the sources' names are data, so that to lack any of them is a difference."""
    hex_given: bool = False
    any_case: NamedFields = field(default_factory=NamedFields)
    """The maps whose keys are names of members, in which letter case does not matter."""
    awaited: Collection[str] = ()
    """The variables that some source must have. Every step is decoded until each has been seen."""
    events: set[tuple[Pair, str]] = field(default_factory=set)
    """Fields that an earlier reading took for always one-sided, until they came or went."""
    blamed: set[str] = field(default_factory=set, init=False)
    last_agreed: dict[str, int] = field(default_factory=dict, init=False)
    _pairs: dict[Pair, _Shared] = field(default_factory=dict, init=False)
    _starts: dict[str, Step] = field(default_factory=dict, init=False)
    _latest: States = field(default_factory=dict, init=False)
    """The last step that was decoded. Those since were the same in all the sources."""
    _parted: dict[Pair, _Parted] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self._by_typed = {t: self.tolerances.with_equality(LogEquality(t)) for t in (False, True)}
        self._thousands = ThousandsWatch(self.untyped, self.tolerances)
        self.unseen = {*self.awaited}

    @property
    def _followers(self) -> dict[Pair, Follower]:
        return {pair: each.follower for pair, each in self._parted.items()}

    def findings(self, may_blame_the_first: bool = False) -> list[Finding]:
        """Give the findings. A checksum's mistake can show that the first source is wrong."""
        found = [each.finding() for each in self._parted.values()]
        if may_blame_the_first and len(self._starts) == 2:
            pairs = zip(found, self._followers.values(), strict=True)
            return [finding.shown_to_be_wrong(follower.wrong_side) for finding, follower in pairs]
        return found

    def for_second_reading(self) -> "LogComparator":
        return replace(self)

    def in_one_case(self, states: States, rank: Mapping[str, int], rows: bool) -> States:
        """Pair names across letter case. Columns and a pattern's groups are never data."""
        has_columns = any(name in self.untyped for name in states)
        return in_one_case(states, rank, rows, lambda name: has_columns or self.any_case.has(name))

    def wanted(self, names: Sequence[str]) -> list[str]:
        """Of the sources that have a step, name the first and those still compared or followed."""
        followed = {n for pair, f in self._followers.items() if not f.cut_short for n in pair}
        return [names[0], *(n for n in names[1:] if n not in self.blamed or n in followed)]

    def is_done_with(self, names: Sequence[str]) -> bool:
        """Whether later steps can tell nothing more of these sources."""
        sound = [name for name in names if name not in self.blamed]
        return len(sound) < 2 and all(each.cut_short for each in self._followers.values())

    def may_pass_over(self, names: Sequence[str]) -> bool:
        """Whether steps that are alike in these sources would tell nothing new."""
        if self.unseen or any(each.needs_every_step for each in self._followers_of(names)):
            return False
        pairs = (self._pairs.get((names[0], name)) for name in names[1:])
        return all(p and p.judged and not any(p.own_fields.values()) for p in pairs)

    def pass_over(self, number: int, names: Sequence[str]) -> None:
        """Take note that these sources are alike up to this step."""
        self.last_agreed |= dict.fromkeys(names[1:], number)
        for follower in self._followers_of(names):
            follower.alike_until(number)

    def add(self, number: int, states: States, locate: Locate) -> None:
        """Compare one step, whose lists are paired already. It may raise ReadAgain."""
        if self.tolerances and not self.tolerances.all_matched():
            self.tolerances.notice(field_of(name) for own in states.values() for name in own)
        self._thousands.add(number, states)
        self.unseen = {name for name in self.unseen if not _has(states, name)}
        for name in states.keys() - self._starts.keys():
            self._starts[name] = Step(vars=states[name])
        while True:
            sound = {name: own for name, own in states.items() if name not in self.blamed}
            unlike = (self._unlike_reference(name, sound) for name in [*sound][1:])
            if not (pair := next(filter(None, unlike), None)):
                break
            self._blame(number, self._vote(pair, sound), sound, locate)
        self.last_agreed |= dict.fromkeys([*sound][1:], number)
        self._latest = states
        for pair, parted in self._parted.items():
            if not parted.follower.cut_short and pair[0] in states and pair[1] in states:
                self._forget_fields_in_both(pair, states)
                self._follow(number, pair, states, locate)

    def _follow(self, number: int, pair: Pair, states: States, locate: Locate) -> None:
        """Feed the pair's follower. Steps that agree cost it nothing, however long they go on."""
        follower, excerpts = self._parted[pair].follower, self._parted[pair].excerpts
        steps = self._lined_up(pair, states)
        if not follower.needs_every_step and self._alike(pair, *steps):
            follower.alike_until(number)
            return
        follower.add(number, dict(zip(pair, steps, strict=True)))
        if number == follower.finding.step:  # Its lines are kept already.
            return
        for group, (name, stretch) in follower.parting.items():
            has_room = group in excerpts or len(excerpts) < MAX_EXCERPTS
            if has_room and stretch <= MAX_EXCERPTED_STRETCHES:
                excerpts[group] = number, [*locate(pair, FieldPath.parse(name).name)]

    def judged(self, name: str) -> bool:
        """Whether any field of the source has been compared with another's."""
        return any(shared.judged for pair, shared in self._pairs.items() if name in pair)

    def warnings(self) -> Iterator[LogWarning]:
        """Warn of doubtful numbers, and of fields that only one source of a pair ever has."""
        yield from self._thousands.warnings()
        for pair, shared in self._pairs.items():
            for owner, other in (pair, pair[::-1]):
                if names := sorted(filter(self._is_compared, shared.reported[owner])):
                    yield LogWarning(
                        "unshared-fields",
                        owner,
                        f"has {counted(len(names), 'field')} that {other} does not have:"
                        f" {listed([*map(naming_a_variable, names)], 50)}",
                        "log the same fields on both sides, or name these in --ignore",
                    )

    def _forget_fields_in_both(self, pair: Pair, states: States) -> None:
        if shared := self._pairs.get(pair) or self._pairs.get((pair[1], pair[0])):
            for owner, other in (pair, pair[::-1]):
                shared.reported[owner] -= states[other].keys()

    def _own_fields(self, pair: Pair, states: States) -> dict[str, set[str]]:
        if self.trees:
            return {name: set() for name in pair}
        return {one: only_in(states[one], states[other]) for one, other in (pair, pair[::-1])}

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
            own = {name: fields - events for name, fields in self._own_fields(pair, states).items()}
            reported = {
                one: {
                    name
                    for name in own[one]
                    if self._hides_values(name, states[one], states[other])
                }
                for one, other in (pair, pair[::-1])
            }
            shared = self._pairs[pair] = _Shared(own, reported)
        elif any(shared.own_fields.values()):
            now = self._own_fields(pair, states)
            if gone := {each for name in pair for each in shared.own_fields[name] - now[name]}:
                self.events |= {(pair, name) for name in gone}
                raise ReadAgain
        return shared

    def _hides_values(self, field: str, own: Flat, other: Flat) -> bool:
        """Whether a field that the other source lacks has a value that is not ignored.

        A map such as `hero` has none if the other has a CSV column for each of its members.
        """
        if not is_container(own.get(field, spell({}))):
            return True
        parts = [name for name in own if name != field and field in FieldPath(name).parents()]
        values = (name for name in parts if name not in other and not is_container(own[name]))
        has_parts = any(root(name) == root(field) for name in other)
        return not parts or (not has_parts and any(map(self._is_compared, values)))

    def _lined_up(
        self, pair: Pair, states: States, only: set[str] | None = None
    ) -> tuple[Step, Step]:
        """Cut two states down to the fields that their sources are known to share."""
        one, other = pair
        shared = self._pairs.get(pair) or self._pairs.get((other, one))
        own = shared.own_fields if shared else self._own_fields(pair, states)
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

    def _blame(self, number: int, sides: Sides, states: States, locate: Locate) -> None:
        for side in sides[1:]:
            self.blamed.update(side)
            pair = sides[0][0], side[0]
            finding, advised = self._mismatch(number, pair, states)
            if sum(map(len, sides)) > 2:
                finding = finding.but(agreement=sides)
            start = self._starts[side[0]]
            follower = Follower(finding, self._tolerances_of(pair), FOLLOWING_WORK, start)
            lines = [*locate(pair, FieldPath.parse(finding.field or "").name)]
            self._parted[pair] = _Parted(follower, advised, lines)

    def _tolerated_before(self, pair: Pair) -> list[str]:
        """Name the fields in which a tolerance allowed the step before to differ.

        An ignored field that differed from the start is left out, as it is most likely a clock.
        """
        if not self.tolerances or not self._latest.keys() >= {*pair}:
            return []
        exact = EXACT.with_equality(self._tolerances_of(pair).equality)

        def differing(one: Step, other: Step) -> list[str]:
            return [each.field for each in step_differences(0, one, other, exact)]

        clocks = {*filter(self.tolerances.ignores, differing(*map(self._starts.__getitem__, pair)))}
        return [
            each for each in differing(*self._lined_up(pair, self._latest)) if each not in clocks
        ]

    def _mismatch(self, number: int, pair: Pair, states: States) -> tuple[Finding, list[str]]:
        """Give the finding, and the lines of advice for its detail."""
        reference, name = pair
        steps, tolerances = self._lined_up(pair, states), self._tolerances_of(pair)
        found = [*step_differences(number, *steps, tolerances)]
        expected, actual = (step.state.flat() for step in steps)
        if self.trees:  # The first line that differs comes first.
            order = {field_of(each): index for index, each in enumerate(expected | actual)}
            found.sort(key=lambda each: order[each.field])
        found.sort(key=lambda each: self._is_consequence(each.field))
        groups = Grouping(self._starts[name].state).groups(found, steps)
        groups = causes_among(groups, tolerances.checksum)
        agreed = self.last_agreed.get(max(pair, key=[*states].index))
        names = [FieldPath.parse(each.field).name for group in groups.values() for each in group]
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
        advised = advice(
            number, agreed, expected, actual, names, self.hex_given, tolerances.checksum
        )
        if earlier := self._tolerated_before(pair):
            finding = finding.but(advice=advice_on_tolerated(earlier))
        return finding.but(first_step=number), [*advised]

    def _is_consequence(self, field: str) -> bool:
        """Whether a field only sums up others, as a checksum or a heading's own value does."""
        return is_checksum(field) or (self.trees and FieldPath(field).last_key == "value")


def _has(states: States, variable: str) -> bool:
    """Whether a source has the variable, or a column for a part of it."""
    parts = (f"{variable}.", f"{variable}[")
    return any(n == variable or n.startswith(parts) for own in states.values() for n in own)
