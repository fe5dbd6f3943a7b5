"""Some of the runs that failed in one way, kept as further evidence."""

from collections.abc import Iterable, Iterator

from msgspec import msgpack

from ..model import Failure, Run

# About 1,000 runs of 200 steps.
MAX_BYTES = 650_000
MAX_RUNS = 1_000

FailingRun = tuple[int | None, int, Run]
"""The number of a run, the step at which it fails, and the whole run."""

packed_run = msgpack.Encoder().encode
_decode = msgpack.Decoder(FailingRun).decode


class FailingRuns:
    """The first to arrive, packed."""

    def __init__(self) -> None:
        self.packed: list[bytes] = []
        self._size = 0

    def add(self, failure: Failure) -> None:
        if failure.finding.kind == "mismatch" and not failure.condition and not self._full:
            own = failure.finding.run, failure.finding.step or 0, failure.uncut or failure.run
            self._extend(failure.failing_runs or [packed_run(own)])

    @property
    def _full(self) -> bool:
        return self._size >= MAX_BYTES or len(self.packed) >= MAX_RUNS

    def _extend(self, runs: Iterable[bytes]) -> None:
        for packed in runs:
            if not self._full:
                self.packed.append(packed)
                self._size += len(packed)


def failing_runs(failure: Failure) -> Iterator[FailingRun]:
    """Give the runs that were kept for a failure of the totals."""
    return map(_decode, failure.failing_runs)
