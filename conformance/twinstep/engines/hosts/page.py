"""The transport to an engine in a browser's page. `scripts/page.js` is its other half.

Each message starts with a letter that says what the rest is.
"""

import sys
import time
from contextlib import suppress
from queue import Empty
from threading import Event

from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.sync.server import ServerConnection

from ...errors import JobError
from ...parallel import POLL_SECONDS
from ..environment import Secrets, inherited_environment
from ..processes import StderrLog
from ..spec import EngineSpec
from ..transport import REPLY_TOO_LONG, TransportError, no_reply
from .browsers import Browser, idle_browsers
from .modules import Modules, start_message
from .packages import Packages

START, INPUT, END_OF_INPUT, NEW_PAGE = "s", "i", "e", "n"
OUTPUT, LOG = "o", "l"  # The only other message from the page gives its exit status.
# On a busy machine Firefox takes half a minute to start, which is no fault of the engine's.
BROWSER_SECONDS = 120
NEW_PAGE_SECONDS = 20
USER_SECONDS = 300


class Page:
    def __init__(self, spec: EngineSpec) -> None:
        self._spec, self._packages = spec, Packages(spec)
        self._browser: Browser | None = None
        self._socket: ServerConnection | None = None
        self._log = StderrLog(Secrets({**inherited_environment(), **spec.environment}))
        self._killed = Event()
        self._exit_status: str | None = None
        self._responsive = False
        """Whether the page has answered all that it was asked, and so will give way to another."""

    def exchange(self, request: bytes, timeout: float) -> bytes:
        self._send(INPUT + request.decode())
        reply = self._receive(time.monotonic() + timeout)
        if reply is not None:
            return reply.removesuffix(b"\n")
        if self._exit_status is not None:
            raise TransportError(
                "crash", f"exited with status {self._exit_status} before it replied"
            )
        raise no_reply(timeout)

    def finish(self, timeout: float, last_request: bytes = b"") -> tuple[bool, bytes]:
        output = b""
        with suppress(TransportError):
            self._send(INPUT + last_request.decode())
            self._send(END_OF_INPUT)
            deadline = time.monotonic() + timeout
            while (more := self._receive(deadline)) is not None:
                output += more
        return self._exit_status is not None, output

    def log(self) -> str | None:
        return self._log.text() or None

    def kill(self) -> None:
        self._killed.set()

    def close(self) -> None:
        browser, self._browser = self._browser, None
        if browser:
            browser.server.modules = None
            if self._socket and self._responsive:
                with suppress(ConnectionClosed):
                    self._socket.send(NEW_PAGE)
                idle_browsers.keep(browser)
            else:
                browser.close()
        self._log.pipe.close()

    def _send(self, message: str) -> None:
        self._socket = self._socket or self._open()
        self._responsive = self._exit_status is not None
        with suppress(ConnectionClosed):  # Receiving finds that out.
            self._socket.send(message)

    def _receive(self, deadline: float) -> bytes | None:
        """Give the engine's next output, or None if it exits or the time runs out."""
        assert self._socket
        while self._exit_status is None and (left := deadline - time.monotonic()) > 0:
            if self._killed.is_set():
                raise TransportError("crash", "was stopped")
            try:
                message = str(self._socket.recv(min(left, POLL_SECONDS)))
            except TimeoutError:
                continue
            except ConnectionClosed as closed:
                if closed.sent and closed.sent.code == CloseCode.MESSAGE_TOO_BIG:
                    raise TransportError("protocol", REPLY_TOO_LONG, "protocol.lines") from None
                raise TransportError("crash", "lost its page before it replied") from None
            kind, text = message[:1], message[1:]
            if kind == LOG:
                self._log.write(text)
                continue
            self._responsive = True
            if kind == OUTPUT:
                return text.encode()
            self._exit_status = text
        return None

    def _open(self) -> ServerConnection:
        """Start the engine in a new page, of an idle browser if there is one."""
        self._browser = idle_browsers.take(self._spec)
        socket = self._browser and self._next_page(self._browser, NEW_PAGE_SECONDS)
        if not socket:
            if self._browser:
                self._browser.close()
            self._browser = Browser(self._spec)
            socket = self._first_page(self._browser)
        assert self._browser
        server = self._browser.server
        server.modules = Modules(self._packages, server.address, self._log.write)
        with suppress(ConnectionClosed):
            socket.send(START + start_message(self._spec, self._packages))
        return socket

    def _first_page(self, browser: Browser) -> ServerConnection:
        name, process = self._spec.name, browser.process
        if not process:
            print(
                f"open {browser.server.url} in a browser, to run {name}",
                file=sys.stderr,
                flush=True,
            )
        seconds = BROWSER_SECONDS if process else USER_SECONDS
        if socket := self._next_page(browser, seconds):
            return socket
        problem = f"{name}: no browser opened its page within {seconds} s"
        if process and process.exits_within(0):
            problem = f"{name}: the browser {process.how_it_exited()} before it opened its page"
        raise JobError(f"{problem}\n{process.log.text() if process else ''}".rstrip())

    def _next_page(self, browser: Browser, seconds: float) -> ServerConnection | None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if self._killed.is_set():
                raise JobError("interrupted")
            with suppress(Empty):
                return browser.server.pages.get(timeout=POLL_SECONDS)
            # On Windows a launcher hands over to the browser, and exits with 0.
            if browser.process and browser.process.popen.poll():
                break
        return None
