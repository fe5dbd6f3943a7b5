import json

from duel import Duel

from twinstep_kit import serve_game


class Adapter:
    def load(self, program: str) -> None:
        self.rules = json.loads(program)

    def reset(self, seed: int) -> None:
        self.game = Duel(self.rules, seed)

    def observe(self) -> dict[str, object]:
        over = min(self.game.hero["hp"], self.game.troll["hp"]) <= 0
        return {
            "vars": self.game.state(),
            "offered": ["wait", "strike", "guard"],
            "ending": "over" if over else None,
        }

    def choose(self, choice: str) -> None:
        self.game.step(choice)


serve_game(Adapter(), name="desktop", family="duel/1")
