"""An engine's own answers, kept for comparing with what it gives later."""

import math
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from ..model.findings import Finding
from ..model.outcomes import Part, Piece
from ..model.runs import EVERY_STEP, Mode, Result, Run, Step, packed_size

IN_MEMORY_BYTES = 4 * 2**20
# A step costs this much however small its state is, so that one budget bounds steps and bytes.
STEP_BYTES = 400
BYTES_PER_FLAT_VALUE = 40


@dataclass(frozen=True)
class PlainRun:
    """One run of a baseline. Iterating gives its pieces, any number of times."""

    run: Run
    choices: list[str]
    """The choices that the run took."""
    file: IO[bytes]
    offsets: list[int]

    def __iter__(self) -> Iterator[Piece]:
        for offset in self.offsets:
            self.file.seek(offset)
            yield pickle.load(self.file)


class Baseline:
    """Runs and the answers of their plain play. Large ones go to disk."""

    def __init__(self, file: IO[bytes], mode: Mode) -> None:
        self._file, self.mode = file, mode
        self.runs: list[PlainRun] = []
        self.steps = self.cost = 0
        self.limit = math.inf
        """Once `cost` passes this, no run is added, and one that comes in parts is cut short."""

    def add(self, runs: Sequence[Run], pieces: Iterable[Piece]) -> Finding | None:
        """Keep the runs up to the engine's first failure, and give that failure."""
        waiting, offsets, choices = iter(runs), list[int](), list[str]()
        for piece in pieces:
            if isinstance(piece, Finding):
                return piece
            within = self._within_limit(piece)
            offsets.append(self._file.seek(0, 2))
            pickle.dump(within, self._file)
            choices += within.choices
            if not isinstance(within, Part):
                run = next(waiting)
                run = run if within is piece else run.prefix(len(choices))
                self.runs.append(PlainRun(run, choices, self._file, offsets))
                offsets, choices = [], []
                if self.cost > self.limit:
                    break
        return None

    def _within_limit(self, piece: Part | Result) -> Part | Result:
        """Count step by step, so that the cut does not depend on where the parts happen to end."""
        for count, step in enumerate(piece.steps, 1):
            self.steps += 1
            self.cost += _cost(step)
            left_out = len(piece.steps) - count
            goes_on = left_out or isinstance(piece, Part)
            if self.cost > self.limit and goes_on and packed_size([step]):
                return Result(piece.steps[:count], piece.choices[: len(piece.choices) - left_out])
        return piece


def _cost(step: Step) -> int:
    return STEP_BYTES + (packed_size([step]) or BYTES_PER_FLAT_VALUE * step.state.estimated_size())


@contextmanager
def open_baseline(mode: Mode = EVERY_STEP) -> Iterator[Baseline]:
    with tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES) as file:
        yield Baseline(file, mode)
