"""A call's result, in which a whole number is the same whether it is an integer or a float."""

import math
import sys
from array import array
from binascii import a2b_base64, b2a_base64
from decimal import Decimal
from typing import Any

from msgspec import msgpack

from ...model import Step
from ...state import unflatten, unpack
from ...text import clipped, quoted

WIDE = 2**64
# The bytes that start a float or an ext value, in which alone the two forms of a number can hide.
_PLAIN_BYTES = bytes({*range(256)} - {*range(0xC7, 0xCC), *range(0xD4, 0xD9)})


def with_whole_numbers_alike(packed: str) -> str:
    """JavaScript cannot tell 2 from 2.0, so each whole number gets one form. -0 is not one of them.

    That is an integer within 64 bits, and beyond them a float, if one has exactly its value.
    """
    try:
        if not a2b_base64(packed).translate(None, _PLAIN_BYTES):
            return packed
    except ValueError:
        pass  # `unpack` says what is wrong.
    variables = unpack(packed)
    result = variables.get("result") if type(variables) is dict else None
    if (alike := _alike(result)) is result:
        return packed
    return b2a_base64(msgpack.encode({**variables, "result": alike}), newline=False).decode()


def _alike(value: Any) -> Any:
    kind = type(value)
    if kind is float:
        whole = value.is_integer() and -WIDE // 2 <= value < WIDE
        return int(value) if whole and (value or math.copysign(1, value) > 0) else value
    if kind is int and not -WIDE // 2 <= value < WIDE:
        exact = abs(value) <= sys.float_info.max and float(value) == value
        return float(value) if exact else msgpack.Ext(0, str(Decimal(value)).encode())
    if kind is dict:
        return {key: _alike(member) for key, member in value.items()}
    return [*map(_alike, value)] if kind in (list, array) else value


def outcome_in(step: Step) -> str:
    """What a call did, in words."""
    variables = step.state.flat()
    if "result" not in variables:
        return "throws"
    try:
        return "returns " + clipped(quoted(unflatten(variables, "result")), 300)
    except ValueError:  # Python refuses to print it.
        return "returns an integer of thousands of digits"
