"""Playing any number of runs on one session, in requests sized to the engine's speed."""

import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from ..findings import Finding
from ..runs import Mode, Result, Run
from ..text import counted
from .failure import EngineFailure
from .process import MAX_REPLY, PIPE_SIZE
from .replies import Played
from .session import Session

TARGET_SECONDS = 0.25
MAX_GROWTH = 8
TARGET_BYTES = 0.9 * PIPE_SIZE


@dataclass
class Results:
    """The results of the leading runs. If some are missing, `failure` is about the next run."""

    results: list[Result]
    failure: Finding | None = None
    narrowed: bool = True
    """False when the failure came only with several runs in one request."""


def _play_request(runs: Sequence[Run], mode: Mode) -> dict[str, Any]:
    # The id follows from the runs, so that engines that spell alike send the very same reply.
    encoded = msgspec.json.encode(runs)
    request = {"id": zlib.crc32(encoded) >> 1, "op": "play", "steps": mode.every_step}
    saving = {"save_restore": True} if mode.save_restore else {}
    return {**request, "runs": msgspec.Raw(encoded), **saving}


class Player:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._batch_sizes: dict[Mode, int] = {}

    def load(self, program: str) -> None:
        self._batch_sizes.clear()
        self.session.load(program)

    def play(self, runs: Sequence[Run], mode: Mode) -> Results:
        """Play until the engine fails. Finished results are kept."""
        results: list[Result] = []
        while len(results) < len(runs):
            size = self._batch_sizes.get(mode, 1)
            batch = runs[len(results) : len(results) + size]
            started, received = time.monotonic(), self.session.bytes_received
            part = self.play_together(batch, mode)
            results += part.results
            if part.failure:
                return Results(results, part.failure, part.narrowed)
            seconds = min(TARGET_SECONDS, self.session.timeout / 10)
            room = min(
                seconds / (time.monotonic() - started + 1e-9),
                TARGET_BYTES / (self.session.bytes_received - received),
            )
            fitting = int(min(room, MAX_GROWTH) * len(batch))
            # A short batch is mostly overhead, so only one that overran may lower the size.
            self._batch_sizes[mode] = max(1, fitting) if room < 1 else max(size, fitting)
        return Results(results)

    def play_together(self, runs: Sequence[Run], mode: Mode) -> Results:
        """Play in one request. If it fails, find the run to blame."""
        try:
            return Results(self._request(runs, mode))
        except EngineFailure as failure:
            if len(runs) == 1:
                return Results([], failure.finding)
            return self._one_by_one(runs, mode, failure.finding)

    def _one_by_one(self, runs: Sequence[Run], mode: Mode, failure: Finding) -> Results:
        # Not bisection, which would wait out a hang again at each level.
        results: list[Result] = []
        try:
            self.session.process()
            started, received = time.monotonic(), self.session.bytes_received
            for run in runs:
                results += self._request([run], mode)
        except EngineFailure as again:
            return Results(results, again.finding)
        slow = time.monotonic() - started > self.session.timeout / 2
        large = self.session.bytes_received - received > MAX_REPLY
        if (failure.kind == "timeout" and slow) or (failure.kind == "protocol" and large):
            return Results(results)  # The batch was too big, which is no fault of the engine.
        context = f"; the request held {len(runs):,} runs, and none of them fails on its own"
        return Results([], failure.but(message=failure.message + context), narrowed=False)

    def _request(self, runs: Sequence[Run], mode: Mode) -> list[Result]:
        results = self.session.ask(_play_request(runs, mode), Played).runs
        if len(results) != len(runs):
            message = f"gave {counted(len(results), 'result')} for {counted(len(runs), 'run')}"
            raise self.session.process().failure("protocol", message, "play.results")
        return results
