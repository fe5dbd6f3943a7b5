"""Whether two numbers, as engines spell them, are close. `docs/reference/options.md` says how."""

import math
import struct
import sys
from fractions import Fraction

from ..state import MAX_SAFE_INTEGER, Number

DOUBLE, SINGLE = struct.Struct(">d"), struct.Struct(">f")
DOUBLE_DIGITS = 53


def same_float32(one: Number, other: Number) -> bool:
    return _single(one) == _single(other)


def within(one: Number, other: Number, limit: float) -> bool:
    if abs(one) <= MAX_SAFE_INTEGER and abs(other) <= MAX_SAFE_INTEGER:
        return abs(one - other) <= limit
    if is_finite(one) and is_finite(other):
        return abs(Fraction(one) - Fraction(other)) <= limit
    return _alike(one, other)


def within_ulps(one: Number, other: Number, limit: float, as_float32: bool) -> bool:
    """Whether at most `limit` steps from a float to the next lead from one to the other.

    The last digits of a hash must be compared, so integers get no allowance. One that stands beside
    a float, and that a float holds exactly, is taken for that float.
    """
    if isinstance(one, int) and isinstance(other, int):
        return False
    if not (is_finite(one) and is_finite(other)):
        return _alike(one, other)
    if any(abs(n) > sys.float_info.max or float(n) != n for n in (one, other)):
        return False
    one, other = float(one), float(other)
    if abs(_place(DOUBLE.pack(one)) - _place(DOUBLE.pack(other))) <= limit:
        return True
    singles = _single(one), _single(other)
    rounded = SINGLE.unpack(singles[0]) + SINGLE.unpack(singles[1])
    # Whole numbers fit in 32 bits by chance, so they are no sign of an engine that uses 32.
    are_float32 = rounded == (one, other) and not (one.is_integer() and other.is_integer())
    if not (as_float32 or are_float32) or not all(map(math.isfinite, rounded)):
        return False
    return abs(_place(singles[0]) - _place(singles[1])) <= limit


def is_finite(number: Number) -> bool:
    return isinstance(number, int) or math.isfinite(number)


def _alike(one: Number, other: Number) -> bool:
    """Whether two numbers, which are not both finite, are equal or both NaN."""
    return one == other or all(isinstance(n, float) and math.isnan(n) for n in (one, other))


def _place(packed: bytes) -> int:
    """A float's place among all floats of its width, where both zeros have the place 0."""
    bits, sign = int.from_bytes(packed), 1 << (8 * len(packed) - 1)
    return sign - bits if bits & sign else bits


def _single(number: Number) -> bytes:
    try:
        return SINGLE.pack(float(_rounded_to_odd(number)) if isinstance(number, int) else number)
    except OverflowError:
        return SINGLE.pack(math.inf if number > 0 else -math.inf)


def _rounded_to_odd(number: int) -> int:
    """An integer that fits a double, and rounds to the same 32-bit float as `number`."""
    dropped = max(0, number.bit_length() - DOUBLE_DIGITS)
    kept, rest = divmod(number, 1 << dropped)
    return (kept | bool(rest)) << dropped
