"""Dice rally: pick a gear, roll, then take the roll or alter it."""
import json

GEAR_DICE = {1: [3], 2: [3, 3], 3: [4, 4], 4: [4, 4, 4]}
CORNER_LIMIT = 5
FULL_TYRES = 10


class Dice:
    def __init__(self, seed):
        self.x = seed

    def roll(self, sides):
        self.x ^= (self.x << 13) & 0xFFFFFFFF
        self.x ^= self.x >> 17
        self.x ^= (self.x << 5) & 0xFFFFFFFF
        return self.x % sides + 1


class Game:
    def load(self, program):
        data = json.loads(program)
        self.track = data["track"]
        self.finish = len(self.track) * data["laps"]
        self.names = data["rivals"]

    def reset(self, seed):
        self.dice = Dice(seed)
        self.position = 0
        self.gear = 1
        self.tyres = FULL_TYRES
        self.nitro = 2
        self.rolled = []
        self.rivals = {name: i + 1 for i, name in enumerate(self.names)}
        self.event = "start"
        self.ending = None

    def square(self, position):
        return self.track[position % len(self.track)]

    def crossed(self, start, steps, mark):
        return sum(self.square(start + k) == mark for k in range(1, steps + 1))

    def offered(self):
        if self.ending:
            return []
        if not self.rolled:
            return [f"gear{g}" for g in GEAR_DICE if abs(g - self.gear) <= 1]
        steps = sum(self.rolled)
        allowed = {
            "go": True,
            "brake": self.tyres > 1 and steps > 2,
            "nitro": self.nitro > 0,
            "pit": self.crossed(self.position, steps, "P") > 0,
        }
        return [name for name, ok in allowed.items() if ok]

    def observe(self):
        return {
            "vars": {
                "position": self.position,
                "lap": self.position // len(self.track) + 1,
                "place": 1 + sum(p > self.position for p in self.rivals.values()),
                "gear": self.gear,
                "tyres": self.tyres,
                "nitro": self.nitro,
                "dice": self.rolled[:],
                "rivals": {**self.rivals},
                "event": self.event,
            },
            "offered": self.offered(),
            "ending": self.ending,
        }

    def choose(self, choice):
        if choice.startswith("gear"):
            self.gear = int(choice[4:])
            self.rolled = sorted(self.dice.roll(s) for s in GEAR_DICE[self.gear])
            return
        steps = sum(self.rolled)
        self.rolled = []
        self.event = "clear"
        if choice == "pit":
            self.position += len(self.track) - self.position % len(self.track)
            self.tyres = FULL_TYRES
            self.gear = 1
            self.event = "pit"
        else:
            if choice == "brake":
                self.tyres -= 1
                steps -= 2
            elif choice == "nitro":
                self.nitro -= 1
                steps += 4
            self.drive(steps)
        if self.tyres <= 0:
            self.ending = "wrecked"
        elif self.position >= self.finish:
            self.ending = "won"
        else:
            self.move_rivals()

    def drive(self, steps):
        corners = self.crossed(self.position, steps, "C")
        if corners and steps > CORNER_LIMIT:
            self.tyres -= corners * ((steps - CORNER_LIMIT + 2) // 3)
            self.event = "skid"
        self.position += steps
        match self.square(self.position):
            case ">":
                self.position += 2
                self.event = "boost"
            case "o" if self.dice.roll(6) <= self.gear + 1:
                self.gear = 1
                self.event = "spin"
            case "?":
                self.nitro = min(3, self.nitro + 1)
                self.event = "crate"
        if self.position + 1 in self.rivals.values():
            self.position += 2
            self.event = "slipstream"

    def move_rivals(self):
        for name, at in self.rivals.items():
            steps = self.dice.roll(6) + (2 if at < self.position else 1)
            if self.crossed(at, steps, "C"):
                steps = min(steps, CORNER_LIMIT)
            if at + steps == self.position:
                steps -= 1
            self.rivals[name] = at + steps
        if max(self.rivals.values()) >= self.finish:
            self.ending = "beaten"
