"""The game of examples/lander."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from twinstep_kit import mark, serve_game


@dataclass
class Ship:
    rng: int
    fuel: int
    x: float = 0.0
    y: float = 50.0
    vx: float = 0.0
    vy: float = 0.0

    def fly(self, mask: int) -> None:
        self.rng = self.rng * 48271 % 2147483647
        self.vx += mark("wind", self.rng % 21 - 10) / 1000
        self.vy -= 0.05
        if mask and self.fuel > 0:
            self.fuel -= 1
            if mask & 1:
                self.vx -= 0.03
            if mask & 2:
                self.vx += 0.03
            if mask & 4:
                self.vy += 0.08
        self.x += self.vx
        self.y += self.vy

    def ending(self) -> str | None:
        return None if self.y > 0 else "landed" if self.vy > -1 else "crashed"


class Lander:
    def load(self, program: str) -> None:
        self.fuel = int(program)

    def reset(self, seed: int) -> None:
        self.ship = Ship(seed, self.fuel)

    def choose(self, mask: int) -> None:
        self.ship.fly(mask)

    def observe(self) -> dict[str, Any]:
        return {"vars": asdict(self.ship), "ending": self.ship.ending()}

    def save(self) -> Ship:
        return replace(self.ship)

    def restore(self, saved: Ship) -> None:
        self.ship = replace(saved)


serve_game(Lander(), name="python", family="lander/1", buttons=["left", "right", "thrust"])
