"""The outcome of a job, which every rendering is made from."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, TypeVar

from msgspec import Struct, field
from msgspec.structs import astuple

from ..errors import JobError
from .findings import Finding
from .pass_evidence import Matched, RunLengths
from .trace import Trace

Outcome = Literal["passed", "failed", "warned", "known", "not_judged", "unsupported"]

NO_CASE = "no case falls in this shard"

T = TypeVar("T")


class Counts(Struct):
    passed: int = 0
    failed: int = 0
    known: int = 0
    not_judged: int = 0
    unsupported: int = 0
    warned: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def count(self, outcome: Outcome) -> None:
        setattr(self, outcome, getattr(self, outcome) + 1)


class Identity(Struct, frozen=True):
    """An engine: the name that the user gave it, and what it says of itself."""

    name: str
    command: list[str]
    hello_name: str | None = None
    version: str | None = None
    family: str | None = None
    ops: list[str] = []
    features: list[str] = []
    written_command: str | None = None
    """As the user wrote it, before any path was filled in. A built-in engine's is its name."""
    directory: str | None = None
    """The folder in which it ran, from which its places' paths start. Null for the current one."""


class Verdict(Struct, frozen=True):
    """How one engine did on one case."""

    engine: str
    case: str
    outcome: Outcome
    rung: str | None = None
    rules: list[str] = []


class Move(Struct, frozen=True):
    """A choice taken from one place to the next, and how often."""

    at: str | None
    choice: str
    to: str | None
    count: int


class Covered(Struct, frozen=True):
    """What the compared runs of one program reached."""

    program: str
    runs: int
    steps: int
    distinct_paths: int | None
    endings: dict[str, int]
    moves: list[Move]
    extent: RunLengths | None = None
    """The figures from which `merge` works out the warnings about a pass."""


class Judged(Struct, frozen=True, omit_defaults=True):
    """What one program added to a job of several."""

    program: str
    counts: Counts
    errors: list[str] = []
    variants: list[str] = []
    """The other names under which it was played, and which its findings may give."""


class Table(Struct, frozen=True):
    title: str
    columns: list[str]
    rows: list[list[str | int]]


class Shard(Struct, frozen=True):
    """Part `index` of `count`, from 1."""

    index: int = 1
    count: int = 1

    def share(self, total: int) -> range:
        return range(total * (self.index - 1) // self.count, total * self.index // self.count)

    def cases(self, cases: Sequence[T], in_turn: bool = False, file: str = "") -> list[T]:
        """Take this shard's cases: a stretch of them, or one in turn. To get none is an error."""
        if in_turn:
            own = [*cases[self.index - 1 :: self.count]]
        else:
            own = [cases[index] for index in self.share(len(cases))]
        if not own:
            raise JobError(f"{file}: {NO_CASE}" if file else NO_CASE)
        return own


WHOLE = Shard()


def exit_status(counts: Counts, findings: Sequence[Finding], errors: Sequence[str]) -> int:
    """Give the exit status. It is 0 only if something passed, and nothing was left unjudged."""
    if findings or counts.failed:
        return 1
    if errors or counts.not_judged or not counts.passed:
        return 2
    return 0


class Report(Struct, kw_only=True, dict=True):
    """The outcome of a job, which `Record.report` makes and nothing changes."""

    job: str
    """The command."""
    engines: list[Identity] = []
    """The engines, with the reference first. For `compare`, these are the logs."""
    settings: dict[str, Any] = {}
    """The settings that decided what was played. For `explore`, `ending_seeds` has the run seed of
    each of `endings` that needs another than 1."""
    inputs: dict[str, str] = {}
    """The hash of each program, golden file or regression file, by its name."""
    rule_hashes: list[str] = []
    """The hash of each file of behaviour rules."""
    rules_applied: dict[str, bool] = {}
    """For each of the user's behaviour rules, whether any run gave it a chance to fail."""
    shard: Shard = WHOLE
    """Which part of the job this is."""
    counts: Counts = field(default_factory=Counts)
    """What is counted depends on the job. `check` counts cases or rows for each engine, `diff` and
    `explore` runs, `fuzz` stories, `lint` files, and `compare` all logs but the first. `selfcheck`
    counts runs for each engine, and as `unsupported` the conditions that it could not try."""
    findings: list[Finding] = []
    """What is wrong, with the lowest rung or the earliest run first."""
    warnings: list[Finding] = []
    """Findings that do not fail the job, unless it has `--strict`."""
    provisional: list[Finding] = []
    """A shard's findings that stand only if every shard has them, which `merge` decides."""
    errors: list[str] = []
    """The reasons why the job, or a part of it, could not be done."""
    notes: list[str] = []
    """Other remarks, such as what was checked."""
    pass_notes: list[str] = []
    """Those of `notes` that tell only of what passed."""
    next_steps: list[str] = []
    """What to do about a failure besides its rerun, such as the command that accepts a change."""
    tolerances: list[str] = []
    """Each tolerance in force, in words."""
    matched: list[Matched] = []
    """For each tolerance, up to 1,000 of the fields that it matched."""
    programs: list[Judged] = []
    """Each program's own counts and errors, in a job that takes several."""
    cases: list[Verdict] = []
    """Each engine's outcome on each case."""
    covered: list[Covered] = []
    """For each program, the runs, steps, endings and moves between places that were compared."""
    traces: list[Trace] = []
    """Runs step by step, as each engine played them."""
    tables: list[Table] = []
    """The tables that the terminal shows."""
    runs: int | None = None
    """For `explore`, the number of new runs."""
    endings: dict[str, list[str]] | None = None
    """For `explore`, the choices that reach each ending."""
    labels: dict[str, str] = {}
    """How a choice in `endings` is shown, where that is not as it is written."""
    sample: Any = None
    """The figures of the `sample` job, whose type belongs to the story family."""

    @property
    def status(self) -> int:
        return exit_status(self.counts, self.findings, self.errors)

    @property
    def ok(self) -> bool:
        return self.status == 0

    @cached_property
    def case_seconds(self) -> dict[tuple[str, str], float]:
        """The time by engine and case. It is no member, so that a job's report never varies."""
        return {}
