"""Doing units of work at the same time, and taking their results in order."""

import gc
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, Protocol, TypeVar

# Long waits are made of short ones, since Ctrl-C or another thread cannot end every kind of wait.
POLL_SECONDS = 0.05
# These signals ask a job to end. Only Windows has SIGBREAK, and only it lacks SIGHUP.
ENDING_SIGNALS = [
    number
    for number in signal.Signals
    if number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
]

U = TypeVar("U")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)


class UnitsInterrupted(KeyboardInterrupt):
    """Ctrl-C, with the results so far of the units that were not handed over."""

    def __init__(self, parts: list[Any]) -> None:
        super().__init__()
        self.parts = parts


@contextmanager
def kept_on_interrupt(part: R) -> Iterator[R]:
    """On Ctrl-C, raise UnitsInterrupted with the unit's result, as far as the block filled it."""
    try:
        yield part
    except KeyboardInterrupt:
        raise UnitsInterrupted([part]) from None


class Pending(Protocol[R_co]):
    def result(self) -> R_co: ...

    def cancel(self) -> object: ...


def result_of(pending: Pending[R]) -> R:
    """Use this in place of a future's `result()`, which Ctrl-C cannot interrupt on Windows."""
    while isinstance(pending, Future) and not pending.done():
        with suppress(TimeoutError):
            pending.exception(POLL_SECONDS)
    return pending.result()


def ordered_map(
    submit: Callable[[U], Pending[R]], units: Iterable[U], ahead: Callable[[], int]
) -> Generator[R, None, None]:
    """Each unit's result, in the units' order. All parallel work goes through here.

    `submit` is the back end: threads, processes or a cluster. Work starts before this returns, and
    at most `ahead()` units wait to be read, which bounds memory. Closing the results cancels them.
    """
    waiting, pending = iter(units), deque[Pending[R]]()

    def fill() -> None:
        pending.extend(map(submit, islice(waiting, max(0, ahead() - len(pending)))))

    def results() -> Generator[R, None, None]:
        try:
            while pending:
                result = result_of(pending.popleft())
                fill()
                yield result
        finally:
            for future in pending:
                future.cancel()

    fill()
    return results()


def thread_map(work: Callable[[U], R], units: Sequence[U], threads: int = 0) -> Iterator[R]:
    """`ordered_map` on threads, by default one for each unit."""
    executor = ThreadPoolExecutor(threads or len(units) or 1)
    try:
        yield from ordered_map(lambda unit: executor.submit(work, unit), units, lambda: len(units))
    finally:
        # A thread may be waiting for an engine, which the caller is about to stop.
        executor.shutdown(wait=False, cancel_futures=True)


def collect_garbage_rarely() -> None:
    """For processes of our own. Results hold no cycles, so looking for them there is wasted."""
    gc.set_threshold(500_000)
