"""Mistakes in taking and refusing a choice."""

from functools import cached_property

from ..model import Json, effect
from ..ops import ModelEngine
from .table import mistake

_CLAMP = "after each `add`, set the variable to `min(max(value, 0), 100)`."


@mistake(
    "choice.goto",
    "a choice is looked up among the choices of all nodes",
    "look only among the current node's choices.",
)
class OneTableOfChoices(ModelEngine):
    @cached_property
    def table(self) -> dict[str, Json]:
        """The first choice in the file with each id."""
        nodes = reversed(self.story.nodes.values())
        return {choice["id"]: choice for node in nodes for choice in node.get("choices") or ()}

    def find(self, choice_id: str) -> Json | None:
        return self.table.get(choice_id)


@mistake("effect.set", "`set` adds to the flag", "assign the number.")
class SetAdds(ModelEngine):
    def set_flag(self, name: str, number: int) -> None:
        self.flags[name] = self.flags.get(name, 0) + number


@mistake(
    "effect.set", "a `set` to 0 is skipped", "assign the number whatever it is; 0 clears the flag."
)
class SetSkipsZero(ModelEngine):
    def set_flag(self, name: str, number: int) -> None:
        if number:
            super().set_flag(name, number)


@mistake("state.unclamped", "flags and items are clamped to 0..100", "clamp variables alone.")
class CountersClamped(ModelEngine):
    def counter_value(self, written: float) -> int:
        return min(max(int(written), 0), 100)


@mistake("effect.add", "`add` replaces the variable's value", "add the number to the value.")
class AddAssigns(ModelEngine):
    def add(self, value: float, written: float) -> float:
        return int(written)


@mistake("effect.clamp", "variables are not clamped", _CLAMP)
class NoClamp(ModelEngine):
    def clamp(self, value: float) -> float:
        return value


@mistake("effect.clamp", "variables are not clamped at 0", _CLAMP)
class NoLowerClamp(ModelEngine):
    def clamp(self, value: float) -> float:
        return min(value, 100)


@mistake("effect.clamp", "variables are not clamped at 100", _CLAMP)
class NoUpperClamp(ModelEngine):
    def clamp(self, value: float) -> float:
        return max(value, 0)


@mistake("effect.clamp", "variables are clamped at 99", _CLAMP)
class ClampAt99(ModelEngine):
    def clamp(self, value: float) -> float:
        return min(max(value, 0), 99)


@mistake("effect.grant", "`grant` adds to the item", "assign the number.")
class GrantAdds(ModelEngine):
    def grant(self, name: str, number: int) -> None:
        self.items[name] = self.items.get(name, 0) + number


@mistake("effect.revoke", "`revoke` takes away only one of the item", "assign 0.")
class RevokeTakesOne(ModelEngine):
    def revoke(self, name: str) -> None:
        self.items[name] = max(self.items.get(name, 0) - 1, 0)


@mistake(
    "effect.order",
    "`revoke` is applied before `grant`",
    "apply `set`, `add`, `grant` and `revoke`, in that order.",
)
class RevokeBeforeGrant(ModelEngine):
    def apply(self, choice: Json) -> None:
        super().apply({"effects": {"revoke": effect(choice, "revoke")}})
        super().apply({"effects": {kind: effect(choice, kind) for kind in ("set", "add", "grant")}})


@mistake(
    "refusal.story-ended",
    "the choice is looked up before the test for an ending",
    "refuse with `story_ended` first of all.",
)
class LookupBeforeEnding(ModelEngine):
    def refusal(self, choice: Json | None) -> str | None:
        return "unknown_choice" if choice is None else super().refusal(choice)


@mistake(
    "refusal.unknown-choice",
    "a dead end refuses with `story_ended`",
    "give `story_ended` only at a node that has an ending.",
)
class DeadEndHasEnded(ModelEngine):
    def refusal(self, choice: Json | None) -> str | None:
        return super().refusal(choice) if self.offered() else "story_ended"


@mistake(
    "refusal.unavailable",
    "a choice whose condition fails is called unknown",
    "look among the listed choices, and give `choice_unavailable` if the condition fails.",
)
class UnavailableAsUnknown(ModelEngine):
    def refusal(self, choice: Json | None) -> str | None:
        code = super().refusal(choice)
        return "unknown_choice" if code == "choice_unavailable" else code


@mistake(
    "refusal.unavailable",
    "a choice named by id is taken without judging its condition",
    "judge the condition, and give `choice_unavailable` if it fails.",
)
class ConditionNotChecked(ModelEngine):
    def refusal(self, choice: Json | None) -> str | None:
        code = super().refusal(choice)
        return None if code == "choice_unavailable" else code


@mistake(
    "refusal.no-change",
    "an unavailable choice's effects are applied although it is refused",
    "make every check before you change the state.",
)
class EffectsBeforeRefusal(ModelEngine):
    def refusal(self, choice: Json | None) -> str | None:
        code = super().refusal(choice)
        if choice and code == "choice_unavailable":
            self.apply(choice)
        return code
