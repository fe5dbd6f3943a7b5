"""What a job shows while it works: a bar on a terminal, and a few lines in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock
from time import monotonic
from typing import Any

from .text import printable

FIRST_LINE_SECONDS = 3
LINE_SECONDS = 15


@dataclass
class _Screen:
    describe: Callable[[Any], str] | None = None
    """Puts a finding into one line. It is set only while a command runs, as the API is silent."""
    awaits_a_failure: bool = False


_screen, _showing_a_bar = _Screen(), Lock()


@contextmanager
def printing_progress(describe: Callable[[Any], str]) -> Iterator[None]:
    _screen.describe = describe
    try:
        yield
    finally:
        _screen.describe = None


@contextmanager
def announcing() -> Iterator[None]:
    """Print the first failure that the block announces, without waiting for its finding."""
    _screen.awaits_a_failure = True
    try:
        yield
    finally:
        _screen.awaits_a_failure = False


def announce(finding: Any) -> None:
    if _screen.awaits_a_failure and _screen.describe:
        _screen.awaits_a_failure = False
        _print(_screen.describe(finding))


def _print(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


@contextmanager
def progress(
    label: str, total: int | None, status: Callable[[], str] | None = None
) -> Iterator[Callable[[int], None]]:
    """Give a function to call with each amount of work done. Only the outermost bar shows.

    Work with a `status` also prints that now and then, where there is no terminal for a bar.
    """
    if not sys.stderr.isatty() or not _showing_a_bar.acquire(blocking=False):
        in_a_log = _screen.describe and not sys.stderr.isatty()
        yield _lines(label, total, status) if in_a_log and status and total else lambda _: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    try:
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(escape(printable(label)), total=total)
            yield lambda amount: bar.advance(task, amount)
    finally:
        _showing_a_bar.release()


def _lines(label: str, total: int, status: Callable[[], str]) -> Callable[[int], None]:
    done, due = 0, monotonic() + FIRST_LINE_SECONDS

    def advance(amount: int) -> None:
        nonlocal done, due
        done += amount
        if monotonic() >= due:
            due = monotonic() + LINE_SECONDS
            _print(f"{label}: {min(1, done / total):.0%} of the budget is used, and {status()}")

    return advance
