"""Test vectors: the rows of a golden file of functions, as `spec/vectors.md` defines them."""

import json
import math
from typing import Any

from msgspec import UNSET, Struct

from ..errors import JobError
from ..inputs.shape import spelled
from ..state import flatten, unflatten
from ..text import clipped
from .golden_rows import Change, Row

NOT_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}
FLOAT, MAP = "$float", "$map"
# Python's JSON readers, and so ours, refuse an integer of more digits.
TOO_WIDE = 10**4299


class Vector(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    function: str
    args: list[Any]
    result: Any = UNSET
    threw: bool = False


def to_vector(row: Row) -> Vector:
    """Turn a row with one call into a vector."""
    [call], variables = row.choices, row.changes[-1].vars
    name, arguments = json.loads(call)
    if "result" not in variables:
        return Vector(name, arguments, threw=True)
    try:
        return Vector(name, arguments, _as_json(unflatten(variables, "result")))
    except OverflowError:
        raise JobError(
            f"{name} returns an integer of 4,300 digits or more, which JSON readers refuse, for the"
            f" arguments {clipped(spelled(arguments))}; bound its arguments, or return it as text"
        ) from None


def from_vector(number: int, vector: Vector) -> Row:
    variables = {"threw": True} if vector.result is UNSET else {"result": _read(vector.result)}
    changes = [Change(), Change(vars={**flatten(variables)})]
    return Row(
        i=number, choices=[spelled([vector.function, vector.args])], ending="", changes=changes
    )


def _as_json(value: Any) -> Any:
    if isinstance(value, int) and abs(value) >= TOO_WIDE:
        raise OverflowError
    if isinstance(value, float) and not math.isfinite(value):
        return {FLOAT: json.dumps(value)}
    if isinstance(value, dict):
        members = {key: _as_json(member) for key, member in value.items()}
        return {MAP: members} if [*value] in ([FLOAT], [MAP]) else members
    return [*map(_as_json, value)] if isinstance(value, list) else value


def _read(value: Any) -> Any:
    match value:
        case {"$float": str(name)} if len(value) == 1 and name in NOT_FINITE:
            return NOT_FINITE[name]
        case {"$map": dict(members)} if len(value) == 1:
            return {key: _read(member) for key, member in members.items()}
        case dict():
            return {key: _read(member) for key, member in value.items()}
    return [*map(_read, value)] if isinstance(value, list) else value
