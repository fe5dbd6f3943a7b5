"""The first mark that differs between two engines, or that one of them lacks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..model import Finding, RunOutcome, Step
from ..model.divergence import Mark, MarkDifference
from ..state import Flat, PackedMark, field_of, flat_differences, flatten, unpack
from .comparator import Comparator
from .differences import Difference
from .excerpts import with_steps
from .mismatches import mismatch_in
from .tolerances import Tolerances

FIELD = "marks"
THROWN = "twinstep.thrown"
"""The label under which a kit says what a function threw, which is shown and never compared."""
MAX_SITES = 10_000

Marks = Sequence[PackedMark]
Site = tuple[str, ...]


@dataclass
class MarkMatcher:
    """Lines up the marks of a reference and another engine. Tolerances take a label as a field."""

    tolerances: Tolerances
    partners: set[tuple[Site, Site]] = field(default_factory=set)
    """The calls that stand for each other, since two languages share no line numbers."""
    labels: tuple[set[str], set[str]] = field(default_factory=lambda: (set(), set()))
    """The labels that each side has been seen to make."""

    def learn(self, expected: Step, actual: Step) -> None:
        sides = self._kept(expected), self._kept(actual)
        for labels, marks in zip(self.labels, sides, strict=True):
            if len(labels) < MAX_SITES:
                labels.update(each.label for each in marks)
        alike = len(sides[0]) == len(sides[1]) and all(map(self._alike, *sides))
        if alike and len(self.partners) < MAX_SITES:
            self.partners.update(map(_sites, *sides))

    def difference(self, number: int, expected: Step, actual: Step) -> MarkDifference | None:
        ours, theirs = self._kept(expected), self._kept(actual)
        shared = min(len(ours), len(theirs))
        index = next((n for n in range(shared) if not self._alike(ours[n], theirs[n])), shared)
        if index == len(ours) == len(theirs):
            return None
        if len(ours) != len(theirs):
            extra = self._extra(ours, theirs, index)
            if extra is not None and len(ours) > len(theirs):
                return MarkDifference(number, extra, _shown(ours[extra]), None)
            if extra is not None:
                return MarkDifference(number, extra, None, _shown(theirs[extra]))
        return MarkDifference(number, index, _shown(ours[index]), _shown(theirs[index]))

    def _extra(self, ours: Marks, theirs: Marks, unlike: int) -> int | None:
        """Which mark of the longer side the other lacks, unless a value differs before it.

        An extra draw takes the value that the next draw has on the other side, so only the places
        of the calls can tell which of the two it is.
        """
        shared = min(len(ours), len(theirs))
        for index in range(min(unlike + 1, shared)):
            if self._correspond(ours[index], theirs[index]):
                continue
            if len(ours) > len(theirs):
                later = [self._correspond(each, theirs[index]) for each in ours[index + 1 :][:50]]
            else:
                later = [self._correspond(ours[index], each) for each in theirs[index + 1 :][:50]]
            if any(later):
                return index
        return unlike if unlike == shared or ours[unlike].label != theirs[unlike].label else None

    def _correspond(self, ours: PackedMark, theirs: PackedMark) -> bool:
        return ours.frames == theirs.frames or _sites(ours, theirs) in self.partners

    def _kept(self, step: Step) -> Marks:
        marks = [each for each in step.state.marks if each.label != THROWN]
        if not self.tolerances:
            return marks
        return [each for each in marks if not self.tolerances.ignores(field_of(each.label))]

    def _alike(self, one: PackedMark, other: PackedMark) -> bool:
        if one.label != other.label or one.value == other.value:
            return one.label == other.label
        unlike = flat_differences(_flat(one), _flat(other))
        return all(self.tolerances.allow(field_of(name), *values) for name, *values in unlike)


@dataclass(frozen=True)
class MarkComparator(Comparator):
    """Compares two engines' marks in place of their states, to shrink a run to a mark."""

    matcher: MarkMatcher = field(kw_only=True)

    def compare(self, outcome: RunOutcome, recorded: bool = False) -> list[Finding]:
        if unanswered := [each for each in outcome.answers.values() if isinstance(each, Finding)]:
            return unanswered
        (reference, expected), (engine, actual) = outcome.results.items()
        steps: Iterable[tuple[Step, Step]] = zip(expected.steps, actual.steps, strict=False)
        for number, (ours, theirs) in enumerate(steps):
            if mark := self.matcher.difference(number, ours, theirs):
                values = (each and each.value for each in (mark.expected, mark.actual))
                groups = {_group(mark): [Difference(number, FIELD, *values)]}
                finding = mismatch_in(engine, reference, groups).but(
                    choices=expected.choices, mark=mark
                )
                return [with_steps(finding, actual, expected, self.matcher.tolerances)]
        return []


def _group(mark: MarkDifference) -> str:
    """Name a mark's group by its call, in whatever way that was reached."""
    sides = (
        f"{m.label} {' '.join(m.frames[:2])}" if m else "" for m in (mark.expected, mark.actual)
    )
    return f"{FIELD}: {' / '.join(sides)}"


def _sites(ours: PackedMark, theirs: PackedMark) -> tuple[Site, Site]:
    return tuple(ours.frames), tuple(theirs.frames)


def _flat(mark: PackedMark) -> Flat:
    return flatten({mark.label: unpack(mark.value)})


def _shown(mark: PackedMark) -> Mark:
    flat = _flat(mark)
    return Mark(mark.label, flat if len(flat) > 1 else flat[mark.label], mark.frames)
