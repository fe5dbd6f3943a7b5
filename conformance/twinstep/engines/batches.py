"""Playing any number of runs with the `play` op, in requests sized to the engine's speed."""

import time
import zlib
from collections.abc import Iterator, Sequence

import msgspec

from ..errors import JobError
from ..model import Answer, Finding, Mode, Result, Run
from ..text import counted
from .client import EngineClient, EngineFailure
from .replies import Played, PlayedGame
from .transport import MAX_REPLY, REPLY_TOO_LONG

TARGET_SECONDS = 0.25
# A whole reply fits in a pipe, so that an engine never waits for the harness to read it.
TARGET_BYTES = 0.9 * 2**20
MAX_GROWTH = 8


def play_in_batches(
    client: EngineClient, runs: Sequence[Run], mode: Mode
) -> Iterator[Sequence[Answer]]:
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
            if answers[-1].message == REPLY_TOO_LONG:
                raise JobError(
                    f"{client.spec.name}: one run passes the limit of 64 MiB for a reply, since"
                    " this engine has only the op `play`, which sends a run whole. Upgrade its kit"
                    " with `twinstep kit`, or implement `execute`; or else lower --max-steps"
                )
            yield answers
            return
        resize(client, mode, len(batch), started, received, asked=len(batch))
        done += len(batch)
        yield answers


def resize(
    client: EngineClient, mode: Mode, done: int, started: float, received: int, asked: int
) -> None:
    """Set the size of the next request, from the time and bytes that `done` runs or steps took."""
    room = min(
        min(TARGET_SECONDS, client.timeout / 10) / (time.monotonic() - started + 1e-9),
        TARGET_BYTES / (client.bytes_received - received),
    )
    # A power of two, so that engines of about one speed get the same requests.
    fitting = 1 << max(0, int(min(room * done, MAX_GROWTH * asked)).bit_length() - 1)
    # A short request is mostly overhead, so only one that overran may lower the size.
    size = client.batch_sizes.get(mode, 1)
    client.batch_sizes[mode] = fitting if room < 1 else max(size, fitting)


def asked_too_much(client: EngineClient, failure: Finding, started: float, received: int) -> bool:
    """Whether a request that has since been answered in pieces failed for its size alone."""
    if failure.kind == "timeout":
        return time.monotonic() - started > client.timeout / 2
    return failure.kind == "protocol" and client.bytes_received - received > MAX_REPLY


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
    """Play each run alone. Bisection would wait out a hang again at each level."""
    answers: list[Answer] = []
    try:
        client.transport()
        started, received = time.monotonic(), client.bytes_received
        for run in runs:
            answers += _request(client, [run], mode)
    except EngineFailure as again:
        return [*answers, again.finding]
    if asked_too_much(client, failure, started, received):
        return answers
    context = f"; the request held {len(runs):,} runs, and none of them fails on its own"
    raise EngineFailure(failure.but(message=failure.message + context))


def _request(client: EngineClient, runs: Sequence[Run], mode: Mode) -> list[Result]:
    # The id follows from the runs, so that engines that spell alike send the very same reply.
    encoded = msgspec.json.encode(runs)
    if "wide_seeds" in client.hello.features:
        sent = [msgspec.to_builtins(run) | {"seed": run.sent_seed()} for run in runs]
        encoded = msgspec.json.encode(sent)
    request = {"id": zlib.crc32(encoded) >> 1, "op": "play", "steps": mode.every_step}
    saving = {"save_restore": True} if mode.save_restore else {}
    kind = Played if client.hello.family == "story/1" else PlayedGame
    results = client.ask({**request, "runs": msgspec.Raw(encoded), **saving}, kind).runs
    if len(results) != len(runs):
        message = f"gave {counted(len(results), 'result')} for {counted(len(runs), 'run')}"
        raise client.failure("protocol", message, "play.results")
    return results
