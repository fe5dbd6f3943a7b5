"""A trading game with thresholds and rare events, for the benchmark of cases."""

import json
from typing import Any

TOWNS = ("ford", "mine", "port", "keep")
PRICES = {"grain": (4, 7, 5, 6), "iron": (12, 8, 14, 17), "silk": (30, 34, 21, 28)}
WEIGHTS = {"grain": 2, "iron": 3, "silk": 1}
TOLL = 4


class Game:
    def load(self, program: str) -> None:
        self.days = json.loads(program)["days"]

    def reset(self, seed: int) -> None:
        self.rng, self.day, self.town = seed % 65521, 0, 0
        self.coins, self.debt, self.mules, self.guards, self.fame = 60, 0, 1, 0, 0
        self.cargo: dict[str, int] = {}
        self.drift = dict.fromkeys(PRICES, 0)
        self.news: list[str] = []

    def roll(self, sides: int) -> int:
        self.rng = (self.rng * 1103 + 4271) % 65521
        return self.rng // 7 % sides

    def price(self, good: str) -> int:
        return max(2, PRICES[good][self.town] + self.drift[good])

    def weight(self) -> int:
        return sum(WEIGHTS[good] * count for good, count in self.cargo.items())

    def offered(self) -> list[str]:
        choices = ["east", "west"]
        for good in PRICES:
            if self.coins >= self.price(good) and self.weight() + WEIGHTS[good] <= 6 * self.mules:
                choices.append(f"buy {good}")
        choices += [f"sell {good}" for good in sorted(self.cargo)]
        if self.town == 0 and self.coins > 25 and self.mules < 3:
            choices.append("mule")
        if self.town == 3 and self.guards < 2:
            choices.append("hire")
        if self.town == 2:
            choices.append("repay" if self.debt else "borrow")
        return choices

    def choose(self, choice: str) -> None:
        verb, _, good = choice.partition(" ")
        self.news = []
        if verb == "buy":
            self.coins -= self.price(good)
            self.cargo[good] = self.cargo.get(good, 0) + 1
            self.drift[good] = min(5, self.drift[good] + 1)
        elif verb == "sell":
            self.sell(good)
        elif verb == "mule":
            self.coins -= 20
            self.mules += 1
        elif verb == "hire":
            self.coins -= 5
            self.guards += 1
        elif verb == "borrow":
            self.coins += 40
            self.debt = 44
        elif verb == "repay":
            paid = min(self.debt, max(0, self.coins))
            self.coins -= paid
            self.debt -= paid
        else:
            self.travel(1 if verb == "east" else -1)

    def sell(self, good: str) -> None:
        price = self.price(good)
        tax = price // 10 if self.fame < 2 else 0
        self.coins += price - tax
        self.drift[good] = max(-4, self.drift[good] - 2)
        if price >= 30:
            self.fame += 1
        self.drop(good)

    def drop(self, good: str) -> None:
        self.cargo[good] -= 1
        if self.cargo[good] == 0:
            del self.cargo[good]

    def travel(self, way: int) -> None:
        self.town = (self.town + way) % len(TOWNS)
        self.day += 2 if self.weight() > 4 * self.mules else 1
        self.coins -= self.guards
        self.debt += self.debt // 16
        if self.town == 3:
            self.coins -= TOLL
        for good, drift in self.drift.items():
            self.drift[good] -= (drift > 0) - (drift < 0)
        event = self.roll(12)
        if event < 2:
            self.ambush()
        elif event == 5 and "grain" in self.cargo:
            self.drop("grain")
            self.news.append("rats")
        elif event == 9:
            self.drift["silk"] += 3
            self.news.append("a wedding")

    def ambush(self) -> None:
        if self.roll(3) < self.guards:
            self.fame += 1
            self.news.append("bandits flee")
        else:
            self.coins -= self.coins // 4 + 1
            self.guards = max(0, self.guards - 1)
            self.news.append("robbed")

    def ending(self) -> str:
        if self.coins < -5 or self.debt > 70:
            return "ruined"
        if self.day >= self.days:
            return "rich" if self.coins - self.debt >= 30 else "home"
        return ""

    def observe(self) -> dict[str, Any]:
        names = ("rng", "day", "coins", "debt", "mules", "guards", "fame", "cargo", "drift")
        return {
            "at": TOWNS[self.town],
            "vars": {name: getattr(self, name) for name in names},
            "offered": self.offered(),
            "output": self.news,
            "ending": self.ending(),
        }
