import json

from dice import Dice

from twinstep_kit import serve_game


class Adapter:
    def load(self, program: str) -> None:
        self.rules = json.loads(program)

    def reset(self, seed: int) -> None:
        self.game = Dice(self.rules["penalty"], seed)

    def observe(self) -> dict[str, object]:
        return {
            "vars": {"score": self.game.score, "seed": self.game.seed},
            "offered": ["roll", "hedge"],
            "ending": "won" if self.game.score >= self.rules["goal"] else None,
        }

    def choose(self, choice: str) -> None:
        getattr(self.game, choice)()


serve_game(Adapter(), name="server", family="dice/1")
