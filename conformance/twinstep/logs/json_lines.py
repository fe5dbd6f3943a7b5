"""Logs with one JSON object on each line."""

import io
from collections import deque
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Any

import msgspec

from ..state.json_hooks import RepeatedKey
from .log import BATCH_BYTES, MAX_STEP, SAMPLE_LINES, Batch, Entry, LeftOut, Log
from .packing import NOT_PACKABLE, Packer
from .streams import LogFile
from .values import Fields, TruncatedJson, decode_object

RECENT_BATCHES = 4
# Of two logs that are spelled alike, half of the lines are found, since one is always ahead.
ALIKE_SHARE = 0.3
SHARE_MEMORY = 0.9


class LineDecoder:
    """Decodes blocks of lines for all the logs with one key, with as little work as will do.

    Lines that another log has just given are not decoded again. While logs are spelled alike, the
    others are checked, but only their keys are decoded. Otherwise they are packed too.
    """

    def __init__(self, key: str | None) -> None:
        self._key = key
        fields, names = ([("step", int)], {"step": key}) if key else ([], {})
        keyed = msgspec.defstruct("Keyed", fields, rename=names, gc=False)
        self._keys = msgspec.json.Decoder(keyed)
        self._packer = Packer(key)
        self._recent: deque[tuple[Log, Batch]] = deque(maxlen=RECENT_BATCHES)
        self._blocks: deque[tuple[tuple[int, int, bytes], Batch]] = deque(maxlen=RECENT_BATCHES)
        self._found_share = 0.0
        """How many of the latest lines were found in another log."""

    def known(self, block: bytes, line: int, at: int) -> Batch | None:
        """Give the batch of a block that another log has just given, in the very same place."""
        for place, batch in self._blocks:
            if place == (line, at, block):
                self._count_found(1)
                return batch
        return None

    def _count_found(self, share: float) -> None:
        self._found_share += (1 - SHARE_MEMORY) * (share - self._found_share)

    def batch(self, log: Log, block: bytes, texts: list[bytes], line: int, at: int) -> Batch | None:
        """Decode the lines from `line`, which is entry number `at`, unless one needs care."""
        steps: list[int] = []
        packed: list[bytes] = []
        for known in [batch for owner, batch in self._recent if owner is not log]:
            start = len(steps)
            if start < len(texts) and (same := _same_start(known, texts, start)):
                # As the same objects, they compare at once from now on.
                texts[start : start + len(same)] = same.texts
                steps += same.steps
                packed += same.packed
        self._count_found(len(steps) / len(texts))
        if rest := texts[len(steps) :]:
            if (new := self._decode(block, rest)) is None:
                return None
            steps += [each.step for each in new[0]] if self._key else []
            packed += new[1]
        if self._key is None:
            steps = [*range(at, at + len(texts))]
        if abs(steps[-1]) > MAX_STEP:
            return None
        batch = Batch(steps, range(line, line + len(texts)), texts, packed)
        self._blocks.append(((line, at, block), batch))
        self._recent.append((log, batch))
        return batch

    def _decode(self, block: bytes, texts: list[bytes]) -> tuple[list[Any], list[bytes]] | None:
        if self._found_share < ALIKE_SHARE and (both := self._packer.pack(texts)):
            return both
        try:
            if not block.isascii():
                block.decode()  # The values that msgspec skips are not checked for this.
            return [*map(self._keys.decode, texts)], texts
        except NOT_PACKABLE:
            return None


def _same_start(known: Batch, texts: list[bytes], start: int) -> Batch | None:
    """Give the end of `known`, if `texts` go on like it from `start`."""
    if texts[start] not in known.texts:
        return None
    index = known.texts.index(texts[start])
    same = known[index : index + len(texts) - start]
    return same if same.texts == texts[start : start + len(same)] else None


class JsonLines(Log):
    def __init__(self, file: LogFile, decoders: dict[str | None, LineDecoder]) -> None:
        """Open a log that shares `decoders`, by key, with the job's other logs."""
        super().__init__(file)
        self._decoders = decoders
        self._first: dict[int, Fields] = {}
        for line, text in islice(self.lines(), SAMPLE_LINES):
            try:
                self._first[line] = decode_object(text)
            except RepeatedKey as error:
                raise self.damage(line, str(error)) from None
            except ValueError:
                continue  # It is a title, or `batches` will say what is wrong with it.

    def sample(self) -> list[Fields]:
        return [*self._first.values()]

    def batches(self) -> Iterator[Batch]:
        decoder = self._decoders.setdefault(self.key, LineDecoder(self.key))
        line, position, self.left_out = 1, 0, LeftOut()
        with self.opened() as file:
            while block := self.block_of(file, line):
                batch = decoder.known(block, line, position)
                texts = batch.texts if batch else io.BytesIO(block).readlines()
                batch = batch or decoder.batch(self, block, texts, line, position)
                batch = batch or Batch.of(self._one_by_one(file, texts, line, position))
                line, position = line + len(texts), position + len(batch)
                if batch:
                    yield batch

    def titles(self) -> list[bytes]:
        above = takewhile(lambda each: self._is_no_entry(*each), islice(self.lines(), SAMPLE_LINES))
        return [text for _, text in above]

    def _is_no_entry(self, line: int, text: bytes) -> bool:
        is_comment = text.startswith((b"#", b"//"))
        return is_comment or text.isspace() or self._is_above_the_data(line, text)

    def _is_above_the_data(self, line: int, text: bytes) -> bool:
        """Whether a line is a title, or a header object with other fields than the first entry."""
        start, first = next(
            (each for each in self._first.items() if self.key is None or self.key in each[1]),
            (0, {}),
        )
        if line in self._first:
            return line < start and not self._first[line].keys() <= first.keys()
        return line < start and not text.lstrip().startswith(b"{") and b'":' not in text

    def _one_by_one(
        self, file: io.BufferedReader, texts: list[bytes], first_line: int, position: int
    ) -> Iterator[Entry]:
        for index, text in enumerate(texts):
            if text.isspace():
                continue
            line = first_line + index
            if self._is_no_entry(line, text):
                self.left_out.add(line, text)
                continue
            try:
                fields = decode_object(text)
            except ValueError as error:
                unfinished = isinstance(error, TruncatedJson) or not text.endswith((b"\n", b"}"))
                after = b"".join(texts[index + 1 :]) + file.read(BATCH_BYTES)
                if not unfinished or after.strip() or file.peek() or b"}\r{" in text:
                    raise self.damage(line, str(error) + _hint(text, line)) from None
                self.note_cut_short(line)
                return
            yield Entry(self.step_of(fields, line, position), line, text, text)
            position += 1


def _hint(text: bytes, line: int) -> str:
    if b"}\r{" in text:
        return "; end each line with LF or CR LF, not with CR alone"
    if not text.lstrip().startswith((b"{", b"[")):
        return "; to leave out other lines, give --pattern"
    return "; a log has one whole object on each line" if line == 1 else ""
