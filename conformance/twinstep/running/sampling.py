"""Choosing sampled runs and their lengths, and comparing engines on them a unit at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

from ..comparison.comparator import Comparator
from ..engines.pool import EnginePool
from ..errors import JobError
from ..inputs.picks import widened_run, with_large_picks
from ..model import EVERY_STEP, FINAL_ONLY, Finding, Mode, Result, Run
from ..model.outcomes import Part
from ..model.runs import packed_size
from ..parallel import kept_on_interrupt
from ..text import counted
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
# The longest run may cost this share of the sample, and each further one half as much as the last.
# So the longer runs together cost at most a sixth. The bounds are multiples of an ordinary run.
LONGEST_SHARE = 1 / 12
LEAST_LENGTHENING, MOST_LENGTHENING = 4, 512
# Runs to lengthen are looked for among this many, so that a large job does not play all twice.
MAX_SEARCHED_RUNS = 2_000
# A step costs about as much as this many bytes of its state.
STEP_BYTES = 1_000
# An engine with only the op `play` sends a run in one reply, whose limit is 64 MiB.
MAX_WHOLE_RUN_BYTES = 2**25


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
        if runner.inputs.listed and not self.mode.every_step:  # Final states show no earlier offer.
            return [*map(partial(with_large_picks, self.seed), numbers, runs)]
        return widened(runner, self.seed, numbers, runs) if self.wide else runs


def widened(runner: Runner, seed: int, numbers: Sequence[int], runs: list[Run]) -> list[Run]:
    """Let sampled runs reach every choice of the wide offers that they meet."""
    played = zip(numbers, runs, _reference_results(runner, runs), strict=False)
    done = [widened_run(seed, *each) for each in played]
    return done + runs[len(done) :]


def _reference_results(runner: Runner, runs: list[Run]) -> Iterator[Result]:
    """Play on the reference until it fails to answer. That is reported when the run is judged."""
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
    picks = UNIT_PICKS_AT_EVERY_STEP if whole.mode.every_step else UNIT_PICKS
    size = max(1, min(MAX_UNIT_RUNS, picks // whole.picks))
    starts = range(0, len(numbers), size)
    units = (replace(whole, numbers=numbers[start : start + size]) for start in starts)
    if len(starts) <= UNITS_WORTH_WORKERS:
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


def reached(totals: Totals, steps: int) -> bool:
    """Whether any run has taken this many steps."""
    return bool(totals.coverage.extent and totals.coverage.extent.longest >= steps)


def compare_longer_runs(runner: Runner, totals: Totals, sample: Unit) -> None:
    """Judge a few of the sample's cut runs again at greater lengths, and say how far they went."""
    went = []
    for number, steps in longer_runs(runner, sample).items():
        if not totals.budget.spent:
            alone = replace(sample, numbers=range(number, number + 1))
            totals.merge(part := judge_unit(runner, alone.with_length(steps)))
            went.append(part.coverage.extent.longest if part.coverage.extent else 0)
    _note_lengths(runner, totals, sample, went)


def runs_for_self_checks(
    runner: Runner, totals: Totals, sample: Unit, lengthens: bool
) -> Iterator[Run]:
    """Give each of the sample's runs once. If it `lengthens`, a few cut ones go on further."""
    sample = replace(sample, mode=FINAL_ONLY)  # Its picks reach a wide offer unseen.
    lengths = longer_runs(runner, sample) if lengthens else {}
    longer = {number: sample.runs(runner, [number], lengths[number])[0] for number in lengths}
    went = [len(result.choices) for result in runner.look([*longer.values()]) if result]
    _note_lengths(runner, totals, sample, went)
    size = max(1, min(PILOT_RUNS, UNIT_PICKS_AT_EVERY_STEP // sample.max_steps))
    for start in range(0, len(sample.numbers), size):
        numbers = sample.numbers[start : start + size]
        yield from map(longer.get, numbers, sample.runs(runner, numbers, sample.max_steps))


def longer_runs(runner: Runner, sample: Unit) -> dict[int, int]:
    """Choose which cut runs to lengthen, and give each one's new length by its number.

    The budget is counted in steps and bytes, and the choice depends only on the reference's final
    states. So it is the same on every machine, and however the sample is split.
    """
    if not runner.inputs.explorable:  # More calls of a function lead nowhere new.
        return {}
    cut = _cut_runs(runner, sample)
    if (first := next(cut, None)) is None:
        return {}
    lengths = _affordable_lengths(runner, sample, *first[1:])
    numbers = (number for number, _, _ in chain([first], cut))
    return dict(zip(islice(numbers, len(lengths)), lengths, strict=False))


def _cut_runs(runner: Runner, sample: Unit) -> Iterator[tuple[int, Run, Result]]:
    """Find the runs that could go on after `max_steps`, in order, playing as few as it can."""
    numbers, size = sample.numbers[:MAX_SEARCHED_RUNS], 2
    while numbers:
        runs = sample.runs(runner, numbers[:size], sample.max_steps)
        for number, run, result in zip(numbers, runs, results := runner.look(runs), strict=False):
            if not result or result.ending or len(result.choices) < sample.max_steps:
                continue
            if runner.inputs.can_go_on(result):
                yield number, run, result
        if not any(results):
            return  # The reference fails, and each try costs a restart.
        numbers, size = numbers[size:], min(2 * size, PILOT_RUNS)


def _affordable_lengths(runner: Runner, sample: Unit, run: Run, result: Result) -> list[int]:
    """List lengths that halve down to twice `max_steps`. A state that grows makes them shorter."""
    steps = sample.max_steps
    [halfway] = runner.look([run.prefix(steps // 2)])
    middle = _final_bytes(halfway or result)
    growth = max(0, _final_bytes(result) - middle)

    def cost(factor: int) -> int:
        """Estimate a run's bytes from the size of its middle state."""
        return factor * steps * (STEP_BYTES + middle + growth * (factor - 1))

    ordinary_runs = min(MOST_LENGTHENING, len(sample.numbers) * LONGEST_SHARE)
    budget = max(max(LEAST_LENGTHENING, ordinary_runs) * cost(1), cost(2))
    if not all(engine.streams for engine in runner.pool.engines):
        # Such an engine must also finish the run within one timeout.
        budget = min(budget, cost(LEAST_LENGTHENING), MAX_WHOLE_RUN_BYTES)
    factors = [2**power for power in range(MOST_LENGTHENING.bit_length() - 1, 0, -1)]
    return [factor * steps for factor in factors if cost(factor) <= budget]


def _final_bytes(result: Result) -> int:
    return packed_size(result.steps[-1:]) or len(repr(result.steps[-1].plain()))


def _note_lengths(runner: Runner, totals: Totals, sample: Unit, went: Sequence[int]) -> None:
    # A run that failed early may not have got past the usual length.
    if further := [steps for steps in went if steps > sample.max_steps]:
        totals.notes.append(
            f"{runner.program.name}: runs stop after {sample.max_steps:,} steps;"
            f" {counted(len(further), 'run')} went on, as far as step {max(further):,}"
        )
