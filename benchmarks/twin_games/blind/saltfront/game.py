"""Two-sided hex war game on an axial grid, with supply lines."""
import json

DIRECTIONS = {"e": (1, 0), "ne": (1, -1), "nw": (0, -1), "w": (-1, 0), "sw": (-1, 1), "se": (0, 1)}
OTHER = {"blue": "red", "red": "blue"}


def around(cell):
    return {name: (cell[0] + dq, cell[1] + dr) for name, (dq, dr) in DIRECTIONS.items()}


def dice(state):
    while True:
        state = (state * 1664525 + 1013904223) % 2**32
        yield (state >> 16) % 6 + 1


class Unit:
    def __init__(self, name, side, kind, q, r):
        self.name = name
        self.side = side
        self.kind = kind
        self.cell = (q, r)
        self.steps = 4
        self.stores = 2
        self.supplied = True
        self.dug = False

    def report(self):
        return dict(at=list(self.cell), steps=self.steps, stores=self.stores,
                    supplied=self.supplied, dug=self.dug)


class Game:
    def load(self, program):
        self.level = json.loads(program)
        self.land = {(q, r): ground for r, row in enumerate(self.level["map"])
                     for q, ground in enumerate(row) if ground != "m"}

    def reset(self, seed):
        self.dice = dice(seed)
        self.units = {row[0]: Unit(*row) for row in self.level["units"]}
        self.towns = {cell: "none" for cell, ground in self.land.items() if ground == "t"}
        self.score = dict.fromkeys(OTHER, 0)
        self.side = "blue"
        self.turn = 1
        self.orders = 3

    def army(self, side):
        return [u for u in self.units.values() if u.side == side]

    def occupant(self, cell):
        return next((u for u in self.units.values() if u.cell == cell), None)

    def supply_area(self, side):
        enemies = {u.cell for u in self.army(OTHER[side])}
        friends = {u.cell for u in self.army(side)}
        zone = {c for cell in enemies for c in around(cell).values()}
        passable = set(self.land) - enemies - (zone - friends)
        area = {tuple(self.level["depots"][side])} - enemies
        for _ in range(3):
            area |= {c for cell in area for c in around(cell).values()} & passable
        return area

    def enter(self, unit, cell):
        unit.cell = cell
        unit.dug = False
        if cell in self.towns:
            self.towns[cell] = unit.side

    def damage(self, unit, amount):
        unit.steps -= amount
        if unit.steps <= 0:
            del self.units[unit.name]
            self.score[OTHER[unit.side]] += 3

    def attack(self, unit, target):
        near = around(target.cell).values()
        support = sum(u is not unit and u.cell in near for u in self.army(unit.side))
        ground = self.land[target.cell]
        power = unit.steps + (2 if unit.kind == "tank" and ground == "." else 0)
        if not unit.supplied:
            power = (power + 1) // 2
        defence = target.steps + {"f": 1, "t": 2}.get(ground, 0) + target.dug
        margin = power + support + next(self.dice) - defence
        unit.stores -= 1
        if margin <= 1:
            self.damage(unit, 1)
        else:
            self.damage(target, 2 if margin >= 5 else 1)
            if target.steps <= 0:
                self.enter(unit, target.cell)

    def hand_over(self):
        self.score[self.side] += list(self.towns.values()).count(self.side)
        self.side = OTHER[self.side]
        self.turn += 1
        self.orders = 3
        area = self.supply_area(self.side)
        for unit in self.army(self.side):
            unit.supplied = unit.cell in area
            if unit.supplied:
                unit.stores = min(3, unit.stores + 1)
            elif unit.stores:
                unit.stores -= 1
            else:
                self.damage(unit, 1)

    def legal(self):
        result = ["pass"]
        for unit in self.army(self.side):
            if unit.kind == "foot" and not unit.dug:
                result.append(f"dig {unit.name}")
            for way, cell in around(unit.cell).items():
                other = self.occupant(cell)
                if other is None:
                    if cell in self.land and (unit.kind == "foot" or unit.stores):
                        result.append(f"move {unit.name} {way}")
                elif other.side != unit.side and unit.stores:
                    result.append(f"attack {unit.name} {other.name}")
        return sorted(result)

    def winner(self):
        for side in OTHER:
            if not self.army(side):
                return OTHER[side]
        if self.turn <= self.level["turns"]:
            return None
        if self.score["blue"] == self.score["red"]:
            return "draw"
        return max(self.score, key=self.score.get)

    def observe(self):
        ending = self.winner()
        state = {
            "turn": self.turn,
            "side": self.side,
            "orders": self.orders,
            "score": dict(self.score),
            "towns": list(self.towns.values()),
            "units": {name: unit.report() for name, unit in self.units.items()},
        }
        return {"vars": state, "offered": [] if ending else self.legal(), "ending": ending}

    def choose(self, choice):
        verb, *args = choice.split()
        if verb == "move":
            unit = self.units[args[0]]
            self.enter(unit, around(unit.cell)[args[1]])
            if unit.kind == "tank" and self.land[unit.cell] == "f":
                unit.stores -= 1
        elif verb == "attack":
            self.attack(self.units[args[0]], self.units[args[1]])
        elif verb == "dig":
            self.units[args[0]].dug = True
        self.orders -= 1
        if verb == "pass" or self.orders == 0:
            self.hand_over()
