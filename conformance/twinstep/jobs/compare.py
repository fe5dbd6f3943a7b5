"""`twinstep compare`: logs, with no engine."""

from dataclasses import dataclass

from ..errors import JobError
from ..job_support.job import Paths, argument, job, paths_in, words
from ..job_support.logs import count_log, recording_logs, why_not_judged
from ..job_support.settings import LogSettings, ToleranceSettings
from ..job_support.warnings import warning
from ..logs.comparing import LogComparison
from ..logs.opening import open_logs
from ..logs.parting import Parting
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
    comparison = LogComparison(logs, Parting(tolerances, untyped, words(settings.match_by)))
    options = [*settings.log_options(), *tolerances.options()]
    rerun = rerun_command("compare", *options, arguments=[*map(str, paths)])
    with recording_logs(record, rerun) as totals:
        comparison.run()
        _count(comparison, totals)
        record.warn(*(warning(d.name, d.message, d.fix, d.log) for d in comparison.doubts()))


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
