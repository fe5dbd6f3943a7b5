"""Files of recorded inputs, which `--runs` names. `docs/reference/runs.md` describes them."""

import difflib
import gzip
import json
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..errors import JobError
from ..files import GZIP_START, MAX_BYTES, file_errors, is_visible_in, path_from, write_file
from ..model import Shard, sha256
from ..model.runs import MAX_PICK, MAX_STEPS, MAX_WIDE_SEED, MIN_WIDE_SEED
from ..state.json_hooks import RepeatedKey, unrepeated
from ..text import clipped, counted, listed, quoted
from .folders import data_files_in, files_for

VERSION = 1
MEMBERS = ("twinstep_runs", "seed", "choices", "picks", "checksums", "program")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SEED_LIKE = re.compile("seed|rng|random", re.IGNORECASE)
DECIMAL = re.compile(r"\s*-?[0-9]{1,100}\s*")
# Members that are this alike are taken for one: "checksum" and "pick", but not "ticks".
NEAR_MISS = 0.85
NAMED_RUNS = 3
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
    program: Path | None = None
    """The program that it was played on, if it names one."""
    bases: set[int] = field(default_factory=set)
    """The bases in which its file may write checksums as text. The file's runs share this set, and
    a checksum that matches in one base alone settles it for all."""

    def is_of(self, program: Path) -> bool:
        """Tell whether it may be played on a program, as one that names none may be on any."""
        return not self.program or os.path.realpath(self.program) == os.path.realpath(program)

    def unchecked_end(self) -> int:
        """Count the steps that follow its last checksum, if it has any."""
        stored = [step for step, each in enumerate(self.checksums) if each is not None]
        return len(self.values) + len(self.picks) - stored[-1] if stored else 0

    def place(self, index: int) -> str:
        within = f"line {self.lines[index]}" if self.lines else f"choice {index + 1}"
        return f"{self.name}, {within}"


@dataclass
class RunFiles:
    """What some files and folders hold. A bad file is an error, and hides no other file."""

    runs: list[RecordedRun] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    unread_members: set[str] = field(default_factory=set)
    stop_at_ending: bool = False
    others: tuple[int, int] = (0, 0)
    """How many runs of other programs the job has before these, and how many after."""

    def share(self, shard: Shard) -> range:
        """Give the indices of a shard's runs. The job is split as a whole, not level by level."""
        before, after = self.others
        share = shard.share(before + len(self.runs) + after)
        return range(max(0, share.start - before), min(len(self.runs), share.stop - before))

    def programs(self) -> list[Path]:
        """List the programs that the runs name, once each."""
        return [*dict.fromkeys(run.program for run in self.runs if run.program)]

    def of(self, program: Path) -> "RunFiles":
        """Keep the runs that may be played on a program."""
        return replace(self, runs=[run for run in self.runs if run.is_of(program)])

    def only_of(self, program: Path) -> "RunFiles":
        """Do the same for a job of one program, in which each other run is an error."""
        errors = self.errors + [
            f"{run.name}: was played on {run.program}, and not on {program}"
            for run in self.runs
            if not run.is_of(program)
        ]
        if not (files := self.of(program)).runs:
            raise JobError("\n".join(errors))
        return replace(files, errors=errors)

    def notes(self) -> list[str]:
        notes = []
        if members := clipped(", ".join(sorted(self.unread_members))):
            notes.append(f"of the runs' members, these are not read: {members}")
        ends = [
            f"{run.name} ({counted(steps, 'step')})"
            for run in self.runs
            if (steps := run.unchecked_end())
        ]
        if ends:
            notes.append(f"no checksum is stored for the end of {listed(ends, NAMED_RUNS)}")
        return notes

    def longest(self) -> int:
        return max(len(run.values) + len(run.picks) for run in self.runs)

    def hash(self) -> str:
        runs: list[object] = [(run.seed, run.values, run.picks) for run in self.runs]
        runs += [run.checksums for run in self.runs if run.checksums]
        if self.stop_at_ending or self.programs():
            runs += [self.stop_at_ending, [run.program and run.program.name for run in self.runs]]
        return sha256(json.dumps(runs).encode())


def read_run_files(paths: Sequence[Path]) -> RunFiles:
    runs: dict[str, list[RecordedRun]] = {}
    errors: dict[str, str] = {}
    found = RunFiles()
    for given in paths:
        around = (given if given.is_dir() else given.parent).resolve().parent
        for path in files_for(given, data_files_in, "file of runs"):
            if (real := os.path.realpath(path)) not in runs and real not in errors:
                try:
                    in_file = _runs_in(path, found.unread_members)
                    runs[real] = [_with_program_found(run, path, around) for run in in_file]
                except JobError as error:
                    errors[real] = str(error)
    # A folder may hold the levels beside their recordings.
    programs = {os.path.realpath(r.program) for some in runs.values() for r in some if r.program}
    found.runs = [run for real, some in runs.items() if real not in programs for run in some]
    found.errors = [error for real, error in errors.items() if real not in programs]
    if not found.runs:
        raise JobError("\n".join(found.errors) or "--runs: each file is named as a run's program")
    return found


def write_run_file(folder: Path, values: Sequence[object], picks: Sequence[int], seed: int) -> Path:
    """Write a run to a file that is named after its content, so that no other replaces it."""
    run = {"twinstep_runs": VERSION, "seed": seed, "choices": values, "picks": picks}
    data = json.dumps(run).encode()
    path = folder / f"{sha256(data)[-12:]}.json"
    write_file(path, data + b"\n")
    return path


def _with_program_found(run: RecordedRun, file: Path, around: Path) -> RecordedRun:
    """Find the run's program from its file.

    Recordings come from players, and reports may quote a program. So it must be a file of the
    project: not hidden, and under the current folder or the one `around` the runs.
    """
    if run.program is None:
        return run
    named = f"{run.name}: its program {clipped(quoted(run.program.as_posix()))}"
    with file_errors(file, "read the program named in"):
        if not (path := file.parent / run.program).is_file():
            raise JobError(f"{named} is no file; write the path from {file.parent}")
    path = path.parent.resolve() / path.name
    if not is_visible_in(path, (Path.cwd(), around)):
        raise JobError(f"{named} is hidden, or outside the current folder, and so is not read")
    return replace(run, program=path_from(path))


def _text_of(path: Path) -> str:
    """Read UTF-8 or UTF-16, with or without gzip."""
    with file_errors(path, "read"), path.open("rb") as file:
        try:
            packed = file.peek().startswith(GZIP_START)
            data = (gzip.GzipFile(fileobj=file) if packed else file).read(MAX_BYTES + 1)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise JobError(f"{path}: its gzip data is damaged or cut short: {error}") from None
        if len(data) > MAX_BYTES:
            raise JobError(f"{path}: larger than the limit of 64 MiB")
        return data.decode(json.detect_encoding(data))


def _runs_in(path: Path, unread: set[str]) -> list[RecordedRun]:
    text = _text_of(path).replace("\r\n", "\n").replace("\r", "\n")
    lines = {number: s for number, line in enumerate(text.split("\n"), 1) if (s := line.strip())}
    if not lines:
        raise JobError(f"{path}: it is empty")
    documents = [*_documents(path, text, lines)]
    runs = [_run(name, document, unread) for name, document in documents]
    runs = runs or [RecordedRun(str(path), [*lines.values()], lines=[*lines])]
    for run in runs:
        if len(run.values) + len(run.picks) > MAX_STEPS:
            raise JobError(f"{run.name}: longer than the limit of {MAX_STEPS:,} steps")
    texts = (each for run in runs for each in run.checksums if isinstance(each, str))
    bases = {10, 16} if all(map(DECIMAL.fullmatch, texts)) else {16}
    return [replace(run, bases=bases) for run in runs]


def _documents(path: Path, text: str, lines: dict[int, str]) -> Iterator[tuple[str, Any]]:
    """Give each run's name and JSON, or nothing for a text file, whose lines may be JSON too."""
    number, first = next(iter(lines.items()))
    named_json = path.name.lower().removesuffix(".gz").endswith(JSON_SUFFIXES)
    if not named_json and not first.startswith(("[", "{")):
        return
    try:
        whole = _decode(text, path, 1)
    except JobError as error:
        try:
            _decode(first, path, number)
        except JobError:
            if named_json or '"choices"' in text.lower():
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
    return isinstance(document, dict) and "choices" in map(str.lower, document)


def _decode(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text, object_pairs_hook=unrepeated)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise JobError(f"{path}, {place}: not valid JSON: {error.msg}") from None
    except RepeatedKey as error:
        raise JobError(f"{path}: {error}") from None
    except (ValueError, RecursionError):
        raise JobError(f"{path}: its JSON is nested too deeply, or has too long a number") from None


def _run(name: str, document: Any, unread: set[str]) -> RecordedRun:
    if isinstance(document, list):
        return RecordedRun(name, document)
    document = _in_lower_case(name, document) if _is_run(document) else {}
    if not isinstance(document.get("choices"), list):
        raise JobError(f"{name}: not a run; {SHAPES}")
    if document.get("twinstep_runs", VERSION) != VERSION:
        raise JobError(f"{name}: written by a later twinstep; upgrade to read it")
    seed, picks = _seed(name, document), document.get("picks", [])
    if not isinstance(picks, list) or not all(_is_within(pick, 0, MAX_PICK) for pick in picks):
        raise JobError(f"{name}: picks are an array of whole numbers from 0 to {MAX_PICK}")
    _refuse_near_misses(name, document)
    unread |= document.keys() - MEMBERS
    checksums = _checksums(name, document.get("checksums"), len(document["choices"]) + len(picks))
    program = document.get("program")
    if program is not None and not isinstance(program, str):
        raise JobError(f'{name}: "program" is the path of a file, from the folder of this one')
    path = Path(program.replace("\\", "/")) if program else None
    return RecordedRun(name, document["choices"], seed, picks, checksums=checksums, program=path)


def _in_lower_case(name: str, document: dict[str, Any]) -> dict[str, Any]:
    """Spell the members that are read as twinstep does, since C# and Go write `Seed`."""
    lowered: dict[str, Any] = {}
    for key, value in document.items():
        member = key.lower() if key.lower() in MEMBERS else key
        if lowered.setdefault(member, value) != value:
            raise JobError(f'{name}: has "{member}" twice, in two cases and with two values')
    return lowered


def _refuse_near_misses(name: str, document: dict[str, Any]) -> None:
    """Raise JobError for a member that looks misspelled, since it would go unchecked."""
    absent = [member for member in MEMBERS if member not in document]
    for key in document:
        if key in MEMBERS or key.lower() == "speed":  # That word is no misspelling of "seed".
            continue
        if meant := difflib.get_close_matches(key.lower(), absent, 1, NEAR_MISS):
            raise JobError(
                f'{name}: has {quoted(key)}, which is not read; did you mean "{meant[0]}"?'
                " If not, give that member another name"
            )


def _seed(name: str, document: dict[str, Any]) -> int | None:
    if "seed" not in document:
        if other := _seed_like({key: document[key] for key in document if key not in MEMBERS}):
            raise JobError(
                f'{name}: has {clipped(quoted(other))} but no "seed", so another run might be'
                ' played; rename that member, or add "seed" beside "choices"'
            )
        return None
    seed = given = document["seed"]
    if type(given) is str and re.fullmatch("-?[0-9]{1,20}", given):
        seed = int(given)
    elif type(given) is float and abs(given) < 2**53:  # A larger one may have been rounded.
        seed = _whole(given)
    if not _is_within(seed, MIN_WIDE_SEED, MAX_WIDE_SEED):
        raise JobError(
            f"{name}: a seed is a whole number of up to 64 bits, with all its digits,"
            f" not {clipped(quoted(given))}"
        )
    return int(seed)


def _seed_like(members: dict[str, Any]) -> str | None:
    """Find a member, at any depth, whose name suggests that it holds the seed."""
    unread: list[tuple[str, Any]] = [("", members)]
    for place, value in unread:
        if isinstance(value, list):
            unread += [(place, each) for each in value if isinstance(each, dict | list)]
        elif isinstance(value, dict):
            if key := next(filter(SEED_LIKE.search, value), None):
                return f"{place}{key}"
            unread += [(f"{place}{key}.", member) for key, member in value.items()]
    return None


def _checksums(name: str, stored: Any, steps: int) -> list[int | str | None]:
    if stored is None:
        return []
    checksums = [*map(_whole, stored)] if isinstance(stored, list) else None
    if checksums is None or not all(each is None or type(each) in (int, str) for each in checksums):
        raise JobError(f"{name}: checksums are an array of whole numbers, texts or null")
    if all(each is None for each in checksums):
        raise JobError(f'{name}: its "checksums" hold none to check; store some, or remove them')
    # A game that stores a checksum before each input has none for the last step.
    if not steps <= len(checksums) <= steps + 1:
        raise JobError(
            f"{name}: has {counted(len(checksums), 'checksum')}, but its last step is {steps:,};"
            " give one for each step, from step 0, with null where none was stored"
        )
    return checksums


def _whole(value: Any) -> Any:
    """Make a whole float an integer, since some languages write 7 as 7.0."""
    return int(value) if type(value) is float and value.is_integer() else value


def _is_within(value: object, low: int, high: int) -> bool:
    return type(value) is int and low <= value <= high
