"""Behaviour rules that hold of every story engine.

They read the story's JSON themselves, so that they share no bug with an engine. They also run on
every step of every run, hence the tight loops, and no rule checks what another one implies.
"""

import json
from typing import Any

from ..judge.rules import Rule
from ..runs import Result, Step

AFFINITIES = frozenset(range(101))
REMEMBERED_STATES = 20_000


def story_rules(text: str) -> list[Rule]:
    """The rules for a valid story."""
    story = _Story(json.loads(text, parse_int=float))
    return [
        Rule(
            "builtin.follows-edge",
            "A run begins at the start, and each choice leads to its goto.",
            story.wrong_node,
        ),
        Rule(
            "builtin.change-has-cause",
            "An affinity, flag or item changes only by a choice with an effect on it.",
            story.uncaused_change,
        ),
        Rule(
            "builtin.affinity-in-range",
            "Every affinity is within 0..100.",
            story.affinity_out_of_range,
            needs_every_step=False,
        ),
        Rule(
            "builtin.ending",
            "An ending offers nothing, and the reported ending is that of the final node.",
            story.wrong_ending,
            needs_every_step=False,
        ),
        Rule(
            "builtin.canonical",
            "The canonical string spells the final step and the path to it.",
            story.wrong_canonical,
            needs_every_step=False,
        ),
    ]


class _Story:
    """Each check gives the index of the first step that breaks its rule."""

    def __init__(self, story: Any) -> None:
        self.start: str = story["meta"]["start"]
        self.affinities = list({f"aff.{name}" for name in story["state"]["vars"]})
        self.endings: dict[str | None, str] = {}
        # By node, and then by choice. An ending has no choices, whatever it lists.
        self.gotos: dict[str | None, dict[str, str]] = {}
        self.affected: dict[str | None, dict[str, list[str]]] = {}
        self.adding: set[str] = set()
        for node in story["dialogue"]:
            at = node["id"]
            self.endings[at] = node.get("ending") or ""
            choices = [] if self.endings[at] else node.get("choices") or []
            self.gotos[at] = {choice["id"]: choice["goto"] for choice in choices}
            self.affected[at] = {choice["id"]: _affected(choice) for choice in choices}
            self.adding.update(c["id"] for c in choices if (c.get("effects") or {}).get("add"))
        self.spelled: dict[str, Step] = {}

    def wrong_node(self, result: Result) -> int | None:
        steps, gotos, at = result.steps, self.gotos, self.start
        if steps[0].at != at:
            return 0
        for index, choice in enumerate(result.choices, 1):
            try:
                at = gotos[at][choice]
            except KeyError:
                return index
            if steps[index].at != at:
                return index
        return None

    def uncaused_change(self, result: Result) -> int | None:
        steps = result.steps
        before = steps[0].vars
        for index in range(1, len(steps)):
            after = steps[index].vars
            if after != before:
                allowed = before.copy()
                choices = self.affected.get(steps[index - 1].at) or {}
                for name in choices.get(result.choices[index - 1], ()):
                    if name in after:
                        allowed[name] = after[name]
                    else:
                        allowed.pop(name, None)
                if allowed != after:
                    return index
                before = after
        return None

    def affinity_out_of_range(self, result: Result) -> int | None:
        steps, names, adding = result.steps, self.affinities, self.adding
        values = steps[0].vars
        for name in names:
            if values.get(name) not in AFFINITIES:
                return 0
        if len(steps) > 1:
            # Any other choice that changes an affinity breaks change-has-cause.
            for index, choice in enumerate(result.choices, 1):
                if choice in adding:
                    values = steps[index].vars
                    for name in names:
                        if values.get(name) not in AFFINITIES:
                            return index
        return None

    def wrong_ending(self, result: Result) -> int | None:
        # A run that goes on from an ending breaks follows-edge.
        last = result.steps[-1]
        if result.ending != self.endings.get(last.at) or (result.ending and last.offered):
            return len(result.steps) - 1
        return None

    def wrong_canonical(self, result: Result) -> int | None:
        steps = result.steps
        last = steps[-1]
        state, _, path = (result.canonical or "").rpartition("|")
        known = self.spelled.get(state)
        if known is None or known.vars != last.vars or known.at != last.at:
            if state != _spell(last):
                return len(steps) - 1
            if len(self.spelled) < REMEMBERED_STATES:
                self.spelled[state] = last
        if len(steps) > 1:
            right = path == ">".join([step.at or "" for step in steps])
        else:
            right = path.count(">") == len(result.choices) and path.rpartition(">")[2] == last.at
        return None if right else len(steps) - 1


def _affected(choice: Any) -> list[str]:
    effects = choice.get("effects") or {}
    kinds = {"add": "aff", "set": "flag", "grant": "item", "revoke": "item"}
    return [f"{kind}.{name}" for key, kind in kinds.items() for name in effects.get(key) or ()]


def _spell(step: Step) -> str:
    """The canonical string, less its path."""
    affinities, flags, items = [], [], []
    for name in sorted(step.vars):
        if name.startswith("aff."):
            affinities.append(f"{name[4:]}={step.vars[name]}")
        elif step.vars[name] and name.startswith("flag."):
            flags.append(name[5:])
        elif step.vars[name] and name.startswith("item."):
            items.append(name[5:])
    return f"{step.at}|{','.join(affinities)}|{','.join(flags)}|{','.join(items)}"
