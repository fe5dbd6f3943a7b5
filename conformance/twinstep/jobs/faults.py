"""`twinstep faults`."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ..engines.client import EngineFailure
from ..errors import JobError
from ..families.story.faults.fault import CONTROLS, Fault, catalogue
from ..families.story.faults.quick import try_quickly
from ..families.story.faults.result import FaultResult, try_fault, wrong_digests
from ..families.story.suite.catalogue import all_cases
from ..families.story.suite.recorded import recording
from ..job_support.job import job, number, option, words
from ..job_support.settings import MAX_JOBS, TimeoutSettings
from ..model import Finding, Outcome, Record, Table, Verdict
from ..parallel import thread_map
from ..progress import progress
from ..selection import require_matches, selects
from ..text import counted
from ..triage.rerun import rerun_command

FLOAT_BUILDS = ("float-multiply-unsigned", "float-multiply-signed")


@dataclass(frozen=True, kw_only=True)
class FaultsSettings(TimeoutSettings):
    only: Sequence[str] = option(
        (), "A fault, a rule or a wildcard to run alone.", "PATTERN", many=True
    )
    quick: bool = option(False, "Run each fault on its recorded cases alone, and name no cause.")
    jobs: int | None = number(None, "Engines to try at once. By default, one a core.", 1, MAX_JOBS)


@job("faults", FaultsSettings)
def faults(settings: FaultsSettings, record: Record) -> None:
    """Prove that the suite catches and names each catalogued mistake."""
    record.describe(settings={"only": list(words(settings.only)), "quick": settings.quick})
    engines = _select(words(settings.only))
    if not settings.quick:
        twins = {fault.twin for fault in engines}
        engines = [*(control for control in CONTROLS if control.twin in twins), *engines]
    results = []
    with progress("faults", len(engines)) as advance:
        for result in _try_all(engines, settings):
            results.append(result)
            _count(record, result)
            advance(1)
    results.sort(key=lambda result: engines.index(result.fault))
    with_tables = settings.verbose or not settings.quick
    if with_tables:
        columns = ["fault", "rule", "caught", "diagnosed", "by case"]
        record.add(Table("Faulty engines", columns, [_row(result) for result in results]))
    record.note(*_totals([result for result in results if result.fault.edits], settings.quick))
    if floats := [fault for fault in engines if fault.name in FLOAT_BUILDS]:
        _count_wrong_digests(record, floats, settings.timeout, with_tables)


def _try_all(engines: list[Fault], settings: FaultsSettings) -> Iterator[FaultResult]:
    jobs, cases = settings.jobs or os.cpu_count() or 1, all_cases()
    if not settings.quick:
        return thread_map(partial(try_fault, cases=cases, timeout=settings.timeout), engines, jobs)
    if not settings.jobs:
        jobs += sum(fault.kind == "timeout" for fault in engines)  # These use no core.
    return try_quickly(engines, cases, settings.timeout, jobs)


def _select(patterns: Sequence[str]) -> list[Fault]:
    everything = catalogue()
    labels = [label for fault in everything for label in (fault.name, fault.rule)]
    require_matches("--only", patterns, labels, "fault or rule")
    if not patterns:
        return list(everything)
    return [f for f in everything if selects(patterns, f.name) or selects(patterns, f.rule)]


def _count(record: Record, result: FaultResult) -> None:
    fault, shortfall = result.fault, result.shortfall()
    outcome: Outcome = "failed" if shortfall else "passed"
    record.count(outcome)
    rules = [fault.rule] if fault.rule else []
    record.add(Verdict(fault.twin, fault.name, outcome, rules=rules))
    if shortfall:
        options = ["--only", fault.name] if fault.edits else []
        if result.quick:
            options.append("--quick")
        record.add(
            Finding(
                engine=fault.twin,
                kind="mismatch",
                message=shortfall,
                case=fault.name,
                rule=fault.rule or None,
                reproduce=rerun_command("faults", *options),
            )
        )


def _row(result: FaultResult) -> list[str | int]:
    fault, catch = result.fault, result.catch
    if not fault.edits:
        passed = f"passes {result.report.counts.passed:,} cases"
        return [fault.name, "", "", "", "FAILS" if result.shortfall() else passed]
    if catch is None:
        return [fault.name, fault.rule, "NO", "", ""]
    remarks = ["--strict"] if fault.advisory else []
    if catch.kind != "mismatch":
        remarks.append(catch.kind)
    caught = f"yes ({', '.join(remarks)})" if remarks else "yes"
    if result.quick:
        diagnosed = "not tried"
    elif result.shortfall():
        diagnosed = "NO"
    else:
        diagnosed = "yes" if fault.mistake else "rule only"
    return [fault.name, fault.rule, caught, diagnosed, catch.case or ""]


def _totals(results: list[FaultResult], quick: bool) -> list[str]:
    caught = sum(result.catch is not None for result in results)
    rules = counted(len({result.fault.rule for result in results}), "rule")
    notes = [f"caught {caught} of {counted(len(results), 'fault')}, breaking {rules}"]
    if quick:
        return [f"{notes[0]}, by their recorded cases"]
    due = sum(result.fault.mistake is not None for result in results)
    named = sum(result.diagnosed for result in results)
    misnamed = sum(bool({*result.named} - {result.fault.mistake}) for result in results)
    notes.append(
        f"named the cause of {named} of the {due} that have one, and a wrong cause for {misnamed}"
    )
    if advisory := sum(result.fault.advisory for result in results):
        notes.append(f"{advisory} ran with --strict, since only advisory cases can show them")
    return notes


def _count_wrong_digests(
    record: Record, builds: list[Fault], timeout: float, with_table: bool
) -> None:
    """Say on how many recorded paths each floating-point build ends with a wrong digest."""

    def count(build: Fault) -> int:
        try:
            return wrong_digests(build, timeout)
        except EngineFailure as failure:
            raise JobError(f"{build.name} {failure}") from None

    rows = list(recording("random")[1].rows())
    figures: list[list[str | int]] = [
        ["recorded random paths", len(rows)],
        ["distinct paths", len({tuple(row.choices) for row in rows})],
        ["distinct digests", len({row.digest for row in rows})],
    ]
    for build, wrong in zip(builds, thread_map(count, builds), strict=True):
        record.note(f"{build.name} was caught on {wrong:,} of {len(rows):,} paths")
        figures.append([f"digests that {build.name} gets wrong", wrong])
    if with_table:
        record.add(Table("The hash multiplied in floating point", ["", "count"], figures))
