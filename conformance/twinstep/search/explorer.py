"""The evolutionary explorer: select a path, resume it with new inputs, and keep what is best."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import msgspec

from ..errors import JobError
from ..inputs.rng import Rng
from ..inputs.space import WideChoices
from ..model.runs import MAX_SEED, Result, Run, Step, packed_size
from ..running.runner import Runner
from ..running.totals import Totals
from ..state import PackedState
from ..text import quoted
from .novelty import Novelty
from .population import Population, RunPrefix, Start, path_to
from .ranking import Ranking, Tier

PATHS_PER_EPOCH = 4
TRIES = 3
EPOCH_RUNS = PATHS_PER_EPOCH * TRIES
DEFAULT_EXTEND = 600
EXPLORED_SHARE = 0.4
"""Where a job samples too, the explorer makes this many runs for each sampled one."""
# Only a run from the very start can have a new seed.
NEW_SEED_CHANCE = 0.1
# Every field is compared, but only so many of a large state steer the search.
MAX_WATCHED_FIELDS = 100

SELECTIONS = ("weighted", "best", "uniform")
Triangle = tuple[float, float, float]
"""The low end, mode and high end of a draw, as fractions of a path's length."""
AT_THE_END: Triangle = (1, 1, 1)
NEAR_THE_END: Triangle = (0.6, 0.98, 1)


def parse_resume(text: str | None, scored: bool) -> Triangle:
    if not text or text == "end":
        return NEAR_THE_END if scored and not text else AT_THE_END
    with suppress(ValueError):
        low, mode, high = map(float, text.split(","))
        if 0 <= low <= mode <= high <= 1:
            return low, mode, high
    raise JobError(f"--resume must be end, or LOW,MODE,HIGH rising from 0 to 1, not {quoted(text)}")


@dataclass(frozen=True)
class Plan:
    seed: int
    max_steps: int
    tiers: Sequence[Tier] = ()
    deaths: Collection[str] = ()
    selection: str = "weighted"
    resume: Triangle = AT_THE_END
    backtrack: int = 0
    extend: int = DEFAULT_EXTEND
    moves: Sequence[str] = ()


class Explorer:
    def __init__(self, runner: Runner, totals: Totals, plan: Plan) -> None:
        self.runner = runner
        self.totals = totals
        self.plan = plan
        self.inputs = runner.inputs.with_moves(plan.moves)
        self.population: Population = (
            Ranking(plan.tiers, plan.selection)
            if plan.tiers
            else Novelty(listed=runner.inputs.listed, uniform=plan.selection == "uniform")
        )
        self.endings: dict[str, RunPrefix] = {}
        self.runs = 0
        """How many runs this and earlier jobs have made. It keys the draws, so none repeats."""

    def epoch(self, limit: int = EPOCH_RUNS) -> int:
        """Play one epoch, or its first `limit` runs, and give the number played."""
        if self.totals.coverage.met_wide_offer:
            self.inputs = WideChoices()
        rng = Rng(self.plan.seed, self.runs)
        runs = [run for start in self._starts(rng) for run in self._tries(rng, start)]
        played = 0
        for run, result in self.play(runs[:limit]):
            played += 1
            self.runs += 1
            if result:
                # The prefix has been seen before, but for a first choice that was added to it.
                self.learn(run.seed, result, max(0, len(run.choices) - 1))
        self.population.clean()
        return played

    def play(self, runs: Sequence[Run]) -> Iterator[tuple[Run, Result | None]]:
        """Judge and count runs until engines fail too often. A result is None if it is unsound."""
        for outcome in self.totals.counting(replace(self.runner, retain=self._watched).play(runs)):
            sound = all(failure.finding.kind != "protocol" for failure in outcome.failures)
            yield outcome.run, outcome.result if sound else None

    def start_from(self, runs: Sequence[Run]) -> None:
        """Play runs that the user gave, and take in their paths."""
        for run, result in self.play(runs):
            if result:
                self.learn(run.seed, result)

    def learn(self, seed: int, result: Result, since: int = 0) -> None:
        length = len(result.choices)
        if result.ending:
            known = self.endings.get(result.ending)
            # Seed 1 is preferred, because the choices alone then replay it.
            if known is None or (seed != 1, length) < (known.seed != 1, known.length):
                self.endings[result.ending] = path_to(seed, result, length)
        if result.ending in self.plan.deaths:
            length -= max(1, self.plan.backtrack)
        if packed_size(result.steps[-1:]):
            steps = [*result.steps[:since], *map(self._watched, result.steps[since:])]
            result = msgspec.structs.replace(result, steps=steps)
        self.population.add(seed, result, range(since, length + 1))

    def _watched(self, step: Step) -> Step:
        if not isinstance(step.vars, PackedState):
            return step
        values = step.vars.flat(MAX_WATCHED_FIELDS)
        for tier in self.plan.tiers if len(values) >= MAX_WATCHED_FIELDS else ():
            if tier.name not in values and (value := step.vars.get(tier.name)) is not None:
                values[tier.name] = value
        return Step(step.at, values, step.offered)

    def simplify_seeds(self) -> None:
        """Try each ending's choices with seed 1, as many games make no use of theirs."""
        runs = [Run(path.choices) for path in self.endings.values() if path.seed != 1]
        for run, result in self.play(runs):
            if result and result.error is None:
                self.learn(run.seed, result)

    def _starts(self, rng: Rng) -> list[Start]:
        starts = self.population.select(rng, PATHS_PER_EPOCH)
        if not starts:
            starts = [Start(RunPrefix(1, (), 0))] * PATHS_PER_EPOCH
        if self.runner.seeded and self.plan.selection != "best":
            for index in range(len(starts)):
                if rng.fraction() < NEW_SEED_CHANCE:
                    starts[index] = Start(RunPrefix(1 + rng.below(MAX_SEED), (), 0))
        return starts

    def _tries(self, rng: Rng, start: Start) -> Iterator[Run]:
        path, plan = start.path, self.plan
        latest = max(0, min(path.length - bool(path.ending), plan.max_steps - 1))
        for attempt in range(TRIES):
            share = 1 if start.whole else rng.triangular(*plan.resume)
            length = min(round(path.length * share), latest)
            choices = list(path.taken[:length])
            if start.next_choices and length == path.length:
                choices.append(start.next_choices[attempt % len(start.next_choices)])
            count = min(length + plan.extend, plan.max_steps) - len(choices)
            inputs = self.inputs.after(Run(choices, seed=path.seed), self.runner.look)
            yield Run(choices, inputs.draw(rng, choices, count), path.seed)
