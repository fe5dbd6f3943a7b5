"""Looking behind a difference that seems harmless, since a run stops at its first."""

from dataclasses import replace

from ..comparison.tolerances import Tolerances
from ..model import Finding, Record
from ..running.failing_runs import failing_runs
from ..running.runner import Runner
from ..running.totals import Totals
from ..state import spelled_text
from ..text import command_line, counted, listed
from .finish import MAX_FINDINGS, investigating

ROUNDS = 3
OF_FORM_ALONE = ("text-form", "number-text", "type", "signed-zero")


def look_behind(
    runner: Runner, totals: Totals, record: Record, shrinking: bool, findings: list[Finding]
) -> list[Finding]:
    """Compare the failing runs again without such fields, and give all that they show.

    Behind any other difference, what parts later is most likely its consequence, and only its
    `aftermath` tells of that.
    """
    ignored: list[str] = []
    fresh, failures = findings, totals.failures()
    for _ in range(ROUNDS):
        harmless = [*dict.fromkeys(f.group or f.field or "" for f in fresh if _seems_harmless(f))]
        if not harmless or len(findings) >= MAX_FINDINGS:
            break
        ignored += harmless
        runner, totals = _ignoring(runner, harmless), Totals()
        known = {finding.key() for finding in findings}
        hiding = [f for f in failures if (f.finding.group or f.finding.field) in harmless]
        runs = {repr(run): (number, run) for f in hiding for number, run in failing_runs(f)}
        for number, run in runs.values():
            if not totals.budget.spent and (found := runner.play_one(run).failures):
                totals.count_failed([f for f in found if f.finding.key() not in known], number)
        part, name = Record(), runner.program.name
        with investigating(part, totals, runner, shrinking=shrinking):
            pass
        behind = f"It was found with {listed(ignored)} ignored, and need not follow from that."
        fresh = [
            finding.but(detail="\n".join(filter(None, [finding.detail, behind])))
            for finding in part.outcomes().findings
            if finding.key() not in known
        ]
        findings = findings + fresh
        failures = totals.failures()
        if sum(failure.finding.occurrences for failure in hiding) > len(runs) > 0:
            options = command_line(Tolerances(tuple(ignored)).options())
            looked = f"looked behind {listed(harmless)} in {counted(len(runs), 'run')}"
            record.note(f"{name}: {looked}; to do so in all, add {options}")
    return findings


def _seems_harmless(finding: Finding) -> bool:
    """The same value in another form, or a text that differs before any choice is made."""
    if finding.kind != "mismatch" or not finding.differences or finding.rule or finding.call:
        return False
    texts = all(spelled_text(value) is not None for value in (finding.expected, finding.actual))
    label = finding.field == "output" or (texts and finding.field != "at")
    return finding.pattern in OF_FORM_ALONE or (label and finding.step == 0)


def _ignoring(runner: Runner, groups: list[str]) -> Runner:
    more = Tolerances(tuple(groups))
    comparator = replace(runner.comparator, tolerances=runner.comparator.tolerances.joined(more))
    return replace(runner, comparator=comparator, options=[*runner.options, *more.options()])
