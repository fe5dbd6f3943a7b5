"""`twinstep replay --log`: whose log is the one that an engine gives for the same inputs."""

from collections.abc import Iterator, Sequence
from functools import partial

from ..logs.live import HeldLog, hold_against_engines
from ..logs.log import Log
from ..logs.parting import Parting
from ..model import Report, Run
from ..running.runner import Runner
from ..running.totals import Totals
from ..text import listed
from .compare import count_log, reporting_logs, why_not_judged
from .warnings import warning

NUMBERING = (
    "An engine's step 0 is its state before any input, and step n follows the nth. Check that the"
    " log counts its steps alike, and that the seed is the player's."
)


def replay_logs(
    runner: Runner,
    run: Run,
    logs: Sequence[Log],
    match_by: Sequence[str],
    rerun: str,
    report: Report,
) -> None:
    """Add each log's outcome to the report of a replay of the run."""
    if any(finding.field == "load" for finding in report.findings):
        return
    engines = runner.pool.names
    for log in logs:
        log.name = f"./{log.name}" if log.name in engines else log.name
    untyped = [log.name for log in logs if not log.typed]
    parting = partial(Parting, runner.comparator.tolerances, untyped, match_by)
    held = [HeldLog(log, engines, parting) for log in logs]
    with reporting_logs(report, rerun) as totals:
        hold_against_engines(held, partial(runner.aligned_steps, run))
        for each in held:
            _count(each, runner.program.name, totals)
            report.warnings += [warning(d.name, d.message, d.fix, d.log) for d in each.doubts()]
        totals.notes += _verdicts(held)


def _count(held: HeldLog, program: str, totals: Totals) -> None:
    name, parting = held.log.name, held.partings[held.reference]
    totals.notes += held.notes()
    if finding := parting.findings.get(name):
        early = finding.step is not None and finding.step <= 1
        detail = "\n".join(filter(None, [finding.detail, NUMBERING * early]))
        finding = finding.but(program=program, detail=detail or None)
    count_log(totals, finding, why_not_judged(name, held.reference, held.sharing, parting))


def _verdicts(logs: Sequence[HeldLog]) -> Iterator[str]:
    right, wrong = [], []
    for held in logs:
        name, verdicts = held.log.name, []
        for engine, parting in held.partings.items():
            if finding := parting.findings.get(name):
                verdicts.append(f"parts from {engine} at step {finding.step}")
                wrong += [(name, finding.step or 0)] * (engine == held.reference)
            elif parting.judged(name):
                verdicts.append(f"agrees with {engine} up to step {parting.last_agreed(name)}")
                right += [parting.last_agreed(name)] * (engine == held.reference)
        if verdicts:
            yield f"{name} {', and '.join(verdicts)}"
    # A log that ends before the other parts says nothing of who was right there.
    if blamed := [name for name, step in wrong if any(step <= last for last in right)]:
        yield f"going by {logs[0].reference}, the machine that wrote {listed(blamed)} went wrong"
    elif len(wrong) == len(logs) > 1:
        yield (
            f"no log agrees with {logs[0].reference}, so first check that it has the players'"
            " version of the game, and their inputs and seed"
        )
