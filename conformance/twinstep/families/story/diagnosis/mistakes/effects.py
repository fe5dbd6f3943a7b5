"""Mistakes in taking and refusing a choice."""

from functools import cached_property

from ..ops import Engine
from ..story import Json, effect
from .table import mistake

_CLAMP = "after each `add`, set the variable to `min(max(value, 0), 100)`."


@mistake(
    "one-table-of-choices",
    "choice.goto",
    "a choice is looked up among the choices of all nodes",
    "look only among the current node's choices.",
)
class OneTableOfChoices(Engine):
    @cached_property
    def table(self) -> dict[str, Json]:
        """The first choice in the file with each id."""
        nodes = reversed(self.story.nodes.values())
        return {choice["id"]: choice for node in nodes for choice in node.get("choices") or ()}

    def find(self, choice_id: str) -> Json | None:
        return self.table.get(choice_id)


@mistake("set-adds", "effect.set", "`set` adds to the flag", "assign the number.")
class SetAdds(Engine):
    def set_flag(self, name: str, number: int) -> None:
        self.flags[name] = self.flags.get(name, 0) + number


@mistake(
    "set-skips-zero",
    "effect.set",
    "a `set` to 0 is skipped",
    "assign the number whatever it is; 0 clears the flag.",
)
class SetSkipsZero(Engine):
    def set_flag(self, name: str, number: int) -> None:
        if number:
            super().set_flag(name, number)


@mistake(
    "counters-clamped",
    "state.unclamped",
    "flags and items are clamped to 0..100",
    "clamp variables alone.",
)
class CountersClamped(Engine):
    def counter_value(self, written: float) -> int:
        return min(max(int(written), 0), 100)


@mistake(
    "add-assigns",
    "effect.add",
    "`add` replaces the variable's value",
    "add the number to the value.",
)
class AddAssigns(Engine):
    def add(self, value: float, written: float) -> float:
        return int(written)


@mistake("no-clamp", "effect.clamp", "variables are not clamped", _CLAMP)
class NoClamp(Engine):
    def clamp(self, value: float) -> float:
        return value


@mistake("no-lower-clamp", "effect.clamp", "variables are not clamped at 0", _CLAMP)
class NoLowerClamp(Engine):
    def clamp(self, value: float) -> float:
        return min(value, 100)


@mistake("no-upper-clamp", "effect.clamp", "variables are not clamped at 100", _CLAMP)
class NoUpperClamp(Engine):
    def clamp(self, value: float) -> float:
        return max(value, 0)


@mistake("clamp-at-99", "effect.clamp", "variables are clamped at 99", _CLAMP)
class ClampAt99(Engine):
    def clamp(self, value: float) -> float:
        return min(max(value, 0), 99)


@mistake("grant-adds", "effect.grant", "`grant` adds to the item", "assign the number.")
class GrantAdds(Engine):
    def grant(self, name: str, number: int) -> None:
        self.items[name] = self.items.get(name, 0) + number


@mistake(
    "revoke-takes-one", "effect.revoke", "`revoke` takes away only one of the item", "assign 0."
)
class RevokeTakesOne(Engine):
    def revoke(self, name: str) -> None:
        self.items[name] = max(self.items.get(name, 0) - 1, 0)


@mistake(
    "revoke-before-grant",
    "effect.order",
    "`revoke` is applied before `grant`",
    "apply `set`, `add`, `grant` and `revoke`, in that order.",
)
class RevokeBeforeGrant(Engine):
    def apply(self, choice: Json) -> None:
        super().apply({"effects": {"revoke": effect(choice, "revoke")}})
        super().apply({"effects": {kind: effect(choice, kind) for kind in ("set", "add", "grant")}})


@mistake(
    "lookup-before-ending",
    "refusal.story-ended",
    "the choice is looked up before the test for an ending",
    "refuse with `story_ended` first of all.",
)
class LookupBeforeEnding(Engine):
    def refusal(self, choice: Json | None) -> str | None:
        return "unknown_choice" if choice is None else super().refusal(choice)


@mistake(
    "dead-end-has-ended",
    "refusal.unknown-choice",
    "a dead end refuses with `story_ended`",
    "give `story_ended` only at a node that has an ending.",
)
class DeadEndHasEnded(Engine):
    def refusal(self, choice: Json | None) -> str | None:
        return super().refusal(choice) if self.offered() else "story_ended"


@mistake(
    "unavailable-as-unknown",
    "refusal.unavailable",
    "a choice whose condition fails is called unknown",
    "look among the listed choices, and give `choice_unavailable` if the condition fails.",
)
class UnavailableAsUnknown(Engine):
    def refusal(self, choice: Json | None) -> str | None:
        code = super().refusal(choice)
        return "unknown_choice" if code == "choice_unavailable" else code


@mistake(
    "condition-not-checked",
    "refusal.unavailable",
    "a choice named by id is taken without judging its condition",
    "judge the condition, and give `choice_unavailable` if it fails.",
)
class ConditionNotChecked(Engine):
    def refusal(self, choice: Json | None) -> str | None:
        code = super().refusal(choice)
        return None if code == "choice_unavailable" else code


@mistake(
    "effects-before-refusal",
    "refusal.no-change",
    "an unavailable choice's effects are applied although it is refused",
    "make every check before you change the state.",
)
class EffectsBeforeRefusal(Engine):
    def refusal(self, choice: Json | None) -> str | None:
        code = super().refusal(choice)
        if choice and code == "choice_unavailable":
            self.apply(choice)
        return code
