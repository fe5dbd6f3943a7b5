"""The game of spec/kit-game.md."""

import math
import os
from array import array
from ctypes import c_float
from typing import Any

from twinstep_kit import mark, serve_functions, serve_game

OFFERED = ["add", "marks", "flood", "print", "throw", "values", "bytes", "deep", "wait", "end"]
VALUES = {
    "null": None,
    "true": True,
    "false": False,
    "floats": [1.0, -0.0, math.inf, -math.inf, math.nan],
    "single": c_float(0.1).value,
    "wide": [2**64, -(2**63) - 1],
    "int8": array("b", [-(2**7), 1, 2**7 - 1]),
    "uint8": array("B", [0, 1, 2**8 - 1]),
    "int16": array("h", [-(2**15), 1, 2**15 - 1]),
    "uint16": array("H", [0, 1, 2**16 - 1]),
    "int32": array("i", [-(2**31), 1, 2**31 - 1]),
    "uint32": array("I", [0, 1, 2**32 - 1]),
    "int64": array("q", [-(2**63), 1, 2**63 - 1]),
    "uint64": array("Q", [0, 1, 2**64 - 1]),
    "float32": array("f", [0.1, -0.0]),
    "float64": array("d", [0.1, -0.0]),
}


class KitGame:
    input: Any = None

    def load(self, program: str) -> None:
        if program == "refuse":
            raise ValueError("refused")
        self.program = program

    def reset(self, seed: int) -> None:
        self.seed, self.total, self.looks, self.at = seed, 0, 0, "start"

    def observe(self) -> dict[str, Any]:
        self.looks += 1
        if self.at == "marks":
            mark("observe", self.looks)
        state = {name: getattr(self, name) for name in ("program", "seed", "total", "looks")}
        return {
            "at": self.at,
            "vars": state | self.shown(),
            "offered": [] if self.at == "wait" else OFFERED,
            "output": [self.program] if self.at == "add" else [],
            "ending": "done" if self.at == "end" else None,
        }

    def shown(self) -> dict[str, Any]:
        match self.at:
            case "input":
                return {"shown": self.input}
            case "bytes":
                return {"shown": bytes(i % 256 for i in range(self.seed - 1))}
            case "deep":
                nested: Any = 0
                for _ in range(self.seed):
                    nested = [nested]
                return {"shown": nested}
            case "values":
                return {"shown": VALUES}
        return {}


class Listed(KitGame):
    def choose(self, choice: str) -> None:
        self.at = choice
        match choice:
            case "add":
                self.total += mark("add", 1)
            case "marks":
                mark("first", self.total)
                mark("second", [0.5, 1.5])
            case "flood":
                for i in range(10_001):
                    mark("flood", i)
            case "print":
                print("a stray line")
            case "throw":
                raise RuntimeError(self.program)

    def save(self) -> str:
        return f"é{self.total}"

    def restore(self, saved: str) -> None:
        self.total, self.at = int(saved.removeprefix("é")), "restored"


class Buttons(KitGame):
    def choose(self, mask: int) -> None:
        self.total += mask
        self.at = "add" if mask else "end"

    def save(self) -> bytes:
        return b"\xff%d" % self.total

    def restore(self, saved: bytes) -> None:
        self.total, self.at = int(saved.removeprefix(b"\xff")), "restored"


class Inputs(KitGame):
    def choose(self, value: Any) -> None:
        self.total += 1
        self.at, self.input = "input", value

    def save(self) -> KitGame:
        return self

    def restore(self, saved: KitGame) -> None:
        self.total, self.at = saved.total, "restored"


def throw() -> None:
    raise RuntimeError("thrown")


FUNCTIONS: dict[str, Any] = {
    "subtract": lambda a, b: a - b,
    "echo": lambda value: value,
    "nothing": lambda: None,
    "throw": throw,
    "refuse": throw,
}

if __name__ == "__main__":
    identity: dict[str, Any] = {"name": "python", "version": "1"}
    match os.environ.get("TWINSTEP_KIT_GAME"):
        case "functions":
            serve_functions(FUNCTIONS, **identity)
        case "buttons":
            serve_game(Buttons(), family="kit/1", buttons=list("abcdefghijklmnop"), **identity)
        case "inputs":
            serve_game(Inputs(), family="kit/1", inputs={"title": "anything"}, **identity)
        case _:
            serve_game(Listed(), family="kit/1", **identity)
