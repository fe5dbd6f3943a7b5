"""A log's entries in the order of their steps, with only the last entry for each."""

import sqlite3
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from operator import lt

from ..errors import JobError
from ..text import counted
from .log import BATCH_BYTES, Batch, Entry, Log, LogWarning, ReadAgain, in_batches
from .repeats import Repeats

# Entries are held back, since a rollback may yet replace them, up to the first of these limits.
# Holding more would push them out of the processor's cache before they are compared.
HELD_ENTRIES = 256
HELD_BATCHES = 2**21 // BATCH_BYTES


class OrderedLog:
    """Streams a log in order, or sorts it on disk once it has gone far back."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self._on_disk = False
        self._start()

    def _start(self) -> None:
        self.repeats = Repeats(self.log)
        self._written_count = self._kept_count = 0
        self._finished = False

    def batches(self) -> Iterator[Batch]:
        """Yield the entries. Raises ReadAgain if a step comes again too late."""
        self._start()
        for batch in self._sorted_on_disk() if self._on_disk else self._streamed():
            self._kept_count += len(batch)
            yield batch
        self._finished = True

    def goes_past(self, step: int) -> bool:
        """Whether the log has a later step than this one, which it has given."""
        return self.repeats.highest > step

    def _replaced(self) -> int:
        return self._written_count - self._kept_count if self._finished else 0

    def notes(self) -> Iterator[str]:
        yield from self.log.notes()
        if self._replaced():
            yield (
                f"{self.log.name}: logs a step again {counted(self._replaced(), 'time')};"
                " the last entry for each step counts"
            )

    def warnings(self, others: Sequence["OrderedLog"] = ()) -> Iterator[LogWarning]:
        yield from self.log.warnings()
        if self._replaced():
            yield from self.repeats.warnings([each.repeats for each in others if each is not self])

    def _written(self) -> Iterator[tuple[Batch, bool]]:
        """Yield each batch, and whether its steps rise."""
        for batch in self.log.batches():
            rises = all(map(lt, batch.steps, islice(batch.steps, 1, None)))
            self._written_count += len(batch)
            self.repeats.add(batch, rises)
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
                f"{self.log.name}: cannot sort it in a temporary file: {error}"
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
