"""Patterns of floating-point numbers."""

import math
from collections.abc import Sequence

from ...state import Number, spell, spelled_number
from ..closeness import SINGLE, is_finite
from .evidence import Onset, histories, integer_pairs, number_pairs

FEW_UNITS = 32
FEW_UNITS_OF_32_BITS = 4
# A sum of numbers that nearly cancel magnifies their error.
UNITS_AFTER_CANCELLING = 4096
SINGLE_UNIT = 2**29
"""A unit in the last place of a 32-bit float, in those of a 64-bit one."""
LARGEST_SINGLE = 3.4e38


def signed_zero(onsets: Sequence[Onset]) -> str | None:
    pairs = number_pairs(onsets)
    if pairs and all(a == b == 0 and math.copysign(1, a) != math.copysign(1, b) for a, b in pairs):
        return (
            "one side has 0 where the other has -0. Look for a negation, a truncation or a product"
            " with zero, or a round trip through JSON."
        )
    return None


def not_finite(onsets: Sequence[Onset]) -> str | None:
    for history in histories(onsets):
        values = history.expected, history.actual
        numbers = [n for n in map(spelled_number, values) if n is not None]
        if len(numbers) + values.count(spell(None)) < 2 or all(map(is_finite, numbers)):
            return None
    return (
        "one side has NaN or infinity. Look for a division by zero, an overflow, or a function"
        " such as sqrt, log or acos outside its domain."
    )


def last_bits(onsets: Sequence[Onset]) -> str | None:
    if not (gaps := _gaps(onsets)):
        return None
    numbers = [number for pair in number_pairs(onsets) for number in pair]
    singles = all(map(_is_single, numbers)) and any(map(_fills_a_single, numbers))
    unit, few = (SINGLE_UNIT, FEW_UNITS_OF_32_BITS) if singles else (1, FEW_UNITS)
    units = sorted(gap / math.ulp(scale) / unit for gap, scale in gaps)
    widest = few * unit * math.ulp(min(UNITS_AFTER_CANCELLING, max(scale for _, scale in gaps)))
    if units[(len(units) - 1) // 2] > few or any(
        gap > max(widest, math.ulp(scale) * max(few * unit, UNITS_AFTER_CANCELLING))
        for gap, scale in gaps
    ):
        return None
    return (
        f"the {'32-bit ' * singles}floats first differ only in their last bits. Look for sin, pow"
        " and the like, a fused multiply-add, the order of a sum, or a changed rounding mode."
    )


def float32(onsets: Sequence[Onset]) -> str | None:
    pairs, gaps = number_pairs(onsets), _gaps(onsets)
    later = [
        [*map(spelled_number, values)] for history in histories(onsets) for values in history.after
    ]
    # One whole number is another's rounding by chance, now and then.
    if not pairs or (not gaps and len({*integer_pairs(onsets)}) < 3):
        return None
    close = gaps and all(gap <= FEW_UNITS * SINGLE_UNIT * math.ulp(scale) for gap, scale in gaps)
    for side, name in enumerate(("expected", "actual")):
        where = "Look at the width of the field, and of what it is computed from."
        if all(pair[side] == _single(pair[1 - side]) != pair[1 - side] for pair in pairs):
            return f"the {name} value is the other one rounded to a 32-bit float. {where}"
        narrow = [n for pair in (*pairs, *later) if (n := pair[side]) is not None]
        if (
            close
            and all(map(_is_single, narrow))
            and any(map(_fills_a_single, narrow))
            and not all(_is_single(pair[1 - side]) for pair in pairs)
        ):
            return f"only the {name} values are always 32-bit floats. {where}"
    return None


def _gaps(onsets: Sequence[Onset]) -> list[tuple[float, float]]:
    """List each distance with the size of its numbers, or none unless all are between floats."""
    gaps = []
    for history, (one, other) in zip(histories(onsets), number_pairs(onsets), strict=False):
        sizes = [abs(n) for n in (one, other)]
        # It may have cancelled what it held before, but that may as well have been a sentinel.
        if abs(history.previous or 0) <= UNITS_AFTER_CANCELLING * max(sizes):
            sizes.append(abs(history.previous or 0))
        if one == other or type(one) is type(other) is int or not all(n < 1e308 for n in sizes):
            return []
        gaps.append((abs(one - other), float(max(sizes))))
    return gaps


def _single(number: Number) -> float:
    return float(SINGLE.unpack(SINGLE.pack(number))[0]) if abs(number) < LARGEST_SINGLE else 0.0


def _is_single(number: Number) -> bool:
    return _single(number) == number


def _fills_a_single(number: Number) -> bool:
    """Numbers such as 3 and 0.25 fit in 32 bits by chance."""
    numerator, denominator = number.as_integer_ratio()
    return denominator > 1 and abs(numerator).bit_length() > 18
