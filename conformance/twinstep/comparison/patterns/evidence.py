"""What a pattern is judged on."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from ...model.divergence import FieldValues
from ...state import FieldPath, Number, State, spelled_float, spelled_number

MAX_FIELDS = 2_000
MAX_SIBLINGS = 16


@dataclass
class History:
    """One field where two sides part, with its values in the steps nearby."""

    field: str
    expected: Any
    actual: Any
    before: list[Any] = dataclasses.field(default_factory=list)
    """The values in the steps just before, at which the sides were alike."""
    after: list[tuple[Any, Any]] = dataclasses.field(default_factory=list)

    @property
    def previous(self) -> Number | None:
        return spelled_number(self.before[-1]) if self.before else None


@dataclass
class Onset:
    """A step at which a group of fields differs, though nothing did at the step before.

    Later steps differ as a consequence, so it is at these that a pattern must fit.
    """

    fields: list[History]
    neighbours: Sequence[FieldValues] = ()
    """The fields of other groups that differ at this step."""
    floats: Sequence[float] = ()
    """The floats that stand beside the first field, in a small object."""

    @classmethod
    def of(cls, fields: list[History], neighbours: list[FieldValues], state: State) -> Self:
        siblings = state.siblings(FieldPath.parse(fields[0].field).name)
        floats = [number for number in map(spelled_float, siblings) if number is not None]
        small = len(floats) <= MAX_SIBLINGS
        return cls(fields[:MAX_FIELDS], neighbours[:MAX_FIELDS], floats if small else ())


def histories(onsets: Sequence[Onset]) -> list[History]:
    return [history for onset in onsets for history in onset.fields]


def number_pairs(onsets: Sequence[Onset]) -> list[tuple[Number, Number]]:
    """Each field's two numbers; or none at all, if any value is no number."""
    pairs = [(spelled_number(h.expected), spelled_number(h.actual)) for h in histories(onsets)]
    numbers = [(one, other) for one, other in pairs if one is not None and other is not None]
    return numbers if len(numbers) == len(pairs) else []


def integer_pairs(onsets: Sequence[Onset]) -> list[tuple[int, int]]:
    """Each field's two whole numbers, which may be held in floats; or none, if any is not whole."""
    pairs = number_pairs(onsets)
    whole = all(isinstance(n, int) or n.is_integer() for pair in pairs for n in pair)
    return [(int(one), int(other)) for one, other in pairs] if whole else []
