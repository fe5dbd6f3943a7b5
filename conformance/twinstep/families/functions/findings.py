"""Findings that read as calls, one for each kind of failure."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...comparison.comparator import Comparator
from ...inputs.structured import parsed
from ...model import Failure, Finding, Key, Program, Record, Result, Run, RunOutcome
from ...model.conditions import AfterRuns
from ...running.failing_runs import packed_run
from ...running.runner import Runner
from ...text import counted, listed
from ...triage.findings import joined
from ...triage.limits import MAX_FINDINGS, OTHER_RUNS
from .calls import Calls, as_a_call
from .declarations import SomeFunctions
from .distinct import DISTINCT
from .kinds import CallKind, Scan, failing_alone, kinds_among, scan, split_of
from .results import outcome_in
from .traits import names_in, traits_of

# Patterns such as `rounding` are judged by the results on which the engines agree too.
PASSING_CALLS_BEFORE = 6


@dataclass(frozen=True)
class CallComparator(Comparator):
    served: Mapping[str, Collection[str]] = field(default_factory=dict)
    """The functions that each engine has."""

    def compare(self, outcome: RunOutcome, recorded: bool = False) -> list[Finding]:
        return [worded(each, outcome.results) for each in super().compare(outcome, recorded)]

    def unanswered(self, finding: Finding) -> Finding:
        """An engine answers a call of a function that it lacks with an error, which is no crash."""
        finding = finding if finding.call else worded(finding, {})
        name = finding.function
        if finding.kind != "crash" or not name or name in self.served.get(finding.engine, [name]):
            return finding
        return lacking(finding.engine, name).but(
            step=finding.step, choices=finding.choices, call=finding.call
        )


def lacking(engine: str, function: str) -> Finding:
    return Finding(
        engine=engine,
        kind="unimplemented",
        message=f"lacks the function {function}",
        function=function,
        fix="add it to the functions that the adapter serves",
    )


def worded(finding: Finding, results: Mapping[str, Result]) -> Finding:
    """Add the call at which the finding's run fails, and what each engine did there."""
    step = finding.step
    if not step or step > len(finding.choices or ()):
        return finding
    choice = (finding.choices or [])[step - 1]
    steps = {name: result.steps[step : step + 1] for name, result in results.items()}
    outcomes = {name: outcome_in(some[0]) for name, some in steps.items() if some}
    if finding.rule == DISTINCT:  # Its two calls and their one result say all.
        labels = {each: as_a_call(each) for each in finding.choices or ()}
        finding = finding.but(labels=labels, actual_steps=None)
    return finding.but(
        function=parsed(choice)[0], call=as_a_call(choice), outcomes=outcomes or None
    )


def of_each_kind(
    runner: Runner,
    calls: Calls,
    batches: Iterable[Sequence[Run]],
    record: Record,
    failures: list[Failure],
) -> list[Failure]:
    """Put a failure of each kind in the place of the mismatches, which are each run's first."""
    names = [function.name for function in calls.called]
    failures = [each for each in failures if _counts_for(names, runner.program, each.finding)]
    if not (mismatches := [*filter(_is_between_engines, failures)]):
        return failures
    found = scan(runner, batches)
    # These may come from recorded runs, or lie beyond the runs that are scanned.
    further = scan(runner, [[each.run for each in mismatches]]).failing - found.failing
    if found.failing.total() == found.differing:  # Else the scan may have counted them.
        found.calls += further.total()
        found.differing += further.total()
    found.failing += further
    alone = failing_alone(runner, found.failing)
    sorted_calls = {as_a_call(call) for call, _ in alone}
    kept = [
        _after_other_calls(each) if _is_between_engines(each) else each
        for each in failures
        if not (_is_between_engines(each) and each.finding.call in sorted_calls)
    ]
    kinds = kinds_among(runner, calls, alone, found.failing)
    sorted_count = Counter[str]()
    for kind in kinds[:MAX_FINDINGS]:
        sorted_count |= kind.calls  # A call on which three engines differ is of two kinds.
    shown = kept[: max(0, MAX_FINDINGS - len(kinds))]
    others = sum(each.finding.occurrences for each in shown if _is_between_engines(each))
    blamed = [*dict.fromkeys(name for each in mismatches for name in each.finding.blamed)]
    if found.differing:
        record.note(_share_in_words(names, blamed, found, sorted_count.total() + others))
    return [*(_as_failure(kind, found.passing) for kind in kinds), *kept]


def _counts_for(names: list[str], program: Program, finding: Finding) -> bool:
    """Recorded runs are played beside every function, but count for the one that fails in them.

    That one may have been played without the calls of a known failure. So a failure that follows
    such a call counts here too.
    """
    if finding.function in (None, *names):
        return True
    is_known = isinstance(program, SomeFunctions) and bool(program.without)
    earlier = (finding.choices or [])[: finding.step]
    return is_known and any(parsed(call)[0] in names for call in earlier)


def _share_in_words(names: list[str], blamed: list[str], found: Scan, in_findings: int) -> str:
    """Say how many calls differ, and how many of them no finding counts."""
    verb = "differ" if blamed[1:] else "differs"
    share = f"{found.differing:,} of {counted(found.calls, 'call')}"
    if found.stopped:
        share += " that were counted before an engine failed to answer"
    rest = found.differing - in_findings
    unsorted = f"; {rest:,} of those are counted in no finding" if rest > 0 else ""
    return f"{listed(names)}: {listed(blamed)} {verb} on {share}{unsorted}"


def _is_between_engines(failure: Failure) -> bool:
    return failure.finding.kind == "mismatch" and not failure.condition


def _after_other_calls(failure: Failure) -> Failure:
    """Make a call that does not fail alone a run of its own, with those before it as its history.

    Confirming it then shows which engine gives another result in a fresh process.
    """
    step, choices = failure.finding.step, failure.finding.choices
    if not step or not choices or any(len(r.steps) <= step for r in failure.results.values()):
        return failure
    call, before = choices[step - 1 : step], Run(choices[: step - 1])
    results = {n: Result([r.steps[0], r.steps[step]], call) for n, r in failure.results.items()}
    histories = [[before], *([*history, before] for history in failure.histories)]
    alone = Failure(failure.finding, Run(call), results=results, histories=histories)
    return alone.reworded(step=1, choices=call)


def _as_failure(kind: CallKind, passing: Sequence[str]) -> Failure:
    failing, examples = [*kind.calls], []
    for number, call in enumerate(failing[:: len(failing) // OTHER_RUNS + 1]):
        run = Run([*passing[number * PASSING_CALLS_BEFORE :][:PASSING_CALLS_BEFORE], call])
        examples.append(packed_run((number, run.length(), run)))
    failure = replace(kind.failure, failing_runs=examples, histories=[[Run(passing)]], shrunk=True)
    return failure.reworded(case=failure.finding.function, occurrences=kind.calls.total())


def as_cases(calls: Calls, findings: list[Finding]) -> list[Finding]:
    """Name each finding's case, and join those that show one bug.

    They have the same mistake, the same certain place, or one pattern in variants of a subject.
    """

    def key(finding: Finding) -> Key:
        if finding.mistake:
            return Key(frozenset(finding.blamed), case=finding.case, mistake=finding.mistake)
        if not (finding.pattern and finding.choices and finding.kind == "mismatch"):
            return finding.key()
        subject = split_of(finding), sorted(names_in(traits_of(calls, finding.choices[-1])))
        return Key(frozenset([repr(subject)]), case=finding.case, mistake=finding.pattern)

    findings = [
        each.but(
            fix=f"state is kept between calls by {each.engine}. Look for a cache or a counter."
        )
        if isinstance(each.condition, AfterRuns)
        else each
        for each in findings
    ]
    first = calls.called[0].name
    cases = (f.but(case=f.function or first, run=None, symptom=None) for f in findings)
    return joined(joined(cases, key), _key_by_place)


def _key_by_place(finding: Finding) -> Key:
    if not (finding.places and finding.places_certain):
        return finding.key()
    firsts = (place for places in finding.places.values() for place in places[:1])
    where = repr([finding.pattern, *((each.file, each.line, each.expression) for each in firsts)])
    return finding.key()._replace(places=frozenset([where]))
