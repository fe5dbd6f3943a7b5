"""A golden file's lines, and their conversion to and from results."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct

from ..model.runs import MAX_SEED, Result, Run, Seed, Step, Value
from ..state import DigestState

Version = Literal[1, 2, 3, 4, 5, 6]
DIGESTS_VERSION: Version = 2
FIRST_VECTORS_VERSION: Version = 3
PROGRAM_TEXT_VERSION: Version = 4
VECTORS_VERSION: Version = 5
CASES_VERSION: Version = 6
VERSIONS = get_args(Version)

Positive = Annotated[int, Meta(ge=1)]
Hash = Annotated[str, Meta(pattern="^sha256:[0-9a-f]{64}$")]


class Sampling(Struct, frozen=True, forbid_unknown_fields=True):
    strategy: str
    seed: Annotated[int, Meta(ge=1, le=MAX_SEED)]
    max_steps: Positive


class Header(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    twinstep_golden: Version
    family: str
    program: str
    logic_hash: Hash
    sampling: Sampling
    rows: Positive
    checksum: Hash
    digests: bool = False
    searched: Positive | None = None
    checksum_fields: list[str] = []
    assets: dict[str, Hash] = {}
    logic: Any = None

    @property
    def holds_cases(self) -> bool:
        return self.twinstep_golden == CASES_VERSION

    @property
    def holds_digests(self) -> bool:
        return self.digests or self.twinstep_golden == DIGESTS_VERSION

    @property
    def holds_vectors(self) -> bool:
        return self.twinstep_golden in (FIRST_VECTORS_VERSION, VECTORS_VERSION)


class Change(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """A step whose `vars` holds only what changed. None marks a variable that went away."""

    at: str | None = None
    vars: dict[str, Value | None] = {}
    offered: list[str] = []
    output: list[str] = []


class Row(
    Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True, gc=False
):
    i: int
    seed: Seed | None = None
    choices: list[str]
    canonical: str | None = None
    digest: int | None = None
    node: str | None = None
    ending: str
    changes: Annotated[list[Change], Meta(min_length=1)]


def changed_values(
    before: Mapping[str, Value], now: Mapping[str, Value]
) -> dict[str, Value | None]:
    if now == before:
        return {}
    return dict(now.items() - before.items()) | dict.fromkeys(before.keys() - now.keys())


def to_row(number: int, seed: int | None, result: Result) -> Row:
    changes = []
    before: Mapping[str, Value] = {}
    for step in result.steps:
        values = step.vars if type(step.vars) is dict else step.state.flat()
        changes.append(Change(step.at, changed_values(before, values), step.offered, step.output))
        before = values
    return Row(
        i=number,
        seed=seed,
        choices=result.choices,
        canonical=result.canonical,
        digest=result.digest,
        node=result.steps[-1].at if seed is None else None,
        ending=result.ending,
        changes=changes,
    )


def to_run(row: Row) -> Run:
    return Run(choices=row.choices, seed=1 if row.seed is None else row.seed)


def to_result(row: Row, digests: bool = False) -> Result:
    steps = []
    values: dict[str, Value] = {}
    for change in row.changes:
        if change.vars:
            values = values.copy()
            for name, value in change.vars.items():
                if value is None:
                    values.pop(name, None)
                else:
                    values[name] = value
        variables = DigestState(values) if digests else values
        steps.append(Step(change.at, variables, change.offered, change.output))
    return Result(steps, row.choices, row.ending, row.canonical, row.digest)
