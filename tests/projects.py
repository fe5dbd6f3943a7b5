"""Small projects with `[checks]`, whose Python engines run in the test's own process."""

import json
from pathlib import Path

GAME = """
from twinstep_kit import serve_game

class Game:
    def load(self, program):
        if {refuses!r} in program:
            raise ValueError("not of this game")
    def reset(self, seed):
        self.score, self.turn = seed % 3, 0
    def observe(self):
        return {{
            "vars": {{{field!r}: self.score, "turn": self.turn, "host": {host!r}}},
            "offered": ["add", "wait"],
            "ending": "over" if self.turn == 2 else None,
        }}
    def choose(self, choice):
        self.turn += 1
        if choice == "add":
            self.score += {bounty}

serve_game(Game(), name="game", family={family!r})
"""
FUNCTIONS = """
from twinstep_kit import serve_functions
serve_functions({{"twice": lambda n: n * {factor}}}, name="sdk")
"""
DECLARATIONS = {
    "twinstep_functions": 1,
    "functions": {"twice": {"args": [{"type": "integer", "minimum": 0, "maximum": 3}]}},
}


def game(bounty=5, family="count/1", refuses="?", host="", field="score"):
    return GAME.format(bounty=bounty, family=family, refuses=refuses, host=host, field=field)


def sdk(factor=2):
    return FUNCTIONS.format(factor=factor)


def write_project(folder, checks, more="", **engines):
    """Write each engine's source, and a level. By default the engines are two of one game."""
    tables = []
    for name, source in (engines or {"server": game(), "client": game()}).items():
        Path(folder, f"{name}.py").write_text(source, encoding="utf-8")
        tables.append(f'[engines.{name}]\ncommand = "{{python}} {name}.py"\n')
    listed = "".join(f"{kind} = {json.dumps(paths)}\n" for kind, paths in checks.items())
    Path(folder, "twinstep.toml").write_text(f"{''.join(tables)}[checks]\n{listed}{more}")
    Path(folder, "level.txt").write_text("level")
