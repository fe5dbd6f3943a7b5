"""From a plan to a story.

A plan refers to names and nodes by index, wrapping round, so that every plan gives a valid story.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from . import edge_cases
from .spelling import Draft, spell_number


class Number(NamedTuple):
    value: int
    spelling: str


class Test(NamedTuple):
    """A `flag`, `item` or `aff` condition."""

    kind: str
    name: int
    number: Number
    comparator: str
    threshold: int
    near: int | None
    """If given, the test is instead of a value this far from one that the story assigns."""


class ChoicePlan(NamedTuple):
    id: int
    goto: int
    when: Any
    """None, a Test, or a list of an operator and its operands."""
    nesting: tuple[int, Sequence[str]]
    """The condition is wrapped until it has this many levels, in these operators by turns."""
    set: list[tuple[int, Number]]
    add: list[tuple[int, Number]]
    grant: list[tuple[int, Number]]
    revoke: list[int]


class NodePlan(NamedTuple):
    ending: str | None
    choices: list[ChoicePlan]


class Style(NamedTuple):
    """All that has no effect on play."""

    escapes: str
    space: str
    key_order: str
    absent: str
    declared: str
    variables: str
    declarations: str
    revoke: str
    list_value: object
    ignored: list[tuple[str, str, object]]


class StoryPlan(NamedTuple):
    names: Sequence[str]
    invented_names: Sequence[str]
    width: int
    """How many flags and items there are. With few, conditions and effects often meet."""
    first_name: int
    choice_ids: Sequence[str]
    style: Style
    variables: list[tuple[int, Number]]
    non_variables: list[int]
    extras: int
    """How many more variables, flags, items, nodes and choices there are."""
    start_position: int
    start: NodePlan
    nodes: list[NodePlan]


def build(plan: StoryPlan) -> Draft:
    return Draft(_Builder(plan).story(), plan.style.escapes, plan.style.space)


class _Builder:
    def __init__(self, plan: StoryPlan) -> None:
        self.plan, self.style = plan, plan.style
        names = list(dict.fromkeys(plan.invented_names or plan.names))
        self.names = _rotated(names, plan.first_name)
        self.counters = self.names[: plan.width]
        self.inits = {_at(self.names, index): init for index, init in plan.variables}
        self.nodes = dict(zip(self.names, [plan.start, *plan.nodes], strict=False))
        self.extras = [f"many{number}" for number in range(plan.extras)]

    def story(self) -> dict[str, Any]:
        style = self.style
        inits = {**self.inits, **dict.fromkeys(self.extras, Number(1, "plain"))}
        declared = {"none": [], "all": self.counters, "first": self.counters[:1]}[style.declared]
        state = self._object(
            "state",
            vars=self._name_list(inits, style.variables),
            flags=self._name_list(declared, style.declarations),
            items=self._name_list(declared, style.declarations),
        )
        nodes = [self._node(name, node) for name, node in self.nodes.items()]
        if self.extras:
            nodes[0]["choices"] += [{"id": name, "goto": name} for name in self.extras]
            nodes += map(self._extra_node, self.extras)
        return self._object(
            "story",
            meta=self._object("meta", start=self.names[0]),
            state=state,
            characters=self._characters(inits),
            dialogue=_rotated(nodes, self.plan.start_position),
        )

    def _characters(self, inits: dict[str, Number]) -> list[dict[str, Any]]:
        characters = []
        ids = [*self.names, *edge_cases.NON_VARIABLES]
        affinities = (None, {"init": 7}, {"init": 7}, {"init": 500.5}, "none")
        for name, index in {_at(ids, index): index for index in self.plan.non_variables}.items():
            if name not in inits:
                affinity = affinities[index % len(affinities)]
                characters.append(self._object("character", id=name, affinity=affinity))
        # In another order than `state.vars`, so that pairing the two by position goes wrong.
        for name, init in reversed(inits.items()):
            affinity = self._object("affinity", init=spell_number(*init))
            characters.append(self._object("character", id=name, affinity=affinity))
        return characters

    def _node(self, name: str, node: NodePlan) -> dict[str, Any]:
        choices = {_at(self.plan.choice_ids, choice.id): choice for choice in node.choices}
        listed = [self._choice(choice_id, choice) for choice_id, choice in choices.items()]
        return self._object("node", id=name, ending=node.ending, choices=listed or None)

    def _choice(self, choice_id: str, choice: ChoicePlan) -> dict[str, Any]:
        revoked = [_at(self.counters, index) for index in choice.revoke]
        effects = {
            "set": _assignments(self.counters, choice.set),
            "add": _assignments(list(self.inits), choice.add),
            "grant": _assignments(self.counters, choice.grant),
            "revoke": self._name_list(revoked, self.style.revoke) or None,
        }
        return self._object(
            "choice",
            id=choice_id,
            goto=_at(list(self.nodes), choice.goto),
            when=choice.when and _deepened(self._condition(choice.when), *choice.nesting),
            effects=self._object("effects", **effects) if any(effects.values()) else None,
        )

    def _extra_node(self, name: str) -> dict[str, Any]:
        touched = dict.fromkeys(self.extras if name == self.extras[0] else [name], 1)
        effects = {"set": touched, "add": touched, "grant": touched}
        return {"id": name, "choices": [{"id": name, "goto": self.names[0], "effects": effects}]}

    def _condition(self, plan: Any) -> list[Any]:
        if not isinstance(plan, Test):
            return [plan[0], *map(self._condition, plan[1:])]
        if plan.kind != "aff" or not self.inits:
            kind = "item" if plan.kind == "item" else "flag"
            index, value = plan.name, plan.number.value
            if plan.near is not None and (assigned := self._assigned(kind)):
                index, number = assigned[index % len(assigned)]
                value = number.value + (plan.near if abs(number.value) < 10**6 else 0)
            return [kind, _at(self.counters, index), spell_number(value, plan.number.spelling)]
        name = _at(list(self.inits), plan.name)
        value = plan.threshold
        if plan.near is not None:
            value = self.inits[name].value + plan.near
        spelling = "plain" if plan.number.spelling == "boolean" else plan.number.spelling
        return ["aff", name, plan.comparator, spell_number(value, spelling)]

    def _assigned(self, kind: str) -> list[tuple[int, Number]]:
        choices = [choice for node in self.nodes.values() for choice in node.choices]
        return [entry for c in choices for entry in (c.set if kind == "flag" else c.grant)]

    def _name_list(self, names: Iterable[str], spelling: str) -> object:
        if spelling == "object":
            return dict.fromkeys(names, self.style.list_value)
        return list(names) * (2 if spelling == "repeated" else 1)

    def _object(self, kind: str, **given: object) -> dict[str, Any]:
        """An object of the story in the plan's style. None marks an absent member."""
        members = {key: value for key, value in given.items() if value is not None}
        for holder, key, value in self.style.ignored:
            if holder == kind:
                members[key] = value
        if self.style.absent != "absent":
            for key, empty in edge_cases.OPTIONAL.get(kind, {}).items():
                members.setdefault(key, empty if self.style.absent == "empty" else None)
        orders = {"usual": list(members), "reversed": reversed(members), "sorted": sorted(members)}
        return {key: members[key] for key in orders[self.style.key_order]}


def _at(names: Sequence[str], index: int) -> str:
    return names[index % len(names)]


def _rotated(entries: list[Any], count: int) -> list[Any]:
    count %= len(entries)
    return entries[count:] + entries[:count]


def _assignments(names: list[str], entries: list[tuple[int, Number]]) -> object:
    if not names or not entries:
        return None
    return {_at(names, index): spell_number(*number) for index, number in entries}


def _deepened(condition: list[Any], depth: int, operators: Sequence[str]) -> list[Any]:
    """Wrap the condition so that its outcome still decides the whole."""
    for level in range(_levels(condition), depth):
        wrapped: dict[str, list[Any]] = {
            "not": ["not", condition],
            "and": ["and", ["flag", "never", 0], condition],
            "or": ["or", condition, ["item", "never", 1]],
        }
        condition = wrapped[_at(operators, level)]
    return condition


def _levels(condition: list[Any]) -> int:
    return 1 + max((_levels(part) for part in condition if isinstance(part, list)), default=0)
