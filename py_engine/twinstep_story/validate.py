"""Find every problem in a story at once."""

import re
from typing import Any

from . import strict_json
from .checker import Checker
from .conditions import COMPARATORS
from .problems import InvalidStory, Problem, member, show

__all__ = ["InvalidStory", "Problem", "parse_valid", "validate_story"]

MAX_CONDITION_DEPTH = 50
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
FORMS = {
    "flag": ("name", "number"),
    "item": ("name", "number"),
    "aff": ("name", "comparator", "number"),
    "and": ("condition", "condition"),
    "or": ("condition", "condition"),
    "not": ("condition",),
}


def validate_story(text: str) -> list[Problem]:
    try:
        parse_valid(text)
    except InvalidStory as error:
        return error.problems
    return []


def parse_valid(text: str) -> dict[str, Any]:
    data, problems = strict_json.parse(text)
    _StoryChecker(problems).story(data)
    if problems:
        raise InvalidStory(problems)
    return dict(data)


class _StoryChecker(Checker):
    # None where the declarations are themselves broken, so that one fault is reported once.
    variables: dict[str, None] | None = None
    node_ids: dict[str, None] | None = None

    def story(self, data: Any) -> None:
        if not isinstance(data, dict):
            self.report("invalid.shape", "", f"a story is a JSON object, not {show(data)}")
            return
        meta = self.required(data, "", "meta", dict)
        self.optional(meta, "meta", "title", str)
        self.state(self.required(data, "", "state", dict))
        self.characters(self.required(data, "", "characters", list))
        metrics = self.optional(data, "", "metrics", dict) or {}
        if (target := metrics.get("coverage_target_permille")) is not None:
            self.number(target, "metrics.coverage_target_permille", 0, 1000)
        dialogue = self.required(data, "", "dialogue", list)
        nodes = list(self.objects(dialogue, "dialogue"))
        if dialogue is not None:
            self.node_ids = {n["id"]: None for _, n in nodes if isinstance(n.get("id"), str)}
        self.reference(meta, "meta", "start")
        seen: dict[str, str] = {}
        for place, node in nodes:
            self.dialogue_node(node, place, seen)

    def state(self, state: dict[str, Any] | None) -> None:
        variables = self.name_list(self.present(state, "state", "vars"), "state.vars")
        if variables is not None:
            self.variables = dict.fromkeys(variables)
        for key in ("flags", "items"):
            self.name_list(self.present(state, "state", key), f"state.{key}")

    def characters(self, characters: list[Any] | None) -> None:
        if characters is None:
            return
        seen: dict[str, str] = {}
        for place, character in self.objects(characters, "characters"):
            identifier = self.required(character, place, "id", str)
            if identifier is None:
                continue
            self.unique(identifier, place, seen)
            if identifier in (self.variables or ()):
                affinity = self.required(character, place, "affinity", dict)
                if (init := self.present(affinity, f"{place}.affinity", "init")) is not None:
                    self.number(init, f"{place}.affinity.init", 0, 100)
        for name in self.variables or ():
            if name not in seen:
                message = f"the variable {show(name)} has no character{self.suggest(name, seen)}"
                self.report("invalid.variable", "state.vars", message)

    def dialogue_node(self, node: dict[str, Any], place: str, seen: dict[str, str]) -> None:
        self.node = node["id"] if isinstance(node.get("id"), str) else None
        if (identifier := self.required(node, place, "id", str)) is not None:
            self.name(identifier, f"{place}.id")
            self.unique(identifier, place, seen)
        self.optional(node, place, "ending", str)
        choices = self.optional(node, place, "choices", list)
        choice_ids: dict[str, str] = {}
        for choice_place, choice in self.objects(choices, f"{place}.choices"):
            self.choice(choice, choice_place, choice_ids)

    def choice(self, choice: dict[str, Any], place: str, seen: dict[str, str]) -> None:
        if (identifier := self.required(choice, place, "id", str)) is not None:
            if not identifier or CONTROL.search(identifier):
                message = (
                    f"must be non-empty and free of control characters, not {show(identifier)}"
                )
                self.report("invalid.choice-id", f"{place}.id", message)
            self.unique(identifier, place, seen)
        self.reference(choice, place, "goto")
        if choice.get("when") is not None:
            self.condition(choice["when"], f"{place}.when", 1)
        if effects := self.optional(choice, place, "effects", dict):
            self.effects(effects, f"{place}.effects")

    def reference(self, parent: dict[str, Any] | None, place: str, key: str) -> None:
        target = self.required(parent, place, key, str)
        if target is not None and self.node_ids is not None and target not in self.node_ids:
            message = f"no node has the id {show(target)}{self.suggest(target, self.node_ids)}"
            self.report("invalid.reference", f"{place}.{key}", message)

    def variable(self, name: Any, place: str) -> None:
        if self.typed(name, place, str) is None or self.variables is None:
            return
        if name not in self.variables:
            message = f"{show(name)} is not in state.vars{self.suggest(name, self.variables)}"
            self.report("invalid.variable", place, message)

    def effects(self, effects: dict[str, Any], place: str) -> None:
        for kind in ("set", "add", "grant"):
            for name, value in (self.optional(effects, place, kind, dict) or {}).items():
                entry = member(f"{place}.{kind}", name)
                if kind == "add":
                    self.variable(name, entry)
                    self.number(value, entry)
                else:
                    self.name(name, entry)
                    self.counter_value(value, entry)
        self.name_list(effects.get("revoke"), f"{place}.revoke")

    def condition(self, form: Any, place: str, depth: int) -> None:
        if depth > MAX_CONDITION_DEPTH:
            message = f"conditions nest more than {MAX_CONDITION_DEPTH} levels deep"
            self.report("invalid.condition", place.partition(".when")[0] + ".when", message)
        elif fault := self.form_fault(form):
            self.report("invalid.condition", place, fault)
        elif form[0] == "aff":
            self.variable(form[1], place)
            if not (isinstance(form[2], str) and form[2] in COMPARATORS):
                self.report("invalid.condition", place, _comparator_fault(form[2], form[3]))
            self.number(form[3], place)
        elif form[0] in ("flag", "item"):
            self.name(form[1], place)
            self.counter_value(form[2], place)
        else:
            for index in range(1, len(form)):
                self.condition(form[index], f"{place}[{index}]", depth + 1)

    def form_fault(self, form: Any) -> str | None:
        if not (isinstance(form, list) and form and isinstance(form[0], str)):
            found = "" if isinstance(form, list) else f", not {show(form)}"
            return f'a condition is an array that starts with its kind, as ["flag", "x", 1]{found}'
        kind = form[0]
        if kind not in FORMS:
            hint = self.suggest(kind, FORMS) or f"; use one of {', '.join(FORMS)}"
            return f"unknown condition {show(kind)}{hint}"
        if len(form) == 1 + len(FORMS[kind]):
            return None
        fault = f'must be ["{kind}", {", ".join(FORMS[kind])}], but has {len(form) - 1} operands'
        if kind in ("and", "or") and len(form) > 3:
            fault += (
                f'; nest them as ["{kind}", a, ["{kind}", b, c]]. Older scripts dropped the third'
                " operand, so digests may change"
            )
        return fault


def _comparator_fault(comparator: Any, number: Any) -> str:
    fault = f"unknown comparator {show(comparator)}; use >=, <, == or !="
    if comparator in (">", "<=") and isinstance(number, float):
        mended = ">=" if comparator == ">" else "<"
        fault += f": {comparator} {show(number)} is {mended} {show(number + 1)}"
    return fault
