"""The report that a person reads."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace
from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from ..model import Report, Table
from ..text import clipped, counted, printable, printable_lines
from .blocks import Block, across_engines, by_failure
from .programs import programs_table
from .trace import trace_table
from .wording import as_one_item, coverage_line, next_steps, remarks, total_coverage, verdict_line

FINDING_LINES = 20
FEW = 4
LOG_WIDTH = 200


def print_report(report: Report, verbose: bool = False) -> None:
    """Print the report. Without `verbose`, leave out what repeats its other lines."""
    out, err = _console(stderr=False), _console(stderr=True)
    # A failed check of the user's own files is what CI shows, and is made to fit on a screen.
    brief = report.job == "check" and bool(report.programs) and not report.ok and not verbose
    traces = report.traces if report.job == "replay" else []  # Others are for the HTML page.
    for table, notes in map(trace_table, traces):
        out.print(_table(table))
        if notes:
            _print_text(out, "".join(f"{printable(note)}\n" for note in notes))
    programs = programs_table(report) if verbose or not report.ok else None
    if programs and brief:
        programs = _shortened(programs)
    too_long = brief and sum(len(table.rows) for table in report.tables) > 2 * FEW
    for table in filter(None, [programs] if too_long else [programs, *report.tables]):
        out.print(_table(table))
    failed = {(finding.engine, finding.rung) for finding in report.findings if finding.rung}
    warnings = [w for w in report.warnings if verbose or (w.engine, w.rung) not in failed]
    folded = by_failure if brief or report.programs[1:] else across_engines
    blocks = [
        (label, block)
        for label, findings in (("FAIL", report.findings), ("WARN", warnings))
        for block in (map(Block, findings) if verbose else folded(findings))
    ]
    if brief:
        _print_briefly(out, blocks)
    else:
        for label, block in blocks:
            _print_block(out, label, block, block.lines(verbose))
    notes = remarks(report if verbose else replace(report, notes=[*_short_notes(report)]))
    errors = [f"error: {as_one_item(error)}" for error in report.errors]
    if brief:
        notes, errors = _few(notes, "note"), _few(errors, "error")
    elif verbose or not report.ok:
        notes = [*map(coverage_line, report.covered), *notes]
    for text in (*_rung_scores(report), *notes):
        _print_text(out, text)
    for error in errors:
        _print_text(err, error, "red")
    if report.status == 2 and not report.errors and not report.counts.passed:
        _print_text(err, "error: nothing was judged, which is not a pass", "red")
    steps = next_steps(report) if report.job == "check" and report.programs else []
    for step in _few(steps, "step") if brief else steps:
        _print_text(out, step, "bold")
    covered = f"; {total_coverage(report.covered)}" if report.ok and report.covered else ""
    _print_text(out, verdict_line(report) + covered, "bold green" if report.ok else "bold red")


def _short_notes(report: Report) -> Iterator[str]:
    """Put each note on what passed on one line, or beside a failure on none."""
    for note in report.notes:
        if note not in report.pass_notes:
            yield note
        elif not report.findings:
            head, _, items = note.partition("\n  ")
            yield " ".join(filter(None, [head, items.replace("\n  ", "; ")]))


def _console(stderr: bool) -> Console:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = LOG_WIDTH
    return console


def _print_text(console: Console, text: str, style: str = "") -> None:
    console.print(Text(printable_lines(text), style), soft_wrap=True)


def _print_block(console: Console, label: str, block: Block, lines: Sequence[str]) -> None:
    style = "bold red" if label == "FAIL" else "bold yellow"
    console.print(Text.assemble((f"{label}  ", style), block.headline()), soft_wrap=True)
    if lines:
        _print_text(console, "\n".join(f"      {line}" for line in lines))
        console.print()


def _print_briefly(console: Console, blocks: Sequence[tuple[str, Block]]) -> None:
    """Print the first block, those after it that there is room for, and a few more headlines."""
    room, unshown = FINDING_LINES, [*blocks]
    for label, block in blocks:
        lines = block.lines(verbose=False)
        if len(lines) > FINDING_LINES:
            lines[FINDING_LINES // 2 : -FINDING_LINES // 2] = ["… (--verbose prints these lines)"]
        if len(lines) > room and len(unshown) < len(blocks):
            break
        _print_block(console, label, block, lines)
        room -= len(lines) + 2
        del unshown[0]
    for label, block in unshown[:FEW]:
        call = block.first.call  # A row's number does not say which function fails.
        _print_block(console, label, block, [clipped(call)] if call else [])
    if unshown:
        _print_text(console, f"--verbose prints {counted(len(unshown), 'more finding')} in full")


def _shortened(programs: Table) -> Table:
    """Keep the worst rows. The last column goes, as it mixes the findings of a program's checks."""
    rows = [row[:-1] for row in programs.rows]
    if rest := rows[FEW + 1 :]:
        totals = [sum(int(row[column]) for row in rest) for column in (2, 3)]
        rows[FEW + 1 :] = [[rest[0][0], f"and {len(rest):,} more, none worse", *totals]]
    return Table("", programs.columns[:-1], rows)


def _few(lines: list[str], noun: str) -> list[str]:
    if len(lines) <= FEW + 1:
        return lines
    return [*lines[:FEW], f"--verbose prints {counted(len(lines) - FEW, f'more {noun}')}"]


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
