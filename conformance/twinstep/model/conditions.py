"""The conditions that must make no difference to an engine's answers, one class for each.

A condition says what it needs of an engine, how its play starts, what happens between steps, how
it narrows, and how it reads. Findings and regression files store it, in the form that
`docs/reference/regressions.md` gives. To add one, subclass `Condition`, list it in
`StoredCondition`, and try it in `self_checks/plans.py`.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Annotated, ClassVar, Literal, NamedTuple, Self

from msgspec import Meta, Struct
from msgspec.structs import replace

from ..spans import span_sizes, without_spans
from ..text import shared_length
from .checksums import Checksum, SaveEdit
from .runs import EVERY_STEP, FINAL_ONLY, MAX_PICK, MAX_STEPS, DrawWrong, Instruction, Mode, Run

MAX_ROLLBACK = 1_000
REPEATABLE = "play.repeatable"
SHOWN_RUNS = 5
# The first variable that shows a failure alone is named. LC_ALL overrides what a rerun has set.
VARIABLES = ("LC_ALL", "LANG", "LANGUAGE", "TZ")

Count = Annotated[int, Meta(ge=0, le=MAX_STEPS)]
Moves = tuple[str | Annotated[int, Meta(ge=0, le=MAX_PICK)], ...]
# A regression file may set no other variable, unless the user names it with `--vary`.
Setting = Annotated[str, Meta(pattern=r"^(LANG|LANGUAGE|LC_ALL|TZ)=[ -~]*$")]
Variable = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*=[^\x00]*$")]
Trait = Literal["cores", "memory", "date", "listing"]
MACHINE_TRAITS: dict[Trait, str] = {
    "cores": "one core",
    "memory": "other bytes in fresh memory",
    "date": "a later date",
    "listing": "folders listed backwards",
}
Need = Literal["restart", "saves", "execute", "exports"]

OBSERVE, RESUME, SAVE, RESTORE = ("observe",), ("resume",), ("save", 0), ("restore", 0)


class Stretch(NamedTuple):
    """One sequence of moves in a run or its condition, which can be shrunk by itself."""

    after: Run
    """What has been played when it begins."""
    moves: Run
    replaced: Callable[[Sequence[str]], tuple["Condition | None", Run]]
    """Gives the condition and the run with these choices in its place."""


class Condition(
    Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, tag_field="name"
):
    """The members of all conditions. By default, a run is simply played a second time."""

    earlier: tuple[Run, ...] = ()
    settings: tuple[Setting, ...] = ()
    usual: tuple[Setting, ...] = ()
    installed: bool = False
    steps: tuple[Count, Count] | None = None
    every: Count = 0
    depth: Annotated[int, Meta(ge=0, le=MAX_ROLLBACK)] = 0
    wrong: tuple[Moves, ...] = ()
    shown: tuple[Count, Count] | None = None
    machine: tuple[Trait, ...] = ()
    variables: tuple[Variable, ...] = ()

    occasion: ClassVar[str] = ""
    rule: ClassVar[str] = REPEATABLE
    fix: ClassVar[str] = (
        "look for a clock, randomness that does not come from the seed, an order that follows"
        " addresses or hashes, a race between threads, or the garbage collector."
    )
    starts_with: ClassVar[Literal["nothing", "load", "process"]] = "nothing"
    needs: ClassVar[tuple[Need, ...]] = ()
    one_of: ClassVar[tuple[str, ...]] = ()
    """Members of which one must be given, or the condition would do nothing and never fail."""
    deliberate: ClassVar[bool] = False
    """Whether it changes something on purpose, and so is more than a repeat."""
    regression_version: ClassVar[int] = 2
    """The first version of regression files that can hold it."""

    def __post_init__(self) -> None:
        if self.one_of and not any(getattr(self, member) for member in self.one_of):
            raise ValueError(f"{self.name} needs {' or '.join(self.one_of)}")
        for member in ("machine", "variables"):
            if getattr(self, member) and self.name != member:
                raise ValueError(f"{self.name} takes no {member}")
        if self.steps and self.steps[0] > self.steps[1]:
            raise ValueError("the first of its steps is after the last")

    @property
    def name(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def can_judge(self) -> bool:
        """Whether its failure showed often enough that a fix can be told from luck."""
        return self.shown is None or self.shown[0] >= 2

    def but(self, **changes: object) -> Self:
        return replace(self, **changes)

    def when(self) -> str:
        """Give the occasion with its particulars, to end a sentence with."""
        return self.occasion

    def fix_for(self, field: str | None) -> str:
        """Say what to look for, where this field differs first."""
        return self.fix

    def mode(self) -> Mode:
        return EVERY_STEP

    def extra_steps(self, run: Run) -> int:
        """Count the steps that are played besides those of the run."""
        return sum(other.length() + 1 for other in self.earlier)

    def narrower(self, run: Run, draw: DrawWrong) -> Iterator[Self]:
        """Give conditions that do less than this one, the boldest cut first."""
        return iter(())

    def stretches(self, run: Run) -> Iterator[Stretch]:
        yield Stretch(run.prefix(0), run, lambda choices: (self, Run(choices, seed=run.seed)))

    def particulars(self, show: Callable[[Run], str]) -> Iterator[str]:
        """Give the lines that a finding adds about this condition."""
        return iter(())


class SameLoad(Condition, frozen=True, tag="same-load"):
    occasion = "in the same load"


class FinalState(Condition, frozen=True, tag="final-state"):
    occasion = "for its final state alone"
    fix = "reporting a step must not change the game."

    def mode(self) -> Mode:
        return FINAL_ONLY


class FreshLoad(Condition, frozen=True, tag="fresh-load"):
    occasion = "after loading the program again"
    starts_with = "load"


class FreshProcess(Condition, frozen=True, tag="fresh-process"):
    occasion = "in a fresh process"
    starts_with, needs = "process", ("restart",)


class AfterRuns(Condition, frozen=True, tag="after-runs"):
    occasion = "after other runs"
    fix = "look for state that `reset` leaves behind, such as a static counter, a pool or a cache."
    starts_with, needs, one_of = "process", ("restart",), ("earlier",)

    def narrower(self, run: Run, draw: DrawWrong) -> Iterator[Self]:
        return (self.but(earlier=(*fewer,)) for fewer in without_spans(self.earlier) if fewer)

    def stretches(self, run: Run) -> Iterator[Stretch]:
        def replaced(number: int, choices: Sequence[str]) -> tuple[Condition, Run]:
            earlier = [*self.earlier]
            earlier[number] = Run(choices, seed=earlier[number].seed)
            return self.but(earlier=(*earlier,)), run

        yield from Condition.stretches(self, run)
        for number, other in enumerate(self.earlier):
            yield Stretch(other.prefix(0), other, partial(replaced, number))

    def particulars(self, show: Callable[[Run], str]) -> Iterator[str]:
        yield from (f"the earlier run: {show(run)}" for run in self.earlier[:SHOWN_RUNS])
        if more := self.earlier[SHOWN_RUNS:]:
            yield f"and {len(more):,} more earlier runs"


class OtherSettings(Condition, frozen=True, tag="settings"):
    occasion = "under other locales and time zones"
    fix = "look for text that is parsed, cased, sorted or looked up by locale, and for local time."
    starts_with, needs, one_of, deliberate = "process", ("restart",), ("settings",), True

    def when(self) -> str:
        return f"with {' '.join(self.settings)}"

    def narrower(self, run: Run, draw: DrawWrong) -> Iterator[Self]:
        environment = environment_of(self.settings)
        for name in VARIABLES:
            if name in environment:
                yield self.but(settings=(f"{name}={environment[name]}",))


class OtherMachine(Condition, frozen=True, tag="machine"):
    occasion = "as on another machine"
    starts_with, needs, one_of, deliberate = "process", ("restart",), ("machine",), True
    regression_version = 3

    def when(self) -> str:
        return f"with {', '.join(MACHINE_TRAITS[trait] for trait in self.machine)}"

    def fix_for(self, field: str | None) -> str:
        causes = {
            "cores": "work that is shared out by the number of cores",
            "memory": "memory that is read before it is written",
            "date": "logic that reads today's date or the clock",
            "listing": "files that are loaded in the order in which they are listed",
        }
        return f"look for {', or '.join(causes[trait] for trait in self.machine)}."

    def narrower(self, run: Run, draw: DrawWrong) -> Iterator[Self]:
        return (self.but(machine=(*fewer,)) for fewer in without_spans(self.machine) if fewer)


class OtherVariables(Condition, frozen=True, tag="variables"):
    occasion = "with the variables of --vary"
    fix = "look for game logic that reads what differs between players, such as the local seat."
    starts_with, needs, one_of, deliberate = "process", ("restart",), ("variables",), True
    regression_version = 3

    def when(self) -> str:
        return f"with {' '.join(self.variables)}"


class Interruption(Condition, frozen=True):
    """A condition that acts between steps: at its `steps`, or without them at every step."""

    deliberate = True
    action: ClassVar[str] = "saved"

    def mode(self) -> Mode:
        return Mode(interruption=self)

    def applies_at(self, step: int) -> bool:
        return self.steps is None or self.steps[0] <= step <= self.steps[1]

    def observes(self, step: int, last: int) -> bool:
        return True

    def instructions(self, step: int, run: Run, draw: DrawWrong) -> Iterator[Instruction]:
        """Give what the engine does between the move to this step and observing it."""
        return iter(())

    def span(self, run: Run) -> range:
        first, last = self.steps or (0, run.length())
        return range(first, min(last, run.length()) + 1)

    def narrower(self, run: Run, draw: DrawWrong) -> Iterator[Self]:
        """Keep the last few steps, since the run ends where it fails; then trim either end."""
        span = self.span(run)
        sizes = span_sizes(len(span))[1:]
        for part in (
            *(span[-size:] for size in reversed(sizes)),
            *(span[size:] for size in sizes),
            *(span[:size] for size in reversed(sizes)),
            *(span[:-size] for size in sizes),
            span,
        ):
            if part:
                yield self.but(steps=(part[0], part[-1]))

    def stretches(self, run: Run) -> Iterator[Stretch]:
        if self.steps is None:
            yield from Condition.stretches(self, run)
            return
        first, last = self.steps
        before, rest = run.prefix(first), run.between(first, None)

        def with_before(choices: Sequence[str]) -> tuple[Condition, Run]:
            moved = self.but(steps=(len(choices), len(choices) + last - first))
            return moved, Run([*choices, *rest.choices], seed=run.seed)

        def with_rest(choices: Sequence[str]) -> tuple[Condition, Run]:
            return self, Run([*before.choices, *choices], seed=run.seed)

        yield Stretch(run.prefix(0), before, with_before)
        yield Stretch(before, rest, with_rest)

    def particulars(self, show: Callable[[Run], str]) -> Iterator[str]:
        if self.steps:
            first, last = self.steps
            where = f"step {first}" if first == last else f"each step from {first} to {last}"
            yield f"{self.action} at {where}"


class Unobserved(Interruption, frozen=True, tag="unobserved"):
    occasion = "when it is observed only now and then"
    rule = "execute.observe-changes-nothing"
    fix = (
        "look for what `observe` changes, such as a random draw, a lazy update or a drained queue."
    )
    needs, action = ("execute",), "not observed"

    def observes(self, step: int, last: int) -> bool:
        if step == last or not self.applies_at(step):
            return True
        return bool(self.every) and (step + 1) % self.every == 0

    def narrower(self, run: Run, draw: DrawWrong) -> Iterator[Self]:
        yield self.but(every=0)
        yield from Interruption.narrower(self, run, draw)

    def particulars(self, show: Callable[[Run], str]) -> Iterator[str]:
        yield from Interruption.particulars(self, show)
        if self.every:
            yield f"observed once in {self.every} steps"


class ObservedTwice(Interruption, frozen=True, tag="observed-twice"):
    occasion = "when a step is observed twice"
    rule, needs, action = Unobserved.rule, ("execute",), "observed twice"
    fix = "look for what `observe` changes when no step has passed, as on a screen that is faster."
    regression_version = 3

    def instructions(self, step: int, run: Run, draw: DrawWrong) -> Iterator[Instruction]:
        yield OBSERVE


class Restore(Interruption, frozen=True, tag="restore"):
    occasion = "when it saves and restores its state"
    rule = "play.save-restore"
    fix = "look for state that `save` leaves out, and for caches that `restore` does not rebuild."
    needs = ("saves",)

    def mode(self) -> Mode:
        """The op `play` can restore too, but only at every step."""
        return Mode(interruption=self) if self.steps else Mode(save_restore=True)

    def instructions(self, step: int, run: Run, draw: DrawWrong) -> Iterator[Instruction]:
        yield from (SAVE, ("reset", run.sent_seed()), RESTORE)


class Rollback(Interruption, frozen=True, tag="rollback"):
    occasion = "after a rollback"
    rule = "execute.rollback"
    fix = (
        "`save` must copy all state, and `restore` must replace all of it with a copy. Look for"
        " shared objects, entities that outlive a restore, and id counters outside the save."
    )
    needs, one_of = ("saves", "execute"), ("depth", "wrong")

    def fix_for(self, field: str | None) -> str:
        if field != "output":
            return self.fix
        return (
            "the variables agree so far, and what the game says differs. If it plays a sound or an"
            " effect only once across a rollback, that is right: add --ignore output to this"
            " command, which then checks the rest. If not, `restore` must replace pending output."
        )

    def instructions(self, step: int, run: Run, draw: DrawWrong) -> Iterator[Instruction]:
        # Wrong inputs may end the game, which stops the engine until it is resumed.
        yield from (RESUME, SAVE)
        for moves in draw(step, self.depth) if self.depth else self.wrong:
            for move in moves:
                yield from (OBSERVE, ("take" if isinstance(move, str) else "pick", move))
            # A game saves its predicted frames too, and that must leave older saves whole.
            yield from (RESUME, ("save", 1), RESTORE)

    def extra_steps(self, run: Run) -> int:
        return len(self.span(run)) * (self.depth + sum(map(len, self.wrong)))

    def narrower(self, run: Run, draw: DrawWrong) -> Iterator[Self]:
        yield from Interruption.narrower(self, run, draw)
        if self.depth and self.steps:
            yield self.but(depth=0, wrong=(*map(tuple, draw(self.steps[0], self.depth)),))
        yield from (self.but(wrong=(*fewer,)) for fewer in without_spans(self.wrong) if fewer)

    def stretches(self, run: Run) -> Iterator[Stretch]:
        def replaced(number: int, choices: Sequence[str]) -> tuple[Condition, Run]:
            wrong = [*self.wrong]
            wrong[number] = (*choices,)
            return self.but(wrong=(*wrong,)), run

        yield from Interruption.stretches(self, run)
        saved = run.prefix(self.steps[0] if self.steps else 0)
        for number, moves in enumerate(self.wrong):
            yield Stretch(saved, _as_run(moves), partial(replaced, number))

    def particulars(self, show: Callable[[Run], str]) -> Iterator[str]:
        yield from Interruption.particulars(self, show)
        if self.depth:
            yield f"wrong inputs: up to {self.depth} random ones, before each of two restores"
        yield from (f"wrong inputs: {show(_as_run(moves))}; then restored" for moves in self.wrong)


class Join(Interruption, frozen=True, tag="join"):
    """The engine's script moves to another process at the first of the steps."""

    occasion = "when a fresh process joins from its save"
    rule = "execute.join"
    fix = "look for state outside the game object, such as a table of ids or of interned names."
    needs, one_of = ("restart", "saves", "execute", "exports"), ("steps",)

    def narrower(self, run: Run, draw: DrawWrong) -> Iterator[Self]:
        yield self.but(steps=(run.length(), run.length()))


class AboutChecksum(Condition, frozen=True):
    """A condition that judges the game's checksum at the run's end, and compares no plays."""

    checksum: Checksum = Checksum("checksum")

    occasion = "for its checksum"
    regression_version = 3


class StoredChecksum(AboutChecksum, frozen=True, tag="stored-checksum"):
    stored: int | str = 0

    rule = "checksum.stored"
    fix = (
        "the rules, the canonical string or the hash differ from the player's, so this replay no"
        " longer plays. Undo the change, or keep the old behaviour for old replays."
    )


class TwoStates(AboutChecksum, frozen=True):
    """The second state is that in which `other` ends, or else the run's own after `edit`."""

    other: Run = Run()
    edit: SaveEdit | None = None

    def extra_steps(self, run: Run) -> int:
        return 0  # A cost counts two plays already.

    def stretches(self, run: Run) -> Iterator[Stretch]:
        """Give the start that both runs share, and then the rest of each."""
        if self.edit:
            yield from Condition.stretches(self, run)
            return
        other, shared = self.other, shared_length(run.choices, self.other.choices)
        parts = [run.choices[:shared], run.choices[shared:], other.choices[shared:]]

        def replaced(number: int, choices: Sequence[str]) -> tuple[Condition, Run]:
            start, ours, theirs = (choices if n == number else p for n, p in enumerate(parts))
            condition = self.but(other=Run([*start, *theirs], seed=other.seed))
            return condition, Run([*start, *ours], seed=run.seed)

        for number, before in enumerate((run.prefix(0), run.prefix(shared), other.prefix(shared))):
            yield Stretch(before, Run(parts[number], seed=before.seed), partial(replaced, number))

    def particulars(self, show: Callable[[Run], str]) -> Iterator[str]:
        if self.edit:
            yield f"the other state is restored from this one's save, with the edit {self.edit}"
        else:
            yield f"the other run: {show(self.other)}"


class SameChecksum(TwoStates, frozen=True, tag="same-checksum"):
    rule = "checksum.covers-state"
    fix = (
        "hash each of these fields whole, with separators, in one hash and not in a sum or XOR of"
        " several. If a field is skipped on purpose, list it in `leaves_out` under [checksum]."
    )


class LateChecksum(TwoStates, frozen=True, tag="late-checksum"):
    """Two states have one checksum, in a game that gives the checksum of an earlier step."""

    rule = "checksum.up-to-date"
    fix = (
        "compute the checksum after the step has changed the state. Report null at a step for which"
        " the game computes none."
    )


class SameState(TwoStates, frozen=True, tag="same-state"):
    rule = "checksum.only-state"
    fix = (
        "take what is local, cosmetic or an order of insertion out of the checksum. If it is real"
        " state, such as the random generator's or a running hash, report it in vars."
    )


StoredCondition = (
    SameLoad
    | FinalState
    | FreshLoad
    | FreshProcess
    | AfterRuns
    | OtherSettings
    | OtherMachine
    | OtherVariables
    | Unobserved
    | ObservedTwice
    | Restore
    | Rollback
    | Join
    | StoredChecksum
    | SameChecksum
    | LateChecksum
    | SameState
)
SELF_CHECK_RULES = {each.rule for each in StoredCondition.__args__}


def environment_of(settings: Sequence[str]) -> dict[str, str]:
    return {name: value for name, _, value in (setting.partition("=") for setting in settings)}


def _as_run(moves: Moves) -> Run:
    choices = [move for move in moves if isinstance(move, str)]
    return Run(choices, [move for move in moves if not isinstance(move, str)])
