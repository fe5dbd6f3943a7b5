"""One program's comparison, from loading it to its findings."""

from collections.abc import Callable, Sequence

from ..errors import JobError
from ..findings import WHOLE, Counts, Interrupted, Report, Shard
from ..panel.panel import Panel
from ..panel.tally import Tally
from .grouping import MAX_FINDINGS, grouped
from .investigate import investigate, reproduce_command

Phase = Callable[[Panel, Tally], None]
"""A source of runs, which it judges with the panel and counts in the tally."""


def run_campaign(
    job: str, panel: Panel, phases: Sequence[Phase], shrinking: bool = True, shard: Shard = WHOLE
) -> Report:
    report = Report(job=job)
    try:
        failures = panel.load()
    except JobError as error:
        return Report(job=job, counts=Counts(not_judged=1), errors=[str(error)])
    if failures:
        report.findings = [f.but(reproduce=reproduce_command(panel, f)) for f in failures]
        report.counts.failed = 1
        return report
    tally = Tally()
    try:
        _run_phases(panel, tally, phases)
        flaws = tally.flaws()
        findings = [investigate(panel, flaw, shrinking) for flaw in flaws[:MAX_FINDINGS]]
    except KeyboardInterrupt:
        unshrunk = [flaw.finding for flaw in tally.flaws()[:MAX_FINDINGS]]
        raise Interrupted(Report(job=job, counts=tally.counts, findings=unshrunk)) from None
    report.counts, report.notes, report.errors = tally.counts, tally.notes, tally.errors
    report.findings = grouped(findings) if shard == WHOLE else findings  # Or `merge` groups them.
    report.covered = [tally.coverage.summary(panel.program.name)]
    if tally.exhausted:
        report.notes.append(f"{panel.program.name}: stopped early, as engines kept failing")
    if len(flaws) > MAX_FINDINGS:
        shown = f"the first {MAX_FINDINGS} of {len(flaws)} kinds of failure are shown"
        report.notes.append(f"{panel.program.name}: {shown}")
    return report


def _run_phases(panel: Panel, tally: Tally, phases: Sequence[Phase]) -> None:
    try:
        for phase in phases:
            if not tally.exhausted:
                phase(panel, tally)
    except JobError as error:  # What was found before it still stands.
        tally.errors.append(str(error))
