"""Packing a game's values as MessagePack, for the `execute` op."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from msgspec.msgpack import Encoder, Ext

from .values import converted, flatten, refuse_lookalikes

MAX_DEPTH = 200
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
    try:
        if not isinstance(variables, Mapping):
            raise TypeError
        packed = pack(variables)
    except (TypeError, ValueError):
        flatten(variables)  # Slower, but its error names the variable.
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
    if depth >= MAX_DEPTH:
        raise ValueError(f"a value is nested more than {MAX_DEPTH} deep")
    if kind is list or kind is tuple:
        return [v if type(v) in AS_THEY_ARE else _plain(v, depth + 1) for v in value]
    if kind is dict:
        return {
            key if type(key) is str else str.__str__(key): (
                member if type(member) in AS_THEY_ARE else _plain(member, depth + 1)
            )
            for key, member in value.items()
        }
    return _typed_array(value) or _plain(_of_a_plain_type(converted(value)), depth)


def _typed_array(value: Any) -> Ext | None:
    with suppress(TypeError, ValueError):
        view = memoryview(value)
        code = ARRAY_TYPES.get((view.format.removeprefix("<"), view.itemsize))
        if code and view.ndim == 1 and sys.byteorder == "little":
            return Ext(code, view.tobytes())
    return None


def _of_a_plain_type(value: Any) -> Any:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    if isinstance(value, list | tuple | Mapping):
        return dict(value) if isinstance(value, Mapping) else list(value)
    raise TypeError(f"cannot report a value of type {type(value).__name__}")
