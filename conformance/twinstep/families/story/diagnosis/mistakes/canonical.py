"""Mistakes in the path and the canonical string."""

import math
import re
from collections.abc import Iterable

from .....comparison.canonical_strings import collation_key
from ..model import WORD, Table
from ..ops import ModelEngine
from .table import mistake

_BY_BYTE = (
    "sort the names by byte value, as `strcmp` does. Some languages sort by the locale unless told"
    " otherwise: in C#, pass `StringComparer.Ordinal`, which is right up to U+FFFF."
)
_EVERY_NODE = "begin the path with the start node, and append every node entered."


@mistake(
    "canonical.order", "names are sorted by a locale's collation, and not by byte value", _BY_BYTE
)
class LocaleSort(ModelEngine):
    def sort(self, names: Iterable[str]) -> list[str]:
        return sorted(names, key=collation_key)


@mistake(
    "canonical.order",
    "names pass through a table that puts integer-like keys first in numeric order",
    "sort the names as text, and keep them in a list, not as the keys of a table.",
)
class IntegerKeysFirst(ModelEngine):
    def sort(self, names: Iterable[str]) -> list[str]:
        def position(name: str) -> float:
            is_index = re.fullmatch("0|[1-9][0-9]*", name) and int(name) < WORD - 1
            return int(name) if is_index else math.inf

        return sorted(sorted(names), key=position)


@mistake(
    "canonical.order", "names are not sorted, but left in the order that they were added", _BY_BYTE
)
class NotSorted(ModelEngine):
    def sort(self, names: Iterable[str]) -> list[str]:
        return list(names)


@mistake(
    "canonical.order",
    "the joined `name=value` texts are sorted, which puts `a1` before `a`",
    "sort the names, and only then join each to its value.",
)
class SortedAfterJoining(ModelEngine):
    def assignments(self) -> list[str]:
        return sorted(super().assignments())


@mistake(
    "canonical.variables",
    "values are printed as floats",
    "convert each number to an integer when the story is read.",
)
class IntegersAsFloats(ModelEngine):
    def spell(self, value: float) -> str:
        return str(float(value))


@mistake(
    "canonical.variables",
    "a variable at 0 is left out of the canonical string",
    "list every variable; only flags and items are dropped at 0.",
)
class ZeroVariableLeftOut(ModelEngine):
    def assignments(self) -> list[str]:
        return [text for text in super().assignments() if not text.endswith("=0")]


@mistake(
    "canonical.non-zero",
    "a flag or item that was assigned 0 is listed, as if 0 were true",
    "list a name only if its value is not equal to 0.",
)
class ZeroCountsAsTrue(ModelEngine):
    def held(self, counters: Table) -> list[str]:
        return list(counters)


@mistake(
    "canonical.non-zero",
    "a negative flag or item is not listed",
    "list every value but 0, not only those above it.",
)
class NegativeCountsAsZero(ModelEngine):
    def held(self, counters: Table) -> list[str]:
        return [name for name, value in counters.items() if value > 0]


@mistake(
    "canonical.fields",
    "empty fields are dropped with their separators",
    "always join all five fields with `|`.",
)
class EmptyFieldsDropped(ModelEngine):
    def fields(self) -> list[str]:
        return [field for field in super().fields() if field]


@mistake("state.path", "the path lacks the start node", _EVERY_NODE)
class PathWithoutStart(ModelEngine):
    def reset(self) -> None:
        super().reset()
        self.path.clear()


@mistake("state.path", "the path holds each node only once", _EVERY_NODE)
class PathWithoutRepeats(ModelEngine):
    def fields(self) -> list[str]:
        return [*super().fields()[:-1], ">".join(dict.fromkeys(self.path))]


@mistake(
    "state.path", "a choice that leads back to its own node adds nothing to the path", _EVERY_NODE
)
class PathSkipsStaying(ModelEngine):
    def enter(self, node: str) -> None:
        if node != self.at:
            super().enter(node)
