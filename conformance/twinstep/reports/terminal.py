"""The report that a person reads."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from ..model import Finding, Report, Table
from ..text import printable, printable_lines
from .programs import programs_table
from .trace import trace_table
from .wording import as_one_item, body, coverage_line, headline, remarks, verdict_line

CASES_NAMED = 3
LOG_WIDTH = 200


def print_report(report: Report, verbose: bool = False) -> None:
    """Print the report. Without `verbose`, leave out what repeats its other lines."""
    out, err = _console(stderr=False), _console(stderr=True)
    traces = report.traces if report.job == "replay" else []  # Others are for the HTML page.
    for table, notes in map(trace_table, traces):
        out.print(_table(table))
        if notes:
            _print_text(out, "".join(f"{printable(note)}\n" for note in notes))
    programs = programs_table(report) if verbose or not report.ok else None
    for table in filter(None, [programs, *report.tables]):
        out.print(_table(table))
    _print_findings(out, report.findings, "FAIL", "bold red", verbose)
    failed = {(finding.engine, finding.rung) for finding in report.findings if finding.rung}
    warnings = [w for w in report.warnings if verbose or (w.engine, w.rung) not in failed]
    _print_findings(out, warnings, "WARN", "bold yellow", verbose)
    for text in (*_rung_scores(report), *map(coverage_line, report.covered), *remarks(report)):
        _print_text(out, text)
    for error in report.errors:
        _print_text(err, f"error: {as_one_item(error)}", "red")
    if report.status == 2 and not report.errors and not report.counts.passed:
        _print_text(err, "error: nothing was judged, which is not a pass", "red")
    _print_text(out, verdict_line(report), "bold green" if report.ok else "bold red")


def _console(stderr: bool) -> Console:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = LOG_WIDTH
    return console


def _print_text(console: Console, text: str, style: str = "") -> None:
    console.print(Text(printable_lines(text), style), soft_wrap=True)


def _print_findings(
    console: Console, findings: Sequence[Finding], label: str, style: str, verbose: bool
) -> None:
    blocks = [(finding, []) for finding in findings] if verbose else _blocks(findings)
    for first, others in blocks:
        console.print(Text.assemble((f"{label}  ", style), headline(first)), soft_wrap=True)
        lines = body(first)
        if others:
            names = [printable(str(other.case)) for other in others[:CASES_NAMED]]
            rest = ", and others that --verbose lists" if len(others) > CASES_NAMED else ""
            lines.append(f"{len(others):,} more failed on this rung: {', '.join(names)}{rest}")
        _print_text(console, "\n".join(f"      {line}" for line in lines))
        console.print()


def _blocks(findings: Sequence[Finding]) -> Iterator[tuple[Finding, list[Finding]]]:
    """The findings to show in full, each with those that are only named under it.

    On a rung that is the first finding, and the first of each other cause. The rest are most often
    the same mistake again, under a rule that it does not break.
    """
    blocks: dict[object, tuple[Finding, list[Finding]]] = {}
    for number, finding in enumerate(findings):
        rung = (finding.engine, finding.rung) if finding.rung else number
        lead, _ = blocks.setdefault(rung, (finding, []))
        distinct = finding.mistake not in (None, lead.mistake) or finding.kind != lead.kind
        distinct = distinct or _crash(finding) != _crash(lead)
        key = (rung, finding.kind, finding.mistake, _crash(finding)) if distinct else rung
        first, others = blocks.setdefault(key, (finding, []))
        if first is not finding:
            others.append(finding)
    yield from blocks.values()


def _crash(finding: Finding) -> str | None:
    """What tells one crash from another: the engine's own words, less the numbers in them."""
    if finding.kind != "crash":
        return None
    # A process that answers with an error lives on, and so its log holds earlier errors too.
    log = "" if finding.message.startswith("answered") else finding.stderr or ""
    return re.sub(r"0x[0-9a-fA-F]+|\d+", "", finding.message + log)


def _rung_scores(report: Report) -> Iterator[str]:
    """A line for each engine: how many cases it passed on each rung."""
    rungs: dict[str, dict[str, Counter[str]]] = {}
    for verdict in report.cases:
        if verdict.rung:
            by_rung = rungs.setdefault(verdict.engine, {})
            by_rung.setdefault(verdict.rung, Counter())[verdict.outcome] += 1
    for engine, by_rung in rungs.items():
        scores = [
            f"{rung} {outcomes['passed']}/{outcomes.total() - outcomes['unsupported']}"
            for rung, outcomes in by_rung.items()
            if outcomes.total() > outcomes["not_judged"] + outcomes["unsupported"]
        ]
        yield f"{printable(engine)}: {', '.join(scores) or 'no rung was judged'}"


def _table(table: Table) -> RichTable:
    rich = RichTable(title=Text(printable(table.title)), title_justify="left", box=box.SIMPLE_HEAD)
    for index, column in enumerate(table.columns):
        numeric = all(isinstance(row[index], int) for row in table.rows)
        rich.add_column(
            Text(printable(column)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in table.rows:
        rich.add_row(*(Text(printable(str(cell))) for cell in row))
    return rich
