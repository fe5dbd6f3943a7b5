"""The random numbers of one run's structured inputs, and the values that they may repeat."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ..state import State
from .rng import Rng

# Values that are this recent are most often part of the same input.
RECENT = 3
MAX_REMEMBERED = 256
# Of a large state, only the start of each list or map is looked at, and only so many fields.
MAX_ELEMENTS = 64
MAX_FIELDS = 200
MAX_STATE_DEPTH = 6
ID_NAMES = ("id", "Id", "ID", "ids", "Ids")
RELATED_CHANCE = 0.6
ID_CHANCE = 0.75

T = TypeVar("T")
Fields = dict[tuple[str, ...], list[Any]]
"""A state's numbers and strings by field. The elements of a list or map share their fields."""


class DrawContext:
    """A context remembers the values drawn so far in a run, and those seen in the game's state."""

    def __init__(self, rng: Rng) -> None:
        self.fraction = rng.fraction
        self.numbers: list[float] = []
        self.texts: list[str] = []
        self.repeats = 1.0
        """How many times over the arrays and maps around a part have chosen to hold it."""
        self.levels = 0
        """How many times the shapes around a part hold themselves."""
        self._last: dict[object, Any] = {}
        self._fields: Fields = {}
        self._values: list[list[Any]] = []
        self._ids: dict[object, list[list[Any]]] = {}

    def below(self, limit: int) -> int:
        """Draw any number below the limit, however large that is."""
        if limit <= 2**32:
            return int(self.fraction() * limit)
        return (self.below(limit >> 24) << 32 | self.below(2**32)) % limit

    def one_of(self, items: Sequence[T]) -> T:
        return items[int(self.fraction() * len(items))]

    def likely_again(self, topic: object, items: Sequence[T]) -> T:
        """Draw an item, and often the topic's last one, since programs compare like with like."""
        if topic not in self._last or self.fraction() >= RELATED_CHANCE:
            self._last[topic] = self.one_of(items)
        item: T = self._last[topic]
        return item

    def remember(self, value: Any) -> None:
        """Let later draws use the numbers and strings in a value that was not drawn here."""
        fields: Fields = defaultdict(list)
        _gather(value, ("",), fields)
        for part in (part for parts in fields.values() for part in parts):
            earlier: list[Any] = self.texts if isinstance(part, str) else self.numbers
            earlier.append(part)

    def see(self, state: State) -> None:
        """Let later draws use the values of this state, in place of an earlier state's."""
        self._fields, self._ids = defaultdict(list), {}
        tree = state.tree()
        for name in sorted(tree):
            _gather(tree[name], (name,), self._fields)
        self._values = [*self._fields.values()]

    def identifier(self, fits: Callable[[Any], bool], name: str) -> Any:
        """Draw an id from the state, or None. In some runs, a member gets ids most of the time."""
        if not self._fields:
            return None
        if (ids := self._ids.get(fits)) is None:
            ids = self._ids[fits] = self._ids_for(fits, name)
        return self.one_of(self.one_of(ids)) if ids and self.fraction() < ID_CHANCE else None

    def again(self, earlier: list[Any]) -> Any:
        """Draw an `earlier` value or one of the state's, or None. The value may not fit."""
        if self._fields and self.fraction() < 0.5:
            return self.one_of(self.one_of(self._values))
        if not earlier:
            return None
        reach = RECENT if self.fraction() < 0.6 else MAX_REMEMBERED
        return earlier[-1 - int(self.fraction() * min(reach, len(earlier)))]

    def _ids_for(self, fits: Callable[[Any], bool], name: str) -> list[list[Any]]:
        """List the state's ids by field. Fields like `units[2].id` weigh more for a `unit`."""
        paths = [path for path in self._fields if path[-1].endswith(ID_NAMES)]
        named = [path for path in paths if name and any(name in key for key in path)]
        if self.fraction() >= (0.9 if named or name.endswith(ID_NAMES) else 0.3):
            return []
        fields = ([*filter(fits, self._fields[path])] for path in paths + 3 * named)
        return [values for values in fields if values]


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
