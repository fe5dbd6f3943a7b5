"""Integers and floats within bounds, drawn so as to favour those that break ports."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .draws import DrawContext
from .shape import Shape, complexity

# The shares of draws, added up: a value seen before, an edge, an everyday value. The rest are wide.
SEEN, EDGE, EVERYDAY = 0.3, 0.55, 0.8
WORD_SIZES = (7, 8, 15, 16, 24, 31, 32, 53, 63, 64)
AWKWARD_FLOATS = (
    *(0.1, 0.2, 0.3, 1 / 3, 0.25, 0.5, 1.5, 2.5, 0.49999999999999994, 1.005, math.pi, math.pi / 2),
    *(1e-5, 1e-7, 1e15, 1e16, 1e21, 2.0**52 - 0.5, 2.0**52 + 1, 2.0**31 - 0.5),
    # The ends of the ranges of 32-bit and 64-bit floats.
    *(2.0**-149, 3.4028234663852886e38, 5e-324, 2.2250738585072014e-308, 1.7976931348623157e308),
)
HALVINGS = 16

Bounds = tuple[float, float]
"""The lowest and highest integer that a schema allows. Either may be infinite."""


def _word_edges() -> list[int]:
    return [sign * 2**bits + by for bits in WORD_SIZES for sign in (1, -1) for by in (-1, 0, 1)]


@dataclass(frozen=True, eq=False)
class Integer(Shape):
    low: int
    high: int
    """The bounds of the draws."""
    allowed: Bounds
    name: str = ""

    @cached_property
    def _edges(self) -> list[list[int]]:
        low, high = self.low, self.high
        powers = [sign * 2**bits for bits in range(64) for sign in (1, -1)]
        groups = [low, low + 1, high - 1, high], [0, 0, 1, -1], _word_edges(), powers
        return [inside for group in groups if (inside := [n for n in group if low <= n <= high])]

    def draw(self, draws: DrawContext) -> int:
        share, value = draws.fraction(), draws.identifier(self.fits, self.name)
        if value is not None:
            value = int(value)
        elif share < SEEN:
            value = draws.again(draws.numbers)
            value = int(value) if self.fits(value) else None
        elif share < EDGE:
            value = draws.one_of(draws.one_of(self._edges))
        elif share < EVERYDAY and self.high - self.low > 64:
            # The count of bits is drawn first, so that most values are far below wide bounds.
            bits = 1 + int(
                draws.fraction() * draws.fraction() * (self.high - self.low).bit_length()
            )
            offset = draws.below(1 << bits)
            value = self.simplest() + (offset if draws.fraction() < 0.6 else -offset)
        if value is None or not self.low <= value <= self.high:
            value = self.low + draws.below(self.high - self.low + 1)
        draws.numbers.append(value)
        return int(value)

    def fits(self, value: Any) -> bool:
        whole = type(value) is int or (type(value) is float and value.is_integer())
        return whole and bool(self.allowed[0] <= value <= self.allowed[1])

    def simplest(self) -> int:
        return min(max(0, self.low), self.high)

    def simpler(self, value: int) -> Iterator[int]:
        yield self.simplest()
        yield from _smaller_integers(value, self.simplest())

    def typed(self, value: Any) -> int:
        return int(value)


@dataclass(frozen=True, eq=False)
class Multiple(Shape):
    """An integer with `multipleOf`."""

    times: Integer
    of: int

    def draw(self, draws: DrawContext) -> int:
        return self.times.draw(draws) * self.of

    def fits(self, value: Any) -> bool:
        whole = type(value) in (int, float) and value % self.of == 0
        return whole and self.times.fits(int(value) // self.of)

    def simplest(self) -> int:
        return self.times.simplest() * self.of

    def simpler(self, value: int) -> Iterator[int]:
        return (each * self.of for each in self.times.simpler(value // self.of))

    def typed(self, value: Any) -> int:
        return int(value)


@dataclass(frozen=True, eq=False)
class Number(Shape):
    """A number, which is always drawn as a finite float."""

    low: float
    high: float
    integers: Bounds
    """A wide integer may fit although it lies beyond the last float that does."""

    @cached_property
    def _edges(self) -> list[list[float]]:
        low, high = self.low, self.high
        groups = (
            [low, math.nextafter(low, high), math.nextafter(high, low), high],
            [0.0, -0.0, 1.0, -1.0],
            [sign * number for number in AWKWARD_FLOATS for sign in (1, -1)],
            [whole + 0.5 for whole in range(-5, 5)],
            [float(number) for number in _word_edges()],
            [math.ldexp(sign, bits) for bits in range(-24, 64) for sign in (1, -1)],
        )
        return [fitting for group in groups if (fitting := [*filter(self.fits, group)])]

    def draw(self, draws: DrawContext) -> float:
        # Only exact operations are used, since `pow` and the like differ between machines.
        fraction = draws.fraction
        share, value = fraction(), None
        if share < SEEN:
            value = draws.again(draws.numbers)
            value = float(value) if self.fits(value) and self.low <= value <= self.high else None
        elif share < EDGE:
            value = draws.one_of(draws.one_of(self._edges))
        elif share < EVERYDAY:
            limit = draws.one_of((10, 100, 10_000))
            value = int((2 * fraction() - 1) * limit) / draws.one_of((1, 1, 2, 4, 10, 100, 1000))
        elif self.high - self.low > 1e6:
            reach = draws.one_of((4, 12, 64, 1000))
            value = math.ldexp(2 * fraction() - 1, int((2 * fraction() - 1) * reach))
        if value is None or not self.low <= value <= self.high:
            share = fraction()
            value = min(max(self.low * (1 - share) + self.high * share, self.low), self.high)
        draws.numbers.append(value)
        return value

    def fits(self, value: Any) -> bool:
        if type(value) is int:
            return self.integers[0] <= value <= self.integers[1]
        return type(value) is float and self.low <= value <= self.high

    def simplest(self) -> float:
        nearest = min(max(0.0, self.low), self.high)
        rounded = [math.ceil(nearest), math.floor(nearest), self.low / 2 + self.high / 2, nearest]
        return min(filter(self.fits, map(float, rounded)), key=complexity)

    def simpler(self, value: float) -> Iterator[float]:
        sign = math.copysign(1, value)
        yield from (self.simplest(), -0.0, 1.0, sign, 0.5, sign / 2, -value)
        if abs(value) < 2**64:
            whole = math.trunc(value)
            yield from map(float, [*_smaller_integers(whole, 0), whole, whole + sign])
            if whole != value:
                yield from (value - whole + part for part in (0, *_smaller_integers(whole, 0)))
        mantissa, exponent = f"{value:.16e}".split("e")
        powers = (0, *_smaller_integers(int(exponent), 0))
        yield from (float(f"{mantissa}e{power}") for power in powers)
        yield float(f"{sign}e{exponent}")
        rounded = (float(f"{value:.{digits}e}") for digits in range(16))
        yield from filter(math.isfinite, rounded)  # The largest floats round up to infinity.

    def typed(self, value: Any) -> float:
        return float(value)


def _smaller_integers(value: int, origin: int) -> list[int]:
    """List integers from `origin` towards the value, by small steps, powers of two and halves."""
    distance, sign = abs(value - origin), 1 if value > origin else -1
    steps = {1, 2, 3, distance - 1, distance - 2}
    steps |= {1 << bits for bits in range(distance.bit_length())}
    steps |= {distance - (distance >> bits) for bits in range(1, HALVINGS)}
    steps |= {distance - (1 << bits) for bits in range(0, distance.bit_length(), 4)}
    onward = [origin + sign * step for step in sorted(steps) if 0 < step < distance]
    return [1, -value, *onward] if value < 0 else onward
