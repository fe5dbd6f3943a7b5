"""Failures that need earlier calls.

A function's state outlasts `reset` and `load`, so each try takes a fresh process, as a rerun does.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from ...model import Failure, Run, RunOutcome
from ...running.runner import Runner
from ...triage.reproduce import Reproducer
from ...triage.shrink import shrink

MAX_SHRINKING_TRIES = 60


def afresh(runner: Runner, run: Run, restarted: Sequence[str] = ()) -> RunOutcome:
    runner.only(restarted or runner.pool.names).pool.restart()
    return runner.play_one(run)


def shows_afresh(pair: Runner, failure: Failure) -> bool:
    """With the very same results, so that none is left to chance."""
    return afresh(pair, failure.run).results == failure.results


def after_other_calls(pair: Runner, earlier: Sequence[str], call: str) -> Failure | None:
    """The failure of a call that passes alone, after as few of the `earlier` calls as will do."""
    alone = afresh(pair, Run([call]))
    if alone.failures:
        return None
    late = afresh(pair, Run([*earlier, call]))
    keeping = [
        name
        for name, result in late.results.items()
        if result.steps[-1] != alone.results[name].steps[-1]
    ]
    if not (late.failures and keeping):
        return None
    tries_left = MAX_SHRINKING_TRIES + 2 * len(earlier).bit_length()

    def play(runs: Sequence[Run]) -> Iterator[RunOutcome]:
        nonlocal tries_left
        for run in runs:
            tries_left -= 1
            # Past the budget, each run counts as one that passes.
            outcome = afresh(pair, run, keeping) if tries_left >= 0 else pair.play_one(Run())
            yield outcome
            if outcome.failures:
                return

    # A call that fails by itself is of another kind.
    reproducer = Reproducer(play, lambda f: f.kind == "mismatch" and (f.step or 0) > 1, pair)

    def after(calls: Sequence[str]) -> Failure | None:
        return reproducer.failure_of(Run([*calls, call]))

    # Most often one call has left the state behind, and bisection finds it in few tries.
    needed = bisect_left(range(len(earlier)), True, key=lambda n: bool(after(earlier[:n])))
    if not (failure := after(earlier[:needed][-1:]) or after(earlier[:needed])):
        return None
    failure = shrink(reproducer, failure)
    detail = f"state is kept between calls by {' and '.join(keeping)}"
    return failure.reworded(detail=detail) if shows_afresh(pair, failure) else None
