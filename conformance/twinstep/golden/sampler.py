"""Choosing a golden file's runs."""

from collections.abc import Iterator
from itertools import zip_longest

from ..engines.replies import Sampled
from ..engines.session import Session
from ..findings import Finding
from .rows import Sampling

MAX_PIECE_PATHS = 1_000
PIECE_MOVES = 200_000
# `cover` remembers its edges for one request only, so its sample cannot be taken in pieces.
MAX_COVER_PATHS = 10_000


class Sampler:
    """One engine's sample, taken in pieces through `next_seed`."""

    def __init__(self, sampling: Sampling) -> None:
        self._sampling = sampling
        self._seed = sampling.seed

    def take(self, session: Session, count: int) -> list[list[str]]:
        request = {
            "op": "sample",
            "strategy": self._sampling.strategy,
            "count": count,
            "seed": self._seed,
            "max_steps": self._sampling.max_steps,
        }
        reply = session.ask(request, Sampled)
        if len(reply.runs) != count or not reply.next_seed:
            message = f"gave {len(reply.runs):,} paths for a count of {count:,}, or no next_seed"
            raise session.process().failure("protocol", message, "sample.next-seed")
        self._seed = reply.next_seed
        return reply.runs


def pieces(sampling: Sampling, total: int) -> Iterator[range]:
    size = max(1, min(MAX_PIECE_PATHS, PIECE_MOVES // sampling.max_steps))
    if sampling.strategy == "cover":
        size = total
    return (range(start, min(start + size, total)) for start in range(0, total, size))


def wrong_path(
    engine: str, reference: str, numbers: range, expected: list[list[str]], actual: list[list[str]]
) -> Finding | None:
    """The first path of a piece that differs."""
    for number, ours, theirs in zip(numbers, expected, actual, strict=True):
        if ours != theirs:
            step = next(n for n, (a, b) in enumerate(zip_longest(ours, theirs)) if a != b)
            return Finding(
                engine=engine,
                kind="mismatch",
                message=f"samples another path than {reference}",
                reference=reference,
                run=number,
                step=step + 1,
                field="choices",
                expected=ours[: step + 1],
                actual=theirs[: step + 1],
            )
    return None
