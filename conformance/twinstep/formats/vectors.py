"""Test vectors, as `spec/vectors.md` defines them: plain files of them, and golden files' rows."""

import json
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from ..errors import JobError
from ..files import read_text
from ..inputs.shape import spelled
from ..model.runs import MAX_SAFE_INTEGER
from ..state import flatten, unflatten
from ..state.json_hooks import read_integer, unrepeated
from ..text import clipped, quoted
from .golden_rows import FIRST_VECTORS_VERSION, VECTORS_VERSION, Change, Row

NOT_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}
FLOAT, INT, MAP = "$float", "$int", "$map"
DIGITS = re.compile("-?[0-9]+")


class Vector(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    function: str
    args: list[Any]
    result: Any = UNSET
    threw: bool = False
    name: str | int | None = None


def to_vector(row: Row) -> Vector:
    """Turn a row with one call into a vector."""
    [call], variables = row.choices, row.changes[-1].vars
    name, arguments = json.loads(call)
    if "result" not in variables:
        return Vector(name, _written(arguments), threw=True)
    return Vector(name, _written(arguments), _written(unflatten(variables, "result")))


def from_vector(
    number: int, vector: Vector, version: int = VECTORS_VERSION, keep_order: bool = False
) -> Row:
    """Turn a vector into a row, or raise ValueError.

    With `keep_order`, an object's members reach the function in the order of the file, since
    sorting them may be just what the vector tests.
    """
    if vector.threw == (vector.result is not UNSET):
        raise ValueError('it needs either `result` or `"threw": true`, and not both')
    tagged = version != FIRST_VECTORS_VERSION
    call = [vector.function, _read(vector.args, tagged) if tagged else vector.args]
    variables = {"threw": True} if vector.threw else {"result": _read(vector.result, tagged)}
    try:
        choice = spelled(call)
    except ValueError:
        raise ValueError("an argument is not finite, or has over 4,300 digits") from None
    if keep_order:
        choice = json.dumps(call, ensure_ascii=False, separators=(",", ":"))
    changes = [Change(), Change(vars={**flatten(variables)})]
    return Row(i=number, choices=[choice], ending="", changes=changes)


def read_vectors(path: Path) -> list[tuple[Vector, Row]]:
    """Read a file with no header. A row that cannot be read is an error, and is never left out."""
    found: list[tuple[Vector, Row]] = []
    for place, document in _documents(path):
        try:
            vector = msgspec.convert(document, Vector)
            row = from_vector(len(found), vector, keep_order=True)
            msgspec.json.encode([str(vector.name), row])
        except UnicodeError:
            raise JobError(f"{path}: {place} holds half of a surrogate pair") from None
        except (ValueError, RecursionError) as error:
            raise JobError(
                f"{path}: {place} is not a vector: {error}. Write each as"
                ' {"function": NAME, "args": [...], "result": VALUE}'
            ) from None
        found.append((vector, row))
    if not found:
        raise JobError(f"{path}: holds no vector")
    return found


def _documents(path: Path) -> Iterator[tuple[str, Any]]:
    """Give each row of a JSON array or of JSON Lines, with its place in words."""
    text, start, line = read_text(path), 0, 1
    decode = json.JSONDecoder(
        object_pairs_hook=unrepeated, parse_int=read_integer, parse_float=_finite_float
    ).raw_decode
    filled = re.compile(r"\S")
    while following := filled.search(text, start):
        line += text.count("\n", start, following.start())
        try:
            document, start = decode(text, following.start())
        except json.JSONDecodeError as error:
            raise JobError(f"{path}: not JSON: {error}") from None
        except (ValueError, RecursionError) as error:
            raise JobError(f"{path}: in the JSON that starts on line {line}, {error}") from None
        if isinstance(document, list):
            yield from ((f"row {number}", row) for number, row in enumerate(document, 1))
        else:
            yield f"line {line}", document
        line += text.count("\n", following.start(), start)


def _finite_float(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{clipped(text)} is beyond any 64-bit float")
    return number


def _written(value: Any) -> Any:
    if isinstance(value, int) and abs(value) > MAX_SAFE_INTEGER:
        return {INT: str(Decimal(value))}
    if isinstance(value, float) and not math.isfinite(value):
        return {FLOAT: json.dumps(value)}
    if isinstance(value, dict):
        members = {key: _written(member) for key, member in value.items()}
        return {MAP: members} if [*value] in ([FLOAT], [INT], [MAP]) else members
    return [*map(_written, value)] if isinstance(value, list) else value


def _read(value: Any, tags_integers: bool) -> Any:
    match value:
        case {"$float": str(name)} if len(value) == 1 and name in NOT_FINITE:
            return NOT_FINITE[name]
        case {"$int": digits} if len(value) == 1 and tags_integers:
            if not (isinstance(digits, str) and DIGITS.fullmatch(digits)):
                raise ValueError(f"`$int` takes a string of digits, not {clipped(quoted(digits))}")
            return int(Decimal(digits))
        case {"$map": dict(members)} if len(value) == 1:
            return {key: _read(member, tags_integers) for key, member in members.items()}
        case dict():
            return {key: _read(member, tags_integers) for key, member in value.items()}
        case list():
            return [_read(each, tags_integers) for each in value]
    return value
