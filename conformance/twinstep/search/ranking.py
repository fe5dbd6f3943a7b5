"""The population with a score: the best path to each position."""

import difflib
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from ..errors import JobError
from ..inputs.rng import Rng
from ..model.runs import MAX_SAFE_INTEGER, Result, Step
from ..state import FieldPath
from ..text import clipped, quoted
from .population import (
    RunPrefix,
    Start,
    least_tried,
    number_in,
    path_to,
    place_of,
    with_next_choices,
)

LENGTH = "@steps"
SHARPNESS = 5
MAX_POSITIONS = 2_000


@dataclass(frozen=True)
class Tier:
    name: str
    sign: int
    """The sign is -1 where less is better, and otherwise 1."""

    def __str__(self) -> str:
        return f"-{self.name}" if self.sign < 0 else self.name


def parse_tiers(texts: Sequence[str]) -> list[Tier]:
    names = [name.strip() for text in texts for name in text.split(",")]
    if any(name in ("", "-") for name in names):
        raise JobError(f"--score has an empty name; write, for example, level,x,-{LENGTH}")
    return [Tier(name.removeprefix("-"), -1 if name.startswith("-") else 1) for name in names]


class Ranking:
    """Paths ranked by a tuple of tiers, so no amount of a lower tier makes up for a higher one."""

    def __init__(self, tiers: Sequence[Tier], selection: str) -> None:
        self._tiers = tiers
        self._selection = selection
        self._best: dict[Hashable, RunPrefix] = {}
        self._unseen = [tier.name for tier in tiers if tier.name != LENGTH]
        self._variables: set[str] = set()

    def add(self, seed: int, result: Result, lengths: range) -> None:
        """Split the run at every position, which takes in the prefix up to its best score."""
        if self._unseen:
            self._variables.update(*(step.state.flat() for step in result.steps))
            self._unseen = [name for name in self._unseen if name not in self._variables]
        for length in lengths:
            step = result.steps[length]
            score = tuple(tier.sign * _value(tier, step, length) for tier in self._tiers)
            position = (self._position(step, score), result.ending_at(length))
            rival = self._best.get(position)
            if rival is None or (score, -length) > _sort_key(rival):
                path = path_to(seed, result, length)
                path.score = score
                self._best[position] = path

    def clean(self) -> None:
        ranked = sorted(self._best.items(), key=lambda item: _sort_key(item[1]), reverse=True)
        self._best = dict(ranked[:MAX_POSITIONS])

    def select(self, rng: Rng, count: int) -> list[Start]:
        paths = self.paths()
        if not paths:
            return []
        if self._selection == "best" or len(paths) == 1:
            return [Start(paths[0])] * count
        if self._selection == "uniform":
            return [Start(paths[rng.below(len(paths))]) for _ in range(count)]
        rest = [math.exp(SHARPNESS * score) for score in _normalised(paths)[1:]]
        # Resuming near the end never mends an early choice, so where choices are listed, a new
        # path is carried onwards too.
        due = least_tried((path for path in paths if path.offered and not path.selections), 1)
        drawn = rng.weighted(paths, [math.fsum(rest), *rest], count - len(due))
        return [*map(Start, drawn), *(with_next_choices(rng, path, whole=True) for path in due)]

    def paths(self) -> list[RunPrefix]:
        return sorted(self._best.values(), key=_sort_key, reverse=True)

    def check_names(self, program: str | None) -> None:
        """Raise JobError for a tier that no step has had.

        An engine may leave out a variable while it is 0. So early on, a name is given the benefit
        of the doubt if the `program` has its last word and no other variable ends in it.
        """
        for name in self._unseen if self._variables or self._best else ():
            word = FieldPath(name).last_key
            alike = sorted(known for known in self._variables if FieldPath(known).last_key == name)
            if program is not None and word in program and not alike:
                continue
            known = sorted(self._variables)
            alike = alike or difflib.get_close_matches(name, known, 1)
            hint = f"did you mean {alike[0]}?" if alike else f"they have {', '.join(known)}"
            hint = clipped(hint) if known else "they have no variables"
            raise JobError(f"--score: no run has a variable named {quoted(name)}; {hint}")

    def _position(self, step: Step, score: tuple[float, ...]) -> Hashable:
        if step.at is not None or step.offered:
            return place_of(step)
        pairs = zip(self._tiers, score, strict=True)
        return tuple(value for tier, value in pairs if tier.name != LENGTH)


def _value(tier: Tier, step: Step, length: int) -> float:
    if tier.name == LENGTH:
        return length
    value = step.state.flat().get(tier.name, 0)
    number = number_in(value)
    if number is None:
        raise JobError(f"--score: {tier.name} holds {clipped(quoted(value))}, which is no number")
    return number


def _sort_key(path: RunPrefix) -> tuple[tuple[float, ...], int]:
    return path.score, -path.length


def _normalised(paths: Sequence[RunPrefix]) -> list[float]:
    """Turn each score into a number from 0 to 1, with a tier as one digit of it."""
    totals = [0.0] * len(paths)
    for tier in reversed(list(zip(*(path.score for path in paths), strict=True))):
        digits = [max(-MAX_SAFE_INTEGER, min(value, MAX_SAFE_INTEGER)) for value in tier]
        low = min(digits)
        base = max(digits) - low + 1
        totals = [(digit - low + total) / base for digit, total in zip(digits, totals, strict=True)]
    low, high = min(totals), max(totals)
    return [(total - low) / (high - low or 1) for total in totals]
