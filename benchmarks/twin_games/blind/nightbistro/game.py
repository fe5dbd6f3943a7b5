"""One evening in a small kitchen. Every action takes one tick."""
import copy
import json
from collections import namedtuple

Recipe = namedtuple("Recipe", "station ticks price needs")
MENU = {
    "soup": Recipe("stove", 2, 7, {"greens": 2}),
    "steak": Recipe("stove", 3, 15, {"meat": 1, "greens": 1}),
    "pie": Recipe("oven", 4, 12, {"meat": 1, "flour": 1}),
    "tart": Recipe("oven", 2, 9, {"flour": 2}),
}
WHOLESALE = {"greens": 3, "meat": 8, "flour": 4}


def rand(s, bound):
    x = s["_rng"]
    x ^= (x << 13) & 0xFFFFFFFF
    x ^= x >> 17
    x ^= (x << 5) & 0xFFFFFFFF
    s["_rng"] = x
    return x % bound


def seat_guest(s):
    dish = list(MENU)[rand(s, 4)]
    critic = rand(s, 5) == 0
    patience = 9 + rand(s, 6)
    s["guests"].append(dict(id=s["_ticket"], dish=dish, critic=critic, patience=patience))
    s["_ticket"] += 1


def can_cook(s, dish):
    recipe = MENU[dish]
    stocked = all(s["pantry"][item] >= n for item, n in recipe.needs.items())
    return stocked and recipe.station not in s["cooking"]


def cook(s, dish):
    recipe = MENU[dish]
    for item, n in recipe.needs.items():
        s["pantry"][item] -= n
    delay = s["grime"][recipe.station] // 2
    s["cooking"][recipe.station] = {"dish": dish, "left": recipe.ticks + delay}
    s["grime"][recipe.station] += 1


def serve(s, ticket):
    guest = next(g for g in s["guests"] if g["id"] == int(ticket))
    plate = next(p for p in s["shelf"] if p["dish"] == guest["dish"])
    s["guests"].remove(guest)
    s["shelf"].remove(plate)
    price = MENU[plate["dish"]].price
    if plate["heat"] > 0:
        s["cash"] += price + guest["patience"] // 3 + s["streak"]
        s["streak"] += 1
        s["stars"] = min(12, s["stars"] + (2 if guest["critic"] else 1))
    else:
        s["cash"] += price * 3 // 4
        s["streak"] = 0


def order(s, item):
    s["cash"] -= WHOLESALE[item]
    s["deliveries"].append({"item": item, "due": s["clock"] + 3})


def scrub(s, station):
    s["grime"][station] = 0


def tick(s, settings):
    s["clock"] += 1
    for plate in s["shelf"]:
        plate["heat"] -= 1
    s["shelf"] = [p for p in s["shelf"] if p["heat"] > -6]
    for station in sorted(s["cooking"]):
        job = s["cooking"][station]
        job["left"] -= 1
        if job["left"] <= 0 and len(s["shelf"]) < 3:
            s["shelf"].append({"dish": job["dish"], "heat": 4})
            del s["cooking"][station]
    while s["deliveries"] and s["deliveries"][0]["due"] <= s["clock"]:
        item = s["deliveries"].pop(0)["item"]
        s["pantry"][item] = min(6, s["pantry"][item] + 3)
    for guest in list(s["guests"]):
        guest["patience"] -= 1
        if guest["patience"] == 0:
            s["guests"].remove(guest)
            s["stars"] -= 2 if guest["critic"] else 1
            s["streak"] = 0
    chance = 55 if 16 <= s["clock"] < 28 else 30
    if len(s["guests"]) < settings["tables"] and rand(s, 100) < chance:
        seat_guest(s)
    if s["clock"] % 12 == 0:
        s["cash"] -= 3 + sum(s["grime"].values())


ACTIONS = {"cook": cook, "serve": serve, "order": order, "scrub": scrub}


class Game:
    def load(self, program):
        self.settings = json.loads(program)

    def reset(self, seed):
        self.state = dict(
            _rng=seed, _ticket=1, clock=0, cash=25, stars=10, streak=0,
            guests=[], shelf=[], deliveries=[], cooking={},
            grime={"oven": 0, "stove": 0}, pantry=dict(self.settings["pantry"]),
        )
        seat_guest(self.state)
        seat_guest(self.state)

    def observe(self):
        s = self.state
        ending = None
        if s["stars"] <= 0:
            ending = "shunned"
        elif s["clock"] >= self.settings["closing"]:
            ending = "thriving" if s["cash"] >= self.settings["target"] else "struggling"
        ready = {p["dish"] for p in s["shelf"]}
        coming = {d["item"] for d in s["deliveries"]}
        offered = ["wait"]
        offered += [f"cook_{d}" for d in MENU if can_cook(s, d)]
        offered += [f"serve_{g['id']}" for g in s["guests"] if g["dish"] in ready]
        offered += [f"scrub_{k}" for k, n in s["grime"].items() if n and k not in s["cooking"]]
        for item, cost in WHOLESALE.items():
            if item not in coming and s["pantry"][item] < 5 and s["cash"] >= cost:
                offered.append(f"order_{item}")
        public = {k: copy.deepcopy(v) for k, v in s.items() if not k.startswith("_")}
        return {"vars": public, "offered": [] if ending else sorted(offered), "ending": ending}

    def choose(self, choice):
        if choice != "wait":
            verb, target = choice.split("_")
            ACTIONS[verb](self.state, target)
        tick(self.state, self.settings)
