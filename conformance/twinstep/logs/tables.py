"""Logs in CSV, as games write it and as spreadsheets save it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import msgspec

from ..text import clipped, counted, quoted
from .commas import MAY_BE_THOUSANDS
from .log import (
    MAX_ENTRY_BYTES,
    SAMPLE_LINES,
    Batch,
    Entry,
    LeftOut,
    Log,
    OpenEnd,
    ends_line,
    in_batches,
)
from .streams import LogFile, text_of
from .values import DECIMAL_COMMA, Fields, cell_value

DELIMITERS = ",;\t"
COMMENT_STARTS = ("#", "//")
OTHER_TEXT = "for other text, give --pattern or --outline"

Cells = dict[str, str]


class Header(NamedTuple):
    """A line that may be a table's header."""

    line: int
    delimiter: str
    cells: list[str]
    is_comment: bool

    @property
    def names(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    def has_any(self, keys: Sequence[str]) -> bool:
        return any(name.casefold() in map(str.casefold, keys) for name in self.names)

    def could_be_one(self) -> bool:
        names = self.names
        is_prose = len(names) == 1 and re.search(r"[\s:=]", names[0])
        is_json = names and names[0].startswith(("{", "["))
        are_texts = all(isinstance(cell_value(name), str) for name in names)
        return bool(names) and are_texts and not is_prose and not is_json


def find_header(texts: Sequence[bytes], keys: Sequence[str]) -> Header | None:
    """Find the header among a file's first lines, below any title or comment."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ENTRY_BYTES))
    lines, declared = [], None
    for number, text in enumerate(map(text_of, texts), 1):
        if separator := re.fullmatch(r"sep=(.)\s*", text):  # As Excel reads it.
            declared = separator[1]
        elif text.strip():
            is_comment = text.startswith(COMMENT_STARTS) and text[1:2] not in DELIMITERS
            delimiter = declared or max(DELIMITERS, key=re.sub('"[^"]*"', "", text).count)
            bare = text.lstrip("#/ ") if is_comment else text
            cells = next(
                csv.reader([bare.rstrip()], delimiter=delimiter, skipinitialspace=True), []
            )
            lines.append(Header(number, delimiter, [cell.strip() for cell in cells], is_comment))
    plain = [each for each in lines if not each.is_comment]
    widest = max((len(each.names) for each in plain), default=0)
    keyed = [each for each in lines if each.could_be_one() and each.has_any(keys)]
    # NumPy writes its header as a comment.
    keyed = [each for each in keyed if not each.is_comment] or [
        each for each in keyed if len(each.names) == widest
    ]
    # A title has fewer names than the header below it.
    least = len(keyed[0].names) if keyed else min(2, widest)
    first = next((each for each in plain if len(each.names) >= least), None)
    first = first if first and first.could_be_one() else None
    if not keyed or not first or keyed[0].line <= first.line:
        return keyed[0] if keyed else first
    # Below a line that could be the header, one that names a key may be a row of texts.
    below = next((each for each in plain if each.line > keyed[0].line), None)
    return first if below and below.could_be_one() else keyed[0]


class Table(Log):
    typed = False

    def __init__(self, file: LogFile, header: Header | None) -> None:
        super().__init__(file)
        if header is None:
            line, text = next(each for each in self.lines() if each[1].strip())
            shown = clipped(quoted(text_of(text).strip()), 80)
            raise self.damage(line, f"{shown} is no JSON object and no CSV header; {OTHER_TEXT}")
        self._header, self._last_line = header, b""
        self._names = [name or f"column {n}" for n, name in enumerate(header.cells, 1)]
        if twice := [name for name, count in Counter(self._names).items() if count > 1]:
            raise self.damage(header.line, f"two columns are named {quoted(twice[0])}")

    def sample(self) -> list[Fields]:
        return [*self._first_rows] or [dict.fromkeys(self._header.names, "")]

    @cached_property
    def _first_rows(self) -> list[Cells]:
        return [cells for _, cells, _ in islice(self._rows(), SAMPLE_LINES)]

    @cached_property
    def _has_decimal_commas(self) -> bool:
        """Whether its first rows show that a value such as 1,000 is no thousand."""
        return any(_is_decimal(cell) for cells in self._first_rows for cell in cells.values())

    def batches(self) -> Iterator[Batch]:
        return in_batches(self._entries())

    def titles(self) -> list[bytes]:
        return [text for _, text in islice(self.lines(), self._header.line - 1)]

    def record(self, entry: Entry) -> Fields:
        cells = msgspec.json.decode(entry.text, type=Cells)
        if self._header.delimiter != ";":  # Elsewhere 10,7 may be a pair, which 10,70 is not.
            return cells
        is_number = DECIMAL_COMMA.fullmatch if self._has_decimal_commas else _is_decimal
        return {n: c.replace(",", ".") if is_number(c) else c for n, c in cells.items()}

    def shown(self, entry: Entry) -> str:
        cells = msgspec.json.decode(entry.text, type=Cells)
        return " ".join(f"{name}={cell}" for name, cell in cells.items())

    def _entries(self) -> Iterator[Entry]:
        step = None
        for position, (line, cells, open_field) in enumerate(self._rows()):
            if open_field is not None:
                if open_field == self.key and is_cut_key(self, cells[open_field], step):
                    self.note_cut_short(line)
                    return
                self.open_end = OpenEnd(line, open_field, cells[open_field])
            step, text = self.step_of(cells, line, position), msgspec.json.encode(cells)
            yield Entry(step, line, text, text)

    def _texts(self) -> Iterator[str]:
        """Yield the lines below the header."""
        for line, text in self.lines():
            if line > self._header.line:
                self._last_line = text
                yield text_of(text)
            elif line < self._header.line and text.strip(b",; \t\r\n") and text[:4] != b"sep=":
                self.left_out.add(line, text)

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        self.left_out, above = LeftOut(), self._header.line
        reader = csv.reader(
            self._texts(), delimiter=self._header.delimiter, skipinitialspace=True, strict=True
        )
        start = above + 1
        try:
            for record in reader:
                is_short = len(record) < len(self._header.names)
                if is_short and record and record[0].startswith(COMMENT_STARTS):
                    self.left_out.add(start, self._last_line)
                elif "".join(record).strip():
                    yield start, record
                start = above + reader.line_num + 1
        except csv.Error as error:
            # An open quote on an earlier line has swallowed whole entries.
            if ends_line(self._last_line) or start < above + reader.line_num:
                raise self.damage(start, f"not valid CSV: {error}") from None
            self.note_cut_short(start)

    def _rows(self) -> Iterator[tuple[int, Cells, str | None]]:
        """Yield each row's line and cells, and the name of one that the file's end touches."""
        header, names, records = self._header.cells, self._names, self._records()
        width, named, unnamed = len(names), len(self._header.names), {*names} - {*header}
        for line, record in records:
            is_open = not ends_line(self._last_line)
            if len(record) < named and (is_open or next(records, None) is None):
                self.note_cut_short(line)
                return
            if len(record) != width and any([*record[width:], *header[len(record) :]]):
                raise self.damage(
                    line,
                    f"has {counted(len(record), 'value')}, but the header names"
                    f" {counted(width, 'column')}; {OTHER_TEXT}",
                )
            cells = dict(zip(names, record, strict=False))
            if unnamed:
                cells = {n: cell for n, cell in cells.items() if cell or n not in unnamed}
            is_open = is_open and len(record) == len(cells) and self._last_line[-1:] != b'"'
            yield line, cells, [*cells][-1] if is_open else None


def _is_decimal(cell: str) -> bool:
    """Whether a cell is a number whose comma can only be a decimal comma."""
    return bool(DECIMAL_COMMA.fullmatch(cell)) and not MAY_BE_THOUSANDS.fullmatch(cell)


def is_cut_key(log: Log, text: str, step_before: int | None) -> bool:
    """Whether a step's number at the very end of a file has fewer digits than the one before."""
    in_hex = log.hex.has(log.key or "")
    return step_before is not None and len(text) < len(format(step_before, "x" if in_hex else "d"))
