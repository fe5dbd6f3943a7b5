"""Checking each engine against itself, under conditions that must make no difference."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from ..comparison.comparator import Comparator
from ..engines.client import EngineClient, EngineFailure
from ..engines.pool import EnginePool
from ..model import EVERY_STEP, FINAL_ONLY, Condition, Failure, Mode, Run, RunOutcome
from ..model.outcomes import Piece
from ..model.runs import Result
from ..parallel import thread_map
from ..text import counted
from .runner import Recorded, Runner, slimmed, until_unanswered
from .spool import spooled
from .totals import Totals

# An engine that flips a coin at each load escapes 20 of them once in a million times.
FRESH_LOADS = 20
# Large programs get fewer, so that loading stays a small part of the job.
LOAD_BUDGET_CHARACTERS = 4_000_000
# So do long runs.
LOAD_BUDGET_STEPS = 8_000

FRESH_PROCESS = Condition("in a fresh process", fresh="process")
SAVE_RESTORE = Condition("when it saves and restores its state", Mode(save_restore=True))

T = TypeVar("T")
Baseline = Sequence[Result | Iterable[Piece]]
"""An engine's answers to some runs in plain play."""


def under(pool: EnginePool, condition: Condition, ask: Callable[[], T]) -> T:
    """What `ask` gets from the engines under the condition. Every self-check goes through here.

    It starts no process beside those of the pool. Raises EngineFailure if a fresh load fails.
    """
    if condition.fresh == "process":
        pool.restart(condition.environment)
    elif condition.fresh == "load" and (failures := pool.on_every_client(EngineClient.reload)):
        pool.restart()  # So that whoever uses the engines next finds them loaded.
        finding = next(iter(failures.values())).finding
        message = f"loaded the program once, but on another load it {finding.message}"
        raise EngineFailure(
            finding.but(
                kind="nondeterministic", rule="load.replaces", field="load", message=message
            )
        )
    try:
        answer = ask()
    except EngineFailure:
        pool.restart()
        raise
    if condition.environment:
        pool.restart()
    return answer


def repeats(runner: Runner, runs: Sequence[Run], mode: Mode = EVERY_STEP) -> list[Condition]:
    """The conditions that need no feature of the runner's one engine."""
    by_size = LOAD_BUDGET_CHARACTERS // (len(runner.program.text) + 1)
    by_length = max(len(runs), LOAD_BUDGET_STEPS // (runs[0].length() + 1))
    loads = max(1, min(FRESH_LOADS, by_size, by_length))
    parts = [slice(load % len(runs), None, loads) for load in range(loads)]
    # To `execute`, the final state alone is no other request.
    final_alone = mode == EVERY_STEP and not runner.pool.engines[0].streams
    return [
        Condition("in the same load", mode, part=slice(None, None, -1)),
        *[Condition("for its final state alone", FINAL_ONLY)] * final_alone,
        *(Condition("after loading the program again", mode, "load", part=part) for part in parts),
        Condition(FRESH_PROCESS.occasion, mode, "process"),
    ]


def first_departure(
    runner: Runner, runs: Sequence[Run], plain: Baseline, conditions: Iterable[Condition]
) -> list[Failure]:
    """The failures of the runner's one engine, under the first condition that changes its play."""
    for condition in conditions:
        outcomes = _play_again(runner, runs[condition.part], plain[condition.part], condition)
        if failures := [failure for outcome in outcomes for failure in outcome.failures]:
            return failures if condition.mode.save_restore else failures[:1]
    return []


def play_under(runner: Runner, condition: Condition, runs: Sequence[Run]) -> list[RunOutcome]:
    """The runner's one engine against its own plain play, up to a run that it fails to answer."""
    with _played_plainly(runner, runs) as (plain, unanswered):
        again = _play_again(runner, runs[: len(plain)], plain, condition)
        return [*until_unanswered(again + unanswered)]


def check_against_themselves(runner: Runner, totals: Totals, runs: Sequence[Run]) -> None:
    """Look harder at runs that the totals have counted already."""
    savers = runner.pool.having("save_restore")

    def check(name: str) -> list[Failure]:
        alone = runner.only([name])
        conditions = repeats(alone, runs) + [SAVE_RESTORE] * (name in savers)
        with _played_plainly(alone, runs) as (plain, unanswered):
            crashes = [failure for outcome in unanswered for failure in outcome.failures]
            return crashes or first_departure(alone, runs, plain, conditions)

    failures = [failure for found in thread_map(check, runner.pool.names) for failure in found]
    if all(failure.mode.save_restore for failure in failures):
        note = f"repeated {counted(len(runs), 'run')} in fresh loads and in fresh processes"
        saving = f"; asked {', '.join(savers)} to save and restore at every step" if savers else ""
        totals.notes.append(note + saving)
    known = {failure.finding.key() for failure in totals.failures()}
    failures = [failure for failure in failures if failure.finding.key() not in known]
    for failure in failures:
        totals.add_failure(failure)
    overturned = min(totals.counts.passed, len({repr(failure.run) for failure in failures}))
    totals.counts.passed -= overturned
    totals.counts.failed += overturned


@contextmanager
def _played_plainly(
    runner: Runner, runs: Sequence[Run]
) -> Iterator[tuple[Baseline, list[RunOutcome]]]:
    """The baseline, and the outcome of the run at which the engine failed to answer, if any."""
    [engine] = runner.pool.engines
    with spooled(engine.play(runs, EVERY_STEP, runner.inputs)) as (plain, failure):
        failed = (
            [RunOutcome(runs[len(plain)], EVERY_STEP, {engine.name: failure})] if failure else []
        )
        yield plain, [*map(runner.compared, failed)]


def _play_again(
    runner: Runner, runs: Sequence[Run], plain: Baseline, condition: Condition
) -> list[RunOutcome]:
    [name], mode = runner.pool.names, condition.mode
    recorded = Recorded("plain play" if condition == SAVE_RESTORE else "its first answer", plain)
    comparing = replace(runner, comparator=Comparator(runner.comparator.tolerances))
    played = map(slimmed, until_unanswered(comparing.play(runs, mode, recorded)))
    try:
        outcomes = under(runner.pool, condition, lambda: [*played])
    except EngineFailure as error:
        return [runner.compared(RunOutcome(Run(), mode, {name: error.finding}))]
    for outcome in outcomes:
        outcome.failures = [_blamed_on(condition, failure) for failure in outcome.failures]
    return outcomes


def _blamed_on(condition: Condition, failure: Failure) -> Failure:
    if condition == SAVE_RESTORE:
        message = f"differs from its own plain play {condition.occasion}"
        if failure.unanswered:
            message = f"when asked to save and restore its state, it {failure.finding.message}"
        failure = failure.reworded(message=message, rule="play.save-restore")
    elif failure.unanswered:
        return failure
    else:
        message = f"disagrees with itself when a run is repeated {condition.occasion}"
        failure = failure.reworded(message=message, rule="play.repeatable", kind="nondeterministic")
    return replace(failure, condition=condition)
