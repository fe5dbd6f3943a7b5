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
    names = finding.reference or "", finding.engine
    outcomes = [(finding.outcomes or {}).get(name, "") for name in names]
    # A call's outcomes keep 10.0 as it was returned, whereas its compared value is 10.
    if outcomes[0] != outcomes[1] and all(0 < len(each) <= VALUE_WIDTH for each in outcomes):
        return f"{line}: {names[0]} {outcomes[0]}, {names[1]} {outcomes[1]}"
    expected, actual = cut_around_difference(both_values(finding), VALUE_WIDTH)
    return f"{line}: expected {expected}, got {actual}"
