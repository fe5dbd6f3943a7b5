"""Engines against one of the user's own recorded files."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ..diffing.grouping import MAX_FINDINGS, grouped
from ..diffing.investigate import explained, in_place_of, unrepeatable
from ..errors import JobError
from ..findings import WHOLE, Aborted, Finding, Report, Shard
from ..panel.panel import Flaw, Panel
from ..runs import EVERY_STEP, Mode
from ..selection import require_matches, selects
from ..text import command_line, counted
from .file import GoldenFile
from .rows import Row
from .verify import verify_rows, verify_sample

SAMPLE_CASE = "sample"


@dataclass(frozen=True)
class Recording:
    name: str
    count: int
    rows: Callable[[], Iterable[Row]]
    rerun: Callable[[str], Sequence[str]]
    """The words of a command that checks one case again, less the engine."""
    mode: Mode = EVERY_STEP
    sampled: GoldenFile | None = None
    """The file, if the `sample` op should walk its paths again."""


def check_recording(
    panel: Panel, recording: Recording, only: Sequence[str] = (), shard: Shard = WHOLE
) -> Report:
    """The cases are `row/0`, `row/1` and so on, and `sample`."""
    numbers: range | set[int] = shard.share(recording.count)
    sampled = recording.sampled if shard.index == 1 else None
    if only:
        names = [f"row/{number}" for number in range(recording.count)]
        require_matches("--only", only, [*names, SAMPLE_CASE] if recording.sampled else names)
        numbers = {number for number in numbers if selects(only, names[number])}
        sampled = sampled if selects(only, SAMPLE_CASE) else None
    if not numbers and not sampled:
        raise JobError(f"{recording.name}: no row falls in this shard")
    if failures := panel.load():
        raise Aborted([_as_case(panel, recording, "load", failure) for failure in failures])

    report = Report(job="check")
    rows = (row for row in recording.rows() if row.i in numbers)
    tallies = verify_rows(panel, rows, len(numbers), recording.mode)
    for name, tally in tallies.items():
        alone = panel.only([name])
        found = [_examined(alone, flaw) for flaw in tally.flaws()[:MAX_FINDINGS]]
        found = grouped(found) if shard == WHOLE else found  # Or `merge` groups them.
        report.findings += [_as_case(alone, recording, f"row/{f.run}", f) for f in found]
        report.counts += tally.counts
        if sampled and not found:
            _check_sample(alone, recording, sampled, report)
    report.covered = [tallies[panel.names[0]].coverage.summary(panel.program.name)]
    part = "" if shard == WHOLE else f", in shard {shard.index}/{shard.count}"
    rows_checked = counted(len(numbers), "row")
    report.notes.append(f"{recording.name}: checked {rows_checked} on each engine{part}")
    return report


def _examined(panel: Panel, flaw: Flaw) -> Finding:
    unstable = None if flaw.unanswered else unrepeatable(panel, flaw)
    return in_place_of(flaw.finding, unstable.finding if unstable else explained(panel, flaw))


def _check_sample(panel: Panel, recording: Recording, golden: GoldenFile, report: Report) -> None:
    [finding] = panel.team.each(lambda session: verify_sample(session, golden))
    report.counts.count("failed" if finding else "passed")
    if finding:
        report.findings.append(_as_case(panel, recording, SAMPLE_CASE, finding))


def _as_case(panel: Panel, recording: Recording, case: str, finding: Finding) -> Finding:
    # What one run leaves for the next does not show in a row alone.
    pattern = "*" if finding.kind == "nondeterministic" or finding.field == "load" else case
    words = ["twinstep", *recording.rerun(pattern), *panel.team.options()]
    return finding.but(case=case, program=panel.program.name, reproduce=command_line(words))
