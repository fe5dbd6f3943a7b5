"""How each engine did on the cases that cite each rule, or else on each rung or case."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from ...model import Outcome, Report, Verdict

# Worst first: a cell shows a pass only if no case that the engine supports did anything else.
SEVERITY: tuple[Outcome, ...] = ("failed", "not_judged", "known", "warned", "passed", "unsupported")

Ids = dict[tuple[str, str | None], str]
"""By engine and case."""


@dataclass(frozen=True)
class Cell:
    outcome: Outcome | None
    """None where the engine was given no case of the rule."""
    cases: dict[str, str | None]
    """The cases that had that outcome, each with the id of its finding on the page."""
    total: int


@dataclass(frozen=True)
class Matrix:
    engines: list[str]
    """Those that fail come first, so that a narrow screen shows them."""
    rows: dict[str, list[Cell]]
    """By rule, the most thoroughly failed first."""
    totals: list[Counter[Outcome]]
    by_rules: bool
    """Whether any case cites a rule. A game's own cases and vectors do not."""


def matrix_of(verdicts: Sequence[Verdict], report: Report) -> Matrix:
    ids = _ids(report)
    totals: defaultdict[str, Counter[Outcome]] = defaultdict(Counter)
    cited: defaultdict[tuple[str, str], list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        totals[verdict.engine][verdict.outcome] += 1
        for rule in verdict.rules or [verdict.rung or verdict.case]:
            cited[rule, verdict.engine].append(verdict)
    engines = sorted(totals, key=lambda engine: not totals[engine]["failed"])
    rules = dict.fromkeys(rule for rule, _ in cited)
    rows = {rule: [_cell(cited[rule, engine], ids) for engine in engines] for rule in rules}
    order = sorted(rows, key=lambda rule: -max(map(_failing_share, rows[rule])))
    by_rules = any(verdict.rules for verdict in verdicts)
    return Matrix(engines, {r: rows[r] for r in order}, [totals[e] for e in engines], by_rules)


def _ids(report: Report) -> Ids:
    """Find the first finding of each case. A whole check, such as a golden file, is a case too."""
    ids: Ids = {}
    failed = [each for each in report.programs if each.counts.failed]
    for name, some in (("finding", report.findings), ("warning", report.warnings)):
        for number, finding in enumerate(some, 1):
            checks = [each.program for each in failed if finding.program in each.variants]
            for key in product(finding.blamed, [finding.case, *checks]):
                ids.setdefault(key, f"{name}-{number}")
    return ids


def _failing_share(cell: Cell) -> float:
    return len(cell.cases) / cell.total if cell.outcome == "failed" else 0


def _cell(verdicts: list[Verdict], ids: Ids) -> Cell:
    worst = min((verdict.outcome for verdict in verdicts), key=SEVERITY.index, default=None)
    cases = {v.case: ids.get((v.engine, v.case)) for v in verdicts if v.outcome == worst}
    return Cell(worst, cases, len(verdicts))
