"""What the draws of one run remember: the values drawn so far, and those seen in the state."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from ..model.values import PackedVars, unpack
from .rng import Rng

# Values that are this recent are most often part of the same input.
RECENT = 3
MAX_REMEMBERED = 256
# Of a large state, only the start of each list or map is looked at, and only so many fields.
MAX_ELEMENTS = 64
MAX_FIELDS = 200
MAX_STATE_DEPTH = 6
LIKELY_FIELD_WEIGHT = 8

T = TypeVar("T")
Fields = dict[tuple[str, ...], list[Any]]
"""A state's numbers and strings by field. The elements of a list or map share their fields."""


class Draws:
    def __init__(self, rng: Rng) -> None:
        self.fraction = rng.fraction
        self.numbers: list[float] = []
        self.texts: list[str] = []
        self._fields: Fields = {}
        self._fitting: dict[object, list[list[Any]]] = {}

    def below(self, limit: int) -> int:
        """Any number below the limit, however large that is."""
        if limit <= 2**32:
            return int(self.fraction() * limit)
        return (self.below(limit >> 24) << 32 | self.below(2**32)) % limit

    def one_of(self, items: Sequence[T]) -> T:
        return items[int(self.fraction() * len(items))]

    def remember(self, value: Any) -> None:
        """Let later draws use the numbers and strings in a value that was not drawn here."""
        fields: Fields = defaultdict(list)
        _gather(value, ("",), fields)
        for part in (part for parts in fields.values() for part in parts):
            earlier: list[Any] = self.texts if isinstance(part, str) else self.numbers
            earlier.append(part)

    def see(self, variables: Mapping[str, Any]) -> None:
        """Let later draws use the values of this state, in place of an earlier state's."""
        self._fields, self._fitting = defaultdict(list), {}
        tree = unpack(variables.text) if isinstance(variables, PackedVars) else variables
        for name in sorted(tree):
            _gather(tree[name], (name,), self._fields)

    def again(self, earlier: list[Any], fits: Callable[[Any], bool], name: str) -> Any:
        """An `earlier` value or one of the state's, for the member `name`. It may not fit."""
        if self._fields and self.fraction() < 0.6:
            if fits not in self._fitting:
                self._fitting[fits] = self._fields_for(fits, name)
            if fields := self._fitting[fits]:
                return self.one_of(self.one_of(fields))
        if not earlier:
            return None
        reach = RECENT if self.fraction() < 0.6 else MAX_REMEMBERED
        return earlier[-1 - int(self.fraction() * min(reach, len(earlier)))]

    def _fields_for(self, fits: Callable[[Any], bool], name: str) -> list[list[Any]]:
        """A field comes up more often if it holds ids, or is named like the member."""
        fields = []
        for path, values in self._fields.items():
            if fitting := [*filter(fits, values)]:
                likely = path[-1] == name or path[-1].endswith(("id", "Id", "ID", "ids"))
                fields += [fitting] * (LIKELY_FIELD_WEIGHT if likely else 1)
        return fields


def _gather(value: Any, path: tuple[str, ...], fields: Fields) -> None:
    kind = type(value)
    if kind in (int, float, str):
        if len(fields) < MAX_FIELDS or path in fields:
            fields[path].append(value)
    elif len(path) > MAX_STATE_DEPTH:
        return
    elif kind is list or kind is array:
        for element in value[:MAX_ELEMENTS]:
            _gather(element, (*path, "") if type(element) in (list, dict) else path, fields)
    elif kind is dict:
        # A map of records is most often a table, whose keys are ids.
        table = all(type(member) in (dict, list) for member in value.values())
        for key in sorted(value)[:MAX_ELEMENTS]:
            if table or key.isdecimal():
                _gather(key, (*path, "id"), fields)
                if key.isdecimal() and len(key) < 20:
                    _gather(int(key), (*path, "id"), fields)
            _gather(value[key], (*path, "" if table or key.isdecimal() else key), fields)
