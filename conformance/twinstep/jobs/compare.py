"""`twinstep compare`: logs, with no engine."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..errors import JobError
from ..logs.comparing import LogComparison
from ..logs.opening import open_logs
from ..logs.parting import Parting
from ..logs.sharing import Sharing
from ..model import Failure, Finding, Identity, Report, Run
from ..running.totals import Totals
from ..triage.finish import finishing
from ..triage.rerun import rerun_command
from .job import Paths, argument, job, paths_in, words
from .log_settings import LogSettings
from .settings import ToleranceSettings
from .warnings import warning


@dataclass(frozen=True)
class CompareSettings(LogSettings, ToleranceSettings):
    logs: Paths = argument("Two logs or more: files, or folders of dumps.", "FILE", many=True)


@job("compare", CompareSettings)
def compare(settings: CompareSettings, report: Report) -> None:
    """Compare logs with the first of them, and find the step at which they part."""
    paths, tolerances = paths_in(settings.logs), settings.tolerances()
    report.tolerances = tolerances.describe()
    report.settings = settings.log_values()
    if len(paths) < 2:
        raise JobError("compare needs two logs or more; `replay --log` compares one with an engine")
    logs = open_logs(paths, settings.key, settings.pattern)
    report.engines = [Identity(log.name, []) for log in logs]
    untyped = [log.name for log in logs if not log.typed]
    comparison = LogComparison(logs, Parting(tolerances, untyped, words(settings.match_by)))
    options = [*settings.log_options(), *tolerances.options()]
    rerun = rerun_command("compare", *options, arguments=[*map(str, paths)])
    with reporting_logs(report, rerun) as totals:
        comparison.run()
        _count(comparison, totals)
        report.warnings += [warning(d.name, d.message, d.fix, d.log) for d in comparison.doubts()]


@contextmanager
def reporting_logs(report: Report, rerun: str) -> Iterator[Totals]:
    """Totals for logs, whose findings cannot be shrunk, and which cover no program's runs."""
    totals, covered = Totals(), [*report.covered]

    def as_found(failure: Failure) -> Finding:
        return failure.finding.but(reproduce=rerun)

    try:
        with finishing(report, totals, "", as_found, as_found):
            yield totals
    finally:
        report.covered = covered


def _count(comparison: LogComparison, totals: Totals) -> None:
    """Each log but the first is counted."""
    parting, (first, *others) = comparison.parting, comparison.logs
    totals.notes += comparison.notes()
    other = first if len(others) == 1 else "any other log"
    if others[1:] and (reason := why_not_judged(first, other, comparison.sharing, parting)):
        totals.errors.append(reason)
    for name in others:
        reason = why_not_judged(name, other, comparison.sharing, parting)
        count_log(totals, parting.findings.get(name), reason)


def count_log(totals: Totals, finding: Finding | None, not_judged_because: str | None) -> None:
    if finding:
        totals.count_failed([Failure(finding, Run())], None)
    elif not_judged_because:
        totals.counts.not_judged += 1
        totals.errors.append(not_judged_because)
    else:
        totals.counts.passed += 1


def why_not_judged(name: str, other: str, sharing: Sharing, parting: Parting) -> str | None:
    if not sharing.shared(name):
        return f"{name}: shares no step with {other}, so nothing was compared"
    if not parting.judged(name):
        return (
            f"{name}: shares no field with {other}, besides the step's number and any that are"
            " ignored, so nothing was compared"
        )
    return None
