"""Findings and totals as plain text, for the terminal, JUnit and pytest."""

from collections.abc import Iterator
from itertools import chain

from msgspec import UNSET

from ..comparison.excerpts import steps_around
from ..model import Covered, Finding, Report
from ..model.pass_evidence import PASS_RULES
from ..resources import spec_rules
from ..state import (
    FieldPath,
    cut_around_difference,
    field_of,
    short_value,
)
from ..text import (
    clipped,
    counted,
    listed,
    printable,
    quoted,
    shown_choices,
)
from .explanation import explanation, lasting_difference
from .tracebacks import without_kit_frames, without_repeats
from .values import both_values

VALUE_WIDTH = 160
CHOICES_WIDTH = 600
STDERR_FIRST_LINES = 8
STDERR_LAST_LINES = 15


def headline(finding: Finding) -> str:
    kind, rule = finding.kind != "rule" and finding.kind, finding.rule and f"rule {finding.rule}"
    parts = (finding.engine, finding.case or finding.program, kind, rule)
    return printable("  ".join(part for part in parts if part))


def body(finding: Finding, verbose: bool = True) -> list[str]:
    """Give lines that are safe to print: whatever came from a story or an engine is escaped.

    Without `verbose`, they hold only what differs, the run, the cause and what to do next.
    """
    return [*map(printable, _body(finding, verbose))]


def as_one_item(text: str) -> str:
    """A note or an error, with a bar before each line after its first.

    A line break may come from a name, and what follows it must not pass for a line of the report.
    """
    return "\n  | ".join(printable(line.removeprefix("  ")) for line in text.split("\n"))


def describe(finding: Finding) -> str:
    return "\n".join([headline(finding), *(f"  {line}" for line in body(finding))])


def _body(finding: Finding, verbose: bool) -> Iterator[str]:
    yield from as_one_item(_with_names_escaped(finding, finding.message)).split("\n")
    yield from lasting_difference(finding)
    shows_detail = finding.detail and not (finding.cause and finding.rung)
    detail = _with_names_escaped(finding, finding.detail or "").split("\n") if shows_detail else []
    if finding.call:
        yield from _call(finding)
    else:
        if finding.choices is not None:
            yield f"choices: {choices_line(finding)}"
        if finding.condition:  # Its detail is the rest of the run, such as the save.
            yield from detail
            detail = []
        yield from _difference(finding)
    yield from explanation(finding, verbose)
    if finding.cause:
        yield f"cause: {finding.cause}"
    yield from detail
    if finding.fix:
        yield f"fix: {finding.fix}"
    explained = finding.cause or (finding.fix and not verbose)
    if finding.kind != "unimplemented" and not explained and finding.rule in spec_rules():
        yield f"the rule: {spec_rules()[finding.rule]}"
    if finding.advice:
        yield f"next: {finding.advice}"
    if finding.occurrences > 1:
        yield f"{counted(finding.occurrences, 'call' if finding.call else 'run')} failed this way."
    if finding.stderr:
        yield "its standard error:"
        log = without_repeats(finding.stderr)
        lines = (log if verbose else without_kit_frames(log)).splitlines()
        if len(lines) > STDERR_FIRST_LINES + 1 + STDERR_LAST_LINES:
            lines[STDERR_FIRST_LINES:-STDERR_LAST_LINES] = ["…"]
        yield from (f"| {clipped(line, 300)}" for line in lines)
    if finding.reproduce:
        yield f"rerun: {finding.reproduce}"


def _with_names_escaped(finding: Finding, text: str) -> str:
    """The text, in which a line break in one of the finding's names starts no line."""
    agreeing = chain.from_iterable(finding.agreement or ())
    for name in (finding.engine, finding.reference, finding.program, finding.case, *agreeing):
        text = text.replace(name, printable(name)) if name else text
    return text


def _call(finding: Finding) -> Iterator[str]:
    if earlier := (finding.choices or [])[: (finding.step or 1) - 1]:
        yield f"after the calls: {clipped(shown_choices(earlier, finding.labels), CHOICES_WIDTH)}"
    yield f"{finding.call}"
    outcomes = finding.outcomes or {}
    width = max(map(len, outcomes), default=0)
    yield from (f"  {name:{width}} {outcome}" for name, outcome in outcomes.items())
    if finding.field not in (field_of("result"), field_of("threw")) or not outcomes:
        yield from _difference(finding)  # It points into a result that may be cut short.


def choices_line(finding: Finding, width: int = CHOICES_WIDTH) -> str:
    choices = shown_choices(finding.choices or (), finding.labels)
    seed = f" (seed {finding.seed})" if finding.seed not in (None, 1) else ""
    picks = f"; then the picks {clipped(quoted(finding.picks))}" if finding.picks else ""
    return f"{clipped(choices, width) or 'none'}{picks}{seed}"


def _difference(finding: Finding) -> Iterator[str]:
    step = "" if finding.step is None or finding.call else f"step {finding.step}"
    if finding.effect:  # Its mark says the same, and more.
        return
    if finding.expected is UNSET:
        if finding.actual_steps:
            steps = finding.actual_steps
            index = (finding.step or 0) - finding.steps_start_at()
            indices = steps_around(index, range(len(steps)), after=0, before=1)
            for shown in steps[indices.start : indices.stop]:
                label = step if shown is steps[indices[-1]] else "before"
                values = (f"{quoted(name)}: {short_value(v)}" for name, v in shown.vars.items())
                yield f"{label}: at {shown.at}  {clipped('{' + ', '.join(values) + '}', 400)}"
        return
    expected, actual = cut_around_difference(both_values(finding), VALUE_WIDTH)
    yield ", ".join(filter(None, [step, f"field {finding.field}"])) + ":"
    yield f"  expected {expected}"
    yield f"  got      {actual}"


def remarks(report: Report) -> list[str]:
    tolerances = (f"tolerance: {printable(line)}" for line in tolerance_lines(report))
    return [*map(as_one_item, report.notes), *tolerances]


def next_steps(report: Report) -> list[str]:
    """Say what to do about a failed job: rerun its first finding, or accept a meant change."""
    reruns = [f"to see it again: {each.reproduce}" for each in report.findings if each.reproduce]
    return [printable(f"next: {step}") for step in (*reruns[:1], *report.next_steps)]


def tolerance_lines(report: Report) -> list[str]:
    matches = {
        each.tolerance: f"; it matched {listed(_other_fields_first(each.fields)) or 'nothing'}"
        for each in report.matched
    }
    return [tolerance + matches.get(tolerance, "") for tolerance in report.tolerances]


def _other_fields_first(fields: list[str]) -> list[str]:
    return sorted(fields, key=lambda field: FieldPath.parse(field).is_variable)


def _calls_compared(covered: list[Covered]) -> str | None:
    """Count the calls and the throws, if all of the programs are functions."""
    programs = [each.extent.functions if each.extent else {} for each in covered]
    if not all(programs):
        return None
    counts = [each for functions in programs for each in functions.values()]
    calls, threw = sum(each.calls for each in counts), sum(each.threw for each in counts)
    return counted(calls, "call") + (f", of which {threw:,} threw" if threw else "")


def coverage_line(covered: Covered) -> str:
    if calls := _calls_compared([covered]):
        return printable(f"{covered.program}: compared {calls}")
    distinct = "" if covered.distinct_paths is None else f" ({covered.distinct_paths:,} distinct)"
    parts = [f"{counted(covered.runs, 'run')}{distinct}", counted(covered.steps, "state")]
    if covered.moves:
        places = {place for move in covered.moves for place in (move.at, move.to)} - {None}
        choices = {(move.at, move.choice) for move in covered.moves}
        parts += [counted(len(places), "place")] if places else []
        parts.append(counted(len(choices), "distinct choice"))
    parts.append(counted(len(covered.endings), "ending"))
    return printable(f"{covered.program}: compared {', '.join(parts)}")


def total_coverage(covered: list[Covered]) -> str:
    """Say in one line what all the programs' runs covered."""
    if len(covered) == 1:
        return coverage_line(covered[0])
    runs, steps = sum(each.runs for each in covered), sum(each.steps for each in covered)
    programs = counted(len({each.program for each in covered}), "program")
    compared = _calls_compared(covered) or f"{counted(runs, 'run')}, {counted(steps, 'state')}"
    return f"{programs}: compared {compared}"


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
    if report.ok and (rules := report.rules_applied):
        some = "" if all(rules.values()) else f"{sum(rules.values()):,} of "
        parts.append(f"{some}{counted(len(rules), 'rule')} checked")
    if doubts := sum((finding.rule or "").startswith(PASS_RULES) for finding in report.findings):
        parts.append(f"{counted(doubts, 'warning')} under --strict")
    # An engine that no case could check has no part in a pass.
    unchecked = {each.engine for each in report.cases if report.status == 0}
    unchecked -= {each.engine for each in report.cases if each.outcome != "unsupported"}
    engines = printable(", ".join(e.name for e in report.engines if e.name not in unchecked))
    verdict = ("PASS", "FAIL", "NOT DONE")[report.status]
    return f"{verdict}  {report.job}{f' of {engines}' if engines else ''}: {', '.join(parts)}"
