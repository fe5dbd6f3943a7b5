"""Patterns of one value that is written in two ways."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal

from ...state import spell, spelled_boolean, spelled_number, spelled_text
from .evidence import Onset, histories

MAX_TEXT = 10_000
SPACES = "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}'"
NUMBER = re.compile(rf"([-+]?\d+(?:[.,{SPACES}]\d+| \d{{3}}\b)*(?:[eE][-+]?\d{{1,3}}\b)?)")
# With a decimal point, and with a decimal comma.
NOTATIONS = [
    re.compile(
        rf"([-+]?)(\d+|\d{{1,3}}(?:[{group} {SPACES}]\d{{3}})+)(?:[{point}](\d+))?([eE][-+]?\d+)?"
    )
    for group, point in (",.", ".,")
]
TRUTHS = {"true": 1, "false": 0}


def other_type(onsets: Sequence[Onset]) -> str | None:
    for history in histories(onsets):
        (one_type, one), (another_type, other) = _typed(history.expected), _typed(history.actual)
        if one_type == another_type or one is None or one != other:
            return None
    return (
        f"the value is the same, but it is {one_type} on one side and {another_type} on the other."
        " Look at its type, and at how the adapter reports it."
    )


def is_integer_and_float(one: object, other: object) -> bool:
    """Tell whether they are one number in two types. Negative zero is a number of its own."""
    numbers = [spelled_number(one), spelled_number(other)]
    is_mixed = {*map(type, numbers)} == {int, float}
    return is_mixed and numbers[0] == numbers[1] and spell(-0.0) not in (one, other)


def _typed(value: object) -> tuple[str, object]:
    if (number := spelled_number(value)) is not None:
        return "an integer" if isinstance(number, int) else "a float", number
    if (truth := spelled_boolean(value)) is not None:
        return "a boolean", int(truth)
    text = spelled_text(value) or ""
    if re.fullmatch(r"-?[0-9]{1,300}", text):
        return "text", int(text)
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?", text):
        return "text", float(text)
    return "text", TRUTHS.get(text.lower())


def number_text(onsets: Sequence[Onset]) -> str | None:
    pairs = _text_pairs(onsets)
    if pairs and all(_same_numbers(*pair) for pair in pairs):
        return (
            "the texts spell the same number in two ways. Look at the locale, the form of the"
            " exponent, and the number of digits."
        )
    return None


def _same_numbers(one: str, other: str) -> bool:
    ours, theirs = (NUMBER.split(text.replace("\N{MINUS SIGN}", "-")) for text in (one, other))
    return ours[::2] == theirs[::2] and all(
        a == b or _readings(a) & _readings(b) for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


def _readings(text: str) -> set[Decimal | float]:
    readings: set[Decimal | float] = set()
    for match in filter(None, (notation.fullmatch(text) for notation in NOTATIONS)):
        sign, whole, fraction, exponent = match.groups("")
        number = Decimal(f"{sign}{re.sub(r'[^0-9]', '', whole) or whole}.{fraction}{exponent}")
        readings |= {number, float(number)} if fraction or exponent else {number}
    return readings


def text_form(onsets: Sequence[Onset]) -> str | None:
    pairs = _text_pairs(onsets)
    forms: dict[str, Callable[[str], str]] = {
        "Unicode normalisation": _normalised,
        "white space": _without_spaces,
        "case": _upper,
        "case, white space or Unicode normalisation": (
            lambda text: _without_spaces(_upper(_normalised(text)))
        ),
    }
    for name, form in forms.items():
        if pairs and all(form(one) == form(other) for one, other in pairs):
            return f"the texts differ only in {name}. Look at how each side builds or cleans them."
    return None


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _upper(text: str) -> str:
    # Through both cases, for the German sharp s and the Turkish dotless i.
    return text.replace("\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}", "I").lower().upper()


def _text_pairs(onsets: Sequence[Onset]) -> list[tuple[str, str]]:
    """The texts that differ, also within lists; or none at all, if any value is no text."""
    pairs = []
    for history in histories(onsets):
        ours, theirs = history.expected, history.actual
        if not isinstance(ours, list):
            ours, theirs = [spelled_text(ours)], [spelled_text(theirs)]
        if len(ours) != len(theirs) or None in ours or None in theirs:
            return []
        pairs += [(one, other) for one, other in zip(ours, theirs, strict=True) if one != other]
    return pairs if all(len(one) + len(other) < MAX_TEXT for one, other in pairs) else []
