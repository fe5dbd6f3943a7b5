"""Saying which steps were compared, and which were not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..text import counted, listed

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


class StepCoverage:
    """The steps of some sources, by which of the sources have them."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = tuple(names)
        self._steps: defaultdict[tuple[str, ...], StepSet] = defaultdict(StepSet)

    def add(self, names: tuple[str, ...], steps: Sequence[int]) -> None:
        self._steps[names].extend(steps)

    def shared(self, name: str) -> int:
        """How many of its steps another source has too."""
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
