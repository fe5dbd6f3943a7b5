"""JSON with the faults that Python's parser lets through reported."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from .problems import InvalidStory, Problem, collect, member, show

MAX_NESTING = 100
SURROGATE = re.compile("[\ud800-\udfff]")
TOO_DEEP = f"arrays and objects nest more than {MAX_NESTING} deep"

Route = tuple[str | int, ...]


class _Repeating(dict[str, Any]):
    """An object that repeats a key. It keeps every pair, so that each can be reported."""

    pairs: list[tuple[str, Any]]


class _Constant(str):
    """NaN or Infinity."""


def parse(text: str) -> tuple[Any, list[Problem]]:
    """The document and its faults as JSON. Raises InvalidStory where there is no document."""
    try:
        # Every number is read as a float, which is how the spec defines its value.
        data = json.loads(
            text, object_pairs_hook=_object, parse_int=float, parse_constant=_Constant
        )
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InvalidStory([Problem("invalid.json", place, _syntax_fault(error))]) from None
    except RecursionError:
        raise InvalidStory([Problem("invalid.json", "", TOO_DEEP)]) from None
    problems: list[Problem] = []
    for rule, route, message in _faults(data, ()):
        collect(problems, Problem(rule, _place(route), message, _node_id(data, route)))
    return data, problems


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    plain = dict(pairs)
    if len(plain) == len(pairs):
        return plain
    repeating = _Repeating(plain)
    repeating.pairs = pairs
    return repeating


def _syntax_fault(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not error.doc.strip():
        return "not JSON: the file is empty"
    if after.startswith(("//", "/*", "#")):
        return "not JSON: comments are not allowed"
    if before.endswith(",") and after.startswith(("]", "}")):
        return "not JSON: remove the comma before the closing bracket"
    return f"not JSON: {error.msg}, at {show(after[:20]) if after else 'the end of the file'}"


def _faults(value: Any, route: Route) -> Iterator[tuple[str, Route, str]]:
    if isinstance(value, _Constant):
        yield "invalid.json", route, f"{value} is not JSON"
    elif isinstance(value, str) and SURROGATE.search(value):
        yield "invalid.surrogate", route, f"{show(value)} holds an unpaired surrogate escape"
    elif isinstance(value, list | dict) and len(route) >= MAX_NESTING:
        yield "invalid.json", route[:5], TOO_DEEP
    elif isinstance(value, list):
        for index, element in enumerate(value):
            if not _is_plain(element):
                yield from _faults(element, (*route, index))
    elif isinstance(value, dict):
        if isinstance(value, _Repeating):
            for key, count in Counter(key for key, _ in value.pairs).items():
                if count > 1:
                    yield "invalid.duplicate-key", route, f"the key {show(key)} is repeated"
        for key, element in value.items():
            if not key.isascii():
                yield from _faults(key, route)
            if not _is_plain(element):
                yield from _faults(element, (*route, key))


def _is_plain(value: Any) -> bool:
    """Whether a value cannot hold a fault. Most cannot, and passing over them saves much time."""
    return type(value) is float or (type(value) is str and value.isascii())


def _place(route: Route) -> str:
    place = ""
    for part in route:
        place = f"{place}[{part}]" if isinstance(part, int) else member(place, part)
    return place


def _node_id(data: Any, route: Route) -> str | None:
    match route:
        case ("dialogue", int(index), *_) if isinstance(data["dialogue"][index], dict):
            node_id = data["dialogue"][index].get("id")
            return node_id if isinstance(node_id, str) else None
    return None
