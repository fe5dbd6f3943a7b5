"""Playing runs of any length with the `execute` op, in requests sized to the engine's speed."""

import time
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice

import msgspec

from ..errors import JobError
from ..inputs.space import InputSpace
from ..model.findings import Finding
from ..model.outcomes import Piece
from ..model.runs import Mode, Run
from ..text import counted
from .batches import asked_too_much, resize
from .client import EngineClient, EngineFailure
from .instructions import Script
from .interruptions import script_for
from .replies import Executed
from .transport import REPLY_TOO_LONG


def stream(
    client: EngineClient, runs: Sequence[Run], mode: Mode, inputs: InputSpace
) -> Iterator[Sequence[Piece]]:
    """The pieces that each request gives, up to and including the engine's first failure.

    A request holds either whole runs, or a part of one. So a timeout applies to progress.
    """
    waiting = (script_for(run, mode, inputs) for run in runs)
    script = next(waiting, None)
    while script:
        size = client.batch_sizes.get(mode, 1)
        batch, following = [(script, min(size, script.steps_at_once))], None
        if not script.steps_read and script.shares_requests:
            room = size - script.steps_left
            while room > 0 and (following := next(waiting, None)) and following.steps_left <= room:
                batch.append((following, following.steps_left))
                room, following = room - following.steps_left, None
        try:
            if script.steps_read and client.playing is not script:
                _catch_up(client, script)
            yield _execute(client, batch)
        except EngineFailure as failure:
            for pieces in _step_by_step(client, batch, failure.finding):
                yield pieces
                if isinstance(pieces[-1], Finding):
                    return
        if script.finished:
            script = following or next(waiting, None)


def _execute(client: EngineClient, batch: Sequence[tuple[Script, int]]) -> list[Piece]:
    batch[0][0].prepare(client)
    started, received = time.monotonic(), client.bytes_received
    # The id follows from the request, so that engines that spell alike send the very same reply.
    encoded = msgspec.json.encode(
        [i for script, steps in batch for i in script.instructions(steps)]
    )
    request = {"id": zlib.crc32(encoded) >> 1, "op": "execute"}
    if batch[0][0].mode.marks:
        request["marks"] = True
    answers = client.ask({**request, "instructions": msgspec.Raw(encoded)}, Executed).answers
    client.playing = batch[-1][0]
    if len(answers) != (due := sum(script.answers_due(steps) for script, steps in batch)):
        message = f"gave {counted(len(answers), 'answer')} where {due:,} are due"
        raise client.failure("protocol", message, "execute.answers")
    # By the steps that were played, since those after a game's end cost nothing.
    asked = sum(steps for _, steps in batch)
    played = asked - answers.count(None) * asked // max(1, due)
    resize(client, batch[0][0].mode, max(1, played), started, received, asked)
    unread = iter(answers)
    try:
        return [script.read([*islice(unread, script.answers_due(n))]) for script, n in batch]
    except ValueError as error:
        raise client.failure("protocol", str(error), "execute.stop") from None


def _catch_up(client: EngineClient, script: Script) -> None:
    """Bring the engine back to where the script is, after a restart or another run."""
    again = script_for(script.run, script.mode, script.inputs)
    while not again.finished and (behind := script.steps_read - again.steps_read):
        size = client.batch_sizes.get(script.mode, 1)
        _execute(client, [(again, min(behind, size, again.steps_at_once))])
    client.playing = script


def _step_by_step(
    client: EngineClient, batch: Sequence[tuple[Script, int]], failure: Finding
) -> Iterator[Sequence[Piece]]:
    """Play a failed request again, to find the step to blame, or that it only asked too much."""
    [(script, steps), *others] = batch
    if failure.rule in ("execute.answers", "execute.stop") or (steps == 1 and not others):
        yield [_at_its_step(client, script, failure)]
        return
    started, received, pieces = time.monotonic(), client.bytes_received, list[Piece]()
    try:
        _catch_up(client, script)
        for script, steps in batch:
            end = script.steps_read + steps
            while not script.finished and script.steps_read < end:
                if pieces:
                    yield pieces
                pieces = _execute(client, [(script, 1)])
    except EngineFailure as again:
        yield [_at_its_step(client, script, again.finding)]
        return
    client.batch_sizes[script.mode] = 1
    if not asked_too_much(client, failure, started, received):
        message = f"{failure.message}; it does not fail when the same steps are played again"
        pieces = [failure.but(message=message)]
    yield pieces


def _at_its_step(client: EngineClient, script: Script, failure: Finding) -> Finding:
    if failure.message == REPLY_TOO_LONG:
        raise JobError(
            f"{client.spec.name}: one step of it passes the limit of 64 MiB for a reply; report"
            " less, such as a checksum in place of data that never changes"
        )
    choice = script.next_choice()
    return failure.but(
        step=script.steps_read, choices=script.taken if choice is None else [*script.taken, choice]
    )
