"""The command line: a thin layer over the jobs."""

import gc
import importlib
import signal
import sys

import typer

from ..memory import collect_garbage_rarely
from .app import app
from .output import report_usage_error

# Each has a module here, which adds it to the application.
COMMANDS = (
    *("check", "diff", "replay", "golden", "explore", "fuzz", "merge"),
    *("lint", "sample", "faults", "new-port", "kit"),
)


def main() -> None:
    # Engines have process groups of their own, so every way out must pass through our clean-up.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    arguments = sys.argv[1:]
    for command in [word for word in arguments[:1] if word in COMMANDS] or COMMANDS:
        importlib.import_module(f"{__name__}.{command.replace('-', '_')}")
    collect_garbage_rarely()
    try:
        sys.exit(app(arguments, prog_name="twinstep", standalone_mode=False))
    except typer.TyperException as error:
        sys.exit(report_usage_error(error, arguments))
    finally:
        gc.freeze()  # Spares Python its last collection, which is an eighth of a short job.
