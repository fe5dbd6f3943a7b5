"""The cases that watch the process itself."""

from collections.abc import Callable

from ..engines.client import EngineClient
from ..engines.pool import EnginePool
from ..engines.replies import Hello, Reply
from ..engines.spec import CannotRestart
from ..text import clipped, quoted
from .case import Attempt, Case


def _hello(client: EngineClient) -> None:
    first = client.hello
    again = client.ask({"op": "hello"}, Hello)
    if (again.family, sorted(again.ops)) != (first.family, sorted(first.ops)):
        raise client.failure("protocol", "gave two different answers to hello")


def _ids(client: EngineClient) -> None:
    for identifier in (2**31 - 1, 0, 7, 7, 1_000_000):
        client.ask({"id": identifier, "op": "hello"}, Hello)


def _unknown_ops(client: EngineClient) -> None:
    for op in ("no_such_op", "constructor", "__proto__", "HELLO"):
        error = client.request({"op": op}, Reply).error
        if error is None or error.code != "unknown_op":
            given = f"the error {quoted(error.code)}" if error else "no error"
            message = f"answered the op {quoted(op)} with {given}, where unknown_op is due"
            raise client.failure("protocol", message)
    client.ask({"op": "hello", "added_later": {"op": "load", "list": [1.5, None]}}, Hello)


def _line_ends(client: EngineClient) -> None:
    client.request({"op": "hello"}, Hello, line_end=b"\r\n")
    client.ask({"op": "hello", "padding": "a\u2028b\u2029c\u0085d"}, Hello)
    client.ask({"op": "hello"}, Hello)


def _long_line(client: EngineClient) -> None:
    client.ask({"op": "hello", "padding": "0123456789" * 300_000}, Hello)
    client.ask({"op": "hello"}, Hello)


def exits(client: EngineClient) -> None:
    if not client.spec.restartable:
        raise CannotRestart(client.spec.name)
    try:
        exited, output = client.transport().finish(client.timeout)
        if output:
            extra = quoted(clipped(output[:800].decode(errors="replace")))
            message = f"wrote more than its replies on standard output: {extra}"
            raise client.failure("protocol", message, "protocol.lines")
        if not exited:
            message = f"was still running {client.timeout:g} s after its input ended"
            raise client.failure("timeout", message)
    finally:
        client.stop()


def _case(name: str, rules: str, catches: str, probe: Callable[[EngineClient], None]) -> Case:
    def attempt(pool: EnginePool) -> Attempt:
        probe(pool.client)
        return Attempt()

    return Case(f"handshake/{name}", tuple(rules.split()), catches, attempt)


HELLO = _case(
    "hello",
    "protocol.hello protocol.flush protocol.types",
    "A missing member, or a reply that is held in a buffer.",
    _hello,
)
CASES = (
    HELLO,
    _case("ids", "protocol.id", "Counting requests instead of echoing their ids.", _ids),
    _case(
        "unknown-op",
        "protocol.unknown-op",
        "Dying on an op or a member that a later version may add.",
        _unknown_ops,
    ),
    _case("line-ends", "protocol.lines", "Ending a line at CR or at U+2028.", _line_ends),
    _case("long-line", "protocol.lines", "A line buffer of a fixed size.", _long_line),
    _case("exit", "protocol.exit", "Waiting for ever at the end of input.", exits),
)
