"""From a job's failures to its findings: each bug is investigated and shown once."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from ..model import WHOLE, Failure, Finding, Key, Record, Shard
from ..progress import announcing
from ..running.runner import Runner
from ..running.totals import Totals
from ..running.tracing import for_showing
from ..text import listed
from .explain import with_cause
from .hidden import look_behind
from .investigation import Investigation
from .limits import HIDING_ROUNDS, MAX_FINDINGS

T = TypeVar("T")
Start = Callable[[Runner, Failure], Investigation]


@contextmanager
def investigating(
    record: Record,
    totals: Totals,
    runner: Runner,
    shard: Shard = WHOLE,
    start: Start = Investigation,
    sort: Callable[[list[Failure]], list[Failure]] = list,
    conclude: Callable[[list[Finding]], list[Finding]] = list,
) -> Iterator[None]:
    """After the block has counted its runs in `totals`, add them and their findings to the record.

    `sort` may give other failures to investigate in the place of those that the runs met, and
    `conclude` has the last word on the findings. What was found stands however the block ends:
    after Ctrl-C, each finding is as far as it had got.
    """
    name, cases, findings = runner.program.name, list[Investigation](), None
    try:
        with announcing(), totals.recording(record, name):
            yield
        failures = sort(one_for_each_bug(runner, totals))
        if len(failures) > MAX_FINDINGS:
            shown = f"the first {MAX_FINDINGS} of {len(failures)} kinds of failure are shown"
            record.note(f"{name}: {shown}")
        cases += (start(runner, failure) for failure in failures[:MAX_FINDINGS])
        _investigate(cases, totals, record)
        findings = conclude(_findings_of(cases, totals, shard))
    finally:
        if findings is None:
            failures = [] if cases else one_for_each_bug(runner, totals)[:MAX_FINDINGS]
            cases += (start(runner, failure) for failure in failures)
            findings = _findings_of(cases, totals, shard)
        record.add(*findings)


def _investigate(cases: list[Investigation], totals: Totals, record: Record) -> None:
    """Run each case, and add to the list those that a harmless difference was hiding."""
    known: list[Finding] = []
    waiting, ignored = [*cases], list[str]()
    for rounds_left in reversed(range(HIDING_ROUNDS + 1)):
        for case in waiting:
            case.job_steps = totals.coverage.steps
            case.may_resume = not any(each.origin.condition for each in cases)
            case.run([] if totals.across_programs else known)
            known.append(case.finding())
        room = MAX_FINDINGS - len(cases)
        if not (rounds_left and room and (hidden := look_behind(cases, waiting, record))):
            return
        runner, behind, harmless = hidden
        ignored += harmless
        waiting = [Investigation(runner, each) for each in one_for_each_bug(runner, behind)[:room]]
        for case in waiting:
            case.remark = (
                f"It was found with {listed(ignored)} ignored, and need not follow from that."
            )
        cases += waiting


def _findings_of(cases: list[Investigation], totals: Totals, shard: Shard) -> list[Finding]:
    findings = [_finished(case, totals) for case in cases]
    if shard != WHOLE:  # `merge` joins them, but must first match them by their symptoms.
        return findings
    files = {name for name, _ in totals.recorded}

    def key(finding: Finding) -> Key:
        return (finding.but(case=None) if finding.case in files else finding).key(
            totals.across_programs
        )

    return joined(findings, key)


def one_for_each_bug(runner: Runner, totals: Totals) -> list[Failure]:
    """Join the failures whose first fields overlap, or that have the same known cause.

    The commonest failure leads, and a failure joins only a leader. So a rare run in which two bugs
    show at once does not make one finding of them.
    """
    failures, across = totals.failures(), totals.across_programs

    def key(number: int) -> Key:
        failure = failures[number]
        return (failure.finding if across else with_cause(runner, failure)).key(across)

    commonest_first = sorted(range(len(failures)), key=lambda n: -failures[n].finding.occurrences)
    bugs = ([failures[n] for n in group] for group in sorted(_overlapping(commonest_first, key)))
    return [
        replace(bug[0], failing_runs=[run for each in bug for run in each.failing_runs]).reworded(
            occurrences=sum(each.finding.occurrences for each in bug)
        )
        for bug in bugs
    ]


def joined(findings: Iterable[Finding], key: Callable[[Finding], Key]) -> list[Finding]:
    """Give the first finding of each bug, with the occurrences of them all."""
    return [
        group[0].but(occurrences=sum(finding.occurrences for finding in group))
        for group in _overlapping(findings, key)
    ]


def _overlapping(items: Iterable[T], key: Callable[[T], Key]) -> list[list[T]]:
    groups: dict[Key, list[T]] = {}
    for item in items:
        own = key(item)
        groups.setdefault(next((known for known in groups if known.covers(own)), own), []).append(
            item
        )
    return [*groups.values()]


def _finished(investigation: Investigation, totals: Totals) -> Finding:
    """Give the finding that stands for every run which showed its first symptom."""
    origin, runner = investigation.origin, investigation.runner
    finding, first = investigation.finding(), investigation.symptom
    finding = finding.but(
        run=first.run,
        occurrences=first.occurrences,
        symptom=str(first.key(totals.across_programs)),
        case=totals.name_of(origin.run) or first.case or finding.case,
    )
    if finding.choices is None:
        return finding
    return for_showing(finding, runner.inputs, runner.comparator.tolerances)
