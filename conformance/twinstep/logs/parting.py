"""Where sources part. Every aligned step that is not plainly alike passes through `Parting`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..comparison.differences import Difference, step_differences
from ..comparison.tolerances import Tolerances
from ..model import Finding, Step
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
    steps_to_follow: int = 0
    """How many more steps of a source are wanted after its first difference."""
    events: set[tuple[Pair, str]] = field(default_factory=set)
    """Fields that an earlier reading took for always one-sided, until they came or went."""
    findings: dict[str, Finding] = field(default_factory=dict, init=False)
    _pairs: dict[Pair, _Shared] = field(default_factory=dict, init=False)
    _agreed: dict[str, int] = field(default_factory=dict, init=False)
    _followed: dict[str, int] = field(default_factory=dict, init=False)

    def afresh(self) -> "Parting":
        """For a second reading of the same sources."""
        return replace(self)

    def wanted(self, names: Sequence[str]) -> list[str]:
        """Of the sources that have a step, the reference and those that are still compared."""
        limit = self.steps_to_follow
        return [names[0], *(name for name in names[1:] if self._followed.get(name, -1) < limit)]

    def may_pass_over(self, names: Sequence[str]) -> bool:
        """Whether steps that are alike in these sources would tell nothing new."""
        pairs = (self._pairs.get((names[0], name)) for name in names[1:])
        return all(p and p.judged and not (p.reference_only or p.source_only) for p in pairs)

    def pass_over(self, number: int, names: Sequence[str]) -> None:
        """These sources are alike up to this step."""
        self._agreed |= dict.fromkeys(names[1:], number)

    def add(self, number: int, steps: Mapping[str, Step]) -> None:
        """One step, from two sources or more, by rising number. It may raise ReadAgain."""
        sides = {name: matched_by(step.vars, self.match_by) for name, step in steps.items()}
        self.add_matched(number, sides)

    def add_matched(self, number: int, sides: dict[str, Vars]) -> None:
        """Like `add`, for variables whose lists are paired already."""
        if self.tolerances and not self.tolerances.all_matched():
            self.tolerances.notice(f"vars.{name}" for own in sides.values() for name in own)
        for index, name in enumerate(sides):
            if name in self.findings:
                self._followed[name] += 1
            elif index:
                self._compare(number, name, sides)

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
        return any(not self.tolerances.ignores(f"vars.{name}") for name in own)

    def _parts(self, number: int, pair: Pair, expected: Vars, actual: Vars) -> bool:
        reference, name = pair
        steps = Step(vars=dict(expected)), Step(vars=dict(actual))
        differences = [
            each
            for each in step_differences(number, *steps)
            if not self.tolerances.allow(each.field, each.expected, each.actual)
        ]
        if not (differences := _without_sizes(differences)):
            return False
        differences.sort(key=lambda each: is_checksum(each.field))  # It is only a consequence.
        first = differences[0]
        names = [each.field.removeprefix("vars.") for each in differences]
        detail = [*advice(number, self._agreed.get(name), expected, actual, names)]
        if len(names) > 1:
            detail.insert(0, f"{counted(len(names), 'field')} differ: {listed(names, 12)}.")
        self._followed[name] = 0
        self.findings[name] = Finding(
            engine=name,
            kind="mismatch",
            message=f"differs from {reference}",
            reference=reference,
            step=number,
            field=first.field,
            expected=first.expected,
            actual=first.actual,
            first_step=number,
            expected_steps=[steps[0]],
            actual_steps=[steps[1]],
            detail="\n".join(detail) or None,
        )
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
        if not all(str(v).startswith("map:") for v in (each.expected, each.actual))
    ]
