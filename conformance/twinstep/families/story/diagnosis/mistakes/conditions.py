"""Mistakes in conditions, and in what is offered."""

import math
from typing import Any

from ..model import Json, Table
from ..ops import ModelEngine
from .table import mistake

_EQUAL = "test that the value equals the condition's number."


@mistake(
    "state.counters",
    "a flag or item that was never assigned matches nothing, not even 0",
    "read a missing flag or item as 0.",
)
class UnsetCounterIsMissing(ModelEngine):
    def read(self, counters: Table, name: str) -> Any:
        return counters.get(name, math.nan)


@mistake(
    "condition.absent",
    "a choice without a condition is not available",
    "treat a `when` that is absent or `null` as true.",
)
class NoConditionFails(ModelEngine):
    def available(self, choice: Json) -> bool:
        return choice.get("when") is not None and super().available(choice)


@mistake("condition.flag", "a flag condition tests `>=`", _EQUAL)
class FlagAtLeast(ModelEngine):
    def flag_matches(self, held: Any, written: float) -> bool:
        return bool(held >= written)


@mistake("condition.flag", "a flag condition tests only whether the flag is set", _EQUAL)
class FlagAsTruth(ModelEngine):
    def flag_matches(self, held: Any, written: float) -> bool:
        return bool(held) == bool(written)


@mistake("condition.item", "an item condition tests `>=`", _EQUAL)
class ItemAtLeast(ModelEngine):
    def item_matches(self, held: Any, written: float) -> bool:
        return bool(held >= written)


@mistake("condition.aff", "`>=` is judged as `>`", "let `>=` hold when the two are equal.")
class AtLeastAsGreater(ModelEngine):
    def compare(self, value: int, op: str, bound: int) -> bool:
        return value > bound if op == ">=" else super().compare(value, op, bound)


@mistake("condition.aff", "`<` is judged as `<=`", "let `<` fail when the two are equal.")
class LessAsAtMost(ModelEngine):
    def compare(self, value: int, op: str, bound: int) -> bool:
        return value <= bound if op == "<" else super().compare(value, op, bound)


@mistake(
    "condition.aff",
    "a condition's number is clamped to 0..100",
    "compare with the number as it is written.",
)
class ThresholdClamped(ModelEngine):
    def compare(self, value: int, op: str, bound: int) -> bool:
        return super().compare(value, op, min(max(bound, 0), 100))


@mistake("condition.and", "`and` holds when either operand does", "require both operands.")
class AndAsOr(ModelEngine):
    def both(self, a: bool, b: bool) -> bool:
        return a or b


@mistake(
    "condition.or",
    "`or` fails when both operands hold",
    "let `or` hold when either operand does, or both.",
)
class ExclusiveOr(ModelEngine):
    def either(self, a: bool, b: bool) -> bool:
        return a != b


@mistake("condition.not", "`not` gives its operand unchanged", "negate the operand.")
class NotIgnored(ModelEngine):
    def negate(self, a: bool) -> bool:
        return a


@mistake(
    "offer.order",
    "choices are offered in the order of their ids",
    "keep a node's choices in a list, in file order.",
)
class OffersSorted(ModelEngine):
    def offered(self) -> list[Json]:
        return sorted(super().offered(), key=lambda choice: choice["id"])


@mistake(
    "offer.ending",
    "an ending offers the choices that it lists",
    "offer nothing at a node that has an ending.",
)
class EndingOffersChoices(ModelEngine):
    def offered(self) -> list[Json]:
        return list(filter(self.available, self.listed()))


@mistake(
    "offer.ending",
    'an `ending` of "" counts as an ending',
    "test that the ending is a non-empty string.",
)
class EmptyEndingEnds(ModelEngine):
    def has_ended(self) -> bool:
        return self.node().get("ending") is not None
