"""A finding's two sides, next to each other, with what differs marked."""

from dataclasses import dataclass

from msgspec import UNSET

from ...model import Finding, Step
from ...text import excerpt, shared_length
from ..wording import show_value

STEPS_BEFORE = 8
STEPS_AFTER = 1
CONTEXT = 200
MAX_MARKED = 2_000


@dataclass(frozen=True)
class Marked:
    """A value as text. Only `different` is not the same on the other side."""

    before: str
    different: str = ""
    after: str = ""


@dataclass(frozen=True)
class Row:
    number: int
    choice: str
    sides: list[dict[str, Marked] | None]
    """Each side's fields, or None where it has no such step."""


def values_side_by_side(finding: Finding) -> list[Marked]:
    if finding.expected is UNSET or finding.actual is UNSET:
        return []
    return _marked([finding.expected, finding.actual], finding.field)


def steps_side_by_side(finding: Finding) -> list[Row]:
    """The steps that lead up to the finding: the reference's, if there is one, and the engine's."""
    sides = [steps for steps in (finding.expected_steps, finding.actual_steps) if steps]
    choices = finding.choices or []
    longest = max(map(len, sides), default=0)
    first = len(choices) if longest == 1 else 0  # A lone step is the final state.
    if finding.first_step is not None:
        first = finding.first_step
    centre = min(longest - 1, longest if finding.step is None else max(0, finding.step - first))
    shown = range(max(0, centre - STEPS_BEFORE), min(longest, centre + STEPS_AFTER + 1))
    rows = []
    before: dict[str, object] = {}
    for index in shown:
        number = first + index
        fields = [_fields(steps[index]) if index < len(steps) else None for steps in sides]
        choice = choices[number - 1] if 0 < number <= len(choices) else ""
        rows.append(Row(number, choice, _cells(fields, before)))
        before = fields[0] or {}
    return rows


def _fields(step: Step) -> dict[str, object]:
    variables = {f"vars.{name}": value for name, value in step.vars.items()}
    return {"at": step.at, **variables, "output": step.output, "offered": step.offered}


def _cells(
    sides: list[dict[str, object] | None], before: dict[str, object]
) -> list[dict[str, Marked] | None]:
    """A variable is left out if it is the same on both sides and as it was a step before."""
    present = [side for side in sides if side is not None]
    cells: list[dict[str, Marked]] = [{} for _ in present]
    names = {name for side in (*present, before) for name in side if name.startswith("vars.")}
    for name in ("at", *sorted(names), "output", "offered"):
        values = [side.get(name) for side in present]
        left_out = [before.get(name)] if name.startswith("vars.") else [None, []]
        if values[0] != values[-1] or values[0] not in left_out:
            for cell, marked in zip(cells, _marked(values, name), strict=True):
                cell[name] = marked
    return [None if side is None else cells.pop(0) for side in sides]


def _marked(values: list[object], field: str | None) -> list[Marked]:
    texts = [show_value(value, field) for value in values]
    if texts[0] == texts[-1]:
        return [Marked(excerpt(text, CONTEXT)) for text in texts]
    start = end = 0
    if all(isinstance(value, str | list | dict) for value in values):
        start = shared_length(*texts)
        end = shared_length(*(text[start:][::-1] for text in texts))
    return [
        Marked(
            excerpt(text[:start], start, max(0, start - CONTEXT)),
            excerpt(text[start : len(text) - end], MAX_MARKED).replace(" ", "␣"),
            excerpt(text[len(text) - end :], CONTEXT),
        )
        for text in texts
    ]
