"""Behaviour rules that hold of every story engine.

They read the story's JSON themselves, so that they share no bug with an engine. They also run on
every step of every run, hence the tight loops, and no rule checks what another one implies.
"""

import json
from functools import partial
from typing import Any

from ...comparison.rules import Rule
from ...model.runs import PlainResult, PlainStep

AFFINITIES = frozenset(range(101))
REMEMBERED_STATES = 20_000
EDGE, CAUSE, RANGE = "builtin.follows-edge", "builtin.change-has-cause", "builtin.affinity-in-range"

# By choice id: its goto, that node's edges, and the names and affinities that it may change.
Edges = dict[str, tuple[str, "Edges", list[str], list[str]]]
Breach = tuple[str, int]


def story_rules(text: str) -> list[Rule]:
    """The rules for a valid story."""
    story = _Story(json.loads(text, parse_int=float))
    return [
        Rule(
            EDGE,
            "A run begins at the start, and each choice leads to its goto.",
            partial(story.breach_of, EDGE),
        ),
        Rule(
            CAUSE,
            "An affinity, flag or item changes only by a choice with an effect on it.",
            partial(story.breach_of, CAUSE),
        ),
        Rule(
            RANGE,
            "Every affinity is within 0..100.",
            story.out_of_range,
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
        edges: dict[str, Edges] = {node["id"]: {} for node in story["dialogue"]}
        for node in story["dialogue"]:
            at = node["id"]
            self.endings[at] = node.get("ending") or ""
            for choice in [] if self.endings[at] else node.get("choices") or []:
                names = _affected(choice)
                added = [name for name in names if name.startswith("aff.")]
                edges[at][choice["id"]] = (choice["goto"], edges[choice["goto"]], names, added)
        self.first_edges = edges[self.start]
        self.spelled: dict[str, PlainStep] = {}
        self.walked: tuple[PlainResult | None, Breach | None] = (None, None)

    def breach_of(self, rule: str, result: PlainResult) -> int | None:
        """Three rules share one walk of the steps, which ends at the first breach of any."""
        walked, breach = self.walked
        if walked is not result:
            breach = self._walk(result)
            self.walked = (result, breach)  # One assignment, as threads share this object.
        return breach[1] if breach and breach[0] == rule else None

    def _walk(self, result: PlainResult) -> Breach | None:
        steps, edges = result.steps, self.first_edges
        if steps[0].at != self.start:
            return EDGE, 0
        before = steps[0].vars
        for index, choice in enumerate(result.choices, 1):
            try:
                goto, edges, names, added = edges[choice]
            except KeyError:
                return EDGE, index
            step = steps[index]
            if step.at != goto:
                return EDGE, index
            after = step.vars
            if after != before:
                before = dict(before)
                for name in names:
                    if name in after:
                        before[name] = after[name]
                    else:
                        before.pop(name, None)
                if after != before:
                    return CAUSE, index
                for name in added:
                    if after.get(name) not in AFFINITIES:
                        return RANGE, index
        return None

    def out_of_range(self, result: PlainResult) -> int | None:
        values = result.steps[0].vars
        for name in self.affinities:
            if values.get(name) not in AFFINITIES:
                return 0
        return self.breach_of(RANGE, result) if len(result.steps) > 1 else None

    def wrong_ending(self, result: PlainResult) -> int | None:
        # A run that goes on from an ending breaks follows-edge.
        last = result.steps[-1]
        if result.ending != self.endings.get(last.at) or (result.ending and last.offered):
            return len(result.steps) - 1
        return None

    def wrong_canonical(self, result: PlainResult) -> int | None:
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


def _spell(step: PlainStep) -> str:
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
