"""The model's digest and generator."""

from collections.abc import Iterable

WORD = 2**32


class Arithmetic:
    basis = 0x811C9DC5
    prime = 0x01000193
    multiplier = 48271
    modulus = 2**31 - 1
    seed = 1

    def digest(self, text: str) -> int:
        value = self.basis
        for byte in self.units(text):
            value = self.mix(value, byte)
        return value

    def units(self, text: str) -> Iterable[int]:
        return text.encode()

    def mix(self, value: int, byte: int) -> int:
        return self.multiply(value ^ byte)

    def multiply(self, value: int) -> int:
        return value * self.prime % WORD

    def draw(self) -> int:
        self.seed = self.seed * self.multiplier % self.modulus
        return self.seed


def signed(value: int) -> int:
    """The low 32 bits, read as a signed integer."""
    return (value + WORD // 2) % WORD - WORD // 2
