"""The table of each function's verdict, which leads the page of a job on functions."""

from dataclasses import dataclass

from ...families.functions.verdicts import COLUMNS, WORDS
from ...model import Outcome, Report, Table, Verdict
from .matrix import SEVERITY

OUTCOME_OF = {word: outcome for outcome in SEVERITY if (word := WORDS.get(outcome))}


@dataclass(frozen=True)
class FunctionRow:
    function: str
    verdict: str
    outcome: Outcome
    calls: int
    how: str
    findings: list[int]
    """The numbers of its findings, from 1."""


def is_of_functions(table: Table) -> bool:
    return table.columns == COLUMNS


def function_rows(table: Table, report: Report) -> list[FunctionRow]:
    """Give a row for each of the table's functions, the worst first."""
    rows = []
    for name, word, calls, how in table.rows:
        numbers = [
            number
            for number, finding in enumerate(report.findings, 1)
            if (finding.program, finding.case) == (table.title, name)
        ]
        outcome = OUTCOME_OF[str(word)]
        rows.append(FunctionRow(str(name), str(word), outcome, int(calls), str(how), numbers))
    return sorted(rows, key=lambda row: SEVERITY.index(row.outcome))


def other_verdicts(report: Report) -> list[Verdict]:
    """Give the verdicts that no table of functions shows already."""
    shown = {row[0] for table in filter(is_of_functions, report.tables) for row in table.rows}
    return [each for each in report.cases if each.rung or each.case not in shown]
