"""New inputs, with which a path is extended."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import JobError
from ..text import quoted
from .dice import Dice

PICK_LIMIT = 2**16
FLIP_CHANCES = (0.05, 0.10)
# Random input comes in stretches of up to this many frames, and has this weight beside the moves.
STRETCH_FRAMES = 30
STRETCH_WEIGHT = 1

_MOVE = re.compile(r"(?P<parts>.+?)(?:@(?P<weight>[1-9][0-9]{0,3}))?")
_PART = re.compile(r"(?P<buttons>.*):(?P<frames>[1-9][0-9]{0,3})")


@dataclass(frozen=True)
class ScriptedMove:
    masks: Sequence[int]
    weight: int


def parse_move(text: str, buttons: Sequence[str]) -> ScriptedMove:
    """Read `right:8,right+jump:12@3`: buttons held for some frames, in turn, and a weight."""
    if not buttons:
        raise JobError("--move needs engines that take button masks, and these list their choices")
    usage = f"--move {quoted(text)}: write BUTTON+BUTTON:FRAMES,... and, for a weight, @N"
    if not (move := _MOVE.fullmatch(text)):
        raise JobError(usage)
    masks: list[int] = []
    for words in move["parts"].split(","):
        if not (part := _PART.fullmatch(words.strip())):
            raise JobError(usage)
        mask = 0
        for name in filter(None, part["buttons"].split("+")):
            if name not in buttons:
                known = ", ".join(buttons)
                raise JobError(f"--move: no button is named {quoted(name)}; use {known}")
            mask |= 1 << buttons.index(name)
        masks += [mask] * int(part["frames"])
    return ScriptedMove(masks, int(move["weight"] or 1))


def uniform_picks(dice: Dice, count: int) -> list[int]:
    fraction = dice.fraction
    return [int(fraction() * PICK_LIMIT) for _ in range(count)]


def sticky_masks(
    dice: Dice, count: int, mask: int, buttons: int, moves: Sequence[ScriptedMove]
) -> list[int]:
    """Masks that follow on from `mask`, as a player holds a button for many frames."""
    low, high = FLIP_CHANCES
    chance = low + (high - low) * dice.fraction()
    sources = [None, *moves]
    weights = [STRETCH_WEIGHT, *(move.weight for move in moves)]
    masks: list[int] = []
    while len(masks) < count:
        [move] = dice.weighted(sources, weights)
        if move:
            masks += move.masks
            mask = masks[-1]
            continue
        for _ in range(1 + dice.below(STRETCH_FRAMES)):
            for bit in range(buttons):
                if dice.fraction() < chance:
                    mask ^= 1 << bit
            masks.append(mask)
    return masks[:count]
