"""A game with a bug at one step: late_game.py STEPS INTEGERS SECONDS WRONG_STEP.

A run has STEPS steps and takes about SECONDS. Its state is INTEGERS numbers. A WRONG_STEP of 0
gives the sound engine.
"""

import sys
import time
from array import array
from typing import Any

from twinstep_kit import serve_game

STEPS, INTEGERS, WRONG_STEP = (int(sys.argv[place]) for place in (1, 2, 4))
STEP_SECONDS = float(sys.argv[3]) / STEPS


class Game:
    def load(self, program: str) -> None:
        pass

    def reset(self, seed: int) -> None:
        self.tick, self.cells = 0, array("i", range(INTEGERS))

    def choose(self, mask: int) -> None:
        if STEP_SECONDS:
            time.sleep(STEP_SECONDS)
        self.tick += 1
        self.cells[self.tick % INTEGERS] += mask + (self.tick == WRONG_STEP)

    def observe(self) -> dict[str, Any]:
        ending = "end" if self.tick == STEPS else None
        return {"vars": {"tick": self.tick, "cells": self.cells}, "ending": ending}


serve_game(Game(), name="late", family="late/1", buttons=["left", "right", "jump"])
