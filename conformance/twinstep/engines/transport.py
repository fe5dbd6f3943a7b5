"""How lines reach an engine and come back."""

from typing import Protocol

from ..model import Kind

MAX_REPLY = 64 * 2**20
REPLY_TOO_LONG = "wrote a line longer than the limit of 64 MiB"


class TransportError(Exception):
    """The engine gave no line."""

    def __init__(self, kind: Kind, message: str, rule: str | None = None) -> None:
        super().__init__(message)
        self.kind, self.rule = kind, rule


def no_reply(timeout: float) -> TransportError:
    message = f"gave no reply within {timeout:g} s; if it is only slow, raise --timeout"
    return TransportError("timeout", message)


class Transport(Protocol):
    """One running copy of an engine. It carries bytes, in bounded time and memory."""

    def exchange(self, request: bytes, timeout: float) -> bytes:
        """Send one line and return the next that the engine writes, or raise TransportError."""

    def finish(self, timeout: float, last_request: bytes = b"") -> tuple[bool, bytes]:
        """End the engine's input. Gives whether it then exited, and what more it wrote."""

    def log(self) -> str | None:
        """What the engine has written besides its replies, cut to a readable length."""

    def kill(self) -> None:
        """Safe to call from another thread, where it cuts an exchange short."""

    def close(self) -> None: ...
