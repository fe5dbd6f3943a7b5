"""What is wrong, and when two such things are the same."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

from msgspec import UNSET, Struct
from msgspec.structs import asdict, replace

from ..state import FieldPath, field_of
from .conditions import StoredCondition
from .divergence import (
    Effect,
    FieldValues,
    GroupAtStep,
    LaterDifferences,
    MarkDifference,
    Pattern,
    Place,
)
from .runs import PlainStep

Kind = Literal[
    "mismatch",
    "crash",
    "timeout",
    "protocol",
    "nondeterministic",
    "unimplemented",
    "rule",
    "checksum",
]


class Key(NamedTuple):
    """A failure's identity. It holds no message, so rewording one regroups nothing."""

    places: frozenset[str]
    """The groups of fields that differ first; or else a call, or the type of an exception."""
    blamed: frozenset[str] = frozenset()
    kind: Kind | None = None
    program: str | None = None
    case: str | None = None
    rule: str | None = None
    mistake: str | None = None

    def covers(self, other: "Key") -> bool:
        """Tell whether the other is the same bug, and so needs no finding of its own.

        They are alike, and have a place in common if they have any. The other blames no source
        besides, or that source would be in no finding.
        """
        in_common = self.places == other.places or bool(self.places & other.places)
        return self[2:] == other[2:] and in_common and self.blamed >= other.blamed

    def __str__(self) -> str:
        return " ".join(filter(None, [*sorted(self.blamed), *self[2:], *sorted(self.places)]))


class Cause(Struct, frozen=True):
    """A mistake that reproduces an engine's wrong answer."""

    mistake: str
    rule: str
    description: str
    fix: str


class Finding(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One thing that is wrong."""

    engine: str
    """The engine or log that is to blame."""
    kind: Kind
    """The way in which it failed."""
    message: str
    """What it did, as the rest of a sentence that starts with its name."""
    case: str | None = None
    """The case that showed it. With `--runs`, this is the run's file."""
    rung: str | None = None
    """The case's rung. With `--vectors`, this is the function."""
    rule: str | None = None
    """The spec rule, behaviour rule or lint check that is broken."""
    cause: str | None = None
    """The mistake that reproduces the wrong answer, in words."""
    mistake: str | None = None
    """That mistake's stable name."""
    fix: str | None = None
    """What to change, or what to look for."""
    program: str | None = None
    """The program that was played."""
    run: int | None = None
    """The number of the first run that showed it."""
    seed: int | None = None
    """The run seed."""
    choices: list[str] | None = None
    """The run's choices, shrunk where possible."""
    labels: dict[str, str] | None = None
    """How each of the choices is shown, for an engine that does not list its choices."""
    picks: list[int] | None = None
    """Picks to take after `choices`, if choice ids alone do not show the failure."""
    condition: StoredCondition | None = None
    """What the run must be played under for the engine to differ from its own plain play."""
    step: int | None = None
    """The first step that differs. Step 0 is the initial state, and step n follows choice n."""
    function: str | None = None
    """The function that failed, in the family `functions/1`."""
    call: str | None = None
    """The function's call at `step`, as source code would have it."""
    outcomes: dict[str, str] | None = None
    """What that call did on each engine, in words."""
    field: str | None = None
    """What differs: `vars.NAME`, `at`, `offered`, `output`, `choices`, `error`, `ending`,
    `canonical`, `digest` or `load`. It is `marks` if the run was shrunk until only a mark
    differs."""
    group: str | None = None
    """The fields that count as one with `field`, if there are others: `vars.bodies[*].v`."""
    expected: Any = UNSET
    """The reference's value. It is null if that side lacks the field, and left out if nothing was
    compared."""
    actual: Any = UNSET
    """The engine's value, in the same way."""
    reference: str | None = None
    """Who gave `expected`: an engine, the spec, a golden file, or the engine's own plain play."""
    first_step: int | None = None
    """The number of the first of `expected_steps` and `actual_steps`, if some are left out."""
    expected_steps: list[PlainStep] | None = None
    """The reference's steps, to just past the difference."""
    actual_steps: list[PlainStep] | None = None
    """The engine's steps, likewise."""
    tolerated: dict[str, list[int]] | None = None
    """The steps at which each field differs only as a tolerance allows."""
    pattern: Pattern | None = None
    """How the two sides' values are related, if one relation fits all that was examined."""
    hint: str | None = None
    """The pattern as a sentence: what was seen, and where to look."""
    differences: list[GroupAtStep] | None = None
    """Up to 24 groups of fields that differ at `step`, the group of `field` first."""
    row: list[FieldValues] | None = None
    """If `field` is in a list, the same element of up to 40 lists of that length beside it."""
    aftermath: LaterDifferences | None = None
    """What follows: when each group of fields parts, how far, and whether it heals."""
    agreement: list[list[str]] | None = None
    """The sets that agree, among three sources or more. The reference's set is the first. Every
    source in the set of `engine` has failed."""
    mark: MarkDifference | None = None
    """The first mark that differs, with each side's frames."""
    effect: Effect | None = None
    """Where the state differs, if the run was shrunk until only `mark` does. Reruns and regression
    cases play these choices."""
    places: dict[str, list[Place]] | None = None
    """For each of the two engines, up to three lines that may be the cause, the likeliest first."""
    places_certain: bool | None = None
    """Whether the engines first compute different values at the first place of each."""
    advice: str | None = None
    """What to report or mark, so that twinstep can get nearer to the cause."""
    detail: str | None = None
    """More context, as lines of text."""
    exception: str | None = None
    """The type of what the engine threw, if its error starts with one, as `KeyError: 3` does."""
    stderr: str | None = None
    """The head and tail of the engine's standard error."""
    occurrences: int = 1
    """How many runs showed it, or in a `diff` of functions how many calls."""
    symptom: str | None = None
    """What the failure looked like before shrinking, by which `merge` joins findings."""
    reproduce: str | None = None
    """The command that shows it again."""

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def steps_start_at(self) -> int:
        """The number of the first of `expected_steps` and `actual_steps`."""
        if self.first_step is not None:
            return self.first_step
        longest = max(len(self.expected_steps or ()), len(self.actual_steps or ()))
        return len(self.choices or ()) if longest == 1 else 0  # A lone step is the final state.

    def caused_by(self, cause: Cause) -> Self:
        return self.but(
            mistake=cause.mistake, rule=cause.rule, cause=cause.description, fix=cause.fix
        )

    def turned_round(self) -> Self:
        """The same difference, with the reference to blame."""
        return self.but(
            engine=self.reference,
            reference=self.engine,
            message=f"differs from {self.engine}",
            expected=self.actual,
            actual=self.expected,
            expected_steps=self.actual_steps,
            actual_steps=self.expected_steps,
            row=self.row
            and [FieldValues(each.field, each.actual, each.expected) for each in self.row],
            differences=self.differences and [each.turned_round() for each in self.differences],
        )

    def shown_to_be_wrong(self, source: str | None) -> Self:
        """Blame the reference, if it is the source that a named mistake was found in."""
        if source is None or source != self.reference or self.agreement:
            return self
        return self.turned_round().but(aftermath=None)

    def as_the_state_shows_it(self) -> Self:
        """Give it a run that fails for as long as the bug is there, with or without marks."""
        return self.but(**asdict(self.effect)) if self.effect else self

    def with_detail(self, *lines: str | None) -> Self:
        return self.but(detail="\n".join(filter(None, [self.detail, *lines])) or None)

    def after(self, earlier: Sequence[str]) -> Self:
        """Put these choices before the finding's run, which was only the rest of a longer one."""
        start = len(earlier)
        return self.but(
            step=None if self.step is None else start + self.step,
            first_step=(start + (self.first_step or 0) or None) if self.actual_steps else None,
            choices=[*earlier, *(self.choices or ())],
        )

    def key(self, across_programs: bool = False) -> Key:
        """Give its identity. Nothing else decides that two failures are the same.

        `across_programs` is for generated programs: it leaves out the program and the names in it.
        """
        places = self._places()
        if across_programs:
            paths = map(FieldPath.parse, places)
            places = [field_of(path.root) if path.is_variable else path.name for path in paths]
        program = None if across_programs else self.program
        return Key(
            frozenset(places),
            frozenset(self.blamed),
            self.kind,
            program,
            self.named_case,
            self.rule,
            self.mistake,
        )

    def _places(self) -> list[str]:
        if self.function:  # Its kinds of failure are told apart once each has a case and a call.
            return [(self.named_case and self.call) or self.function]
        if self.mistake or self.kind == "nondeterministic":  # Either shows in many fields.
            return []
        if self.group and self.group.startswith("marks:"):  # A mark is nearer to the cause.
            return [self.group]
        # What is offered or said follows from the variables, whichever bug changed them.
        groups = [each.group for each in self.differences or ()]
        variables = [group for group in groups if FieldPath.parse(group).is_variable]
        return variables or [*filter(None, [self.exception or self.group or self.field])]

    @property
    def run_seed(self) -> int:
        """The seed with which to play its run, also where the family has no use for one."""
        return 1 if self.seed is None else self.seed

    @property
    def blamed(self) -> list[str]:
        """Its engine, and those that give the same wrong answer."""
        return next((each for each in self.agreement or () if self.engine in each), [self.engine])

    @property
    def named_case(self) -> str | None:
        """The case, unless it is only the number of a run."""
        return self.case if self.rung or self.run is None else None


class Aborted(Exception):
    """Ends some work on the spot, with the findings that are not in its record yet."""

    def __init__(self, findings: Sequence[Finding] = ()) -> None:
        super().__init__(*(finding.message for finding in findings))
        self.findings = findings
