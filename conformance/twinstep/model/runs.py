"""What is asked of an engine and what it answers, as `spec/protocol.md` defines them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import force_setattr

MAX_SAFE_INTEGER = 2**53 - 1
MAX_PICK = 2**31 - 1
MAX_SEED = 2147483646
DEFAULT_SEED = 20261016
DEFAULT_MAX_STEPS = 200
MAX_STEPS = 1_000_000
MAX_PATHS = 1_000_000_000

Value = Annotated[int, Meta(ge=-MAX_SAFE_INTEGER, le=MAX_SAFE_INTEGER)] | str

# So many engines write null for no ending that it must not take the slow, lenient way in.
if TYPE_CHECKING:
    Ending = str
else:
    Ending = str | None

# What an input space draws for a step: a number, or with structured inputs the choice itself.
# Unlike a run's choices, its picks are left untaken without error once the game has ended.
if TYPE_CHECKING:
    Pick = Any
else:
    Pick = int | str


# gc=False: millions of these pass through, and none is ever part of a cycle.
class Run(Struct, frozen=True, omit_defaults=True, gc=False):
    choices: Sequence[str] = ()
    picks: Sequence[Pick] = ()
    seed: int = 1

    def length(self) -> int:
        return len(self.choices) + len(self.picks)

    def prefix(self, length: int) -> "Run":
        return self.between(0, length)

    def between(self, start: int, end: int | None) -> "Run":
        named = len(self.choices)
        picks = self.picks[max(0, start - named) : None if end is None else max(0, end - named)]
        return Run(self.choices[start:end], picks, self.seed)


class Step(Struct, frozen=True, omit_defaults=True, gc=False):
    """One state of a run."""

    at: str | None = None
    vars: Mapping[str, Value] = {}
    offered: list[str] = []
    output: list[str] = []


class Refusal(Struct, frozen=True, gc=False):
    code: str


class Result(Struct, frozen=True, omit_defaults=True, gc=False):
    steps: Annotated[list[Step], Meta(min_length=1)]
    choices: list[str] = []
    ending: Ending = ""
    canonical: str | None = None
    digest: int | None = None
    error: Refusal | None = None

    def __post_init__(self) -> None:
        if self.ending is None:
            force_setattr(self, "ending", "")

    def first_step(self) -> int:
        """The number of `steps[0]`: 0, unless the result holds its final state alone."""
        return max(0, len(self.choices) + 1 - len(self.steps))


class Mode(Struct, frozen=True):
    """How runs are played."""

    every_step: bool = True
    save_restore: bool = False
    marks: bool = False
    """Whether engines with `execute` record their marks, which `marks_of` then gives."""


EVERY_STEP = Mode()
FINAL_ONLY = Mode(every_step=False)
