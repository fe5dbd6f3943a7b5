"""The standard error of findings, with each traceback shown once."""

import re
from collections.abc import Sequence

from ..model import Finding

# From 2 to 200 lines, followed at once by the same lines again.
REPEATED_LINES = re.compile(r"^((?:.*\n){2,200}?)\1+", re.MULTILINE)
# The frames of the Python kit that a traceback starts with, if a frame of other code follows them.
KIT_FRAMES = re.compile(
    r"(?<=most recent call last\):\n)"
    r'(?:  File ".*[/\\]twinstep_kit[/\\].*\n(?:    .*\n)*+)++(?=  File )'
)


def without_repeats(log: str) -> str:
    """Keep one of each run of equal tracebacks, which an engine writes once for each try."""
    return REPEATED_LINES.sub("\\1(the same again)\n", log.rstrip("\n") + "\n").rstrip("\n")


def without_kit_frames(log: str) -> str:
    """Start each traceback at the user's own code."""
    return KIT_FRAMES.sub("", log)


def first_with_each_log(findings: Sequence[Finding]) -> dict[str, int]:
    """Give, for each standard error, the number of the first finding that has it."""
    first: dict[str, int] = {}
    for number, finding in enumerate(findings, 1):
        if finding.stderr:
            first.setdefault(without_repeats(finding.stderr), number)
    return first
