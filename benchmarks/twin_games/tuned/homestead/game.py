"""Homestead: sow, water and sell before the lease runs out."""
import json
from dataclasses import asdict, dataclass

SEED_COST = {"bean": 2, "corn": 3, "melon": 5}
RIPE_AT = {"bean": 2, "corn": 4, "melon": 6}
BASE_PRICE = {"bean": 4, "corn": 7, "melon": 12}
WELL_COST = 14
HEN_COST = 6


@dataclass
class Plot:
    crop: str = ""
    growth: int = 0
    water: int = 0

    @property
    def ripe(self):
        return bool(self.crop) and self.growth >= RIPE_AT[self.crop]

    def clear(self):
        self.crop = ""
        self.growth = 0

    def overnight(self, weather):
        if weather == "rain":
            self.water = min(3, self.water + 2)
        if self.crop and not self.ripe:
            if self.water > 0:
                self.growth += 2 if weather == "sun" else 1
            elif weather == "heat":
                self.clear()
        self.water = max(0, self.water - (2 if weather == "heat" else 1))


class Game:
    def load(self, program):
        self.settings = json.loads(program)

    def reset(self, seed):
        self.rng = seed
        self.plots = [Plot() for _ in range(self.settings["plots"])]
        self.coins = self.settings["coins"]
        self.barn = dict.fromkeys(SEED_COST, 0)
        self.prices = dict(BASE_PRICE)
        self.day = 1
        self.energy = 4
        self.hens = 0
        self.well = False
        self.weather = "cloud"
        self.ending = None

    def below(self, n):
        self.rng = self.rng * 48271 % 2147483647
        return self.rng % n

    def options(self):
        result = ["sleep"]
        if any(not p.crop for p in self.plots):
            result += [f"sow:{c}" for c, cost in SEED_COST.items() if cost <= self.coins]
        result += [f"water:{i}" for i, p in enumerate(self.plots) if p.crop and p.water < 2]
        result += [f"reap:{i}" for i, p in enumerate(self.plots) if p.ripe]
        result += [f"sell:{c}" for c, n in self.barn.items() if n]
        if not self.well and self.coins >= WELL_COST:
            result.append("well")
        if self.hens < 2 and self.coins >= HEN_COST:
            result.append("hen")
        return result

    def observe(self):
        state = {
            "day": self.day,
            "energy": self.energy,
            "coins": self.coins,
            "weather": self.weather,
            "plots": [asdict(p) for p in self.plots],
            "barn": dict(self.barn),
            "prices": dict(self.prices),
            "hens": self.hens,
            "well": self.well,
        }
        offered = [] if self.ending else self.options()
        return {"vars": state, "offered": offered, "ending": self.ending}

    def choose(self, choice):
        verb, _, what = choice.partition(":")
        if verb == "sow":
            next(p for p in self.plots if not p.crop).crop = what
            self.coins -= SEED_COST[what]
        elif verb == "water":
            self.plots[int(what)].water = 3 if self.well else 2
        elif verb == "reap":
            plot = self.plots[int(what)]
            self.barn[plot.crop] += 3 if plot.water else 2
            plot.clear()
        elif verb == "sell":
            self.coins += self.barn[what] * self.prices[what]
            self.prices[what] = max(1, self.prices[what] - self.barn[what] // 2)
            self.barn[what] = 0
        elif verb == "well":
            self.coins -= WELL_COST
            self.well = True
        elif verb == "hen":
            self.coins -= HEN_COST
            self.hens += 1
        self.energy -= 1
        if verb == "sleep" or self.energy == 0:
            self.night()

    def night(self):
        self.weather = ("sun", "sun", "rain", "cloud", "heat")[self.below(5)]
        for plot in self.plots:
            plot.overnight(self.weather)
        if self.hens and self.below(9) == 0:
            self.hens -= 1
        self.coins += self.hens
        for crop, base in BASE_PRICE.items():
            moved = self.prices[crop] + self.below(3) - 1
            self.prices[crop] = min(base + 3, max(base // 2, moved))
        if self.day % 8 == 0:
            self.coins -= 5 + self.coins // 10
        if self.coins < 0:
            self.ending = "evicted"
        elif self.day == self.settings["days"]:
            self.ending = "thriving" if self.coins >= self.settings["goal"] else "scraping"
        else:
            self.day += 1
            self.energy = 3 if self.weather == "heat" else 4
