"""The cases in `golden/cases`: one request each, with its expected reply."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import replace

from ....engines.batches import play_together
from ....engines.client import EngineClient, EngineFailure
from ....engines.pool import EnginePool
from ....engines.replies import Error, Played, Reply
from ....errors import JobError
from ....files import read_text
from ....model import Finding, Mode, Run
from ....resources import GOLDEN
from ....suite.case import Attempt, Case
from ....text import clipped
from ..diagnosis.diagnose import Evidence
from ..replies import REPLY_TYPES, Draws
from .rungs import RUNGS
from .verdicts import wrong_reply

IN_THE_HARNESS = ("handshake", "repeatability", "sizes")


class Entry(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    rules: Annotated[list[str], msgspec.Meta(min_length=1)]
    catches: str
    request: dict[str, Any]
    reply: dict[str, Any]
    advisory: bool = False
    story: msgspec.Raw = msgspec.Raw()
    program: str | None = None
    file: str | None = None
    before: list[dict[str, Any]] = []
    between: list[dict[str, Any]] = []
    skip: int = 0


class _File(msgspec.Struct, forbid_unknown_fields=True):
    twinstep_cases: Literal[1]
    rung: str
    cases: Annotated[list[Entry], msgspec.Meta(min_length=1)]


@dataclass(frozen=True)
class Exchange:
    entry: Entry
    program: str | None
    expected: Reply
    loaded: bool = False
    """Whether the engine has the program already, from the exchange before."""

    @property
    def op(self) -> str:
        return str(self.entry.request["op"])

    def case(self) -> Case:
        entry = self.entry
        needs = [request["op"] for request in (*entry.before, *entry.between, entry.request)]
        if self.program is not None and self.op != "validate":
            needs.insert(0, "load")
        if entry.request.get("save_restore"):
            needs.append("save_restore")
        rules = tuple(entry.rules)
        return Case(entry.name, rules, entry.catches, self.attempt, tuple(needs), entry.advisory)

    def attempt(self, pool: EnginePool) -> Attempt:
        client = pool.client
        try:
            actual = self.ask(client)
        except EngineFailure as failure:
            crash = self._narrowed(pool, failure)
            return Attempt(crash.but(detail=self._detail(in_load=crash.field == "load")))
        finding = self.judge(client.spec.name, self.expected, actual)
        evidence = Evidence(self.program, self.entry.request, self.expected, actual)
        return Attempt(
            finding and finding.but(detail=self._detail(), stderr=client.log()), evidence
        )

    def ask(self, client: EngineClient) -> Reply:
        """The engine's reply, with nothing left in it that is not compared."""
        for request in self.entry.before:
            client.request(request, Reply)
        request = self.entry.request
        if self.op == "validate":
            request = {**request, "program": self.program}
        elif self.program is not None and not self.loaded:
            try:
                client.load(self.program)
            except EngineFailure as failure:
                raise EngineFailure(failure.finding.but(field="load"), failure.code) from None
        for earlier in self.entry.between:
            client.request(earlier, Reply)
        try:
            reply = client.ask(request, REPLY_TYPES[self.op])
        except EngineFailure as failure:
            # Any other error is the engine's own, and a crash is never a correct refusal.
            if self.op != "validate" or failure.code != "invalid_story":
                raise
            return Reply(id=0, error=Error(failure.code))
        if isinstance(reply, Draws):
            reply = replace(reply, draws=reply.draws[self.entry.skip :])
        return replace(reply, id=0)

    def ask_backwards(self, client: EngineClient) -> Reply:
        """The same reply, with a `play` request's runs sent last to first."""
        request = self.entry.request
        if self.op != "play":
            return self.ask(client)
        entry = replace(self.entry, request={**request, "runs": request["runs"][::-1]})
        reply = Exchange(entry, self.program, self.expected).ask(client)
        assert isinstance(reply, Played)
        return replace(reply, runs=reply.runs[::-1])

    def judge(self, engine: str, expected: Reply, actual: Reply) -> Finding | None:
        return wrong_reply(engine, self.entry.request, expected, actual, self.entry.skip)

    def _narrowed(self, pool: EnginePool, failure: EngineFailure) -> Finding:
        """Name the run behind a failure of the whole request."""
        request = self.entry.request
        runs = msgspec.convert(request.get("runs", []), list[Run])
        if failure.finding.kind != "crash" or not isinstance(self.expected, Played):
            return failure.finding
        mode = Mode(request["steps"], request.get("save_restore", False))
        try:
            pool.client.load(self.program or "")
        except EngineFailure as in_load:
            return in_load.finding.but(field="load")
        with suppress(EngineFailure):
            *results, last = play_together(pool.client, runs, mode)
            if isinstance(last, Finding):
                number = len(results)
                due, asked = self.expected.runs[number].choices, list(runs[number].choices)
                return last.but(run=number, choices=max(due, asked, key=len))
        return failure.finding

    def _detail(self, in_load: bool = False) -> str:
        lines = [f"request: {clipped(msgspec.json.encode(self.entry.request).decode(), 400)}"]
        if in_load:
            lines = ["request: load, with this story as its program"]
        if self.program is not None:
            story = self.entry.file or clipped(" ".join(self.program.split()), 1200)
            lines.append(f"story: {story}")
        return "\n".join(lines)


@cache
def exchanges() -> list[Exchange]:
    """Every rung's file must be there and hold cases, or the suite would pass on less."""
    return [e for rung in RUNGS if rung not in IN_THE_HARNESS for e in _read_rung(rung)]


def _read_rung(rung: str) -> Iterator[Exchange]:
    path = GOLDEN / "cases" / f"{rung}.json"
    try:
        for entry in msgspec.json.decode(read_text(path), type=_File).cases:
            if not entry.name.startswith(f"{rung}/"):
                raise JobError(f"{path}: the case {entry.name} is not named for its rung")
            expected = msgspec.convert({"id": 0, **entry.reply}, REPLY_TYPES[entry.request["op"]])
            program = read_text(GOLDEN / entry.file) if entry.file else entry.program
            yield Exchange(entry, bytes(entry.story).decode() or program, expected)
    except msgspec.DecodeError as error:
        raise JobError(f"{path}: {error}") from None
