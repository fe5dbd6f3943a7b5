"""From a failed self-check to the condition that is to blame, and the smallest case of it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..model import Failure, Run
from ..model.conditions import Circumstance, Name
from ..model.runs import DEFAULT_MAX_STEPS, DEFAULT_SEED
from ..running.conditions import (
    DESCRIPTIONS,
    INTERRUPTIONS,
    environment_of,
    not_installed,
    usual_value,
)
from ..running.runner import Runner
from ..running.self_checks import FRESH_PROCESS, alone, anew
from ..text import clipped
from .reproduce import reproducer_for
from .shrink_condition import shrunk_case
from .tries import STEADY_TRIES, Tries, circumstance_of, up_to_its_step

FIRST_TRIES = 4
MORE_TRIES = 12
OTHER_RUNS = 40
SHOWN_RUNS = 5


def smallest_case(runner: Runner, failure: Failure, budget: int) -> Failure:
    """Its finding gains the `condition` with which `replay` shows it. `budget` is for shrinking."""
    if failure.finding.condition:
        return failure
    runner = alone(runner, failure.finding.engine)
    tries, cut = Tries(runner, failure.finding), up_to_its_step(failure)
    if failure.finding.kind == "timeout":  # Each try would be slow.
        if found := tries.once(circumstance_of(failure), cut.run):
            return described(runner, found, circumstance_of(failure))
        return as_it_was_found(runner, failure)
    if not (found := _blamed(tries, failure)):
        unseen = circumstance_of(failure).but(shown=(0, MORE_TRIES))
        return described(runner, cut, unseen)
    shown = tries.frequency(found)
    if (smaller := shrunk_case(tries, found, shown, budget)) is not found:
        # Shrinking spares fresh processes where it can, so its result must be confirmed in them.
        again = tries.frequency(smaller)
        if again[0] >= min(2, shown[0]) > 0:
            found, shown = smaller, again
    circumstance = circumstance_of(found)
    return described(runner, found, circumstance.but(shown=None if shown[0] == shown[1] else shown))


def as_it_was_found(runner: Runner, failure: Failure) -> Failure:
    """Without asking the engine. Nothing says that it shows again, so its rerun cannot pass."""
    if failure.finding.condition:
        return failure
    untried = circumstance_of(failure).but(shown=(0, 0))
    return described(alone(runner, failure.finding.engine), up_to_its_step(failure), untried)


def as_a_rerun_shows_it(
    runner: Runner, forms: Sequence[Failure], origin: Failure, budget: int
) -> Failure:
    """The first form of a failure that shows in fresh processes, or else it with its condition.

    Locating and shrinking play many runs in one process, where one may set the scene for the next.
    """
    for failure in forms:
        reproducer = reproducer_for(runner, failure)
        showing = partial(reproducer.failure_of, failure.run)
        if anew(reproducer.runner.pool, showing):
            return failure
    return needing_earlier_runs(runner, origin, budget) or forms[-1].reworded(
        message=f"{origin.finding.message}; this run does not fail when it is played again",
        choices=None,
    )


def needing_earlier_runs(runner: Runner, failure: Failure, budget: int) -> Failure | None:
    """For a failure that does not show when its run is played alone."""
    if failure.finding.kind in ("timeout", "protocol"):  # Those come of a request, not of a run.
        return None
    found = smallest_case(runner, replace(failure, condition=FRESH_PROCESS), budget)
    return found if found.finding.condition and can_judge(found.finding.condition) else None


def _blamed(tries: Tries, failure: Failure) -> Failure | None:
    """The failure under the plainest condition that shows it, starting from a fresh process.

    An engine that varies, or keeps state between runs, fails under whichever comes first.
    """
    circumstance, run = circumstance_of(failure), up_to_its_step(failure).run
    if circumstance.name not in (*INTERRUPTIONS, "settings"):
        return _unrepeatable(tries, failure, run)
    if (found := tries.once(circumstance, run)) and tries.once(circumstance, run):
        return found
    return (
        _unrepeatable(tries, failure, run) or found or tries.within(MORE_TRIES, circumstance, run)
    )


def _unrepeatable(tries: Tries, failure: Failure, run: Run) -> Failure | None:
    fresh = Circumstance("fresh-process")
    if not (varying := tries.within(FIRST_TRIES, fresh, run)):
        leaks = (tries.once(each, run) for each in _histories(tries.runner, failure))
        if leak := next(filter(None, leaks), None):
            steady = all(tries.once(circumstance_of(leak), run) for _ in range(STEADY_TRIES))
            if steady or not (varying := tries.within(MORE_TRIES, fresh, run)):
                return leak
    names: list[Name] = ["same-load", "final-state", "fresh-load"]
    if tries.runner.pool.engines[0].streams:
        names.remove("final-state")
    count = FIRST_TRIES if varying else MORE_TRIES
    repeated = (tries.within(count, Circumstance(name), run) for name in names)
    return next(filter(None, repeated), None) or varying or tries.within(MORE_TRIES, fresh, run)


def _histories(runner: Runner, failure: Failure) -> Iterator[Circumstance]:
    for earlier in ([failure.run], *failure.histories, other_runs(runner)):
        if earlier:
            yield Circumstance("after-runs", earlier=tuple(earlier))


def other_runs(runner: Runner) -> list[Run]:
    """To stand in for earlier runs that are not known."""
    return runner.sampled(DEFAULT_SEED, range(OTHER_RUNS), DEFAULT_MAX_STEPS)


def described(runner: Runner, failure: Failure, circumstance: Circumstance) -> Failure:
    """The failure with the circumstance in its finding, both in words and for `replay`."""
    [engine], finding = runner.pool.engines, failure.finding
    if circumstance.settings and not circumstance.usual:
        names = environment_of(circumstance.settings)
        circumstance = circumstance.but(
            usual=tuple(f"{name}={usual_value(engine, name)}" for name in names),
            installed=not not_installed(engine, circumstance.settings),
        )
    return failure.reworded(
        condition=circumstance,
        picks=[*failure.run.picks] or None,
        choices=[*failure.run.choices],
        fix=DESCRIPTIONS[circumstance.name].fix,
        detail="\n".join(filter(None, [*_in_words(runner, circumstance), finding.detail])) or None,
    )


def _in_words(runner: Runner, circumstance: Circumstance) -> Iterator[str]:
    def shown(run: Run) -> str:
        picks = f"the picks {' '.join(map(str, run.picks))}" if run.picks else ""
        seed = f" (seed {run.seed})" if run.seed != 1 else ""
        return clipped(runner.inputs.show(run.choices) or picks or "no choices", 600) + seed

    for run in circumstance.earlier[:SHOWN_RUNS]:
        yield f"the earlier run: {shown(run)}"
    if len(circumstance.earlier) > SHOWN_RUNS:
        yield f"and {len(circumstance.earlier) - SHOWN_RUNS:,} more earlier runs"
    if circumstance.steps:
        first, last = circumstance.steps
        where = f"step {first}" if first == last else f"each step from {first} to {last}"
        yield f"{'not observed' if circumstance.name == 'unobserved' else 'saved'} at {where}"
    if circumstance.every:
        yield f"observed once in {circumstance.every} steps"
    if circumstance.depth:
        yield f"wrong inputs: up to {circumstance.depth} random ones, before each of two restores"
    for moves in circumstance.wrong:
        ids, picks = [m for m in moves if isinstance(m, str)], [m for m in moves if type(m) is int]
        yield f"wrong inputs: {shown(Run(ids, picks))}; then restored"
    if circumstance.shown and circumstance.shown[1]:
        times, tried = circumstance.shown
        yield f"it comes and goes: it showed in {times} of {tried} further tries"
    if not can_judge(circumstance):
        yield "its rerun cannot judge a fix, and so never passes; run the whole job again for that"


def can_judge(circumstance: Circumstance) -> bool:
    """Whether it showed often enough that a fix can be told from luck."""
    return circumstance.shown is None or circumstance.shown[0] >= 2
