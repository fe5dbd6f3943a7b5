"""Two-handed trick taking with bids."""
import json
from typing import Any, NamedTuple

SUITS = "CDHS"


class Card(NamedTuple):
    suit: str
    rank: int

    def __str__(self) -> str:
        return f"{self.suit}{self.rank}"


def playable(hand: list[Card], lead: Card | None) -> list[Card]:
    following = [card for card in hand if lead and card.suit == lead.suit]
    return following or list(hand)


class Game:
    def load(self, program: str) -> None:
        settings = json.loads(program)
        self.deals = settings["deals"]
        self.size = settings["hand"]

    def reset(self, seed: int) -> None:
        self.seed = seed
        self.score = 0
        self.rival_score = 0
        self.round = 0
        self.ending: str | None = None
        self.deal()

    def below(self, limit: int) -> int:
        self.seed = self.seed * 16807 % 2147483647
        return self.seed % limit

    def deal(self) -> None:
        deck = [Card(suit, rank) for suit in SUITS for rank in range(2, 9)]
        for i in reversed(range(1, len(deck))):
            j = self.below(i + 1)
            deck[i], deck[j] = deck[j], deck[i]
        self.round += 1
        self.hand = sorted(deck[: self.size])
        self.rival = sorted(deck[self.size : 2 * self.size])
        self.trump = deck[-1].suit
        self.bid = -1
        self.tricks = 0
        self.table: Card | None = None

    def beats(self, reply: Card, lead: Card) -> bool:
        if reply.suit == lead.suit:
            return reply.rank > lead.rank
        return reply.suit == self.trump

    def rival_leads(self) -> None:
        self.table = max(self.rival, key=lambda card: card.rank)
        self.rival.remove(self.table)

    def rival_replies(self, lead: Card) -> Card:
        legal = playable(self.rival, lead)
        winners = [card for card in legal if self.beats(card, lead)]
        reply = min(winners or legal, key=lambda card: card.rank)
        self.rival.remove(reply)
        return reply

    def settle(self) -> None:
        miss = abs(self.tricks - self.bid)
        self.score += self.tricks if miss else 8 + 2 * self.bid
        self.rival_score += 2 * miss
        if self.round < self.deals:
            self.deal()
        elif self.score == self.rival_score:
            self.ending = "draw"
        else:
            self.ending = "won" if self.score > self.rival_score else "lost"

    def observe(self) -> dict[str, Any]:
        if self.bid < 0:
            offered = [f"bid{n}" for n in range(self.size)]
        else:
            offered = [str(card) for card in playable(self.hand, self.table)]
        state = {
            "round": self.round,
            "scores": [self.score, self.rival_score],
            "hand": [str(card) for card in self.hand],
            "rival": [str(card) for card in self.rival],
            "trump": self.trump,
            "bid": self.bid,
            "tricks": self.tricks,
            "table": str(self.table) if self.table else "",
        }
        return {"vars": state, "offered": offered, "ending": self.ending}

    def choose(self, choice: str) -> None:
        if choice.startswith("bid"):
            self.bid = int(choice[3:])
            if self.round % 2 == 0:
                self.rival_leads()
            return
        card = Card(choice[0], int(choice[1:]))
        self.hand.remove(card)
        if self.table:
            won = self.beats(card, self.table)
        else:
            won = not self.beats(self.rival_replies(card), card)
        self.table = None
        self.tricks += won
        if not self.hand:
            self.settle()
        elif not won:
            self.rival_leads()
