"""Members that an engine ignores, although their author most likely meant them to count."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from twinstep_story.problems import member, show

from .places import Remark

EFFECTS = ("set", "add", "grant", "revoke")
TARGET = "coverage_target_permille"
# One slip away from a member, but more likely meant as they stand.
ORDINARY_WORDS = {"then", "affect", "affects", "pending", "sending", "tile", "tiles", "titles"}


@dataclass(frozen=True)
class Shape:
    optional: tuple[str, ...]
    """A valid story has its required members, so only these can be lost to a slip."""
    synonyms: dict[str, str] = field(default_factory=dict)
    misplaced: dict[str, str] = field(default_factory=dict)
    """Members of other objects, and where each belongs."""


STORY = Shape(("metrics",), misplaced={TARGET: "`metrics`"})
META = Shape(("title",), misplaced={TARGET: "`metrics`", "metrics": "the top level"})
METRICS = Shape((TARGET,), {"coveragetarget": TARGET, "coveragetargetpercent": TARGET})
NODE = Shape(
    ("ending", "choices"),
    {"end": "ending", "options": "choices"},
    dict.fromkeys(("goto", "when", "effects"), "a choice"),
)
CHOICE = Shape(
    ("when", "effects"),
    dict.fromkeys(("if", "cond", "condition", "conditions", "requires"), "when"),
    {**dict.fromkeys(EFFECTS, "`effects`"), "ending": "a node", "choices": "a node"},
)


def member_warnings(document: dict[str, Any]) -> Iterator[Remark]:
    yield from _ignored(document, STORY, "", None)
    yield from _ignored(document["meta"], META, "meta", None)
    yield from _ignored(document.get("metrics") or {}, METRICS, "metrics", None)
    for index, node in enumerate(document["dialogue"]):
        place = f"dialogue[{index}]"
        yield from _ignored(node, NODE, place, node["id"])
        if node.get("ending") and node.get("choices"):
            yield Remark(
                "lint.ending-with-choices",
                f"{place}.choices",
                node["id"],
                "an ending offers nothing, so these choices are ignored",
                "remove the choices, or move the ending to a node of its own",
            )
        for number, choice in enumerate(node.get("choices") or ()):
            inner = f"{place}.choices[{number}]"
            yield from _ignored(choice, CHOICE, inner, node["id"])
            yield from _unknown_effects(choice.get("effects") or {}, f"{inner}.effects", node["id"])


def _ignored(
    members: dict[str, Any], shape: Shape, place: str, node: str | None
) -> Iterator[Remark]:
    for key, value in members.items():
        if key in shape.optional:
            continue
        meant = _misspelt(key, shape.optional)
        synonym = shape.synonyms.get(_folded(key))
        if not meant and synonym and members.get(synonym) is None:
            meant = synonym
        # A string under `when`, `set` or `effects` is prose: a time of day, a context set.
        prose = isinstance(value, str) and key not in ("goto", "ending")
        if meant:
            rule, fix = "lint.near-miss", f"did you mean {show(meant)}?"
        elif key in shape.misplaced and value is not None and not prose:
            rule, fix = "lint.misplaced", f"move it to {shape.misplaced[key]}"
        else:
            continue
        yield Remark(rule, member(place, key), node, f"{show(key)} is ignored here", fix)


def _unknown_effects(effects: dict[str, Any], place: str, node: str) -> Iterator[Remark]:
    for key in effects:
        if key not in EFFECTS:
            meant = _misspelt(key, EFFECTS)
            fix = f"did you mean {show(meant)}?" if meant else f"use {', '.join(EFFECTS)}"
            message = f"{show(key)} is no kind of effect, and is ignored"
            yield Remark("lint.unknown-effect", member(place, key), node, message, fix)


def _misspelt(key: str, members: tuple[str, ...]) -> str | None:
    """The member that `key` is one slip away from, or from whose singular."""
    word = _folded(key)
    if word in ORDINARY_WORDS:
        return None
    for name in members:
        if _one_slip(word, _folded(name)) or _one_slip(word, _folded(name).removesuffix("s")):
            return name
    return None


def _folded(key: str) -> str:
    return key.lower().strip().replace("_", "").replace("-", "")


def _one_slip(word: str, other: str) -> bool:
    """Whether they are equal but for one letter added, lost or changed, or two swapped."""
    if abs(len(word) - len(other)) > 1:
        return False
    while word and other and word[0] == other[0]:
        word, other = word[1:], other[1:]
    swapped = word[1::-1] + word[2:]
    return other in (word[1:], swapped) or other[1:] in (word, word[1:])
