"""One run as a table, with the engines side by side."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

from ..comparison.differences import differences_in
from ..comparison.excerpts import (
    FEW_VARIABLES,
    STEPS_AFTER_IN_A_TRACE,
    STEPS_BEFORE,
    differing_variables,
    listed_in,
    steps_around,
)
from ..model import Table, Trace
from ..model.runs import PlainStep
from ..model.trace import END_FIELDS
from ..state import FieldPath, field_of, short_value, size_of
from ..text import clipped, counted, quoted
from .values import show_value

DIFFERS, TOLERATED = "≠", "≈"
# A run within all of these is shown whole.
MAX_STEPS = 201
MAX_VARIABLES = 100
MAX_CHANGES = 1_000
# Of any other run, only so many variables are shown.
MAX_DIFFERING = 6
MAX_ASKED = 40


@dataclass(frozen=True)
class Differences:
    """By step, the fields that differ."""

    failing: dict[int, list[str]]
    tolerated: dict[int, list[str]]

    def sign(self, number: int, at_the_end: bool = False, only: str | None = None) -> str:
        for sign, steps in ((DIFFERS, self.failing), (TOLERATED, self.tolerated)):
            fields = [f for f in steps.get(number, ()) if only in (None, f)]
            if any((field in END_FIELDS) == at_the_end for field in fields):
                return sign
        return ""


def differences_of(trace: Trace) -> Differences:
    allowed = {(number, field) for field, steps in trace.tolerated.items() for number in steps}
    found = Differences({}, {})
    for number, field in dict.fromkeys((each.step, each.field) for each in differences_in(trace)):
        steps = found.tolerated if (number, field) in allowed else found.failing
        steps.setdefault(number, []).append(field)
    return found


def trace_table(trace: Trace, found: Differences | None = None) -> tuple[Table, list[str]]:
    """The table, and lines that say how to read it and what it leaves out."""
    found, numbers, small = found or differences_of(trace), trace.numbers(), _is_small(trace)
    if not small or trace.around is not None:
        centre = min(found.failing, default=numbers.stop) if trace.around is None else trace.around
        after = max(0, min(STEPS_AFTER_IN_A_TRACE, numbers.stop - 1 - centre))
        before = STEPS_BEFORE + STEPS_AFTER_IN_A_TRACE - after
        numbers = steps_around(centre, numbers, after, before)
    whole = small or (_state_size(trace) <= FEW_VARIABLES and trace.state_size is None)
    names = None if whole and not trace.asked else _variables(trace, numbers)
    rows: list[list[str | int]] = []
    for number in numbers:
        differing = {*found.failing.get(number, ()), *found.tolerated.get(number, ())}
        earlier = trace.steps_at(number - 1 if number > numbers.start else -1)
        cells = [
            _step(step, before or PlainStep(), names, differing, small) if step else ""
            for step, before in zip(trace.steps_at(number), earlier, strict=True)
        ]
        label = f"{number} {found.sign(number)}".strip()
        rows.append([label, trace.choice_before(number), *cells])
    if numbers.stop == trace.numbers().stop:
        rows += _last_rows(trace, found)
    notes = [*left_out(trace, numbers, names)]
    if any(TOLERATED in str(row[0]) for row in rows):
        notes.append(f"{TOLERATED} marks a difference that a tolerance allows")
    return Table(trace.program, ["step", "choice", *trace.plays()], rows), notes


def left_out(trace: Trace, numbers: range, names: Collection[str] | None) -> Iterator[str]:
    last = trace.steps_played()
    if 0 < len(numbers) <= last:
        steps = f"steps {numbers[0]:,} to {numbers[-1]:,} of {last:,}"
        yield f"{steps} are shown; `replay --around STEP` shows others"
    if names is not None and len(names) < (size := _state_size(trace)):
        which = f"{len(names):,} of {counted(size, 'variable')}"
        yield f"{which} shown; `replay --show FIELD` shows others"


def _state_size(trace: Trace) -> int:
    sizes = (len(step.vars) for steps in trace.plays().values() for step in steps)
    return trace.state_size or max(sizes, default=0)


def _is_small(trace: Trace) -> bool:
    if trace.first_step or len(trace.numbers()) > MAX_STEPS or _state_size(trace) > MAX_VARIABLES:
        return False
    return all(
        sum(len(b.vars.items() - a.vars.items()) for a, b in pairwise(steps)) <= MAX_CHANGES
        for steps in trace.plays().values()
    )


def _variables(trace: Trace, numbers: range) -> set[str]:
    """Choose the first few variables that differ, and those that the user asked for."""
    rows = ((number, trace.steps_at(number)) for number in numbers)
    differing = differing_variables(rows, listed_in(trace.tolerated))[:MAX_DIFFERING]
    return {*differing, *(FieldPath.parse(field).name for field in trace.asked[:MAX_ASKED])}


def _last_rows(trace: Trace, found: Differences) -> Iterator[list[str | int]]:
    ends, blanks = trace.ends(), [""] * len(trace.unfinished)
    for field in END_FIELDS:
        values = [end[field] for end in ends]
        if any(value not in (None, "") for value in values):
            sign = found.sign(trace.numbers()[-1], at_the_end=True, only=field)
            yield [sign, field, *(show_value(value, field) for value in values), *blanks]
    if trace.unfinished:
        reasons = (clipped(each.reason) for each in trace.unfinished.values())
        yield [DIFFERS, "stopped", *[""] * len(ends), *reasons]


def _step(
    step: PlainStep, before: PlainStep, names: set[str] | None, differing: set[str], small: bool
) -> str:
    """The place, the variables that changed or differ, and what is on offer."""
    parts = [f"at {step.at}"] if step.at is not None else []
    for name in sorted(step.vars.keys() | before.vars.keys() if names is None else names):
        value = step.vars.get(name)
        implied = names is None and size_of(value)  # A list's or map's entries are shown.
        if field_of(name) in differing or (value != before.vars.get(name) and not implied):
            parts.append(f"{name}={short_value(value) if small else clipped(short_value(value))}")
    for verb, texts in (("says", step.output), ("offers", step.offered)):
        if texts:
            parts.append(f"{verb} {quoted(texts) if small else clipped(quoted(texts))}")
    return "  ".join(parts)
