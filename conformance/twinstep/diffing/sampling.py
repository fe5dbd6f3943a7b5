"""Comparing engines on sampled runs, a unit of work at a time."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

from ..engines.team import Team
from ..errors import JobError
from ..panel.panel import Panel
from ..panel.picks import sampled_runs
from ..panel.tally import Tally
from ..progress import progress
from ..runs import FINAL_ONLY, Mode
from .workers import Workers

PILOT_RUNS = 64
PILOT_PICKS = 2_000
# Units are small, so that their results stay in the processor's cache.
UNIT_MOVES = 32_000
UNIT_STEPS = 6_400
MAX_UNIT_RUNS = 1_000
FULL_LENGTH_MOVES = 200_000
# While one unit is being judged, the engines play the next.
UNITS_IN_FLIGHT = 2
# Starting a worker and its engines takes about as long as a few units.
UNITS_WORTH_WORKERS = 10
UNITS_PER_REMOTE_TASK = 20


@dataclass(frozen=True)
class Unit:
    """Sampled runs that can be judged anywhere, with the same outcome."""

    numbers: range
    seed: int
    max_steps: int
    picks: int
    """How many picks a run is sent at first. One that uses them all is played again in full."""
    mode: Mode


def judge_unit(panel: Panel, unit: Unit) -> Tally:
    tally = Tally()
    numbers = list(unit.numbers)
    seeded = panel.family.seeded
    if unit.picks < unit.max_steps:
        batch = panel.judge(sampled_runs(unit.seed, numbers, unit.picks, seeded), unit.mode)
        cut_short = [
            index
            for index, result in enumerate(batch.results)
            if len(result.choices) == unit.picks and index not in batch.flaws
        ]
        tally.add(batch, numbers, leave_out=set(cut_short))
        numbers = [numbers[index] for index in cut_short] + numbers[len(batch.results) + 1 :]
    size = max(1, FULL_LENGTH_MOVES // unit.max_steps)
    for start in range(0, len(numbers), size):
        some = numbers[start : start + size]
        tally.judge(panel, sampled_runs(unit.seed, some, unit.max_steps, seeded), unit.mode, some)
    return tally


def in_this_process(panel: Panel, units: Iterator[Unit]) -> Generator[Tally, None, None]:
    pending: deque[Future[Tally]] = deque()
    threads = ThreadPoolExecutor(UNITS_IN_FLIGHT)
    try:
        for unit in units:
            pending.append(threads.submit(judge_unit, panel, unit))
            if len(pending) > UNITS_IN_FLIGHT:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except GeneratorExit:
        threads.shutdown(cancel_futures=True)  # The caller goes on with the same engines.
        raise
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


def _on_a_worker(panel: Panel, team: Team) -> Callable[[Unit], Tally]:
    panel = replace(panel, team=team)
    if failures := panel.load():
        raise JobError(f"on a worker, {failures[0].engine} {failures[0].message}")
    return partial(judge_unit, panel)


def compare_sampled(panel: Panel, tally: Tally, whole: Unit, workers: Workers) -> None:
    """Judge all of `whole` in smaller units, stopping once engines have failed too often."""
    numbers = whole.numbers
    moves = UNIT_STEPS if whole.mode.every_step else UNIT_MOVES
    size = max(1, min(MAX_UNIT_RUNS, moves // whole.picks))
    starts = range(0, len(numbers), size)
    units = (replace(whole, numbers=numbers[start : start + size]) for start in starts)
    if workers.scheduler or (workers.processes > 1 and len(starts) > UNITS_WORTH_WORKERS):
        prepare = partial(_on_a_worker, replace(panel, team=Team([])))
        parts = workers.map(panel.team, prepare, units, UNITS_PER_REMOTE_TASK)
    else:
        parts = in_this_process(panel, units)
    with progress(panel.program.name, len(numbers)) as advance, closing(parts):
        for start, part in zip(starts, parts, strict=True):
            tally.merge(part)
            advance(len(numbers[start : start + size]))
            if tally.exhausted:
                tally.counts.not_judged += len(numbers[start + size :])
                break


def picks_needed(panel: Panel, seed: int, max_steps: int) -> int:
    """How many picks most runs use, judging by the first few. Unused picks only cost time."""
    picks = min(max_steps, PILOT_PICKS)
    runs = sampled_runs(seed, range(PILOT_RUNS), picks, panel.family.seeded)
    [pilot] = panel.only(panel.names[:1]).team.play(runs, FINAL_ONLY)
    longest = max((len(result.choices) for result in pilot.results), default=0)
    return max_steps if pilot.failure or longest == picks else min(max_steps, longest + 2)
