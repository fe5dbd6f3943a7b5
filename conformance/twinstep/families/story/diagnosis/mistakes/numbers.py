"""Mistakes in the digest and the generator."""

import math
from collections.abc import Iterable
from decimal import Decimal

from ..model import WORD, signed
from ..ops import ModelEngine
from .table import mistake, variant_of

_MANY_BITS = 2**16_000 - 1
_EXACT = (
    "a 64-bit float cannot hold the product. Multiply in integers and keep the low 32 bits"
    " (in JavaScript, `Math.imul(h, 16777619) >>> 0`). With floats alone,"
    " `(h * 403 + (h % 256) * 2^24) % 2^32` is exact."
)
_UTF8 = "encode the text as UTF-8, and hash each byte as a number from 0 to 255."
_WIDE = "the product takes 47 bits, so widen to a 64-bit integer or float before you multiply."
_LOW_BITS = "keep only the low 32 bits of each product: `& 0xFFFFFFFF`, or modulo 2^32."


@mistake(
    "digest.multiply-mod-2^32", "the multiply ran in floating point, on an unsigned operand", _EXACT
)
class FloatMultiplyUnsigned(ModelEngine):
    def multiply(self, value: int) -> int:
        return int(float(value % WORD) * self.prime) % WORD


@mistake(
    "digest.multiply-mod-2^32", "the multiply ran in floating point, on a signed operand", _EXACT
)
class FloatMultiplySigned(ModelEngine):
    def multiply(self, value: int) -> int:
        return int(float(signed(value)) * self.prime) % WORD


@mistake(
    "digest.multiply-mod-2^32",
    "the hash is never reduced to 32 bits",
    _LOW_BITS,
)
class DigestNotReduced(ModelEngine):
    def multiply(self, value: int) -> int:
        # No reply can hold this many bits. The mask spares a long text quadratic time.
        return value * self.prime & _MANY_BITS


@mistake(
    "digest.multiply-mod-2^32",
    "the hash is held in 64 bits, and never reduced to 32",
    _LOW_BITS,
)
class DigestIn64Bits(ModelEngine):
    def multiply(self, value: int) -> int:
        return value * self.prime % WORD**2


@variant_of(DigestIn64Bits)
class DigestInSigned64Bits(ModelEngine):
    def multiply(self, value: int) -> int:
        return (value * self.prime + 2**63) % 2**64 - 2**63


@variant_of(DigestNotReduced)
class ShiftsNotReduced(ModelEngine):
    """The prime as a sum of shifts, each of which JavaScript cuts to 32 signed bits."""

    def multiply(self, value: int) -> int:
        return sum(signed(value << bits) for bits in (0, 1, 4, 7, 8, 24))


@variant_of(FloatMultiplySigned)
class FloatProductNotReduced(ModelEngine):
    """Only the next XOR reduces a product, so the last is printed as the float that it is."""

    def multiply(self, value: int) -> int:
        return int(float(signed(value)) * self.prime)

    def digest(self, text: str) -> int:
        return int(Decimal(repr(float(super().digest(text)))))


@mistake(
    "digest.unsigned",
    "the digest is read as a signed 32-bit integer",
    "hold it in an unsigned type, or add 2^32 if it is negative (in JavaScript, `>>> 0`).",
)
class SignedDigest(ModelEngine):
    def digest(self, text: str) -> int:
        return signed(super().digest(text))


@variant_of(SignedDigest)
class SignedProduct(ModelEngine):
    """The basis is still unsigned, so the empty text has the right digest."""

    def multiply(self, value: int) -> int:
        return signed(value * self.prime)


@mistake(
    "digest.step",
    "the multiply comes before the XOR, which is FNV-1 and not FNV-1a",
    "XOR the byte in first, and then multiply.",
)
class MultiplyBeforeXor(ModelEngine):
    def mix(self, value: int, byte: int) -> int:
        return self.multiply(value) ^ byte


@mistake("digest.step", "the prime has lost its last digit", "multiply by 16777619 (0x01000193).")
class ShortPrime(ModelEngine):
    prime = 1677761


@mistake("digest.basis", "the basis has lost its last digit", "start at 2166136261 (0x811c9dc5).")
class ShortBasis(ModelEngine):
    basis = 216613626


@mistake(
    "digest.step",
    "the text is cut at its first zero byte",
    "loop over the text's length, not up to a terminator.",
)
class StopsAtZeroByte(ModelEngine):
    def units(self, text: str) -> Iterable[int]:
        return super().units(text.partition("\0")[0])


@mistake("digest.utf8", "UTF-16 units are hashed in place of bytes", _UTF8)
class UTF16Units(ModelEngine):
    def units(self, text: str) -> Iterable[int]:
        data = text.encode("utf-16-be")
        return [int.from_bytes(data[i : i + 2]) for i in range(0, len(data), 2)]


@mistake("digest.utf8", "code points are hashed in place of bytes", _UTF8)
class CodePoints(ModelEngine):
    def units(self, text: str) -> Iterable[int]:
        return map(ord, text)


@mistake(
    "digest.utf8",
    "bytes above 127 are taken as negative",
    "cast each byte to an unsigned type, or mask it with `& 0xFF`, before the XOR.",
)
class SignExtendedBytes(ModelEngine):
    def units(self, text: str) -> Iterable[int]:
        return [byte if byte < 128 else byte - 256 for byte in text.encode()]


@mistake(
    "digest.of-canonical",
    "a newline is hashed after the canonical string",
    "hash the canonical string alone.",
)
class DigestWithNewline(ModelEngine):
    def state_digest(self, canonical: str) -> int:
        return self.digest(canonical + "\n")


@mistake(
    "prng.wide-multiply", "the generator's product is held in an unsigned 32-bit integer", _WIDE
)
class Unsigned32BitProduct(ModelEngine):
    def draw(self) -> int:
        self.seed = self.seed * self.multiplier % WORD % self.modulus
        return self.seed


@mistake("prng.wide-multiply", "the generator's product is held in a signed 32-bit integer", _WIDE)
class Signed32BitProduct(ModelEngine):
    def draw(self) -> int:
        self.seed = int(math.fmod(signed(self.seed * self.multiplier), self.modulus))
        return self.seed


@mistake(
    "prng.minstd", "the multiplier is 16807, that of the older minstd_rand0", "multiply by 48271."
)
class Multiplier16807(ModelEngine):
    multiplier = 16807


@mistake(
    "prng.minstd",
    "the generator reduces modulo 2^31",
    "take the remainder by 2147483647; a mask of 0x7FFFFFFF is not the same.",
)
class Modulus2ToThe31(ModelEngine):
    modulus = 2**31


@mistake(
    "prng.minstd",
    "a draw gives the state from before it advanced",
    "advance the state first, and give the new one.",
)
class DrawGivesOldState(ModelEngine):
    def draw(self) -> int:
        before = self.seed
        super().draw()
        return before
