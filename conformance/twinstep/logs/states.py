"""Making states that can be compared from the entries that logs have for one step."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import islice

from ..comparison.tolerances import Tolerances
from ..state import Flat, Value, field_of, flatten, is_container, kind_of, spelled_number, untagged
from ..text import clipped, excerpt, printable, quoted
from .equality import LogEquality
from .fields import States, folded, root
from .json_places import offset_of
from .log import Entry, Log, LogWarning
from .rows import ROWS
from .values import is_hex

BYTES = "bytes"
LINE_ORDER = "line_order"
DIFFERING_BYTES = 8
COMPARED_AT_ONCE = 4096
LINE_WIDTH = 120


def repair_truncated_value(
    log: Log, entry: Entry, own: Flat, other: Flat
) -> tuple[Flat, LogWarning | None]:
    """Put the other side's value in place of one that the end of the file seems to have cut."""
    if (end := log.open_end_of(entry)) is None:
        return own, None
    names = (name for name in [end.field, *other] if folded(name) == folded(end.field))
    whole, cut = next((other[name] for name in names if name in other), None), own.get(end.field)
    if whole is None or cut is None or not _may_be_cut_from(whole, cut, end.text):
        return own, None
    return {**own, end.field: whole}, LogWarning(
        "open-end",
        log.name,
        f"its last value, {clipped(quoted(end.text))} for {end.field}, may be cut short, since it"
        " is the start of the other side's",
        "if the value is whole, add a line break after it; if not, give --overlap",
        of_overlap=True,
    )


def _may_be_cut_from(whole: Value, cut: Value, text: str) -> bool:
    """Whether the value at the end of a file differs from the other's, but is how that starts."""
    if LogEquality(typed=False).same(cut, whole):
        return False
    number, start = spelled_number(whole), text.strip().lower()
    if is_hex(whole):
        return str(whole)[2:].startswith(start.removeprefix("0x").lstrip("$0"))
    if number is None:
        return untagged(whole).lower().startswith(start)
    spellings = (repr(number), format(Decimal(number), "f"))
    return any(spelling.startswith(start.replace(",", ".")) for spelling in spellings)


def completed(own: Flat, other: Flat) -> Flat:
    """Fill in the lines that a step lacks because its log stops in the middle of it."""
    if not own.keys() < other.keys():
        return own
    return other | {name: value for name, value in own.items() if not is_container(value)}


def with_rows_named(own: Flat, other: Flat) -> Flat:
    """Name gathered rows as the other side names its only list of maps, if it has no rows."""
    if ROWS in other:
        return own
    lists = [n for n in other if n == root(n) and kind_of(other[n]) == "list"]
    lists = [name for name in lists if kind_of(other.get(f"{name}[0]")) == "map"]
    if len(lists) != 1:
        return own
    return {lists[0] + name.removeprefix(ROWS): value for name, value in own.items()}


def with_line_order(states: States, tolerances: Tolerances) -> States:
    """Add the first name that is out of place, if trees have their lines in different orders."""
    first, *others = states.values()
    shared = {name for name in first if all(name in other for other in others)}
    orders = [
        [name for name in own if name in shared and not tolerances.ignores(field_of(name))]
        for own in states.values()
    ]
    names = next((row for row in zip(*orders, strict=True) if len({*row}) > 1), None)
    if names is None:
        return states
    pairs = zip(states.items(), names, strict=True)
    return {source: own | flatten({LINE_ORDER: name}) for (source, own), name in pairs}


def differing_bytes(contents: Mapping[str, bytes], tolerances: Tolerances) -> States:
    """Make states of binary dumps: each one's size, and the first few bytes that differ."""
    dumps, offsets = [*contents.values()], set[int]()
    tolerances = tolerances.with_equality(LogEquality(typed=False))
    for index, one in enumerate(dumps):
        for other in dumps[:index]:
            failing = (
                at
                for at in _offsets(one, other)
                if not tolerances.allow(field_of(_byte_name(at)), one[at], other[at])
            )
            offsets.update(islice(failing, DIFFERING_BYTES))
            if len(one) != len(other):
                offsets.add(min(len(one), len(other)))
    return {
        source: {_byte_name(at): f"0x{data[at]:02x}" for at in sorted(offsets) if at < len(data)}
        | {"size": len(data)}
        for source, data in contents.items()
    }


def _byte_name(offset: int) -> str:
    return f"{BYTES}[{offset}]"


def _offsets(one: bytes, other: bytes) -> Iterator[int]:
    for start in range(0, min(len(one), len(other)), COMPARED_AT_ONCE):
        ours, theirs = (data[start : start + COMPARED_AT_ONCE] for data in (one, other))
        if ours != theirs:
            pairs = enumerate(zip(ours, theirs, strict=False), start)
            yield from (at for at, (a, b) in pairs if a != b)


def where(log: Log, entries: Sequence[Entry], name: str) -> Iterator[str]:
    """Yield the lines that show where a log's last entry has a variable, and what came before."""
    place, lines = log.excerpt(entries, name)
    step = entries[-1].step
    if log.raw_bytes(entries[-1]) is not None and name.startswith(BYTES):
        offset = int(name[len(BYTES) + 1 : -1])
        place += f", first at offset {offset} ({offset:#x})"
    elif log.key is not None and log.hex.has(log.key):
        place += f" ({log.key} {step:#x})"
    yield f"in {printable(place)}{':' if lines else ''}"
    start = _start_of_excerpt(lines[-1][1], name) if lines else 0
    for line, text in lines:
        mark = ">" if line == lines[-1][0] else " "
        shown = excerpt(text, start + LINE_WIDTH, start if len(text) > start else 0)
        yield f"  {mark} {line:>{len(str(lines[-1][0]))}} | {printable(shown)}"


def _start_of_excerpt(line: str, name: str) -> int:
    """Say where to start showing a long line, so that the variable is in view."""
    if len(line) <= LINE_WIDTH:
        return 0
    try:
        column = len(line.encode()[: offset_of(name, line.encode()) or 0].decode())
    except ValueError:  # It is no JSON.
        named = re.search(rf"(?<![\w.]){re.escape(name)}\s*[=:]", line, re.IGNORECASE)
        column = named.end() if named else 0
    return 0 if column < LINE_WIDTH * 3 // 4 else column - LINE_WIDTH // 2
