"""What `compare` and `replay --log` share: their options, and their verdicts on logs."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..comparison.tolerances import Tolerances
from ..logs.against_engines import LogAgainstEngines, compare_with_engines
from ..logs.comparator import LogComparator
from ..logs.coverage import StepCoverage
from ..logs.log import Log, LogWarning
from ..logs.opening import Reading, open_logs
from ..logs.values import NamedFields
from ..model import Failure, Finding, Record, Run
from ..model.record import leaving_out
from ..running.runner import Runner
from ..running.totals import Totals
from ..text import listed
from .job import Settings, option, words
from .warnings import warning

NUMBERING = (
    "An engine's step 0 is its state before any input, and step n follows the nth. Check that the"
    " log counts its steps alike, and that the seed is the player's."
)


@dataclass(frozen=True, kw_only=True)
class LogSettings(Settings):
    key: str | None = option(
        None,
        "The field that numbers a log's steps. By default step, frame or tick, or the position.",
        "FIELD",
    )
    match_by: Sequence[str] = option(
        (), "Pair a list's elements, or a step's rows, by this member.", "MEMBER", many=True
    )
    pattern: str | None = option(
        None, "Read logs as text, with this regular expression's named groups as fields.", "REGEX"
    )
    hex: Sequence[str] = option(
        (), "Read this field of a log as hexadecimal; * is a wildcard.", "FIELD", many=True
    )
    any_case: Sequence[str] = option(
        (), "Pair the keys of this map of a log in any letter case.", "FIELD", many=True
    )
    rows: bool = option(False, "Gather a log's entries for one step into a list.")
    outline: bool = option(False, "Read logs as indented text. A --pattern starts each step.")
    overlap: bool = option(False, "Pass if logs agree on what they share, although one ends early.")

    def log_values(self) -> dict[str, Any]:
        """Give these options as a report's `settings` has them."""
        lists = {name: [*words(getattr(self, name))] for name in ("match_by", "hex", "any_case")}
        return {**self.values("key", "pattern", "rows", "outline", "overlap"), **lists}

    def log_options(self) -> list[str]:
        given = [("key", self.key), ("pattern", self.pattern)]
        given += [("match-by", member) for member in words(self.match_by)]
        given += [("hex", field) for field in words(self.hex)]
        given += [("any-case", field) for field in words(self.any_case)]
        flags = [f"--{name}" for name in ("rows", "outline", "overlap") if getattr(self, name)]
        return [*(f"--{name}={value}" for name, value in given if value is not None), *flags]

    def open_logs(self, paths: Sequence[Path]) -> list[Log]:
        hex_fields, match_by = words(self.hex), words(self.match_by)
        reading = Reading(self.key, self.pattern, hex_fields, match_by, self.rows, self.outline)
        return open_logs(paths, reading)

    def log_comparator(self, tolerances: Tolerances, logs: Sequence[Log]) -> LogComparator:
        untyped = [log.name for log in logs if not log.typed]
        trees = all(log.is_tree for log in logs)
        match_by, any_case = words(self.match_by), NamedFields(words(self.any_case))
        return LogComparator(tolerances, untyped, match_by, trees, bool(self.hex), any_case)

    def unaccepted(self, warnings: Iterable[LogWarning], totals: Totals) -> list[LogWarning]:
        """Give the warnings that stand in the way of a pass, and make notes of the others."""
        standing = []
        for each in dict.fromkeys(warnings):
            if self.overlap and each.of_overlap:
                totals.notes.append(f"{each.log}: {each.message}")
            else:
                standing.append(each)
        return standing


@contextmanager
def recording_logs(record: Record, rerun: str) -> Iterator[Totals]:
    """Give totals for logs, whose findings cannot be shrunk, and which cover no program's runs."""
    totals = Totals()
    try:
        with totals.recording(record.child(leaving_out("covered")), ""):
            yield totals
    finally:
        record.add(*(failure.finding.but(reproduce=rerun) for failure in totals.failures()))


def count_log(
    totals: Totals, finding: Finding | None, not_judged_because: str | None, whole: bool = True
) -> None:
    """Count one log. It is `whole` if no warning says that a part of it was not compared."""
    if finding:
        totals.count_failed([Failure(finding, Run())], None)
        totals.counts.failed += len(finding.blamed) - 1
    elif not_judged_because:
        totals.count_not_judged(not_judged_because)
    elif whole:
        totals.counts.passed += 1
    else:
        totals.counts.not_judged += 1


def report_warnings(warnings: Sequence[LogWarning], record: Record, totals: Totals) -> None:
    """Say what was not compared. That is an error, unless the logs have failed anyway."""
    if not totals.counts.failed and any(each.stops_a_pass for each in warnings):
        totals.notes.append("no difference was found in what was compared")
    for each in warnings:
        if each.stops_a_pass and not totals.counts.failed:
            totals.errors.append(f"{each.log}: {each.message}; {each.fix}")
        else:
            record.warn(warning(each.name, each.message, each.fix, each.log))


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
    settings: LogSettings,
    rerun: str,
    record: Record,
) -> None:
    """Record whose log is the one that an engine gives for the same run."""
    engines = runner.pool.names
    for log in logs:
        log.name = f"./{log.name}" if log.name in engines else log.name
    comparator = replace(settings.log_comparator(runner.comparator.tolerances, logs), trees=False)
    compared = [LogAgainstEngines(log, engines, comparator) for log in logs]
    with recording_logs(record, rerun) as totals:
        compare_with_engines(compared, partial(runner.aligned_steps, run))
        warnings = []
        for each in compared:
            totals.notes += each.notes()
            own = settings.unaccepted(each.warnings(), totals)
            _count(each, runner.program.name, totals, whole=not any(w.stops_a_pass for w in own))
            warnings += own
        report_warnings(warnings, record, totals)
        totals.notes += _verdicts(compared)


def _count(compared: LogAgainstEngines, program: str, totals: Totals, whole: bool) -> None:
    name, comparator = compared.log.name, compared.comparators[compared.reference]
    if finding := next(iter(comparator.findings()), None):
        early = finding.step is not None and finding.step <= 1
        finding = finding.but(program=program).with_detail(NUMBERING if early else None)
    reason = why_not_judged(name, compared.reference, compared.coverage, comparator)
    count_log(totals, finding, reason, whole)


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
