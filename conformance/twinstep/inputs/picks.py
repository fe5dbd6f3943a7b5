"""Sampled runs. Each depends on the seed and its own number alone, so that work can be split."""

from collections.abc import Iterable
from hashlib import shake_128
from struct import Struct

from ..model.runs import MAX_SEED, Run


def sampled_runs(seed: int, numbers: Iterable[int], picks: int, seeded: bool) -> list[Run]:
    """Runs of 16-bit picks. Asking for more picks lengthens a run and does not change its start."""
    layout = Struct(f"<I{picks}H")
    runs = []
    for number in numbers:
        drawn = layout.unpack(shake_128(b"%d:%d" % (seed, number)).digest(layout.size))
        runs.append(Run(picks=drawn[1:], seed=drawn[0] % MAX_SEED + 1 if seeded else 1))
    return runs
