"""What is wrong, and when two such things are the same."""

import re
from collections.abc import Sequence
from typing import Any, Literal, Self

from msgspec import UNSET, Struct
from msgspec.structs import asdict, replace

from .conditions import Circumstance
from .divergence import Aftermath, Effect, GroupAtStep, MarkDifference, Pattern
from .runs import PlainStep

Kind = Literal[
    "mismatch", "crash", "timeout", "protocol", "nondeterministic", "unimplemented", "rule"
]
Key = tuple[str | None, ...]
# Up to three words, such as an exception's type. Later ones often hold the run's own values.
START_OF_ERROR = re.compile(r'with the error "engine_error": "?((?:[^\W\d]+ ?){0,3})')


class Cause(Struct, frozen=True):
    """A mistake that reproduces an engine's wrong answer."""

    mistake: str
    rule: str
    description: str
    fix: str


class Finding(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One thing that is wrong. `docs/reference/reports.md` describes the members."""

    engine: str
    kind: Kind
    message: str
    case: str | None = None
    rung: str | None = None
    rule: str | None = None
    cause: str | None = None
    mistake: str | None = None
    fix: str | None = None
    program: str | None = None
    run: int | None = None
    seed: int | None = None
    choices: list[str] | None = None
    labels: dict[str, str] | None = None
    """How each of the choices is shown, for an engine that does not list its choices."""
    picks: list[int] | None = None
    condition: Circumstance | None = None
    """What the run must be played under for the engine to differ from its own plain play."""
    step: int | None = None
    function: str | None = None
    call: str | None = None
    """For functions: the call at `step`, as source code would have it."""
    outcomes: dict[str, str] | None = None
    """What that call did on each engine, in words."""
    field: str | None = None
    group: str | None = None
    """The fields that count as one with `field`, if there are others: `vars.bodies[*].v`."""
    # UNSET where nothing was compared; None where one side lacks the field.
    expected: Any = UNSET
    actual: Any = UNSET
    reference: str | None = None
    first_step: int | None = None
    expected_steps: list[PlainStep] | None = None
    actual_steps: list[PlainStep] | None = None
    tolerated: dict[str, list[int]] | None = None
    """By field, which of those steps differ only as a tolerance allows."""
    pattern: Pattern | None = None
    """How the two sides' values are related, if one relation fits all that was examined."""
    hint: str | None = None
    """The pattern as a sentence: what was seen, and where to look."""
    differences: list[GroupAtStep] | None = None
    """Every group of fields that differs at `step`, the group of `field` first."""
    aftermath: Aftermath | None = None
    agreement: list[list[str]] | None = None
    """With three sources or more: those that agree with one another, the largest set first."""
    mark: MarkDifference | None = None
    effect: Effect | None = None
    """Set if the run was shrunk to `mark`. The rerun and a regression case play this instead."""
    advice: str | None = None
    """What to report or mark, so that twinstep can get nearer to the cause."""
    detail: str | None = None
    stderr: str | None = None
    occurrences: int = 1
    symptom: str | None = None
    reproduce: str | None = None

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
        )

    def as_the_state_shows_it(self) -> Self:
        """With a run that fails for as long as the bug is there, with or without marks."""
        return self.but(**asdict(self.effect)) if self.effect else self

    def key(self, across_programs: bool = False) -> Key:
        """Findings with one key are the same failure. Nothing else decides that.

        `across_programs` is for generated programs: it leaves out the program and the names in it.
        """
        # One mistake, or one engine that does not repeat itself, shows in many fields.
        field = (
            None if self.mistake or self.kind == "nondeterministic" else self.group or self.field
        )
        if self.function:  # Its kinds of failure are told apart once each has a case and a call.
            field = self.call if self.named_case else self.function
        elif self.kind == "crash" and (error := START_OF_ERROR.search(self.message)):
            field = error[1]
        program = self.program
        if across_programs:
            program, field = None, field and ".".join(field.split(".")[:2])
        return self.engine, self.kind, program, self.named_case, self.rule, self.mistake, field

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
