"""Telling each log's format, the field that numbers its steps, and whether it has rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from pathlib import Path

from ..errors import JobError
from ..state.json_hooks import RepeatedKey
from ..text import clipped, quoted
from .dumps import Dumps, open_folder, without_comments
from .json_lines import JsonLines, LineDecoder
from .log import DEFAULT_KEYS, MAX_ENTRY_BYTES, SAMPLE_LINES, Log
from .matches import Matches, compile_pattern
from .outlines import Outline
from .rows import Rows
from .streams import CHUNK_BYTES, LogFile, files_within, opened
from .tables import Table, find_header
from .values import Fields, HexFields, decode_object

JSON_OBJECT = re.compile(rb'\s*\{\s*("|\}|$)')
COMES_ROUND, STANDS_STILL, RISES = range(3)


@dataclass(frozen=True)
class Reading:
    """What the user has said of how to read logs."""

    key: str | None
    pattern: str | None
    hex: Sequence[str]
    match_by: Sequence[str]
    rows: bool
    outline: bool

    @property
    def keys(self) -> Sequence[str]:
        return DEFAULT_KEYS if self.key is None else (self.key,)


def open_logs(paths: Sequence[Path], reading: Reading) -> list[Log]:
    pattern = None if reading.pattern is None else compile_pattern(reading.pattern)
    if pattern and not pattern.groupindex and not reading.outline:
        raise JobError(r"--pattern needs a named group for each field, such as (?P<frame>\d+)")
    decoders: dict[str | None, LineDecoder] = {}
    logs = [_open(path, pattern, reading, decoders) for path in paths]
    for one, other in combinations(paths, 2):
        if one.samefile(other):
            raise JobError(f"{other}: is the same file as {one}; name the other player's log")
    hex_fields = HexFields(reading.hex)
    for log in logs:
        log.hex = hex_fields
    samples = [log.sample() for log in logs]
    _choose_keys(logs, samples, reading)
    gathered = _with_rows(logs, samples, reading)
    return [Rows(log, reading.match_by) if log in gathered else log for log in logs]


def _open(
    path: Path,
    pattern: re.Pattern[str] | None,
    reading: Reading,
    decoders: dict[str | None, LineDecoder],
) -> Log:
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise JobError(f"{path}: not a regular file, and a log may have to be read twice")
    file, within = LogFile(path), files_within(path)
    if within is not None:
        if path.is_dir() or len(within) != 1:
            return open_folder(path, within, reading.outline)
        [file] = within.values()
    with opened(file, lambda _: None) as stream:
        start = stream.read(CHUNK_BYTES) + stream.readline(MAX_ENTRY_BYTES)
    if not start.strip():
        raise JobError(f"{file}: it is empty")
    if reading.outline:
        return Outline(file, pattern)
    if pattern:
        return Matches(file, pattern)
    lines = start.splitlines()[:SAMPLE_LINES]
    if _is_one_object(start):
        return Dumps(path, [(0, file)], "json")
    if re.match(rb"\s*\[\s*[{\]]", start):
        raise JobError(f"{file}: it is a JSON array; write one object on each line (jq -c '.[]')")
    objects = sum(bool(JSON_OBJECT.match(line)) for line in lines)
    if not objects and b"\0" in lines[0]:
        return Dumps(path, [(0, file)], "bytes")
    header = find_header(lines, reading.keys) if objects < 2 else None
    if objects and not (header and header.has_any(reading.keys)):
        return JsonLines(file, decoders)
    return Table(file, header)


def _is_one_object(start: bytes) -> bool:
    """Whether a file starts an object that goes on past its first line, as a save does."""
    first, _, rest = without_comments(start).lstrip().partition(b"\n")
    if not JSON_OBJECT.match(first) or not rest.strip() or rest.startswith(b"{"):
        return False
    try:
        decode_object(first)
    except RepeatedKey:
        return False
    except ValueError:
        return True
    return False


def _choose_keys(logs: Sequence[Log], samples: Sequence[list[Fields]], reading: Reading) -> None:
    names = [[*{name: 0 for record in sample for name in record}] for sample in samples]
    usable = [
        {wanted: name for wanted in reading.keys if (name := _spelling(wanted, own))}
        for own in names
    ]
    for log, sample, own, keys in zip(logs, samples, names, usable, strict=True):
        if reading.key is not None and not keys and own:
            known = clipped(", ".join(own))
            raise JobError(
                f"{log.file}: has no field {quoted(reading.key)} for --key; it has {known}"
            )
        if reading.key is None:
            # A field such as an animation's frame gives way to any better numbering.
            fitness = {wanted: _fitness(log, sample, name) for wanted, name in keys.items()}
            needed = RISES if isinstance(log, Dumps) else max(fitness.values(), default=RISES)
            for wanted in [each for each in keys if fitness[each] < needed]:
                del keys[wanted]
    # If one log has a step and a tick, and another only a tick, then the ticks line up.
    shared = [wanted for wanted in reading.keys if all(wanted in keys for keys in usable)]
    for log, keys in zip(logs, usable, strict=True):
        log.key = next((keys[each] for each in shared or reading.keys if each in keys), None)


def _fitness(log: Log, sample: list[Fields], name: str) -> int:
    """Rate a field as the key, by how its first values go."""
    values = [log.number_in(record[name], name) for record in sample if name in record]
    numbers = [value for value in values if value is not None]
    if len(numbers) < len(values) or len(numbers) < 2:
        return RISES  # Reading it will say what is wrong with it.
    if isinstance(log, Dumps):
        return RISES if len({*numbers}) == len(numbers) else COMES_ROUND
    if any(later <= numbers[0] < earlier for earlier, later in pairwise(numbers)):
        return COMES_ROUND
    return RISES if len({*numbers}) > 1 else STANDS_STILL


def _with_rows(logs: Sequence[Log], samples: Sequence[list[Fields]], reading: Reading) -> list[Log]:
    """Choose the logs whose entries are rows of their steps."""
    if reading.rows:
        for log in logs:
            if log.key is None or log.is_tree or isinstance(log, Dumps):
                raise JobError(f"{log.name}: --rows needs lines with the step's number; see --key")
        return [*logs]
    with_member, any_has_rows = [], False
    for log, sample in zip(logs, samples, strict=True):
        names = [name for record in sample for name in record]
        if log.key is None or log.is_tree or isinstance(log, Dumps):
            continue
        if any(_spelling(member, names) for member in reading.match_by):
            with_member.append(log)
            # Beside a list, the member may be the match's own id, and meant for the elements.
            values = (value for record in sample for value in record.values())
            has_lists = "[" in "".join(names) or any(isinstance(v, list | dict) for v in values)
            repeats = any(a.get(log.key) == b.get(log.key) for a, b in pairwise(sample))
            any_has_rows = any_has_rows or repeats or not has_lists
    return with_member if any_has_rows else []


def _spelling(wanted: str, names: list[str]) -> str | None:
    alike = (name for name in names if name.casefold() == wanted.casefold())
    return wanted if wanted in names else next(alike, None)
