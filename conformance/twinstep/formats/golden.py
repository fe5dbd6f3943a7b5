"""Reading and writing golden files, a line at a time."""

import hashlib
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeVar

import msgspec
from msgspec.structs import replace

from ..errors import JobError
from ..files import file_errors, leading_bytes, path_from
from .folders import all_files_in, files_for
from .golden_cases import CaseLine, CaseRow, from_lines, to_lines
from .golden_rows import VERSIONS, Header, Row
from .vectors import Vector, from_vector, to_vector

MAX_LINE = 128 * 2**20
BLANK_CHECKSUM = "sha256:" + "0" * 64
RESTORE = "restore it from version control"

_encode = msgspec.json.Encoder(order="deterministic").encode

T = TypeVar("T")
S = TypeVar("S", Row, Vector, CaseLine)


@dataclass(frozen=True)
class GoldenFile:
    """A file that was whole and unedited when it was opened."""

    path: Path
    header: Header

    @property
    def program_path(self) -> Path:
        return path_from(self.path.resolve().parent / self.header.program)

    @property
    def program_copy(self) -> str | None:
        """A program that gives the recorded results, if the header holds one."""
        logic = self.header.logic
        return logic if logic is None or isinstance(logic, str) else _encode(logic).decode()

    def rows(self) -> Generator[Row, None, None]:
        """Give the rows. Reading them to the end checks their count and the checksum."""
        checksum = hashlib.sha256(_line(replace(self.header, checksum=BLANK_CHECKSUM)))
        lines = _lines(self.path)
        # Other programs write vectors too, and need not spell them as we do to work out the sum.
        _, first = next(lines, (0, ""))
        as_written = hashlib.sha256(_bare(first.replace(self.header.checksum, BLANK_CHECKSUM)))
        count = number = 0

        def decoded(kind: type[S]) -> Iterator[S]:
            nonlocal number
            for number, line in lines:
                checksum.update(_line(stored := _decode(self.path, number, line, kind)))
                if kind is Vector:
                    as_written.update(_bare(line))
                yield stored

        rows: Iterable[Row] = decoded(Row)
        if self.header.holds_vectors:
            rows = (self._row_of(vector, count, number) for vector in decoded(Vector))
        elif self.header.holds_cases:
            rows = from_lines(decoded(CaseLine))
        for row in rows:
            if row.i != count:
                raise JobError(f"{self.path}: line {number} is row {row.i}, not {count}; {RESTORE}")
            count += 1
            yield row
        if count != self.header.rows:
            promised = f"its header gives {self.header.rows:,} rows and it holds {count:,}"
            raise JobError(f"{self.path}: truncated or edited: {promised}; {RESTORE}")
        if self.header.checksum not in ("sha256:" + s.hexdigest() for s in (checksum, as_written)):
            raise JobError(f"{self.path}: edited since it was recorded (wrong checksum); {RESTORE}")

    def cases(self) -> list[CaseRow]:
        return [row for row in self.rows() if isinstance(row, CaseRow)]

    def _row_of(self, vector: Vector, number: int, line: int) -> Row:
        try:
            return from_vector(number, vector, self.header.twinstep_golden)
        except ValueError as error:
            raise JobError(f"{self.path}: line {line} is damaged: {error}; {RESTORE}") from None


def _bare(line: str) -> bytes:
    return line.strip().encode() + b"\n"


def has_header(path: Path) -> bool:
    """Whether the file is one of ours, even if it is damaged or was saved as UTF-16."""
    with file_errors(path, "read"), path.open("rb") as file:
        start = file.readline(MAX_LINE) + file.read(4096)
    return b'"twinstep_golden"' in start.replace(b"\0", b"")


def golden_files_in(path: Path) -> list[Path]:
    """List the golden files that a path stands for: itself, or those under a folder."""
    return files_for(path, golden_files_under, "golden file")


def golden_files_under(folder: Path) -> list[Path]:
    return [*filter(_is_meant_as_golden, all_files_in(folder))]


def _is_meant_as_golden(file: Path) -> bool:
    return file.name.endswith(".golden.jsonl") or (file.suffix == ".jsonl" and has_header(file))


def open_golden(path: Path) -> GoldenFile:
    """Read the whole file once, so that an edited row is never blamed on an engine."""
    if not leading_bytes(path):
        raise JobError(f"{path}: the file is empty; {RESTORE}")
    if not has_header(path):
        raise JobError(f"{path}: not a golden file: it has no header from `twinstep golden record`")
    first = next(_lines(path))
    version = _decode(path, *first, _Version).twinstep_golden
    if version not in VERSIONS:
        raise JobError(f"{path}: golden format {version} needs a newer twinstep")
    golden = GoldenFile(path, _decode(path, *first, Header))
    for _ in golden.rows():
        pass
    return golden


def write_golden(file: IO[bytes], header: Header, rows: Iterable[Row]) -> None:
    first = _line(replace(header, checksum=BLANK_CHECKSUM))
    checksum = hashlib.sha256(first)
    file.write(first)
    stored: Iterable[Row | Vector | CaseLine] = rows
    if header.holds_vectors:
        stored = map(to_vector, rows)
    elif header.holds_cases:
        stored = to_lines(rows)
    for line in map(_line, stored):
        checksum.update(line)
        file.write(line)
    file.seek(0)  # The checksum is as long as the blank that held its place.
    file.write(_line(replace(header, checksum="sha256:" + checksum.hexdigest())))


class _Version(msgspec.Struct):
    twinstep_golden: int


def _line(value: Header | Row | Vector | CaseLine) -> bytes:
    line = _encode(value) + b"\n"
    if len(line) > MAX_LINE:
        raise JobError("a line of the golden file would pass the limit of 128 MiB")
    return line


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with file_errors(path, "read"), path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise JobError(f"{path}: line {number} is longer than the limit of 128 MiB")
            if not line.isspace():
                yield number, line


def _decode(path: Path, number: int, line: str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(line, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        cause = f"line {number} is damaged: {error}"
        raise JobError(
            f"{path}: {cause}. A golden file holds one JSON object a line; {RESTORE}"
        ) from None
