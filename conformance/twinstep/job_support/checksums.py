"""Guarding the game's own checksum in a job that has no phases of its own."""

from ..audit.auditing import audit_checksum
from ..audit.sampling import BRIEF
from ..formats.runs import RunFiles
from ..model import Record
from ..model.record import leaving_out
from ..running.recorded_runs import recorded_runs
from ..running.runner import Runner
from ..running.totals import Totals
from .context import run_phases


def guard_checksum(
    runner: Runner, files: RunFiles | None, seed: int, max_steps: int, record: Record
) -> None:
    """Check the checksums that the files stored, and audit the checksum if one is declared."""
    stored = files if files and any(run.checksums for run in files.runs) else None
    part = record.child(leaving_out("covered"))

    def check(runner: Runner, totals: Totals) -> None:
        if stored:
            runs = recorded_runs(stored, runner, totals)
            totals.counts.failed += sum(run in totals.failed_already for run in runs)
        audit_checksum(BRIEF, seed, max_steps, part, runner, totals)

    if stored or runner.comparator.tolerances.checksum:
        run_phases(runner, [check], part)
