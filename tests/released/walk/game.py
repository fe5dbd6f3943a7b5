"""A walk along a line, by listed choices or with `masks`. With SLIP_AT set, it slips there."""

import json
import os
import sys

from twinstep_kit import serve_game

MASKS = "masks" in sys.argv
MOVES = {"back": 1, "on": 2, "leap": 6}


class Walk:
    def load(self, program):
        self.goal = json.loads(program)["goal"]

    def reset(self, seed):
        self.wind, self.x = seed, 0

    def observe(self):
        x = self.x
        return {
            "at": f"x{x}",
            "vars": {"x": x, "wind": self.wind % 3, "half": x + 0.5, "far": [x > 4, None]},
            "offered": list(MOVES),
            "ending": "home" if x >= self.goal else "lost" if x < -3 else None,
        }

    def choose(self, choice):
        mask = choice if MASKS else MOVES[choice]
        self.wind = self.wind * 48271 % 2147483647
        stride = self.wind % 3 if mask & 4 else 1
        self.x += (stride if mask & 2 else 0) - (mask & 1)
        if str(self.x) == os.environ.get("SLIP_AT"):
            self.x -= 1


buttons = ["left", "right", "jump"] if MASKS else None
serve_game(Walk(), name="walk", family="walk/1", buttons=buttons)
