"""Comparing engines on sampled runs, a unit at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..engines.pool import EnginePool
from ..errors import JobError
from ..inputs.picks import widened_run, with_large_picks
from ..model import EVERY_STEP, FINAL_ONLY, Finding, Mode, Run
from ..model.outcomes import Part
from ..model.pass_evidence import RunLengths
from ..parallel import kept_on_interrupt
from ..spans import in_slices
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

    @classmethod
    def of(cls, paths: int, seed: int, max_steps: int, mode: Mode = EVERY_STEP) -> "Unit":
        return cls(range(paths), seed, max_steps, max_steps, mode)

    def with_length(self, steps: int) -> "Unit":
        """Give the same runs with another limit. A longer run starts as the shorter one does."""
        return replace(self, max_steps=steps, picks=steps)

    def runs(self, runner: Runner, numbers: Sequence[int], picks: int) -> list[Run]:
        runs = runner.sampled(self.seed, numbers, picks)
        # Final states do not show whether an earlier offer was wide.
        if runner.inputs.listed and runner.inputs.may_be_wide and not self.mode.every_step:
            return [*map(partial(with_large_picks, self.seed), numbers, runs)]
        return widened(runner, self.seed, numbers, runs) if self.wide else runs


def widened(runner: Runner, seed: int, numbers: Sequence[int], runs: list[Run]) -> list[Run]:
    """Let sampled runs reach every choice of the wide offers that they meet."""
    # If the reference fails to answer, that is reported when the run is judged.
    played = zip(numbers, until_unanswered(runner.unjudged().play(runs)), strict=False)
    done = [widened_run(seed, n, each.run, each.result) for n, each in played if each.result]
    return done + runs[len(done) :]


def judge_unit(runner: Runner, unit: Unit) -> Totals:
    totals = _judged(runner, unit)
    if totals.coverage.met_wide_offer and not unit.wide and not totals.budget.used:
        return _judged(runner, replace(unit, wide=True))
    return totals


def add_unit(runner: Runner, totals: Totals, unit: Unit) -> RunLengths:
    """Judge a unit in this process, add it to the totals, and tell how far its runs went."""
    with totals.merging_on_interrupt():
        part = judge_unit(runner, unit)
    totals.merge(part)
    return part.coverage.extent or RunLengths()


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
    for some in in_slices(numbers, max(1, FULL_LENGTH_PICKS // unit.max_steps)):
        runs = unit.runs(runner, some, unit.max_steps)
        totals.add_all(runner.play(runs, unit.mode), some)


def compare_sampled(runner: Runner, totals: Totals, whole: Unit, workers: Workers) -> None:
    """Judge all of `whole` in smaller units, stopping once engines have failed too often."""
    numbers = whole.numbers
    picks = UNIT_PICKS_AT_EVERY_STEP if whole.mode.every_step else UNIT_PICKS
    size = max(1, min(MAX_UNIT_RUNS, picks // whole.picks))
    units = (replace(whole, numbers=some) for some in in_slices(numbers, size))
    if len(numbers) <= UNITS_WORTH_WORKERS * size:
        workers = replace(workers, processes=1)
    prepare = partial(_loaded_on, replace(runner, pool=EnginePool([])))
    parts = workers.map(runner.pool, prepare, units, UNITS_PER_REMOTE_TASK)
    totals.merge_all(parts, len(numbers), runner.program.name)
    if totals.budget.spent:
        _compare_the_others(runner, totals, whole, workers)


def _compare_the_others(runner: Runner, totals: Totals, whole: Unit, workers: Workers) -> None:
    """Play the runs without the engines that failed to answer, so that those hide no mismatch.

    The runs are not counted again, since they are still not judged on every engine.
    """
    failed = {failure.finding.engine for failure in totals.failures() if failure.unanswered}
    others = [name for name in runner.pool.names if name not in failed]
    if not 2 <= len(others) < len(runner.pool.names):
        return
    known, rest = {failure.finding.key() for failure in totals.failures()}, Totals()
    compare_sampled(runner.only(others), rest, whole, workers)
    for failure in rest.failures():
        if failure.finding.key() not in known:
            totals.add_failure(failure)


def _loaded_on(runner: Runner, pool: EnginePool) -> Callable[[Unit], Totals]:
    runner = replace(runner, pool=pool)
    if not pool.client.has_program and (failures := runner.load()):
        raise JobError(f"on a worker, {failures[0].engine} {failures[0].message}")
    return partial(judge_unit, runner)


def picks_needed(runner: Runner, seed: int, max_steps: int) -> int:
    """Estimate from a few runs how many picks most of them use. Unused picks only cost time."""
    picks, longest = min(max_steps, PILOT_PICKS), 0
    runs = runner.sampled(seed, range(PILOT_RUNS), picks)
    for answer in runner.pool.engines[0].play(runs, FINAL_ONLY, runner.inputs):
        if isinstance(answer, Part):
            continue
        if isinstance(answer, Finding) or len(answer.choices) == picks:
            return max_steps
        longest = max(longest, len(answer.choices))
    return min(max_steps, longest + 2)
