"""The behaviours that a run shows, for which a game's cases are chosen and named."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from ..comparison.tolerances import Tolerances
from ..formats.golden_cases import Rung
from ..inputs.space import InputSpace
from ..model import Result, Step, Value
from ..search.population import number_in
from ..state import FieldPath, field_of, flat_differences, is_container, spelled_number

BEFORE_ENDINGS: tuple[Rung, ...] = ("choices", "bounds")
"""The rungs whose cases never reach an ending."""
LOWEST, HIGHEST = -1, 1
Bounds = Mapping[tuple[str, int], float]
"""The lowest or highest value that a search saw, by field and by `LOWEST` or `HIGHEST`."""

_DIGITS = re.compile(r"[0-9]+")
_remembered = lru_cache(maxsize=2**14)


class Behaviour(NamedTuple):
    """Something that one step does."""

    rung: Rung
    subject: str
    """A kind of choice, a field or an ending."""
    action: str = ""
    fields: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " ".join(filter(None, [self.subject, self.action, ", ".join(self.fields)]))

    @property
    def is_an_ending(self) -> bool:
        return self.action == "is the ending"

    def at_an_ending(self) -> "Behaviour":
        """Move the behaviour to a rung whose cases may end, since a port writes endings later."""
        return self._replace(rung="endings") if self.rung in BEFORE_ENDINGS else self


INITIAL_STATE = Behaviour("start", "the initial state")
INITIAL_CHECKSUM = Behaviour("checksum", "the initial state")


class Transition(NamedTuple):
    """A choice that a run took, and what it changed."""

    number: int
    kinds: tuple[str, ...]
    before: Step
    after: Step
    changed: list[tuple[str, Value | None, Value | None]]
    """Each changed variable's field, old value and new value."""
    fields: tuple[str, ...]
    ending: str


@dataclass
class Observer:
    """Finds behaviours in results. It passes over ignored variables, and the game's checksum."""

    inputs: InputSpace
    tolerances: Tolerances

    def __post_init__(self) -> None:
        self.field_of = _remembered(partial(_field_of, self.tolerances))
        self._kinds_of = _remembered(self.inputs.kinds_of)
        self._outermost = _remembered(_outermost)

    def transitions(self, result: Result) -> Iterator[Transition]:
        steps = result.plain().steps
        for number, choice in enumerate(result.choices, 1):
            before, after = steps[number - 1], steps[number]
            unlike = flat_differences(before.vars, after.vars)
            changed = [(field, a, b) for name, a, b in unlike if (field := self.field_of(name))]
            fields = self._outermost(frozenset(field for field, _, _ in changed))
            ending = result.ending_at(number)
            yield Transition(number, self._kinds_of(choice), before, after, changed, fields, ending)

    def shown(self, result: Result, bounds: Bounds) -> dict[Behaviour, int]:
        """Give each behaviour of the result, with the first step that shows it."""
        shown = {INITIAL_STATE: 0, INITIAL_CHECKSUM: 0}
        for transition in self.transitions(result):
            for behaviour in behaviours_of(transition, bounds):
                shown.setdefault(behaviour, transition.number)
        return shown


def _field_of(tolerances: Tolerances, name: str) -> str | None:
    """Give the variable's name with a wildcard for each index and id, or None to pass it over."""
    if tolerances.ignores(field_of(name)):
        return None
    return _DIGITS.sub("*", FieldPath(name).without_indices(numeric_keys=True).name)


def _outermost(fields: frozenset[str]) -> tuple[str, ...]:
    """Let a list or map that changes its size stand for all its parts."""
    return tuple(sorted(each for each in fields if fields.isdisjoint(FieldPath(each).parents())))


def behaviours_of(transition: Transition, bounds: Bounds) -> Iterator[Behaviour]:
    behaviours = _behaviours_of(transition, bounds)
    return map(Behaviour.at_an_ending, behaviours) if transition.ending else behaviours


def _behaviours_of(transition: Transition, bounds: Bounds) -> Iterator[Behaviour]:
    action = "changes" if transition.fields else "changes no variable"
    for kind in transition.kinds:
        yield Behaviour("choices", kind, action, transition.fields)
    if transition.ending:
        yield Behaviour("endings", transition.ending, "is the ending")
    for field, _, value in transition.changed:
        if field in transition.fields:
            yield Behaviour("checksum", field, "changes")
        if isinstance(value, str) and not value.isascii():
            yield Behaviour("checksum", field, "goes beyond ASCII")
        if (number := quantity(value)) is None:
            continue
        if number < 0:
            yield Behaviour("bounds", field, "is below zero")
            yield Behaviour("checksum", field, "is below zero")
        elif number == 0:
            yield Behaviour("bounds", field, "is empty" if is_container(value) else "is zero")
        for side in (LOWEST, HIGHEST):
            if (field, side) in bounds and side * number >= side * bounds[field, side]:
                yield at_bound(field, side)


def at_bound(field: str, side: int) -> Behaviour:
    return Behaviour("bounds", field, "is at its lowest" if side == LOWEST else "is at its highest")


@_remembered
def quantity(value: Value | None) -> float | None:
    """Give a number's value, or the size of a list or map."""
    if isinstance(value, int) or value is None:
        return value
    return number_in(value) if is_container(value) or spelled_number(value) is not None else None
