"""Looking behind a difference that seems harmless, since a run stops at its first."""

from collections.abc import Sequence
from dataclasses import replace

from ..comparison.tolerances import Tolerances
from ..model import Finding, Record
from ..running.failing_runs import failing_runs
from ..running.runner import Runner
from ..running.totals import Totals
from ..state import spelled_text
from ..text import command_line, counted, listed
from .investigation import Investigation

OF_FORM_ALONE = ("text-form", "number-text", "type", "signed-zero")


def look_behind(
    known: Sequence[Investigation], latest: Sequence[Investigation], record: Record
) -> tuple[Runner, Totals, list[str]] | None:
    """Compare the failing runs again without such fields.

    Gives the runner that ignores the fields, what else the runs show on it, and the fields.
    Behind any other difference, what parts later is most likely its consequence, and only the
    finding's `aftermath` tells of that.
    """
    hiding = [
        each
        for each in latest
        if not each.recorded(each.origin.finding.run) and _seems_harmless(each.finding())
    ]
    if not hiding:
        return None
    findings = [each.finding() for each in hiding]
    harmless = [*dict.fromkeys(each.group or each.field or "" for each in findings)]
    checksum = hiding[0].runner.comparator.tolerances.checksum
    if checksum and any(map(checksum.derives, harmless)):  # The one follows from the other.
        harmless = [*dict.fromkeys([*harmless, *checksum.fields])]
    runner, totals = _ignoring(hiding[0].runner, harmless), Totals()
    keys = [finding.key() for each in known for finding in (each.origin.finding, each.finding())]
    runs = {repr(run): (n, run) for each in hiding for n, _, run in failing_runs(each.origin)}
    for number, run in runs.values():
        if not totals.budget.spent and (found := runner.play_one(run).failures):
            new = [
                each for each in found if not any(key.covers(each.finding.key()) for key in keys)
            ]
            totals.count_failed(new, number)
    if sum(each.origin.finding.occurrences for each in hiding) > len(runs) > 0:
        options = command_line(Tolerances(tuple(harmless)).options())
        looked = f"looked behind {listed(harmless)} in {counted(len(runs), 'run')}"
        record.note(f"{runner.program.name}: {looked}; to do so in all, add {options}")
    return runner, totals, harmless


def _seems_harmless(finding: Finding) -> bool:
    """Tell the same value in another form, or a text that differs before any choice is made.

    A named mistake in the checksum is harmless too, in that no state follows from it.
    """
    if finding.mistake and (finding.rule or "").startswith("checksum.") and not finding.call:
        return True
    plain = finding.kind == "mismatch" and not (finding.rule or finding.call)
    if not plain or not finding.differences:
        return False
    texts = all(spelled_text(value) is not None for value in (finding.expected, finding.actual))
    label = finding.field == "output" or (texts and finding.field != "at")
    return finding.pattern in OF_FORM_ALONE or (label and finding.step == 0)


def _ignoring(runner: Runner, groups: list[str]) -> Runner:
    more = Tolerances(tuple(groups))
    comparator = replace(runner.comparator, tolerances=runner.comparator.tolerances.joined(more))
    return replace(runner, comparator=comparator, options=[*runner.options, *more.options()])
