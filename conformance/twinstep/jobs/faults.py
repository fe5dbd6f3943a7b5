"""`twinstep faults`."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from ..engines.failure import EngineFailure
from ..engines.session import DEFAULT_TIMEOUT
from ..errors import JobError
from ..findings import Finding, Outcome, Report, Table, Verdict
from ..progress import progress
from ..selection import require_matches, selects
from ..story.faults import CONTROLS, Fault, catalogue
from ..story.faults.trial import Trial, try_fault, wrong_digests
from ..story.suite import all_cases
from ..story.suite.recorded import recording
from ..text import command_line, counted
from .stage import MAX_JOBS, in_range, reporting, timeout_of, words

FLOAT_BUILDS = ("float-multiply-unsigned", "float-multiply-signed")


def faults(
    *, only: Sequence[str] = (), jobs: int | None = None, timeout: float = DEFAULT_TIMEOUT
) -> Report:
    """Prove that the suite catches and names each catalogued fault, and passes unedited engines.

    `only` takes patterns for a fault's name or rule. By default there is a job for each core.
    """
    only = words(only)
    report = Report(job="faults", settings={"only": list(only)})
    with reporting(report):
        timeout = timeout_of({"timeout": timeout})
        jobs = min(os.cpu_count() or 1, MAX_JOBS) if jobs is None else jobs
        selected = _select(only)
        twins = {fault.twin for fault in selected}
        controls = [control for control in CONTROLS if control.twin in twins]
        trials = _try_all([*controls, *selected], in_range("--jobs", jobs, 1, MAX_JOBS), timeout)
        for trial in trials:
            _count(report, trial)
        columns = ["fault", "rule", "caught", "diagnosed", "by case"]
        report.tables.append(Table("Faulty engines", columns, [_row(trial) for trial in trials]))
        report.notes += _totals([trial for trial in trials if trial.fault.edits])
        if floats := [fault for fault in selected if fault.name in FLOAT_BUILDS]:
            report.tables.append(_digest_table(floats, timeout))
    return report


def _select(patterns: Sequence[str]) -> list[Fault]:
    everything = catalogue()
    labels = [label for fault in everything for label in (fault.name, fault.rule)]
    try:
        require_matches("--only", patterns, labels)
    except JobError as error:
        raise JobError(str(error).replace("no case", "no fault or rule")) from None
    return [
        fault
        for fault in everything
        if not patterns or selects(patterns, fault.name) or selects(patterns, fault.rule)
    ]


def _try_all(engines: list[Fault], jobs: int, timeout: float) -> list[Trial]:
    cases = all_cases()
    threads = ThreadPoolExecutor(jobs)
    trials = []
    try:
        with progress("faults", len(engines)) as advance:
            for trial in threads.map(lambda fault: try_fault(fault, cases, timeout), engines):
                trials.append(trial)
                advance(1)
    finally:
        threads.shutdown(cancel_futures=True)
    return trials


def _count(report: Report, trial: Trial) -> None:
    fault, shortfall = trial.fault, trial.shortfall()
    outcome: Outcome = "failed" if shortfall else "passed"
    report.counts.count(outcome)
    rules = [fault.rule] if fault.rule else []
    report.cases.append(Verdict(fault.twin, fault.name, outcome, rules=rules))
    if shortfall:
        only = ["--only", fault.name] if fault.edits else []
        report.findings.append(
            Finding(
                engine=fault.twin,
                kind="mismatch",
                message=shortfall,
                case=fault.name,
                rule=fault.rule or None,
                reproduce=command_line(["twinstep", "faults", *only]),
            )
        )


def _row(trial: Trial) -> list[str | int]:
    fault, catch = trial.fault, trial.catch
    if not fault.edits:
        passed = f"passes {trial.report.counts.passed:,} cases"
        return [fault.name, "", "", "", "FAILS" if trial.shortfall() else passed]
    if catch is None:
        return [fault.name, fault.rule, "NO", "", ""]
    remarks = ["--strict"] * fault.advisory + [fault.kind] * (fault.kind != "mismatch")
    caught = f"yes ({', '.join(remarks)})" if remarks else "yes"
    diagnosed = "NO" if trial.shortfall() else "yes" if fault.mistake else "rule only"
    return [fault.name, fault.rule, caught, diagnosed, catch.case or ""]


def _totals(trials: list[Trial]) -> list[str]:
    caught = sum(trial.catch is not None for trial in trials)
    rules = counted(len({trial.fault.rule for trial in trials}), "rule")
    due = sum(trial.fault.mistake is not None for trial in trials)
    named = sum(trial.diagnosed for trial in trials)
    misnamed = sum(bool({*trial.named} - {trial.fault.mistake}) for trial in trials)
    notes = [
        f"caught {caught} of {counted(len(trials), 'fault')}, breaking {rules}",
        f"named the cause of {named} of the {due} that have one, and a wrong cause for {misnamed}",
    ]
    if advisory := sum(trial.fault.advisory for trial in trials):
        notes.append(f"{advisory} ran with --strict, since only advisory cases can show them")
    return notes


def _digest_table(builds: list[Fault], timeout: float) -> Table:
    rows = list(recording("random")[1].rows())
    paths, digests = {tuple(row.choices) for row in rows}, {row.digest for row in rows}
    figures: list[list[str | int]] = [
        ["recorded random paths", len(rows)],
        ["distinct paths", len(paths)],
        ["distinct digests", len(digests)],
    ]
    for build in builds:
        try:
            figures.append([f"digests that {build.name} gets wrong", wrong_digests(build, timeout)])
        except EngineFailure as failure:
            raise JobError(f"{build.name} {failure}") from None
    return Table("The hash multiplied in floating point", ["", "count"], figures)
