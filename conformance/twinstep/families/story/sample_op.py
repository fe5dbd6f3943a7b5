"""The `sample` op, with which story engines choose runs themselves."""

from collections.abc import Iterable, Iterator
from itertools import islice

from ...engines.client import EngineClient, EngineFailure
from ...errors import JobError
from ...family import pieces
from ...formats.golden import GoldenFile
from ...formats.golden_rows import Sampling
from ...golden.check import SOURCE
from ...model import Aborted, Finding, Run
from ...running.runner import Runner
from ...text import shared_length
from .replies import Sampled

# The simplest first, so that a mistake which they share is reported for the simplest.
STRATEGIES = ("deterministic", "random", "greedy", "cover")
# `cover` remembers its edges for one request only, so its sample cannot be taken in pieces.
MAX_COVER_PATHS = 10_000


def ask_for_sample(client: EngineClient, sampling: Sampling, count: int, seed: int) -> Sampled:
    request = {"strategy": sampling.strategy, "count": count, "seed": seed}
    reply = client.ask({"op": "sample", **request, "max_steps": sampling.max_steps}, Sampled)
    if len(reply.runs) != count or not reply.next_seed:
        message = f"gave {len(reply.runs):,} paths for a count of {count:,}, or no next_seed"
        raise client.failure("protocol", message, "sample.next-seed")
    return reply


def agreed_samples(runner: Runner, sampling: Sampling, count: int) -> Iterator[list[Run]]:
    if sampling.strategy == "cover" and count > MAX_COVER_PATHS:
        raise JobError(f"a cover sample is limited to {MAX_COVER_PATHS:,} paths")
    names = runner.pool.names
    samples = {
        e.name: _sample_in_pieces(e.clients[0], sampling, count) for e in runner.pool.engines
    }
    for numbers in _pieces(sampling, count):
        try:
            paths = runner.pool.each(lambda client: next(samples[client.spec.name]))
        except EngineFailure as failure:
            raise Aborted([failure.finding]) from None
        for name, theirs in zip(names, paths, strict=True):
            if finding := wrong_path(name, names[0], numbers, paths[0], theirs):
                raise Aborted([finding.but(program=runner.program.name)])
        yield [Run(choices=choices) for choices in paths[0]]


def verify_sample(client: EngineClient, golden: GoldenFile) -> Finding | None:
    """Whether the engine's own `sample` op takes the recorded paths."""
    sampling, count, rows = golden.header.sampling, golden.header.rows, golden.rows()
    sample = _sample_in_pieces(client, sampling, count)
    try:
        for numbers, actual in zip(_pieces(sampling, count), sample, strict=True):
            expected = [row.choices for row in islice(rows, len(numbers))]
            if finding := wrong_path(client.spec.name, SOURCE, numbers, expected, actual):
                return finding.but(rule=f"strategy.{sampling.strategy}")
    except EngineFailure as failure:
        return failure.finding
    return None


def _pieces(sampling: Sampling, count: int) -> Iterable[range]:
    return [range(count)] if sampling.strategy == "cover" else pieces(sampling, count)


def _sample_in_pieces(
    client: EngineClient, sampling: Sampling, count: int
) -> Iterator[list[list[str]]]:
    seed = sampling.seed
    for numbers in _pieces(sampling, count):
        reply = ask_for_sample(client, sampling, len(numbers), seed)
        seed = reply.next_seed or seed
        yield reply.runs


def wrong_path(
    engine: str, reference: str, numbers: range, expected: list[list[str]], actual: list[list[str]]
) -> Finding | None:
    """Give a finding for the first path of a piece that differs, if any does."""
    if expected == actual:
        return None
    index = shared_length(expected, actual)
    step = shared_length(expected[index], actual[index]) + 1
    return Finding(
        engine=engine,
        kind="mismatch",
        message=f"samples another path than {reference}",
        reference=reference,
        run=numbers[index],
        step=step,
        field="choices",
        expected=expected[index][:step],
        actual=actual[index][:step],
    )
