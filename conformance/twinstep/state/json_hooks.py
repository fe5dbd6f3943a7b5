"""Hooks for the standard JSON decoder, with which it loses nothing that a file says."""

from collections import Counter
from decimal import Decimal
from typing import Any

from ..text import clipped, quoted


class RepeatedKey(ValueError):
    """An object that has a key twice, of which a decoder would keep only the last value."""


def unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Make an object of its members, or raise RepeatedKey. This is an `object_pairs_hook`."""
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise RepeatedKey(f"an object has the key {clipped(quoted(key))} twice")
    return members


def read_integer(digits: str) -> int | float:
    """Read an integer of any length, which `int` refuses. This is a `parse_int`."""
    if digits == "-0":  # As C and Go print a float's negative zero.
        return -0.0
    return int(digits) if len(digits) < 1000 else int(Decimal(digits))
