"""A tiny game. Roll up to the goal; a one costs a penalty, and a hedge halves the score."""


class Dice:
    def __init__(self, penalty: int, seed: int) -> None:
        self.penalty, self.seed, self.score = penalty, seed, 0

    def roll(self) -> None:
        self.seed = self.seed * 48271 % 2147483647
        die = self.seed % 6 + 1
        self.score += -self.penalty if die == 1 else die

    def hedge(self) -> None:
        self.score //= 2
