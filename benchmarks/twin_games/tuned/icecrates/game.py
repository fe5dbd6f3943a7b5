"""Ice crates: push a crate on to every goal. Crates slide on ice and fill pits."""
import json

STEPS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


def find(rows, mark):
    return {(r, c) for r, row in enumerate(rows) for c, ch in enumerate(row) if ch == mark}


def add(cell, step):
    return cell[0] + step[0], cell[1] + step[1]


def listed(cells):
    return [list(cell) for cell in sorted(cells)]


class Game:
    def load(self, program):
        data = json.loads(program)
        self.rooms = data["rooms"]
        self.budget = data["moves"]

    def reset(self, seed):
        self.seed = seed
        self.left = self.budget
        self.score = 0
        self.undos = 4
        self.ending = None
        self.enter(0)

    def enter(self, index):
        rows = self.rooms[index]
        self.seed = (self.seed * 69069 + 1) % 4294967296
        if self.seed // 65536 % 2:
            rows = [row[::-1] for row in rows]
        self.room = index
        self.walls, self.ice, self.goals = (find(rows, m) for m in "#~.")
        self.crates, self.pits, self.doors = (find(rows, m) for m in "$^D")
        self.keys, self.gems = (find(rows, m) for m in "k*")
        (self.player,) = find(rows, "@")
        self.last = None

    def stops_crate(self, cell):
        return cell in self.walls | self.doors | self.crates

    def can_step(self, step):
        target = add(self.player, step)
        if target in self.crates:
            return not self.stops_crate(add(target, step))
        if target in self.doors:
            return not self.keys
        return target not in self.walls | self.pits

    def observe(self):
        offered = [name for name, step in STEPS.items() if self.can_step(step)]
        if self.last and self.undos:
            offered.append("undo")
        if self.wedged() or not offered:
            offered.append("restart")
        things = ("crates", "pits", "doors", "keys", "gems", "goals")
        state = {name: listed(getattr(self, name)) for name in things}
        state |= {"room": self.room, "player": list(self.player), "score": self.score}
        state |= {"moves_left": self.left, "undos": self.undos}
        return {"vars": state, "offered": [] if self.ending else offered, "ending": self.ending}

    def wedged(self):
        return any(
            self.walls & {(r - 1, c), (r + 1, c)} and self.walls & {(r, c - 1), (r, c + 1)}
            for r, c in self.crates - self.goals
        )

    def push(self, crate, step):
        self.last = (self.player, set(self.crates), set(self.pits))
        self.crates.remove(crate)
        crate = add(crate, step)
        while crate in self.ice and not self.stops_crate(add(crate, step)):
            crate = add(crate, step)
        if crate in self.pits:
            self.pits.remove(crate)
        else:
            self.crates.add(crate)

    def choose(self, choice):
        self.left -= 1
        if choice == "undo":
            self.player, self.crates, self.pits = self.last
            self.last = None
            self.undos -= 1
        elif choice == "restart":
            self.score = max(0, self.score - 8)
            self.enter(self.room)
        else:
            target = add(self.player, STEPS[choice])
            if target in self.crates:
                self.push(target, STEPS[choice])
            self.player = target
            self.score += 5 * (target in self.gems)
            for things in (self.gems, self.keys, self.doors):
                things.discard(target)
        if self.goals <= self.crates:
            self.score += 20 + self.left // 4
            if self.room + 1 == len(self.rooms):
                self.ending = "solved"
                return
            self.left += 20
            self.enter(self.room + 1)
        if self.left == 0:
            self.ending = "frozen"
