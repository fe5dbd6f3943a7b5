"""The dice game Pig, for one player. The program is the score to reach."""

from typing import Any

from twinstep_kit import serve_game


class Pig:
    def load(self, program: str) -> None:
        self.target = int(program)

    def reset(self, seed: int) -> None:
        self.random, self.held, self.score = seed, 0, 0

    def observe(self) -> dict[str, Any]:
        state = {"held": self.held, "score": self.score}
        if self.score >= self.target:
            return {"vars": state, "offered": [], "ending": "won"}
        return {"vars": state, "offered": ["roll", "bank"] if self.held else ["roll"]}

    def choose(self, choice: str) -> None:
        if choice == "bank":
            self.score, self.held = self.score + self.held, 0
        else:
            self.random = self.random * 48271 % 2147483647
            die = 1 + self.random % 6
            self.held = 0 if die == 1 else self.held + die


if __name__ == "__main__":
    serve_game(Pig(), name="python", family="pig/1")
