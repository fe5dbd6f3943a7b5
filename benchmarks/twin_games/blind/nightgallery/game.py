"""Rob a gallery before dawn without being caught by the night watch."""
import json
from collections import deque
from dataclasses import dataclass

STEPS = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}


def shift(pos, way):
    dx, dy = STEPS[way]
    return pos[0] + dx, pos[1] + dy


def distance(a, b):
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


@dataclass
class Guard:
    route: list
    pos: tuple
    leg: int = 1
    facing: str = "south"
    lead: tuple = None
    dazed: int = 0


class Game:
    def load(self, program):
        self.level = json.loads(program)

    def find(self, symbol):
        rows = enumerate(self.level["map"])
        return {(x, y) for y, row in rows for x, c in enumerate(row) if c == symbol}

    def reset(self, seed):
        self.seed = seed
        self.walls = self.find("#")
        self.doors = self.find("+")
        self.shadows = self.find("h")
        self.gems = self.find("$")
        self.picks = self.find("k")
        self.thief = self.find("S").pop()
        self.guards = []
        for patrol in self.level["patrols"]:
            route = [tuple(point) for point in patrol]
            self.guards.append(Guard(route, route[0]))
        self.turn = self.loot = self.alarm = self.keys = 0
        self.smoke = 2
        self.nerve = 3
        self.ending = None

    def roll(self, sides):
        self.seed = self.seed * 48271 % 2147483647
        return self.seed % sides

    def options(self):
        result = ["wait"]
        for way in STEPS:
            cell = shift(self.thief, way)
            if cell not in self.walls and (self.keys or cell not in self.doors):
                result.append(way)
        if self.smoke and any(distance(g.pos, self.thief) <= 2 for g in self.guards):
            result.append("smoke")
        if self.loot >= 40 and self.thief in self.find("E"):
            result.append("leave")
        return sorted(result)

    def observe(self):
        state = {
            "turn": self.turn,
            "thief": list(self.thief),
            "loot": self.loot,
            "alarm": self.alarm,
            "nerve": self.nerve,
            "bag": {"keys": self.keys, "smoke": self.smoke},
            "gemsLeft": len(self.gems),
            "lockedDoors": len(self.doors),
            "guards": [
                {"at": list(g.pos), "facing": g.facing, "dazed": g.dazed, "alert": bool(g.lead)}
                for g in self.guards
            ],
        }
        offered = [] if self.ending else self.options()
        return {"vars": state, "offered": offered, "ending": self.ending}

    def walk(self, way):
        self.thief = shift(self.thief, way)
        if self.thief in self.doors:
            self.doors.remove(self.thief)
            self.keys -= 1
        if self.thief in self.picks:
            self.picks.remove(self.thief)
            self.keys += 1
        if self.thief in self.gems:
            self.gems.remove(self.thief)
            self.loot += max(10, 20 + self.roll(11) - self.alarm)
            for guard in self.guards:
                if distance(guard.pos, self.thief) <= 4:
                    guard.lead = self.thief

    def route_to(self, start, goal):
        queue = deque([(start, None)])
        seen = {start} | self.walls | self.doors
        while queue:
            cell, first = queue.popleft()
            if cell == goal:
                return first
            for way in STEPS:
                near = shift(cell, way)
                if near not in seen:
                    seen.add(near)
                    queue.append((near, first or way))
        return None

    def sees(self, guard):
        cell = guard.pos
        for _ in range(1 if self.thief in self.shadows else 3):
            cell = shift(cell, guard.facing)
            if cell in self.walls or cell in self.doors:
                break
            if cell == self.thief:
                return True
        return False

    def act(self, guard):
        if guard.dazed:
            guard.dazed -= 1
            return
        if guard.pos == guard.route[guard.leg]:
            guard.leg = (guard.leg + 1) % len(guard.route)
        way = self.route_to(guard.pos, guard.lead or guard.route[guard.leg])
        if way is None:
            guard.lead = None
            guard.facing = list(STEPS)[self.roll(4)]
        else:
            guard.facing = way
            guard.pos = shift(guard.pos, way)
        if guard.pos == self.thief:
            self.nerve -= 1
            self.loot -= self.loot // 3
            guard.dazed = 4
        elif self.sees(guard):
            guard.lead = self.thief
            self.alarm += 3

    def choose(self, choice):
        if choice == "leave":
            self.ending = "escaped"
            return
        if choice == "smoke":
            self.smoke -= 1
            for guard in self.guards:
                if distance(guard.pos, self.thief) < 3:
                    guard.dazed = 3
                    guard.lead = None
        elif choice == "wait":
            self.alarm = max(0, self.alarm - 1)
        else:
            self.walk(choice)
        for guard in self.guards:
            self.act(guard)
        self.turn += 1
        if self.nerve <= 0:
            self.ending = "caught"
        elif self.alarm >= 20:
            self.ending = "lockdown"
        elif self.turn >= self.level["dawn"]:
            self.ending = "dawn"
