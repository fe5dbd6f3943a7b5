"""Some of the runs that failed in one way, kept as further evidence."""

from collections.abc import Iterable, Iterator

from msgspec import msgpack

from ..model import Failure, Run

# About 1,000 runs of 200 steps.
MAX_BYTES = 650_000
MAX_RUNS = 1_000

NumberedRun = tuple[int | None, Run]

_decode = msgpack.Decoder(NumberedRun).decode


class FailingRuns:
    """The first to arrive, packed."""

    def __init__(self) -> None:
        self.packed: list[bytes] = []
        self._size = 0

    def add(self, failure: Failure) -> None:
        if failure.finding.kind == "mismatch" and not failure.condition and not self._full:
            own = failure.finding.run, failure.uncut or failure.run
            self._extend(failure.failing_runs or [msgpack.encode(own)])

    @property
    def _full(self) -> bool:
        return self._size >= MAX_BYTES or len(self.packed) >= MAX_RUNS

    def _extend(self, runs: Iterable[bytes]) -> None:
        for packed in runs:
            if not self._full:
                self.packed.append(packed)
                self._size += len(packed)


def failing_runs(failure: Failure) -> Iterator[NumberedRun]:
    """The runs that were kept for a failure of the totals, each whole and with its number."""
    return map(_decode, failure.failing_runs)
