"""A state of many floats, of which a step changes one."""

from array import array
from typing import Any

from twinstep_kit import serve_game


class Floats:
    def load(self, program: str) -> None:
        self.count = int(program)

    def reset(self, seed: int) -> None:
        self.heights, self.frame = array("d", [0.5]) * self.count, 0

    def choose(self, mask: int) -> None:
        self.heights[self.frame % self.count] += mask / 10
        self.frame += 1

    def observe(self) -> dict[str, Any]:
        return {"vars": {"frame": self.frame, "heights": self.heights}}


serve_game(Floats(), name="python", family="floats/1", buttons=["left", "right"])
