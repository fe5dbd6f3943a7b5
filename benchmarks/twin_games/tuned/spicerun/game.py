"""Sea trading: pay off the loan before the season ends."""
import json
from typing import Any

GOODS = ("salt", "tea", "silk")
REFIT_COST = 35


class Random:
    def __init__(self, seed: int) -> None:
        self.value = seed

    def between(self, low: int, high: int) -> int:
        self.value = (self.value * 1664525 + 1013904223) & 0xFFFFFFFF
        return low + (self.value >> 16) % (high - low + 1)


class Game:
    def load(self, program: str) -> None:
        data = json.loads(program)
        self.days = data["days"]
        self.ports = data["ports"]

    def reset(self, seed: int) -> None:
        self.random = Random(seed)
        self.day = 1
        self.cash = 100
        self.debt = 60
        self.hull = 10
        self.capacity = 4
        self.cargo = dict.fromkeys(GOODS, 0)
        self.news = "calm"
        self.dock(next(iter(self.ports)))

    def dock(self, port: str) -> None:
        self.port = port
        self.prices = {
            good: base * self.random.between(75, 130) // 100
            for good, base in zip(GOODS, self.ports[port])
        }

    def ending(self) -> str | None:
        if self.hull <= 0:
            return "wrecked"
        if self.day > self.days:
            return "solvent" if self.cash >= self.debt else "bankrupt"
        return None

    def actions(self) -> list[str]:
        result = [f"sail:{port}" for port in self.ports if port != self.port]
        has_room = sum(self.cargo.values()) < self.capacity
        for good in GOODS:
            if has_room and self.cash >= self.prices[good]:
                result.append(f"buy:{good}")
            if self.cargo[good]:
                result.append(f"sell:{good}")
        if self.hull < 10 and self.cash >= 8:
            result.append("repair")
        if self.capacity < 8 and self.cash >= REFIT_COST:
            result.append("refit")
        if self.debt and self.cash >= 20:
            result.append("repay")
        return result

    def observe(self) -> dict[str, Any]:
        ending = self.ending()
        return {
            "vars": {
                "day": self.day,
                "cash": self.cash,
                "debt": self.debt,
                "ship": {"hull": self.hull, "capacity": self.capacity},
                "cargo": dict(self.cargo),
                "prices": dict(self.prices),
                "port": self.port,
                "news": self.news,
            },
            "offered": [] if ending else self.actions(),
            "ending": ending,
        }

    def sail(self, port: str) -> None:
        self.day += 2
        self.debt += (self.debt + 24) // 25
        luck = self.random.between(1, 10)
        self.news = "calm"
        if luck <= 3:
            self.news = "storm"
            self.hull -= self.random.between(1, 4)
        elif luck == 4:
            self.news = "pirates"
            self.cargo[max(GOODS, key=self.cargo.get)] //= 2
        elif luck == 10:
            self.news = "salvage"
            self.cash += self.random.between(10, 25)
        self.dock(port)

    def choose(self, choice: str) -> None:
        verb, _, target = choice.partition(":")
        if verb == "sail":
            self.sail(target)
        elif verb == "buy":
            self.cash -= self.prices[target]
            self.cargo[target] += 1
            self.prices[target] += 1
        elif verb == "sell":
            self.cash += self.prices[target]
            self.cargo[target] -= 1
            self.prices[target] = max(1, self.prices[target] - 2)
        elif verb == "repair":
            self.cash -= 8
            self.hull = min(10, self.hull + 3)
            self.day += 1
        elif verb == "refit":
            self.cash -= REFIT_COST
            self.capacity += 2
        else:
            paid = min(20, self.debt)
            self.cash -= paid
            self.debt -= paid
