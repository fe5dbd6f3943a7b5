"""Where sources part. Every aligned step that is not plainly alike passes through `Parting`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..comparison.agreement import agreeing
from ..comparison.differences import Difference, step_differences
from ..comparison.following import Follower
from ..comparison.groups import Grouping
from ..comparison.tolerances import Tolerances
from ..model import Finding, Step
from ..state import FieldPath, field_of, kind_of
from ..text import counted, listed
from .advice import advice, is_checksum
from .fields import Vars, matched_by, only_in, root, spelled_like, without
from .log import Doubt
from .ordering import ReadAgain

Pair = tuple[str, str]
"""The names of a reference and of a later source."""


@dataclass
class _Shared:
    """Which fields a pair is compared on."""

    reference_only: set[str]
    source_only: set[str]
    judged: bool = False
    """Whether any field has been compared."""


@dataclass
class Parting:
    """Compares each source with the first one that has the step, and keeps its first difference.

    A field is left out only if one of the two has it at every step that they share, and the other
    at none. A field that comes and goes is an event, and it is a difference to lack it.
    """

    tolerances: Tolerances
    untyped: Collection[str] = ()
    """The sources that do not tell numbers from text."""
    match_by: Sequence[str] = ()
    events: set[tuple[Pair, str]] = field(default_factory=set)
    """Fields that an earlier reading took for always one-sided, until they came or went."""
    _pairs: dict[Pair, _Shared] = field(default_factory=dict, init=False)
    _agreed: dict[str, int] = field(default_factory=dict, init=False)
    _followers: dict[str, Follower] = field(default_factory=dict, init=False)
    _outvoted: dict[str, str] = field(default_factory=dict, init=False)
    """References that were the odd one out, by the source that took the place of each."""

    @property
    def findings(self) -> dict[str, Finding]:
        """By source. That about an outvoted reference is under the source that took its place."""
        return {name: follower.explained() for name, follower in self._followers.items()}

    def afresh(self) -> "Parting":
        """For a second reading of the same sources."""
        return replace(self)

    def wanted(self, names: Sequence[str]) -> list[str]:
        """Of the sources that have a step, the reference and those that are still compared."""
        done = {name for name, each in self._followers.items() if each.cut_short}
        return [names[0], *(n for n in names[1:] if n not in done or n in self._outvoted)]

    def may_pass_over(self, names: Sequence[str]) -> bool:
        """Whether steps that are alike in these sources would tell nothing new."""
        if any(self._followers[n].needs_every_step for n in names if n in self._followers):
            return False
        pairs = (self._pairs.get((names[0], name)) for name in names[1:])
        return all(p and p.judged and not (p.reference_only or p.source_only) for p in pairs)

    def pass_over(self, number: int, names: Sequence[str]) -> None:
        """These sources are alike up to this step."""
        self._agreed |= dict.fromkeys(names[1:], number)
        for name in self._followers.keys() & names[1:]:
            self._followers[name].alike_until(number)

    def add(self, number: int, steps: Mapping[str, Step]) -> None:
        """One step, from two sources or more, by rising number. It may raise ReadAgain."""
        sides = {name: matched_by(step.state.flat(), self.match_by) for name, step in steps.items()}
        self.add_matched(number, sides)

    def add_matched(self, number: int, sides: dict[str, Vars]) -> None:
        """Like `add`, for variables whose lists are paired already."""
        if self.tolerances and not self.tolerances.all_matched():
            self.tolerances.notice(field_of(name) for own in sides.values() for name in own)
        earlier = [*self._followers]
        sound = {name: own for name, own in sides.items() if name not in self._outvoted.values()}
        for name in [*sound][1:]:
            if name not in earlier:
                self._compare(number, name, sound)
        if len(self._followers) > len(earlier):
            self._vote(
                number, {n: v for n, v in sound.items() if n not in earlier or n in self._outvoted}
            )
        for follower in self._followers.values():
            pair = follower.finding.reference or "", follower.finding.engine
            if not follower.cut_short and pair[0] in sides and pair[1] in sides:
                follower.add(number, dict(zip(pair, self._lined_up(pair, sides), strict=True)))

    def _lined_up(self, pair: Pair, sides: dict[str, Vars]) -> tuple[Step, Step]:
        """The two on the fields that they are known to share."""
        ours, theirs = sides[pair[0]], sides[pair[1]]
        shared = self._pairs.get(pair) or _Shared(only_in(ours, theirs), only_in(theirs, ours))
        expected = without(ours, theirs, shared.reference_only)
        actual = without(theirs, ours, shared.source_only)
        typed = not any(name in self.untyped for name in pair)
        return Step(vars=expected), Step(vars=spelled_like(actual, expected, typed))

    def _vote(self, number: int, sides: dict[str, Vars]) -> None:
        """Tell who agrees at a step where some part, and turn on a reference that stands alone."""

        def alike(one: str, other: str) -> bool:
            return not self._differences(number, *self._lined_up((one, other), sides))

        parted = {n: f for n, f in self._followers.items() if f.finding.step == number}
        # Sources that log different fields may agree only because they share none that differs.
        if len(sides) < 3 or len(agreement := agreeing(sides, alike)) < 2:
            return
        for follower in parted.values():
            follower.finding = follower.finding.but(agreement=agreement)
        first, (lead, *rest) = next(iter(sides)), agreement[0]
        against = [name for name, each in parted.items() if each.finding.reference == first]
        if rest and {lead, *rest} <= {*against} and first not in self._outvoted:
            parted[lead].finding = parted[lead].finding.turned_round()
            self._outvoted[lead] = first
            for name in rest:
                del self._followers[name]
                self._agreed[name] = number

    def _differences(self, number: int, expected: Step, actual: Step) -> list[Difference]:
        differences = step_differences(number, expected, actual)
        allow = self.tolerances.allow
        return _without_sizes([d for d in differences if not allow(d.field, d.expected, d.actual)])

    def _compare(self, number: int, name: str, sides: dict[str, Vars]) -> None:
        remaining: set[str] | None = None
        for reference in sides:
            if reference == name or remaining == set():
                break
            ours, theirs = sides[reference], sides[name]
            shared = self._shared((reference, name), ours, theirs)
            expected = without(ours, theirs, shared.reference_only)
            actual = without(theirs, ours, shared.source_only)
            if remaining is not None:
                expected, actual = _within(expected, remaining), _within(actual, remaining)
            typed = reference not in self.untyped and name not in self.untyped
            actual = spelled_like(actual, expected, typed)
            shared.judged = (
                shared.judged or self._has_a_value(expected) or self._has_a_value(actual)
            )
            if expected != actual and self._parts(number, (reference, name), expected, actual):
                return
            # What the first source does not log is compared with the next one that does.
            remaining = shared.source_only if remaining is None else remaining & shared.source_only
        self._agreed[name] = number

    def _shared(self, pair: Pair, ours: Vars, theirs: Vars) -> _Shared:
        shared = self._pairs.get(pair)
        if shared is None:
            events = {name for of, name in self.events if of == pair}
            shared = _Shared(only_in(ours, theirs) - events, only_in(theirs, ours) - events)
            self._pairs[pair] = shared
        elif shared.reference_only or shared.source_only:
            gone = shared.reference_only - only_in(ours, theirs)
            if gone := gone | (shared.source_only - only_in(theirs, ours)):
                self.events |= {(pair, name) for name in gone}
                raise ReadAgain
        return shared

    def _has_a_value(self, own: Vars) -> bool:
        return any(not self.tolerances.ignores(field_of(name)) for name in own)

    def _parts(self, number: int, pair: Pair, expected: Vars, actual: Vars) -> bool:
        reference, name = pair
        steps = Step(vars=dict(expected)), Step(vars=dict(actual))
        if not (differences := self._differences(number, *steps)):
            return False
        differences.sort(key=lambda each: is_checksum(each.field))  # It is only a consequence.
        first = differences[0]
        names = [FieldPath.parse(each.field).name for each in differences]
        detail = [*advice(number, self._agreed.get(name), expected, actual, names)]
        group = Grouping().group_of(first.field, (step.state for step in steps))
        finding = Finding(
            engine=name,
            kind="mismatch",
            message=f"differs from {reference}",
            reference=reference,
            step=number,
            field=first.field,
            group=None if group == first.field else group,
            expected=first.expected,
            actual=first.actual,
            first_step=number,
            expected_steps=[steps[0].plain()],
            actual_steps=[steps[1].plain()],
            detail="\n".join(detail) or None,
        )
        self._followers[name] = Follower(finding, self.tolerances)
        return True

    def last_agreed(self, name: str) -> int:
        return self._agreed[name]

    def judged(self, name: str) -> bool:
        """Whether any field of the source has been compared with another's."""
        return any(shared.judged for pair, shared in self._pairs.items() if name in pair)

    def doubts(self) -> Iterator[Doubt]:
        """The fields that one source of a pair has and the other never has."""
        for (reference, name), shared in self._pairs.items():
            sides = (reference, name, shared.reference_only), (name, reference, shared.source_only)
            for owner, other, fields in sides:
                if names := sorted(each for each in fields if self._has_a_value({each: 0})):
                    yield Doubt(
                        "unshared-fields",
                        owner,
                        f"not compared: {counted(len(names), 'field')} that {other} does not have:"
                        f" {listed(names, 50)}",
                        "log the same fields on both sides, or name these in --ignore",
                    )


def _within(own: Vars, fields: Collection[str]) -> Vars:
    return {name: value for name, value in own.items() if name in fields or root(name) in fields}


def _without_sizes(differences: list[Difference]) -> list[Difference]:
    """A map's size says less than the member that one side lacks, which may even be ignored."""
    return [
        each
        for each in differences
        if not all(kind_of(v) == "map" for v in (each.expected, each.actual))
    ]
