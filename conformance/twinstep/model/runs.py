"""What is asked of an engine and what it answers, as `spec/protocol.md` defines them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Protocol, cast

from msgspec import Meta, Struct
from msgspec.structs import force_setattr, replace

from ..state import DROPPED, Flat, FlatState, PackedState, State
from ..state import MAX_SAFE_INTEGER as MAX_SAFE_INTEGER
from ..state import Value as Value

MAX_PICK = 2**31 - 1
MAX_SEED = 2147483646
# A recorded run's seed may be any signed or unsigned integer of 64 bits.
MIN_WIDE_SEED, MAX_WIDE_SEED = -(2**63), 2**64 - 1
DEFAULT_SEED = 20261016
DEFAULT_MAX_STEPS = 200
MAX_STEPS = 1_000_000
MAX_PATHS = 1_000_000_000
# About what a mark takes, with its frames.
MARK_BYTES = 600

# msgspec takes no bound beyond a signed 64 bits, so `Engine.require_seed` checks the upper one.
Seed = Annotated[int, Meta(ge=MIN_WIDE_SEED, extra_json_schema={"maximum": MAX_WIDE_SEED})]

# Variables that are read from JSON stay the dictionary that msgspec made, since wrapping millions
# of small ones would cost more than comparing them.
if TYPE_CHECKING:
    Vars = Flat | State
else:
    Vars = Mapping[str, Value]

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

    def sent_seed(self) -> int | str:
        """Give the seed as the protocol spells it. A wide one is text, which no parser rounds."""
        return self.seed if 1 <= self.seed <= MAX_SEED else str(self.seed)

    def prefix(self, length: int) -> "Run":
        return self.between(0, length)

    def between(self, start: int, end: int | None) -> "Run":
        named = len(self.choices)
        picks = self.picks[max(0, start - named) : None if end is None else max(0, end - named)]
        return Run(self.choices[start:end], picks, self.seed)


class Step(Struct, frozen=True, omit_defaults=True, gc=False):
    """One state of a run."""

    at: str | None = None
    vars: Vars = {}
    offered: list[str] = []
    output: list[str] = []

    @property
    def state(self) -> State:
        """The step's variables, in whatever form it holds them."""
        return FlatState(self.vars) if isinstance(self.vars, dict) else self.vars

    def with_vars(self, variables: Flat) -> "PlainStep":
        return PlainStep(self.at, variables, self.offered, self.output)

    def plain(self) -> "PlainStep":
        """The step with a dictionary for `vars`, which decodes the whole of a packed state."""
        if isinstance(self.vars, dict):
            return cast(PlainStep, self)
        return self.with_vars(self.vars.flat())

    def with_digests(self) -> "Step":
        return Step(self.at, self.state.digests(), self.offered, self.output)

    def without_vars(self) -> "Step":
        return Step(self.at, DROPPED, self.offered)


def packed_size(steps: Iterable[Step]) -> int:
    """About how many bytes these steps' packed states take."""
    packed = (step.vars for step in steps if type(step.vars) is PackedState)
    return sum(len(each.text) + MARK_BYTES * len(each.marks) for each in packed)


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

    def step_at(self, number: int) -> Step | None:
        index = number - self.first_step()
        return self.steps[index] if 0 <= index < len(self.steps) else None

    def ending_at(self, number: int) -> str:
        return self.ending if number == len(self.choices) else ""

    def plain(self) -> "PlainResult":
        if type(self.steps[-1].vars) is dict and type(self.steps[0].vars) is dict:
            return cast(PlainResult, self)
        return cast(PlainResult, replace(self, steps=[step.plain() for step in self.steps]))


# Reports and users' rules get steps whose `vars` is a dictionary. Only type checkers tell these
# from the others.
if TYPE_CHECKING:

    class PlainStep(Step, frozen=True):
        vars: Flat = {}

    class PlainResult(Result, frozen=True):
        steps: list[PlainStep]  # type: ignore[assignment]

else:
    PlainStep, PlainResult = Step, Result


Instruction = tuple[Any, ...]
DrawWrong = Callable[[int, int], Sequence[Sequence[str | int]]]
"""Gives random wrong inputs for a step and a depth."""


class BetweenSteps(Protocol):
    """What an engine does between the steps of a run, as an `Interruption` describes it."""

    def applies_at(self, step: int) -> bool: ...

    def observes(self, step: int, last: int) -> bool: ...

    def instructions(self, step: int, run: Run, draw: DrawWrong) -> Iterator[Instruction]: ...


class Mode(Struct, frozen=True):
    """How runs are played."""

    every_step: bool = True
    save_restore: bool = False
    marks: bool = False
    """Whether engines with `execute` record their marks, which each `State` then holds."""
    interruption: BetweenSteps | None = None
    """What engines with `execute` do between steps."""


EVERY_STEP = Mode()
FINAL_ONLY = Mode(every_step=False)
