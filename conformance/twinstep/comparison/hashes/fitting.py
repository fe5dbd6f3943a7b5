"""Working out which hash gave some values: its algorithm, seed and units, and how it is cut."""

import math
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice, product

from .algorithms import ALGORITHMS, Algorithm, Units, Wrong

EVIDENCE_BITS = 60
"""Values must agree in this many bits, which no search of this size gives by chance."""
WIDTHS = (16, 24, 31, 32, 40, 48, 52, 53, 56, 60, 63, 64, 80, 96, 128, 160, 224, 256, 384, 512)
MAX_FITS = 4
"""Texts that are much alike may fit several hashes."""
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
LOW_BITS, _, LITTLE_ENDIAN, _ = CUTS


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
    """What is computed in the algorithm's place, if the algorithm is written wrongly."""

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


def fits(texts: Sequence[str], values: Sequence[int]) -> list[Fit]:
    """Give the right hashes that give these values, the likeliest first. The texts are distinct."""
    widths = [width for width in WIDTHS if width >= width_needed(values)][:3]
    text, value = min(zip(texts, values, strict=True), key=lambda each: len(each[0]) or math.inf)
    for encoding, *_ in encodings_of(texts):
        ways = [
            Fit(algorithm, 0, encoding, width)
            for algorithm, width in product(ALGORITHMS, widths)
            if width <= algorithm.bits
        ]
        ways.sort(key=lambda way: way.width < way.algorithm.bits)
        for search in (_with_usual_seeds, _with_solved_seeds):
            candidates = search(ways, units_of(text, encoding), value, len(texts))
            if found := [*islice((f for f in candidates if f.gives(texts, values)), MAX_FITS)]:
                return found
    return []


def _with_usual_seeds(ways: Sequence[Fit], units: Units, value: int, texts: int) -> Iterator[Fit]:
    for way in (each for each in ways if texts * each.width >= EVIDENCE_BITS):
        cuts = CUTS if way.width < way.algorithm.bits else (LOW_BITS, LITTLE_ENDIAN)
        for seed in way.algorithm.seeds:
            whole = way.algorithm.value(units, seed)
            each_cut = (replace(way, seed=seed, cut=cut) for cut in cuts)
            yield from (fit for fit in each_cut if fit.cuts_to(whole, value))


def _with_solved_seeds(ways: Sequence[Fit], units: Units, value: int, texts: int) -> Iterator[Fit]:
    """Solving for a seed uses up the evidence of one text."""
    for way in (each for each in ways if (texts - 1) * each.width >= EVIDENCE_BITS):
        if way.encoding == UTF_8 or way.algorithm.runs_backwards:
            seed = way.algorithm.solve(units, value % (1 << way.width), way.width)
            if seed is not None:
                yield replace(way, seed=seed)
