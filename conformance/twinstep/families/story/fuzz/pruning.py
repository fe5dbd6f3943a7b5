"""Cutting a story down as a document, for as long as it still fails."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from twinstep_story import validate_story

from ....running.totals import FailureBudget
from .spelling import Draft, Verbatim

# Counted in stories tried and never in time, so that the outcome is repeatable.
MAX_STORIES = 1_500
MAX_RESTARTS = 150
# A long story counts once more for each so many characters.
CHARACTERS_PER_STORY = 10_000


def prune(draft: Draft, fails: Callable[[str], bool], restarts: FailureBudget) -> Draft:
    """The smallest valid story found that `fails`, which charges `restarts` as it goes."""
    tried, left, position, progressed = {draft.text()}, MAX_STORIES, 0, False
    while True:
        for candidate in islice(_simpler_drafts(draft), position, None):
            if left <= 0 or restarts.spent:
                return draft
            if (text := candidate.text()) not in tried:
                tried.add(text)
                left -= 1 + len(text) // CHARACTERS_PER_STORY
                if not validate_story(text) and fails(text):
                    draft, progressed = candidate, True
                    break
            position += 1
        else:
            if not progressed:
                return draft
            position, progressed = 0, False


def _simpler_drafts(draft: Draft) -> Iterator[Draft]:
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
    for names in _shorter(list(dict.fromkeys(declared))):
        kept = set(names)
        variables = {name: declared[name] for name in names} if type(declared) is dict else names
        characters = [character for character in story["characters"] if character["id"] in kept]
        yield {**story, "state": {**story["state"], "vars": variables}, "characters": characters}


def _simpler(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from map(dict, _shorter(list(value.items())))
        for key, entry in value.items():
            yield from ({**value, key: simpler} for simpler in _simpler(entry))
    elif isinstance(value, list):
        if value[:1] in (["and"], ["or"], ["not"]):
            yield from _operands(value)
        yield from _shorter(value)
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


def _shorter(entries: list[Any]) -> Iterator[list[Any]]:
    """Without a half, without a quarter and so on, down to without each single entry."""
    size = len(entries) // 2 if len(entries) > 6 else 1
    while size:
        for start in range(0, len(entries), size):
            yield entries[:start] + entries[start + size :]
        size //= 2
