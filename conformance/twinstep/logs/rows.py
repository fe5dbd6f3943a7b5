"""Gathering the rows of a step, such as one for each entity or random draw, into one entry."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import msgpack

from ..files import MAX_BYTES
from ..state import Flat, spell
from .fields import matched_by
from .log import Batch, Entry, Log, LogWarning, OpenEnd, in_batches
from .values import Fields

ROWS = "rows"
ROWS_BEFORE = 3


class Rows(Log):
    """Another log, in which the entries of one step form the list `rows`."""

    many_lines = True

    def __init__(self, log: Log, match_by: Sequence[str]) -> None:
        super().__init__(log.file)
        self.of, self._match_by = log, match_by
        self.key, self.hex, self.typed = log.key, log.hex, log.typed

    def sample(self) -> list[Fields]:
        return self.of.sample()

    def batches(self) -> Iterator[Batch]:
        return in_batches(self._entries())

    def variables(self, entry: Entry) -> Flat:
        rows = _rows_in(entry)
        flat: Flat = {ROWS: spell(rows)}
        for index, row in enumerate(rows):
            members = self.of.variables(row)
            flat[f"{ROWS}[{index}]"] = spell(members)
            flat |= {f"{ROWS}[{index}].{name}": value for name, value in members.items()}
        return flat

    def open_end_of(self, entry: Entry) -> OpenEnd | None:
        if self.of.open_end is None:
            return None
        rows = _rows_in(entry)
        end = self.of.open_end_of(rows[-1])
        return end and end._replace(field=f"{ROWS}[{len(rows) - 1}].{end.field}")

    def excerpt(self, entries: Sequence[Entry], name: str) -> tuple[str, list[tuple[int, str]]]:
        rows = [row for entry in entries for row in _rows_in(entry)]
        names = matched_by(self.variables(entries[-1]), self._match_by)
        labels = [each.removeprefix(ROWS) for each in names if re.fullmatch(r".*\]", each)]
        labels = [each for each in labels if "]." not in each]
        inner = name[name.find("[") :]
        after = next((n for n, label in enumerate(labels[::-1]) if inner.startswith(label)), 0)
        return self.of.excerpt(rows[: len(rows) - after][-ROWS_BEFORE - 1 :], name)

    def notes(self) -> Iterator[str]:
        return self.of.notes()

    def warnings(self) -> Iterator[LogWarning]:
        return self.of.warnings()

    def _entries(self) -> Iterator[Entry]:
        entries = (entry for batch in self.of.batches() for entry in batch.entries())
        for step, group in groupby(entries, lambda entry: entry.step):
            rows, size = [], 0
            for row in group:
                rows.append(row)
                if (size := size + len(row.text)) > MAX_BYTES:
                    raise self.damage(row.line, "this step is larger than the limit of 64 MiB")
            text = msgpack.encode([(row.line, row.text) for row in rows])
            yield Entry(step, rows[0].line, text, msgpack.encode([row.packed for row in rows]))


def _rows_in(entry: Entry) -> list[Entry]:
    return [Entry(entry.step, line, text, text) for line, text in msgpack.decode(entry.text)]


def as_read(log: Log) -> Log:
    """Give the log that reads the file: this one, or the one whose rows it gathers."""
    return log.of if isinstance(log, Rows) else log
