"""Strings within lengths, drawn so as to favour those that break ports."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .draws import DrawContext
from .shape import PLAINEST_LETTERS, Shape

# The shares of draws, added up: a value seen before, one of those changed, the empty string.
SEEN, CHANGED, EMPTY = 0.15, 0.25, 0.3
LONG = 300
LONG_CHANCE = 0.03

LISTED_TEXTS = (
    ("0", "1", "-1", "2", "10", "-0", "01", "1.0", "1.5", ".5", "1e3", "0x10", "+1", " 1", "1,5"),
    ("1_0", "1.2.3", "1.10.0", "1.0.0-a", "4294967296", "9007199254740993", "١٢", "\uff11"),
    ("true", "false", "null", "None", "NaN", "Infinity", "undefined", "constructor", "__proto__"),
    ("a", "A", "b", "ab", "a b", " ", "\n", "a\n", "e\u0301", "é", "ß"),
    ("😀", "\U00010000", "\uffff", "\ue000"),
)
LOWER = "abcdefghijklmnopqrstuvwxyz"
ALPHABETS = (
    "ab",
    LOWER,
    LOWER + LOWER.upper() + "0123456789-_ ",
    "0123456789",
    "0123456789.-",
    "".join(map(chr, range(0x20, 0x7F))),
    # White space and controls, on which `trim` and `split` disagree.
    "a \t\n\r\0\x1f\x7f\x85\xa0\u2003\u2028\ufeff",
    "aéñüÿ\u0301Жя中あ€\u05d0",
    # Letters whose other case is longer, or depends on the place or the locale.
    "aAiI\u0130\u0131ß\u1e9e\u03a3\u03c3\u03c2\u01c5\ufb01\u212a\U00010400",
    # In UTF-16, those outside the basic plane sort before the last ones inside it.
    "a😀🎲\U00010000\U00020bb7\U0010ffff\ue000\uff5e\ufffd",
)
SOURCES = (*LISTED_TEXTS, *ALPHABETS)
# This table is written out, since `swapcase` depends on the version of Unicode.
OTHER_CASE = str.maketrans(LOWER + LOWER.upper() + "éÉжЖ", LOWER.upper() + LOWER + "ÉéЖж")


@dataclass(frozen=True, eq=False)
class Text(Shape):
    """A string. Its lengths count code points, as JSON Schema does."""

    shortest: int
    longest: int | None
    name: str = ""

    @property
    def least_size(self) -> int:
        return 1 + self.shortest

    def draw(self, draws: DrawContext) -> str:
        share, value = draws.fraction(), draws.identifier(self.fits, self.name)
        if value is None and share < CHANGED:
            value = draws.again(draws.texts)
            if type(value) is str and share >= SEEN:
                value = _changed(value, draws)
        elif value is None and share < EMPTY:
            value = ""
        source = draws.likely_again("text", SOURCES)
        if value is None and not isinstance(source, str):
            value = draws.one_of(source)
        if value is None or not self.fits(value):
            letters = source if isinstance(source, str) else draws.one_of(ALPHABETS)
            fraction = draws.fraction
            count, length = len(letters), drawn_length(draws, self.shortest, self.longest, LONG)
            value = "".join([letters[int(fraction() * count)] for _ in range(length)])
        draws.texts.append(value)
        return str(value)

    def fits(self, value: Any) -> bool:
        return type(value) is str and fits_length(len(value), self.shortest, self.longest)

    def simplest(self) -> str:
        return PLAINEST_LETTERS[0] * self.shortest

    def simpler(self, value: str) -> Iterator[str]:
        yield self.simplest()
        yield from (letter * max(1, self.shortest) for letter in PLAINEST_LETTERS)
        yield from shorter(value)
        yield PLAINEST_LETTERS[0] * len(value)
        for old in [*dict.fromkeys(value)][:16]:
            yield from (value.replace(old, new) for new in PLAINEST_LETTERS)
        for index in range(min(len(value), 16)):
            yield value[:index] + PLAINEST_LETTERS[0] + value[index + 1 :]


def _changed(text: str, draws: DrawContext) -> str:
    letter = draws.one_of(draws.one_of(ALPHABETS))
    return draws.one_of((text.translate(OTHER_CASE), text + letter, text[:-1] + letter, text[:-1]))


def drawn_length(draws: DrawContext, shortest: int, longest: int | None, long: int) -> int:
    """Draw a length, most often near the shortest. With no `longest`, it is up to `long` more."""
    share, room = draws.fraction(), long if longest is None else longest - shortest
    if share < LONG_CHANCE:
        room = min(room, 32 * long)
        return shortest + draws.one_of((room, max(0, room - 1), draws.below(room + 1)))
    return shortest + min(room, int(share * share * 8 + 0.9))


def fits_length(length: int, shortest: int, longest: int | None) -> bool:
    return shortest <= length and (longest is None or length <= longest)


def shorter(value: Any) -> Iterator[Any]:
    """Give the string or list with a span left out, the longest spans first."""
    size = len(value) // 2 or len(value)
    while size:
        starts = range(0, len(value), size)
        yield from (value[:start] + value[start + size :] for start in starts[:32])
        size //= 2
