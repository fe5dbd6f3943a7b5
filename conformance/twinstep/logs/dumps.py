"""Logs with a whole file for each step: a folder of dumps, or one save."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import JobError
from ..files import MAX_BYTES
from ..state import Flat
from .json_places import offset_of
from .log import Batch, Entry, Log, in_batches
from .outlines import LINES_BEFORE, Outline
from .streams import LogFile, opened, text_of
from .values import Fields, TruncatedJson, decode_object

JSON_SUFFIXES = (".json", ".json.gz")
DIGITS = re.compile("[0-9]+")
COMMENTS = re.compile(rb"(?:\s*(?:#|//)[^\r\n]*)++")
SAMPLE_FILES = 8


class Dumps(Log):
    """Files of JSON, of indented text or of raw bytes. An entry's `line` is its file's index."""

    def __init__(self, path: Path, files: Sequence[tuple[int, LogFile]], form: str) -> None:
        """Open these files, each with its step. `form` is json, outline or bytes."""
        super().__init__(LogFile(path))
        self._files, self._form = files, form
        self.typed, self.is_tree = form == "json", form != "json"
        self.keyless_numbering = "their files' names" if files[1:] else None
        self.by_name: dict[str, LogFile] = {}
        """The files that are no steps."""

    def __len__(self) -> int:
        return len(self._files)

    def place(self, line: int) -> str:
        return str(self._files[line][1])

    def sample(self) -> list[Fields]:
        first = []
        for index in range(min(len(self), SAMPLE_FILES) if self._form == "json" else 0):
            with suppress(ValueError):
                first.append(decode_object(self._read(index)))
        return first

    def batches(self) -> Iterator[Batch]:
        return in_batches(self._entries())

    def variables(self, entry: Entry) -> Flat:
        if self._form == "outline":
            return self._outline(entry).variables(entry._replace(line=1))
        return super().variables(entry) if self._form == "json" else {}

    def raw_bytes(self, entry: Entry) -> bytes | None:
        return entry.text if self._form == "bytes" else None

    def excerpt(self, entries: Sequence[Entry], name: str) -> tuple[str, list[tuple[int, str]]]:
        if self._form == "outline":
            return self._outline(entries[-1]).excerpt([entries[-1]._replace(line=1)], name)
        place, text = self.place(entries[-1].line), entries[-1].text
        if self._form != "json" or (offset := offset_of(name, text)) is None:
            return place, []
        line = text.count(b"\n", 0, offset) + 1
        lines = [*enumerate(text.split(b"\n", line)[:line], 1)][-LINES_BEFORE - 1 :]
        return f"{place}, line {line}", [(n, text_of(each).rstrip()) for n, each in lines]

    def _outline(self, entry: Entry) -> Outline:
        outline = Outline(self._files[entry.line][1], None)
        outline.hex = self.hex
        return outline

    def _entries(self) -> Iterator[Entry]:
        for index, (number, _) in enumerate(self._files):
            text = self._read(index)
            try:
                fields = decode_object(text) if self._form == "json" else {}
            except ValueError as error:
                if not isinstance(error, TruncatedJson) or not 0 < index == len(self) - 1:
                    raise self.damage(index, str(error)) from None
                self.note_cut(f"its last file, {self.place(index)}, is cut short")
                return
            yield Entry(self.step_of(fields, index, number), index, text, text)

    def _read(self, index: int) -> bytes:
        with opened(self._files[index][1], self.note_cut, self._form == "bytes") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise self.damage(index, "larger than the limit of 64 MiB")
        return without_comments(text) if self._form == "json" else text


def without_comments(text: bytes) -> bytes:
    """Blank the comment lines above a JSON object."""
    above = COMMENTS.match(text)
    return b"\n" * above[0].count(b"\n") + text[above.end() :] if above else text


def open_folder(path: Path, files: Mapping[str, LogFile], outline: bool) -> Dumps:
    """Take the numbered files for steps, or if some of them are JSON then only those."""
    if not files:
        raise JobError(f"{path}: it holds no file")
    numbered = [name for name in files if DIGITS.search(name)]
    in_json = [name for name in numbered if name.lower().endswith(JSON_SUFFIXES)]
    names = in_json or numbered
    steps = [(step, files[name]) for step, name in _numbered(path, names)]
    log = Dumps(path, steps, "json" if in_json else "outline" if outline else "bytes")
    log.by_name = {name: files[name] for name in sorted(files.keys() - {*names})}
    return log


def _numbered(path: Path, names: list[str]) -> list[tuple[int, str]]:
    """Find each file's step: the number that changes from name to name, as in `p2-frame17.json`."""
    numbers = [[*map(int, DIGITS.findall(name))] for name in names]
    changing = [column for column in zip(*numbers, strict=False) if len({*column}) > 1]
    steps = changing[0] if changing else [each[-1] for each in numbers]
    if len(changing) > 1 or len({*map(len, numbers)}) > 1 or len({*steps}) < len(names):
        raise JobError(
            f"{path}: cannot tell the steps from names such as {names[0]} and {names[-1]};"
            " keep one log in a folder, with one changing number in its files' names"
        )
    return sorted(zip(steps, names, strict=True))
