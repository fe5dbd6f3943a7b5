"""An engine's own answers, kept for comparing with what it gives later."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from ..model.findings import Finding
from ..model.outcomes import Part, Piece

IN_MEMORY_BYTES = 4 * 2**20


@dataclass(frozen=True)
class SpooledRun:
    """The pieces of one run, which can be read any number of times."""

    file: IO[bytes]
    offsets: list[int]

    def __iter__(self) -> Iterator[Piece]:
        for offset in self.offsets:
            self.file.seek(offset)
            yield pickle.load(self.file)


@contextmanager
def spooled(pieces: Iterable[Piece]) -> Iterator[tuple[list[SpooledRun], Finding | None]]:
    """The runs up to the engine's first failure, and that failure. Large runs go to disk."""
    with tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES) as file:
        runs, offsets, failure = [], [], None
        for piece in pieces:
            if isinstance(piece, Finding):
                failure = piece
                break
            offsets.append(file.tell())
            pickle.dump(piece, file)
            if not isinstance(piece, Part):
                runs.append(SpooledRun(file, offsets))
                offsets = []
        yield runs, failure
