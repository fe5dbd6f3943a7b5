"""What the readers of all formats share."""

import io
import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..errors import JobError
from ..state import FieldPath, Flat, flatten, hex_number
from ..text import clipped, counted, quoted
from .streams import LogFile, opened, text_of
from .values import Fields, HexFields, decode_object, read_cell

BATCH_BYTES = 2**16
MAX_ENTRY_BYTES = 16 * 2**20
MAX_STEP = 2**63 - 1
SAMPLE_LINES = 100
DEFAULT_KEYS = ("step", "frame", "tick")
WHOLE_NUMBER = re.compile(r"\s*([-+]?[0-9]{1,30})([.,]0*)?\s*")
SURROGATE = re.compile("[\ud800-\udfff]")


class Entry(NamedTuple):
    """What a log holds for one step, or for one row of a step."""

    step: int
    line: int
    text: bytes
    """What its log decodes it from. Equal texts have equal values."""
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

    def last(self) -> Entry:
        return Entry(self.steps[-1], self.lines[-1], self.texts[-1], self.packed[-1])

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


class ReadAgain(Exception):
    """What was read so far was taken wrongly. A second reading will get it right."""


class LogWarning(NamedTuple):
    """Something that was not compared. Most such things are errors, unless the logs differ."""

    name: str
    log: str
    message: str
    fix: str
    of_overlap: bool = False
    """Whether `--overlap` accepts it."""
    stops_a_pass: bool = True


class OpenEnd(NamedTuple):
    """A value at the very end of a file, with no line break to show that it is whole."""

    line: int
    field: str
    text: str


@dataclass
class LeftOut:
    """A summary of some lines that are no entries, which tells whether two logs have the same."""

    count: int = 0
    digest: int = 0
    first_line: int = 0
    first_text: bytes = b""

    def add(self, line: int, text: bytes) -> None:
        if not self.count:
            self.first_line, self.first_text = line, text.strip()
        self.count, self.digest = self.count + 1, zlib.crc32(text.strip(), self.digest)

    def __str__(self) -> str:
        first = clipped(quoted(text_of(self.first_text)), 80)
        return f"{counted(self.count, 'line')}, from line {self.first_line} ({first})"


class Log(ABC):
    """A log that can be read more than once. To add a format, extend it and `open_logs`."""

    typed = True
    """Whether the format tells the number 1 from the text "1"."""
    is_tree = False
    """Whether its names are data, so that to lack any of them is a difference."""
    many_lines = False
    """Whether an entry has many lines, so that a file can stop between two of them."""
    keyless_numbering: str | None = "their position, from 0"

    def __init__(self, file: LogFile) -> None:
        self.file = file
        self.name = str(file.path)
        self.key: str | None = None
        """The field that numbers the steps."""
        self.hex = HexFields()
        self.cut: str | None = None
        """Where its data stops short, if it does."""
        self.open_end: OpenEnd | None = None
        self.left_out = LeftOut()

    @abstractmethod
    def sample(self) -> list[Fields]:
        """Give the first few records, as `record` would."""

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """Yield every entry, in the order of writing. No batch is empty. Damage raises JobError."""

    def titles(self) -> list[bytes]:
        """Give the lines above the first entry, such as comments or a header object."""
        return []

    def record(self, entry: Entry) -> Fields:
        """Give the entry's fields, with its key. A format that has no types gives texts."""
        try:
            return decode_object(entry.text)
        except ValueError as error:
            raise self.damage(entry.line, str(error)) from None

    def variables(self, entry: Entry) -> Flat:
        """Spell the entry's fields, less its key, as a kit would."""
        fields = {name: value for name, value in self.record(entry).items() if name != self.key}
        try:
            flat = self.hex.read(flatten(self._kept_apart(fields, entry)))
        except RecursionError:
            raise self.damage(entry.line, "nested too deeply") from None
        if not self.typed:
            return {name: read_cell(value) for name, value in flat.items()}
        if b"\\ud" in entry.text or b"\\uD" in entry.text:
            return {_writable(name): _writable(value) for name, value in flat.items()}
        return flat

    def _kept_apart(self, fields: Fields, entry: Entry) -> Fields:
        """Escape a name such as "a.b" beside {"a": {"b": …}}, so that neither hides the other."""
        for name in [name for name in fields if "." in name or "[" in name]:
            path = FieldPath(name)
            if any(isinstance(fields.get(each), list | dict) for each in path.parents()):
                if (escaped := path.as_one_key().name) in fields:
                    raise self.damage(entry.line, f"two fields are named {clipped(quoted(name))}")
                fields = {escaped if each == name else each: v for each, v in fields.items()}
        return fields

    def raw_bytes(self, entry: Entry) -> bytes | None:
        """Give the entry's bytes, if they have no fields."""
        return None

    def excerpt(self, entries: Sequence[Entry], name: str) -> tuple[str, list[tuple[int, str]]]:
        """Say where the last entry has the variable `name`, and give the lines that lead to it."""
        return self.place(entries[-1].line), [(e.line, self.shown(e)) for e in entries]

    def shown(self, entry: Entry) -> str:
        return text_of(entry.text).rstrip()

    def notes(self) -> Iterator[str]:
        """Yield what there is to say of the log, once it has been read."""
        if self.key is None and self.keyless_numbering:
            yield f"{self.name}: its steps are numbered by {self.keyless_numbering}; see --key"
        if self.left_out.count:
            yield f"{self.name}: not compared, as titles, comments or other text: {self.left_out}"

    def warnings(self) -> Iterator[LogWarning]:
        if self.cut:
            fix = "give --overlap to judge only what it holds whole"
            yield LogWarning("cut-short", self.name, self.cut, fix, of_overlap=True)

    def place(self, line: int) -> str:
        return f"{self.file}, line {line}"

    def damage(self, line: int, problem: str) -> JobError:
        return JobError(f"{self.place(line)}: {problem}")

    def note_cut(self, how: str) -> None:
        self.cut = self.cut or how

    def note_cut_short(self, line: int) -> None:
        self.note_cut(f"its last entry, at line {line}, is cut short")

    def open_end_of(self, entry: Entry) -> OpenEnd | None:
        return self.open_end if self.open_end and self.open_end.line == entry.line else None

    def step_of(self, fields: Fields, line: int, position: int) -> int:
        if self.key is None:
            return position
        if (value := fields.get(self.key, ...)) is ...:
            raise self.damage(line, f"has no {quoted(self.key)}, which numbers the steps")
        try:
            text = str(value)
        except ValueError:
            raise self.damage(line, f"its {quoted(self.key)} has thousands of digits") from None
        if (step := self.number_in(value)) is None or abs(step) > MAX_STEP:
            hint = f"; it looks like hex, so give --hex {self.key}"
            raise self.damage(
                line,
                f"its {quoted(self.key)} is {clipped(quoted(value))}, but a step's number must be"
                " a whole number of up to 64 bits"
                + (hint if step is None and hex_number(text) is not None else ""),
            )
        return step

    def number_in(self, value: object, field: str | None = None) -> int | None:
        """Read a value of the key, or of another field, as a whole number."""
        if isinstance(value, str) and self.hex.has(field or self.key or ""):
            return hex_number(value)
        if type(value) is int:
            return value
        whole = WHOLE_NUMBER.fullmatch(str(value)) if isinstance(value, str | float) else None
        return int(whole[1]) if whole else None

    def opened(self) -> AbstractContextManager[io.BufferedReader]:
        return opened(self.file, self.note_cut)

    def block_of(self, file: io.BufferedReader, line: int, size: int | None = None) -> bytes:
        """Read the next whole lines, of which the first has the number `line`."""
        block = file.read(size or BATCH_BYTES)
        if len(rest := file.readline(MAX_ENTRY_BYTES)) == MAX_ENTRY_BYTES:
            raise self.damage(line + block.count(b"\n"), "longer than the limit of 16 MiB")
        return block + rest

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Yield each line with its number. It keeps its line break."""
        line = 1
        with self.opened() as file:
            while texts := self.block_of(file, line).splitlines(keepends=True):
                yield from enumerate(texts, line)
                line += len(texts)


def ends_line(text: bytes) -> bool:
    return text.endswith((b"\n", b"\r"))


def _writable(value: Any) -> Any:
    """Replace each half of a surrogate pair, which JSON can hold and our reports cannot."""
    if not isinstance(value, str):
        return value
    return SURROGATE.sub(lambda half: f"\ufffd(U+{ord(half[0]):04X})", value)
