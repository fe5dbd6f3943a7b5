"""How to start an engine."""

import os
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import nodejs.node

from ..errors import JobError
from ..files import from_home
from .transport import Transport

_NODE_LIBRARY = Path(nodejs.__file__).parent / ("" if sys.platform == "win32" else "lib")
NPM = _NODE_LIBRARY / "node_modules/npm/bin/npm-cli.js"
USERS_BROWSER = "{browser}"
BROWSERS = ("{chromium}", "{firefox}", USERS_BROWSER)
HOSTS = (*BROWSERS, "{jsc}")
"""First words of a command that the package `hosts` runs. Each machine finds its own program."""
SCRIPTS = Path(__file__).resolve().parent / "hosts" / "scripts"


@dataclass(frozen=True)
class EngineSpec:
    name: str
    command: tuple[str, ...]
    options: tuple[str, ...] = ()
    """The command-line words that select this engine again."""
    directory: Path | None = None
    environment: dict[str, str] = field(default_factory=dict)
    withheld: tuple[str, ...] = ()
    """The variables that it does not inherit."""
    vary: tuple[str, ...] = ()
    """Variables that self-checks also play with, each as NAME=VALUE."""
    one_core: bool = False
    build: tuple[tuple[str, ...], ...] = ()
    known_failures: tuple[str, ...] = ()
    locate: Callable[[], tuple[str, ...]] | None = None
    """Gives a built-in engine's command on whichever machine calls it."""
    transport: Callable[["EngineSpec"], Transport] | None = None
    """Starts the engine. By default it is a child process with pipes."""
    written_command: str | None = None
    restartable: bool = True
    """False for an engine that the user starts, which has one process for the whole job.

    Whatever needs a fresh process, other settings or a second copy must be reported as unsupported,
    with the reason NOT_RESTARTABLE. Asking for one raises CannotRestart.
    """

    @property
    def variables(self) -> dict[str, str]:
        """The job's environment variables, with the engine's own on top."""
        return {**os.environ, **self.environment}


NOT_RESTARTABLE = "give it a `command` in place of its `port`, so that twinstep can restart it"


class CannotRestart(JobError):
    def __init__(self, engine: str, why: str = "would have to start again") -> None:
        super().__init__(f"{engine} {why}. To get further, {NOT_RESTARTABLE}")


def node() -> str:
    return os.environ.get("TWINSTEP_NODE") or str(nodejs.node.path)


def split_command(command: str) -> tuple[str, ...]:
    """Split like a shell, and fill in a leading `~/` and the words {python}, {node} and {npm}."""
    fillings = {"{python}": [sys.executable], "{node}": [node()], "{npm}": [node(), str(NPM)]}
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""  # There, a backslash parts the folders of a path.
    try:
        words = list(lexer)
    except ValueError as error:
        raise JobError(f"cannot split the command {command!r}: {error}") from None
    if not words:
        raise JobError("an engine's command is empty")
    return tuple(part for word in words for part in fillings.get(word, [from_home(word)]))


def python_module(module: str) -> tuple[str, ...]:
    # -P: a folder of the same name in the working directory must not stand in for the engine.
    return (sys.executable, "-P", "-m", module)
