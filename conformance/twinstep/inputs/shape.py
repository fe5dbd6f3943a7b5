"""The values that one part of a schema allows, and which of two values is simpler."""

import json
import struct
from collections.abc import Iterator
from typing import Any

from .draws import DrawContext

PLAINEST_LETTERS = "a01A .é€😀"
"""What shrinking puts in a letter's place, the simplest first."""

PartKeys = tuple[str | int, ...]
"""The keys and indices that lead to a part of a value."""

spelled = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, allow_nan=False, sort_keys=True, separators=(",", ":")
).encode
"""A value's one spelling as a choice."""


class NoSimplest(Exception):
    """A shape that holds itself was asked for its simplest value while that is being sought."""


class Shape:
    """A shape draws, checks and simplifies the values that one part of a schema allows."""

    @property
    def least_size(self) -> int:
        """How many parts and letters a value may have even when each length is the shortest."""
        return 1

    def draw(self, draws: DrawContext) -> Any:
        raise NotImplementedError

    def fits(self, value: Any) -> bool:
        """Whether JSON Schema allows the value, so 2.0 and 1e21 are integers.

        The answer must be exact, since `oneOf` also draws by what does not fit.
        """
        raise NotImplementedError

    def simplest(self) -> Any:
        raise NotImplementedError

    def simpler(self, value: Any) -> Iterator[Any]:
        """Give values to try in place of this one, the simplest first. Some may not fit."""
        yield self.simplest()

    def varied(self, value: Any, draws: DrawContext) -> Any:
        """Draw the next value of a player who changes one thing."""
        return self.draw(draws)

    def typed(self, value: Any) -> Any:
        """Make each number in a fitting value an integer or a float, as the schema says."""
        return value

    def parts(self, value: Any) -> Iterator[tuple[str | int, "Shape"]]:
        """The members or elements of a value that fits."""
        return iter(())

    def declared(self, value: Any) -> Iterator[str]:
        """The names in the value itself that come from the schema, and were not made up."""
        return iter(())


def walk(shape: Shape, value: Any, path: PartKeys = ()) -> Iterator[tuple[PartKeys, Shape, Any]]:
    """Give the value and all its parts, each before its own parts."""
    yield path, shape, value
    for key, part in shape.parts(value):
        yield from walk(part, value[key], (*path, key))


def replaced(value: Any, path: PartKeys, part: Any) -> Any:
    """Copy the value with `part` at the path. Raises LookupError if it has no such part."""
    if not path:
        return part
    key: Any = path[0]
    if type(value) is not (dict if isinstance(key, str) else list):
        raise LookupError(key)
    copy = value.copy()
    copy[key] = replaced(value[key], path[1:], part)
    return copy


def complexity(value: Any) -> tuple[int, int]:
    """Rank a value, the simplest lowest: by its count of parts and letters, then by each one."""
    if isinstance(value, str):
        return 1 + len(value), sum(map(_letter_rank, value))
    if isinstance(value, list | dict):
        parts = [*value.items()] if isinstance(value, dict) else value
        sizes = [*map(complexity, parts)]
        return 2 + sum(size for size, _ in sizes), sum(rank for _, rank in sizes)
    if isinstance(value, tuple):
        (key_size, key_rank), (size, rank) = map(complexity, value)
        return key_size + size, key_rank + rank
    if isinstance(value, float):
        text = repr(value)
        magnitude: int = struct.unpack(">Q", struct.pack(">d", abs(value)))[0]
        digits = len(text.lstrip("-").removesuffix(".0"))
        return 1, (digits << 66) + 2 * magnitude + text.startswith("-")
    if value is None or isinstance(value, bool):
        return 1, 0 if value is None else 1 + value
    return 1, 3 + 2 * abs(value) + (value < 0)


def _letter_rank(letter: str) -> int:
    place = PLAINEST_LETTERS.find(letter)
    return place if place >= 0 else len(PLAINEST_LETTERS) + ord(letter)
