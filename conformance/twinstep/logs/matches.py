"""Logs of any text, of which a regular expression picks out the lines and their fields."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from itertools import compress, islice
from typing import NamedTuple

import msgspec

from ..errors import JobError
from ..text import counted
from .log import (
    MAX_STEP,
    SAMPLE_LINES,
    Batch,
    Entry,
    LeftOut,
    Log,
    LogWarning,
    OpenEnd,
    ReadAgain,
    ends_line,
)
from .streams import LogFile, skip, text_of
from .tables import is_cut_key
from .values import Fields

# Of lines that all logs start with, these many bytes are matched at the start, and at the end.
HEAD_BYTES = 2**22
MARGIN_BYTES = 2**18
WORD = re.compile(r"[^\W\d]+[:=]?")
NUMBER = re.compile(rb"-?(?<![a-fA-F])[a-fA-F]*[0-9][0-9a-fA-F.x]*")
REST_OF_A_NUMBER = re.compile(r"(?<=\d)(\.0*[1-9]|[eE][-+]\d|[a-fA-Fx][0-9a-fA-F]+\b)")
MAX_SHAPES = 1_000


class SameBytes(NamedTuple):
    """Lines that every log has alike, and that are therefore passed over."""

    line: int
    lines: int
    size: int
    differs_from: int
    """The first line after them that may differ."""


class Matches(Log):
    """An entry's text is its line, and it is packed as the pattern's groups."""

    typed = False

    def __init__(self, file: LogFile, pattern: re.Pattern[str]) -> None:
        super().__init__(file)
        self.pattern = pattern
        self.same_bytes: SameBytes | None = None
        self.near_misses = LeftOut()
        """The lines that look like entries, but do not match or lose a part of a number."""
        self.pieces: dict[bytes, LeftOut] = {}
        """By their shape, the other lines that may be what is left of an entry."""
        line, first = 0, None
        for _, text in self.lines():
            line += 1
            if first := self.match(text):
                break
        if not first:
            raise JobError(f"{file}: --pattern matches none of its {counted(line, 'line')}")
        self.first_line, self._first = line, first

    def sample(self) -> list[Fields]:
        return [match.groupdict() for text in self._first_entries() if (match := self.match(text))]

    def record(self, entry: Entry) -> Fields:
        return groups_of(self.match(entry.text))

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        if same := self.same_bytes:
            yield (
                f"{self.name}: lines {same.line:,} to {same.line + same.lines - 1:,} are the same"
                " bytes in every log, so they agree without being matched"
                + ("; each counts as a step" if self.key is None else "")
            )

    def batches(self) -> Iterator[Batch]:
        self.left_out, self.near_misses, self.pieces = LeftOut(), LeftOut(), {}
        same, line, position, floor = self.same_bytes, 1, 0, None
        with self.opened() as file:
            while block := self.block_of(file, line):
                texts = block.splitlines(keepends=True)
                if same and line <= same.line < line + len(texts):
                    before = same.line - line
                    # One very long line can take a block past the end of what is to be skipped.
                    if (rest := same.size - sum(map(len, texts[before:]))) < 0:
                        raise LinesNeeded
                    skip(file, rest)
                    texts, passed = texts[:before], same.lines
                else:
                    passed = 0
                if batch := self._batch(texts, line, position):
                    if same and self.key is not None and line > same.line:
                        floor = batch.steps[0] if floor is None else floor
                        if batch.lines[-1] >= same.differs_from and min(batch.steps) <= floor:
                            raise LinesNeeded
                    yield batch
                line, position = line + len(texts) + passed, position + len(batch) + passed

    def match(self, text: bytes) -> re.Match[str] | None:
        return self.pattern.search(text_of(text).rstrip("\r\n"))

    def _first_entries(self) -> Iterator[bytes]:
        texts = islice(self.lines(), self.first_line - 1, self.first_line + SAMPLE_LINES)
        return (text for _, text in texts if self.match(text))

    def _batch(self, texts: list[bytes], line: int, position: int) -> Batch:
        joined = text_of(b"\n".join([text.rstrip(b"\r\n") for text in texts]))
        found = [*map(self.pattern.search, joined.split("\n"))][: len(texts)]
        lines: Sequence[int] = range(line, line + len(texts))
        if found and (last := found[-1]) and not ends_line(texts[-1]):
            self._note_open_end(last, lines[-1])
        matches = [*filter(None, found)]
        if len(matches) < len(texts):
            for number, text, match in zip(lines, texts, found, strict=False):
                if not match and text.strip():
                    self._leave_out(number, text)
            lines, texts = [*compress(lines, found)], [*compress(texts, found)]
        if self._words and joined.count(max(self._words, key=len)) > len(matches):
            for number, text, match in zip(lines, texts, matches, strict=True):
                if self.pattern.search(match.string, match.end()):
                    self._add_piece(b"two entries on one line", number, text)
        if self.pattern.pattern.endswith(("+)", "*)")):  # Its last value is meant to be whole.
            rests = [
                m.end() < m.endpos and REST_OF_A_NUMBER.match(m.string, m.end()) for m in matches
            ]
            for number, text in compress(zip(lines, texts, strict=True), rests):
                self.near_misses.add(number, text)
        steps = self._steps(matches, lines, position)
        packed = [*map(msgspec.msgpack.Encoder().encode, map(re.Match.groups, matches))]
        batch = Batch(steps, lines, texts, packed)
        end = self.open_end
        ends_in_key = end and end.field == self.key and steps[1:] and lines[-1] == end.line
        if end and ends_in_key and is_cut_key(self, end.text, steps[-2]):
            self.note_cut_short(end.line)
            return batch[:-1]
        return batch

    def _note_open_end(self, match: re.Match[str], line: int) -> None:
        for name, text in groups_of(match).items():
            if match.end(name) == len(match.string):
                self.open_end = OpenEnd(line, name, text)

    def _steps(self, matches: list[re.Match[str]], lines: Sequence[int], at: int) -> list[int]:
        if (key := self.key) is None:
            return [*range(at, at + len(matches))]
        base = 16 if self.hex.has(key) else 10
        try:
            steps = [int(match[key], base) for match in matches]
            if max(map(abs, steps), default=0) <= MAX_STEP:
                return steps
        except (TypeError, ValueError):
            pass
        return [self.step_of(groups_of(m), n, 0) for m, n in zip(matches, lines, strict=True)]

    def _leave_out(self, line: int, text: bytes) -> None:
        self.left_out.add(line, text)
        shown = text_of(text)
        if self._words:
            is_near = all(word in shown for word in self._words)
        else:
            is_near = len(shown.split()) == len(self._first.string.split())
        if is_near and ends_line(text):
            self.near_misses.add(line, text)
        elif is_near:
            self.note_cut_short(line)
        elif self._is_a_piece(shape := _shape(text)):
            self._add_piece(shape, line, text)

    def _is_a_piece(self, shape: bytes) -> bool:
        """Whether a line is an entry's start or end, or holds the zeros of a lost write."""
        if b"\0" in shape:
            return True
        return b"0" in shape and (b"\n" + shape in self._shapes or shape + b"\n" in self._shapes)

    def _add_piece(self, shape: bytes, line: int, text: bytes) -> None:
        if shape in self.pieces or len(self.pieces) < MAX_SHAPES:
            self.pieces.setdefault(shape, LeftOut()).add(line, text)

    @cached_property
    def _shapes(self) -> bytes:
        """The shapes of the first entries, each between two line breaks."""
        return b"\n%b\n" % b"\n".join({_shape(text) for text in self._first_entries()})

    @cached_property
    def _words(self) -> set[str]:
        """The words that the pattern itself spells out, such as `hp=`."""
        letters, match = [*self._first.string], self._first
        for start, end in map(match.span, groups_of(match)):
            letters[start:end] = " " * (end - start)
        spelled = re.sub(r"\(\?P<\w+>|\\\w|\\", " ", self.pattern.pattern)
        between = "".join(letters[match.start() : match.end()])
        return {word for word in WORD.findall(between) if word in spelled}


class LinesNeeded(ReadAgain):
    """A line that differs may replace one that was passed over, so all must be read."""


def _shape(text: bytes) -> bytes:
    """Give a line with 0 in place of each number."""
    return NUMBER.sub(b"0", text.strip())


def groups_of(match: re.Match[str] | None) -> Fields:
    groups = match.groupdict() if match else {}
    return {name: text for name, text in groups.items() if text is not None}


def unmatched_line_warnings(logs: Sequence[Log]) -> Iterator[LogWarning]:
    """Yield a warning for each log of which the pattern leaves out more than of another."""
    texts = [log for log in logs if isinstance(log, Matches)]
    for log in texts:
        near = log.near_misses
        in_all = texts[1:] and all(other.near_misses.digest == near.digest for other in texts)
        # A kind of line that every log has is one that the game writes on purpose.
        own = [
            lines
            for shape, lines in log.pieces.items()
            if any(shape not in t.pieces for t in texts)
        ]
        if near.count and not in_all:
            message = f"--pattern leaves out what looks like entries, or a part of one: {near}"
            fix = r"widen the pattern, as from \d+ to \S+, so that it matches them"
            yield LogWarning("unmatched-lines", log.name, message, fix)
        elif own:
            message = f"has what may be a damaged entry, unlike another log: {own[0]}"
            fix = "mend or remove it, or give --overlap to judge only the whole entries"
            yield LogWarning("damaged-lines", log.name, message, fix, of_overlap=True)
        elif any(other.left_out.count < log.left_out.count for other in texts):
            message = f"--pattern leaves out more of it than of another log: {log.left_out}"
            fix = "check that those lines hold nothing that must stay in sync"
            yield LogWarning("unmatched-lines", log.name, message, fix, stops_a_pass=False)


def pass_over_same_bytes(logs: Sequence[Matches]) -> None:
    """Find how far the logs are the same bytes from their first entries on, and skip most of that.

    To match a line costs some twenty times as much as to compare it. A log with no key is numbered
    by its entries, so its lines are skipped only if all of those before them are entries.
    """
    first, head_lines, head_size = logs[0], 0, 0
    lines = size = 0
    margin: list[tuple[int, int]] = []
    with ExitStack() as stack:
        files = [stack.enter_context(log.opened()) for log in logs]
        for log, file in zip(logs, files, strict=True):
            for _ in range(log.first_line - 1):
                file.readline()
        while block := first.block_of(files[0], first.first_line + lines, MARGIN_BYTES):
            if any(file.read(len(block)) != block for file in files[1:]):
                break
            lines, size = lines + block.count(b"\n"), size + len(block)
            if head_size < HEAD_BYTES:
                head_lines, head_size, texts = lines, size, block.splitlines()
                if len(texts) > block.count(b"\n") + 1 or (
                    first.key is None and not all(map(first.match, texts))
                ):
                    return
            margin = [*margin[-2:], (lines, size)]
    if margin and margin[0][1] > head_size + 2 * MARGIN_BYTES:
        for log in logs:
            start = log.first_line
            passed = margin[0][0] - head_lines, margin[0][1] - head_size
            log.same_bytes = SameBytes(start + head_lines, *passed, start + lines)


def compile_pattern(pattern: str) -> re.Pattern[str]:
    # Most other languages write a named group as (?<name>…).
    in_python = re.sub(r"\\.|\(\?<(?=\w+>)", lambda m: m[0].replace("(?<", "(?P<"), pattern)
    try:
        return re.compile(in_python)
    except (re.error, OverflowError, RecursionError) as error:
        raise JobError(f"--pattern is not a regular expression: {error}") from None
