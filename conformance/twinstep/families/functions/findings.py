"""Findings that read as calls: one for each kind of failure, each shown by fresh processes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...comparison.comparator import Comparator
from ...engines.pool import EnginePool
from ...inputs.structured import parsed
from ...model import Failure, Finding, Result, Run, RunOutcome
from ...running.runner import Runner
from ...triage.investigate import explained
from ...triage.reproduce import Reproducer
from ...triage.rerun import with_replay_command
from ...triage.shrink import shrink
from .calls import Calls, as_a_call
from .kinds import Kind, Scan, kinds_among
from .results import outcome_in

# Patterns such as `rounding` are judged by the results on which the engines agree too.
PASSING_CALLS_BEFORE = 6
OTHER_RUNS = 24
MAX_FRESH_TRIES = 120
KEEPS_STATE = "the last call gives this result only after the others, so an engine keeps state"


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


def of_each_kind(runner: Runner, pair: Runner, calls: Calls, found: Scan) -> list[Finding]:
    """Only failures that fresh processes show exactly, so none that is left to chance."""
    findings: dict[object, Finding] = {}
    kinds = kinds_among(pair, calls, found.failing)
    alone = [kind for kind in kinds if _shows_afresh(pair, kind.failure)]
    for kind in alone:
        finding = _finished(runner, pair, kind.failure, [*_examples(kind, found.passing)])
        # Where a pattern explains two variants of a subject, the first will do.
        key = kind.subject, finding.pattern or finding.call
        earlier = findings.get(key)
        count = kind.calls.total() + (earlier.occurrences if earlier else 0)
        findings[key] = (earlier or finding).but(occurrences=count)
    if not alone and found.differing and (failure := _after_other_calls(pair, found.history)):
        stateful = failure.reworded(detail=KEEPS_STATE) if failure.run.length() > 1 else failure
        return [_finished(runner, pair, stateful, [])] if _shows_afresh(pair, failure) else []
    return [*findings.values()]


def _shows_afresh(pair: Runner, failure: Failure) -> bool:
    return _afresh(pair, failure.run).results == failure.results


def _afresh(pair: Runner, run: Run) -> RunOutcome:
    """As its rerun will play it. A function's state outlasts `reset` and `load`."""
    pair.pool.restart()
    return pair.play_one(run)


def _after_other_calls(pair: Runner, history: Sequence[str]) -> Failure | None:
    tries = 0

    def play(runs: Sequence[Run]) -> Iterator[RunOutcome]:
        nonlocal tries
        for run in runs:
            tries += 1
            # Past the budget, each run counts as one that passes.
            outcome = _afresh(pair, run) if tries <= MAX_FRESH_TRIES else pair.play_one(Run())
            yield outcome
            if outcome.failures:
                return

    reproducer = Reproducer(play, lambda finding: finding.kind == "mismatch", pair)
    failure = reproducer.failure_of(Run(history))
    return failure and shrink(reproducer, failure)


def _examples(kind: Kind, passing: Sequence[str]) -> Iterator[Run]:
    failing = [*kind.calls]
    for number, call in enumerate(failing[:: len(failing) // OTHER_RUNS + 1]):
        yield Run([*passing[number * PASSING_CALLS_BEFORE :][:PASSING_CALLS_BEFORE], call])


def _finished(runner: Runner, pair: Runner, failure: Failure, others: list[Run]) -> Finding:
    finding = explained(pair, failure)
    if len(runner.pool.names) > 2:
        finding = worded(finding, _afresh(runner, failure.run).results)
    return with_replay_command(runner, finding)
