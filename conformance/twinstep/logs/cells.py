"""Logs whose values are bare text: CSV, and any lines that a regular expression picks out."""

import csv
import io
import math
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from decimal import Decimal
from itertools import chain
from pathlib import Path

import msgspec

from ..errors import JobError
from ..text import clipped, counted, quoted
from .log import MAX_ENTRY_BYTES, Batch, Entry, Fields, Log, OpenEnd, in_batches

# No leading zeros or long exponents: two checksums, 0e1234 and 0e5678, must not both read as 0.
INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]*)")
FLOAT = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
ZERO = re.compile(r"[-+]?[0.]+([eE][-+]?0+)?")
NOT_FINITE = re.compile(r"([-+]?(?:nan|inf|infinity))(\(ind\))?", re.IGNORECASE)
DECIMAL_COMMA = re.compile(r"\s*[-+]?[0-9]+,[0-9]+([eE][-+]?[0-9]+)?\s*")
BOOLEANS = {"true": True, "false": False}
DELIMITERS = ",;\t"
OTHER_TEXT = "for other text, give --pattern"

Cells = dict[str, str]


def cell_value(cell: str) -> object:
    """The number or boolean that the text spells, or else the text."""
    text = cell.strip()
    if INTEGER.fullmatch(text) and text != "-0":
        return int(text) if len(text) < 1000 else int(Decimal(text))  # int() refuses long texts.
    if FLOAT.fullmatch(text):
        number = float(text)
        return number if math.isfinite(number) and (number or ZERO.fullmatch(text)) else cell
    if special := NOT_FINITE.fullmatch(text):
        return float(special[1])
    return BOOLEANS.get(text.lower(), cell)


class CellLog(Log):
    typed = False
    _decimal_comma = False
    _undecodable = "strict"

    @abstractmethod
    def _rows(self) -> Iterator[tuple[int, Cells, str | None]]:
        """Each entry's line and cells, and the name of a cell that the end of the file touches."""

    def batches(self) -> Iterator[Batch]:
        return in_batches(self._entries())

    def fields(self, entry: Entry) -> Fields:
        return {
            self.renamed.get(name, name): self._value(cell)
            for name, cell in super().fields(entry).items()
        }

    def _value(self, cell: str) -> object:
        if self._decimal_comma and DECIMAL_COMMA.fullmatch(cell):
            cell = cell.replace(",", ".")
        return cell_value(cell)

    def _entries(self) -> Iterator[Entry]:
        step = None
        for position, (line, cells, open_field) in enumerate(self._rows()):
            key_is_open = open_field is not None and open_field == self.key
            if key_is_open and step is not None and len(cells[open_field or ""]) < len(str(step)):
                self.note_cut_short(line)
                return
            if open_field is not None:
                self.open_end = OpenEnd(line, open_field, cells[open_field])
            step, text = self.step_of(cells, line, position), msgspec.json.encode(cells)
            yield Entry(step, line, text, text)

    def _lines(self) -> Iterator[str]:
        with self.opened() as file:
            text = io.TextIOWrapper(file, "utf-8", self._undecodable, newline="")
            for number, line in enumerate(iter(lambda: text.readline(MAX_ENTRY_BYTES), ""), 1):
                if len(line) == MAX_ENTRY_BYTES:
                    raise self.damage(number, "longer than the limit of 16 MiB")
                yield line


def _ends(line: str) -> bool:
    return line.endswith(("\n", "\r"))


class Csv(CellLog):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ENTRY_BYTES))
        self._last_line = ""
        with closing(self._records()) as records:  # type: ignore[type-var]
            line, header = next(records, (1, []))
        self._header = [name.strip() for name in header]
        self._check_header(line)

    def _check_header(self, line: int) -> None:
        names = [name for name in self._header if name]
        is_prose = len(names) == 1 and re.search(r"[\s:=]", names[0])
        if not names or is_prose or not all(isinstance(cell_value(name), str) for name in names):
            shown = clipped(quoted(self._last_line.strip()), 80)
            raise self.damage(line, f"{shown} is no JSON object and no CSV header; {OTHER_TEXT}")
        if twice := [name for name, count in Counter(names).items() if count > 1]:
            raise self.damage(line, f"two columns are named {quoted(twice[0])}")

    def names(self) -> list[str]:
        return [name for name in self._header if name]

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        lines, skipped = self._remembered(self._lines()), 0
        while (first := next(lines, "")).isspace():
            skipped += 1
        delimiter = max(DELIMITERS, key=re.sub('"[^"]*"', "", first).count)
        if declared := re.fullmatch(r"sep=(.)\s*", first):  # As Excel reads it.
            delimiter, first = declared[1], ""
        self._decimal_comma = delimiter == ";"
        reader = csv.reader(
            chain([first], lines), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        start = 1 + skipped
        try:
            for record in reader:
                if "".join(record).strip():
                    yield start, record
                start = reader.line_num + 1 + skipped
        except csv.Error as error:
            # An open quote on an earlier line has swallowed whole entries.
            if _ends(self._last_line) or start < reader.line_num + skipped:
                raise self.damage(start, f"not valid CSV: {error}") from None
            self.note_cut_short(start)

    def _remembered(self, lines: Iterator[str]) -> Iterator[str]:
        for self._last_line in lines:
            yield self._last_line

    def _rows(self) -> Iterator[tuple[int, Cells, str | None]]:
        header, records = self._header, self._records()
        names = [name or f"column {index}" for index, name in enumerate(header, 1)]
        width, unnamed = len(names), {*names} - {*header}
        next(records)
        for line, record in records:
            is_open = not _ends(self._last_line)
            if len(record) < len(self.names()) and (is_open or next(records, None) is None):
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
            is_open = is_open and len(record) == len(cells) and self._last_line[-1] != '"'
            yield line, cells, [*cells][-1] if is_open else None


class Matches(CellLog):
    # Whatever else a game prints may be in any encoding.
    _undecodable = "backslashreplace"

    def __init__(self, path: Path, pattern: re.Pattern[str]) -> None:
        super().__init__(path)
        self._pattern = pattern

    def names(self) -> list[str]:
        return [*self._pattern.groupindex]

    def _rows(self) -> Iterator[tuple[int, Cells, str | None]]:
        number, matched, others, first_other = 0, 0, 0, 0
        for number, line in enumerate(self._lines(), 1):
            if match := self._pattern.search(line.rstrip("\r\n")):
                matched += 1
                cells = {n: cell for n, cell in match.groupdict().items() if cell is not None}
                at_the_end = () if _ends(line) else (n for n in cells if match.end(n) == len(line))
                yield number, cells, next(iter(at_the_end), None)
            elif not _ends(line):
                self.notes.append(
                    f"{self.place(number)}: the last line does not match --pattern, and may be cut"
                    " short"
                )
            elif not line.isspace():
                others, first_other = others + 1, first_other or number
        if not matched:
            raise JobError(f"{self.path}: --pattern matches none of its {counted(number, 'line')}")
        if others:
            self.notes.append(
                f"{self.path}: --pattern leaves out {counted(others, 'line')}, from line"
                f" {first_other}"
            )


def compile_pattern(pattern: str) -> re.Pattern[str]:
    # Most other languages write a named group as (?<name>…).
    in_python = re.sub(r"\\.|\(\?<(?=\w+>)", lambda m: m[0].replace("(?<", "(?P<"), pattern)
    try:
        compiled = re.compile(in_python)
    except (re.error, OverflowError, RecursionError) as error:
        raise JobError(f"--pattern is not a regular expression: {error}") from None
    if not compiled.groupindex:
        raise JobError(r"--pattern needs a named group for each field, such as (?P<frame>\d+)")
    return compiled
