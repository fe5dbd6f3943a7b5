"""Calls in which each string and byte list takes every length.

A hash's padding may be wrong at one length alone, which random draws would miss.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...inputs.compounds import Array, Either
from ...inputs.draws import DrawContext
from ...inputs.rng import Rng
from ...inputs.shape import PartKeys, Shape, complexity, replaced, walk
from ...inputs.texts import LOWER, Text

LONGEST = 260
# The lengths around the ends of common blocks come first, for jobs that make few calls.
EDGES = [end + by for end in (56, 64, 112, 128, 32, 16, 120, 136, 256) for by in (-1, 0, 1)]
LENGTHS = [*dict.fromkeys([*EDGES, *range(LONGEST + 1)])]
STARTS = 32
MAX_PARTS = 8

Part = tuple[PartKeys, Text | Array]


@dataclass(frozen=True)
class EveryLength:
    """The argument lists of one function. First all parts change at once, and then each alone."""

    arguments: Array
    examples: Sequence[list[Any]]

    @cached_property
    def _passes(self) -> list[tuple[list[Any], list[Part]]]:
        draws, seen, passes = DrawContext(Rng(0)), set[object](), []
        drawn = sorted((self.arguments.draw(draws) for _ in range(STARTS)), key=complexity)
        starts = [(each, [*self._parts_in(each)]) for each in (*self.examples, *drawn)]
        for start, parts in sorted(starts, key=lambda each: -len({p[1] for p in each[1]})):
            new = {(path[0], shape): (path, shape) for path, shape in parts}
            new = {key: part for key, part in new.items() if key not in seen}
            if new and len(seen) < MAX_PARTS:
                seen.update(new)
                passes.append((start, [*new.values()]))
        return passes + [(start, [p]) for start, parts in passes if parts[1:] for p in parts]

    def _parts_in(self, arguments: list[Any]) -> Iterator[Part]:
        for path, shape, value in walk(self.arguments, arguments):
            for option in _options(shape) if path else ():
                if not isinstance(option, Text | Array) or not option.fits(value):
                    continue
                if isinstance(option, Text) or option.of_bytes:
                    yield path, option
                    break

    def __len__(self) -> int:
        return len(self._passes) * len(LENGTHS)

    def at(self, number: int, draws: DrawContext) -> list[Any] | None:
        """Give the arguments with this number, or None if the schemas allow no such length."""
        (start, parts), index = self._passes[number // len(LENGTHS)], number % len(LENGTHS)
        arguments = start
        for order, (path, shape) in enumerate(parts):
            # The parts are out of step, so that their total takes odd lengths too.
            length = (LENGTHS[index] + order * (LONGEST // 2 + 1)) % (LONGEST + 1)
            if shape.fits(value := _of_length(shape, length, draws)):
                arguments = replaced(arguments, path, value)
        return arguments if arguments is not start and self.arguments.fits(arguments) else None


def _options(shape: Shape) -> Iterator[Shape]:
    if isinstance(shape, Either):
        for option in shape.options:
            yield from _options(option)
    else:
        yield shape


def _of_length(shape: Text | Array, length: int, draws: DrawContext) -> Any:
    """A string is in ASCII, so that it has as many bytes as letters."""
    if isinstance(shape, Text):
        return "".join([draws.one_of(LOWER) for _ in range(length)])
    return [shape.rest.draw(draws) for _ in range(length)]
