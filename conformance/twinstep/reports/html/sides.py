"""A finding's two sides, next to each other, with what differs marked."""

import re
from dataclasses import dataclass, replace
from itertools import islice

from msgspec import UNSET

from ...comparison.excerpts import FEW_VARIABLES, differing_variables, listed_in, steps_around
from ...model import Finding
from ...model.conditions import Interruption
from ...model.divergence import MarkDifference
from ...model.runs import PlainStep
from ...model.trace import Fields, fields_of
from ...state import FieldPath, field_of, short_values, size_of, spelled_float
from ...text import excerpt, shared_length
from ..explanation import mark_value
from ..values import both_values, show_value

MAX_FIELDS = 40
MAX_VARIABLES = MAX_FIELDS - len(("at", "output", "offered"))
CONTEXT = 200
MAX_MARKED = 2_000
# An integer of this many digits is read as a whole, and so is marked as one.
SHORT_NUMBER = 4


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
    action: str
    """What the finding's condition does at this step, such as "saved"."""


def values_side_by_side(finding: Finding) -> list[Marked]:
    if finding.expected is UNSET or finding.actual is UNSET:
        return []
    return _marked([finding.expected, finding.actual], both_values(finding))


def marked_marks(difference: MarkDifference) -> list[Marked | None]:
    """Give each side's value of the mark, or None for a side that makes no such mark."""
    sides = difference.expected, difference.actual
    marks = [mark for mark in sides if mark]
    marked = _marked([mark.value for mark in marks], [*map(mark_value, marks)])
    return [marked.pop(0) if mark else None for mark in sides]


def marked_outcomes(finding: Finding) -> dict[str, Marked]:
    """Give what a call did on each engine, marked where it is unlike the other side's."""
    outcomes, marked = finding.outcomes or {}, {}
    expected, actual = outcomes.get(finding.reference or ""), outcomes.get(finding.engine)
    for name, text in outcomes.items():
        other = (actual if text == expected else expected) or text
        if other == text:
            marked[name] = Marked(excerpt(text, MAX_MARKED))
        else:
            start, end = _shared_ends([text, other])
            marked[name] = _split(text, start, 0 if text[-1:].isalnum() else end)
    return marked


def steps_side_by_side(finding: Finding) -> list[Row]:
    """Give the steps that lead up to the finding: the reference's, if any, and the engine's."""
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
        rows.append(Row(number, label, _cells(fields, before, tolerated), _action(finding, number)))
        before = fields[0] or {}
    return rows


def lasting_steps(finding: Finding) -> list[Row]:
    """Give the steps up to the difference that lasts, which alone is marked."""
    steps = finding.aftermath.lasting_steps if finding.aftermath else []
    rows = []
    for step in steps:
        pairs = {f.field: marked_pair([f.expected, f.actual], f.field) for f in step.fields}
        if step is not steps[-1]:
            pairs = {name: [*map(_unmarked, pair)] for name, pair in pairs.items()}
        expected, actual = ({name: pair[side] for name, pair in pairs.items()} for side in (0, 1))
        rows.append(Row(step.number, step.choice, [expected, actual], ""))
    return rows


def _unmarked(value: Marked, tolerated: bool = False) -> Marked:
    return Marked(value.before + value.different + value.after, tolerated=tolerated)


def _action(finding: Finding, step: int) -> str:
    condition = finding.condition
    if isinstance(condition, Interruption) and condition.steps and condition.applies_at(step):
        return condition.action
    return ""


def _left_out(sides: list[list[PlainStep]], first: int, finding: Finding) -> set[str]:
    """Name the variables of a large state that would only bury those that differ."""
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
    """A variable is left out if it is the same on both sides and as it was a step before.

    So is the size of a list or map that is the same on both, since its entries are listed.
    """
    present = [side for side in sides if side is not None]
    names = {
        name for side in (*present, before) for name in side if FieldPath.parse(name).is_variable
    }
    shown = {}
    for name in ("at", *sorted(names), "output", "offered"):
        values = [side.get(name) for side in present]
        left_out = [before.get(name)] if FieldPath.parse(name).is_variable else [None, []]
        is_size = FieldPath.parse(name).is_variable and size_of(values[0])
        if values[0] != values[-1] or not (is_size or values[0] in left_out):
            shown[name] = values
    marked = {name: marked_pair(values, name) for name, values in islice(shown.items(), MAX_FIELDS)}
    for name in tolerated & marked.keys():
        marked[name] = [_unmarked(each, tolerated=True) for each in marked[name]]
    cells = [{name: pair[index] for name, pair in marked.items()} for index in range(len(present))]
    return [None if side is None else cells.pop(0) for side in sides]


def marked_pair(values: list[object], field: str) -> list[Marked]:
    if FieldPath.parse(field).is_variable:
        return _marked(values, short_values(values))
    return _marked(values, [show_value(value, field) for value in values])


def _marked(values: list[object], texts: list[str]) -> list[Marked]:
    if texts[0] == texts[-1]:
        return [Marked(excerpt(text, CONTEXT)) for text in texts]
    if all(text.startswith(('"', "[", "{")) for text in texts):
        marked = [_split(text, *_shared_ends(texts)) for text in texts]
        # The space after a comma or a colon in a list or map is no part of its value.
        space = re.compile(" " if texts[0].startswith('"') else "(?<![,:]) ")
        return [replace(each, different=space.sub("␣", each.different)) for each in marked]
    are_floats = all(spelled_float(value) is not None for value in values)
    are_long = len(texts[0]) == len(texts[-1]) > SHORT_NUMBER
    return [_split(t, shared_length(*texts) if are_floats or are_long else 0, 0) for t in texts]


def _shared_ends(texts: list[str]) -> tuple[int, int]:
    """Count the characters that two texts start with alike, and those that they end with."""
    start = shared_length(*texts)
    return start, shared_length(*(text[start:][::-1] for text in texts))


def _split(text: str, start: int, end: int) -> Marked:
    return Marked(
        excerpt(text[:start], start, max(0, start - CONTEXT)),
        excerpt(text[start : len(text) - end], MAX_MARKED),
        excerpt(text[len(text) - end :], CONTEXT),
    )
