"""Small games that disagree with themselves. `fixed` takes a game's bug away.

`process` stands for what a real process holds outside the game object, its environment included.
"""

import itertools
import json
from collections import defaultdict
from types import SimpleNamespace

from in_memory import InMemory
from play_op import play_handlers
from twinstep.engines.spec import EngineSpec
from twinstep_kit.game import game_handlers


def engine(game, fixed=False, name="game", released=False, **options):
    """With `released`, the engine has only the op `play`."""

    def start(spec):
        made = game()
        made.fixed = fixed
        made.process = SimpleNamespace(environment=spec.environment, held=defaultdict(int))
        handlers = play_handlers if released else game_handlers
        return InMemory(*handlers(made, name=name, family="test/1", **options))

    return EngineSpec(name, (name,), transport=start)


class Game:
    offered = ("wait", "act", "other")

    def load(self, program):
        pass

    def reset(self, seed):
        self.tick = self.score = 0

    def choose(self, choice):
        self.tick += 1
        self.on(choice)

    def on(self, choice):
        self.score += choice == "act"

    def observe(self):
        return {"vars": {"score": self.score}, "offered": self.offered}


class Saving(Game):
    def save(self):
        return json.dumps([self.tick, self.score])

    def restore(self, saved):
        self.tick, self.score = json.loads(saved)


class Ghost(Game):
    """Restoring a save that has mines keeps those that were laid after it."""

    def reset(self, seed):
        super().reset(seed)
        self.mines = {}

    def on(self, choice):
        if choice in ("act", 1):
            self.mines[str(self.tick)] = 1
        self.score = len(self.mines)

    def save(self):
        return json.dumps([self.tick, self.score, self.mines])

    def restore(self, saved):
        self.tick, self.score, mines = json.loads(saved)
        self.mines = mines if self.fixed or not mines else self.mines | mines
        self.score = len(self.mines)


class Board(Game):
    def reset(self, seed):
        self.board = [0] * 4

    def choose(self, choice):
        self.board[int(choice)] = 1

    def observe(self):
        free = [str(cell) for cell, taken in enumerate(self.board) if not taken]
        return {"vars": {"board": self.board}, "offered": free, "ending": None if free else "full"}

    def save(self):
        return list(self.board)

    def restore(self, saved):
        self.board = list(saved)


class ShallowSave(Board):
    def save(self):
        return list(self.board) if self.fixed else self.board


class SharingRestore(Board):
    """Only a second restore of one save shows this."""

    def restore(self, saved):
        self.board = list(saved) if self.fixed else saved


class OneBuffer(Board):
    """Every save is written to the same place."""

    def save(self):
        buffer = [] if self.fixed else self.process.held.setdefault("buffer", [])
        buffer[:] = self.board
        return buffer


class LeavesOut(Saving):
    def on(self, choice):
        self.score += choice == "act" and self.tick == 3

    def save(self):
        return json.dumps([self.tick * self.fixed, self.score])


class Interned(Saving):
    """Its save refers to a table of the process."""

    def reset(self, seed):
        super().reset(seed)
        self.item = ""

    def on(self, choice):
        self.process.held[choice] = 1
        self.score += self.item == "act" and choice == "other"
        self.item = choice

    def save(self):
        return json.dumps([self.score, self.item])

    def restore(self, saved):
        self.score, item = json.loads(saved)
        self.item = item if self.fixed or item in self.process.held else ""


class StaticIds(Game):
    """The counter outlives the match, and matters in a third of runs."""

    def reset(self, seed):
        super().reset(seed)
        self.ids = []
        if self.fixed:
            self.process.held.clear()

    def on(self, choice):
        if choice == "act" and not self.ids:
            self.ids.append(self.process.held["next"])
            self.process.held["next"] += 1
        self.score += choice == "other" and self.tick == 8 and 0 in self.ids


class Key(Game):
    """Runs of one step, so that only another run can have taken the key."""

    def reset(self, seed):
        super().reset(seed)
        if self.fixed:
            self.process.held.clear()

    def on(self, choice):
        self.ending = f"after {choice}"
        self.process.held["key"] |= choice == "act"
        self.score = self.process.held["key"] if choice == "other" else 0

    def observe(self):
        return super().observe() | {"ending": self.ending if self.tick else None}


class CrashingKey(Key):
    def on(self, choice):
        super().on(choice)
        assert not self.score


def reading(variable, start):
    class Reading(Game):
        def on(self, choice):
            if self.fixed or not self.process.environment.get(variable, "").startswith(start):
                super().on(choice)

    return Reading


class Renderer(Saving):
    """Looking at the game draws from its generator."""

    def on(self, choice):
        self.score += self.tick * (choice == "act")

    def observe(self):
        self.tick += not self.fixed
        return super().observe()


def flickering(period):
    """Wrong in one of so many plays of its third step, whichever process plays it."""
    plays = itertools.count(1)

    class Flickering(Game):
        def on(self, choice):
            self.score += self.tick == 3 and not self.fixed and next(plays) % period == 0

    return Flickering
