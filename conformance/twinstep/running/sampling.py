"""Comparing engines on sampled runs, a unit of work at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from ..engines.pool import EnginePool
from ..errors import JobError
from ..inputs.picks import sampled_runs
from ..model import FINAL_ONLY, Finding, Mode
from .runner import Runner
from .totals import Totals
from .workers import Workers

PILOT_RUNS = 64
PILOT_PICKS = 2_000
# The picks in one unit: enough that engines and harness work at the same time for most of it.
UNIT_PICKS = 100_000
UNIT_PICKS_AT_EVERY_STEP = 50_000
MAX_UNIT_RUNS = 2_500
FULL_LENGTH_PICKS = 200_000
# Starting a worker and its engines takes about as long as a few units.
UNITS_WORTH_WORKERS = 4
UNITS_PER_REMOTE_TASK = 8


@dataclass(frozen=True)
class Unit:
    """Sampled runs that can be judged anywhere, with the same outcome."""

    numbers: range
    seed: int
    max_steps: int
    picks: int
    """How many picks a run is sent at first. One that uses them all is played again in full."""
    mode: Mode


def judge_unit(runner: Runner, unit: Unit) -> Totals:
    totals, numbers = Totals(), list(unit.numbers)
    if unit.picks < unit.max_steps:
        runs, numbers = sampled_runs(unit.seed, unit.numbers, unit.picks, runner.seeded), []
        for number, outcome in zip(unit.numbers, runner.play(runs, unit.mode), strict=True):
            result = outcome.result
            if result and len(result.choices) == unit.picks and not outcome.failures:
                numbers.append(number)
                continue
            totals.add(outcome, number)
            if result is None:
                numbers += range(number + 1, unit.numbers.stop)
                break
    size = max(1, FULL_LENGTH_PICKS // unit.max_steps)
    for start in range(0, len(numbers), size):
        some = numbers[start : start + size]
        runs = sampled_runs(unit.seed, some, unit.max_steps, runner.seeded)
        totals.add_all(runner.play(runs, unit.mode), some)
    return totals


def compare_sampled(runner: Runner, totals: Totals, whole: Unit, workers: Workers) -> None:
    """Judge all of `whole` in smaller units, stopping once engines have failed too often."""
    numbers = whole.numbers
    picks = UNIT_PICKS_AT_EVERY_STEP if whole.mode.every_step else UNIT_PICKS
    size = max(1, min(MAX_UNIT_RUNS, picks // whole.picks))
    starts = range(0, len(numbers), size)
    units = (replace(whole, numbers=numbers[start : start + size]) for start in starts)
    if len(starts) <= UNITS_WORTH_WORKERS:
        workers = replace(workers, processes=1)
    prepare = partial(_loaded_on, replace(runner, pool=EnginePool([])))
    parts = workers.map(runner.pool, prepare, units, UNITS_PER_REMOTE_TASK)
    totals.merge_all(parts, len(numbers), runner.program.name)


def _loaded_on(runner: Runner, pool: EnginePool) -> Callable[[Unit], Totals]:
    runner = replace(runner, pool=pool)
    if not pool.client.has_program and (failures := runner.load()):
        raise JobError(f"on a worker, {failures[0].engine} {failures[0].message}")
    return partial(judge_unit, runner)


def picks_needed(runner: Runner, seed: int, max_steps: int) -> int:
    """How many picks most runs use, judging by the first few. Unused picks only cost time."""
    picks, longest = min(max_steps, PILOT_PICKS), 0
    runs = sampled_runs(seed, range(PILOT_RUNS), picks, runner.seeded)
    for answer in runner.pool.engines[0].play(runs, FINAL_ONLY):
        if isinstance(answer, Finding) or len(answer.choices) == picks:
            return max_steps
        longest = max(longest, len(answer.choices))
    return min(max_steps, longest + 2)
