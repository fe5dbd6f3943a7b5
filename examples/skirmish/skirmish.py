"""A small strategy game, in which two players give one order each at every turn.

`skirmish.ts` is its twin. A unit's id comes from the seed, so only the state can tell it.
"""

import json
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from twinstep_kit import serve_game

ORDERS = json.loads(Path(__file__).with_name("orders.json").read_text(encoding="utf-8"))

Order = dict[str, Any] | None


@dataclass
class Unit:
    id: int
    player: int
    x: float
    y: float
    health: int


class Skirmish:
    def load(self, program: str) -> None:
        self.rules = json.loads(program)

    def reset(self, seed: int) -> None:
        self.turn, self.rng = 0, seed
        self.units = [
            Unit(self.draw(10_000) * 100 + n, n % 2, 26.0 + n % 2 * 12, 24.0 + n // 2 * 4, health)
            for n, health in enumerate([self.rules["health"]] * 2 * self.rules["units_each"])
        ]

    def draw(self, limit: int) -> int:
        self.rng = self.rng * 48271 % 2147483647
        return self.rng % limit

    def choose(self, orders: list[Order]) -> None:
        for player, order in enumerate(orders):
            unit = self.find(order["unit"]) if order else None
            if not order or not unit or unit.player != player:
                continue
            if order["order"] == "move":
                self.move(unit, order["x"], order["y"])
            elif (target := self.find(order["target_id"])) and target.player != player:
                self.attack(unit, target)
        self.units = [unit for unit in self.units if unit.health > 0]
        self.turn += 1

    def find(self, wanted: int) -> Unit | None:
        return next((unit for unit in self.units if unit.id == wanted), None)

    def move(self, unit: Unit, x: float, y: float) -> None:
        far = distance(unit, x, y)
        share = self.rules["speed"] / far if far > self.rules["speed"] else 1
        unit.x += (x - unit.x) * share
        unit.y += (y - unit.y) * share

    def attack(self, unit: Unit, target: Unit) -> None:
        if distance(unit, target.x, target.y) <= self.rules["reach"]:
            target.health -= 2 + self.draw(4)

    def observe(self) -> dict[str, Any]:
        players = {unit.player for unit in self.units}
        ending = None
        if len(players) < 2 or self.turn >= self.rules["turns"]:
            ending = f"player {min(players)} won" if len(players) == 1 else "drawn"
        units = [vars(unit) for unit in self.units]
        return {"vars": {"turn": self.turn, "rng": self.rng, "units": units}, "ending": ending}

    def save(self) -> tuple[int, int, list[Unit]]:
        return self.turn, self.rng, [*map(replace, self.units)]

    def restore(self, saved: tuple[int, int, list[Unit]]) -> None:
        self.turn, self.rng, self.units = saved[0], saved[1], [*map(replace, saved[2])]


def distance(unit: Unit, x: float, y: float) -> float:
    # Not `hypot`, whose last bit differs between runtimes.
    across, down = x - unit.x, y - unit.y
    return math.sqrt(across * across + down * down)


if __name__ == "__main__":
    serve_game(Skirmish(), name="python", family="skirmish/1", inputs=ORDERS)
