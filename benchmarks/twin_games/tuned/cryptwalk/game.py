"""A tiny dungeon crawl: find the key and take the stairs."""
import json
from dataclasses import asdict, dataclass
from typing import Any

STEPS = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
MAX_HP = 20


@dataclass
class Monster:
    x: int
    y: int
    hp: int


class Game:
    def load(self, program: str) -> None:
        self.level = json.loads(program)

    def reset(self, seed: int) -> None:
        self.seed = seed
        self.hp = MAX_HP
        self.gold = 0
        self.potions = 0
        self.poison = 0
        self.torch = 80
        self.floor = 0
        self.ending: str | None = None
        self.next_floor()

    def roll(self, sides: int) -> int:
        self.seed = self.seed * 48271 % 2147483647
        return self.seed % sides

    def next_floor(self) -> None:
        self.floor += 1
        self.grid = [list(row) for row in self.level["map"]]
        self.x, self.y = self.level["start"]
        self.key = False
        self.monsters = [Monster(x, 3, 3 + self.floor + self.roll(3)) for x in (3, 5)]

    def monster_at(self, x: int, y: int) -> Monster | None:
        return next((m for m in self.monsters if (m.x, m.y) == (x, y)), None)

    def options(self) -> list[str]:
        if self.ending:
            return []
        found = [
            name
            for name, (dx, dy) in STEPS.items()
            if self.grid[self.y + dy][self.x + dx] != "#"
        ]
        if self.potions and self.hp < MAX_HP:
            found.append("drink")
        if self.key and self.grid[self.y][self.x] == ">":
            found.append("descend")
        return found

    def observe(self) -> dict[str, Any]:
        names = ("x", "y", "hp", "gold", "potions", "poison", "torch", "floor", "key")
        state = {name: getattr(self, name) for name in names}
        state["map"] = ["".join(row) for row in self.grid]
        state["monsters"] = [asdict(m) for m in self.monsters]
        return {"vars": state, "offered": self.options(), "ending": self.ending}

    def walk(self, x: int, y: int) -> None:
        if foe := self.monster_at(x, y):
            foe.hp -= 2 + self.roll(3)
            if foe.hp <= 0:
                self.monsters.remove(foe)
                self.gold += 3 * self.floor
            return
        self.x, self.y = x, y
        match self.grid[y][x]:
            case "!":
                self.potions += 1
            case "$":
                self.gold += 5 + self.roll(6)
            case "k":
                self.key = True
            case "^":
                self.poison += 3
            case _:
                return
        self.grid[y][x] = "."

    def monsters_act(self) -> None:
        for m in self.monsters:
            if abs(m.x - self.x) + abs(m.y - self.y) == 1:
                self.hp -= self.roll(2 + self.floor)
                continue
            dx, dy = list(STEPS.values())[self.roll(4)]
            x, y = m.x + dx, m.y + dy
            if self.grid[y][x] != "#" and not self.monster_at(x, y):
                m.x, m.y = x, y

    def choose(self, choice: str) -> None:
        if choice == "descend":
            if self.floor == self.level["floors"]:
                self.ending = "escaped"
            else:
                self.torch += 15
                self.next_floor()
            return
        if choice == "drink":
            self.potions -= 1
            self.poison = 0
            self.hp = min(MAX_HP, self.hp + 7)
        else:
            dx, dy = STEPS[choice]
            self.walk(self.x + dx, self.y + dy)
        self.monsters_act()
        if self.poison:
            self.poison -= 1
            self.hp -= 1
        self.torch -= 1
        if self.hp <= 0:
            self.ending = "slain"
        elif self.torch == 0:
            self.ending = "lost"
