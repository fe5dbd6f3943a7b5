"""Names that are used and not declared, or declared and not used."""

from collections.abc import Iterator
from typing import Any

from twinstep_story import Choice, Story
from twinstep_story.checker import Checker
from twinstep_story.problems import member, show

from ....text import counted
from .places import Remark, comparisons, placed_choices

NAME_LISTS = {"aff": "vars", "flag": "flags", "item": "items"}
NOUNS = {"aff": "variable", "flag": "flag", "item": "item"}


def name_warnings(story: Story, document: dict[str, Any]) -> Iterator[Remark]:
    uses: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for place, node, choice in placed_choices(story):
        for kind, name, where in _uses(choice, place):
            uses.setdefault((kind, name), []).append((where, node.id))
    declared = {kind: dict.fromkeys(document["state"][key]) for kind, key in NAME_LISTS.items()}
    speller = Checker([])
    for (kind, name), [first, *others] in uses.items():
        if name not in declared[kind]:
            listed = f"state.{NAME_LISTS[kind]}"
            more = f" (it is used in {counted(len(others), 'more place')})" if others else ""
            elsewhere = [NOUNS[other] for other in declared if name in declared[other]]
            hint = f"; did you mean the {elsewhere[0]} of that name?" if elsewhere else ""
            yield Remark(
                f"lint.undeclared-{kind}",
                *first,
                f"the {kind} {show(name)} is not in {listed}{more}",
                f"add it to {listed}{hint or speller.suggest(name, declared[kind])}",
            )
    for kind, key in NAME_LISTS.items():
        for name in declared[kind]:
            if (kind, name) not in uses:
                message = f"no condition or effect uses the {NOUNS[kind]} {show(name)}"
                caution = ", which changes every digest" if kind == "aff" else ""
                fix = f"use it or remove it{caution}"
                yield Remark("lint.unused-name", f"state.{key}", None, message, fix)


def _uses(choice: Choice, place: str) -> Iterator[tuple[str, str, str]]:
    """The kind, name and place of each name that a choice mentions."""
    for where, (kind, name, *_) in comparisons(choice.when, f"{place}.when"):
        yield kind, name, where
    for kind, effect in (("flag", "set"), ("aff", "add"), ("item", "grant")):
        for name in getattr(choice, effect):
            yield kind, name, member(f"{place}.effects.{effect}", name)
    for name in choice.revoke:
        yield "item", name, f"{place}.effects.revoke"
