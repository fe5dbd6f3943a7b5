from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...engines.replies import Reply
from ...findings import Cause
from ...runs import Mode, Result, Run


@dataclass(frozen=True)
class Evidence:
    """One exchange with an engine. Both replies have the id 0."""

    program: str | None
    request: dict[str, Any]
    expected: Reply
    actual: Reply


def diagnose(wrong: Evidence, seen: Sequence[Evidence]) -> Cause | None:
    """The mistake behind a wrong reply, given all of the engine's replies, right and wrong."""
    return None


def explain_run(program: str, run: Run, mode: Mode, result: Result) -> Cause | None:
    return None
