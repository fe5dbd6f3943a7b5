"""Checking each engine against itself, under conditions that must make no difference."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from ..comparison.comparator import Comparator
from ..engines.client import EngineClient, EngineFailure
from ..engines.pool import EnginePool
from ..model import EVERY_STEP, FINAL_ONLY, Condition, Failure, Mode, Program, Run, RunOutcome
from ..parallel import thread_map
from ..text import counted
from .runner import Recorded, Runner, until_unanswered
from .totals import Totals

# An engine that flips a coin at each load escapes 20 of them once in a million times.
FRESH_LOADS = 20
# Large programs get fewer, so that loading stays a small part of the job.
LOAD_BUDGET_CHARACTERS = 4_000_000

FRESH_PROCESS = Condition("in a fresh process", fresh="process")
SAVE_RESTORE = Condition("when it saves and restores its state", Mode(save_restore=True))

T = TypeVar("T")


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


def repeats(program: Program, runs: int, mode: Mode = EVERY_STEP) -> list[Condition]:
    """The conditions that need no feature of an engine."""
    loads = max(1, min(FRESH_LOADS, LOAD_BUDGET_CHARACTERS // (len(program.text) + 1)))
    parts = [slice(load % runs, None, loads) for load in range(loads)]
    return [
        Condition("in the same load", mode, part=slice(None, None, -1)),
        *[Condition("for its final state alone", FINAL_ONLY)] * (mode == EVERY_STEP),
        *(Condition("after loading the program again", mode, "load", part=part) for part in parts),
        Condition(FRESH_PROCESS.occasion, mode, "process"),
    ]


def first_departure(
    runner: Runner, plain: Sequence[RunOutcome], conditions: Iterable[Condition]
) -> list[Failure]:
    """The failures of the runner's one engine, under the first condition that changes its play."""
    for condition in conditions:
        outcomes = _play_again(runner, plain[condition.part], condition)
        if failures := [failure for outcome in outcomes for failure in outcome.failures]:
            return failures if condition.mode.save_restore else failures[:1]
    return []


def play_under(runner: Runner, condition: Condition, runs: Sequence[Run]) -> list[RunOutcome]:
    """The runner's one engine against its own plain play, up to a run that it fails to answer."""
    plain = _play_plainly(runner, runs)
    answered = [outcome for outcome in plain if outcome.result]
    again = _play_again(runner, answered, condition)
    return again + plain[len(answered) :] if len(again) == len(answered) else again


def check_against_themselves(runner: Runner, totals: Totals, runs: Sequence[Run]) -> None:
    """Look harder at runs that the totals have counted already."""
    savers = runner.pool.having("save_restore")

    def check(name: str) -> list[Failure]:
        alone = runner.only([name])
        plain = _play_plainly(alone, runs)
        conditions = repeats(runner.program, len(runs)) + [SAVE_RESTORE] * (name in savers)
        return [*plain[-1].failures] or first_departure(alone, plain, conditions)

    failures = [failure for found in thread_map(check, runner.pool.names) for failure in found]
    if all(failure.mode.save_restore for failure in failures):
        note = f"repeated {counted(len(runs), 'run')} in fresh loads and in fresh processes"
        saving = f"; asked {', '.join(savers)} to save and restore at every step" if savers else ""
        totals.notes.append(note + saving)
    known = {failure.finding.key() for failure in totals.failures()}
    failures = [failure for failure in failures if failure.finding.key() not in known]
    for failure in failures:
        totals.add_failure(failure)
    overturned = min(totals.counts.passed, len({id(failure.run) for failure in failures}))
    totals.counts.passed -= overturned
    totals.counts.failed += overturned


def _only_comparing(runner: Runner) -> Runner:
    return replace(runner, comparator=Comparator(runner.comparator.tolerances))


def _play_plainly(runner: Runner, runs: Sequence[Run]) -> list[RunOutcome]:
    return [*until_unanswered(_only_comparing(runner).play(runs))]


def _play_again(
    runner: Runner, plain: Sequence[RunOutcome], condition: Condition
) -> list[RunOutcome]:
    [name], mode = runner.pool.names, condition.mode
    reference = "plain play" if condition == SAVE_RESTORE else "its first answer"
    recorded = Recorded(reference, [outcome.results[name] for outcome in plain])
    played = _only_comparing(runner).play([outcome.run for outcome in plain], mode, recorded)
    try:
        outcomes = under(runner.pool, condition, lambda: [*until_unanswered(played)])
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
