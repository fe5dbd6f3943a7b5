"""Logs that are a folder, with one JSON file for each step."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..errors import JobError
from ..files import MAX_BYTES, file_errors
from ..text import counted
from .log import Batch, Entry, Log, TruncatedJson, decode_object, in_batches

SUFFIXES = (".json", ".json.gz")
DIGITS = re.compile("[0-9]+")


class Dumps(Log):
    """A folder of dumps. An entry's `line` is the index of its file."""

    keyless_numbering = "their files' names"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with file_errors(path, "read"):
            names = sorted(each.name for each in path.iterdir() if not each.name.startswith("."))
        dumps = [name for name in names if name.lower().endswith(SUFFIXES) and DIGITS.search(name)]
        if not dumps:
            raise JobError(f"{path}: this folder holds no .json file with a number in its name")
        if others := sorted({*names} - {*dumps}):
            self.notes.append(
                f"{path}: {counted(len(others), 'file')} left out, such as {others[0]}:"
                " a dump is a .json file with a number in its name"
            )
        self._files = self._numbered(dumps)

    def _numbered(self, names: list[str]) -> list[tuple[int, str]]:
        """The step is the number that changes from name to name, as in `p2-frame17.json`."""
        numbers = [[*map(int, DIGITS.findall(name))] for name in names]
        changing = [column for column in zip(*numbers, strict=False) if len({*column}) > 1]
        steps = changing[0] if changing else [each[-1] for each in numbers]
        if len(changing) > 1 or len({*map(len, numbers)}) > 1 or len({*steps}) < len(names):
            raise JobError(
                f"{self.path}: cannot tell the steps from names such as {names[0]} and {names[-1]};"
                " keep one log in a folder, with one changing number in its files' names"
            )
        return sorted(zip(steps, names, strict=True))

    def place(self, line: int) -> str:
        return str(self.path / self._files[line][1])

    def names(self) -> list[str]:
        with suppress(ValueError):
            return [*decode_object(self._read(0))]
        return []

    def batches(self) -> Iterator[Batch]:
        return in_batches(self._entries())

    def _entries(self) -> Iterator[Entry]:
        for index, (number, _) in enumerate(self._files):
            text = self._read(index)
            try:
                fields = decode_object(text)
            except ValueError as error:
                if not isinstance(error, TruncatedJson) or index < len(self._files) - 1:
                    raise self.damage(index, str(error)) from None
                self.note_cut_short(index)
                return
            yield Entry(self.step_of(fields, index, number), index, text, text)

    def _read(self, index: int) -> bytes:
        with self.opened(self.path / self._files[index][1]) as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise self.damage(index, "larger than the limit of 64 MiB")
        return text
