"""The command line: a thin layer over the jobs."""

import gc
import signal
import sys

import click

from ..parallel import ENDING_SIGNALS, collect_garbage_rarely
from .commands import application
from .streams import guard_streams, lost_output


def main() -> None:
    # Engines have process groups of their own, so every way out must pass through our clean-up.
    for number in ENDING_SIGNALS:
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    guard_streams()
    arguments = sys.argv[1:]
    collect_garbage_rarely()
    try:
        status = application().main(arguments, prog_name="twinstep", standalone_mode=False)
        sys.exit(status or (2 if lost_output() else 0))
    except click.ClickException as error:
        from .output import report_usage_error  # Slow to import, and `--help` does not need it.

        sys.exit(report_usage_error(error, arguments))
    finally:
        gc.freeze()  # Spares Python its last collection, which is an eighth of a short job.
