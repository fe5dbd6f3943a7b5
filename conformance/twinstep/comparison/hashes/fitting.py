"""Working out which hash gave some values: its algorithm, seed and units, and how it is cut."""

import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from .algorithms import ALGORITHMS, Algorithm, Units, Wrong

EVIDENCE_BITS = 60
"""Values must agree in this many bits, which no search of this size gives by chance."""
WIDTHS = (16, 24, 31, 32, 40, 48, 52, 53, 56, 60, 63, 64, 80, 96, 128, 160, 224, 256, 384, 512)
UTF_8 = "UTF-8 bytes"


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")


def _utf16(text: str) -> Units:
    data = text.encode("utf-16-le", "surrogatepass")
    return struct.unpack(f"<{len(data) // 2}H", data)


ENCODINGS: dict[str, Callable[[str], Units]] = {
    UTF_8: _utf8,
    "UTF-16 units": _utf16,
    "code points": lambda text: [*map(ord, text)],
    "the low bytes of UTF-16 units": lambda text: [unit % 256 for unit in _utf16(text)],
    "signed bytes": lambda text: [byte - 256 * (byte > 127) for byte in _utf8(text)],
    "ASCII with ? for other characters": lambda text: text.encode("ascii", "replace"),
    "the bytes of UTF-16": lambda text: text.encode("utf-16-le", "surrogatepass"),
}


def _swapped(value: int, bits: int) -> int:
    return int.from_bytes((value % (1 << bits)).to_bytes(-(-bits // 8)), "little")


CUTS: dict[str, Callable[[int, int, int], int]] = {
    "its low {} bits": lambda value, spare, width: value,
    "its first {} bits": lambda value, spare, width: value >> spare,
    "its first {} bits, read little-endian": lambda v, spare, width: _swapped(v >> spare, width),
    "its two halves XORed to {} bits": lambda value, spare, width: value ^ value >> width,
}
LOW_BITS, *_ = CUTS


@lru_cache(maxsize=256)
def units_of(text: str, encoding: str) -> Units:
    units = ENCODINGS[encoding](text)
    return bytes(units) if min(units, default=0) >= 0 and max(units, default=0) < 256 else units


@dataclass(frozen=True)
class Fit:
    """One way to hash a text."""

    algorithm: Algorithm
    seed: int
    encoding: str
    width: int
    cut: str = LOW_BITS
    wrong: Wrong | None = None
    """What is computed in the algorithm's place, if that multiplies in floating point."""

    def gives(self, texts: Sequence[str], values: Sequence[int]) -> bool:
        """Whether it gives these values, in their low `width` bits."""
        compute = self.wrong or self.algorithm.value
        wholes = (compute(units_of(text, self.encoding), self.seed) for text in texts)
        return all(map(self.cuts_to, wholes, values))

    def cuts_to(self, whole: int | None, value: int) -> bool:
        spare, modulus = self.algorithm.bits - self.width, 1 << self.width
        return (
            whole is not None and not (CUTS[self.cut](whole, spare, self.width) - value) % modulus
        )

    def __str__(self) -> str:
        parts = [self.algorithm.name]
        if self.seed != self.algorithm.seeds[0]:
            parts.append(f"starting from {self.seed} ({self.seed:#x})")
        if self.width < self.algorithm.bits or self.cut != LOW_BITS:
            parts.append(f"cut to {self.cut.format(self.width)}")
        return ", ".join(parts)


def width_needed(values: Sequence[int]) -> int:
    """Count the bits that hold all these values, as signed numbers if any is negative."""
    return max((~each if each < 0 else each).bit_length() for each in values) + (min(values) < 0)


def encodings_of(texts: Sequence[str]) -> list[list[str]]:
    """Give the encodings in sets, within which these texts do not tell one from another."""
    alike: dict[object, list[str]] = {}
    for name in ENCODINGS:
        alike.setdefault(tuple(tuple(units_of(text, name)) for text in texts), []).append(name)
    return [*alike.values()]


def fits(texts: Sequence[str], values: Sequence[int]) -> Iterator[Fit]:
    """Give each right hash that gives these values, the likeliest first. The texts are distinct."""
    widths = [width for width in WIDTHS if width >= width_needed(values)][:3]
    first = min(range(len(texts)), key=lambda n: (not texts[n], len(texts[n])))
    for encoding, *_ in encodings_of(texts):
        units, value = units_of(texts[first], encoding), values[first]
        whole = cache(lambda algorithm, seed, units=units: algorithm.value(units, seed))
        ways = [
            Fit(algorithm, 0, encoding, width)
            for whole_first in (True, False)
            for algorithm in ALGORITHMS
            for width in widths
            if width <= algorithm.bits and (width == algorithm.bits) == whole_first
        ]
        usual = (
            replace(way, seed=seed, cut=cut)
            for way in ways
            for seed in way.algorithm.seeds
            for cut in CUTS
            if len(texts) * way.width >= EVIDENCE_BITS
        )
        for fit in usual:
            if fit.cuts_to(whole(fit.algorithm, fit.seed), value) and fit.gives(texts, values):
                yield fit
        for way in ways:  # A seed that is solved for uses up the evidence of one text.
            if (len(texts) - 1) * way.width >= EVIDENCE_BITS:
                seed = way.algorithm.solve(units, value % (1 << way.width), way.width)
                if seed is not None and (fit := replace(way, seed=seed)).gives(texts, values):
                    yield fit
