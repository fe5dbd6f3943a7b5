"""A valid story's JSON, indexed and otherwise as it was written, since spellings are evidence."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Story:
    file: Json
    nodes: dict[str, Json]
    width: int
    """Roughly the most work that one step takes."""


NO_STORY = Story({}, {}, 1)


@lru_cache(maxsize=2)
def parse(program: str) -> Story:
    file = json.loads(program, parse_int=_integer)
    nodes = {node["id"]: node for node in file["dialogue"]}
    widest = max(len(node.get("choices") or ()) for node in nodes.values())
    return Story(file, nodes, 1 + widest + len(file["state"]["vars"]))


def effect(choice: Json, kind: str) -> Any:
    return (choice.get("effects") or {}).get(kind) or {}


def _integer(digits: str) -> float:
    # An ignored member may hold more digits than `int` accepts.
    return int(digits) if len(digits) < 20 else float(digits)
