"""Drop gems into a well; groups of three or more vanish."""
import json
from typing import Any

Cell = tuple[int, int]
STONE = "o"


def around(x: int, y: int) -> list[Cell]:
    return [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]


class Game:
    def load(self, program: str) -> None:
        data = json.loads(program)
        self.width = data["width"]
        self.height = data["height"]
        self.colours = data["colours"]
        self.target = data["target"]

    def reset(self, seed: int) -> None:
        self.bits = seed
        self.columns: list[list[str]] = [[] for _ in range(self.width)]
        self.queue = [self.new_gem(), self.new_gem()]
        self.score = 0
        self.turn = 0
        self.bombs = 1
        self.best_chain = 0

    def rand(self, limit: int) -> int:
        self.bits ^= (self.bits << 13) & 0xFFFFFFFF
        self.bits ^= self.bits >> 17
        self.bits ^= (self.bits << 5) & 0xFFFFFFFF
        return self.bits % limit

    def new_gem(self) -> str:
        return self.colours[self.rand(len(self.colours))]

    def doomed(self) -> set[Cell]:
        cells = {
            (x, y): gem
            for x, column in enumerate(self.columns)
            for y, gem in enumerate(column)
        }
        result = set()
        for cell, gem in cells.items():
            twins = [near for near in around(*cell) if cells.get(near) == gem]
            if gem != STONE and len(twins) >= 2:
                result.update(twins, [cell])
        stones = {n for cell in result for n in around(*cell) if cells.get(n) == STONE}
        return result | stones

    def cascade(self) -> None:
        chain = 0
        while gone := self.doomed():
            chain += 1
            self.score += 5 * chain * len(gone)
            self.columns = [
                [gem for y, gem in enumerate(column) if (x, y) not in gone]
                for x, column in enumerate(self.columns)
            ]
        self.best_chain = max(self.best_chain, chain)
        if chain >= 2:
            self.bombs = min(2, self.bombs + 1)

    def observe(self) -> dict[str, Any]:
        ending = None
        if self.score >= self.target:
            ending = "cleared"
        elif any(len(column) > self.height for column in self.columns):
            ending = "buried"
        offered = []
        if not ending:
            offered = [f"drop{x}" for x in range(self.width)]
            if self.queue[0] != self.queue[1]:
                offered.append("swap")
            if self.bombs and max(map(len, self.columns)) >= 4:
                offered.append("bomb")
        state = {
            "columns": ["".join(column) for column in self.columns],
            "queue": list(self.queue),
            "score": self.score,
            "turn": self.turn,
            "bombs": self.bombs,
            "best_chain": self.best_chain,
        }
        return {"vars": state, "offered": offered, "ending": ending}

    def choose(self, choice: str) -> None:
        if choice == "swap":
            self.queue.reverse()
        elif choice == "bomb":
            self.bombs -= 1
            self.columns = [column[1:] for column in self.columns]
        else:
            self.columns[int(choice[4:])].append(self.queue.pop(0))
            self.queue.append(self.new_gem())
        self.cascade()
        self.turn += 1
        if self.turn % 6 == 0:
            self.columns[self.rand(self.width)].insert(0, STONE)
            self.cascade()
