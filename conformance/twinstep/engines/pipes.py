"""The usual transport: a child process, with its standard input and output."""

import fcntl
import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress

from ..errors import JobError
from ..text import clipped, command_line, quoted
from .spec import EngineSpec
from .transport import MAX_REPLY, TransportError

# Some runtimes name an error first, and others last.
STDERR_HEAD = 2000
STDERR_TAIL = 4000
# A whole reply fits, so that an engine can finish writing while the harness is busy elsewhere.
PIPE_SIZE = 2**20
READ_SIZE = 2**17 - 64  # Any more, and malloc maps fresh pages for every read.
# A child of the engine can hold its pipes open, so the engine's exit is also polled for.
POLL_SECONDS = 0.05


def kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


class Log:
    """The head and the tail of a stream, however long it grows."""

    def __init__(self) -> None:
        self._kept = b""
        self._left_out = 0

    def add(self, chunk: bytes) -> None:
        self._kept += chunk
        if (extra := len(self._kept) - STDERR_HEAD - STDERR_TAIL) > 0:
            self._kept = self._kept[:STDERR_HEAD] + self._kept[-STDERR_TAIL:]
            self._left_out += extra

    def text(self) -> str:
        gap = f"\n… {self._left_out:,} bytes left out …\n".encode() if self._left_out else b""
        shown = self._kept[:STDERR_HEAD] + gap + self._kept[STDERR_HEAD:]
        return shown.decode(errors="replace").strip()


class Pipes:
    def __init__(self, spec: EngineSpec) -> None:
        try:
            # Its own process group, so that whatever the engine starts is killed with it.
            self._popen = subprocess.Popen(
                spec.command,
                cwd=spec.directory,
                env={**os.environ, "TWINSTEP_ENGINE": "1", **spec.environment},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            command = command_line(spec.command)
            raise JobError(f"{spec.name}: `{command}` does not start: {error}") from None
        assert self._popen.stdin and self._popen.stdout and self._popen.stderr
        self._stdin, self._stdout = self._popen.stdin, self._popen.stdout
        self._stderr = self._popen.stderr
        self._selector = selectors.DefaultSelector()
        for pipe in (self._stdin, self._stdout, self._stderr):
            os.set_blocking(pipe.fileno(), False)
        for pipe in (self._stdin, self._stdout):
            with suppress(AttributeError, OSError):  # Linux alone can, and within a user's quota.
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_SIZE)
        self._selector.register(self._stdout, selectors.EVENT_READ, self._read_reply)
        self._selector.register(self._stderr, selectors.EVENT_READ, self._read_log)
        self._unsent = memoryview(b"")
        self._received = bytearray()
        self._line_end = -1
        self._output_ended = False
        self._log = Log()

    def exchange(self, request: bytes, timeout: float) -> bytes:
        self._send(request)
        answered = self._pump(lambda: self._line_end >= 0 and not self._unsent, timeout)
        if self._line_end > MAX_REPLY or (self._line_end < 0 and len(self._received) > MAX_REPLY):
            message = "wrote a line longer than the limit of 64 MiB"
            raise TransportError("protocol", message, "protocol.lines")
        if not answered:
            raise self._silence(timeout)
        line = bytes(self._received[: self._line_end])
        del self._received[: self._line_end + 1]
        self._line_end = self._received.find(b"\n")
        return line

    def _send(self, request: bytes) -> None:
        self._unsent = memoryview(request)
        self._selector.register(self._stdin, selectors.EVENT_WRITE, self._write)
        self._write()

    def finish(self, timeout: float, last_request: bytes = b"") -> tuple[bool, bytes]:
        self._send(last_request)
        self._stdin.close()
        deadline = time.monotonic() + timeout
        self._pump(lambda: False, timeout)
        return self._exits_within(deadline - time.monotonic()), bytes(self._received)

    def kill(self) -> None:
        kill_group(self._popen)

    def close(self) -> None:
        self.kill()
        self._popen.wait()
        self._selector.close()
        for pipe in (self._stdin, self._stdout, self._stderr):
            pipe.close()

    def log(self) -> str | None:
        self._read_log()
        return self._log.text() or None

    def _pump(self, done: Callable[[], bool], timeout: float) -> bool:
        deadline = time.monotonic() + timeout
        while not done():
            left = deadline - time.monotonic()
            if left <= 0 or self._output_ended or len(self._received) > MAX_REPLY:
                return False
            # Asked before the pipes are read, so that an engine's last words are not lost.
            exited = self._popen.poll() is not None
            ready = self._selector.select(min(left, POLL_SECONDS))
            for key, _ in ready:
                key.data()
            if exited and all(key.fileobj is not self._stdout for key, _ in ready):
                self._output_ended = True
        return True

    def _write(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._stdin.fileno(), self._unsent) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent = memoryview(b"")
        if not self._unsent:
            self._selector.unregister(self._stdin)

    def _read_reply(self) -> None:
        chunk = os.read(self._stdout.fileno(), READ_SIZE)
        self._output_ended = not chunk
        searched = len(self._received)
        self._received += chunk
        if self._line_end < 0:
            self._line_end = self._received.find(b"\n", searched)

    def _read_log(self) -> None:
        with suppress(BlockingIOError, KeyError):
            chunk = os.read(self._stderr.fileno(), READ_SIZE)
            self._log.add(chunk)
            if not chunk:
                self._selector.unregister(self._stderr)

    def _exits_within(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._popen.wait(max(seconds, 0))
        return self._popen.returncode is not None

    def _silence(self, timeout: float) -> TransportError:
        written = quoted(clipped(self._received[:400].decode(errors="replace"), 120))
        if self._output_ended:
            how = _describe_exit(self._popen.returncode if self._exits_within(1) else None)
            when = f"after half a line: {written}" if self._received else "before it replied"
            return TransportError("crash", f"{how} {when}")
        if self._received:
            message = f"wrote half a line, with no line end within {timeout:g} s: {written}"
            return TransportError("timeout", message, "protocol.lines")
        return TransportError(
            "timeout", f"gave no reply within {timeout:g} s; if it is only slow, raise --timeout"
        )


def _describe_exit(status: int | None) -> str:
    if status is None:
        return "closed its standard output"
    if status >= 0:
        return f"exited with status {status}"
    names = {number.value: number.name for number in signal.Signals}
    return f"was killed by {names.get(-status, f'signal {-status}')}"


def run_build(spec: EngineSpec) -> None:
    for command in spec.build:
        failed = f"{spec.name}: the build step `{command_line(command)}`"
        with tempfile.TemporaryFile() as log:
            try:
                process = subprocess.Popen(
                    command,
                    cwd=spec.directory,
                    env={**os.environ, **spec.environment},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                raise JobError(f"{failed} does not start: {error}") from None
            try:
                status = process.wait()
            except KeyboardInterrupt:
                kill_group(process)
                raise
            if status:
                log.seek(0)
                output = Log()
                while chunk := log.read(READ_SIZE):
                    output.add(chunk)
                raise JobError(f"{failed} exited with status {status}:\n{output.text()}")
