"""Regression files: failing runs with their programs. Their schema is `regression.json`."""

import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct

from ..errors import JobError
from ..files import MAX_BYTES, one_writer, read_text, write_file
from ..model import Finding, Kind, Program, sha256
from ..model.conditions import StoredCondition
from ..model.runs import MAX_PICK, Seed
from .local_paths import without_local_paths

VERSION = 1
# Each kind of condition needs a version, so that no older reader passes its case with the bug.
VERSIONS = (1, 2, 3)
MARK = "twinstep_regressions"


class Found(Struct, frozen=True, omit_defaults=True):
    """What was wrong when a case was saved. It is never used as an expected value."""

    engine: str
    kind: Kind
    message: str
    rule: str | None = None
    reference: str | None = None
    step: int | None = None
    field: str | None = None
    expected: Any = UNSET
    actual: Any = UNSET


class RegressionCase(Struct, frozen=True, omit_defaults=True):
    name: str
    program: str
    """A key of `Regressions.programs`."""
    choices: list[str]
    seed: Seed
    found: Found
    picks: list[Annotated[int, Meta(ge=0, le=MAX_PICK)]] = []
    condition: StoredCondition | None = None

    def identity(self) -> bytes:
        """Give what makes two cases the same. It names no engine, as all replay every case."""
        failure = (self.found.kind, self.found.rule, self.found.field)
        run = (self.program, self.choices, self.picks, self.seed, failure)
        return msgspec.json.encode(
            (*run, self.condition.but(shown=None)) if self.condition else run
        )


class Regressions(Struct):
    twinstep_regressions: int
    family: str
    cases: list[RegressionCase]
    programs: dict[str, Program]
    """The cases' programs, by the SHA-256 of their text."""


def is_regression_file(path: Path) -> bool:
    """Whether the file is meant as one, even if it is damaged."""
    try:
        # A pipe can be read only once, and is taken to be a program.
        text = read_text(path) if path.is_file() else ""
        if re.match(rf'\s*\{{\s*"{MARK}"', text):
            return True
        return MARK in text and MARK in msgspec.json.decode(text, type=dict)
    except (JobError, OSError, msgspec.DecodeError, RecursionError):
        return False


def read_regressions(path: Path) -> Regressions:
    text = read_text(path)
    try:
        data = msgspec.json.decode(text, type=dict)
        if MARK not in data:
            raise JobError(f"{path}: not a regression file; make one with --save-regression")
        if data[MARK] not in VERSIONS:
            raise JobError(f"{path}: not of version 1, 2 or 3, which this twinstep reads")
        regressions = msgspec.convert(data, Regressions)
    except (msgspec.DecodeError, RecursionError) as error:
        raise JobError(f"{path}: not a whole regression file: {error}") from None
    for key, program in regressions.programs.items():
        if program.hash != key:
            raise JobError(f"{path}: damaged: the text of {program.name} does not match its hash")
    names = set()
    for case in regressions.cases:
        if case.program not in regressions.programs:
            raise JobError(f"{path}: damaged: the program of the case {case.name} is missing")
        if case.name in names:
            raise JobError(f"{path}: damaged: two cases are named {case.name}")
        names.add(case.name)
    return regressions


def add_cases(path: Path, family: str, found: list[tuple[Finding, Program]]) -> tuple[int, int]:
    """Add the findings that the file lacks. Gives how many that were, and how many it holds."""
    with one_writer(path):
        regressions = _to_add_to(path, family)
        known = {case.identity() for case in regressions.cases}
        held = len(regressions.cases)
        for finding, program in found:
            case = _case(finding, program)
            if case.identity() not in known:
                known.add(case.identity())
                regressions.cases.append(case)
                regressions.programs.setdefault(case.program, program)
            if case.condition:
                versions = regressions.twinstep_regressions, case.condition.regression_version
                regressions.twinstep_regressions = max(versions)
        if added := len(regressions.cases) - held:
            data = msgspec.json.format(msgspec.json.encode(regressions)) + b"\n"
            if len(data) > MAX_BYTES:
                raise JobError(f"{path}: would pass the limit of 64 MiB; save to another file")
            write_file(path, data)
    return added, held + added


def _case(finding: Finding, program: Program) -> RegressionCase:
    found = Found(*(getattr(finding, member) for member in Found.__struct_fields__))
    found = without_local_paths(found)
    choices, picks = finding.choices or [], finding.picks or []
    case = RegressionCase(
        "", program.hash, choices, finding.run_seed, found, picks, finding.condition
    )
    stem = re.sub(r"[^\w-]+|^-", "_", Path(program.name).stem)  # --only takes it as a pattern.
    return msgspec.structs.replace(case, name=f"{stem}-{sha256(case.identity())[-10:]}")


def _to_add_to(path: Path, family: str) -> Regressions:
    if not path.is_file() or not path.stat().st_size:
        return Regressions(VERSION, family, [], {})
    try:
        regressions = read_regressions(path)
    except JobError as error:
        raise JobError(f"{error}\n{path}: left as it is, and no case was saved") from None
    if regressions.family != family:
        raise JobError(
            f"{path}: holds {regressions.family} cases; save {family} cases to another file"
        )
    return regressions
