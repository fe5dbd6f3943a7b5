"""The record to which a job's work adds its outcomes, and from which the job makes its report."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self, TypedDict, Unpack

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from ..errors import JobError
from .findings import Aborted, Finding
from .pass_evidence import Matched, PassNote
from .report import (
    Counts,
    Covered,
    Identity,
    Judged,
    Outcome,
    Report,
    Shard,
    Table,
    Verdict,
    exit_status,
)
from .trace import Trace


class Outcomes(Struct, frozen=True, kw_only=True):
    """What some work found. The members mean what those of a report do."""

    counts: Counts = field(default_factory=Counts)
    findings: list[Finding] = []
    warnings: list[Finding] = []
    provisional: list[Finding] = []
    errors: list[str] = []
    notes: list[str] = []
    pass_notes: list[str] = []
    next_steps: list[str] = []
    programs: list[Judged] = []
    cases: list[Verdict] = []
    covered: list[Covered] = []
    traces: list[Trace] = []
    tables: list[Table] = []
    case_seconds: dict[tuple[str, str], float] = {}

    @classmethod
    def of(cls, report: Report) -> Self:
        return cls(**{name: getattr(report, name) for name in cls.__struct_fields__})

    @classmethod
    def joined(cls, parts: Iterable["Outcomes"]) -> Self:
        """Join the parts in their order. A note or an error that is repeated is kept once."""
        members = asdict(cls())
        for part in parts:
            members["case_seconds"] |= part.case_seconds
            for name in members.keys() - {"case_seconds"}:
                members[name] += getattr(part, name)
        for name in ("notes", "pass_notes", "next_steps", "errors"):
            members[name] = [*dict.fromkeys(members[name])]
        return cls(**members)

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    @property
    def status(self) -> int:
        return exit_status(self.counts, self.findings, self.errors)

    @property
    def ok(self) -> bool:
        return self.status == 0


Summary = Callable[[Outcomes], Outcomes]
"""Turns the outcomes of a child record into what its parent gets.

It is called whenever the parent is read, also after Ctrl-C, so it must not use the engines.
"""


class Description(TypedDict, total=False):
    """The members of a report that describe the job, and have no part in its verdict."""

    job: str
    shard: Shard
    engines: list[Identity]
    settings: dict[str, Any]
    inputs: dict[str, str]
    rule_hashes: list[str]
    rules_applied: dict[str, bool]
    tolerances: list[str]
    matched: list[Matched]
    runs: int | None
    endings: dict[str, list[str]] | None
    labels: dict[str, str]
    sample: Any


_MEMBER_FOR = {Finding: "findings", Verdict: "cases", Covered: "covered", Trace: "traces"}
_MEMBER_FOR |= {Table: "tables"}


class Record:
    """An append-only list of outcomes.

    Work that needs a verdict of its own, such as one program or one regression case, gets a
    `child`. A child is part of its parent from the start, so nothing is lost however the work ends.
    """

    def __init__(self) -> None:
        self._entries: list[Callable[[], Outcomes]] = []
        self._description: dict[str, Any] = {}

    def child(self, summary: Summary = lambda outcomes: outcomes) -> "Record":
        child = Record()
        child._description = self._description
        self._entries.append(lambda: summary(child.outcomes()))
        return child

    def add(self, *items: Finding | Verdict | Covered | Trace | Table) -> None:
        for item in items:
            members: dict[str, Any] = {_MEMBER_FOR[type(item)]: [item]}
            self.include(Outcomes(**members))

    def include(self, outcomes: Outcomes) -> None:
        self._entries.append(lambda: outcomes)

    def count(self, outcome: Outcome, number: int = 1) -> None:
        self.include(Outcomes(counts=Counts(**{outcome: number})))

    def warn(self, *warnings: Finding) -> None:
        self.include(Outcomes(warnings=[*warnings]))

    def note(self, *notes: str) -> None:
        of_a_pass = [str(note) for note in notes if isinstance(note, PassNote)]
        self.include(Outcomes(notes=[*map(str, notes)], pass_notes=of_a_pass))

    def advise(self, step: str) -> None:
        """Say what to do about a failure. A failing log ends with these steps."""
        self.include(Outcomes(next_steps=[step]))

    def error(self, *errors: str) -> None:
        """Say why some work could not be done or judged. The job then cannot pass."""
        self.include(Outcomes(errors=[*errors]))

    def describe(self, **members: Unpack[Description]) -> None:
        """Describe the whole job. Dictionaries and engines join those that were given before.

        Only the report shows a description, so that no work can be steered by it.
        """
        earlier, given = self._description, dict[str, Any](members)
        for name in given.keys() & earlier.keys():
            if name == "engines":
                given[name] = [e for e in earlier[name] if e not in given[name]] + given[name]
            elif isinstance(earlier[name], dict):
                given[name] = earlier[name] | given[name]
        earlier.update(given)

    def include_report(self, report: Report) -> None:
        """Take over all that a finished job reported."""
        self._description |= {name: getattr(report, name) for name in Description.__annotations__}
        self.include(Outcomes.of(report))

    @contextmanager
    def catching_errors(self) -> Iterator[Self]:
        """Record whatever cuts the block short. Only Ctrl-C and the harness's own bugs go on."""
        try:
            yield self
        except Aborted as aborted:
            self.add(*aborted.findings)
            self.count("failed", len(aborted.findings))
        except JobError as error:
            self.error(str(error))
        except OSError as error:
            self.error(f"{error.filename or 'system error'}: {error.strerror or error}")
        except KeyboardInterrupt:
            self.error("interrupted")
            raise

    def outcomes(self) -> Outcomes:
        """Give what this record and its children hold now."""
        return Outcomes.joined(entry() for entry in [*self._entries])

    def report(self) -> Report:
        """Make the report. Only the edge of a job calls this."""
        members = asdict(self.outcomes())
        seconds = members.pop("case_seconds")
        report = Report(**members, **self._description)
        report.case_seconds.update(seconds)
        return report


def leaving_out(member: str) -> Summary:
    """Make a summary without one of the lists, such as `traces`."""
    return lambda outcomes: outcomes.but(**{member: []})


def covered_once(outcomes: Outcomes) -> Outcomes:
    """Sum up work in which every engine plays the same runs, so that those count once."""
    return outcomes.but(covered=outcomes.covered[:1])


def failures_only(outcomes: Outcomes) -> Outcomes:
    """Sum up work that a job needs to pass, but does not count among its own passes."""
    return Outcomes(findings=outcomes.findings, counts=Counts(failed=outcomes.counts.failed))
