"""Guarding the game's own checksum in a job that has no phases of its own."""

from ..audit.auditing import audit_checksum
from ..formats.runs import RunFiles
from ..model import Record
from ..model.record import leaving_out
from ..running.recorded_runs import recorded_runs
from ..running.runner import Runner
from ..running.totals import Totals
from ..triage.findings import investigating


def guard_checksum(
    runner: Runner, files: RunFiles | None, seed: int, max_steps: int, record: Record
) -> None:
    """Check the checksums that the files stored, and audit the checksum if one is declared."""
    part, totals = record.child(leaving_out("covered")), Totals(comparator=runner.comparator)
    with investigating(part, totals, runner):
        if files and any(run.checksums for run in files.runs):
            runs = recorded_runs(files, runner, totals)
            totals.counts.failed += sum(run in totals.failed_already for run in runs)
        audit_checksum(seed, max_steps, part, runner, totals)
