"""A lockstep game's server. Its checksum has a bug, which "Guard your checksum" finds."""

import json
from typing import Any

from twinstep_kit import serve_game

BASIS, PRIME = 0x5EED1234, 16777619


def checksum(text: str) -> int:
    value = BASIS
    for byte in text.encode():
        value = (value ^ byte) * PRIME & 0xFFFFFFFF
    return value


def canonical(state: dict[str, Any]) -> str:
    raiders = [f"{name}:{hp}" for name, hp in sorted(state["hp"].items())]
    parts = [state["turn"], state["rng"], state["gold"], ",".join(raiders)]
    return "|".join(map(str, parts))


class Raid:
    def load(self, program: str) -> None:
        self.level = json.loads(program)

    def reset(self, seed: int) -> None:
        hp = dict.fromkeys(self.level["raiders"], 20)
        self.state: dict[str, Any] = {"turn": 0, "rng": seed, "gold": 0, "shield": 0, "hp": hp}
        self.state["cheer"] = ""

    def choose(self, choice: str) -> None:
        state, raiders = self.state, self.level["raiders"]
        name = raiders[state["turn"] % len(raiders)]
        state["turn"] += 1
        state["cheer"] = f"{name}: {choice}!"
        if choice == "loot":
            state["rng"] = state["rng"] * 48271 % 2147483647
            state["gold"] += state["rng"] % 10
            state["hp"][name] -= 1 if state["shield"] else 3
            state["shield"] = 0
        elif choice == "guard":
            state["shield"] = 1
        else:
            state["hp"][name] = min(20, state["hp"][name] + 2)

    def observe(self) -> dict[str, object]:
        text = canonical(self.state)
        return {
            "vars": {**self.state, "canonical": text, "checksum": checksum(text)},
            "offered": ["rest", "guard", "loot"],
            "ending": "home" if self.state["turn"] == self.level["turns"] else None,
        }

    def save(self) -> str:
        return json.dumps(self.state)

    def restore(self, saved: str) -> None:
        self.state = json.loads(saved)


serve_game(Raid(), name="server", family="raid/1")
