"""A turn-based game with a checksum of its own, for the benchmark of cases."""

import json
from typing import Any

MONSTERS = (("rat", 4, 2, 2), ("goblin", 9, 3, 5), ("jötunn", 16, 5, 11))


class Game:
    def load(self, program: str) -> None:
        self.floors = json.loads(program)["floors"]

    def reset(self, seed: int) -> None:
        self.rng, self.turn, self.floor = seed, 0, 1
        self.hp, self.mana, self.gold, self.potions = 30, 4, 3, 1
        self.xp, self.level, self.poison, self.guarded = 0, 1, 0, False
        self.foes: list[dict[str, Any]] = []
        self.fill()

    def roll(self, sides: int) -> int:
        self.rng = self.rng * 48271 % 2147483647
        return self.rng % sides

    def fill(self) -> None:
        for _ in range(1 + self.roll(2)):
            name, hp, power, bounty = MONSTERS[min(2, self.roll(self.floor + 1))]
            self.foes.append({"name": name, "hp": hp, "power": power, "bounty": bounty})

    def most_hp(self) -> int:
        return 26 + 4 * self.level

    def offered(self) -> list[str]:
        choices = [f"strike {n}" for n in range(len(self.foes))]
        if self.foes:
            choices.append("guard")
            if self.mana >= 3:
                choices.append("fireball")
        else:
            choices += ["descend", "rest"]
            if self.gold >= 6 and self.potions < 3:
                choices.append("buy")
        if self.potions > 0:
            choices.append("drink")
        return choices

    def choose(self, choice: str) -> None:
        verb, _, target = choice.partition(" ")
        self.guarded = verb == "guard"
        if verb == "strike":
            blow = 2 + self.level + self.roll(4)
            if self.roll(10) == 0:
                blow *= 2
            self.foes[int(target)]["hp"] -= blow
        elif verb == "fireball":
            self.mana -= 3
            for foe in self.foes:
                foe["hp"] -= 4 + self.level * 2
        elif verb == "guard":
            self.mana = min(6, self.mana + 1)
        elif verb == "drink":
            self.potions -= 1
            self.hp = min(self.most_hp(), self.hp + 12)
            self.poison = 0
        elif verb == "rest":
            self.hp = min(self.most_hp(), self.hp + 3)
            self.gold -= 1
        elif verb == "buy":
            self.gold -= 6
            self.potions += 1
        else:
            self.floor += 1
            self.fill()
        self.collect()
        if verb != "descend":
            self.suffer()
        self.turn += 1

    def collect(self) -> None:
        for foe in self.foes:
            if foe["hp"] <= 0:
                self.gold += foe["bounty"]
                self.xp += foe["power"]
        self.foes = [foe for foe in self.foes if foe["hp"] > 0]
        if self.xp >= self.level * 5:
            self.xp -= self.level * 5
            self.level += 1
            self.hp += 4

    def suffer(self) -> None:
        for foe in self.foes:
            blow = foe["power"] - self.roll(3)
            self.hp -= blow // 2 if self.guarded else blow
            if foe["name"] == "rat" and self.roll(4) == 1:
                self.poison = 3
        if self.poison > 0:
            self.poison -= 1
            self.hp -= 1

    def ending(self) -> str:
        if self.hp <= 0:
            return "slain"
        if self.gold < -3:
            return "in debt"
        return "escaped" if self.floor > self.floors else ""

    def observe(self) -> dict[str, Any]:
        names = ("rng", "turn", "floor", "hp", "mana", "gold", "potions", "xp", "level", "poison")
        state = {name: getattr(self, name) for name in names}
        text = ",".join(map(str, state.values()))
        text += f",{self.guarded}" + "".join(f"|{[*foe.values()]}" for foe in self.foes)
        checksum = 2166136261
        for byte in text.encode():
            checksum = (checksum ^ byte) * 16777619 % 4294967296
        state |= {"guarded": self.guarded, "foes": self.foes, "text": text, "checksum": checksum}
        return {"vars": state, "offered": self.offered(), "ending": self.ending()}
