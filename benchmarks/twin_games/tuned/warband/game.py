"""Warband: three heroes against rooms of monsters, driven by tables."""
import json

HEROES = {"knight": 30, "mage": 19, "cleric": 23}
# name: (hit points, damage, status inflicted, its turns)
MONSTERS = {
    "spider": (11, 3, "poison", 3),
    "imp": (9, 3, "burn", 2),
    "ghoul": (15, 4, "weak", 2),
    "ogre": (30, 7, "stun", 1),
}
# name: (user, mana, side aimed at, damage, status, its turns)
SKILLS = {
    "strike": (None, 0, "foes", 4, None, 0),
    "bash": ("knight", 2, "foes", 3, "stun", 1),
    "guard": ("knight", 1, "party", 0, "shield", 3),
    "fire": ("mage", 3, "foes", 5, "burn", 2),
    "hex": ("mage", 2, "foes", 1, "weak", 3),
    "mend": ("cleric", 2, "party", 0, "regen", 3),
    "venom": ("cleric", 2, "foes", 2, "poison", 3),
}
EACH_TURN = {"poison": -1, "burn": -2, "regen": 3}


def unit(name, hp, mana=0):
    return {"name": name, "hp": hp, "max": hp, "mana": mana, "status": {}}


def alive(units):
    return [u for u in units if u["hp"] > 0]


def change_hp(target, amount):
    target["hp"] = max(0, min(target["max"], target["hp"] + amount))
    if not target["hp"]:
        target["status"] = {}


def begin_turn(who):
    """Apply and age the statuses, and say whether the unit may act."""
    before = who["status"]
    who["status"] = {k: n - 1 for k, n in before.items() if n > 1}
    change_hp(who, sum(EACH_TURN.get(k, 0) for k in before))
    return who["hp"] > 0 and "stun" not in before


class Game:
    def load(self, program):
        self.quest = json.loads(program)

    def reset(self, seed):
        self.seed = seed
        self.party = [unit(name, hp, 5) for name, hp in HEROES.items()]
        self.potions = self.quest["potions"]
        self.fight = 0
        self.next_fight()

    def rand(self, n):
        self.seed = self.seed * 39373 % 2147483647
        return self.seed % n

    def next_fight(self):
        self.foes = [unit(m, MONSTERS[m][0] + self.rand(4)) for m in self.quest["fights"][self.fight]]
        self.fight += 1
        self.turn = self.party.index(alive(self.party)[0])

    def ending(self):
        if not alive(self.party):
            return "defeat"
        return None if alive(self.foes) else "victory"

    def observe(self):
        hero = self.party[self.turn]
        offered = [
            f"{skill}/{target['name']}"
            for skill, (user, mana, side, *_) in SKILLS.items()
            if user in (None, hero["name"]) and mana <= hero["mana"]
            for target in alive(getattr(self, side))
        ]
        if self.potions:
            offered += [f"potion/{h['name']}" for h in self.party if h["hp"] * 2 < h["max"]]
        ending = self.ending()
        state = {"fight": self.fight, "potions": self.potions, "active": "" if ending else hero["name"]}
        for side in ("party", "foes"):
            state[side] = [dict(u, status=dict(u["status"])) for u in getattr(self, side)]
        return {"vars": state, "offered": [] if ending else offered, "ending": ending}

    def attack(self, source, target, damage):
        damage += self.rand(3)
        if "weak" in source["status"]:
            damage = damage * 2 // 3
        if "shield" in target["status"]:
            damage //= 2
        change_hp(target, -damage)

    def monsters_act(self):
        for foe in alive(self.foes):
            if begin_turn(foe) and (standing := alive(self.party)):
                _, damage, status, turns = MONSTERS[foe["name"]]
                victim = standing[self.rand(len(standing))]
                self.attack(foe, victim, damage)
                if victim["hp"] and self.rand(3) == 0:
                    victim["status"][status] = turns

    def choose(self, choice):
        skill, name = choice.split("/")
        hero = self.party[self.turn]
        target = next(u for u in self.party + self.foes if u["name"] == name)
        if skill == "potion":
            self.potions -= 1
            target["status"] = {k: n for k, n in target["status"].items() if k in ("shield", "regen")}
            change_hp(target, 10)
        else:
            _, mana, _, damage, status, turns = SKILLS[skill]
            hero["mana"] = hero["mana"] - mana if mana else min(5, hero["mana"] + 1)
            if damage:
                self.attack(hero, target, damage)
            if status and target["hp"]:
                target["status"][status] = turns
        while not self.ending():
            self.turn = (self.turn + 1) % len(self.party)
            if self.turn == 0:
                self.monsters_act()
            if not self.ending() and begin_turn(self.party[self.turn]):
                break
        if self.ending() == "victory" and self.fight < len(self.quest["fights"]):
            for survivor in alive(self.party):
                survivor.update(mana=5, status={})
                change_hp(survivor, 5)
            self.next_fight()
