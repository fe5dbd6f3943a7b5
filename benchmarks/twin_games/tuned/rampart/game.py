"""Rampart: a tower defence in turns, as plain functions over one dictionary."""
import copy
import json

# letter: (hit points, speed, armour, bounty)
CREEPS = {
    "g": (5, 1, 0, 2),
    "w": (4, 2, 0, 2),
    "o": (10, 1, 1, 4),
    "b": (4, 3, 0, 3),
    "t": (18, 1, 2, 6),
}
# kind: (cost, reach, damage)
TOWERS = {"bow": (5, 2, 2), "frost": (6, 1, 1), "mortar": (9, 1, 3)}


def rand(s, n):
    s["rng"] = (s["rng"] * 1664525 + 1013904223) % 2**32
    return (s["rng"] >> 16) % n


def legal(s):
    moves = ["wait"]
    for pad, tower in s["towers"].items():
        if tower["kind"] == "none":
            moves.extend(f"{k} {pad}" for k in TOWERS if TOWERS[k][0] <= s["gold"])
            continue
        if tower["level"] < 3 and s["gold"] >= 4 * tower["level"]:
            moves.append(f"upgrade {pad}")
        if not s["creeps"]:
            moves.append(f"sell {pad}")
    return moves


def build(s, verb, pad):
    tower = s["towers"][pad]
    if verb == "upgrade":
        s["gold"] -= 4 * tower["level"]
        tower["level"] += 1
    elif verb == "sell":
        s["gold"] += TOWERS[tower["kind"]][0] // 2 + tower["level"]
        tower.update(kind="none", level=0)
    else:
        s["gold"] -= TOWERS[verb][0]
        tower.update(kind=verb, level=1)


def fire(s, place, kind, level):
    _, reach, damage = TOWERS[kind]
    near = [c for c in s["creeps"] if c["hp"] > 0 and abs(c["at"] - place) <= reach]
    if kind == "mortar":
        targets = [c for c in near if c["kind"] != "b"]
    else:
        targets = sorted(near, key=lambda c: -c["at"])[:1]
    for creep in targets:
        hit = damage + level - 1
        if kind == "bow" and rand(s, 5) == 0:
            hit *= 2
        creep["hp"] -= max(1, hit - CREEPS[creep["kind"]][2])
        if kind == "frost":
            creep["chill"] = level + 1


def march(s, road):
    for creep in s["creeps"]:
        full, speed, _, bounty = CREEPS[creep["kind"]]
        if creep["hp"] <= 0:
            s["gold"] += bounty
            s["kills"] += 1
            continue
        creep["at"] += speed // 2 if creep["chill"] else speed
        creep["chill"] = max(0, creep["chill"] - 1)
        if creep["kind"] == "t" and creep["hp"] < full:
            creep["hp"] += 1
        if creep["at"] >= road:
            s["lives"] -= 3 if creep["kind"] == "t" else 1
    s["creeps"] = [c for c in s["creeps"] if c["hp"] > 0 and c["at"] < road]


def spawn(s, waves):
    if s["queue"]:
        kind = s["queue"].pop(0)
        hp = CREEPS[kind][0] + rand(s, s["wave"] + 1)
        s["creeps"].append({"kind": kind, "hp": hp, "at": 0, "chill": 0})
    elif not s["creeps"] and s["wave"] < len(waves):
        s["queue"] = list(waves[s["wave"]])
        s["wave"] += 1
        s["gold"] += 3 + s["gold"] // 5


def outcome(s, waves):
    if s["lives"] <= 0:
        return "overrun"
    if s["wave"] == len(waves) and not s["queue"] and not s["creeps"]:
        return "held"
    return None


class Game:
    def load(self, program):
        self.level = json.loads(program)

    def reset(self, seed):
        towers = {str(p): {"kind": "none", "level": 0} for p in self.level["pads"]}
        self.s = dict(rng=seed, gold=14, lives=7, wave=0, kills=0)
        self.s.update(towers=towers, creeps=[], queue=[])

    def observe(self):
        ending = outcome(self.s, self.level["waves"])
        shown = {k: copy.deepcopy(v) for k, v in self.s.items() if k != "rng"}
        return {"vars": shown, "offered": [] if ending else legal(self.s), "ending": ending}

    def choose(self, choice):
        if choice != "wait":
            build(self.s, *choice.split())
        for pad, tower in self.s["towers"].items():
            if tower["level"]:
                fire(self.s, int(pad), **tower)
        march(self.s, self.level["road"])
        spawn(self.s, self.level["waves"])
