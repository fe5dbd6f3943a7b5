"""Button masks: one number for each frame, with a bit for each button that is held."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from ..errors import JobError
from ..model import Mode, Result, Run, Step
from ..text import clipped, quoted, shown_choices
from .rng import Rng
from .space import InputSpace, Violation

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


@dataclass(frozen=True)
class ButtonMasks(InputSpace):
    buttons: Sequence[str]
    moves: Sequence[ScriptedMove] = ()

    listed = False
    explored_steps = 3_600
    backtrack = 30

    def draw(self, rng: Rng, choices: Sequence[str], count: int) -> list[int]:
        held = int(choices[-1]) if choices else 0
        return sticky_masks(rng, count, held, len(self.buttons), self.moves)

    def with_moves(self, moves: Sequence[str]) -> InputSpace:
        return ButtonMasks(self.buttons, [parse_move(move, self.buttons) for move in moves])

    def moves_of(self, run: Run) -> list[str | int]:
        names = _mask_names(len(self.buttons))
        for index, choice in enumerate(run.choices):
            if choice not in names:
                return [*run.choices[:index]]
        return [*run.choices, *(sys.intern(str(pick % len(names))) for pick in run.picks)]

    def recorded_choice(self, value: object, as_text: bool) -> str:
        masks = _mask_names(len(self.buttons))
        if (choice := str(value).removesuffix(".0")) not in masks:
            raise ValueError(
                f"a mask of the buttons {', '.join(self.buttons)} is a whole number from 0 to"
                f" {len(masks) - 1}, not {clipped(quoted(value))}"
            )
        return sys.intern(choice)

    def choice_for(self, pick: int, step: Step) -> str:
        return str(pick % 2 ** len(self.buttons))

    def check(self, run: Run, result: Result, mode: Mode) -> Violation | None:
        picked, masks = result.choices[len(run.choices) :], 2 ** len(self.buttons)
        if picked != [str(pick % masks) for pick in run.picks[: len(picked)]]:
            return "play.picks", "took other masks than its picks name"
        return None

    def is_simpler(self, choice: str, than: str, step: Step) -> bool:
        return int(choice) < int(than)

    def simplifiers(self, choices: Sequence[str]) -> list[Callable[[str], str]]:
        """Let go of every button, and then of each one."""
        bits = [1 << bit for bit in range(len(self.buttons))]
        return [partial(_released, buttons) for buttons in (sum(bits), *bits)]

    def worth_trying(self, result: Result, choices: Sequence[str]) -> Sequence[str]:
        return [] if result.ending else sorted({"0", *choices}, key=int)

    def kinds_of(self, choice: str) -> tuple[str, ...]:
        return self._held(choice) or ("no button",)

    def show(self, choices: Sequence[str]) -> str:
        return shown_choices(choices, {mask: self._names(mask) for mask in set(choices)})

    def _names(self, mask: str) -> str:
        if mask not in _mask_names(len(self.buttons)):
            return quoted(mask)
        return "+".join(self._held(mask)) or "(none)"

    def _held(self, mask: str) -> tuple[str, ...]:
        return tuple(name for bit, name in enumerate(self.buttons) if int(mask) >> bit & 1)


@cache
def _mask_names(buttons: int) -> frozenset[str]:
    return frozenset(map(str, range(2**buttons)))


def _released(buttons: int, choice: str) -> str:
    return str(int(choice) & ~buttons)


def parse_move(text: str, buttons: Sequence[str]) -> ScriptedMove:
    """Read `right:8,right+jump:12@3`: buttons held for some frames, in turn, and a weight."""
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


def sticky_masks(
    rng: Rng, count: int, mask: int, buttons: int, moves: Sequence[ScriptedMove]
) -> list[int]:
    """Draw masks that follow on from `mask`, as a player holds a button for many frames."""
    low, high = FLIP_CHANCES
    chance = low + (high - low) * rng.fraction()
    sources = [None, *moves]
    weights = [STRETCH_WEIGHT, *(move.weight for move in moves)]
    masks: list[int] = []
    while len(masks) < count:
        [move] = rng.weighted(sources, weights)
        if move:
            masks += move.masks
            mask = masks[-1]
            continue
        for _ in range(1 + rng.below(STRETCH_FRAMES)):
            for bit in range(buttons):
                if rng.fraction() < chance:
                    mask ^= 1 << bit
            masks.append(mask)
    return masks[:count]
