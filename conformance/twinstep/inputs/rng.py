"""Seeded draws that are the same on every version of Python."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import sqrt
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Rng:
    """A generator built on `random()`, the one method for which Python promises a sequence."""

    def __init__(self, *key: int) -> None:
        self.fraction = Random(":".join(map(str, key))).random

    def below(self, limit: int) -> int:
        return int(self.fraction() * limit)

    def weighted(self, items: Sequence[T], weights: Iterable[float], count: int = 1) -> list[T]:
        """Make `count` independent draws."""
        totals = list(accumulate(weights))
        last = len(items) - 1
        return [items[bisect(totals, self.fraction() * totals[-1], 0, last)] for _ in range(count)]

    def triangular(self, low: float, mode: float, high: float) -> float:
        area = self.fraction() * (high - low)
        if area < mode - low:
            return low + sqrt(area * (mode - low))
        return high - sqrt((high - low - area) * (high - mode))
