"""Serving one browser its page, the engine's files, and a WebSocket to the harness.

It listens on the loopback address, and every path starts with a secret. It also refuses another
`Host` or `Origin`, so a page that has learned the secret still gets nothing.
"""

import json
import logging
import mimetypes
import secrets
from http import HTTPStatus
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from urllib.parse import parse_qs, quote, unquote

from websockets.datastructures import Headers
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from ..spec import SCRIPTS
from ..tcp import LOOPBACK
from ..transport import MAX_REPLY
from .modules import Modules, for_host, from_host
from .packages import Unavailable

PAGE = """<!doctype html><meta charset="utf-8"><title>twinstep</title>
<link rel="icon" href="data:,"><script type="module" src="page.js"></script>
<p>twinstep runs an engine in this page. Keep it open and in view until the job ends.</p>"""
HEADERS = {
    "Cache-Control": "no-store",
    "Connection": "close",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
JAVASCRIPT = "text/javascript; charset=utf-8"
# Windows takes types from its registry, where these are often wrong.
TYPES = {".js": JAVASCRIPT, ".mjs": JAVASCRIPT, ".wasm": "application/wasm"}
CLOSE_SECONDS = 1


class PageServer:
    def __init__(self) -> None:
        self.modules: Modules | None = None
        """The files of the engine that is running, if one is."""
        self.pages = SimpleQueue[ServerConnection]()
        """Each page that has loaded, and waits to be told what to run."""
        self._server = serve(
            self._hold,
            LOOPBACK,
            0,
            process_request=self._respond,
            compression=None,
            ping_interval=None,  # A game that is busy answers no ping.
            close_timeout=CLOSE_SECONDS,
            max_size=MAX_REPLY + 2,
            max_queue=None,
            logger=logging.Logger(__name__, logging.CRITICAL),
        )
        self._host = f"{LOOPBACK}:{self._server.socket.getsockname()[1]}"
        self._secret = secrets.token_hex(16)
        self.url = f"http://{self._host}/{self._secret}/"
        Thread(target=self._server.serve_forever, daemon=True).start()

    def address(self, path: Path, view: str) -> str:
        return f"{self.url}files{quote(for_host(path))}?{view}"

    def close(self) -> None:
        self.modules = None
        # Shutting down waits for every connection, and the user's browser may keep spare ones.
        closing = Thread(target=self._server.shutdown, daemon=True)
        closing.start()
        closing.join(CLOSE_SECONDS)

    def _hold(self, page: ServerConnection) -> None:
        self.pages.put(page)
        page.recv_events_thread.join()  # The connection is closed when this returns.

    def _respond(self, _: ServerConnection, request: Request) -> Response | None:
        path, _mark, query = request.path.partition("?")
        secret, _slash, route = path.removeprefix("/").partition("/")
        origins = request.headers.get_all("Origin")
        if (
            not secrets.compare_digest(secret.encode(errors="replace"), self._secret.encode())
            or request.headers.get_all("Host") != [self._host]
            or any(origin != f"http://{self._host}" for origin in origins)
            or (route == "socket" and not origins)
        ):
            return _response(b"Forbidden", "text/plain", HTTPStatus.FORBIDDEN)
        if route == "socket":
            return None
        if route == "":
            return _response(PAGE.encode(), "text/html")
        if route in ("page.js", "common.js"):
            return _response((SCRIPTS / route).read_bytes(), JAVASCRIPT)
        modules = self.modules
        if modules and route == "locate":
            answer = modules.locate(*json.loads(parse_qs(query)["question"][0]))
            return _response(json.dumps(answer).encode(), "application/json")
        if modules and route.startswith("files/"):
            return _file(modules, from_host(unquote(route.removeprefix("files"))), query)
        return _response(b"Not found", "text/plain", HTTPStatus.NOT_FOUND)


def _file(modules: Modules, path: Path, view: str) -> Response:
    try:
        path = modules.packages.allowed(path)
        if view in ("module", "script"):
            return _response(modules.text(path, view).encode(), JAVASCRIPT)
        kind = TYPES.get(path.suffix) or mimetypes.guess_type(path)[0]
        return _response(path.read_bytes(), kind or "application/octet-stream")
    except (Unavailable, OSError, ValueError) as error:
        modules.log(f"{error}\n")
        return _response(str(error).encode(errors="replace"), "text/plain", HTTPStatus.NOT_FOUND)


def _response(body: bytes, kind: str, status: HTTPStatus = HTTPStatus.OK) -> Response:
    headers = Headers({**HEADERS, "Content-Type": kind, "Content-Length": str(len(body))})
    return Response(status, status.phrase, headers, body)
