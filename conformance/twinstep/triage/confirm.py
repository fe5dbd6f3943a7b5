"""Making sure that a failure shows as its rerun will play it, and how often."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ..engines.client import EngineFailure
from ..model import Failure, Result, Run, RunOutcome
from ..model.conditions import AfterRuns, Condition, FinalState, FreshLoad, FreshProcess, SameLoad
from ..model.runs import DEFAULT_MAX_STEPS, DEFAULT_SEED
from ..running.runner import Runner
from ..self_checks.playing import FIRST_ANSWER, blamed_on, single_engine, with_condition
from .limits import (
    CONFIRMING_LOADS,
    EXPECTED_FAILURES,
    FIRST_TRIES,
    MAX_RERUN_TRIES,
    MORE_TRIES,
    STAND_IN_RUNS,
    STEADY_TRIES,
    UNSTEADY_TRIES,
)
from .reproducer import Reproducer
from .scenario import Scenario


def confirm(reproducer: Reproducer, failure: Failure, steps: int, last: bool) -> Failure | None:
    """Play a failure between sides in fresh processes, and then for `steps` in fresh loads.

    Gives the failure as they show it, or None if they do not. If an engine changes its answer, it
    gives that failure instead, which has a condition. An answer that was never asked for in just
    this way may differ for a sound reason, so that counts only if this is the `last` form to try.
    """
    scenario = replace(reproducer.scenario, run=failure.run, mode=failure.mode)
    pool = scenario.runner.pool
    [client] = pool.only([failure.finding.engine]).engines[0].clients
    earlier_log = client.log()
    first = reproducer.play(scenario, fresh=True)
    found = reproducer.match(first)
    if found and not found.unanswered:  # The earlier log is of other runs too.
        found = found.reworded(stderr=client.log() if client.is_running else earlier_log)
    if (found or last) and (changed := _change(scenario, failure, failure.results, first)):
        return blamed_on(FreshProcess(), changed)
    with suppress(EngineFailure):  # The self-checks report a load that fails.
        for _ in range(min(CONFIRMING_LOADS, steps // scenario.cost()) if first.result else 0):
            with with_condition(pool, FreshLoad()):
                again = reproducer.play(scenario)
            if changed := _change(scenario, failure, first.results, again):
                return blamed_on(FreshLoad(), changed)
    if found and found.unanswered and found.finding.step is None:
        return found.reworded(step=failure.finding.step)
    return found


def _change(
    scenario: Scenario, failure: Failure, before: Mapping[str, Result], now: RunOutcome
) -> Failure | None:
    """Give the failure of the first engine whose answer is not what it was before."""
    run = scenario.run
    for name in scenario.runner.pool.names:
        if name not in before or name not in now.results:
            continue
        ours, theirs = before[name], now.results[name]
        # Either play may have been cut short: a large run stops at its first failure.
        length = min(len(ours.choices), len(theirs.choices))
        cut = failure.uncut or now.uncut or ours.error or len(ours.choices) > run.length()
        if scenario.mode.every_step and cut:
            ours, theirs = (
                Result(r.steps[: length + 1], r.choices[:length]) for r in (ours, theirs)
            )
        answers = RunOutcome(run, scenario.mode, {FIRST_ANSWER: ours, name: theirs})
        for found in single_engine(scenario.runner, name).compared(answers, recorded=True).failures:
            return replace(found, histories=failure.histories)
    return None


def blame(reproducer: Reproducer, whole: Run) -> tuple[Failure | None, int]:
    """Give a self-check's failure under the plainest condition that shows it in a fresh process.

    An engine that varies, or keeps state between runs, fails under whichever condition comes first.
    It also gives in how many tries in a row the failure is known to have shown.
    """
    scenario = reproducer.scenario
    assert scenario.condition
    if not scenario.condition.deliberate:
        return _unrepeatable(reproducer, whole), 0
    found = reproducer.shows(scenario, fresh=True)
    if found and reproducer.shows(scenario, fresh=True):
        return found, 2
    found = _unrepeatable(reproducer, whole) or found
    return found or reproducer.shows(scenario, MORE_TRIES, fresh=True), 0


def _unrepeatable(reproducer: Reproducer, whole: Run) -> Failure | None:
    scenario = reproducer.scenario

    def shows(condition: Condition, tries: int = 1) -> Failure | None:
        return reproducer.shows(scenario.at(condition, scenario.run), tries, fresh=True)

    if not (varying := shows(FreshProcess(), FIRST_TRIES)):
        for history in _histories(scenario.runner, reproducer.failure, whole):
            if leak := shows(history):
                steady = all(shows(history) for _ in range(STEADY_TRIES))
                if steady or not (varying := shows(FreshProcess(), MORE_TRIES)):
                    return leak
                break
    repeats: list[Condition] = [SameLoad(), FreshLoad()]
    if not scenario.runner.pool.engines[0].streams:
        repeats.insert(1, FinalState())
    repeated = (shows(each, FIRST_TRIES if varying else MORE_TRIES) for each in repeats)
    return next(filter(None, repeated), None) or varying or shows(FreshProcess(), MORE_TRIES)


def _histories(runner: Runner, failure: Failure, whole: Run) -> Iterator[AfterRuns]:
    for earlier in ([whole], *failure.histories):
        if earlier:
            yield AfterRuns(earlier=(*earlier,))
    yield AfterRuns(earlier=(*stand_in_runs(runner),))


def stand_in_runs(runner: Runner) -> Sequence[Run]:
    """Give runs to play in the place of earlier ones that are not known."""
    return runner.sampled(DEFAULT_SEED, range(STAND_IN_RUNS), DEFAULT_MAX_STEPS)


def frequency(reproducer: Reproducer, known: int, enough: int) -> tuple[int, int]:
    """Count in how many tries a self-check's failure shows, and of how many.

    It has shown in `known` already, and `enough` in a row end the count.
    """
    shown = tried = known
    while tried < (enough if shown == tried else UNSTEADY_TRIES):
        shown += reproducer.shows(reproducer.scenario, fresh=True) is not None
        tried += 1
    return shown, tried


def tries_to_show(condition: Condition) -> int:
    """Give how often a rerun must try, so that it does not pass by luck."""
    shown, tried = condition.shown or (0, 0)
    return min(MAX_RERUN_TRIES, max(STEADY_TRIES, EXPECTED_FAILURES * tried // max(2, shown)))
