"""A deck-builder: buy cards while fighting through a crypt."""
import json
from collections import Counter
from dataclasses import asdict, dataclass

PRICES = dict(purse=3, axe=3, scout=2, venom=2, priest=2, banner=3, buckler=1)
MAX_HEALTH = 22


@dataclass
class Foe:
    name: str
    life: int
    power: int
    poison: int = 0


class Game:
    def load(self, program):
        self.setup = json.loads(program)

    def reset(self, seed):
        self.seed = seed
        self.health = MAX_HEALTH
        self.turn = 1
        self.coins = 0
        self.block = 0
        self.ending = None
        self.foes = [Foe(*row) for row in self.setup["foes"]]
        self.deck = self.shuffled(Counter(self.setup["starter"]).elements())
        self.stock = self.shuffled(Counter(self.setup["stock"]).elements())
        self.market = [self.stock.pop() for _ in range(3)]
        self.hand = []
        self.table = []
        self.discard = []
        self.draw(4)

    def below(self, bound):
        self.seed = self.seed * 48271 % 2147483647
        return self.seed % bound

    def shuffled(self, cards):
        cards = list(cards)
        for i in reversed(range(1, len(cards))):
            j = self.below(i + 1)
            cards[i], cards[j] = cards[j], cards[i]
        return cards

    def draw(self, count):
        for _ in range(count):
            if not self.deck:
                self.deck = self.shuffled(self.discard)
                self.discard = []
            if self.deck:
                self.hand.append(self.deck.pop())

    def price(self, card):
        return max(1, PRICES[card] - self.table.count("scout"))

    def hurt_foe(self, amount):
        self.foes[0].life -= amount
        if self.foes[0].life > 0:
            return False
        self.coins += self.foes.pop(0).power
        if not self.foes:
            self.ending = "victory"
        return True

    def play(self, card):
        self.hand.remove(card)
        bonus = self.table.count("banner")
        match card:
            case "penny":
                self.coins += 1
            case "purse":
                self.coins += 2 + self.table.count("penny") // 2
            case "dagger":
                self.hurt_foe(1 + bonus + self.table.count("dagger"))
            case "axe":
                self.hurt_foe(3 + bonus)
            case "buckler":
                self.block += 2
            case "scout":
                self.draw(2)
            case "banner":
                self.draw(1)
            case "venom":
                self.foes[0].poison += 2
            case "priest":
                self.health = min(MAX_HEALTH, self.health + 3)
                self.discard = [c for c in self.discard if c != "curse"]
        self.table.append(card)

    def buy(self, slot):
        card = self.market.pop(slot)
        self.coins -= self.price(card)
        self.discard.append(card)
        if self.stock:
            self.market.insert(slot, self.stock.pop())

    def end_turn(self):
        foe = self.foes[0]
        if not self.hurt_foe(foe.poison):
            foe.poison //= 2
            wound = max(0, foe.power + self.below(2) - self.block)
            self.health -= wound
            if foe.name == "witch" and wound:
                self.discard.append("curse")
            if foe.name == "troll" and not foe.poison:
                foe.life += 1
        if self.health <= 0:
            self.ending = "slain"
        if self.ending:
            return
        self.discard += self.table + self.hand
        self.table = []
        self.hand = []
        self.coins = min(self.coins, 2)
        self.block = 0
        self.turn += 1
        self.draw(4)
        if self.turn > 16:
            self.ending = "entombed"

    def options(self):
        for card in sorted(set(self.hand) - {"curse"}):
            yield f"play:{card}"
        for slot, card in enumerate(self.market):
            if self.price(card) <= self.coins:
                yield f"buy:{slot}"
        if len(self.table) >= 2 or set(self.hand) <= {"curse"}:
            yield "end"

    def observe(self):
        state = {key: getattr(self, key) for key in ("health", "turn", "coins", "block")}
        for pile in ("hand", "table", "discard", "market"):
            state[pile] = list(getattr(self, pile))
        state["deck_size"] = len(self.deck)
        state["foes"] = [asdict(foe) for foe in self.foes]
        offered = [] if self.ending else list(self.options())
        return {"vars": state, "offered": offered, "ending": self.ending}

    def choose(self, choice):
        verb, _, what = choice.partition(":")
        if verb == "play":
            self.play(what)
        elif verb == "buy":
            self.buy(int(what))
        else:
            self.end_turn()
