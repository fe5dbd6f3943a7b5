"""What must make no difference to an engine's answers."""

from typing import Annotated, Literal, Self

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from .runs import EVERY_STEP, MAX_PICK, MAX_STEPS, Mode, Run

MAX_ROLLBACK = 1_000

Name = Literal[
    "same-load",
    "final-state",
    "fresh-load",
    "fresh-process",
    "after-runs",
    "settings",
    "unobserved",
    "restore",
    "rollback",
    "join",
]
Count = Annotated[int, Meta(ge=0, le=MAX_STEPS)]
Pick = Annotated[int, Meta(ge=0, le=MAX_PICK)]
# These four alone, since a regression file must not be able to set any other variable.
Setting = Annotated[str, Meta(pattern=r"^(LANG|LANGUAGE|LC_ALL|TZ)=[ -~]*$")]


class Circumstance(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A condition as findings, regression files and `replay --condition` spell it.

    `docs/reference/regressions.md` describes the members.
    """

    name: Name
    earlier: tuple[Run, ...] = ()
    settings: tuple[Setting, ...] = ()
    usual: tuple[Setting, ...] = ()
    installed: bool = False
    steps: tuple[Count, Count] | None = None
    every: Count = 0
    depth: Annotated[int, Meta(ge=0, le=MAX_ROLLBACK)] = 0
    wrong: tuple[tuple[str | Pick, ...], ...] = ()
    shown: tuple[Count, Count] | None = None

    def __post_init__(self) -> None:
        """Refuse one that would do nothing, and so could never fail."""
        needs = {
            "after-runs": ("earlier", self.earlier),
            "settings": ("settings", self.settings),
            "rollback": ("depth or wrong", self.depth or self.wrong),
            "join": ("steps", self.steps),
        }
        members, given = needs.get(self.name, ("", True))
        if not given:
            raise ValueError(f"{self.name} needs {members}")
        if self.steps and self.steps[0] > self.steps[1]:
            raise ValueError("the first of its steps is after the last")

    def but(self, **changes: object) -> Self:
        return replace(self, **changes)

    def applies_at(self, step: int) -> bool:
        return self.steps is None or self.steps[0] <= step <= self.steps[1]

    def observes(self, step: int, last: int) -> bool:
        if self.name != "unobserved" or step == last or not self.applies_at(step):
            return True
        return bool(self.every) and (step + 1) % self.every == 0


class InterruptedMode(Mode, frozen=True, kw_only=True):
    """Play with saves, restores or unobserved steps, for which an engine needs `execute`."""

    circumstance: Circumstance


class Condition(Struct, frozen=True):
    """How to bring about a circumstance."""

    occasion: str
    """The circumstance in words, such as "in a fresh process"."""
    mode: Mode = EVERY_STEP
    fresh: Literal["nothing", "load", "process"] = "nothing"
    environment: dict[str, str] = {}
    """Added for a fresh process."""
    part: slice = field(default_factory=lambda: slice(None))
    """Which of the runs are played, and in what order."""
    circumstance: Circumstance = Circumstance("same-load")
