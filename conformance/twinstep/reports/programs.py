"""How each program of a job fared, for the table that leads its report."""

from collections import Counter
from dataclasses import dataclass

from ..model import Counts, Finding, Report, Table
from ..model.report import Judged, exit_status
from ..text import clipped, counted, listed
from .blocks import engines_sharing
from .explanation import title_of

VERDICTS = ("FAIL", "NOT DONE", "PASS")


@dataclass(frozen=True)
class ProgramRow:
    program: str
    verdict: str
    counts: Counts
    findings: dict[int, str]
    """The subject of each, by its number from 1. Engines that fail alike share one."""
    warnings: list[int]
    errors: list[str]


def program_rows(report: Report) -> list[ProgramRow]:
    """Give the rows, the worst first. A single program has none: its verdict is the job's."""
    uses = Counter(name for each in report.programs for name in each.variants)
    shared = {name for name, count in uses.items() if count > 1}
    engines = engines_sharing(report.findings)
    rows = [_row(report, each, shared, engines) for each in report.programs]
    return sorted(rows, key=lambda row: VERDICTS.index(row.verdict)) if len(rows) > 1 else []


def _row(report: Report, judged: Judged, shared: set[str], engines: dict[int, str]) -> ProgramRow:
    program, counts, errors = judged.program, judged.counts, judged.errors
    # Two golden files may be of one story, and its findings are not those of the one that passed.
    names = {program} | {*judged.variants} - (set() if counts.failed else shared)
    findings, warnings = (
        [number for number, finding in enumerate(some, 1) if finding.program in names]
        for some in (report.findings, report.warnings)
    )
    found = [report.findings[number - 1] for number in findings]
    verdict = ("PASS", "FAIL", "NOT DONE")[exit_status(counts, found, errors)]
    subjects = {n: subject(report.findings[n - 1], engines[n]) for n in findings if n in engines}
    return ProgramRow(program, verdict, counts, subjects, warnings, errors)


def programs_table(report: Report) -> Table | None:
    rows: list[list[str | int]] = [
        [row.verdict, row.program, row.counts.passed, row.counts.failed, _summary(row)]
        for row in program_rows(report)
    ]
    columns = ["outcome", "program", "passed", "failed", "findings"]
    return Table("Programs", columns, rows) if rows else None


def subject(finding: Finding, engines: str) -> str:
    """Give a few words that tell a finding from the others of its program."""
    names = (finding.function, finding.rule, title_of(finding))
    return f"{engines}: {clipped(next(filter(None, names), finding.kind), 60)}"


def _summary(row: ProgramRow) -> str:
    parts = [listed([*row.findings.values()], 3)]
    for noun, some in (("warning", row.warnings), ("error", row.errors)):
        parts.append(counted(len(some), noun) if some else "")
    return "; ".join(filter(None, parts))
