"""What the readers of all formats share."""

import codecs
import gzip
import io
import json
import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import JobError
from ..files import file_errors
from ..text import clipped, quoted

BATCH_BYTES = 2**16
MAX_ENTRY_BYTES = 16 * 2**20
MAX_STEP = 2**63 - 1
GZIP_START = b"\x1f\x8b"
WHOLE_NUMBER = re.compile(r"\s*([-+]?[0-9]{1,30})(\.0*)?\s*")
# As C and Go print a float's negative zero. JSON decoders read it as the integer 0.
BARE_NEGATIVE_ZERO = re.compile(rb"-0[\s,\]}]")
# int() refuses to read or print an integer of over 4,300 digits, and Decimal does not.
MANY_DIGITS = re.compile(rb"(?<![0-9])[0-9]{1000}")

Fields = dict[str, Any]


class Entry(NamedTuple):
    """What a log holds for one step."""

    step: int
    line: int
    text: bytes
    """A JSON object, whatever the log's format."""
    packed: bytes
    """The same values in a spelling that logs share, or else the text again."""

    def alike(self, other: "Entry") -> bool:
        """Whether two entries are plainly equal. Others may still have equal values."""
        return self.text == other.text or self.packed == other.packed


@dataclass(frozen=True, slots=True)
class Batch:
    """Entries as columns, which can be compared with no work in Python for each entry."""

    steps: list[int]
    lines: Sequence[int]
    texts: list[bytes]
    packed: list[bytes]

    @staticmethod
    def of(entries: Iterable[Entry]) -> "Batch":
        columns: list[Any] = [*map(list, zip(*entries, strict=True))] or [[], [], [], []]
        return Batch(*columns)

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, part: slice) -> "Batch":
        return Batch(self.steps[part], self.lines[part], self.texts[part], self.packed[part])

    def entries(self) -> Iterator[Entry]:
        return map(Entry, self.steps, self.lines, self.texts, self.packed)

    def alike(self, other: "Batch") -> bool:
        return self.steps == other.steps and (
            self.texts == other.texts or self.packed == other.packed
        )


def in_batches(entries: Iterable[Entry]) -> Iterator[Batch]:
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        size += len(entry.text)
        if size >= BATCH_BYTES:
            yield Batch.of(batch)
            batch, size = [], 0
    if batch:
        yield Batch.of(batch)


class LogWarning(NamedTuple):
    """A reason why a pass may be worth less than it seems, for a warning."""

    name: str
    log: str
    message: str
    fix: str


class OpenEnd(NamedTuple):
    """A value at the very end of a file, with no line break to show that it is whole."""

    line: int
    field: str
    text: str


class Log(ABC):
    """A log that can be read more than once. To add a format, extend it and `open_logs`."""

    typed = True
    """Whether the format tells the number 1 from the text "1"."""
    keyless_numbering = "their position, from 0"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path)
        self.key: str | None = None
        """The field that numbers the steps."""
        self.renamed: dict[str, str] = {}
        """Columns that go by another log's or an engine's spelling of their names."""
        self.notes: list[str] = []
        self.open_end: OpenEnd | None = None

    @abstractmethod
    def names(self) -> list[str]:
        """The names of the fields with which the log starts."""

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """Every entry, in the order of writing. No batch is empty. Damage raises JobError."""

    def fields(self, entry: Entry) -> Fields:
        """The entry's values, less its key."""
        try:
            fields = decode_object(entry.text)
        except ValueError as error:
            raise self.damage(entry.line, str(error)) from None
        return {name: value for name, value in fields.items() if name != self.key}

    def place(self, line: int) -> str:
        return f"{self.path}, line {line}"

    def damage(self, line: int, problem: str) -> JobError:
        return JobError(f"{self.place(line)}: {problem}")

    def note_cut_short(self, line: int) -> None:
        self.notes.append(f"{self.place(line)}: the last entry is cut short, and is left out")

    def open_end_of(self, entry: Entry) -> OpenEnd | None:
        end = self.open_end
        if end is None or end.line != entry.line:
            return None
        return end._replace(field=self.renamed.get(end.field, end.field))

    def leave_out(self, end: OpenEnd) -> LogWarning:
        """Note that the value is not compared, and give the warning that this leaves."""
        self.notes.append(f"{self.place(end.line)}: the last entry seems to be cut short")
        return LogWarning(
            "open-end",
            self.name,
            f"its last value, {clipped(quoted(end.text))} for {end.field}, is not compared, since"
            " it may be the start of the other side's",
            "if the value is whole, add a line break after it",
        )

    def step_of(self, fields: Fields, line: int, position: int) -> int:
        if self.key is None:
            return position
        if self.key not in fields:
            raise self.damage(line, f"has no {quoted(self.key)}, which numbers the steps")
        try:
            whole = WHOLE_NUMBER.fullmatch(str(fields[self.key]))
        except ValueError:
            raise self.damage(line, f"its {quoted(self.key)} has thousands of digits") from None
        if not whole or abs(int(whole[1])) > MAX_STEP:
            raise self.damage(
                line,
                f"its {quoted(self.key)} is {clipped(quoted(fields[self.key]))}, but a step's"
                " number must be a whole number of up to 64 bits",
            )
        return int(whole[1])

    @contextmanager
    def opened(self, path: Path | None = None) -> Iterator[io.BufferedReader]:
        """The file's bytes, unzipped, and past any byte order mark."""
        path = path or self.path
        with file_errors(path, "read"), path.open("rb") as plain:
            file: Any = plain
            if plain.peek().startswith(GZIP_START):
                file = io.BufferedReader(_Unzipped(plain, path, self.notes), BATCH_BYTES)
            if file.peek().startswith(codecs.BOM_UTF8):
                file.read(len(codecs.BOM_UTF8))
            elif file.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise JobError(f"{path}: it is UTF-16; save it as UTF-8")
            yield file


class _Unzipped(io.RawIOBase):
    """A gzip stream, which ends early if its writer crashed."""

    def __init__(self, file: io.BufferedReader, path: Path, notes: list[str]) -> None:
        self._file, self._path, self._notes = gzip.GzipFile(fileobj=file), path, notes

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._file.readinto1(buffer)
        except EOFError:
            self._notes.append(f"{self._path}: its gzip data is cut short")
            return 0
        except (zlib.error, gzip.BadGzipFile) as error:
            raise JobError(f"{self._path}: its gzip data is damaged: {error}") from None


class TruncatedJson(ValueError):
    """JSON that is sound as far as it goes."""


def decode_object(text: bytes) -> Fields:
    """Decode JSON as games write it, with NaN and Infinity. ValueError says what is wrong."""
    unusual = BARE_NEGATIVE_ZERO.search(text) or (len(text) > 1000 and MANY_DIGITS.search(text))
    try:
        source = text.decode().rstrip()
        fields = json.loads(source, parse_int=_integer if unusual else None)
    except UnicodeDecodeError as error:
        problem = f"not UTF-8 (it has the byte 0x{text[error.start]:02x}); save it as UTF-8"
        raise ValueError(problem) from None
    except json.JSONDecodeError as error:
        at_the_end = re.fullmatch(r'[\w.+-]*|"[^"]*', source[error.pos :]) and source[-1:] != "}"
        place = f"line {error.lineno}, " * (error.lineno > 1) + f"column {error.colno}"
        problem = f"not valid JSON: {error.msg.removesuffix(' at')} at {place}"
        raise (TruncatedJson if at_the_end and source[:1] in "{" else ValueError)(problem) from None
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if not isinstance(fields, dict):
        raise ValueError("not a JSON object")
    return fields


def _integer(text: str) -> int | float:
    return -0.0 if text == "-0" else int(Decimal(text))
