"""Conditions, kept in the shape that the file gives them."""

import operator
from typing import Any, Protocol

Condition = tuple[Any, ...]

COMPARATORS = {">=": operator.ge, "<": operator.lt, "==": operator.eq, "!=": operator.ne}


class Values(Protocol):
    """The parts of a state that a condition reads."""

    variables: dict[str, int]
    flags: dict[str, int]
    items: dict[str, int]


def read_condition(form: list[Any]) -> Condition:
    if form[0] in ("and", "or", "not"):
        return (form[0], *map(read_condition, form[1:]))
    return (*form[:-1], int(form[-1]))


def holds(condition: Condition, state: Values) -> bool:
    kind = condition[0]
    result: bool
    if kind == "flag":
        result = state.flags.get(condition[1], 0) == condition[2]
    elif kind == "item":
        result = state.items.get(condition[1], 0) == condition[2]
    elif kind == "aff":
        result = COMPARATORS[condition[2]](state.variables[condition[1]], condition[3])
    elif kind == "and":
        result = holds(condition[1], state) and holds(condition[2], state)
    elif kind == "or":
        result = holds(condition[1], state) or holds(condition[2], state)
    else:
        result = not holds(condition[1], state)
    return result
