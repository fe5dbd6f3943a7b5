"""The line that a job prints as soon as it knows of a failure."""

from msgspec import UNSET

from ..model import Finding
from ..text import clipped
from .wording import show_value

VALUE_WIDTH = 60


def first_difference_line(finding: Finding) -> str:
    place = [finding.call or (finding.step is not None and f"step {finding.step}"), finding.field]
    where = ", ".join(part for part in [finding.program, *place] if part)
    line = f"found: {finding.engine} {clipped(finding.message)}" + (f" ({where})" if where else "")
    if finding.expected is UNSET:
        return line
    expected, actual = (
        clipped(show_value(value), VALUE_WIDTH) for value in (finding.expected, finding.actual)
    )
    return f"{line}: expected {expected}, got {actual}"
