"""The paths that the explorer keeps, and what every kind of population does with them."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from heapq import nsmallest
from typing import Protocol

from ..inputs.rng import Rng
from ..model import Result, Run, Step, Value
from ..state import is_container, size_of, spelled_boolean, spelled_float, spelled_number, untagged


@dataclass(eq=False, slots=True)
class RunPrefix:
    """A path: the first `length` choices of a run. Paths from one run share its list."""

    seed: int
    taken: Sequence[str]
    length: int
    at: str | None = None
    ending: str = ""
    offered: Sequence[str] = ()
    score: tuple[float, ...] = ()
    selections: int = 0

    @property
    def choices(self) -> list[str]:
        return list(self.taken[: self.length])

    def run(self) -> Run:
        return Run(self.choices, seed=self.seed)

    def fingerprint(self) -> str:
        text = "\n".join([str(self.seed), *self.choices])
        return blake2b(text.encode(), digest_size=8).hexdigest()


def path_to(seed: int, result: Result, length: int) -> RunPrefix:
    step = result.steps[length]
    return RunPrefix(seed, result.choices, length, step.at, result.ending_at(length), step.offered)


@dataclass(frozen=True)
class Start:
    """A path that has been selected."""

    path: RunPrefix
    next_choices: Sequence[str] = ()
    """What the tries take, in turn, if they resume at the path's end."""
    whole: bool = False
    """Whether the tries must resume at the path's end."""


def with_next_choices(rng: Rng, path: RunPrefix, whole: bool = False) -> Start:
    """Select a path whose tries take different choices, to carry a record to the next place."""
    path.selections += 1
    turn = rng.below(len(path.offered))
    return Start(path, [*path.offered[turn:], *path.offered[:turn]], whole)


def least_tried(paths: Iterable[RunPrefix], count: int) -> list[RunPrefix]:
    """List the least tried paths, shortest first.

    A new record early in a run often leads to new records after it, so short paths come first.
    """
    return nsmallest(count, paths, key=lambda path: (path.selections, path.length))


class Population(Protocol):
    def add(self, seed: int, result: Result, lengths: range) -> None:
        """Consider the run's prefixes of these lengths."""

    def clean(self) -> None:
        """Drop the paths that others have outdone."""

    def select(self, rng: Rng, count: int) -> list[Start]:
        """Choose `count` paths to resume, or none if there are none."""

    def paths(self) -> list[RunPrefix]:
        """List every path that is kept, the best first if they have scores."""


def place_of(step: Step) -> Hashable:
    """Identify a step's place: by its `at`, or else by what it offers."""
    return tuple(step.offered) if step.at is None else step.at


def number_in(value: Value) -> float | None:
    """The number that a variable holds, as the kits spell it, if it holds one."""
    if isinstance(value, int):
        return value
    if (number := spelled_float(value)) is not None:
        return number if number == number else None  # NaN has no place in an order.
    if spelled_number(value) is not None:
        return float(untagged(value))
    if (truth := spelled_boolean(value)) is not None:
        return int(truth)
    return size_of(value) if is_container(value) else None
