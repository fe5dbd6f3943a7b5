"""Logs of indented text, such as a game's sync report, read as trees."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from ..errors import JobError
from ..files import MAX_BYTES
from ..state import FieldPath, Flat, flatten
from ..state.paths import escaped
from .log import Batch, Entry, LeftOut, Log, OpenEnd, ends_line, in_batches
from .matches import groups_of
from .streams import LogFile, text_of
from .values import Fields, read_cell

LINES_BEFORE = 3
MAX_DEPTH = 200
SAMPLE_STEPS = 8
PAIR = re.compile(r"([^:=(]+?)\s*(?::(?=\s|$)|=)\s*(.*)|(\w+):(.*)")
NEXT_PAIR = re.compile(r",\s+(?=\w+:\s)")
# As OpenRA writes a trait's hash after its name.
NUMBER_AT_THE_END = re.compile(r"(.+?)\s+\((-?[0-9]+)\)")
NAMES_A_THING = re.compile(r"(?i:(\b|_)(id|name|entity|actor|unit))$|I[dD]$")


@dataclass
class _Line:
    number: int
    text: str
    indent: int
    below: list["_Line"] = field(default_factory=list)


class Outline(Log):
    """An entry's text is its lines. With a pattern, each line that matches starts an entry."""

    typed = False
    is_tree = True
    many_lines = True

    def __init__(self, file: LogFile, pattern: re.Pattern[str] | None) -> None:
        super().__init__(file)
        self._pattern = pattern
        if pattern is None:
            self.keyless_numbering = None

    def sample(self) -> list[Fields]:
        if self._pattern is None:
            return []
        blocks = islice(self._blocks(), SAMPLE_STEPS)
        return [groups_of(self._start(texts[0])) for _, texts in blocks]

    def batches(self) -> Iterator[Batch]:
        return in_batches(self._entries())

    def variables(self, entry: Entry) -> Flat:
        flat = self.hex.read(flatten(self._tree(entry)[0]))
        return {name: read_cell(value) for name, value in flat.items()}

    def open_end_of(self, entry: Entry) -> OpenEnd | None:
        if ends_line(entry.text):
            return None
        tree, lines = self._tree(entry)
        name = next(reversed(lines), None)
        return None if name is None else OpenEnd(lines[name], name, str(flatten(tree)[name]))

    def excerpt(self, entries: Sequence[Entry], name: str) -> tuple[str, list[tuple[int, str]]]:
        entry = entries[-1]
        lines = self._tree(entry)[1]
        known = [lines[each] for each in [*FieldPath(name).parents(), name] if each in lines]
        line = max(known, default=entry.line)
        texts = [*enumerate(entry.text.splitlines(), entry.line)][: line - entry.line + 1]
        shown = [(n, text_of(text).expandtabs(2)) for n, text in texts[-LINES_BEFORE - 1 :]]
        return self.place(line), shown

    def _start(self, text: bytes) -> re.Match[str] | None:
        return self._pattern.search(text_of(text).rstrip("\r\n")) if self._pattern else None

    def _entries(self) -> Iterator[Entry]:
        for position, (line, texts) in enumerate(self._blocks()):
            step = self.step_of(groups_of(self._start(texts[0])), line, position)
            text = b"".join(texts)
            yield Entry(step, line, text, text)

    def _blocks(self) -> Iterator[tuple[int, list[bytes]]]:
        self.left_out = LeftOut()
        start, size = 1, 0
        texts: list[bytes] = []
        for line, text in self.lines():
            if self._start(text):
                if texts:
                    yield start, texts
                start, size, texts = line, 0, []
            elif self._pattern and not texts:
                if text.strip():
                    self.left_out.add(line, text)
                continue
            texts.append(text)
            if (size := size + len(text)) > MAX_BYTES:
                raise self.damage(start, "this step is larger than the limit of 64 MiB")
        if not texts and self._pattern:
            raise JobError(f"{self.file}: --pattern matches none of its lines")
        yield start, texts or [b""]

    def _tree(self, entry: Entry) -> tuple[Fields, dict[str, int]]:
        """Give an entry's fields, and the line of each by its flat name."""
        texts = [text_of(text).rstrip().expandtabs(8) for text in entry.text.splitlines()]
        top = _Line(entry.line, "", -1)
        if start := self._start(b"".join(entry.text.splitlines()[:1])):
            groups = {name: text for name, text in groups_of(start).items() if name != self.key}
            top.below += [_Line(entry.line, f"{n}: {text}", 0) for n, text in groups.items()]
            if re.search(r"\w", rest := start.string[start.end() :].lstrip(" \t,;:").rstrip()):
                top.below.append(_Line(entry.line, rest, 0))
            texts[0] = ""
        above = [top]
        for number, text in enumerate(texts, entry.line):
            if text:
                line = _Line(number, text.strip(), len(text) - len(text.lstrip()))
                while above[-1].indent >= line.indent:
                    above.pop()
                above[-1].below.append(line)
                above.append(line)
                if len(above) > MAX_DEPTH:
                    raise self.damage(number, "nested too deeply")
        lines: dict[str, int] = {}
        return _members(top, None, [], lines), lines


def _members(
    parent: _Line, path: FieldPath | None, own: list[tuple[str, str]], lines: dict[str, int]
) -> Fields:
    """Name the lines below `parent`, after the values that its `own` line holds."""
    keys = Counter(_pairs(line.text)[0][0] for line in parent.below if line.below)
    members: Fields = {}
    seen: Counter[str] = Counter()

    def add(label: str, line: _Line) -> tuple[str, FieldPath]:
        # `flatten` escapes the keys of maps, but not the names of top-level fields.
        name = label = label if path else escaped(label)
        while name in members:
            seen[label] += 1
            name = f"{label} #{seen[label] + 1}"
        inner = path.member(name) if path else FieldPath(name)
        lines[inner.name] = line.number
        return name, inner

    for label, value in own:
        members[add(label, parent)[0]] = value
    for line in parent.below:
        if line.below:
            label, values = _heading(line.text, keys)
            name, inner = add(label, line)
            members[name] = _members(line, inner, values, lines)
        else:
            for label, value in _pairs(line.text):
                members[add(label, line)[0]] = value
    return members


def _pairs(text: str) -> list[tuple[str, str]]:
    """Split `a: 1, b: 2` into names and values. Any other line is a name, with no value."""
    if pair := PAIR.fullmatch(text):
        parts = NEXT_PAIR.split(text)
        if parts[1:] and PAIR.fullmatch(parts[0]):
            return [each for part in parts for each in _pairs(part)]
        return [(pair[1], pair[2]) if pair[1] else (pair[3], pair[4])]
    numbered = NUMBER_AT_THE_END.fullmatch(text)
    return [(numbered[1], numbered[2]) if numbered else (text, "")]


def _heading(text: str, keys: Counter[str]) -> tuple[str, list[tuple[str, str]]]:
    """Name a line that has lines below it, and give the values that it holds itself.

    In `unit: 7` the number tells one unit from the others. In `units: 4` it is a value, which may
    differ between two headings that belong together.
    """
    (key, value), *others = _pairs(text)
    if value and PAIR.fullmatch(text) and (keys[key] > 1 or NAMES_A_THING.search(key)):
        return f"{key.removeprefix('- ')} {value}", others
    return key, [("value", value), *others] if value else others
