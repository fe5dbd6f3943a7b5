"""`twinstep compare`: logs, with no engine."""

from dataclasses import dataclass

from ..errors import JobError
from ..job_support.job import Paths, argument, job, paths_in, words
from ..job_support.logs import count_log, recording_logs, why_not_judged
from ..job_support.settings import LogSettings, ToleranceSettings
from ..job_support.warnings import warning
from ..logs.comparator import LogComparator
from ..logs.comparing import LogComparison
from ..logs.opening import open_logs
from ..model import Identity, Record
from ..running.totals import Totals
from ..triage.rerun import rerun_command


@dataclass(frozen=True)
class CompareSettings(LogSettings, ToleranceSettings):
    logs: Paths = argument("Two logs or more: files, or folders of dumps.", "FILE", many=True)


@job("compare", CompareSettings)
def compare(settings: CompareSettings, record: Record) -> None:
    """Compare logs with the first of them, and find the step at which they part."""
    paths, tolerances = paths_in(settings.logs), settings.tolerances()
    record.describe(settings=settings.log_values())
    if len(paths) < 2:
        raise JobError("compare needs two logs or more; `replay --log` compares one with an engine")
    logs = open_logs(paths, settings.key, settings.pattern)
    record.describe(engines=[Identity(log.name, []) for log in logs])
    untyped = [log.name for log in logs if not log.typed]
    comparison = LogComparison(logs, LogComparator(tolerances, untyped, words(settings.match_by)))
    options = [*settings.log_options(), *tolerances.options()]
    rerun = rerun_command("compare", *options, arguments=[*map(str, paths)])
    with recording_logs(record, rerun) as totals:
        comparison.run()
        _count(comparison, totals)
        record.warn(*(warning(d.name, d.message, d.fix, d.log) for d in comparison.warnings()))


def _count(comparison: LogComparison, totals: Totals) -> None:
    """Count each log but one: the first that no vote has gone against."""
    comparator, names = comparison.comparator, [*comparison.logs]
    first = next(name for name in names if name not in comparator.blamed)
    totals.notes += comparison.notes()
    for finding in comparator.findings():
        count_log(totals, finding, None)
    other = first if len(names) == 2 else "any other log"
    if names[2:] and (reason := why_not_judged(first, other, comparison.coverage, comparator)):
        totals.errors.append(reason)
    for name in names:
        if name != first and name not in comparator.blamed:
            count_log(totals, None, why_not_judged(name, other, comparison.coverage, comparator))
