"""Cutting a story down as a document, for as long as it still fails."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from twinstep_story import validate_story

from ....model import Failure, Program, Run, RunOutcome
from ....running.totals import FailureBudget
from ....spans import without_spans
from ....triage import limits
from ....triage.reproducer import Reproducer
from ....triage.scenario import Scenario
from .spelling import Draft, Verbatim


@dataclass(frozen=True, kw_only=True)
class StoryScenario(Scenario):
    """A probe of a generated story. It draws its own runs, so only the story can shrink."""

    draft: Draft
    failures_in: Callable[[Program], list[Failure]]

    def with_draft(self, draft: Draft) -> Self:
        program = replace(self.runner.program, text=draft.text())
        return replace(self, runner=replace(self.runner, program=program), run=Run(), draft=draft)

    def cost(self) -> int:
        return 1 + len(self.runner.program.text) // limits.CHARACTERS_PER_STORY

    def play(self, runs: Sequence[Run]) -> list[RunOutcome]:
        program = self.runner.program
        failures = [] if validate_story(program.text) else self.failures_in(program)
        return [RunOutcome(Run(), self.mode, {}, failures)]


class Pruner(Reproducer):
    scenario: StoryScenario

    def __init__(self, scenario: StoryScenario, failure: Failure) -> None:
        key, budget = (
            failure.finding.key(across_programs=True),
            limits.Budget(limits.PRUNING_STORIES),
        )
        super().__init__(
            scenario, failure, budget, lambda each: key.covers(each.key(across_programs=True))
        )
        self.crashes = FailureBudget(limits.PRUNING_CRASHES)

    def prune(self) -> None:
        self.simplify(lambda: _simpler_drafts(self.scenario.draft), self.scenario.with_draft)


def _simpler_drafts(draft: Draft) -> Iterator[Draft]:
    if draft.space:
        yield replace(draft, space="")
    if draft.escapes != "needed":
        yield replace(draft, escapes="needed")
    story = draft.document
    for document in (*_without_a_node(story), *_without_a_variable(story)):
        yield replace(draft, document=document)
    for document in _simpler(story):
        yield replace(draft, document=document)


def _without_a_node(story: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Remove a node, and have whatever led to it lead to another."""
    nodes = story["dialogue"]
    for gone in nodes[:8]:
        rest = [node for node in nodes if node is not gone]
        for other in rest[:8]:
            merged = {**story, "dialogue": rest}
            yield _redirected(merged, gone["id"], other["id"])


def _redirected(value: Any, old: str, new: str) -> Any:
    if isinstance(value, list):
        return [_redirected(entry, old, new) for entry in value]
    if isinstance(value, dict):
        return {
            key: new if key in ("start", "goto") and entry == old else _redirected(entry, old, new)
            for key, entry in value.items()
        }
    return value


def _without_a_variable(story: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Remove variables together with their characters."""
    declared = story["state"]["vars"]
    for names in without_spans(list(dict.fromkeys(declared))):
        kept = set(names)
        variables = {name: declared[name] for name in names} if type(declared) is dict else names
        characters = [character for character in story["characters"] if character["id"] in kept]
        yield {**story, "state": {**story["state"], "vars": variables}, "characters": characters}


def _simpler(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from map(dict, without_spans(list(value.items())))
        for key, entry in value.items():
            yield from ({**value, key: simpler} for simpler in _simpler(entry))
    elif isinstance(value, list):
        if value[:1] in (["and"], ["or"], ["not"]):
            yield from _operands(value)
        yield from without_spans(value)
        for index, entry in enumerate(value):
            yield from ([*value[:index], new, *value[index + 1 :]] for new in _simpler(entry))
    elif isinstance(value, Verbatim) and isinstance(number := json.loads(value.text), int | float):
        yield int(number)
    elif isinstance(value, bool):
        yield int(value)
    elif isinstance(value, int) and abs(value) > 1:
        yield from (0, value // abs(value))


def _operands(condition: list[Any]) -> Iterator[Any]:
    """Give a condition's operands at every depth, the deepest first."""
    for operand in condition[1:]:
        if isinstance(operand, list):
            yield from _operands(operand)
            yield operand
