"""Bring a freighter home. Each day is an order, then sometimes an event."""
import json

EVENTS = ["meteors", "fever", "derelict", "pirates", "flare", "trader"]


class Member:
    def __init__(self, name, role):
        self.name = name
        self.role = role
        self.health = 10
        self.sick = False


class Game:
    def load(self, program):
        self.mission = json.loads(program)

    def reset(self, seed):
        self.bits = seed
        self.stock = dict(self.mission["stock"])
        self.crew = [Member(*entry) for entry in self.mission["crew"]]
        self.lost = []
        self.deck = []
        self.event = ""
        self.day = self.travelled = self.morale = 0

    def below(self, n):
        x = self.bits
        x ^= (x << 13) & 0xFFFFFFFF
        x ^= x >> 17
        x ^= (x << 5) & 0xFFFFFFFF
        self.bits = x
        return x % n

    def on_duty(self, role):
        return any(m.role == role and not m.sick for m in self.crew)

    def change(self, **amounts):
        for key, amount in amounts.items():
            self.stock[key] = max(0, self.stock[key] + amount)
        self.stock["hull"] = min(self.stock["hull"], self.mission["stock"]["hull"])

    def ending(self):
        checks = [
            ("wrecked", self.stock["hull"] == 0),
            ("silent", not self.crew),
            ("home", self.travelled >= self.mission["distance"]),
            ("mutiny", self.morale <= -12),
            ("adrift", self.day >= 60),
        ]
        return next((word for word, met in checks if met), None)

    def orders(self):
        if self.event:
            return ["accept", "refuse"] if self.stock["parts"] else ["refuse"]
        allowed = {
            "burn": self.stock["fuel"] >= 3,
            "coast": True,
            "farm": True,
            "repair": self.stock["parts"] > 0 and self.stock["hull"] < 55,
            "treat": any(m.sick or m.health < 7 for m in self.crew),
        }
        return [order for order, ok in allowed.items() if ok]

    def observe(self):
        state = {
            "day": self.day,
            "travelled": self.travelled,
            "morale": self.morale,
            "stock": dict(self.stock),
            "crew": [dict(vars(m)) for m in self.crew],
            "lost": list(self.lost),
            "event": self.event,
        }
        ending = self.ending()
        return {"vars": state, "offered": [] if ending else self.orders(), "ending": ending}

    def do_burn(self):
        self.change(fuel=-3)
        self.travelled += (7 if self.on_duty("pilot") else 5) + int(self.morale / 4)

    def do_coast(self):
        self.travelled += 2
        self.morale += 1

    def do_farm(self):
        self.change(food=self.below(4) + (6 if self.on_duty("botanist") else 2))

    def do_repair(self):
        self.change(parts=-1, hull=14 if self.on_duty("engineer") else 7)

    def do_treat(self):
        patient = min(self.crew, key=lambda m: (not m.sick, m.health))
        patient.health = min(10, patient.health + (5 if self.on_duty("medic") else 2))
        patient.sick = False

    def answer(self, accepted):
        event = self.event
        self.event = ""
        if accepted:
            self.change(parts=-1)
        if event == "pirates" and accepted:
            self.morale -= 2
        elif event == "pirates":
            self.change(hull=-9, fuel=-(self.stock["fuel"] // 4))
        elif event == "trader" and accepted:
            self.change(fuel=6, food=5)
        elif event == "derelict" and accepted:
            self.change(parts=1 + self.below(3))
            self.crew[self.below(len(self.crew))].health -= 3

    def night(self):
        hungry = self.stock["food"] < len(self.crew)
        self.change(food=-len(self.crew))
        self.morale -= int(hungry)
        for member in self.crew:
            member.health -= int(hungry) + int(member.sick)
        self.day += 1
        if self.below(5) >= 2:
            return
        if not self.deck:
            self.deck = list(EVENTS)
        card = self.deck.pop(self.below(len(self.deck)))
        if card == "meteors":
            self.change(hull=-(8 + self.below(12)))
        elif card == "fever":
            self.crew[self.below(len(self.crew))].sick = True
        elif card == "flare":
            for member in self.crew:
                member.health -= 2 if self.stock["hull"] < 45 else 1
        else:
            self.event = card

    def choose(self, choice):
        if self.event:
            self.answer(choice == "accept")
        else:
            getattr(self, "do_" + choice)()
            self.night()
        for member in list(self.crew):
            if member.health <= 0:
                self.crew.remove(member)
                self.lost.append(member.name)
                self.morale -= 3
        self.morale = min(self.morale, 8)
