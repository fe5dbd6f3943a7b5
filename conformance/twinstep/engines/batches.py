"""Playing any number of runs on one client, in requests sized to the engine's speed."""

import time
import zlib
from collections.abc import Iterator, Sequence

import msgspec

from ..model import Answer, Finding, Mode, Result, Run
from ..text import counted
from .client import EngineClient, EngineFailure
from .replies import Played
from .transport import MAX_REPLY

TARGET_SECONDS = 0.25
# A whole reply fits in a pipe, so that an engine never waits for the harness to read it.
TARGET_BYTES = 0.9 * 2**20
MAX_GROWTH = 8


def play_in_batches(
    client: EngineClient, runs: Sequence[Run], mode: Mode
) -> Iterator[list[Answer]]:
    """The answers of each request, up to and including the engine's first failure."""
    done = 0
    while done < len(runs):
        size = client.batch_sizes.get(mode, 1)
        batch = runs[done : done + size]
        started, received = time.monotonic(), client.bytes_received
        try:
            answers = play_together(client, batch, mode)
        except EngineFailure as failure:
            answers = [failure.finding]
        if isinstance(answers[-1], Finding):
            yield answers
            return
        room = min(
            min(TARGET_SECONDS, client.timeout / 10) / (time.monotonic() - started + 1e-9),
            TARGET_BYTES / (client.bytes_received - received),
        )
        # A power of two, so that engines of about one speed get the same requests.
        fitting = 1 << max(0, int(min(room, MAX_GROWTH) * len(batch)).bit_length() - 1)
        # A short batch is mostly overhead, so only one that overran may lower the size.
        client.batch_sizes[mode] = fitting if room < 1 else max(size, fitting)
        done += len(batch)
        yield answers


def play_together(client: EngineClient, runs: Sequence[Run], mode: Mode) -> list[Answer]:
    """Play in one request. If that fails, the answers end with the failure of the run to blame.

    Raises EngineFailure if no run fails on its own.
    """
    try:
        return [*_request(client, runs, mode)]
    except EngineFailure as failure:
        if len(runs) == 1:
            return [failure.finding]
        return _one_by_one(client, runs, mode, failure.finding)


def _one_by_one(
    client: EngineClient, runs: Sequence[Run], mode: Mode, failure: Finding
) -> list[Answer]:
    # Not bisection, which would wait out a hang again at each level.
    answers: list[Answer] = []
    try:
        client.transport()
        started, received = time.monotonic(), client.bytes_received
        for run in runs:
            answers += _request(client, [run], mode)
    except EngineFailure as again:
        return [*answers, again.finding]
    slow = time.monotonic() - started > client.timeout / 2
    large = client.bytes_received - received > MAX_REPLY
    if (failure.kind == "timeout" and slow) or (failure.kind == "protocol" and large):
        return answers  # The batch was too big, which is no fault of the engine.
    context = f"; the request held {len(runs):,} runs, and none of them fails on its own"
    raise EngineFailure(failure.but(message=failure.message + context))


def _request(client: EngineClient, runs: Sequence[Run], mode: Mode) -> list[Result]:
    # The id follows from the runs, so that engines that spell alike send the very same reply.
    encoded = msgspec.json.encode(runs)
    request = {"id": zlib.crc32(encoded) >> 1, "op": "play", "steps": mode.every_step}
    saving = {"save_restore": True} if mode.save_restore else {}
    results = client.ask({**request, "runs": msgspec.Raw(encoded), **saving}, Played).runs
    if len(results) != len(runs):
        message = f"gave {counted(len(results), 'result')} for {counted(len(runs), 'run')}"
        raise client.failure("protocol", message, "play.results")
    return results
