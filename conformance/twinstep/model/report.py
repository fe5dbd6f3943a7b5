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
    """The status is 0 only if something passed, and nothing was left unjudged."""
    if findings or counts.failed:
        return 1
    if errors or counts.not_judged or not counts.passed:
        return 2
    return 0


class Report(Struct, kw_only=True, dict=True):
    """The outcome of a job, which `Record.report` makes and nothing changes."""

    job: str
    engines: list[Identity] = []
    settings: dict[str, Any] = {}
    inputs: dict[str, str] = {}
    """The hash of each program, golden file or regression file, by its name."""
    rule_hashes: list[str] = []
    shard: Shard = WHOLE
    counts: Counts = field(default_factory=Counts)
    findings: list[Finding] = []
    warnings: list[Finding] = []
    errors: list[str] = []
    notes: list[str] = []
    next_steps: list[str] = []
    tolerances: list[str] = []
    matched: list[Matched] = []
    programs: list[Judged] = []
    cases: list[Verdict] = []
    covered: list[Covered] = []
    traces: list[Trace] = []
    tables: list[Table] = []
    runs: int | None = None
    endings: dict[str, list[str]] | None = None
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
