"""The smaller forms of a story, to which `fuzz` prunes one that fails."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ....spans import without_spans
from .spelling import Draft, Verbatim


def simpler_drafts(draft: Draft) -> Iterator[Draft]:
    if draft.space:
        yield replace(draft, space="")
    if draft.escapes != "needed":
        yield replace(draft, escapes="needed")
    story = draft.document
    for document in (*_without_a_node(story), *_without_a_variable(story)):
        yield replace(draft, document=document)
    for document in _simpler(story):
        yield replace(draft, document=document)


def _without_a_node(story: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Remove a node, and have whatever led to it lead to another."""
    nodes = story["dialogue"]
    for gone in nodes[:8]:
        rest = [node for node in nodes if node is not gone]
        for other in rest[:8]:
            merged = {**story, "dialogue": rest}
            yield _redirected(merged, gone["id"], other["id"])


def _redirected(value: Any, old: str, new: str) -> Any:
    if isinstance(value, list):
        return [_redirected(entry, old, new) for entry in value]
    if isinstance(value, dict):
        return {
            key: new if key in ("start", "goto") and entry == old else _redirected(entry, old, new)
            for key, entry in value.items()
        }
    return value


def _without_a_variable(story: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Remove variables together with their characters."""
    declared = story["state"]["vars"]
    for names in without_spans(list(dict.fromkeys(declared))):
        kept = set(names)
        variables = {name: declared[name] for name in names} if type(declared) is dict else names
        characters = [character for character in story["characters"] if character["id"] in kept]
        yield {**story, "state": {**story["state"], "vars": variables}, "characters": characters}


def _simpler(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from map(dict, without_spans(list(value.items())))
        for key, entry in value.items():
            yield from ({**value, key: simpler} for simpler in _simpler(entry))
    elif isinstance(value, list):
        if value[:1] in (["and"], ["or"], ["not"]):
            yield from _operands(value)
        yield from without_spans(value)
        for index, entry in enumerate(value):
            yield from ([*value[:index], new, *value[index + 1 :]] for new in _simpler(entry))
    elif isinstance(value, Verbatim) and isinstance(number := json.loads(value.text), int | float):
        yield int(number)
    elif isinstance(value, bool):
        yield int(value)
    elif isinstance(value, int) and abs(value) > 1:
        yield from (0, value // abs(value))


def _operands(condition: list[Any]) -> Iterator[Any]:
    """Those at every depth, the deepest first."""
    for operand in condition[1:]:
        if isinstance(operand, list):
            yield from _operands(operand)
            yield operand
