"""Packing a game's values as MessagePack, for the `execute` op."""

import sys
from array import array
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from msgspec.msgpack import Encoder, Ext

from .values import MAX_DEPTH, converted, kind_of, numbers_in, refuse_by_name, refuse_lookalikes

WIDE_INTEGER = 0
# The ext type of an array, by the format of its buffer and the size of an element.
ARRAY_TYPES = {
    **{(code, 2**n): 1 + 2 * n for code in "bhilq" for n in range(4)},
    **{(code, 2**n): 2 + 2 * n for code in "BHILQ" for n in range(4)},
    ("f", 4): 9,
    ("d", 8): 10,
}
AS_THEY_ARE = frozenset({float, str, bool, type(None)})

_encode = Encoder().encode


def pack(value: object) -> bytes:
    return _encode(_plain(value, 0))


def pack_vars(variables: Any) -> bytes:
    if not isinstance(variables, Mapping):
        raise TypeError(f"vars must be a dictionary, not {kind_of(variables)}")
    try:
        packed = pack(variables)
    except (TypeError, ValueError):
        refuse_by_name(variables)  # Slower, but its error names the variable.
        raise
    refuse_lookalikes(variables)
    return packed


def _plain(value: Any, depth: int) -> Any:
    """Only the types that the protocol has. The encoder would take more, such as a set."""
    kind = type(value)
    if kind in AS_THEY_ARE:
        return value
    if kind is int:
        # Decimal, because int refuses to print more than 4,300 digits.
        fits = -(2**63) <= value < 2**64
        return value if fits else Ext(WIDE_INTEGER, str(Decimal(value)).encode())
    if kind is list or kind is tuple or kind is dict:
        if depth >= MAX_DEPTH:
            raise ValueError(f"a value is nested more than {MAX_DEPTH} deep")
        if kind is not dict:
            return [v if type(v) in AS_THEY_ARE else _plain(v, depth + 1) for v in value]
        members = {
            key if type(key) is str else str.__str__(key): (
                member if type(member) in AS_THEY_ARE else _plain(member, depth + 1)
            )
            for key, member in value.items()
        }
        if len(members) < len(value):
            raise ValueError(f"two of the keys {list(value)!r:.200} are the same string")
        return members
    # These hold nothing but their numbers, and a state may have thousands of them.
    if kind in (array, bytes, bytearray) and (numbers := _typed_array(memoryview(value))):
        return numbers
    value = converted(value)
    if type(value) is memoryview:
        return _typed_array(value) or _plain(numbers_in(value), depth)
    return _plain(value, depth)


def _typed_array(view: memoryview) -> Ext | None:
    code = ARRAY_TYPES.get((view.format.removeprefix("<"), view.itemsize))
    if code and view.ndim == 1 and sys.byteorder == "little":
        return Ext(code, view.tobytes())
    return None
