"""Runs Python engines in the test's own process, in place of the commands that would start them.

`conftest.py` makes `start` the harness's default transport. It stands in for the Python twin, for
the fakes that are not marked `@process_fake`, and for kit adapters that only compute. Each start
gives a new engine, with a fresh copy of the script's globals. Any other command gets a process,
which `forks.py` starts if it can.
"""

import ast
import io
import os
import sys
from contextlib import redirect_stderr
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from threading import RLock
from unittest.mock import patch

import fakes
from in_memory import InMemory
from twinstep.engines.pipes import Pipes
from twinstep_kit.game import game_handlers
from twinstep_story import adapter

# These keep no state, and see nothing of the process.
PURE_MODULES = {
    *("base64", "collections", "copy", "dataclasses", "enum", "functools", "hashlib"),
    *("itertools", "json", "math", "re", "struct", "typing", "zlib"),
}
# These use the streams, files, addresses or the hash seed. A `while` may be there to hang.
IMPURE_NAMES = {"print", "input", "open", "exit", "id", "hash", "set", "frozenset", "__import__"}
IMPURE_SYNTAX = (ast.Set, ast.SetComp, ast.While)

# Engines take turns, since they share standard error and the kit's recorder of marks.
ONE_AT_A_TIME = RLock()


class StandIn(InMemory):
    """An engine in memory that keeps what it writes to standard error, as a process's log does."""

    def __init__(self, hello, handlers):
        super().__init__(hello, handlers)
        self.stderr = io.StringIO()

    def exchange(self, request, timeout):
        with ONE_AT_A_TIME, redirect_stderr(self.stderr):
            return super().exchange(request, timeout)

    def log(self):
        return self.stderr.getvalue().strip() or None


def story():
    return adapter.HELLO, adapter.handlers()


def bink():
    from twinstep_ink.bink_adapter import Bink  # It needs the ink extra.

    return game_handlers(Bink(), name="bink", family="ink/1", version=version("bink"))


MODULES = {"twinstep_story.adapter": story}
"""What stands in for `python -m MODULE`."""


def start(spec):
    """Start the engine in memory if it would do the same there, and otherwise as a process."""
    engine = _engine_in_memory(spec)
    return StandIn(*engine) if engine else Pipes(spec)


def _engine_in_memory(spec):
    """The greeting and handlers that the command would serve, or None if it needs a process."""
    if any(name.startswith("PYTHON") for name in spec.environment):
        return None
    match spec.command:
        case (sys.executable, "-P", "-m", module) | (sys.executable, "-m", module):
            return MODULES[module]() if module in MODULES else None
        case (sys.executable, fakes.__file__, *words) if not fakes.need_a_process(words):
            return fakes.fake_handlers(*words, environment={**os.environ, **spec.environment})
        case (sys.executable, script) if script.endswith(".py"):
            return _served_by(Path(spec.directory or "", script))
    return None


class _Serving(BaseException):
    """Stops a script where it would start to read requests."""


def _stop_at_serving(hello, handlers):
    raise _Serving(hello, handlers)


def _served_by(script):
    try:
        if code := _compiled_if_pure(script.read_bytes(), str(script)):
            kit = sys.modules["twinstep_kit.serve"]
            with ONE_AT_A_TIME, patch.object(kit, "responder", _stop_at_serving):
                exec(code, {"__name__": "__main__", "__file__": str(script)})
    except _Serving as serving:
        return serving.args
    except (Exception, SystemExit):
        pass  # A process shows how the script fails to start.
    return None


@lru_cache(maxsize=16)
def _compiled_if_pure(source, path):
    tree = ast.parse(source)
    return compile(tree, path, "exec") if all(map(_is_pure, ast.walk(tree))) else None


def _is_pure(node):
    match node:
        case ast.Import(names=names):
            return all(alias.name in PURE_MODULES for alias in names)
        case ast.ImportFrom(module=module):
            return module in PURE_MODULES or module == "twinstep_kit"
        case ast.Name(id=name):
            return name not in IMPURE_NAMES
    return not isinstance(node, IMPURE_SYNTAX)
