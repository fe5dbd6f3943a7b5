"""The MINSTD generator."""

MULTIPLIER = 48271
MODULUS = 2147483647
DEFAULT_SEED = 20261016


class Minstd:
    def __init__(self, seed: int = DEFAULT_SEED) -> None:
        if type(seed) is not int or not 1 <= seed < MODULUS:
            raise ValueError(f"a seed is a whole number from 1 to {MODULUS - 1}, not {seed!r}")
        self.state = seed

    def draw(self) -> int:
        self.state = self.state * MULTIPLIER % MODULUS
        return self.state
