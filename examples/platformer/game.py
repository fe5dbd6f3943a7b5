"""A small platform game in whole numbers: 256 units to a tile, 30 frames to a second.

`game.ts` is its twin. Positions are those of a body's top left corner, and y grows downwards.
"""

import re
from dataclasses import dataclass
from typing import Any

from twinstep_kit import serve_game

BUTTONS = ("left", "right", "jump")
LEFT, RIGHT, JUMP = 1, 2, 4

TILE = 256
WIDTH, HEIGHT = 192, 224
ACCELERATION, TOP_SPEED = 8, 48
GRAVITY, TOP_FALL = 10, 120
JUMP_SPEED, BOUNCE_SPEED = 120, 80
ENEMY_SPEED = 20
LIFT_SPEED, LIFT_WIDTH = 16, 2 * TILE


def divide(dividend: int, divisor: int) -> int:
    """Round towards zero, so that the player slows alike in both directions."""
    return -(-dividend // divisor) if dividend < 0 else dividend // divisor


@dataclass
class Patrol:
    """An enemy or a lift, which goes to and fro along its track."""

    x: int
    y: int
    width: int
    start: int
    end: int
    speed: int
    alive: bool = True

    def advance(self) -> None:
        if not self.start <= self.x + self.speed <= self.end - self.width:
            self.speed = -self.speed
        self.x += self.speed

    def spans(self, x: int) -> bool:
        """Whether a player at `x` is above, below or on it."""
        return x < self.x + self.width and self.x < x + WIDTH


class Platformer:
    def load(self, program: str) -> None:
        rows = program.splitlines()
        if stray := re.search(r"[^.#PGe=\r\n]", program):
            raise ValueError(f"a level has no tile {stray[0]!r}")
        if program.count("P") != 1 or program.count("G") != 1:
            raise ValueError("a level needs one P and one G")
        if len({len(row) for row in rows}) != 1:
            raise ValueError("a level's rows must be of one length")
        if re.search(r"(?<!=)={1,2}(?!=)", program):
            raise ValueError("a lift's track must be 3 tiles or more")
        self.rows = rows
        self.start = self.tracks("P")[0]
        self.goal = self.tracks("G")[0][0]

    def tracks(self, tile: str) -> list[tuple[int, int, int]]:
        """The left end, right end and top of each unbroken line of this tile."""
        return [
            (line.start() * TILE, line.end() * TILE, row * TILE)
            for row, text in enumerate(self.rows)
            for line in re.finditer(f"{tile}+", text)
        ]

    def reset(self, seed: int) -> None:
        self.x, self.y = self.start[0], self.start[2] + TILE - HEIGHT
        self.vx = self.vy = 0
        self.ground = self.solid(self.x, self.y + 1)
        self.wall = self.jump_held = False
        self.riding: Patrol | None = None
        self.ending = ""
        self.enemies = [
            Patrol(left, top + TILE - HEIGHT, WIDTH, left, right, ENEMY_SPEED)
            for left, right, top in self.tracks("e")
        ]
        self.lifts = [
            Patrol(left, top, LIFT_WIDTH, left, right, LIFT_SPEED)
            for left, right, top in self.tracks("=")
        ]

    def observe(self) -> dict[str, Any]:
        values = {"x": self.x, "y": self.y, "vx": self.vx, "vy": self.vy}
        values |= {"ground": int(self.ground), "wall": int(self.wall)}
        values |= {f"enemy{n}": enemy.x for n, enemy in enumerate(self.enemies) if enemy.alive}
        values |= {f"lift{n}": lift.x for n, lift in enumerate(self.lifts)}
        return {"at": f"{self.x // TILE},{self.y // TILE}", "vars": values, "ending": self.ending}

    def choose(self, mask: int) -> None:
        for patrol in (*self.enemies, *self.lifts):
            patrol.advance()
        self.steer(mask)
        self.move_across()
        feet = self.y + HEIGHT
        self.move_down(feet)
        self.meet_enemies(feet)
        if self.y >= len(self.rows) * TILE:
            self.ending = "fell"
        elif self.x >= self.goal and not self.ending:
            self.x, self.ending = self.goal, "won"

    def steer(self, mask: int) -> None:
        direction = bool(mask & RIGHT) - bool(mask & LEFT)
        if direction:
            self.vx = max(-TOP_SPEED, min(self.vx + direction * ACCELERATION, TOP_SPEED))
        else:
            self.vx = divide(self.vx * 3, 4)
        jump = bool(mask & JUMP)
        if jump and self.ground and not self.jump_held:
            self.vy = -JUMP_SPEED
        self.jump_held = jump
        # Letting go of the button cuts a jump short.
        pull = 2 * GRAVITY if self.vy < 0 and not jump else GRAVITY
        self.vy = min(self.vy + pull, TOP_FALL)

    def move_across(self) -> None:
        shift = self.vx + (self.riding.speed if self.riding else 0)
        self.x += shift
        self.wall = self.solid(self.x, self.y)
        if self.wall:
            column = self.x // TILE + 1
            self.x = column * TILE - WIDTH if shift > 0 else column * TILE
            self.vx = 0

    def move_down(self, feet: int) -> None:
        self.y += self.vy
        self.ground, self.riding = False, None
        if self.solid(self.x, self.y):
            self.ground = self.vy > 0
            row = self.y // TILE + 1
            self.y = row * TILE - HEIGHT if self.ground else row * TILE
            self.vy = 0
        for lift in self.lifts:
            if lift.spans(self.x) and feet <= lift.y <= self.y + HEIGHT:
                self.y, self.vy = lift.y - HEIGHT, 0
                self.ground, self.riding = True, lift

    def meet_enemies(self, feet: int) -> None:
        for enemy in self.enemies:
            if enemy.alive and enemy.spans(self.x) and abs(self.y - enemy.y) < HEIGHT:
                if feet <= enemy.y:
                    enemy.alive = False
                    self.vy = -BOUNCE_SPEED
                else:
                    self.ending = "caught"

    def solid(self, x: int, y: int) -> bool:
        """Whether a player here would be in a block, or past either side of the level."""
        if x < 0 or x + WIDTH > len(self.rows[0]) * TILE:
            return True
        return any(
            0 <= row < len(self.rows) and self.rows[row][column] == "#"
            for row in (y // TILE, (y + HEIGHT - 1) // TILE)
            for column in (x // TILE, (x + WIDTH - 1) // TILE)
        )


if __name__ == "__main__":
    serve_game(Platformer(), name="python", family="platformer/1", buttons=BUTTONS)
