"""Patterns of the same values in other places, or at other times."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from ...model.divergence import FieldValues
from ...state import spell, spelled_text
from ..canonical_strings import canonical_cause
from .evidence import History, Onset, histories

BLANKS = {None, *map(spell, (0, -1, "", " ", ".", None, False, 0.0))}
LAGGING_STEPS = 3


def order(onsets: Sequence[Onset]) -> str | None:
    moved = [*map(_moved_values, onsets)]
    # One piece on the wrong square of an empty board is in another order, but only by chance.
    if all(moved) and any(len(values - BLANKS) > 1 for values in moved):
        texts = [(spelled_text(h.expected), spelled_text(h.actual)) for h in histories(onsets)]
        pairs = [(one, other) for one, other in texts if one and other]
        if len(pairs) == len(texts) and (
            named := canonical_cause(pairs, ("the reference", "one side"))
        ):
            return f"both sides have the same values, in another order: {named[0].description}"
        return (
            "both sides have the same values, in another order. Look for a walk over a hash table,"
            " a sort with ties, or the order in which arguments are evaluated."
        )
    return None


def _moved_values(onset: Onset) -> set[Any]:
    """The values that differ, if each side has them all."""
    for others in ([], onset.neighbours, *([other] for other in onset.neighbours[:8])):
        fields: list[History | FieldValues] = [*onset.fields, *others]
        ours = Counter(part for each in fields for part in _parts(each.expected))
        if ours == Counter(part for each in fields for part in _parts(each.actual)):
            return {*ours}
    return set()


def _parts(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    text = spelled_text(value)
    # Not at spaces alone: "the cat bit the dog" is another event, and no other order.
    return re.split(r"[,;|\n] ?", text.strip("[]{}()")) if text else [value]


def step_lag(onsets: Sequence[Onset]) -> str | None:
    fields = [history for history in histories(onsets) if history.before or history.after]
    if sum(len(history.after) for history in fields) < LAGGING_STEPS:
        return None
    for late, name in enumerate(("expected", "actual")):
        # Unless the other side is seen to change, a value that is wrong for one step fits too.
        leads = any(_changes(history, 1 - late) for history in fields)
        if leads and all(_lags(history, late) for history in fields):
            return (
                f"the {name} value is what the other side had a step earlier. Look at the order of"
                " the updates within a step, and at when the state is observed."
            )
    return None


def _lags(history: History, late: int) -> bool:
    return all(now[late] == earlier[1 - late] for earlier, now in pairwise(_pairs(history)))


def _changes(history: History, side: int) -> bool:
    return any(now[side] != earlier[side] for earlier, now in pairwise(_pairs(history)))


def _pairs(history: History) -> list[tuple[Any, Any]]:
    """List both sides' values, from the step before they part."""
    before = [(value, value) for value in history.before[-1:]]
    return [*before, (history.expected, history.actual), *history.after]
