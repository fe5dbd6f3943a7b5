"""Choosing the few cut runs of a sample that go on further, within a counted budget."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from ..model import FINAL_ONLY, Result, Run
from ..model.runs import packed_size
from ..spans import in_slices
from ..text import counted
from .runner import Runner
from .sampling import PILOT_RUNS, UNIT_PICKS_AT_EVERY_STEP, Unit, add_unit
from .totals import Totals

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


def reached(totals: Totals, steps: int) -> bool:
    """Whether any run has taken this many steps."""
    return bool(totals.coverage.extent and totals.coverage.extent.longest >= steps)


def compare_longer_runs(runner: Runner, totals: Totals, sample: Unit) -> None:
    """Judge a few of the sample's cut runs again at greater lengths, and say how far they went."""
    went = []
    for number, steps in longer_runs(runner, sample).items():
        if not totals.budget.spent:
            alone = replace(sample, numbers=range(number, number + 1))
            went.append(add_unit(runner, totals, alone.with_length(steps)).longest)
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
    for numbers in in_slices(sample.numbers, size):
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
