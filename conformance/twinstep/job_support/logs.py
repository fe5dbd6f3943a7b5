"""Counting logs for `compare`, and holding them against engines for `replay --log`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from ..logs.against_engines import LogAgainstEngines, compare_with_engines
from ..logs.comparator import LogComparator
from ..logs.coverage import StepCoverage
from ..logs.log import Log
from ..model import Failure, Finding, Record, Run
from ..model.record import leaving_out
from ..running.runner import Runner
from ..running.totals import Totals
from ..text import listed
from .warnings import warning

NUMBERING = (
    "An engine's step 0 is its state before any input, and step n follows the nth. Check that the"
    " log counts its steps alike, and that the seed is the player's."
)


@contextmanager
def recording_logs(record: Record, rerun: str) -> Iterator[Totals]:
    """Give totals for logs, whose findings cannot be shrunk, and which cover no program's runs."""
    totals = Totals()
    try:
        with totals.recording(record.child(leaving_out("covered")), ""):
            yield totals
    finally:
        record.add(*(failure.finding.but(reproduce=rerun) for failure in totals.failures()))


def count_log(totals: Totals, finding: Finding | None, not_judged_because: str | None) -> None:
    if finding:
        totals.count_failed([Failure(finding, Run())], None)
        totals.counts.failed += len(finding.blamed) - 1
    elif not_judged_because:
        totals.counts.not_judged += 1
        totals.errors.append(not_judged_because)
    else:
        totals.counts.passed += 1


def why_not_judged(
    name: str, other: str, coverage: StepCoverage, comparator: LogComparator
) -> str | None:
    if not coverage.shared(name):
        return f"{name}: shares no step with {other}, so nothing was compared"
    if not comparator.judged(name):
        return (
            f"{name}: shares no field with {other}, besides the step's number and any that are"
            " ignored, so nothing was compared"
        )
    return None


def replay_logs(
    runner: Runner,
    run: Run,
    logs: Sequence[Log],
    match_by: Sequence[str],
    rerun: str,
    record: Record,
) -> None:
    """Record whose log is the one that an engine gives for the same run."""
    engines = runner.pool.names
    for log in logs:
        log.name = f"./{log.name}" if log.name in engines else log.name
    untyped = [log.name for log in logs if not log.typed]
    comparator = partial(LogComparator, runner.comparator.tolerances, untyped, match_by)
    compared = [LogAgainstEngines(log, engines, comparator) for log in logs]
    with recording_logs(record, rerun) as totals:
        compare_with_engines(compared, partial(runner.aligned_steps, run))
        for each in compared:
            _count(each, runner.program.name, totals)
            record.warn(*(warning(d.name, d.message, d.fix, d.log) for d in each.warnings()))
        totals.notes += _verdicts(compared)


def _count(compared: LogAgainstEngines, program: str, totals: Totals) -> None:
    name, comparator = compared.log.name, compared.comparators[compared.reference]
    totals.notes += compared.notes()
    if finding := next(iter(comparator.findings()), None):
        early = finding.step is not None and finding.step <= 1
        detail = "\n".join(filter(None, [finding.detail, NUMBERING * early]))
        finding = finding.but(program=program, detail=detail or None)
    count_log(
        totals, finding, why_not_judged(name, compared.reference, compared.coverage, comparator)
    )


def _verdicts(logs: Sequence[LogAgainstEngines]) -> Iterator[str]:
    right, wrong = [], []
    for compared in logs:
        name, verdicts = compared.log.name, []
        for engine, comparator in compared.comparators.items():
            if finding := next(iter(comparator.findings()), None):
                verdicts.append(f"parts from {engine} at step {finding.step}")
                if engine == compared.reference:
                    wrong.append((name, finding.step or 0))
            elif comparator.judged(name):
                verdicts.append(f"agrees with {engine} up to step {comparator.last_agreed[name]}")
                if engine == compared.reference:
                    right.append(comparator.last_agreed[name])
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
