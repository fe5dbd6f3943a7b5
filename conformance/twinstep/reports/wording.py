"""Findings and totals as plain text, for the terminal, JUnit and pytest."""

from collections.abc import Iterator
from typing import Any

from msgspec import UNSET

from ..comparison.tolerances import spelled_float
from ..model.findings import Finding
from ..model.report import Covered, Report
from ..resources import spec_rules
from ..text import clipped, counted, printable, quoted

VALUE_WIDTH = 160
STDERR_LINES = 15


def headline(finding: Finding) -> str:
    parts = [
        finding.engine,
        finding.case or finding.program,
        finding.kind != "rule" and finding.kind,
    ]
    rule = finding.rule and f"rule {finding.rule}"
    return printable("  ".join(part for part in (*parts, rule) if part))


def body(finding: Finding) -> list[str]:
    """Lines that are safe to print: whatever came from a story or an engine is escaped."""
    return [printable(line) for text in _body(finding) for line in text.split("\n")]


def describe(finding: Finding) -> str:
    return "\n".join([headline(finding), *(f"  {line}" for line in body(finding))])


def _body(finding: Finding) -> Iterator[str]:
    yield finding.message
    if finding.choices is not None:
        route = " ".join(
            c if c.isalnum() or c.isidentifier() else quoted(c) for c in finding.choices
        )
        seed = f" (seed {finding.seed})" if finding.seed not in (None, 1) else ""
        picks = f"; then the picks {clipped(quoted(finding.picks))}" if finding.picks else ""
        yield f"choices: {clipped(route, 600) or 'none'}{picks}{seed}"
    yield from _difference(finding)
    if finding.cause:
        yield f"cause: {finding.cause}"
    if finding.fix:
        yield f"fix: {finding.fix}"
    if finding.kind != "unimplemented" and not finding.cause and finding.rule in spec_rules():
        yield f"the rule: {spec_rules()[finding.rule]}"
    if finding.detail and not (finding.cause and finding.rung):
        yield finding.detail
    if finding.occurrences > 1:
        yield f"{counted(finding.occurrences, 'run')} failed this way."
    if finding.stderr:
        yield "the end of its standard error:"
        yield from (
            f"| {clipped(line, 300)}" for line in finding.stderr.splitlines()[-STDERR_LINES:]
        )
    if finding.reproduce:
        yield f"rerun: {finding.reproduce}"


def _difference(finding: Finding) -> Iterator[str]:
    step = "" if finding.step is None else f"step {finding.step}"
    if finding.expected is UNSET:
        if finding.actual_steps:
            index = 0 if len(finding.actual_steps) == 1 else finding.step or 0
            for shown in finding.actual_steps[max(0, index - 1) : index + 1]:
                label = step if shown is finding.actual_steps[index] else "before"
                yield f"{label}: at {shown.at}  {clipped(quoted(shown.vars), 400)}"
        return
    expected, actual = (
        show_value(finding.expected, finding.field),
        show_value(finding.actual, finding.field),
    )
    if max(len(expected), len(actual)) > VALUE_WIDTH:
        expected, actual = _around_first_difference(expected, actual)
    yield ", ".join(filter(None, [step, f"field {finding.field}"])) + ":"
    yield f"  expected {expected}"
    yield f"  got      {actual}"


def show_value(value: Any, field: str | None = None) -> str:
    if value is None:
        return "nothing"
    if field == "digest" and isinstance(value, int) and value >= 0:
        return f"{value} (0x{value:08x})"
    number = spelled_float(value)
    return quoted(value) if number is None else f"{number!r} (float {value})"


def _around_first_difference(expected: str, actual: str) -> tuple[str, str]:
    same = next(
        (n for n, (a, b) in enumerate(zip(expected, actual, strict=False)) if a != b),
        min(len(expected), len(actual)),
    )
    start = max(0, same - VALUE_WIDTH // 2)
    end = start + VALUE_WIDTH
    first, second = (
        "…" * (start > 0) + text[start:end] + "…" * (len(text) > end) for text in (expected, actual)
    )
    return first, second


def coverage_line(covered: Covered) -> str:
    distinct = "" if covered.distinct_paths is None else f" ({covered.distinct_paths:,} distinct)"
    parts = [f"{counted(covered.runs, 'run')}{distinct}", counted(covered.steps, "state")]
    if covered.moves:
        places = {place for move in covered.moves for place in (move.at, move.to)} - {None}
        choices = {(move.at, move.choice) for move in covered.moves}
        parts += [counted(len(places), "place")] if places else []
        parts.append(counted(len(choices), "distinct choice"))
    parts.append(counted(len(covered.endings), "ending"))
    return printable(f"{covered.program}: compared {', '.join(parts)}")


def verdict_line(report: Report) -> str:
    counts = report.counts
    parts = [f"{counts.passed:,} passed", f"{counts.failed:,} failed"]
    optional = {
        "known to fail": counts.known,
        "not judged": counts.not_judged,
        "unsupported": counts.unsupported,
        "with a warning": counts.warned,
    }
    parts += [f"{count:,} {label}" for label, count in optional.items() if count]
    engines = printable(", ".join(engine.name for engine in report.engines))
    verdict = ("PASS", "FAIL", "NOT DONE")[report.status]
    return f"{verdict}  {report.job}{f' of {engines}' if engines else ''}: {', '.join(parts)}"
