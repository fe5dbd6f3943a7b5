"""Other ways to play a story, each named by a suffix on its path, as in `story.ink#knots`.

A variant is a program of its own, so whatever was recorded of the plain story still holds.
The built-in adapters read what is asked of them from the story's member `twinstep`.
"""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...errors import JobError
from ...model import Program
from .outline import GLOBALS, Container, Outline, containers

KNOTS = "#knots"
ALIGNED = "#aligned"
RANDOM_COMMANDS = ("seq", "rnd", "lrnd")
BREAK_TIE = "~tie"
# The place of the last operation in what `_function` makes.
LAST_OPERATION = -4


def split_variant(path: Path) -> tuple[Path, list[str]]:
    suffixes: list[str] = []
    for suffix in (ALIGNED, KNOTS):
        if path.name.endswith(suffix) and path.name != suffix and not path.exists():
            path = path.with_name(path.name.removesuffix(suffix))
            suffixes.insert(0, suffix)
    return path, suffixes


def outline_of(program: Program) -> Outline | None:
    """Read the outline, or give None for what is no compiled story. The engines refuse that."""
    try:
        return Outline(json.loads(program.text)["root"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def variant(program: Program, suffix: str) -> Program:
    if (outline := outline_of(program)) is None:
        raise JobError(f"{program.name}: not a compiled ink story")
    story = json.loads(program.text)
    asked = story.setdefault("twinstep", {})
    if suffix == KNOTS:
        asked["entries"] = outline.entries()
    else:
        asked["aligned"] = True
        draws_items = _has_command(story["root"], ["lrnd"])
        _draw_in_ink(story["root"])
        if draws_items and (items := _items_that_tie(story.get("listDefs", {}))):
            _break_ties(story["root"][-1], items)
    return Program(program.name + suffix, _encode(story))


def without_tie_break(program: Program) -> Program:
    """Take out what `_break_ties` added. It changes no draw that was certain, so it is no logic."""
    if not program.name.endswith(ALIGNED):
        return program
    story = json.loads(program.text)
    named = story["root"][-1]
    if named.pop(BREAK_TIE, None):
        named["~lrnd"][LAST_OPERATION] = "LIST_MIN"
    return Program(program.name, _encode(story))


def draws_at_random(program: Program) -> bool:
    return _has_command(json.loads(program.text)["root"], RANDOM_COMMANDS)


def _encode(story: dict[str, Any]) -> str:
    return json.dumps(story, separators=(",", ":"))


def _has_command(root: Container, commands: Sequence[str]) -> bool:
    return any(token in commands for _, each in containers(root) for token in each)


def _draw_in_ink(root: Container) -> None:
    """Put a call in the place of each random command. One token for one keeps every path."""
    for _, container in containers(root):
        container[:] = [{"f()": f"~{t}"} if t in RANDOM_COMMANDS else t for t in container]
    named = root[-1] = root[-1] or {}
    declarations = named.setdefault(GLOBALS, ["ev", "/ev", "end", None])
    # The adapters set both from the run's seed.
    declarations[1:1] = [0, {"VAR=": "~shuffle"}, 0, {"VAR=": "~draw"}]
    # The numbers stay small and positive, where the runtimes' arithmetic agrees.
    advance = [*_postfix("$~draw 75 * 74 + 65537 %"), {"VAR=": "~draw", "re": True}]
    named["~seq"] = _function("count size", _postfix("$count $~shuffle + $size %"))
    # The runtime still draws, so that it still refuses bad bounds.
    drawn = _postfix("$low $high rnd pop $~draw $high $low - 1 + % $low +")
    named["~rnd"] = _function("low high", advance + drawn)
    low, high = "$items LIST_MIN LIST_VALUE", "$items LIST_MAX LIST_VALUE"
    from_a_draw = [*_postfix(f"$items {low} {high}"), {"f()": "~rnd"}]
    named["~lrnd"] = _function("items", from_a_draw + _postfix(f"{high} range LIST_MIN"))


def _items_that_tie(lists: dict[str, dict[str, int]]) -> dict[str, int]:
    """Give the value of each list item whose value another item has too."""
    items = {f"{name}.{item}": lists[name][item] for name in lists for item in lists[name]}
    counts = Counter(items.values())
    return {item: value for item, value in items.items() if counts[value] > 1}


def _break_ties(named: dict[str, Any], items: dict[str, int]) -> None:
    """Draw among the lowest items, since each runtime's LIST_MIN takes another of them."""
    lowest = "$items LIST_MIN LIST_VALUE"
    tied = [*_postfix(f"$items {lowest} {lowest} range"), {"temp=": "tied"}]
    if_no_tie = [*_postfix("$tied LIST_COUNT 2 <"), {"->": f"{BREAK_TIE}.none", "c": True}]
    drawn = _postfix("$~draw 16 / $tied LIST_COUNT %")
    drawn += [{"temp=": "skip"}, {"list": {}}]
    for item, value in items.items():
        # Each item that is there lowers `skip`, and the range holds only the one that finds it 0.
        drawn += [{"list": {item: value}}, *_postfix("$tied L^"), {"temp=": "item"}]
        drawn += [*_postfix("$item $skip $skip *"), value, "+", value, "range", "+"]
        drawn += [*_postfix("$skip $item LIST_COUNT -"), {"temp=": "skip", "re": True}]
    named[BREAK_TIE] = _function("items", tied + if_no_tie + drawn)
    named[BREAK_TIE][-1] = {"none": [*_postfix("$items LIST_MIN /ev ~ret"), None]}
    named["~lrnd"][LAST_OPERATION] = {"f()": BREAK_TIE}


def _function(parameters: str, result: list[Any]) -> Container:
    taken = [{"temp=": name} for name in reversed(parameters.split())]
    return [*taken, "ev", *result, "/ev", "~ret", None]


def _postfix(expression: str) -> list[Any]:
    """The tokens of an expression, in which `$name` reads a variable."""
    return [
        {"VAR?": word[1:]} if word[0] == "$" else int(word) if word.isdigit() else word
        for word in expression.split()
    ]
