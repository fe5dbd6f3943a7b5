"""Small games with a bug on one side, for the tests of what a finding explains."""

import twinstep
from in_memory import memory_game


class Twin:
    """`rules(game, choice)` changes `game.v`, the variables, and may ask for `game.bug`."""

    def __init__(self, start, rules, choices, bug):
        self.start, self.rules, self.choices, self.bug = start, rules, choices, bug

    def load(self, program):
        pass

    def reset(self, seed):
        self.rng, self.tick = seed, 0
        self.v = self.start(self)

    def rand(self, n):
        self.rng = self.rng * 48271 % 2147483647
        return self.rng % n

    def choose(self, choice):
        self.tick += 1
        self.rules(self, choice)

    def observe(self):
        return {"vars": self.v, "offered": self.choices}


def twins(start, rules, choices="a b c", bugs=(False, True)):
    """Engines named e0, e1 and so on. `start` is the variables, or gives them for a game."""
    first = start if callable(start) else lambda game: dict(start)
    return [
        memory_game(f"e{n}", lambda bug=bug: Twin(first, rules, choices.split(), bug))
        for n, bug in enumerate(bugs)
    ]


def program_in(folder):
    (folder / "game.txt").write_text("rules")
    return folder / "game.txt"


def diffed(folder, engines, paths=16, max_steps=20, **settings):
    """The twins always repeat themselves, so they are not checked against themselves."""
    settings = {"paths": paths, "max_steps": max_steps, "explore": 0, "self_checks": 0, **settings}
    return twinstep.diff(program_in(folder), engines=engines, **settings)
