"""What the adapter reads from a compiled story, because bink has no call for it.

A container is a list of content whose last element holds its named children and its flags.
"""

import json
from itertools import pairwise
from typing import Any

INVISIBLE_DEFAULT = 8


class Compiled:
    def __init__(self, program: str) -> None:
        externals: set[str] = set()

        def note_external(token: dict[str, Any]) -> dict[str, Any]:
            if "x()" in token:
                externals.add(token["x()"])
            return token

        story = json.loads(program, object_hook=note_external)
        self.root = story["root"]
        top = _children(self.root)
        self.without_fallback = sorted(externals - top.keys())
        self.entries: list[str] = story.get("twinstep", {}).get("entries", [])
        """The places to enter as a game's code would."""
        self.aligned: bool = story.get("twinstep", {}).get("aligned", False)
        """Whether to set the runtimes' known disagreements aside."""
        self.globals = {
            token["VAR="]: initial
            for initial, token in pairwise(top.get("global decl", ()))
            if isinstance(token, dict) and "VAR=" in token
        }
        """Each global's name, and the last token of its initial value."""
        places = top | {
            f"{knot}.{stitch}": container
            for knot in top
            for stitch, container in _children(top[knot]).items()
        }
        self.places_that_end = sorted(name for name in places if _ends(places[name][:-1]))
        """The knots and stitches that hold an `-> END`."""

    def is_fallback(self, choice_point: str) -> bool:
        node = self.root
        for part in choice_point.split("."):
            node = node[int(part)] if _is_index(part) else _named(node, part)
        return bool(node["flg"] & INVISIBLE_DEFAULT)


def place_of(path: str) -> str:
    """The knot or stitch that a path lies in."""
    parts = path.split(".")
    depth = next((n for n, part in enumerate(parts) if _is_index(part)), len(parts))
    return ".".join(parts[:depth]) or "(top)"


def _is_index(part: str) -> bool:
    return part.isascii() and part.isdigit()


def _children(container: list[Any]) -> dict[str, Any]:
    return {name: child for name, child in (container[-1] or {}).items() if isinstance(child, list)}


def _named(container: list[Any], name: str) -> Any:
    inline = {(c[-1] or {}).get("#n"): c for c in container if isinstance(c, list)}
    return (inline | _children(container))[name]


def _ends(content: list[Any]) -> bool:
    return any(
        _ends([*node[:-1], *_children(node).values()]) if isinstance(node, list) else node == "end"
        for node in content
    )
