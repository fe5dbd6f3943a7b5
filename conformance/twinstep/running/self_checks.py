"""Playing an engine against itself, under conditions that must make no difference."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import msgspec

from ..comparison.comparator import Comparator
from ..engines.client import EngineClient, EngineFailure
from ..engines.interruptions import as_observed
from ..engines.pool import EnginePool
from ..model import EVERY_STEP, Condition, Failure, Finding, Mode, Run, RunOutcome
from ..model.conditions import Circumstance, InterruptedMode
from ..model.outcomes import Piece
from ..model.runs import Result
from .conditions import (
    DESCRIPTIONS,
    INTERRUPTIONS,
    condition_for,
    environment_of,
    usual_value,
)
from .runner import Recorded, Runner, slimmed, until_unanswered
from .spool import Spool, open_spool

# An engine that flips a coin at each load escapes 20 of them once in a million times.
FRESH_LOADS = 20
# Large programs get fewer, so that loading stays a small part of the job.
LOAD_BUDGET_CHARACTERS = 4_000_000
# So do long runs.
LOAD_BUDGET_STEPS = 8_000

FRESH_PROCESS = condition_for(Circumstance("fresh-process"))
SAVE_RESTORE = condition_for(Circumstance("restore"))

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


def anew(pool: EnginePool, ask: Callable[[], T]) -> T:
    """To confirm a failure: in fresh processes, for the engines that can have one."""
    pool.restart()
    return under(pool, Condition(""), ask)


def starts(runner: Runner, condition: Condition) -> bool:
    """Whether the engines get as far as loading the program."""
    pool = runner.pool
    return not under(pool, condition, lambda: pool.on_every_client(EngineClient.reload))


def alone(runner: Runner, name: str) -> Runner:
    """One engine on one of its processes, so that it is known what that process has played."""
    [engine] = runner.pool.only([name]).engines
    return replace(runner, pool=EnginePool([replace(engine, clients=engine.clients[:1])]))


def repeats(runner: Runner, runs: Sequence[Run], mode: Mode = EVERY_STEP) -> list[Condition]:
    """The conditions that need no feature of the runner's one engine."""
    engine = runner.pool.engines[0]
    by_size = LOAD_BUDGET_CHARACTERS // (len(runner.program.text) + 1)
    by_length = max(len(runs), LOAD_BUDGET_STEPS // (runs[0].length() + 1))
    loads = max(1, min(FRESH_LOADS, by_size, by_length))
    parts = [slice(load % len(runs), None, loads) for load in range(loads)]
    # To `execute`, the final state alone is no other request.
    final_alone = mode == EVERY_STEP and not engine.streams
    return [
        condition_for(Circumstance("same-load"), mode, slice(None, None, -1)),
        *[condition_for(Circumstance("final-state"))] * final_alone,
        *(condition_for(Circumstance("fresh-load"), mode, part) for part in parts),
        *[condition_for(Circumstance("fresh-process"), mode)] * engine.spec.restartable,
    ]


def first_departure(
    runner: Runner, runs: Sequence[Run], plain: Baseline, conditions: Iterable[Condition]
) -> list[Failure]:
    """The failures of the runner's one engine, under the first condition that changes its play."""
    for condition in conditions:
        outcomes = _play_again(runner, runs[condition.part], plain[condition.part], condition)
        numbered = zip(range(len(runs))[condition.part], outcomes, strict=False)
        failures = [
            replace(failure, histories=(runs[:number], *failure.histories))
            for number, outcome in numbered
            for failure in outcome.failures
        ]
        if failures:
            return sorted(failures, key=lambda failure: failure.finding.step or 0)
    return []


def play_under(runner: Runner, condition: Condition, runs: Sequence[Run]) -> list[RunOutcome]:
    """The runner's one engine against its own plain play, up to a run that it fails to answer."""
    with open_spool() as plain:
        unanswered = play_plainly(runner, runs, plain)
        again = _play_again(runner, plain.runs, plain.results, condition)
        return [*until_unanswered(again + unanswered)]


def play_twice(
    runner: Runner, circumstance: Circumstance, run: Run, fresh: bool = True
) -> RunOutcome:
    """A run in plain play, by default as a process's first, and then in the circumstance."""
    [engine], usual = runner.pool.engines, environment_of(circumstance.usual)
    unusual = {name: value for name, value in usual.items() if usual_value(engine, name) != value}
    fresh = fresh and engine.spec.restartable
    start = Condition("", fresh="process" if fresh or unusual else "nothing", environment=unusual)
    with open_spool() as plain:
        if unanswered := under(runner.pool, start, lambda: play_plainly(runner, [run], plain)):
            return unanswered[0]
        condition = condition_for(circumstance)
        return _play_again(runner, [run], plain.results, condition, lambda whole: whole)[0]


def play_plainly(runner: Runner, runs: Sequence[Run], spool: Spool) -> list[RunOutcome]:
    """Add the runs to the spool. Gives the outcome of one that the engine failed to answer."""
    [engine], held = runner.pool.engines, len(spool.runs)
    if failure := spool.add(runs, engine.play(runs, EVERY_STEP, runner.inputs)):
        run = runs[len(spool.runs) - held]
        outcome = runner.compared(RunOutcome(run, EVERY_STEP, {engine.name: failure}))
        outcome.failures = [replace(f, histories=(spool.runs,)) for f in outcome.failures]
        return [outcome]
    return []


def _play_again(
    runner: Runner,
    runs: Sequence[Run],
    plain: Baseline,
    condition: Condition,
    kept: Callable[[RunOutcome], RunOutcome] = slimmed,
) -> list[RunOutcome]:
    [name], mode, circumstance = runner.pool.names, condition.mode, condition.circumstance
    if isinstance(mode, InterruptedMode):
        runs = [Run(choices_in(p), seed=run.seed) for run, p in zip(runs, plain, strict=True)]
        plain = [_observed(p, run, circumstance) for run, p in zip(runs, plain, strict=True)]
    reference = "plain play" if circumstance.name in INTERRUPTIONS else "its first answer"
    comparing = replace(runner, comparator=Comparator(runner.comparator.tolerances))

    def play() -> list[RunOutcome]:
        for earlier in comparing.play(circumstance.earlier):
            if earlier.failures:
                return [earlier]
        played = comparing.play(runs, mode, Recorded(reference, plain))
        outcomes = [*map(kept, until_unanswered(played))]
        for outcome in outcomes:
            outcome.failures = [_blamed_on(condition, failure) for failure in outcome.failures]
        return outcomes

    try:
        return under(runner.pool, condition, play)
    except EngineFailure as error:
        return [runner.compared(RunOutcome(Run(), mode, {name: error.finding}))]


def _pieces(played: Result | Iterable[Piece]) -> Iterable[Piece]:
    return [played] if isinstance(played, Result) else played


def choices_in(played: Result | Iterable[Piece]) -> list[str]:
    return [choice for piece in _pieces(played) for choice in piece.choices or ()]


def _observed(
    played: Result | Iterable[Piece], run: Run, circumstance: Circumstance
) -> Iterator[Piece]:
    """Plain play as an interrupted run shows it, which is not asked for a refused choice."""
    first = 0
    for piece in _pieces(played):
        assert not isinstance(piece, Finding)
        if isinstance(piece, Result):
            piece = msgspec.structs.replace(piece, error=None)
        yield as_observed(piece, first, circumstance, run.length())
        first += len(piece.steps)


def _blamed_on(condition: Condition, failure: Failure) -> Failure:
    name, occasion = condition.circumstance.name, condition.occasion
    failure = replace(failure, condition=condition).reworded(rule=DESCRIPTIONS[name].rule)
    if failure.unanswered:
        return failure.reworded(message=f"{occasion}, it {failure.finding.message}")
    if name in INTERRUPTIONS:
        return failure.reworded(message=f"differs from its own plain play {occasion}")
    message = f"disagrees with itself when a run is repeated {occasion}"
    return failure.reworded(message=message, kind="nondeterministic")
