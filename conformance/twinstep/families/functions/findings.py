"""Findings that read as calls: one for each kind of failure, each shown by fresh processes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...comparison.comparator import Comparator
from ...engines.pool import EnginePool
from ...inputs.structured import parsed
from ...model import Failure, Finding, Result, Run, RunOutcome
from ...running.runner import Runner
from ...triage.examine import OTHER_RUNS, examined
from ...triage.investigate import explained
from ...triage.marks import with_first_mark
from ...triage.rerun import with_replay_command
from .calls import as_a_call
from .kept_state import afresh, after_other_calls, shows_afresh
from .kinds import Kind, Scan
from .results import outcome_in

# Patterns such as `rounding` are judged by the results on which the engines agree too.
PASSING_CALLS_BEFORE = 6
MAX_KINDS = 12
TRIED_AFTER_OTHER_CALLS = 3


class CallComparator(Comparator):
    def compare(self, outcome: RunOutcome, recorded: bool = False) -> list[Finding]:
        return [worded(each, outcome.results) for each in super().compare(outcome, recorded)]


def worded(finding: Finding, results: Mapping[str, Result]) -> Finding:
    """With the call at which it fails, and what each engine did there."""
    step = finding.step
    if not step or step > len(finding.choices or ()):
        return finding
    choice = (finding.choices or [])[step - 1]
    steps = {name: result.steps[step : step + 1] for name, result in results.items()}
    outcomes = {name: outcome_in(some[0]) for name, some in steps.items() if some}
    return finding.but(
        function=parsed(choice)[0], call=as_a_call(choice), outcomes=outcomes or None
    )


def pair_of(runner: Runner, reference: str, engine: str) -> Runner:
    engines = {each.name: each for each in runner.pool.engines}
    return replace(runner, pool=EnginePool([engines[reference], engines[engine]]))


def of_each_kind(runner: Runner, pair: Runner, kinds: Sequence[Kind], found: Scan) -> list[Finding]:
    """Only failures that fresh processes show exactly, so none that is left to chance."""
    findings: dict[object, Finding] = {}
    alone = [kind for kind in kinds[:MAX_KINDS] if shows_afresh(pair, kind.failure)]
    for kind in alone:
        finding = _finished(runner, pair, kind.failure, [*_examples(kind, found.passing)])
        # Where a pattern explains two variants of a subject, the first will do.
        key = kind.subject, finding.pattern or finding.call
        earlier = findings.get(key)
        count = kind.calls.total() + (earlier.occurrences if earlier else 0)
        findings[key] = (earlier or finding).but(occurrences=count)
    sorted_calls = {call for kind in (*alone, *kinds[MAX_KINDS:]) for call in kind.calls}
    others = [call for call in found.passed_before if call not in sorted_calls]
    for call in others[:TRIED_AFTER_OTHER_CALLS]:
        if failure := after_other_calls(pair, found.passing[: found.passed_before[call]], call):
            return [*findings.values(), _finished(runner, pair, failure, [])]
    return [*findings.values()]


def _examples(kind: Kind, passing: Sequence[str]) -> Iterator[Run]:
    failing = [*kind.calls]
    for number, call in enumerate(failing[:: len(failing) // OTHER_RUNS + 1]):
        yield Run([*passing[number * PASSING_CALLS_BEFORE :][:PASSING_CALLS_BEFORE], call])


def _finished(runner: Runner, pair: Runner, failure: Failure, others: list[Run]) -> Finding:
    finding = examined(pair, explained(pair, failure), failure.run, others)
    finding = with_first_mark(pair, finding, failure.run, [], shrinking=False)
    if len(runner.pool.names) > 2:
        finding = worded(finding, afresh(runner, failure.run).results)
    return with_replay_command(runner, finding)
