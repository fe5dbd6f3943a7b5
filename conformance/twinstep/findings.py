"""The values that jobs produce and every report renders."""

from typing import Any, Literal, Self

from msgspec import UNSET, Struct, field
from msgspec.structs import astuple, replace

from .runs import Result, Step

Kind = Literal[
    "mismatch", "crash", "timeout", "protocol", "nondeterministic", "unimplemented", "rule"
]
Outcome = Literal["passed", "failed", "warned", "known", "not_judged", "unsupported"]


class Cause(Struct, frozen=True):
    """A mistake that reproduces an engine's wrong answer."""

    mistake: str
    rule: str
    description: str
    fix: str


class Finding(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One thing that is wrong. `docs/reports.md` describes the members."""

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
    picks: list[int] | None = None
    step: int | None = None
    field: str | None = None
    # UNSET where nothing was compared; None where one side lacks the field.
    expected: Any = UNSET
    actual: Any = UNSET
    reference: str | None = None
    expected_steps: list[Step] | None = None
    actual_steps: list[Step] | None = None
    detail: str | None = None
    stderr: str | None = None
    occurrences: int = 1
    symptom: str | None = None
    reproduce: str | None = None

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def caused_by(self, cause: Cause) -> Self:
        return self.but(
            mistake=cause.mistake, rule=cause.rule, cause=cause.description, fix=cause.fix
        )

    def signature(self) -> tuple[str | None, ...]:
        """Findings with one signature are taken to be the same failure."""
        return (self.engine, self.kind, self.program, self.case, self.rule, self.field)


class Aborted(Exception):
    """Findings that end a job on the spot."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__(findings[0].message)
        self.findings = findings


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


class Trace(Struct, frozen=True):
    """One run in full, as each engine played it."""

    program: str
    choices: list[str]
    results: dict[str, Result]


class Table(Struct, frozen=True):
    title: str
    columns: list[str]
    rows: list[list[str | int]]


class SampleRow(Struct, frozen=True, kw_only=True):
    """One strategy's paths through a story. `docs/stories.md` describes the members."""

    strategy: str
    n: int
    edges: int
    permille: int
    endings: int
    trails: int
    len_lo: int
    len_hi: int
    len_mean: int
    by_ending: dict[str, int]
    by_dead_end: dict[str, int]
    capped: int
    # (length, paths)
    by_length: list[tuple[int, int]]
    # (paths, edges) so far, after each path that walked a new edge.
    curve: list[tuple[int, int]]
    # How often each of `Sample.edges` was walked.
    walks: list[int]


class Sample(Struct, frozen=True):
    """A story's size, and what each strategy walked of it."""

    program: str
    nodes: int
    edges: list[tuple[str, str]]
    target_permille: int | None
    rows: list[SampleRow]


class Shard(Struct, frozen=True):
    """Part `index` of `count`, from 1."""

    index: int = 1
    count: int = 1

    def share(self, total: int) -> range:
        return range(total * (self.index - 1) // self.count, total * self.index // self.count)


WHOLE = Shard()


class Report(Struct, kw_only=True):
    """The outcome of a job."""

    job: str
    engines: list[Identity] = []
    settings: dict[str, Any] = {}
    shard: Shard = WHOLE
    counts: Counts = field(default_factory=Counts)
    findings: list[Finding] = []
    warnings: list[Finding] = []
    errors: list[str] = []
    notes: list[str] = []
    tolerances: list[str] = []
    cases: list[Verdict] = []
    covered: list[Covered] = []
    traces: list[Trace] = []
    tables: list[Table] = []
    runs: int | None = None
    endings: dict[str, list[str]] | None = None
    sample: Sample | None = None

    @property
    def status(self) -> int:
        """The exit status. 0 is earned: something passed, and nothing was left unjudged."""
        if self.findings or self.counts.failed:
            return 1
        if self.errors or self.counts.not_judged or not self.counts.passed:
            return 2
        return 0

    @property
    def ok(self) -> bool:
        return self.status == 0

    def absorb(self, part: "Report") -> None:
        """Add the outcome of a part of this job."""
        self.counts += part.counts
        self.settings.update(part.settings)
        self.engines += [engine for engine in part.engines if engine not in self.engines]
        self.findings += part.findings
        self.warnings += part.warnings
        self.errors += part.errors
        self.notes += [note for note in part.notes if note not in self.notes]
        self.cases += part.cases
        self.covered += part.covered
        self.traces += part.traces
        self.tables += part.tables


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with what the job had found by then."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report
