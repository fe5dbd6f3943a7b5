"""A loaded story: its logic, with every spelling settled and the prose left out."""

from dataclasses import dataclass
from typing import Any

from .conditions import Condition, read_condition
from .validate import parse_valid


@dataclass(frozen=True, slots=True)
class Choice:
    id: str
    goto: str
    when: Condition | None
    set: dict[str, int]
    add: dict[str, int]
    grant: dict[str, int]
    revoke: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    ending: str
    """Empty when the node has none."""
    choices: dict[str, Choice]
    """By id, in file order."""


@dataclass(frozen=True, slots=True)
class Story:
    start: str
    variables: dict[str, int]
    """Each variable's initial value."""
    nodes: dict[str, Node]


def load_story(text: str) -> Story:
    """Read a story's JSON text, or raise InvalidStory with every problem in it."""
    data = parse_valid(text)
    characters = {character["id"]: character for character in data["characters"]}
    return Story(
        start=data["meta"]["start"],
        variables={
            name: int(characters[name]["affinity"]["init"]) for name in data["state"]["vars"]
        },
        nodes={node["id"]: _read_node(node) for node in data["dialogue"]},
    )


def _read_node(node: dict[str, Any]) -> Node:
    choices = {choice["id"]: _read_choice(choice) for choice in node.get("choices") or ()}
    return Node(node["id"], node.get("ending") or "", choices)


def _read_choice(choice: dict[str, Any]) -> Choice:
    when = choice.get("when")
    effects = choice.get("effects") or {}
    return Choice(
        id=choice["id"],
        goto=choice["goto"],
        when=None if when is None else read_condition(when),
        set=_read_numbers(effects.get("set")),
        add=_read_numbers(effects.get("add")),
        grant=_read_numbers(effects.get("grant")),
        revoke=tuple(effects.get("revoke") or ()),
    )


def _read_numbers(numbers: dict[str, float] | None) -> dict[str, int]:
    return {name: int(number) for name, number in (numbers or {}).items()}
