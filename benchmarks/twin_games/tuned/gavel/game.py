"""Gavel: open and sealed auctions of antiques, some of them fakes."""
import json
from collections import Counter, namedtuple

Lot = namedtuple("Lot", "kind value fake")
LOAN = 15
REPAYMENT = 18
SEALED_PERCENT = {"low": 50, "fair": 90, "high": 120}


def stream(seed):
    while True:
        seed = seed * 16807 % 2147483647
        yield seed


class Bidder:
    def __init__(self, name, cash):
        self.name = name
        self.cash = cash
        self.lots = []
        self.loans = 0
        self.limit = 0

    def owns(self, kind):
        return any(lot.kind == kind for lot in self.lots)

    def worth(self):
        genuine = [lot for lot in self.lots if not lot.fake]
        sets = Counter(lot.kind for lot in genuine)
        bonus = sum(3 * n * (n - 1) for n in sets.values())
        return self.cash + sum(lot.value for lot in genuine) + bonus - REPAYMENT * self.loans


class Game:
    def load(self, program):
        self.sale = json.loads(program)

    def reset(self, seed):
        self.random = stream(seed)
        self.bidders = [Bidder(n, self.sale["purse"]) for n in ("you", "baron", "widow")]
        self.me, *self.others = self.bidders
        self.stock = [(k, v) for k in self.sale["kinds"] for v in self.sale["values"]]
        self.number = 0
        self.over = False
        self.present()

    def present(self):
        kind, value = self.stock.pop(next(self.random) % len(self.stock))
        self.lot = Lot(kind, value, next(self.random) % 5 == 0)
        self.number += 1
        self.price = value // 3
        self.leader = None
        self.appraisal = "unknown"
        for other in self.others:
            keen = 3 if other.owns(kind) else 0
            other.limit = min(other.cash, value - 4 + next(self.random) % 6 + keen)

    @property
    def sealed(self):
        return self.number % 4 == 0

    def bids(self):
        if self.sealed:
            every = {f"seal_{k}": self.lot.value * p // 100 for k, p in SEALED_PERCENT.items()}
        else:
            every = {f"raise_{n}": self.price + n for n in (1, 2, 4)}
        return {k: amount for k, amount in every.items() if amount <= self.me.cash}

    def observe(self):
        offered = ["pass", *self.bids()]
        if self.appraisal == "unknown" and self.me.cash >= 1:
            offered.append("appraise")
        if self.me.cash < 10 and self.me.loans < 2:
            offered.append("borrow")
        ending = None
        if self.over:
            beaten_by = sum(o.worth() > self.me.worth() for o in self.others)
            ending = ("first", "second", "last")[beaten_by]
        shown = {
            "lot": {"number": self.number, "kind": self.lot.kind, "value": self.lot.value},
            "sealed": self.sealed,
            "price": self.price,
            "leader": self.leader.name if self.leader else "",
            "appraisal": self.appraisal,
            "loans": self.me.loans,
            "cash": {b.name: b.cash for b in self.bidders},
            "owned": {b.name: [lot.kind for lot in b.lots] for b in self.bidders},
            "scores": [b.worth() for b in self.bidders] if self.over else [],
        }
        return {"vars": shown, "offered": [] if ending else offered, "ending": ending}

    def choose(self, choice):
        if choice == "appraise":
            self.me.cash -= 1
            self.appraisal = "fake" if self.lot.fake else "genuine"
        elif choice == "borrow":
            self.me.cash += LOAN
            self.me.loans += 1
        elif choice == "pass":
            top, second = sorted(self.others, key=lambda o: o.limit, reverse=True)
            if top.limit >= self.price:
                self.hammer(top, max(self.price, second.limit))
            else:
                self.hammer(None, 0)
        elif self.sealed:
            self.me.limit = self.bids()[choice]
            top, second, _ = sorted(self.bidders, key=lambda b: -b.limit)
            self.hammer(top, second.limit)
        else:
            bid = self.bids()[choice]
            willing = [o for o in self.others if o.limit > bid]
            if willing:
                self.leader = willing[next(self.random) % len(willing)]
                self.price = bid + 1
            else:
                self.hammer(self.me, bid)

    def hammer(self, buyer, price):
        if buyer:
            buyer.cash -= price
            buyer.lots.append(self.lot)
        if self.stock:
            self.present()
        else:
            self.over = True
