"""Transports on which the engine connects to the harness, for hosts that have no standard input."""

import errno
import socket
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from io import RawIOBase

from ..errors import JobError
from ..parallel import POLL_SECONDS
from .lines import Lines
from .processes import ProcessTree, start_engine
from .spec import CannotRestart, EngineSpec
from .transport import TransportError

LOOPBACK = "127.0.0.1"


class _Connection(Lines):
    """A transport that takes the first connection, and then no longer listens."""

    when_output_ends = "closed its connection"

    def __init__(self, listener: socket.socket, process: ProcessTree | None) -> None:
        super().__init__(process)
        self._listener = listener
        self._socket: socket.socket | None = None

    def kill(self) -> None:
        super().kill()
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        super().close()
        self._listener.close()
        if self._socket:
            self._socket.close()

    def _connects_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not self._socket:
            given_up = self._output_ended or self._exits_within(0) or time.monotonic() > deadline
            try:
                self._socket, _ = self._listener.accept()
            # The BSDs and macOS abort a connection that was reset before it was taken.
            except (TimeoutError, ConnectionAbortedError):
                if given_up:
                    return False
                continue
            self._listener.close()
            # macOS gives EINVAL if the engine has already gone, which the reader will report.
            with suppress(OSError):
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            self._carry(self._socket.makefile("wb", 0), self._socket.makefile("rb", 0))
        return True

    def _write(self, stream: RawIOBase) -> None:
        super()._write(stream)
        assert self._socket
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)


class Tcp(_Connection):
    """A child process, which is told the port in TWINSTEP_PORT."""

    def __init__(self, spec: EngineSpec) -> None:
        listener = _listen(spec, 0)
        try:
            super().__init__(listener, start_engine(spec, listener.getsockname()[1]))
        except JobError:
            listener.close()
            raise

    def exchange(self, request: bytes, timeout: float) -> bytes:
        if self._connects_within(timeout):
            return super().exchange(request, timeout)
        if self._process and self._exits_within(0):
            raise TransportError("crash", f"{self._process.how_it_exited()} before it connected")
        message = (
            f"did not connect within {timeout:g} s to {LOOPBACK}, on the port in TWINSTEP_PORT;"
            " if it is only slow, raise --timeout"
        )
        raise TransportError("timeout", message)

    def finish(self, timeout: float, last_request: bytes = b"") -> tuple[bool, bytes]:
        if self._connects_within(timeout):
            return super().finish(timeout, last_request)
        return False, b""


@dataclass
class StartedByUser:
    """Gives the transport to an engine that the user starts. It does so once for a job."""

    port: int
    seconds: float
    used: bool = False

    def __call__(self, spec: EngineSpec) -> "_Awaited":
        if self.used:
            raise CannotRestart(spec.name)
        self.used = True
        return _Awaited(spec, self)


class _Awaited(_Connection):
    def __init__(self, spec: EngineSpec, start: StartedByUser) -> None:
        super().__init__(_listen(spec, start.port), None)
        self._start = start
        self._awaited = f"{spec.name} to connect to {LOOPBACK}:{start.port}"
        print(f"waiting for {self._awaited}; start it now", file=sys.stderr, flush=True)

    def exchange(self, request: bytes, timeout: float) -> bytes:
        if not self._connects_within(self._start.seconds):
            raise JobError(
                f"gave up after {self._start.seconds:g} s of waiting for {self._awaited}"
            )
        return super().exchange(request, timeout)


def _listen(spec: EngineSpec, port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port), backlog=1)
    except OSError as error:
        in_use = error.errno == errno.EADDRINUSE
        reason = "another program is using that port" if in_use else error.strerror
        raise JobError(f"{spec.name}: cannot listen on {LOOPBACK}:{port}: {reason}") from None
    listener.settimeout(POLL_SECONDS)
    return listener
