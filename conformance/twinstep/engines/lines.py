"""Lines over a pair of streams, in bounded time and memory.

Windows cannot wait for a pipe with a time limit, so on every system a thread reads and another
writes. Each closes its own stream, since closing one that is in use would block or race.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from io import RawIOBase
from queue import SimpleQueue
from threading import Condition, Thread

from ..parallel import POLL_SECONDS
from ..text import clipped, quoted
from .processes import ProcessTree
from .transport import MAX_REPLY, REPLY_TOO_LONG, TransportError, no_reply

READ_SIZE = 2**20
# How long the end of an engine's output and its exit may lie apart.
EXIT_SECONDS = 1


class Lines:
    """A `Transport`, once a subclass has given it the streams."""

    when_output_ends: str

    def __init__(self, process: ProcessTree | None) -> None:
        self._process = process
        self._requests = SimpleQueue[bytes | None]()
        self._changed = Condition()
        self._received = bytearray()
        self._line_end = -1
        self._output_ended = False

    def exchange(self, request: bytes, timeout: float) -> bytes:
        self._requests.put(request)
        with self._changed:
            self._wait(lambda: self._line_end >= 0, timeout)
            if (self._line_end if self._line_end >= 0 else len(self._received)) > MAX_REPLY:
                raise TransportError("protocol", REPLY_TOO_LONG, "protocol.lines")
            if self._line_end < 0:
                raise self._silence(timeout)
            line = bytes(memoryview(self._received)[: self._line_end])
            del self._received[: self._line_end + 1]
            self._line_end = self._received.find(b"\n")
            return line

    def finish(self, timeout: float, last_request: bytes = b"") -> tuple[bool, bytes]:
        deadline = time.monotonic() + timeout
        self._requests.put(last_request)
        self._requests.put(None)
        with self._changed:
            self._wait(lambda: False, timeout)
            output = bytes(self._received)
        return self._exits_within(deadline - time.monotonic()), output

    def log(self) -> str | None:
        return (self._process and self._process.log.text()) or None

    def kill(self) -> None:
        if self._process:
            self._process.kill()
        self._end_output()

    def close(self) -> None:
        self.kill()
        self._requests.put(None)
        if self._process:
            self._process.close()

    def _carry(self, requests: RawIOBase, replies: RawIOBase) -> None:
        Thread(target=self._write, args=[requests], daemon=True).start()
        Thread(target=self._read, args=[replies], daemon=True).start()

    def _write(self, stream: RawIOBase) -> None:
        with suppress(OSError), stream:  # The reader finds out that the engine has gone.
            for request in iter(self._requests.get, None):
                unsent = memoryview(request)
                while unsent:
                    unsent = unsent[stream.write(unsent) :]

    def _read(self, stream: RawIOBase) -> None:
        buffer = memoryview(bytearray(READ_SIZE))
        with suppress(OSError), stream:
            while not self._output_ended and (size := stream.readinto(buffer)):
                with self._changed:
                    searched = len(self._received)
                    self._received += buffer[:size]
                    if self._line_end < 0:
                        self._line_end = self._received.find(b"\n", searched)
                    if self._line_end >= 0:
                        self._changed.notify()
                    if len(self._received) > MAX_REPLY + 1:
                        break
        self._end_output()

    def _end_output(self) -> None:
        with self._changed:
            self._output_ended = True
            self._changed.notify()

    def _wait(self, done: Callable[[], bool], timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while not (done() or self._output_ended) and (left := deadline - time.monotonic()) > 0:
            woken = self._changed.wait(min(left, POLL_SECONDS))
            if not woken and self._process and self._exits_within(0):
                self._process.kill()  # Its children may be holding its output open.
                self._changed.wait_for(lambda: done() or self._output_ended, EXIT_SECONDS)
                self._output_ended = self._output_ended or not done()

    def _exits_within(self, seconds: float) -> bool:
        return self._process.exits_within(seconds) if self._process else self._output_ended

    def _silence(self, timeout: float) -> TransportError:
        start = bytes(self._received[:READ_SIZE])
        start = self._process.log.secrets.masked(start) if self._process else start
        written = quoted(clipped(start[:400].decode(errors="replace"), 120))
        if self._output_ended:
            how = self.when_output_ends
            if self._process and self._exits_within(EXIT_SECONDS):
                how = self._process.how_it_exited()
            when = f"after half a line: {written}" if self._received else "before it replied"
            return TransportError("crash", f"{how} {when}")
        if self._received:
            message = f"wrote half a line, with no line end within {timeout:g} s: {written}"
            return TransportError("timeout", message, "protocol.lines")
        return no_reply(timeout)
