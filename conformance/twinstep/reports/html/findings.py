"""A finding's title on the page, and its standard error without repeats."""

import re
from collections.abc import Sequence

from ...model import Finding
from ..explanation import lasting_group

# From 2 to 200 lines, followed at once by the same lines again.
REPEATED_LINES = re.compile(r"^((?:.*\n){2,200}?)\1+", re.MULTILINE)


def title_of(finding: Finding) -> str:
    """Name what a reader should look at: a call, a mark, the field that lasts, or the first."""
    if finding.call:
        return finding.call
    if finding.effect and finding.mark and (mark := finding.mark.actual or finding.mark.expected):
        return " at ".join([f"mark {mark.label}", *mark.frames[:1]])
    if lasting := lasting_group(finding):
        return f"{lasting.first.field} from step {lasting.first_step:,}"
    return finding.group or finding.field or ""


def without_repeats(log: str) -> str:
    """Keep one of each run of equal tracebacks, which an engine writes once for each try."""
    return REPEATED_LINES.sub("\\1(the same again)\n", log.rstrip("\n") + "\n").rstrip("\n")


def first_with_each_log(findings: Sequence[Finding]) -> dict[str, int]:
    """Give, for each standard error, the number of the first finding that has it."""
    first: dict[str, int] = {}
    for number, finding in enumerate(findings, 1):
        if finding.stderr:
            first.setdefault(without_repeats(finding.stderr), number)
    return first
