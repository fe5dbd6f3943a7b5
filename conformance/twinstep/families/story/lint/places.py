"""A warning, and the places in a story that one can point to."""

from collections.abc import Iterator
from dataclasses import dataclass

from twinstep_story import Choice, Node, Story
from twinstep_story.conditions import Condition


@dataclass(frozen=True)
class Remark:
    rule: str
    place: str
    """Such as `dialogue[3].choices[1].when`."""
    node: str | None
    message: str
    fix: str | None = None


def placed_nodes(story: Story) -> Iterator[tuple[str, Node]]:
    for index, node in enumerate(story.nodes.values()):
        yield f"dialogue[{index}]", node


def placed_choices(story: Story) -> Iterator[tuple[str, Node, Choice]]:
    for place, node in placed_nodes(story):
        for index, choice in enumerate(node.choices.values()):
            yield f"{place}.choices[{index}]", node, choice


def comparisons(condition: Condition | None, place: str = "") -> Iterator[tuple[str, Condition]]:
    """The `flag`, `item` and `aff` forms in a condition, with their places."""
    if condition is None:
        return
    if condition[0] in ("and", "or", "not"):
        for index in range(1, len(condition)):
            yield from comparisons(condition[index], f"{place}[{index}]")
    else:
        yield place, condition
