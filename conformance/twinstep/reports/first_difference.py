"""The line that a job prints as soon as it knows of a failure."""

from msgspec import UNSET

from ..model import Finding
from ..state import cut_around_difference
from ..text import clipped
from .values import both_values

VALUE_WIDTH = 60


def first_difference_line(finding: Finding) -> str:
    place = [finding.call or (finding.step is not None and f"step {finding.step}"), finding.field]
    where = ", ".join(part for part in [finding.program, *place] if part)
    line = f"found: {finding.engine} {clipped(finding.message)}" + (f" ({where})" if where else "")
    if finding.expected is UNSET:
        return line
    expected, actual = cut_around_difference(both_values(finding), VALUE_WIDTH)
    return f"{line}: expected {expected}, got {actual}"
