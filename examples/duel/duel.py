"""A tiny lockstep game. Two units trade blows, and a guard halves the next one."""


class Duel:
    def __init__(self, rules: dict[str, int], seed: int) -> None:
        self.rng, self.guarded = seed, False
        self.hero, self.troll = {"hp": rules["hp"]}, {"hp": rules["hp"]}

    def roll(self) -> int:
        self.rng = self.rng * 48271 % 2147483647
        return self.rng % 12 + 1

    def step(self, order: str) -> None:
        if order == "strike":
            self.troll["hp"] -= self.roll()
        if order == "wait":
            blow = self.roll()
            self.hero["hp"] -= round(blow / 2) if self.guarded else blow
        self.guarded = order == "guard"

    def state(self) -> dict[str, object]:
        return {"rng": self.rng, "guarded": self.guarded, "hero": self.hero, "troll": self.troll}
