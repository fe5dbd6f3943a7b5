"""Finishing a report: each failure is investigated and shown once, however many runs met it."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from ..errors import JobError
from ..model import WHOLE, Counts, Failure, Finding, Report
from ..model.report import Interrupted
from ..running.coverage import NOTHING_COMPARED
from ..running.runner import Runner
from ..running.totals import Totals
from .investigate import investigate
from .rerun import with_replay_command
from .self_disagreement import as_it_was_found

MAX_FINDINGS = 10

Investigation = Callable[[Failure], Finding]


@contextmanager
def finishing(
    report: Report,
    totals: Totals,
    program: str,
    investigate: Investigation,
    as_found: Investigation,
) -> Iterator[None]:
    """After the block has counted its runs in `totals`, add them and their findings to the report.

    What was found stands however the block ends. After Ctrl-C, a failure that has not been
    investigated yet is given `as_found`, which must not use the engines.
    """
    findings: list[Finding] = []
    try:
        try:
            yield
        except JobError as error:
            totals.errors.append(str(error))
        for failure in totals.failures()[:MAX_FINDINGS]:
            findings.append(investigate(failure))
    finally:
        failures, across = totals.failures(), totals.across_programs
        findings += map(as_found, failures[len(findings) : MAX_FINDINGS])
        files = {totals.name_of(failure.run) for failure in failures} - {None}
        findings = [
            _in_place_of(f.finding, each, across).but(case=totals.name_of(f.run) or each.case)
            for f, each in zip(failures, findings, strict=False)
        ]

        def key(finding: Finding) -> Hashable:
            return (finding.but(case=None) if finding.case in files else finding).key(across)

        # `merge` groups the findings of shards, which it must first match by their symptoms.
        whole = report.shard == WHOLE
        report.findings += grouped(findings, key) if whole else findings
        if totals.coverage.compared_nothing and not failures:
            totals.counts.not_judged += totals.counts.passed
            totals.counts.passed = 0
            if (nothing := f"{program}: {NOTHING_COMPARED}") not in report.errors:
                totals.errors.append(nothing)
        report.counts += totals.counts
        report.errors += totals.errors
        report.covered.append(totals.coverage.summary(program))
        report.add_notes(totals.notes)
        if totals.budget.spent:
            report.add_notes([f"{program}: stopped early, as engines kept failing"])
        if len(failures) > MAX_FINDINGS:
            shown = f"the first {MAX_FINDINGS} of {len(failures)} kinds of failure are shown"
            report.add_notes([f"{program}: {shown}"])


def findings_in(totals: Totals, runner: Runner) -> list[Finding]:
    """The findings alone, for work whose counts are not the job's."""
    with keeping_findings(totals, runner):
        report, as_found = Report(job=""), partial(uninvestigated, runner)
        with finishing(report, totals, runner.program.name, partial(investigate, runner), as_found):
            pass
    return report.findings


@contextmanager
def keeping_findings(totals: Totals, runner: Runner) -> Iterator[None]:
    """For such work: Ctrl-C in the block takes the failures in `totals` to the job's report."""
    try:
        yield
    except KeyboardInterrupt:
        findings = [uninvestigated(runner, each) for each in totals.failures()[:MAX_FINDINGS]]
        counts = Counts(failed=totals.counts.failed)
        raise Interrupted(Report(job="", findings=findings, counts=counts)) from None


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
