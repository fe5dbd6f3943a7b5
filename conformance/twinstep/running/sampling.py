"""Comparing engines on sampled runs, a unit of work at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..comparison.comparator import Comparator
from ..engines.pool import EnginePool
from ..errors import JobError
from ..inputs.picks import meets_wide_offer, widened_run
from ..model import FINAL_ONLY, Finding, Mode, Result, Run
from ..model.outcomes import Part
from ..parallel import kept_on_interrupt
from .runner import Runner, until_unanswered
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
    wide: bool = False
    """Whether a wide offer is known, so that the reference first plays each run to look for one."""

    def runs(self, runner: Runner, numbers: Sequence[int], picks: int) -> list[Run]:
        runs = runner.sampled(self.seed, numbers, picks)
        return widened(runner, self.seed, numbers, runs) if self.wide else runs


def widened(runner: Runner, seed: int, numbers: Sequence[int], runs: list[Run]) -> list[Run]:
    """Sampled runs that can reach every choice of the wide offers that they meet."""
    played = zip(numbers, runs, _reference_results(runner, runs), strict=False)
    done = [widened_run(seed, *each) for each in played]
    return done + runs[len(done) :]


def _reference_results(runner: Runner, runs: list[Run]) -> Iterator[Result]:
    """Up to a run that the reference fails to answer, which is reported when it is judged."""
    alone = replace(runner.only(runner.pool.names[:1]), comparator=Comparator())
    return (outcome.result for outcome in until_unanswered(alone.play(runs)) if outcome.result)


def judge_unit(runner: Runner, unit: Unit) -> Totals:
    totals = _judged(runner, unit)
    if totals.coverage.met_wide_offer and not unit.wide and not totals.budget.used:
        return _judged(runner, replace(unit, wide=True))
    return totals


def _judged(runner: Runner, unit: Unit) -> Totals:
    with kept_on_interrupt(Totals(comparator=runner.comparator)) as totals:
        _count_runs(runner, unit, totals)
    return totals


def _count_runs(runner: Runner, unit: Unit, totals: Totals) -> None:
    numbers = list(unit.numbers)
    totals.coverage.lists_variables = runner.lists_variables
    if unit.picks < unit.max_steps:
        runs, numbers = unit.runs(runner, unit.numbers, unit.picks), []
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
        runs = unit.runs(runner, some, unit.max_steps)
        totals.add_all(runner.play(runs, unit.mode), some)


def compare_sampled(runner: Runner, totals: Totals, whole: Unit, workers: Workers) -> None:
    """Judge all of `whole` in smaller units, stopping once engines have failed too often."""
    numbers = whole.numbers
    if not whole.mode.every_step and runner.inputs.listed:
        whole = replace(whole, wide=_pilot_meets_wide_offer(runner, whole))
    picks = UNIT_PICKS_AT_EVERY_STEP if whole.mode.every_step else UNIT_PICKS
    size = max(1, min(MAX_UNIT_RUNS, picks // whole.picks))
    starts = range(0, len(numbers), size)
    units = (replace(whole, numbers=numbers[start : start + size]) for start in starts)
    if len(starts) <= UNITS_WORTH_WORKERS:
        workers = replace(workers, processes=1)
    prepare = partial(_loaded_on, replace(runner, pool=EnginePool([])))
    parts = workers.map(runner.pool, prepare, units, UNITS_PER_REMOTE_TASK)
    totals.merge_all(parts, len(numbers), runner.program.name)


def _pilot_meets_wide_offer(runner: Runner, whole: Unit) -> bool:
    """Final states do not show what was on offer, so a few runs are played step by step."""
    count = min(PILOT_RUNS, whole.numbers.stop, max(1, UNIT_PICKS_AT_EVERY_STEP // whole.picks))
    runs = runner.sampled(whole.seed, range(count), whole.picks)
    return sum(map(meets_wide_offer, _reference_results(runner, runs))) > 0


def _loaded_on(runner: Runner, pool: EnginePool) -> Callable[[Unit], Totals]:
    runner = replace(runner, pool=pool)
    if not pool.client.has_program and (failures := runner.load()):
        raise JobError(f"on a worker, {failures[0].engine} {failures[0].message}")
    return partial(judge_unit, runner)


def picks_needed(runner: Runner, seed: int, max_steps: int) -> int:
    """How many picks most runs use, judging by the first few. Unused picks only cost time."""
    picks, longest = min(max_steps, PILOT_PICKS), 0
    runs = runner.sampled(seed, range(PILOT_RUNS), picks)
    for answer in runner.pool.engines[0].play(runs, FINAL_ONLY, runner.inputs):
        if isinstance(answer, Part):
            continue
        if isinstance(answer, Finding) or len(answer.choices) == picks:
            return max_steps
        longest = max(longest, len(answer.choices))
    return min(max_steps, longest + 2)
