"""`twinstep compare`: logs, with no engine."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import JobError
from ..logs.comparing import LogComparison
from ..logs.opening import open_logs
from ..logs.parting import Parting
from ..model import Failure, Identity, Report, Run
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
    totals = Totals()
    with finishing(report, totals, "", lambda failure: failure.finding.but(reproduce=rerun)):
        comparison.run()
        _count(comparison, totals)
        report.warnings += [warning(d.name, d.message, d.fix, d.log) for d in comparison.doubts()]
    report.covered = []


def _count(comparison: LogComparison, totals: Totals) -> None:
    """Each log but the first is counted, as passed, failed or not judged."""
    parting, names = comparison.parting, [*comparison.logs]
    totals.notes += comparison.notes()
    reasons = {name: _why_not_judged(comparison, name) for name in names}
    for name in names[1:]:
        if finding := parting.findings.get(name):
            totals.count_failed([Failure(finding, Run())], None)
        elif reasons[name]:
            totals.counts.not_judged += 1
        else:
            totals.counts.passed += 1
    unjudged = [f"{name}: {reason}" for name, reason in reasons.items() if reason]
    totals.errors += unjudged[-1:] if len(names) == 2 else unjudged


def _why_not_judged(comparison: LogComparison, name: str) -> str | None:
    others: Sequence[str] = [other for other in comparison.logs if other != name]
    other = others[0] if len(others) == 1 else "any other log"
    if not comparison.sharing.shared(name):
        return f"shares no step with {other}, so nothing was compared"
    if not comparison.parting.judged(name):
        return (
            f"shares no field with {other}, besides the step's number and any that are ignored,"
            " so nothing was compared"
        )
    return None
