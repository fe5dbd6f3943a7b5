"""Mistakes in reading a story, and in its initial state."""

import math
from typing import Any

from ..model import Json, Table
from ..ops import ModelEngine
from .table import mistake

_INTEGERS = "convert each number to an integer when the story is read."
_BOOLEANS = "convert `true` to 1 and `false` to 0 when the story is read."
_MAP = "keep names in a table that has no built-in keys (in JavaScript, a `Map`)."
_INHERITED = {
    "__proto__",
    "__defineGetter__",
    "__defineSetter__",
    "__lookupGetter__",
    "__lookupSetter__",
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
}


@mistake("story.numbers", "an `init` spelled like 5.0 stays a float", _INTEGERS)
class FloatInitKept(ModelEngine):
    def initial_value(self, written: float) -> float:
        return written


@mistake("story.numbers", "an `add` spelled like 1.0 turns its variable into a float", _INTEGERS)
class FloatAddKept(ModelEngine):
    def add(self, value: float, written: float) -> float:
        return value + written


@mistake(
    "story.booleans", "an assigned `true` is stored as a boolean, which no number equals", _BOOLEANS
)
class TrueIsNotOne(ModelEngine):
    def counter_value(self, written: float) -> int:
        return True if written is True else int(written)

    def matches(self, held: Any, written: float) -> bool:
        return held is not True and super().matches(held, written)


@mistake("story.booleans", "a condition's `true` or `false` equals no number", _BOOLEANS)
class BooleanConditionFails(ModelEngine):
    def matches(self, held: Any, written: float) -> bool:
        return not isinstance(written, bool) and super().matches(held, written)


@mistake("story.names", "an effect on the name `__proto__` is lost", _MAP)
class ProtoIsLost(ModelEngine):
    def amounts(self, choice: Json, kind: str) -> list[tuple[str, float]]:
        return [pair for pair in super().amounts(choice, kind) if pair[0] != "__proto__"]


@mistake("story.names", "the variable `__proto__` is lost", _MAP)
class ProtoVariableIsLost(ModelEngine):
    def variable_characters(self) -> list[Json]:
        return [each for each in super().variable_characters() if each["id"] != "__proto__"]


@mistake(
    "story.names",
    "an unset name such as `constructor` finds a member that every object inherits",
    _MAP,
)
class InheritedNamesAreSet(ModelEngine):
    def read(self, counters: Table, name: str) -> Any:
        return counters.get(name, math.nan if name in _INHERITED else 0)


@mistake(
    "story.optional",
    'an ending of `null` becomes the text "null"',
    "treat `null` like an absent member.",
)
class NullEndingAsText(ModelEngine):
    def ending(self) -> str:
        return "null" if self.node().get("ending", "") is None else super().ending()


@mistake(
    "story.text", "white space is trimmed from endings", "keep an ending exactly as JSON gives it."
)
class EndingTrimmed(ModelEngine):
    def ending(self) -> str:
        return super().ending().strip()


@mistake(
    "story.name-list",
    "a name list that is an object loses the keys whose values are false, 0 or null",
    "take all of the object's keys, and ignore its values.",
)
class NameListValuesUsed(ModelEngine):
    def names(self, name_list: list[str] | Json) -> list[str]:
        if isinstance(name_list, list):
            return name_list
        return [name for name, value in name_list.items() if value not in (0, None, "")]


@mistake(
    "story.namespaces",
    "flags and items share one table",
    "keep a table each for variables, flags and items.",
)
class FlagsAndItemsShared(ModelEngine):
    def reset(self) -> None:
        super().reset()
        self.items = self.flags


@mistake(
    "state.start",
    "play begins at the first node of `dialogue`",
    "begin at the node that `meta.start` names.",
)
class StartsAtFirstNode(ModelEngine):
    def start(self) -> str:
        return next(iter(self.story.nodes))


@mistake(
    "state.variables",
    "every character that has an affinity becomes a variable",
    "make variables only of the names in `state.vars`.",
)
class EveryCharacterIsAVariable(ModelEngine):
    def variable_characters(self) -> list[Json]:
        return list(filter(_has_whole_init, self.story.file["characters"]))


def _has_whole_init(character: Json) -> bool:
    match character:
        case {"affinity": {"init": int(init) | float(init)}} if not isinstance(init, bool):
            return init % 1 == 0
    return False
