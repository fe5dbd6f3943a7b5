"""Standard streams on which a closed pipe or a full disk cannot look like a finding."""

import io
import os
import sys
from typing import Any

from ..text import without_workflow_commands

_failures: dict[str, str] = {}


class _Stream(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            _failures[str(self.name)] = error.strerror or str(error)
            return len(data)


class _Text(io.TextIOWrapper):
    def write(self, text: str) -> int:
        super().write(without_workflow_commands(text))
        return len(text)


def print_workflow_command(command: str) -> None:
    """Print past the guard that keeps users' text from being a command to GitHub Actions."""
    sys.stdout.flush()
    sys.stdout.buffer.write(f"{command}\n".encode(errors="backslashreplace"))
    sys.stdout.flush()


def guard_streams() -> None:
    for name in ("stdout", "stderr"):
        old = getattr(sys, name)
        windows = sys.platform == "win32"
        if windows and old and old.isatty():
            # Only Python's own stream shows all of Unicode there, whatever the code page.
            old.reconfigure(errors="backslashreplace")
            continue
        if old is None:
            _failures[name] = "it is closed"
        raw = _Stream(old.fileno() if old else os.open(os.devnull, os.O_WRONLY), "w", closefd=False)
        raw.name = name
        encoding = old.encoding if old and not windows else "utf-8"
        text = _Text(io.BufferedWriter(raw), encoding, "backslashreplace", line_buffering=True)
        setattr(sys, name, text)


def lost_output() -> str | None:
    """Say on standard error, and return, why something printed since the last call was lost."""
    sys.stdout.flush()
    if reason := _failures.pop("stdout", None):
        message = f"standard output: cannot write it: {reason}"
        print(f"error: {message}", file=sys.stderr)
        return message
    return None
