"""Mistakes in conditions, and in what is offered."""

import math
from typing import Any

from ..model import Table
from ..ops import Engine
from ..story import Json
from .table import mistake

_EQUAL = "test that the value equals the condition's number."


@mistake(
    "unset-counter-is-missing",
    "state.counters",
    "a flag or item that was never assigned matches nothing, not even 0",
    "read a missing flag or item as 0.",
)
class UnsetCounterIsMissing(Engine):
    def read(self, counters: Table, name: str) -> Any:
        return counters.get(name, math.nan)


@mistake(
    "no-condition-fails",
    "condition.absent",
    "a choice without a condition is not available",
    "treat a `when` that is absent or `null` as true.",
)
class NoConditionFails(Engine):
    def available(self, choice: Json) -> bool:
        return choice.get("when") is not None and super().available(choice)


@mistake("flag-at-least", "condition.flag", "a flag condition tests `>=`", _EQUAL)
class FlagAtLeast(Engine):
    def flag_matches(self, held: Any, written: float) -> bool:
        return bool(held >= written)


@mistake(
    "flag-as-truth", "condition.flag", "a flag condition tests only whether the flag is set", _EQUAL
)
class FlagAsTruth(Engine):
    def flag_matches(self, held: Any, written: float) -> bool:
        return bool(held) == bool(written)


@mistake("item-at-least", "condition.item", "an item condition tests `>=`", _EQUAL)
class ItemAtLeast(Engine):
    def item_matches(self, held: Any, written: float) -> bool:
        return bool(held >= written)


@mistake(
    "at-least-as-greater",
    "condition.aff",
    "`>=` is judged as `>`",
    "let `>=` hold when the two are equal.",
)
class AtLeastAsGreater(Engine):
    def compare(self, value: int, op: str, bound: int) -> bool:
        return value > bound if op == ">=" else super().compare(value, op, bound)


@mistake(
    "less-as-at-most",
    "condition.aff",
    "`<` is judged as `<=`",
    "let `<` fail when the two are equal.",
)
class LessAsAtMost(Engine):
    def compare(self, value: int, op: str, bound: int) -> bool:
        return value <= bound if op == "<" else super().compare(value, op, bound)


@mistake(
    "threshold-clamped",
    "condition.aff",
    "a condition's number is clamped to 0..100",
    "compare with the number as it is written.",
)
class ThresholdClamped(Engine):
    def compare(self, value: int, op: str, bound: int) -> bool:
        return super().compare(value, op, min(max(bound, 0), 100))


@mistake(
    "and-as-or", "condition.and", "`and` holds when either operand does", "require both operands."
)
class AndAsOr(Engine):
    def both(self, a: bool, b: bool) -> bool:
        return a or b


@mistake(
    "exclusive-or",
    "condition.or",
    "`or` fails when both operands hold",
    "let `or` hold when either operand does, or both.",
)
class ExclusiveOr(Engine):
    def either(self, a: bool, b: bool) -> bool:
        return a != b


@mistake("not-ignored", "condition.not", "`not` gives its operand unchanged", "negate the operand.")
class NotIgnored(Engine):
    def negate(self, a: bool) -> bool:
        return a


@mistake(
    "offers-sorted",
    "offer.order",
    "choices are offered in the order of their ids",
    "keep a node's choices in a list, in file order.",
)
class OffersSorted(Engine):
    def offered(self) -> list[Json]:
        return sorted(super().offered(), key=lambda choice: choice["id"])


@mistake(
    "ending-offers-choices",
    "offer.ending",
    "an ending offers the choices that it lists",
    "offer nothing at a node that has an ending.",
)
class EndingOffersChoices(Engine):
    def offered(self) -> list[Json]:
        return list(filter(self.available, self.listed()))


@mistake(
    "empty-ending-ends",
    "offer.ending",
    'an `ending` of "" counts as an ending',
    "test that the ending is a non-empty string.",
)
class EmptyEndingEnds(Engine):
    def has_ended(self) -> bool:
        return self.node().get("ending") is not None
