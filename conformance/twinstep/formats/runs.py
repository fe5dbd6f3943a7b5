"""Files of recorded inputs, which `--runs` names. `docs/reference/runs.md` describes them."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from ..errors import JobError
from ..files import read_text, write_file
from ..model import sha256
from ..model.runs import MAX_PICK, MAX_SEED, MAX_STEPS
from ..text import clipped, quoted
from .folders import files_in

VERSION = 1
MEMBERS = ("twinstep_runs", "seed", "choices", "picks", "checksums")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SHAPES = 'write an array of choices, or {"seed": 7, "choices": […]}'


@dataclass(frozen=True)
class RecordedRun:
    name: str
    """The run's file, with its line if the file holds several."""
    values: Sequence[object]
    """The choices as the file has them, which only an `InputSpace` can check."""
    seed: int | None = None
    picks: Sequence[int] = ()
    lines: Sequence[int] | None = None
    """In a text file, the line of each value."""
    checksums: Sequence[int | str | None] = ()
    """The checksum that the player's machine had at each step from 0, or None if it stored none."""

    def place(self, index: int) -> str:
        within = f"line {self.lines[index]}" if self.lines else f"choice {index + 1}"
        return f"{self.name}, {within}"


@dataclass
class RunFiles:
    """What some files and folders hold. A bad file is an error, and hides no other file."""

    runs: list[RecordedRun] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    unread_members: set[str] = field(default_factory=set)

    def notes(self) -> list[str]:
        members = clipped(", ".join(sorted(self.unread_members)))
        return [f"of the runs' members, these are not read: {members}"] if members else []

    def longest(self) -> int:
        return max(len(run.values) + len(run.picks) for run in self.runs)

    def hash(self) -> str:
        runs: list[object] = [(run.seed, run.values, run.picks) for run in self.runs]
        runs += [run.checksums for run in self.runs if run.checksums]
        return sha256(json.dumps(runs).encode())


def read_run_files(paths: Sequence[Path]) -> RunFiles:
    found = RunFiles()
    files: dict[str, Path] = {}
    for file in chain.from_iterable(map(_files, paths)):
        files.setdefault(os.path.realpath(file), file)
    for path in files.values():
        try:
            found.runs += _runs_in(path, found.unread_members)
        except JobError as error:
            found.errors.append(str(error))
    if not found.runs:
        raise JobError("\n".join(found.errors))
    return found


def write_run_file(
    folder: Path,
    values: Sequence[object],
    picks: Sequence[int],
    seed: int,
    checksums: Sequence[int | str | None] = (),
) -> Path:
    """Write a run to a file that is named after its content, so that no other replaces it."""
    run = {"twinstep_runs": VERSION, "seed": seed, "choices": values, "picks": picks}
    if checksums:
        run["checksums"] = checksums
    data = json.dumps(run).encode()
    path = folder / f"{sha256(data)[-12:]}.json"
    write_file(path, data + b"\n")
    return path


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [file for file in files_in(path) if not file.name.lower().startswith("readme")]
    if not files:
        raise JobError(f"{path}: this folder holds no file of runs")
    return files


def _runs_in(path: Path, unread: set[str]) -> list[RecordedRun]:
    text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    lines = {number: s for number, line in enumerate(text.split("\n"), 1) if (s := line.strip())}
    if not lines:
        raise JobError(f"{path}: it is empty")
    documents = [*_documents(path, text, lines)]
    runs = [_run(name, document, unread) for name, document in documents]
    runs = runs or [RecordedRun(str(path), [*lines.values()], lines=[*lines])]
    for run in runs:
        if len(run.values) + len(run.picks) > MAX_STEPS:
            raise JobError(f"{run.name}: longer than the limit of {MAX_STEPS:,} steps")
    return runs


def _documents(path: Path, text: str, lines: dict[int, str]) -> Iterator[tuple[str, Any]]:
    """Give each run's name and JSON, or nothing for a text file, whose lines may be JSON too."""
    number, first = next(iter(lines.items()))
    named_json = path.suffix.lower() in JSON_SUFFIXES
    if not named_json and not first.startswith(("[", "{")):
        return
    try:
        whole = _decode(text, path, 1)
    except JobError as error:
        try:
            _decode(first, path, number)
        except JobError:
            if named_json or '"choices"' in text:
                raise error from None
            return
    else:
        if isinstance(whole, list) and whole and all(map(_is_run, whole)):
            yield from ((f"{path}, run {n}", each) for n, each in enumerate(whole, 1))
        elif named_json or isinstance(whole, list) or _is_run(whole):
            yield str(path), whole
        return
    if named_json or _is_run(_decode(first, path, number)):
        yield from ((f"{path}:{n}", _decode(line, path, n)) for n, line in lines.items())


def _is_run(document: object) -> bool:
    return isinstance(document, dict) and "choices" in document


def _decode(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise JobError(f"{path}, {place}: not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        raise JobError(f"{path}: its JSON is nested too deeply, or has too long a number") from None


def _run(name: str, document: Any, unread: set[str]) -> RecordedRun:
    if isinstance(document, list):
        return RecordedRun(name, document)
    if not _is_run(document) or not isinstance(document["choices"], list):
        raise JobError(f"{name}: not a run; {SHAPES}")
    if document.get("twinstep_runs", VERSION) != VERSION:
        raise JobError(f"{name}: written by a later twinstep; upgrade to read it")
    seed, picks = _whole(document.get("seed")), document.get("picks", [])
    if "seed" in document and not _is_within(seed, 1, MAX_SEED):
        shown = clipped(quoted(seed))
        raise JobError(f"{name}: a seed is a whole number from 1 to {MAX_SEED}, not {shown}")
    if not isinstance(picks, list) or not all(_is_within(pick, 0, MAX_PICK) for pick in picks):
        raise JobError(f"{name}: picks are an array of whole numbers from 0 to {MAX_PICK}")
    if seed is None and (other := next((key for key in document if "seed" in key.lower()), None)):
        raise JobError(
            f'{name}: has {clipped(quoted(other))} but no "seed", so another run might be played;'
            ' rename that member, or add "seed"'
        )
    unread |= document.keys() - MEMBERS
    checksums = _checksums(name, document.get("checksums"), len(document["choices"]) + len(picks))
    return RecordedRun(name, document["choices"], seed, picks, checksums=checksums)


def _checksums(name: str, stored: Any, steps: int) -> list[int | str | None]:
    if stored is None:
        return []
    checksums = [*map(_whole, stored)] if isinstance(stored, list) else None
    if checksums is None or not all(each is None or type(each) in (int, str) for each in checksums):
        raise JobError(f"{name}: checksums are an array of whole numbers, texts or null")
    if len(checksums) > steps + 1:
        raise JobError(
            f"{name}: has {len(checksums):,} checksums, but its last step is {steps:,};"
            " give one for each step, from step 0"
        )
    return checksums


def _whole(value: Any) -> Any:
    """Make a whole float an integer, since some languages write 7 as 7.0."""
    return int(value) if type(value) is float and value.is_integer() else value


def _is_within(value: object, low: int, high: int) -> bool:
    return type(value) is int and low <= value <= high
