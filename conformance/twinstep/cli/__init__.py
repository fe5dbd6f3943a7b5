"""The command line: a thin layer over the jobs."""

import importlib
import pkgutil
import signal
import sys

import typer

from .app import app
from .output import report_usage_error

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")


def main() -> None:
    # Engines have process groups of their own, so every way out must pass through our clean-up.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        sys.exit(app(prog_name="twinstep", standalone_mode=False))
    except typer.TyperException as error:
        sys.exit(report_usage_error(error, sys.argv[1:]))
