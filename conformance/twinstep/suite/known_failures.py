"""Known failures: cases that an engine must still fail, and that then do not fail its job."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..model import Finding, Record
from ..model.record import Outcomes
from ..model.report import WHOLE, Outcome, Shard, Verdict
from ..text import listed

KNOWN_FAILURES = "known_failures"
"""The field of the finding that a listed case passes."""
NO_PASS = "it passed no selected case, which is not a pass"


def settle(record: Record, verdict: Verdict, is_known: bool = False) -> Outcome:
    """Count a case and add its verdict. One that `is_known` to fail fails by passing."""
    if is_known and verdict.outcome == "passed":
        record.add(now_passes(verdict.engine, verdict.case).but(rung=verdict.rung))
        verdict = replace(verdict, outcome="failed")
    elif is_known and verdict.outcome == "failed":
        verdict = replace(verdict, outcome="known")
    record.count(verdict.outcome)
    record.add(verdict)
    return verdict.outcome


def now_passes(engine: str, case: str) -> Finding:
    message = "passes, but is listed as a known failure; remove it from the list"
    return Finding(engine=engine, kind="mismatch", message=message, case=case, field=KNOWN_FAILURES)


def add_if_every_shard_agrees(record: Record, finding: Finding, shard: Shard) -> None:
    """Add a finding about a listed function, whose failing call may lie in another shard."""
    record.include(
        Outcomes(findings=[finding]) if shard == WHOLE else Outcomes(provisional=[finding])
    )


def require_passes(record: Record) -> None:
    """Fail the job if every verdict of some engine is a known failure, as it was never compared."""
    verdicts = record.outcomes().cases
    judged = {each.engine for each in verdicts if each.outcome != "known"}
    record.error(*(f"{each.engine}: {NO_PASS}" for each in verdicts if each.engine not in judged))


def note_unused(record: Record, engine: str, patterns: Sequence[str], noun: str) -> None:
    """Name the patterns that match nothing.

    They are no error, since an engine's list serves many files, and a typo hides no failure.
    """
    if patterns:
        record.note(f"known failures of {engine} that match no {noun}: {listed(patterns)}")
