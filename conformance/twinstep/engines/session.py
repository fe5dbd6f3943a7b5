"""A conversation with one engine, which outlives the processes that fail during it."""

import time
from threading import Lock
from types import TracebackType
from typing import Any, Self, TypeVar

import msgspec

from ..errors import JobError
from ..findings import Cause, Identity
from ..text import clipped, command_line, quoted
from .failure import EngineFailure
from .process import Process
from .replies import Hello, Reply, decode
from .spec import EngineSpec

DEFAULT_TIMEOUT = 10.0
# A large program gets the timeout again for each so many characters.
LOADED_PER_TIMEOUT = 8_000_000
NOT_FLUSHED = Cause(
    "not-flushed",
    "protocol.flush",
    "replies are not flushed; the reply arrives as soon as the engine's input is closed.",
    "read one line at a time, and flush standard output after each reply.",
)

R = TypeVar("R", bound=Reply)


class Session:
    """After a failure, the next request starts a new process and loads the program again.

    Each restart is thus paid for by a request, and callers bound how many failures they accept.
    """

    hello: Hello

    def __init__(self, spec: EngineSpec, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.spec = spec
        self.timeout = timeout
        self.bytes_received = 0
        self._process: Process | None = None
        self._program: str | None = None
        self._next_id = 1
        self._cancelled = False
        self._lock = Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.stop()

    def start(self) -> None:
        """Shake hands. An engine that dies first is a JobError, as it does not start."""
        try:
            self._spawn()
        except EngineFailure as failure:
            finding = failure.finding
            if finding.kind == "crash" and failure.code is None:
                command = command_line(self.spec.command)
                summary = f"{self.spec.name}: `{command}` does not start: it {finding.message}"
                raise JobError(f"{summary}\n{finding.stderr or ''}".rstrip()) from None
            if finding.kind == "timeout" and self._replies_once_input_ends():
                finding = finding.caused_by(NOT_FLUSHED)
            raise EngineFailure(finding.but(rule=finding.rule or "protocol.hello")) from None

    def identity(self) -> Identity:
        name, command = self.spec.name, list(self.spec.command)
        if not hasattr(self, "hello"):
            return Identity(name, command)
        said = self.hello
        return Identity(
            name, command, said.name, said.version, said.family, said.ops, said.features
        )

    def load(self, program: str) -> None:
        self._program = None
        self.ask({"op": "load", "program": program}, Reply)
        self._program = program

    def ask(self, request: dict[str, Any], kind: type[R]) -> R:
        """A request that must not be answered with an error."""
        reply = self.request(request, kind)
        if reply.error is None:
            return reply
        code, op = reply.error.code, request["op"]
        message = (
            f"answered {op} with the error {quoted(code)}: {clipped(reply.error.message, 600)}"
        )
        finding = self.process().failure("crash", message).finding
        if code == "unknown_op":
            finding = finding.but(kind="unimplemented", message=f"does not implement the op {op}")
        raise EngineFailure(finding, code)

    def request(self, request: dict[str, Any], kind: type[R], line_end: bytes = b"\n") -> R:
        process = self.process()
        request = {"id": self._next_id, **request}
        self._next_id += 1
        try:
            timeout = self.timeout * (1 + len(request.get("program", "")) // LOADED_PER_TIMEOUT)
            line = process.exchange(msgspec.json.encode(request) + line_end, timeout)
            self.bytes_received += len(line)
            return _read_reply(process, request, line, kind)
        except EngineFailure:
            self.stop()
            raise

    def process(self) -> Process:
        if self._process is None:
            self._spawn()
        assert self._process is not None
        return self._process

    def stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process is not None:
            process.close()

    def cancel(self) -> None:
        """From any thread: end the request under way, and refuse all later ones."""
        with self._lock:
            self._cancelled = True
            if self._process is not None:
                self._process.kill()

    def _new_process(self) -> Process:
        with self._lock:
            if self._cancelled:
                raise JobError("interrupted")
            self._process = Process(self.spec)
            return self._process

    def _spawn(self) -> None:
        process = self._new_process()
        try:
            hello = self.ask({"op": "hello"}, Hello)
            if fault := _hello_fault(hello):
                raise process.failure("protocol", fault, "protocol.hello")
            self.hello = hello
            if self._program is not None:
                self.ask({"op": "load", "program": self._program}, Reply)
        except EngineFailure:
            self.stop()
            raise

    def _replies_once_input_ends(self) -> bool:
        """Tell an engine that holds its replies back from one that is slow or stuck."""
        process = self._new_process()
        try:
            started = time.monotonic()
            process.send(b'{"id":1,"op":"hello"}\n')
            _, output = process.finish(self.timeout)
            return b'"protocol"' in output and time.monotonic() - started < 0.8 * self.timeout
        finally:
            self.stop()


def _read_reply(process: Process, request: dict[str, Any], line: bytes, kind: type[R]) -> R:
    try:
        reply = decode(line, kind)
    except (ValueError, RecursionError) as error:
        shown = quoted(clipped(line[:800].decode(errors="replace")))
        if isinstance(error, msgspec.ValidationError) and line.lstrip().startswith(b"{"):
            rule = "protocol.id" if "field `id`" in str(error) else "protocol.types"
            message = f"its reply to {request['op']} has the wrong shape: {error}. It wrote {shown}"
            raise process.failure("protocol", message, rule) from None
        what = "UTF-8" if isinstance(error, UnicodeError) else "a JSON object"
        message = (
            f"wrote a line on standard output that is not {what}: {shown}."
            " A reply is one line; send debug text to standard error"
        )
        raise process.failure("protocol", message, "protocol.lines") from None
    if reply.id != request["id"]:
        message = f"answered request {request['id']} with the id {reply.id}"
        raise process.failure("protocol", message, "protocol.id")
    return reply


def _hello_fault(hello: Hello) -> str | None:
    if hello.protocol != 1:
        return f'its hello must give "protocol":1, not {quoted(hello.protocol)}'
    if not hello.name or not hello.family:
        return "its hello must give a name and a family"
    if "masks" in hello.features and not 1 <= len(hello.buttons) <= 16:
        return "its hello lists the feature masks, and so must give 1 to 16 buttons"
    return None
