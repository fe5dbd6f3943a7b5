"""A finding's values, and a step's fields, as text."""

from typing import Any

from ..model import Finding
from ..state import FieldPath, is_container, short_values, spelled_float, whole_value
from ..text import quoted


def both_values(finding: Finding) -> list[str]:
    """Write the expected and the actual value as the user's code has them."""
    values, path = [finding.expected, finding.actual], FieldPath.parse(finding.field or "")
    if not path.is_variable:
        return [show_value(value, finding.field) for value in values]
    texts, index = short_values(values), (finding.step or 0) - finding.steps_start_at()
    for side, steps in enumerate((finding.expected_steps, finding.actual_steps)):
        flat = steps[index].vars if steps and 0 <= index < len(steps) else {}
        if is_container(values[side]) and flat.get(path.name) == values[side]:
            texts[side] = whole_value(flat, path.name) or texts[side]
    return texts


def show_value(value: Any, field: str | None = None) -> str:
    if value is None:
        return "nothing"
    if field == "ending" and value == "":
        return "no ending"
    if field == "digest" and isinstance(value, int) and value >= 0:
        return f"{value} (0x{value:08x})"
    number = spelled_float(value)
    return quoted(value) if number is None else f"{number!r} (float {value})"
