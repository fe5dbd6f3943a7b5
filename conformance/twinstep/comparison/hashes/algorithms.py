"""The hashes that games use. Libraries give their right values, and models here the wrong ones."""

import hashlib
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import ClassVar

import fnvhash
import mmh3
import xxhash

Units = Sequence[int]
"""What is hashed: `bytes`, or a list of numbers that do not all fit in a byte."""
Multiply = Callable[[int, int], int]
Wrong = Callable[[Units, int], int]

WORD = 2**32
ADLER_MODULUS = 65_521
# A seed that cannot be solved for is sought among the small numbers, within this many bytes.
MAX_SOUGHT_SEED, MAX_SOUGHT_BYTES = 2**15, 2**25
FAVOURITE_SEEDS = (0, 0xDEADBEEF, 0xCAFEBABE, 0x9747B28C, 0x9E3779B9, 0x9E3779B1, 0x12345678)


def signed(value: int, bits: int = 32) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def _float_product(operand: Callable[[int], int], value: int, factor: int) -> int:
    return int(float(operand(value)) * factor)


# JavaScript's XOR gives a signed number, and `>>> 0` an unsigned one.
_IN_FLOATS: tuple[Multiply, ...] = (
    partial(_float_product, signed),
    partial(_float_product, lambda value: value % WORD),
)


@dataclass(frozen=True)
class Algorithm:
    name: str
    bits: int
    seeds: tuple[int, ...]
    """The usual seeds, which are also called a basis or an initial value."""
    library: Callable[[bytes, int], int] | None = None

    runs_backwards: ClassVar[bool] = True
    """Whether `solve` works the seed out. Otherwise it tries many, which is slow."""

    def value(self, units: Units, seed: int) -> int | None:
        """Give the right value, or None if the algorithm cannot take such units."""
        if self.library and isinstance(units, bytes):
            return self.library(units, seed)
        return self._modelled(units, seed)

    def solve(self, units: Units, value: int, bits: int) -> int | None:
        """Give the seed with which the low `bits` of the hash are `value`, if it can be found."""
        return None

    def in_floats(self) -> Iterator[Wrong]:
        """Give each way in which it is written with a multiply in 64-bit floats."""
        return iter(())

    def with_other_moduli(self) -> Iterator[Wrong]:
        """Give each way in which it is written with a modulus that is easily taken for its own."""
        return iter(())

    def _modelled(self, units: Units, seed: int) -> int | None:
        return None


@dataclass(frozen=True)
class _Loop(Algorithm):
    """For each unit, one multiply, and one XOR or addition."""

    factor: int = 1
    adds: bool = False
    multiplies_first: bool = True

    def _modelled(self, units: Units, seed: int, multiply: Multiply = int.__mul__) -> int:
        value, modulus = seed, 1 << self.bits
        for unit in units:
            if not self.multiplies_first:
                value = multiply(value ^ unit, self.factor) % modulus
            elif self.adds:
                value = (multiply(value, self.factor) + unit) % modulus
            else:
                value = (multiply(value, self.factor) ^ unit) % modulus
        return value

    def solve(self, units: Units, value: int, bits: int) -> int:
        modulus = 1 << bits
        inverse = pow(self.factor, -1, modulus)
        for unit in reversed(units):
            if self.multiplies_first:
                value = (value - unit if self.adds else value ^ unit) * inverse % modulus
            else:
                value = (value * inverse ^ unit) % modulus
        return value

    def in_floats(self) -> Iterator[Wrong]:
        multiplies = _IN_FLOATS if self.bits == 32 else (partial(_float_product, int),)
        yield from (partial(self._modelled, multiply=each) for each in multiplies)
        if self.adds:
            yield self._never_reduced
        elif self.multiplies_first and self.bits == 32:
            yield self._signed_after_its_seed

    def _never_reduced(self, units: Units, seed: int) -> int:
        value = float(seed)
        for unit in units:
            value = value * self.factor + unit
        return int(value) if value.is_integer() else 0

    def _signed_after_its_seed(self, units: Units, seed: int) -> int:
        first = self._modelled(units[:1], seed, _IN_FLOATS[1])
        return self._modelled(units[1:], first, _IN_FLOATS[0])


class _Crc32(Algorithm):
    def solve(self, units: Units, value: int, bits: int) -> int | None:
        """Solve by elimination, since each bit of the seed flips fixed bits of the result."""
        if bits < 32 or (plain := self.value(units, 0)) is None:
            return None
        rows: list[int] = []  # Flipped bits of the result, above the seed's bits that flip them.
        for bit in range(32):
            row = ((self.value(units, 1 << bit) or 0) ^ plain) << 32 | 1 << bit
            for known in rows:
                row = min(row, row ^ known)
            rows.append(row)
        left = (value ^ plain) << 32
        for known in rows:
            left = min(left, left ^ known)
        return left


class _Adler32(Algorithm):
    def _modelled(self, units: Units, seed: int, modulus: int = ADLER_MODULUS) -> int:
        high, low = divmod(seed, 2**16)
        for unit in units:
            low = (low + unit) % modulus
            high = (high + low) % modulus
        return high << 16 | low

    def with_other_moduli(self) -> Iterator[Wrong]:
        return (partial(self._modelled, modulus=each) for each in (2**16, 2**16 - 1))

    def solve(self, units: Units, value: int, bits: int) -> int:
        high, low = divmod(value, 2**16)
        for unit in reversed(units):
            high = (high - low) % ADLER_MODULUS
            low = (low - unit) % ADLER_MODULUS
        return high << 16 | low


class _Seeded(Algorithm):
    runs_backwards = False

    def solve(self, units: Units, value: int, bits: int) -> int | None:
        if not (self.library and isinstance(units, bytes) and bits in (32, self.bits)):
            return None
        library, modulus = self.library, 1 << bits
        seeds = range(min(MAX_SOUGHT_SEED, MAX_SOUGHT_BYTES // (len(units) + 1)))
        return next((seed for seed in seeds if library(units, seed) % modulus == value), None)


class _Murmur3(Algorithm):
    FACTORS = 0xCC9E2D51, 0x1B873593, 0x85EBCA6B, 0xC2B2AE35
    EXACT: Sequence[Multiply] = (int.__mul__,) * 4

    def _modelled(self, units: Units, seed: int, multiplies: Sequence[Multiply] = EXACT) -> int:
        *blocks, tail = self._scrambled(units, multiplies)
        value = seed
        for block in blocks:
            value = (_rotated(value ^ block, 13) * 5 + 0xE6546B64) % WORD
        value ^= tail ^ len(units)
        value = multiplies[2](value ^ value >> 16, self.FACTORS[2]) % WORD
        value = multiplies[3](value ^ value >> 13, self.FACTORS[3]) % WORD
        return value ^ value >> 16

    def solve(self, units: Units, value: int, bits: int) -> int | None:
        if bits < 32:
            return None
        *blocks, tail = self._scrambled(units, self.EXACT)
        value = (value ^ value >> 16) * pow(self.FACTORS[3], -1, WORD) % WORD
        value = (value ^ value >> 13 ^ value >> 26) * pow(self.FACTORS[2], -1, WORD) % WORD
        value ^= value >> 16 ^ tail ^ len(units)
        for block in reversed(blocks):
            value = _rotated((value - 0xE6546B64) * pow(5, -1, WORD) % WORD, 19) ^ block
        return value

    def in_floats(self) -> Iterator[Wrong]:
        each_way = product((*_IN_FLOATS, int.__mul__), repeat=4)
        return (partial(self._modelled, multiplies=way) for way in each_way)

    def _scrambled(self, units: Units, multiplies: Sequence[Multiply]) -> Iterator[int]:
        """Give each block of four units, and then the tail, where a port forgets to mask them."""
        for start in range(0, len(units) + 1, 4):
            block, some = 0, units[start : start + 4]
            for place, unit in enumerate(some):
                block ^= (unit % 256 if len(some) == 4 else unit) << 8 * place
            block = _rotated(multiplies[0](block % WORD, self.FACTORS[0]) % WORD, 15)
            yield multiplies[1](block, self.FACTORS[1]) % WORD


def _rotated(value: int, places: int) -> int:
    return (value << places | value >> 32 - places) % WORD


def _fnv(bits: int, prime: int, basis: int) -> Iterator[Algorithm]:
    for name, function in (("FNV-1a", fnvhash.fnva), ("FNV-1", fnvhash.fnv)):
        library = partial(function, fnv_prime=prime, fnv_size=1 << bits)
        yield _Loop(
            f"{name} in {bits} bits", bits, (basis,), library, prime, False, name == "FNV-1"
        )


def _multiply_and_add() -> Iterator[Algorithm]:
    known = {31: JAVA, 33: "djb2", 65599: "sdbm"}
    for bits, factor in product((32, 64), (*known, 17, 37, 101, 127, 131, 257, 1_000_003)):
        name = known.get(factor, f"h * {factor} + unit")
        yield _Loop(f"{name} in {bits} bits", bits, (0, 5381, 1, 7, 17), None, factor, True)
    for bits in (32, 64):
        yield _Loop(f"djb2 with XOR in {bits} bits", bits, (5381,), None, 33)


def _digest(name: str, title: str) -> Algorithm:
    def library(data: bytes, seed: int) -> int:
        return int.from_bytes(hashlib.new(name, data, usedforsecurity=False).digest())

    return Algorithm(title, 8 * hashlib.new(name, usedforsecurity=False).digest_size, (0,), library)


def _murmur3_128(data: bytes, seed: int) -> int:
    return int.from_bytes(mmh3.hash_bytes(data, seed))


JAVA = "Java's h * 31 + unit"
ALGORITHMS: Sequence[Algorithm] = (
    *_fnv(32, 0x01000193, 0x811C9DC5),
    *_fnv(64, 0x100000001B3, 0xCBF29CE484222325),
    _Crc32("CRC-32", 32, (0,), zlib.crc32),
    _Crc32("CRC-32 with no final XOR", 32, (0,), lambda data, seed: ~zlib.crc32(data, seed) % WORD),
    _Adler32("Adler-32", 32, (1,), zlib.adler32),
    *_multiply_and_add(),
    _Murmur3("MurmurHash3 in 32 bits", 32, (0,), partial(mmh3.hash, signed=False)),
    _Seeded("MurmurHash3 in 128 bits", 128, FAVOURITE_SEEDS, _murmur3_128),
    _Seeded("xxHash in 32 bits", 32, FAVOURITE_SEEDS, xxhash.xxh32_intdigest),
    _Seeded("xxHash in 64 bits", 64, FAVOURITE_SEEDS, xxhash.xxh64_intdigest),
    _Seeded("XXH3 in 64 bits", 64, FAVOURITE_SEEDS, xxhash.xxh3_64_intdigest),
    _Seeded("XXH3 in 128 bits", 128, FAVOURITE_SEEDS, xxhash.xxh3_128_intdigest),
    _digest("md5", "MD5"),
    _digest("sha1", "SHA-1"),
    _digest("sha256", "SHA-256"),
    _digest("sha512", "SHA-512"),
    _digest("sha384", "SHA-384"),
    _digest("sha224", "SHA-224"),
    _digest("sha3_256", "SHA3-256"),
)
