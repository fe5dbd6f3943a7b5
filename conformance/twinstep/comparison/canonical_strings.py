"""Why two canonical strings differ, although the states that they stand for are equal.

A cause is named only if redoing it turns each string into exactly the other one.
"""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from ..model import Cause
from ..text import excerpt, listed, printable, shared_length

RULE = "checksum.canonical"
SHOWN_AROUND = 40
MAX_TEXT = 200_000
# Where a list in another order may start and end, counted in words from its first difference.
STARTS_TRIED, ENDS_TRIED, MAX_LISTS = 12, 40, 50

# The order of ASCII in Unicode's default collation, case aside.
_COLLATION = r""" _-,;:!?.'"()[]{}@*/\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"""
_PUNCTUATION = re.compile(r"""[:=,;|/(){}\[\]"'@#&\x00-\x1f][ :=,;|/(){}\[\]"'@#&\x00-\x1f]*| """)
_TOKEN = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?(?!\w)|\w+|\S")
_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_WORDS = ({"true", "1"}, {"false", "0"}, {"null", "none", "nil", "undefined"})


def collation_key(text: str) -> tuple[object, ...]:
    """Sort as Unicode's default collation does: by letters, then accents, then lower case first."""
    parted = unicodedata.normalize("NFD", text)
    letters = [c for c in parted.casefold() if not unicodedata.combining(c)]
    places = [_COLLATION.find(c) if c.isascii() else len(_COLLATION) + ord(c) for c in letters]
    return places, parted.casefold(), parted.swapcase()


_BY_BYTE = (
    "sort by UTF-8 bytes on both sides: in Node, with `Buffer.from(a).compare(Buffer.from(b))`."
    " JavaScript's `<`, Java's `compareTo` and C#'s `StringComparer.Ordinal` compare UTF-16 units,"
    " which is the same only up to U+FFFF."
)
_ORDERS: dict[str, tuple[Callable[[str], Any], str, str]] = {
    "utf-16-order": (
        lambda text: text.encode("utf-16-be", "surrogatepass"),
        "by UTF-16 units, which puts characters above U+FFFF before U+E000 to U+FFFF",
        _BY_BYTE,
    ),
    "collation": (
        collation_key,
        "by a locale's collation, as `localeCompare` does, or without regard to letter case",
        _BY_BYTE,
    ),
    "letter-case": (str.lower, "without regard to letter case", _BY_BYTE),
    "numeric-order": (
        lambda text: (len(text), text) if text.isdecimal() else (MAX_TEXT, text),
        "as numbers",
        "sort in one way on both sides. JavaScript's `sort` compares numbers as text, and its"
        " objects put keys that are numbers first, in numeric order.",
    ),
}
_SPELLINGS = {
    "number-spelling": ("numbers", "write integers, or a float's bits, and no decimal fractions."),
    "boolean-spelling": ("booleans or null", "write 0 and 1, or fixed words, on both sides."),
    "letter-case": ("letters in upper and lower case", "use one case on both sides."),
    "spacing": ("spaces or line endings", "give the separators explicitly on both sides."),
    "escapes": ("characters outside ASCII", "write them unescaped, in one Unicode normal form."),
}


def marked(one: str, other: str) -> list[str]:
    """Show both texts around their first difference, with a caret under it."""
    place = shared_length(one, other)
    start = max(0, place - SHOWN_AROUND)
    lead = printable("…" * (start > 0) + one[start:place])
    width = sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in lead
    )
    shown = [printable(excerpt(text, place + SHOWN_AROUND, start)) for text in (one, other)]
    heading = f"the canonical strings part at character {place + 1:,}:"
    return [heading, *(f"  {text}" for text in shown), f"  {' ' * width}^"]


def canonical_cause(
    pairs: Sequence[tuple[str, str]], names: tuple[str, str]
) -> tuple[Cause, str | None] | None:
    """Give the cause that fits every pair of strings, and the side to blame if one is."""
    if not pairs or any(len(text) > MAX_TEXT for pair in pairs for text in pair):
        return None
    spellings = [_spellings(*pair) for pair in pairs]
    if all(spellings):
        kinds = [kind for kind in _SPELLINGS if any(kind in each for each in spellings)]
        what = listed([_SPELLINGS[kind][0] for kind in kinds])
        fix = " Also, ".join(_SPELLINGS[kind][1] for kind in kinds)
        return Cause(kinds[0], RULE, f"the two sides spell {what} in different ways.", fix), None
    for side in (1, 0):
        for mistake, (key, how, fix) in _ORDERS.items():
            if all(_is_sorted_again(pair[1 - side], pair[side], key) for pair in pairs):
                said = f"{names[side]} sorts {how}, where {names[1 - side]} sorts by code point."
                blamed = None if mistake == "numeric-order" else names[side]
                return Cause(mistake, RULE, said, fix), blamed
    return None


def _spellings(one: str, other: str) -> set[str]:
    """Give the kinds of spelling in which the texts differ, or none if they differ otherwise."""
    kinds = set()
    plain = _unescaped(one), _unescaped(other)
    if plain != (one, other) and _outside_ascii(one) != _outside_ascii(other):
        kinds.add("escapes")
    ours, theirs = (_TOKEN.findall(text) for text in plain)
    if len(ours) != len(theirs):
        return set()
    if _TOKEN.split(plain[0]) != _TOKEN.split(plain[1]):
        kinds.add("spacing")
    for a, b in zip(ours, theirs, strict=True):
        if a == b:
            continue
        if any({a.lower(), b.lower()} <= words for words in _WORDS):
            kinds.add("boolean-spelling")
        elif _is_one_number(a, b):
            kinds.add("number-spelling")
        elif a.lower() == b.lower():
            kinds.add("letter-case")
        else:
            return set()
    return kinds


def _outside_ascii(text: str) -> list[str]:
    return [letter for letter in text if not letter.isascii()]


def _unescaped(text: str) -> str:
    return unicodedata.normalize("NFC", _ESCAPES.sub(lambda m: json.loads(f'"{m[0]}"'), text))


def _is_one_number(one: str, other: str) -> bool:
    """Whether both are one number, of which the shorter may have fewer decimal places."""
    short, long = sorted((one, other), key=len)
    with suppress(ValueError):
        if "." not in one + other and "e" not in (one + other).lower():
            return int(one) == int(other)
        places = len(short.partition(".")[2])
        rounded = places > 0 and f"{float(long):.{places}f}" == short
        return rounded or float(one) == float(other)
    return False


def _is_sorted_again(plain: str, other: str, key: Callable[[str], Any]) -> bool:
    """Whether sorting some lists of `plain`, each in code point order, by `key` gives `other`."""
    for _ in range(MAX_LISTS if len(plain) == len(other) else 0):
        lists = _lists_in_another_order(plain, other)
        end = next((end for end, a, b in lists if _sorts_into(a, b, key)), None)
        if end is None:
            return False
        plain, other = plain[end:], other[end:]
        if plain == other:
            return True
    return False


def _lists_in_another_order(one: str, other: str) -> Iterator[tuple[int, list[str], list[str]]]:
    """Give each way to read the first difference as a list: its end, and its items on each side."""
    place = shared_length(one, other)
    starts = [0, *(each.end() for each in _PUNCTUATION.finditer(one, 0, place))][-STARTS_TRIED:]
    for end in islice(_balanced_ends(one, other, place), ENDS_TRIED):
        for start in reversed(starts):
            ours, theirs = one[start:end], other[start:end]
            marks = dict.fromkeys(_PUNCTUATION.findall(ours))
            for separator in marks | dict.fromkeys("".join(marks)):
                items, others = ours.split(separator), theirs.split(separator)
                if Counter(items) == Counter(others):
                    yield end, items, others


def _balanced_ends(one: str, other: str, start: int) -> Iterator[int]:
    """Give the ends of words up to which both texts hold the same characters."""
    balance = 0
    for end in range(start + 1, len(one) + 1):
        balance += ord(one[end - 1]) ** 3 - ord(other[end - 1]) ** 3
        if not balance and (end == len(one) or _PUNCTUATION.match(one, end)):
            yield end


def _sorts_into(items: list[str], others: list[str], key: Callable[[str], Any]) -> bool:
    """The items may be sorted whole, or by any one of their words."""
    rows = [[item, *re.split(_PUNCTUATION.pattern.removesuffix("| "), item)] for item in items]
    for column in zip(*rows, strict=False):
        order = sorted(range(len(items)), key=lambda n: key(column[n]))
        if [*column] == sorted(column) and [items[n] for n in order] == others:
            return True
    return False
