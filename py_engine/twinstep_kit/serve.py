"""The serving loop: framing, ids and errors. It knows nothing of any game."""

import os
import sys
import traceback
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, BinaryIO

import msgspec

Message = dict[str, Any]
Handlers = Mapping[str, Callable[[Message], Message]]

# Taken out of the environment, so that a program which the game starts does not connect too.
PORT = os.environ.pop("TWINSTEP_PORT", None)


class OpError(Exception):
    """Raise this in a handler to reply with an error."""

    def __init__(self, code: str, message: str = "") -> None:
        super().__init__(message)
        self.code = code


def serve(hello: Mapping[str, Any], handlers: Handlers) -> None:
    """Answer requests until the input ends."""
    respond = responder(hello, handlers)
    requests, replies = _connect() if PORT else (sys.stdin.buffer, _claim_stdout())
    for line in requests:
        replies.write(respond(line))
        replies.flush()


def responder(hello: Mapping[str, Any], handlers: Handlers) -> Callable[[bytes], bytes]:
    """A function from a request's line to its reply's line, which ends in a line feed."""
    greeting = {"protocol": 1, "ops": list(handlers), "features": [], **hello}
    handlers = {"hello": lambda _: greeting, **handlers}
    return lambda line: _answer(msgspec.json.decode(line), handlers) + b"\n"


def _connect() -> tuple[Any, Any]:
    import socket  # Slow to import, and seldom needed.

    connection = socket.create_connection(("127.0.0.1", int(PORT or 0)))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return connection.makefile("rb"), connection.makefile("wb")


@cache
def _claim_stdout() -> BinaryIO:
    """Keep standard output for replies, and send prints, native ones too, to standard error."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # Anything printed before now is still in the buffer, and so goes to standard error too.
    sys.stdout.flush()
    sys.stdout = sys.stderr
    return replies


def _answer(request: Message, handlers: Handlers) -> bytes:
    try:
        if request["op"] not in handlers:
            raise OpError("unknown_op", f"this engine has no op {request['op']!r}")
        return msgspec.json.encode({"id": request["id"], **handlers[request["op"]](request)})
    except OpError as error:
        code, message = error.code, str(error)
    except Exception as error:
        traceback.print_exc()
        code, message = "engine_error", f"{type(error).__name__}: {error}"
    message = message.encode(errors="backslashreplace").decode()
    return msgspec.json.encode({"id": request["id"], "error": {"code": code, "message": message}})


# The harness sets this, so that prints made while a game is being imported are caught too.
if os.environ.pop("TWINSTEP_ENGINE", None) and not PORT:
    _claim_stdout()
