"""Checking engines against recorded rows."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from ..engines.failure import EngineFailure
from ..engines.session import Session
from ..findings import Finding
from ..panel.panel import Expected, Panel
from ..panel.tally import Tally
from ..progress import progress
from ..runs import EVERY_STEP, Mode
from .file import GoldenFile
from .rows import Row, to_result, to_run
from .sampler import Sampler, pieces, wrong_path

SOURCE = "the golden file"
CHUNK_STEPS = 20_000


def verify_rows(
    panel: Panel, rows: Iterable[Row], total: int, mode: Mode = EVERY_STEP
) -> dict[str, Tally]:
    """Each engine's tally. One engine's failures do not stop the others."""
    tallies = {name: Tally() for name in panel.names}
    threads = ThreadPoolExecutor(len(tallies))
    try:
        with progress(panel.program.name, total) as advance:
            for chunk in _chunks(rows):
                runs, numbers = [to_run(row) for row in chunk], [row.i for row in chunk]
                expected = Expected(SOURCE, [to_result(row) for row in chunk])
                for future in [
                    threads.submit(tally.judge, panel.only([name]), runs, mode, numbers, expected)
                    for name, tally in tallies.items()
                ]:
                    future.result()
                advance(len(chunk))
    finally:
        threads.shutdown(wait=False)
    return tallies


def verify_sample(session: Session, golden: GoldenFile) -> Finding | None:
    """Whether the engine's own `sample` op walks the recorded paths."""
    sampling = golden.header.sampling
    sampler, rows = Sampler(sampling), golden.rows()
    for numbers in pieces(sampling, golden.header.rows):
        expected = [row.choices for row in islice(rows, len(numbers))]
        try:
            actual = sampler.take(session, len(numbers))
        except EngineFailure as failure:
            return failure.finding
        if finding := wrong_path(session.spec.name, SOURCE, numbers, expected, actual):
            return finding.but(rule=f"strategy.{sampling.strategy}")
    return None


def _chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    chunk: list[Row] = []
    steps = 0
    for row in rows:
        chunk.append(row)
        steps += len(row.changes)
        if steps >= CHUNK_STEPS:
            yield chunk
            chunk, steps = [], 0
    if chunk:
        yield chunk
