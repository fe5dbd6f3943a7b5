"""A log's entries in the order of their steps, with only the last entry for each."""

import sqlite3
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from operator import eq, lt

from ..errors import JobError
from ..text import counted
from .log import BATCH_BYTES, Batch, Entry, Log, LogWarning, in_batches

# Entries are held back, since a rollback may yet replace them, up to the first of these limits.
# Holding more would push them out of the processor's cache before they are compared.
HELD_ENTRIES = 256
HELD_BATCHES = 2**21 // BATCH_BYTES
MIN_REPEATS = 2


class ReadAgain(Exception):
    """What was read so far was taken wrongly. A second reading will get it right."""


class OrderedLog:
    """Streams a log in order, or sorts it on disk once it has gone far back."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self._on_disk = False
        self._start()

    def _start(self) -> None:
        self.written = 0
        """How many entries the log holds."""
        self.kept = 0
        self.at_once = 0
        """How many entries have the same step as the one before."""

    def batches(self) -> Iterator[Batch]:
        """Yield the entries. Raises ReadAgain, once at most, if a step comes again too late."""
        self._start()
        for batch in self._sorted_on_disk() if self._on_disk else self._streamed():
            self.kept += len(batch)
            yield batch

    def notes(self) -> Iterator[str]:
        """What there is to say of the log, once it has been read."""
        log = self.log
        if log.key is None:
            yield f"{log.name}: its steps are numbered by {log.keyless_numbering}; see --key"
        yield from log.notes
        if again := self.written - self.kept:
            yield (
                f"{log.name}: logs a step again {counted(again, 'time')}, as after a rollback;"
                " the last entry for each step counts"
            )

    def warnings(self) -> Iterator[LogWarning]:
        """Yield the reasons to think that the last entry for a step is not the whole of it."""
        if self.at_once >= max(MIN_REPEATS, self.kept // 2):
            yield LogWarning(
                "repeated-steps",
                self.log.name,
                f"has {self.written:,} entries for {counted(self.kept, 'step')}, and only the last"
                " one for each step is compared",
                "unless the others were rolled back, write all of a step as one entry",
            )

    def _written(self) -> Iterator[tuple[Batch, bool]]:
        """Each batch, and whether its steps rise."""
        last = None
        for batch in self.log.batches():
            steps = batch.steps
            rises = all(map(lt, steps, islice(steps, 1, None)))
            self.written += len(steps)
            self.at_once += (steps[0] == last) + (0 if rises else sum(map(eq, steps, steps[1:])))
            last = steps[-1]
            yield batch, rises

    def _streamed(self) -> Iterator[Batch]:
        held: deque[Batch] = deque()
        given = None
        for batch, rises in self._written():
            lowest = batch.steps[0] if rises else min(batch.steps)
            if given is not None and lowest <= given:
                self._on_disk = True
                raise ReadAgain
            if rises and (not held or held[-1].steps[-1] < lowest):
                held.append(batch)
            else:
                _replace(held, batch, lowest)
            while len(held) > HELD_BATCHES or _entries_after_first(held) >= HELD_ENTRIES:
                given = held[0].steps[-1]
                yield held.popleft()
        yield from held

    def _sorted_on_disk(self) -> Iterator[Batch]:
        try:
            with closing(sqlite3.connect("")) as store:  # A temporary file, which deletes itself.
                store.execute("CREATE TABLE entries (step INTEGER PRIMARY KEY, line, text, packed)")
                for batch, _ in self._written():
                    rows = batch.entries()
                    store.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
                ordered = store.execute("SELECT * FROM entries ORDER BY step")
                yield from in_batches(map(Entry._make, ordered))
        except (sqlite3.Error, OverflowError) as error:
            raise JobError(
                f"{self.log.path}: cannot sort it in a temporary file: {error}"
            ) from None


def _entries_after_first(held: deque[Batch]) -> int:
    return sum(len(batch.steps) for batch in islice(held, 1, None))


def _replace(held: deque[Batch], later: Batch, lowest: int) -> None:
    """Add entries that go back as far as the step `lowest`."""
    overlapped = [later]
    while held and held[-1].steps[-1] >= lowest:
        overlapped.append(held.pop())
    if len(overlapped) > 1 and (before := bisect_left(overlapped[-1].steps, lowest)):
        held.append(overlapped[-1][:before])
        overlapped[-1] = overlapped[-1][before:]
    last = {entry.step: entry for batch in reversed(overlapped) for entry in batch.entries()}
    held.extend(in_batches(sorted(last.values())))
