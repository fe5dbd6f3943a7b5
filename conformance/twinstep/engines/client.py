"""A conversation with one engine, which outlives the processes that fail during it."""

import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any, TypeVar

import msgspec

from ..errors import JobError
from ..model import Cause, Finding, Identity, Kind, Mode
from ..text import clipped, command_line, quoted
from .environment import Secrets
from .lines import Lines
from .pipes import Pipes
from .replies import Hello, Reply, decode
from .spec import HOSTS, CannotRestart, EngineSpec
from .transport import Transport, TransportError

DEFAULT_TIMEOUT = 10.0
# A large program gets the timeout again for each so many characters.
LOADED_PER_TIMEOUT = 8_000_000
NOT_FLUSHED = Cause(
    "not-flushed",
    "protocol.flush",
    "replies are not flushed; the reply arrives as soon as the engine's input is closed.",
    "read one line at a time, and flush standard output after each reply.",
)

EXCEPTION_TYPE = re.compile(r"([\w.$]+)(?::|$)")
OPS_ON_THE_PROGRAM = ("play", "execute", "sample")

R = TypeVar("R", bound=Reply)


class EngineFailure(Exception):
    """An engine's failure. It has a `code` if the engine answered with an error and still runs."""

    def __init__(self, finding: Finding, code: str | None = None) -> None:
        super().__init__(finding.message)
        self.finding = finding
        self.code = code

    @property
    def is_refusal(self) -> bool:
        return self.code not in (None, "unknown_op")


class EngineClient:
    """Talks to at most one process of an engine at a time.

    A request gives a well-formed reply or raises EngineFailure, within the timeout. After a failure
    or a restart, the next request starts a new process and, if it needs the program, loads it
    again. So each restart is paid for by a request, and callers bound them with a FailureBudget.
    """

    hello: Hello

    def __init__(self, spec: EngineSpec, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.spec = spec
        self.timeout = timeout
        self.bytes_received = self.starts = 0
        self.batch_sizes: dict[Mode, int] = {}
        """How many runs of the loaded program fit in one request; for `execute`, how many steps."""
        self.playing: object = None
        """The run that the engine's game is in the middle of."""
        self.thread = ThreadPoolExecutor(1)
        """Work that is submitted here reaches the engine in order."""
        self._transport: Transport | None = None
        self._next_spec = spec
        self._secrets = Secrets(spec.variables)
        self._program: str | None = None
        self._loaded = False
        self._next_id = 1
        self._closed = self._over_streams = False
        self._lock = Lock()

    def start(self) -> None:
        """Shake hands. An engine that dies or stays silent is a JobError, as it does not start."""
        try:
            self._spawn()
        except EngineFailure as failure:
            finding = failure.finding
            if finding.kind == "timeout" and self._replies_once_input_ends():
                finding = finding.caused_by(NOT_FLUSHED)
            silent = finding.kind == "timeout" and finding.rule is None
            if silent or (finding.kind == "crash" and failure.code is None):
                command = command_line(self.spec.command)
                summary = f"{self.spec.name}: `{command}` does not start: it {finding.message}"
                raise JobError(f"{summary}\n{finding.stderr or ''}".rstrip()) from None
            raise EngineFailure(finding.but(rule=finding.rule or "protocol.hello")) from None

    def identity(self) -> Identity:
        spec = self.spec
        said = getattr(self, "hello", Hello(id=0))  # It has none if it did not start.
        return Identity(
            spec.name,
            list(spec.command),
            said.name,
            said.version,
            said.family,
            said.ops,
            said.features,
            spec.written_command,
            str(spec.directory) if spec.directory else None,
        )

    @property
    def is_running(self) -> bool:
        return self._transport is not None

    @property
    def has_process(self) -> bool:
        """Whether it was last served by another process, and not from within this one."""
        return self._over_streams

    @property
    def has_program(self) -> bool:
        return self._program is not None

    def load(self, program: str) -> None:
        self._program = program
        self.batch_sizes.clear()
        self.reload()

    def reload(self) -> None:
        self._loaded, self.playing = False, None
        self.ask({"op": "load", "program": self._program}, Reply)
        self._loaded = True

    def ask(self, request: dict[str, Any], kind: type[R]) -> R:
        """Make a request that must not be answered with an error."""
        reply = self.request(request, kind)
        if reply.error is None:
            return reply
        code, op = reply.error.code, request["op"]
        said = self.masked(reply.error.message)
        message = f"answered {op} with the error {quoted(code)}: {clipped(said, 600)}"
        thrown = EXCEPTION_TYPE.match(said)
        finding = self.failure("crash", message).finding.but(exception=thrown and thrown[1])
        if code == "unknown_op":
            finding = finding.but(kind="unimplemented", message=f"does not implement the op {op}")
        raise EngineFailure(finding, code)

    def request(self, request: dict[str, Any], kind: type[R], line_end: bytes = b"\n") -> R:
        transport = self.transport()
        if request["op"] in OPS_ON_THE_PROGRAM and self._program is not None and not self._loaded:
            self.reload()
        request = {"id": self._next_id, **request}
        self._next_id += 1
        try:
            timeout = self.timeout * (1 + len(request.get("program", "")) // LOADED_PER_TIMEOUT)
            if request["op"] == "hello":
                timeout += self.timeout  # For the process to start.
            line = transport.exchange(msgspec.json.encode(request) + line_end, timeout)
            self.bytes_received += len(line)
            return _read_reply(request, line, kind, self._secrets.masked)
        except TransportError as error:
            failure = self.failure(error.kind, str(error), error.rule)
            self.stop()
            if not self.spec.restartable:
                raise CannotRestart(self.spec.name, str(error)) from None
            raise failure from None

    def failure(self, kind: Kind, message: str, rule: str | None = None) -> EngineFailure:
        log = self.log()
        return EngineFailure(
            Finding(engine=self.spec.name, kind=kind, message=message, rule=rule, stderr=log)
        )

    def masked(self, text: str) -> str:
        """Hide the values of secret variables in something that the engine said."""
        return self._secrets.masked(text.encode()).decode()

    def log(self) -> str | None:
        """Give what the running process has written to standard error."""
        return self._transport.log() if self._transport else None

    def transport(self) -> Transport:
        return self._transport or self._spawn()

    def restart(self, changed: EngineSpec | None = None) -> None:
        """Have later requests served by a fresh process, started as `changed` says.

        Without `changed`, that is only a wish: an engine that the user started loads again.
        """
        if self.spec.restartable:
            self._next_spec = changed or self.spec
            self.stop()
        elif changed is None:
            self._loaded, self.playing = False, None
        else:
            raise CannotRestart(self.spec.name)

    def stop(self) -> None:
        with self._lock:
            transport, self._transport, self._loaded = self._transport, None, False
        self.playing = None
        if transport is not None:
            transport.close()

    def close(self) -> None:
        """End the request under way, and refuse all later ones. Any thread may call this."""
        with self._lock:
            self._closed = True
            if self._transport is not None:
                self._transport.kill()
        self.thread.shutdown(cancel_futures=True)
        self.stop()

    def _connect(self) -> Transport:
        spec = self._next_spec
        with self._lock:
            if self._closed:
                raise JobError("interrupted")
            self._transport = (spec.transport or _start)(spec)
            self._over_streams = isinstance(self._transport, Lines)
            return self._transport

    def _spawn(self) -> Transport:
        transport = self._connect()
        self.starts += 1
        try:
            hello = self.ask({"op": "hello"}, Hello)
            if fault := _hello_fault(hello):
                raise self.failure("protocol", fault, "protocol.hello")
        except EngineFailure:
            self.stop()
            raise
        self.hello = hello
        return transport

    def _replies_once_input_ends(self) -> bool:
        """Tell an engine that holds its replies back from one that is slow or stuck."""
        transport = self._connect()
        try:
            started = time.monotonic()
            _, output = transport.finish(self.timeout, b'{"id":1,"op":"hello"}\n')
            return b'"protocol"' in output and time.monotonic() - started < 0.8 * self.timeout
        finally:
            self.stop()


def _start(spec: EngineSpec) -> Transport:
    """Start an engine as its command asks. Hosts are imported late, since few jobs use one."""
    if spec.command[0] not in HOSTS:
        return Pipes(spec)
    from .hosts import jsc, page

    return jsc.Jsc(spec) if spec.command[0] == "{jsc}" else page.Page(spec)


def _read_reply(
    request: dict[str, Any], line: bytes, kind: type[R], masked: Callable[[bytes], bytes] = bytes
) -> R:
    try:
        reply = decode(line, kind)
    except (ValueError, RecursionError) as error:
        line = masked(line)
        shown = quoted(clipped(line[:800].decode(errors="replace")))
        if isinstance(error, msgspec.ValidationError) and line.lstrip().startswith(b"{"):
            rule = "protocol.id" if "field `id`" in str(error) else "protocol.types"
            message = f"its reply to {request['op']} has the wrong shape: {error}. It wrote {shown}"
            raise TransportError("protocol", message, rule) from None
        if line.lstrip().startswith(b"{"):
            message = f"its reply to {request['op']} is {_why_unreadable(line, error)}"
        else:
            what = "UTF-8" if isinstance(error, UnicodeError) else "a JSON object"
            message = (
                f"wrote a line on standard output that is not {what}: {shown}."
                " A reply is one line; send debug text to standard error"
            )
        raise TransportError("protocol", message, "protocol.lines") from None
    if reply.id != request["id"]:
        message = f"answered request {request['id']} with the id {reply.id}"
        raise TransportError("protocol", message, "protocol.id")
    return reply


def _why_unreadable(line: bytes, error: Exception) -> str:
    """Give the parser's reason, and the bytes around the place where it stopped."""
    try:
        line.decode()  # The parser's own offset for bad UTF-8 is within one string.
    except UnicodeDecodeError as bad:
        offset = bad.start
        reason = f"not UTF-8: {bad.reason}, 0x{line[offset]:02x} (byte {offset})"
    else:
        place = re.search(r"\(byte (\d+)\)", str(error))
        offset = int(place[1]) if place else len(line)
        reason = f"not valid JSON: {error}" + ("" if place else f" (byte {offset})")
    near = line[max(0, offset - 60) : offset + 40].decode(errors="replace")
    return f"{reason}, near {quoted(near)}"


def _hello_fault(hello: Hello) -> str | None:
    if hello.protocol != 1:
        return f'its hello must give "protocol":1, not {quoted(hello.protocol)}'
    if not hello.name or not hello.family:
        return "its hello must give a name and a family"
    if "masks" in hello.features and not 1 <= len(hello.buttons) <= 16:
        return "its hello lists the feature masks, and so must give 1 to 16 buttons"
    return None
