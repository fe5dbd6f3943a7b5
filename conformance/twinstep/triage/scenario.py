"""What is played to show a failure."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

import msgspec

from ..comparison.following import AlignedSteps
from ..model import EVERY_STEP, Failure, Mode, Run, RunOutcome
from ..model.conditions import Condition, Stretch
from ..running.runner import Runner, Source, until_unanswered
from ..self_checks.playing import (
    as_expected,
    play_earlier_runs,
    play_twice,
    single_engine,
    usual_baseline,
    with_condition,
)


@dataclass(frozen=True)
class Scenario:
    """A run, and the sides that are compared on it.

    The runner gives the program, the engines and the comparison. The sides are its engines; or
    its one engine, in plain play and under `condition`; or `recorded` and its one engine.
    """

    runner: Runner
    run: Run
    mode: Mode = EVERY_STEP
    condition: Condition | None = None
    recorded: Source | None = None

    @classmethod
    def of(cls, runner: Runner, failure: Failure, recorded: Source | None = None) -> "Scenario":
        """Take only the engines concerned, each on one process, so that its history is known."""
        engine = failure.finding.engine
        if failure.condition:
            return cls(single_engine(runner, engine), failure.run, condition=failure.condition)
        reference = failure.finding.reference or runner.pool.names[0]
        pair = runner.on_one_process([engine] if recorded else [reference, engine])
        return cls(pair, failure.run, failure.mode, recorded=recorded)

    def at(self, condition: Condition | None, run: Run) -> Self:
        return replace(self, run=run, condition=condition)

    def with_run(self, run: Run) -> Self:
        return self.at(self.condition, run)

    def stretches(self) -> list[Stretch]:
        if self.condition:
            return [*self.condition.stretches(self.run)]
        seed = self.run.seed
        return [Stretch(Run(seed=seed), self.run, lambda ids: (None, Run(ids, seed=seed)))]

    def cost(self) -> int:
        """Count the steps that one play takes at most. Engines play at the same time."""
        steps = self.run.length() + 1
        return 2 * steps + self.condition.extra_steps(self.run) if self.condition else steps

    def play(self, runs: Sequence[Run]) -> Iterable[RunOutcome]:
        """Play these runs in the place of its own, up to one that an engine fails to answer."""
        if self.condition:
            return play_twice(self.runner, self.condition, runs)
        return until_unanswered(self.runner.play(runs, self.mode, self.recorded))

    @contextmanager
    def aligned_steps(self) -> Iterator[AlignedSteps]:
        """Give each step by side, with marks where both sides can have them."""
        runner, condition = self.runner, self.condition
        marks = not self.recorded and all(engine.streams for engine in runner.pool.engines)
        if condition is None:
            yield enumerate(runner.aligned_steps(self.run, Mode(marks=marks), self.recorded))
            return
        with usual_baseline(runner, condition, [self.run], marks) as (plain, unanswered):
            runs, expected = as_expected(condition, plain)
            mode = msgspec.structs.replace(condition.mode(), marks=marks)
            with with_condition(runner.pool, condition):
                if unanswered or play_earlier_runs(runner, condition):
                    yield ()
                else:
                    yield enumerate(runner.aligned_steps(runs[0], mode, expected))


def cut_at_its_step(failure: Failure) -> Failure:
    """Give the failure on as little of its run as is known to show it, by ids where they are known.

    It asks no engine.
    """
    finding, run, step = failure.finding, failure.run, failure.finding.step
    choices = finding.choices or []
    if run.picks and step is None:
        if not (failure.unanswered and failure.condition and failure.results):
            return failure
        choices = next(iter(failure.results.values())).choices  # Plain play took these.
    elif run.picks and step is not None and (len(choices) < step or finding.field == "choices"):
        return replace(failure, run=run.prefix(step))  # The sides took different choices.
    return replace(failure, run=Run(choices[:step], seed=run.seed))
