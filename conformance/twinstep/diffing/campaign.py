"""One program's comparison, from loading it to its findings."""

from collections.abc import Callable, Sequence

from ..errors import JobError
from ..findings import WHOLE, Counts, Report, Shard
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
    for phase in phases:
        if tally.exhausted:
            break
        phase(panel, tally)
    flaws = tally.flaws()
    report.counts, report.notes, report.errors = tally.counts, tally.notes, tally.errors
    findings = [investigate(panel, flaw, shrinking) for flaw in flaws[:MAX_FINDINGS]]
    report.findings = grouped(findings) if shard == WHOLE else findings  # Or `merge` groups them.
    report.covered = [tally.coverage.summary(panel.program.name)]
    if tally.exhausted:
        report.notes.append(f"{panel.program.name}: stopped early, as engines kept failing")
    if len(flaws) > MAX_FINDINGS:
        shown = f"the first {MAX_FINDINGS} of {len(flaws)} kinds of failure are shown"
        report.notes.append(f"{panel.program.name}: {shown}")
    return report
