"""A finding's two sides, next to each other, with what differs marked."""

from dataclasses import dataclass
from itertools import islice

from msgspec import UNSET

from ...comparison.excerpts import FEW_VARIABLES, differing_variables, listed_in, steps_around
from ...model import Finding
from ...model.runs import PlainStep
from ...model.trace import Fields, fields_of
from ...state import FieldPath, field_of, spelled_float
from ...text import excerpt, shared_length
from ..values import short_values
from ..wording import show_value

MAX_FIELDS = 40
MAX_VARIABLES = MAX_FIELDS - len(("at", "output", "offered"))
CONTEXT = 200
MAX_MARKED = 2_000


@dataclass(frozen=True)
class Marked:
    """A value as text. Only `different` is not the same on the other side."""

    before: str
    different: str = ""
    after: str = ""
    tolerated: bool = False


@dataclass(frozen=True)
class Row:
    number: int
    choice: str
    sides: list[dict[str, Marked] | None]
    """Each side's fields, or None where it has no such step."""


def values_side_by_side(finding: Finding) -> list[Marked]:
    if finding.expected is UNSET or finding.actual is UNSET:
        return []
    values = [finding.expected, finding.actual]
    return _marked(values, [show_value(value, finding.field) for value in values])


def steps_side_by_side(finding: Finding) -> list[Row]:
    """The steps that lead up to the finding: the reference's, if there is one, and the engine's."""
    sides = [steps for steps in (finding.expected_steps, finding.actual_steps) if steps]
    choices = finding.choices or []
    longest = max(map(len, sides), default=0)
    first = finding.steps_start_at()
    shown = steps_around(longest if finding.step is None else finding.step - first, range(longest))
    left_out = _left_out(
        [steps[shown.start : shown.stop] for steps in sides], first + shown.start, finding
    )
    rows = []
    before: Fields = {}
    for index in shown:
        number = first + index
        fields = [fields_of(steps[index]) if index < len(steps) else None for steps in sides]
        fields = [side and {n: v for n, v in side.items() if n not in left_out} for side in fields]
        choice = choices[number - 1] if 0 < number <= len(choices) else ""
        tolerated = {name for name, steps in (finding.tolerated or {}).items() if number in steps}
        label = (finding.labels or {}).get(choice, choice)
        rows.append(Row(number, label, _cells(fields, before, tolerated)))
        before = fields[0] or {}
    return rows


def _left_out(sides: list[list[PlainStep]], first: int, finding: Finding) -> set[str]:
    """The variables of a large state that would only bury those that differ."""
    names = {name for steps in sides for step in steps for name in step.vars}
    if len(sides) < 2 or len(names) <= FEW_VARIABLES:
        return set()
    rows = sorted(
        enumerate(zip(*sides, strict=False), first), key=lambda row: row[0] != finding.step
    )
    differing = differing_variables(rows, listed_in(finding.tolerated or {}))
    return {*map(field_of, names.difference(differing[:MAX_VARIABLES]))}


def _cells(
    sides: list[Fields | None], before: Fields, tolerated: set[str]
) -> list[dict[str, Marked] | None]:
    """A variable is left out if it is the same on both sides and as it was a step before."""
    present = [side for side in sides if side is not None]
    names = {
        name for side in (*present, before) for name in side if FieldPath.parse(name).is_variable
    }
    shown = {}
    for name in ("at", *sorted(names), "output", "offered"):
        values = [side.get(name) for side in present]
        left_out = [before.get(name)] if FieldPath.parse(name).is_variable else [None, []]
        if values[0] != values[-1] or values[0] not in left_out:
            shown[name] = values
    marked = {name: marked_pair(values, name) for name, values in islice(shown.items(), MAX_FIELDS)}
    for name in tolerated & marked.keys():
        marked[name] = [
            Marked(m.before + m.different + m.after, tolerated=True) for m in marked[name]
        ]
    cells = [{name: pair[index] for name, pair in marked.items()} for index in range(len(present))]
    return [None if side is None else cells.pop(0) for side in sides]


def marked_pair(values: list[object], field: str) -> list[Marked]:
    if FieldPath.parse(field).is_variable:
        return _marked(values, short_values(values))
    return _marked(values, [show_value(value, field) for value in values])


def _marked(values: list[object], texts: list[str]) -> list[Marked]:
    if texts[0] == texts[-1]:
        return [Marked(excerpt(text, CONTEXT)) for text in texts]
    start = end = 0
    are_texts = all(text.startswith(('"', "[", "{")) for text in texts)
    if are_texts:
        start = shared_length(*texts)
        end = shared_length(*(text[start:][::-1] for text in texts))
    elif all(spelled_float(value) is not None for value in values):
        start = shared_length(*texts)
    return [
        Marked(
            excerpt(text[:start], start, max(0, start - CONTEXT)),
            excerpt(text[start : len(text) - end], MAX_MARKED).replace(
                " ", "␣" if are_texts else " "
            ),
            excerpt(text[len(text) - end :], CONTEXT),
        )
        for text in texts
    ]
