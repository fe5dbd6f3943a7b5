"""Choosing the steps and variables to show of a run that is too large to show whole.

Findings, traces, the terminal's table and the page each have their own room, and all choose here.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice

from ..model import Finding, Result, Step
from ..model.runs import PlainStep
from ..state import DROPPED, FieldPath
from ..text import command_line, listed
from .differences import Difference, step_differences
from .rows import row_of
from .tolerances import EXACT, Tolerances

STEPS_BEFORE = 8
STEPS_AFTER = 1
STEPS_AFTER_IN_A_TRACE = 3
# A state with no more variables than this is shown whole, since none buries another.
FEW_VARIABLES = 16
# A finding keeps its steps from the first, unless they hold more values than this.
MAX_KEPT_VALUES = 20_000
MAX_KEPT_VARIABLES = 50


def steps_around(
    centre: int, steps: range, after: int = STEPS_AFTER, before: int = STEPS_BEFORE
) -> range:
    """Choose those of `steps` that lead up to `centre`, or else to the last, and a few more."""
    centre = max(steps.start, min(centre, steps.stop - 1))
    return range(max(steps.start, centre - before), min(steps.stop, centre + 1 + after))


def differing_variables(
    rows: Iterable[tuple[int, Sequence[Step | None]]], tolerated: Callable[[Difference], bool]
) -> list[str]:
    """Name the variables that differ between the sides, those most worth showing first.

    A row is a step's number, with that step of each side. A variable that fails comes before any
    that is `tolerated`, and otherwise the earliest comes first.
    """
    failing: dict[str, None] = {}
    allowed: dict[str, None] = {}
    for number, sides in rows:
        steps = [step for step in sides if step]
        for other in steps[1:]:
            for each in step_differences(number, steps[0], other):
                if (path := FieldPath.parse(each.field)).is_variable:
                    (allowed if tolerated(each) else failing)[path.name] = None
    return [*(failing | allowed)]


def allowed_by(tolerances: Tolerances) -> Callable[[Difference], bool]:
    return lambda each: tolerances.allow(each.field, each.expected, each.actual)


def advice_on_tolerated(fields: Sequence[str]) -> str:
    return (
        f"a tolerance allowed an earlier difference, in {listed(fields, 3)}, which may be the"
        " cause. Compare without that tolerance to see where it starts."
    )


def advice_on_healed(group: str) -> str:
    options = command_line(Tolerances((group,)).options())
    return f"if {group} does not matter, add {options} to look behind it."


def listed_in(tolerated: Mapping[str, Sequence[int]]) -> Callable[[Difference], bool]:
    """Tell what is tolerated from a finding's or a trace's list of steps by field."""
    return lambda each: each.step in tolerated.get(each.field, ())


def with_steps(
    finding: Finding, actual: Result, expected: Result | None = None, tolerances: Tolerances = EXACT
) -> Finding:
    """Add the steps up to just past the finding's own, or if they are large an excerpt of them."""
    results = [expected, actual] if expected else [actual]
    first = actual.first_step()
    index = (finding.step or 0) - first
    shown = steps_around(index, range(max(len(result.steps) for result in results)))
    room = MAX_KEPT_VALUES // shown.stop
    state = actual.steps[max(0, min(index, len(actual.steps) - 1))].state
    size = len(state.flat(limit=max(room, MAX_KEPT_VARIABLES) + 1))
    whole = size < room and all(result.steps[0].vars is not DROPPED for result in results)
    start = 0 if whole else shown.start
    sides = [[*map(tolerances.equality.normal_step, r.steps[start : shown.stop])] for r in results]
    if whole or size <= MAX_KEPT_VARIABLES:
        kept = [[step.plain() for step in side] for side in sides]
    else:
        rows = [*enumerate(zip(*sides, strict=False), start)]
        rows.sort(key=lambda row: row[0] != index)
        names = differing_variables(rows, allowed_by(tolerances)) or _top_level(sides[-1][-1])
        kept = [[_only(names[:MAX_KEPT_VARIABLES], step) for step in side] for side in sides]
    if expected and finding.field and 0 <= index < min(len(each.steps) for each in results):
        finding = finding.but(row=row_of(finding.field, expected.steps[index].state, state))
    return finding.but(
        first_step=None if whole else first + start or None,
        expected_steps=kept[0] if expected else None,
        actual_steps=kept[-1],
    )


def _top_level(step: Step) -> list[str]:
    names = (name for name in step.state.tree() if not FieldPath(name).segments())
    return [*islice(names, MAX_KEPT_VARIABLES)]


def _only(names: Sequence[str], step: Step) -> PlainStep:
    state = step.state
    return step.with_vars({name: v for name in names if (v := state.get(name)) is not None})
