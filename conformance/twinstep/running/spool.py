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
from ..model.runs import Result, Run, Step, packed_size

IN_MEMORY_BYTES = 4 * 2**20
# A step costs this much however small its state is, so that one budget bounds steps and bytes.
STEP_BYTES = 400
BYTES_PER_FLAT_VALUE = 40


@dataclass(frozen=True)
class SpooledRun:
    """The pieces of one run, which can be read any number of times."""

    file: IO[bytes]
    offsets: list[int]

    def __iter__(self) -> Iterator[Piece]:
        for offset in self.offsets:
            self.file.seek(offset)
            yield pickle.load(self.file)


class Spool:
    """Runs and their answers. Large ones go to disk."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.runs: list[Run] = []
        self.results: list[SpooledRun] = []
        self.steps = self.cost = 0
        self.limit = math.inf
        """Once `cost` passes this, no run is added, and one that comes in parts is cut short."""

    def add(self, runs: Sequence[Run], pieces: Iterable[Piece]) -> Finding | None:
        """Keep the runs up to the engine's first failure, and give that failure."""
        waiting, offsets, first = iter(runs), list[int](), self.steps
        for piece in pieces:
            if isinstance(piece, Finding):
                return piece
            within = self._within_limit(piece)
            offsets.append(self._file.seek(0, 2))
            pickle.dump(within, self._file)
            if not isinstance(within, Part):
                run = next(waiting)
                self.runs.append(run if within is piece else run.prefix(self.steps - first - 1))
                self.results.append(SpooledRun(self._file, offsets))
                offsets, first = [], self.steps
                if self.cost > self.limit:
                    break
        return None

    def _within_limit(self, piece: Part | Result) -> Part | Result:
        """Step by step, so that the cut does not depend on where the parts happen to end."""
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
def open_spool() -> Iterator[Spool]:
    with tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES) as file:
        yield Spool(file)
