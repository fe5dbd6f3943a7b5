"""Saying which steps were compared, and which were not."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import sub

from ..text import counted, listed
from .log import LogWarning

MAX_RANGES = 4


class StepSet:
    """Rising step numbers, of which only a summary is kept."""

    def __init__(self) -> None:
        self.count = 0
        self.last = 0
        self._ranges: list[range] = []
        self._more = False

    def extend(self, steps: Sequence[int]) -> None:
        self.count += len(steps)
        self.last = steps[-1]
        if self._more:
            return
        ranges = self._ranges
        follows = ranges and ranges[-1].step == 1 and ranges[-1].stop == steps[0]
        if follows and steps[-1] - steps[0] == len(steps) - 1:
            ranges[-1] = range(ranges[-1].start, steps[-1] + 1)
            return
        for step in steps:
            latest = ranges[-1] if ranges else None
            if latest and (len(latest) == 1 or step == latest[-1] + latest.step):
                ranges[-1] = range(latest.start, step + 1, step - latest[-1])
            elif len(ranges) < MAX_RANGES:
                ranges.append(range(step, step + 1))
            else:
                self._more = True
                return

    def __str__(self) -> str:
        rest = f", and others up to {self.last}" if self._more else ""
        return f"{counted(self.count, 'step')} ({', '.join(map(_range, self._ranges))}{rest})"


def _range(steps: range) -> str:
    if len(steps) <= 2:
        return ", ".join(map(str, steps))
    return f"{steps[0]} to {steps[-1]}" + (f" in steps of {steps.step}" if steps.step > 1 else "")


@dataclass
class _Span:
    """Where one source's steps lie."""

    first: int
    last: int
    count: int = 0
    first_gap: int = 0
    last_gap: int = 1
    gaps: Counter[int] = field(default_factory=Counter)
    lacks: int | None = None
    """The first step after its own first that only other sources have."""

    def extend(self, steps: Sequence[int]) -> None:
        steps, self.count = [self.last, *steps] if self.count else steps, self.count + len(steps)
        if len(steps) > 1:
            self.first_gap = self.first_gap or steps[1] - steps[0]
            self.last, self.last_gap = steps[-1], steps[-1] - steps[-2]
            if steps[-1] - steps[0] == len(steps) - 1:
                self.gaps[1] += len(steps) - 1
            else:
                self.gaps.update(map(sub, steps[1:], steps))

    def next_step(self) -> int:
        """Estimate the step that it would have logged next."""
        if self.lacks is not None and self.lacks > self.last:
            return self.lacks  # So far it has logged every step that the others have.
        mean_gap = -((self.first - self.last) // max(1, self.count - 1))
        return self.last + max(1, min(self.last_gap, mean_gap))

    def is_regular(self) -> bool:
        """Tell whether it has every nth step. A game may also log its first step and its last."""
        stride = max(self.gaps, default=0)
        shorter = (self.first_gap < stride) + (self.last_gap < stride)
        return 2 <= self.gaps[stride] == self.count - 1 - shorter

    def hole(self) -> int | None:
        """Give a step that it lacks among its own."""
        return None if self.lacks is None or self.lacks > self.last else self.lacks


class StepCoverage:
    """The steps of some sources, by which of the sources have them."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = tuple(names)
        self._steps: defaultdict[tuple[str, ...], StepSet] = defaultdict(StepSet)
        self._spans: dict[str, _Span] = {}

    def add(self, names: tuple[str, ...], steps: Sequence[int]) -> None:
        self._steps[names].extend(steps)
        for name in names:
            if name not in self._spans:
                self._spans[name] = _Span(steps[0], steps[0])
            self._spans[name].extend(steps)
        for name, span in self._spans.items():
            if name not in names and span.lacks is None:
                span.lacks = steps[0]

    def ends_early(self, name: str) -> Iterator[LogWarning]:
        """Yield a warning if another source goes on to where this one's next step would be."""
        longest = max(self._spans, key=lambda each: self._spans[each].last, default=name)
        if (span := self._spans.get(name)) and span.next_step() <= self._spans[longest].last:
            yield LogWarning(
                "ends-early",
                name,
                f"ends at step {span.last}, but {longest} goes on to step"
                f" {self._spans[longest].last}",
                "find out why it stopped, or give --overlap to judge only the shared steps",
                of_overlap=True,
            )

    def lacks_steps(self, name: str) -> Iterator[LogWarning]:
        """Yield a warning if the source lacks steps, unless each source logs every nth step.

        A game may log only the steps in which something happens, and a gap is then the desync.
        """
        if all(span.is_regular() for span in self._spans.values()):
            return
        if (span := self._spans.get(name)) and (step := span.hole()) is not None:
            yield LogWarning(
                "missing-steps",
                name,
                f"has no entry for step {step}, which another log has",
                "find out why, or give --overlap to judge only the steps that they share",
                of_overlap=True,
            )

    def has_any(self) -> bool:
        return bool(self._spans)

    def shared(self, name: str) -> int:
        """Count the steps of a source that another has too."""
        return sum(s.count for names, s in self._steps.items() if name in names and len(names) > 1)

    def notes(self) -> Iterator[str]:
        for names, steps in sorted(self._steps.items(), key=lambda item: -len(item[0])):
            if len(names) == 1:
                yield f"not compared: {steps} that only {names[0]} has"
            elif names == self._names:
                yield f"compared: {steps} that {_joined(names)} share"
            else:
                yield f"compared: {steps} that only {_joined(names)} have"


def _joined(names: Sequence[str]) -> str:
    return f"{listed(names[:-1])} and {names[-1]}"
