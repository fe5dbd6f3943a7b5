"""`twinstep compare`: logs, with no engine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ..comparison.tolerances import Tolerances, naming_a_variable
from ..errors import JobError
from ..job_support.job import Paths, argument, job, paths_in
from ..job_support.logs import (
    LogSettings,
    count_log,
    recording_logs,
    report_warnings,
    why_not_judged,
)
from ..job_support.settings import ToleranceSettings
from ..logs.by_name import NamedFiles
from ..logs.comparing import LogComparison
from ..logs.log import LogWarning
from ..model import Identity, Record
from ..running.totals import Totals
from ..state import FieldPath
from ..triage.rerun import rerun_command


@dataclass(frozen=True)
class CompareSettings(LogSettings, ToleranceSettings):
    logs: Paths = argument("Two logs or more: files, or folders of dumps.", "FILE", many=True)

    @cached_property
    def _tolerances(self) -> Tolerances:
        """Logs have nothing but variables, so a name such as `at` means one here."""
        given = super()._tolerances
        return replace(given, ignore=(*map(naming_a_variable, given.ignore),))

    def checksum_variables(self) -> dict[str, str]:
        """Give the option that names each. What twinstep.toml declares need not be in a log."""
        given = {"--checksum": self.checksum, "--canonical": self.canonical}
        return {FieldPath.parse(name).name: option for option, name in given.items() if name}


@job("compare", CompareSettings)
def compare(settings: CompareSettings, record: Record) -> None:
    """Compare logs with the first of them, and find the step at which they part."""
    paths, tolerances = paths_in(settings.logs), settings.tolerances()
    record.describe(settings=settings.log_values())
    if len(paths) < 2:
        raise JobError("compare needs two logs or more; `replay --log` compares one with an engine")
    logs = settings.open_logs(paths)
    record.describe(engines=[Identity(log.name, []) for log in logs])
    awaited = settings.checksum_variables()
    steps = LogComparison(logs, replace(settings.log_comparator(tolerances, logs), awaited=awaited))
    named = NamedFiles(logs, tolerances, settings.outline)
    options = [*settings.log_options(), *tolerances.options()]
    rerun = rerun_command("compare", *options, arguments=[*map(str, paths)])
    with recording_logs(record, rerun) as totals:
        steps.run()
        named.run(partial(settings.log_comparator, tolerances))
        totals.notes += [*steps.notes(), *named.notes()]
        warnings = settings.unaccepted([*steps.warnings(), *named.warnings()], totals)
        for name in sorted(steps.comparator.unseen) if steps.coverage.has_any() else ():
            message = f"has no field {name} for {awaited[name]}, and nor has any other log"
            fix = "spell it as the logs do, or leave the option out"
            warnings.append(LogWarning("no-checksum", logs[0].name, message, fix))
        _count(steps, named, warnings, totals)
        report_warnings(warnings, record, totals)


def _count(
    steps: LogComparison, named: NamedFiles, warnings: Sequence[LogWarning], totals: Totals
) -> None:
    """Count each log but one: the first that no vote has gone against."""
    names, blamed = [*steps.logs], set[str]()
    for comparison in (steps, *named.comparisons):
        earlier = {*blamed}
        for finding in comparison.comparator.findings(may_blame_the_first=True):
            if earlier.isdisjoint(finding.blamed) and len(blamed | {*finding.blamed}) < len(names):
                blamed.update(finding.blamed)
                count_log(totals, finding, None)
    first, *others = (name for name in names if name not in blamed)
    other = first if len(names) == 2 else "any other log"

    def not_judged(name: str) -> str | None:
        if named.compared and not steps.coverage.has_any():
            return None
        return why_not_judged(name, other, steps.coverage, steps.comparator)

    if names[2:] and (reason := not_judged(first)):
        totals.errors.append(reason)
    in_doubt = {each.log for each in warnings if each.stops_a_pass}
    for name in others:
        count_log(totals, None, not_judged(name), whole=in_doubt.isdisjoint([first, name]))
