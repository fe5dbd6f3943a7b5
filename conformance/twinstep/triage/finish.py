"""Recording a phase: each failure is investigated and shown once, however many runs met it."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from ..model import WHOLE, Failure, Finding, Record, Shard
from ..running.runner import Runner
from ..running.totals import Totals
from ..running.tracing import for_showing
from .investigate import investigate
from .rerun import with_replay_command
from .self_disagreement import as_it_was_found

MAX_FINDINGS = 10

Investigation = Callable[[Failure], Finding]
Revision = Callable[[list[Finding]], list[Finding]]
"""Further work on the findings of a phase, which gives the findings to record in their place."""


@contextmanager
def finishing(
    record: Record,
    totals: Totals,
    program: str,
    investigate: Investigation,
    as_found: Investigation,
    shard: Shard = WHOLE,
    revisions: Sequence[Revision] = (),
) -> Iterator[None]:
    """After the block has counted its runs in `totals`, add them and their findings to the record.

    What was found stands however the block ends. After Ctrl-C, a failure that has not been
    investigated yet is given `as_found`, which must not use the engines.
    """
    investigated: list[Finding] = []
    findings = None
    try:
        with totals.recording(record, program):
            yield
        if (kinds := len(totals.failures())) > MAX_FINDINGS:
            record.note(
                f"{program}: the first {MAX_FINDINGS} of {kinds} kinds of failure are shown"
            )
        for failure in totals.failures()[:MAX_FINDINGS]:
            investigated.append(investigate(failure))
        findings = _distinct(totals, investigated, shard)
        for revise in revisions:
            findings = revise(findings)
    finally:
        if findings is None:
            investigated += map(as_found, totals.failures()[len(investigated) : MAX_FINDINGS])
            findings = _distinct(totals, investigated, shard)
        record.add(*findings)


def investigating(
    record: Record,
    totals: Totals,
    runner: Runner,
    shard: Shard = WHOLE,
    revisions: Sequence[Revision] = (),
    shrinking: bool = True,
) -> AbstractContextManager[None]:
    """`finishing`, for failures that this runner's engines can play again."""
    investigation = partial(investigate, runner, shrinking=shrinking)
    as_found = partial(uninvestigated, runner)
    shown = showing(record, runner)
    return finishing(shown, totals, runner.program.name, investigation, as_found, shard, revisions)


def showing(record: Record, runner: Runner) -> Record:
    """A child record that labels its findings' choices, and marks what is tolerated in them."""

    def shown(finding: Finding) -> Finding:
        if finding.choices is None:
            return finding
        return for_showing(finding, runner.inputs, runner.comparator.tolerances)

    return record.child(lambda found: found.but(findings=[*map(shown, found.findings)]))


def _distinct(totals: Totals, investigated: list[Finding], shard: Shard) -> list[Finding]:
    failures, across = totals.failures(), totals.across_programs
    files = {totals.name_of(failure.run) for failure in failures} - {None}
    findings = [
        _in_place_of(f.finding, each, across).but(case=totals.name_of(f.run) or each.case)
        for f, each in zip(failures, investigated, strict=False)
    ]

    def key(finding: Finding) -> Hashable:
        return (finding.but(case=None) if finding.case in files else finding).key(across)

    # `merge` groups the findings of shards, which it must first match by their symptoms.
    return grouped(findings, key) if shard == WHOLE else findings


def uninvestigated(runner: Runner, failure: Failure) -> Finding:
    if failure.condition:
        return with_replay_command(runner, as_it_was_found(runner, failure).finding)
    return with_replay_command(runner, cut_at_its_step(failure))


def cut_at_its_step(failure: Failure) -> Finding:
    """The finding with as little of its run as is known to show it, without asking an engine."""
    finding, run = failure.finding, failure.run
    if finding.choices is None or failure.unanswered:
        return finding.but(choices=[*run.choices], picks=[*run.picks] or None)
    if finding.step is None or finding.kind not in ("mismatch", "rule"):
        return finding
    if finding.field in ("choices", "error") and run.picks:  # The engines took different choices.
        return finding.but(choices=[*run.choices], picks=[*run.picks[: finding.step]])
    return finding.but(choices=finding.choices[: finding.step])


def grouped(findings: Iterable[Finding], key: Callable[[Finding], Hashable]) -> list[Finding]:
    """The first finding of each key, with the occurrences of them all."""
    groups: dict[Hashable, Finding] = {}
    for finding in findings:
        first = groups.get(key(finding))
        total = finding.occurrences + (first.occurrences if first else 0)
        groups[key(finding)] = (first or finding).but(occurrences=total)
    return list(groups.values())


def _in_place_of(origin: Finding, finding: Finding, across_programs: bool) -> Finding:
    """The outcome of an investigation, standing for every run that showed the first symptom."""
    symptom = " ".join(filter(None, origin.key(across_programs)))
    return finding.but(run=origin.run, occurrences=origin.occurrences, symptom=symptom)
