"""Playing one engine under a condition, beside its own plain play."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import msgspec

from ..comparison.comparator import Comparator
from ..comparison.tolerances import Tolerances
from ..engines.client import EngineClient, EngineFailure
from ..engines.interruptions import as_observed
from ..engines.pool import EnginePool
from ..model import EVERY_STEP, Answer, Failure, Finding, Mode, Result, Run, RunOutcome
from ..model.conditions import AboutChecksum, Condition, Interruption, environment_of
from ..model.outcomes import Piece
from ..running.runner import Recorded, Runner, slimmed, until_unanswered
from .baseline import Baseline, PlainRun, open_baseline
from .checksums import judge_checksum
from .machines import started_for
from .support import usual_value

PLAIN_PLAY, FIRST_ANSWER = "plain play", "its first answer"


def single_engine(runner: Runner, name: str) -> Runner:
    """Give one engine on one process, to be compared with itself.

    It keeps only the ignored fields. A tolerance of numbers is meant for two implementations, and
    would excuse a save that rounds a float.
    """
    given = runner.comparator.tolerances
    comparator = Comparator(
        Tolerances(given.ignore, equality=given.equality, checksum=given.checksum)
    )
    return replace(runner.on_one_process([name]), comparator=comparator)


@contextmanager
def with_condition(pool: EnginePool, condition: Condition) -> Iterator[None]:
    """Start the engines as the condition asks, with no process beside those of the pool.

    Raises EngineFailure if a fresh load fails.
    """
    if condition.starts_with == "process":
        pool.restart(lambda spec: started_for(spec, condition))
    elif condition.starts_with == "load" and (
        failures := pool.on_every_client(EngineClient.reload)
    ):
        pool.restart()  # So that whoever uses the engines next finds them loaded.
        finding = next(iter(failures.values())).finding
        message = f"loaded the program once, but on another load it {finding.message}"
        raise EngineFailure(
            finding.but(
                kind="nondeterministic", rule="load.replaces", field="load", message=message
            )
        )
    try:
        yield
    except EngineFailure:
        pool.restart()
        raise
    if any(started_for(engine.spec, condition) != engine.spec for engine in pool.engines):
        pool.restart()


def play_plainly(runner: Runner, runs: Sequence[Run], baseline: Baseline) -> RunOutcome | None:
    """Add the runs to the baseline. Gives the outcome of one that the engine failed to answer."""
    [engine], held = runner.pool.engines, len(baseline.runs)
    failure = baseline.add(runs, engine.play(runs, baseline.mode, runner.inputs))
    if failure is None:
        return None
    run = runs[len(baseline.runs) - held]
    outcome = runner.compared(RunOutcome(run, EVERY_STEP, {engine.name: failure}))
    earlier = [plain.run for plain in baseline.runs]
    outcome.failures = [replace(each, histories=[earlier]) for each in outcome.failures]
    return outcome


@contextmanager
def usual_baseline(
    runner: Runner, condition: Condition, runs: Sequence[Run], marks: bool = False
) -> Iterator[tuple[list[PlainRun], RunOutcome | None]]:
    """Give the plain play for a condition, and the outcome of a run that was not answered."""
    [engine], usual = runner.pool.engines, environment_of(condition.usual)
    unusual = {name: value for name, value in usual.items() if usual_value(engine, name) != value}
    if unusual or condition.earlier:
        runner.pool.restart(lambda spec: replace(spec, environment=spec.environment | unusual))
    with open_baseline(Mode(marks=marks)) as baseline:
        unanswered = play_plainly(runner, runs, baseline)
        if unusual:
            runner.pool.restart()
        yield baseline.runs, unanswered


def play_twice(runner: Runner, condition: Condition, runs: Sequence[Run]) -> list[RunOutcome]:
    """Play plainly and then under the condition, up to a run that the engine fails to answer."""
    if isinstance(condition, AboutChecksum):
        return [*until_unanswered(judge_checksum(runner, condition, run)[0] for run in runs)]
    with usual_baseline(runner, condition, runs) as (plain, unanswered):
        outcomes = play_again(runner, condition, plain, lambda whole: whole) if plain else []
    return [*until_unanswered([*outcomes, unanswered] if unanswered else outcomes)]


def play_again(
    runner: Runner,
    condition: Condition,
    plain: Sequence[PlainRun],
    kept: Callable[[RunOutcome], RunOutcome] = slimmed,
) -> list[RunOutcome]:
    """Compare the engine under the condition with its plain play."""
    runs, expected = as_expected(condition, plain)
    try:
        with with_condition(runner.pool, condition):
            if failed := play_earlier_runs(runner, condition):
                return [failed]
            played = runner.play(runs, condition.mode(), expected)
            outcomes = [*map(kept, until_unanswered(played))]
    except EngineFailure as error:
        answers: dict[str, Answer] = {runner.pool.names[0]: error.finding}
        return [runner.compared(RunOutcome(Run(), EVERY_STEP, answers))]
    for outcome in outcomes:
        outcome.failures = [blamed_on(condition, failure) for failure in outcome.failures]
    return outcomes


def play_earlier_runs(runner: Runner, condition: Condition) -> RunOutcome | None:
    """Give the outcome of an earlier run that the engine failed to answer."""
    return next((each for each in runner.play(condition.earlier) if each.failures), None)


def as_expected(condition: Condition, plain: Sequence[PlainRun]) -> tuple[list[Run], Recorded]:
    """Give the runs to play under the condition, and the source of their due results."""
    name = PLAIN_PLAY if isinstance(condition, Interruption) else FIRST_ANSWER
    if not (interruption := condition.mode().interruption):
        return [each.run for each in plain], Recorded(name, plain)

    def observed(each: PlainRun) -> Iterator[Piece]:
        first = 0
        for piece in each:
            assert not isinstance(piece, Finding)
            if isinstance(piece, Result):  # An interrupted run is not asked for a refused choice.
                piece = msgspec.structs.replace(piece, error=None)
            yield as_observed(piece, first, interruption, len(each.choices))
            first += len(piece.steps)

    runs = [Run(each.choices, seed=each.run.seed) for each in plain]
    return runs, Recorded(name, [*map(observed, plain)])


def blamed_on(condition: Condition, failure: Failure) -> Failure:
    failure, when = replace(failure, condition=condition), condition.when()
    if failure.unanswered:
        return failure.reworded(
            rule=condition.rule, message=f"{when}, it {failure.finding.message}"
        )
    if isinstance(condition, Interruption):
        message = f"differs from its own plain play {when}"
        return failure.reworded(rule=condition.rule, message=message)
    message = f"disagrees with itself when a run is repeated {when}"
    return failure.reworded(rule=condition.rule, message=message, kind="nondeterministic")
