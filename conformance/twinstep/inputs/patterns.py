"""Strings that match a regular expression."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib import import_module
from typing import Any

from ..errors import JobError
from ..text import clipped, quoted
from .compounds import TRIES, simplest_drawn
from .draws import DrawContext
from .shape import Shape
from .texts import Text, drawn_length

# What a dot, a negated class or a class such as \w draws from.
LETTERS = "".join(map(chr, range(0x20, 0x7F))) + "é中😀"
LONG_REPEAT = 130
MAX_RANGE = 512
CLASSES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}


@dataclass(frozen=True, eq=False)
class Patterned(Shape):
    text: Text
    pattern: str
    where: str

    @cached_property
    def _parsed(self) -> Any:
        # The standard library has no public name for its parser.
        return import_module("re._parser").parse(self.pattern)

    def draw(self, draws: DrawContext) -> str:
        for _ in range(TRIES):
            value = "".join(self._letters(self._parsed, draws, LONG_REPEAT))
            if self.fits(value):
                draws.texts.append(value)
                return value
        raise JobError(
            f'{self.where}: twinstep cannot draw a string of its lengths for the "pattern"'
            f" {clipped(quoted(self.pattern))}; simplify it, and write any lengths in it"
        )

    def _letters(self, parts: Any, draws: DrawContext, long: int) -> Iterator[str]:
        """Anchors and look-arounds draw nothing. A draw that breaks one is made again."""
        for operator, given in parts:
            match str(operator):
                case "LITERAL":
                    yield chr(given)
                case "ANY":
                    yield draws.one_of(LETTERS)
                case "NOT_LITERAL":
                    yield draws.one_of(LETTERS.replace(chr(given), ""))
                case "IN":
                    yield draws.one_of(_class_of(tuple(given)) or LETTERS)
                case "BRANCH":
                    yield from self._letters(draws.one_of(given[1]), draws, long)
                case "SUBPATTERN":
                    yield from self._letters(given[-1], draws, long)
                case "MAX_REPEAT" | "MIN_REPEAT":
                    least, most, part = given
                    room = min(most, least + long)
                    count = drawn_length(draws, least, room, long)
                    if self.text.shortest and draws.fraction() < 0.7:
                        count = min(most, max(least, self.text.shortest + 2 - draws.below(8)))
                    for _ in range(count):
                        yield from self._letters(part, draws, 8)

    def fits(self, value: Any) -> bool:
        return self.text.fits(value) and bool(re.search(self.pattern, value))

    @cached_property
    def _simplest(self) -> Any:
        return simplest_drawn(self)

    def simplest(self) -> Any:
        return self._simplest

    def simpler(self, value: str) -> Iterator[str]:
        yield self.simplest()
        yield from self.text.simpler(value)


@lru_cache(maxsize=256)
def _class_of(items: tuple[tuple[Any, Any], ...]) -> str:
    """List letters of a class. Those of \\d and \\w are ASCII, as JSON Schema has them."""
    letters, ranges = "", []
    for operator, given in items:
        if str(operator) == "CATEGORY":
            named = CLASSES[str(given).rpartition("_")[2]]
            named = named.upper() if "NOT" in str(given) else named
            letters += "".join(c for c in LETTERS if c.isascii() and re.match(named, c))
        elif str(operator) != "NEGATE":
            ranges.append(given if str(operator) == "RANGE" else (given, given))
    if str(items[0][0]) == "NEGATE":
        outside = (c for c in LETTERS if not any(low <= ord(c) <= high for low, high in ranges))
        return "".join(c for c in outside if c not in letters)
    codes = (n for low, high in ranges for n in range(low, high + 1, 1 + (high - low) // MAX_RANGE))
    return letters + "".join(chr(code) for code in codes if not 0xD800 <= code <= 0xDFFF)
