"""Sampled runs. Each depends on the seed and its own number alone, so that work can be split."""

from collections.abc import Iterable
from hashlib import shake_128
from struct import Struct

from ..model.runs import MAX_PICK, MAX_SEED, Result, Run

PICK_LIMIT = 2**16
"""An offer of more choices than this is wide: an ordinary pick cannot reach them all."""
# Every number up to 12 divides this, so adding a multiple of it changes no choice of a small offer.
# It is below PICK_LIMIT, so the sums leave no gaps, and they stay within MAX_PICK.
STRIDE = 27_720


def sampled_runs(seed: int, numbers: Iterable[int], picks: int, seeded: bool) -> list[Run]:
    """Draw runs of 16-bit picks. More picks lengthen a run, and do not change its start."""
    layout = Struct(f"<I{picks}H")
    runs = []
    for number in numbers:
        drawn = layout.unpack(shake_128(b"%d:%d" % (seed, number)).digest(layout.size))
        runs.append(Run(picks=drawn[1:], seed=drawn[0] % MAX_SEED + 1 if seeded else 1))
    return runs


def meets_wide_offer(result: Result) -> bool:
    for step in result.steps:  # noqa: SIM110  Twice as quick as any(), and every run comes here.
        if len(step.offered) > PICK_LIMIT:
            return True
    return False


def with_large_picks(seed: int, number: int, run: Run) -> Run:
    """Let a sampled run reach every choice of a wide offer, without knowing where it meets one."""
    layout = Struct(f"<{len(run.picks)}H")
    drawn = layout.unpack(shake_128(b"%d:%d:wide" % (seed, number)).digest(layout.size))
    picks = [pick + STRIDE * strides for pick, strides in zip(run.picks, drawn, strict=True)]
    return Run(run.choices, picks, run.seed)


def widened_run(seed: int, number: int, run: Run, result: Result) -> Run:
    """Give a sampled run 31-bit picks, from the first wide offer that its result shows."""
    wide = (n for n, step in enumerate(result.steps) if len(step.offered) > PICK_LIMIT)
    first = next(wide, len(run.picks))
    layout = Struct(f"<{len(run.picks)}I")
    drawn = layout.unpack(shake_128(b"%d:%d:wide" % (seed, number)).digest(layout.size))
    picks = (*run.picks[:first], *(pick & MAX_PICK for pick in drawn[first:]))
    return Run(run.choices, picks, run.seed)
