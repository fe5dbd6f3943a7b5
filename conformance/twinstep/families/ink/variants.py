"""Other ways to play a story, each named by a suffix on its path, as in `story.ink#knots`.

A variant is a program of its own, so whatever was recorded of the plain story still holds.
The built-in adapters read what is asked of them from the story's member `twinstep`.
"""

import json
from pathlib import Path
from typing import Any

from ...errors import JobError
from ...model import Program
from .outline import GLOBALS, Container, Outline, containers

KNOTS = "#knots"
ALIGNED = "#aligned"
RANDOM_COMMANDS = ("seq", "rnd", "lrnd")


def split_variant(path: Path) -> tuple[Path, list[str]]:
    suffixes: list[str] = []
    for suffix in (ALIGNED, KNOTS):
        if path.name.endswith(suffix) and path.name != suffix and not path.exists():
            path = path.with_name(path.name.removesuffix(suffix))
            suffixes.insert(0, suffix)
    return path, suffixes


def outline_of(program: Program) -> Outline | None:
    """None for what is no compiled story. The engines say what is wrong with that."""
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
        _draw_in_ink(story["root"])
    return Program(program.name + suffix, json.dumps(story, separators=(",", ":")))


def draws_at_random(program: Program) -> bool:
    root = json.loads(program.text)["root"]
    return any(token in RANDOM_COMMANDS for _, each in containers(root) for token in each)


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


def _function(parameters: str, result: list[Any]) -> Container:
    taken = [{"temp=": name} for name in reversed(parameters.split())]
    return [*taken, "ev", *result, "/ev", "~ret", None]


def _postfix(expression: str) -> list[Any]:
    """The tokens of an expression, in which `$name` reads a variable."""
    return [
        {"VAR?": word[1:]} if word[0] == "$" else int(word) if word.isdigit() else word
        for word in expression.split()
    ]
