"""The lines of a golden file of cases, which hold one step each so that a person can review it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Literal, cast, get_args

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import asdict, replace

from ..model.runs import Result, Seed, Step, Value
from ..state import pattern_for_variables, spell, spelled_float
from .golden_rows import Change, Row, changed_values, to_result, to_row

Rung = Literal["start", "choices", "bounds", "endings", "checksum", "long"]
RUNGS: tuple[Rung, ...] = get_args(Rung)
CaseName = Annotated[str, Meta(pattern=rf"^({'|'.join(RUNGS)})/[^\s#*?\[\]]+$")]

MAX_ADDED = 9_999
"""A whole number that moves by at most this is stored as that amount. A changed reward then shows
only where it is given, and not in every later total. A larger jump is most often a new value."""
_DECIMAL = re.compile(r"f64:(-?inf|-?[0-9]+(\.[0-9]+|(\.[0-9]+)?e[+-][0-9]+))")


class CaseRow(Row, frozen=True, kw_only=True):
    """A row that is a named case."""

    name: str
    shows: str


class CaseLine(
    Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True, gc=False
):
    """One step. It has `case` if it is a case's initial step, and otherwise `choice`."""

    case: CaseName | None = None
    shows: str = ""
    seed: Seed | None = None
    choice: str | None = None
    at: str | UnsetType | None = UNSET
    add: dict[str, int] = {}
    vars: dict[str, Value | None] = {}
    offered: list[str] | UnsetType = UNSET
    output: list[str] = []
    ending: str = ""
    canonical: str | None = None
    digest: int | None = None

    def __post_init__(self) -> None:
        if (self.case is None) == (self.choice is None):
            raise ValueError("a line has either `case` or `choice`")


def rung_of(name: str) -> Rung:
    return cast(Rung, name.partition("/")[0])


def as_case(row: Row, name: str, shows: str, checksum_fields: Sequence[str]) -> CaseRow:
    kept = to_row(row.i, row.seed, part_in_case(to_result(row), name, checksum_fields))
    return CaseRow(**asdict(kept), name=name, shows=shows)


def part_in_case(result: Result, name: str, checksum_fields: Sequence[str]) -> Result:
    """Leave the game's checksum out of the steps at which the named case does not hold it.

    Once any value differs, so does the checksum of every later step. In every step of a long run,
    it would make a small change of the rules a large one of the file.
    """
    if (rung := rung_of(name)) == "checksum":
        return result
    patterns = [*map(pattern_for_variables, checksum_fields)]

    def without(step: Step) -> Step:
        values = step.state.flat().items()
        return step.with_vars(
            {n: v for n, v in values if not any(p.fullmatch(n) for p in patterns)}
        )

    if rung == "long":
        return replace(result, steps=[*map(without, result.steps[:-1]), result.steps[-1]])
    return replace(result, steps=[*map(without, result.steps)], canonical=None, digest=None)


def to_lines(rows: Iterable[Row]) -> Iterator[CaseLine]:
    """Give each step as it differs from the one before. An initial step differs from the first."""
    first: Step | None = None
    for row in rows:
        assert isinstance(row, CaseRow)
        steps = to_result(row).steps
        lines = [CaseLine(case=row.name, shows=row.shows, seed=row.seed)]
        lines += (CaseLine(choice=choice) for choice in row.choices)
        lines[-1] = replace(
            lines[-1], ending=row.ending, canonical=row.canonical, digest=row.digest
        )
        yield from map(_with_step, lines, [first or Step(), *steps], steps)
        first = first or steps[0]


def _with_step(line: CaseLine, before: Step, step: Step) -> CaseLine:
    old = before.state.flat()
    changed, added = changed_values(old, step.state.flat()), {}
    for name, value in () if line.case else changed.items():
        was = old.get(name)
        if isinstance(value, int) and isinstance(was, int) and abs(value - was) <= MAX_ADDED:
            added[name] = value - was
    return replace(
        line,
        at=UNSET if step.at == before.at else step.at,
        add=added,
        vars={name: _in_decimal(value) for name, value in changed.items() if name not in added},
        offered=UNSET if step.offered == before.offered else step.offered,
        output=step.output,
    )


def from_lines(lines: Iterable[CaseLine]) -> Iterator[CaseRow]:
    """Gather the lines into cases."""
    first: Change | None = None
    for number, case in enumerate(_by_case(lines)):
        changes, before = list[Change](), first or Change()
        latest = dict(before.vars)
        for line in case:
            values = {name: _in_bits(value) for name, value in line.vars.items()}
            for name, amount in line.add.items():
                if isinstance(was := latest.get(name), int):  # Else the checksum shows an edit.
                    values[name] = was + amount
            latest |= values
            before = Change(
                before.at if line.at is UNSET else line.at,
                values if changes else before.vars | values,
                before.offered if line.offered is UNSET else line.offered,
                line.output,
            )
            changes.append(before)
        first = first or changes[0]
        yield CaseRow(
            i=number,
            name=str(case[0].case),
            shows=case[0].shows,
            seed=case[0].seed,
            choices=[str(line.choice) for line in case[1:]],
            canonical=case[-1].canonical,
            digest=case[-1].digest,
            ending=case[-1].ending,
            changes=changes,
        )


def _by_case(lines: Iterable[CaseLine]) -> Iterator[list[CaseLine]]:
    case: list[CaseLine] = []
    for line in lines:
        if line.case:
            if case:
                yield case
            case = [line]
        elif case:
            case.append(line)
    if case:
        yield case


def _in_decimal(value: Value | None) -> Value | None:
    """Spell a float by the shortest decimal that gives its bits again. NaN has none."""
    number = spelled_float(value)
    return value if number is None or number != number else f"f64:{number!r}"


def _in_bits(value: Value | None) -> Value | None:
    decimal = _DECIMAL.fullmatch(value) if isinstance(value, str) else None
    return spell(float(decimal[1])) if decimal else value
