"""A log's entry as a state, and the fields on which two states can be compared."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache

from ..state import (
    FieldPath,
    Flat,
    Value,
    flatten,
    kind_of,
    size_of,
    spelled_number,
    untagged,
)
from ..text import quoted
from .equality import LogEquality
from .log import Entry, Log, LogWarning, OpenEnd

SURROGATE = re.compile("[\ud800-\udfff]")


def variables(log: Log, entry: Entry) -> Flat:
    """Spell the entry's fields as a kit would."""
    fields = log.fields(entry)
    for name in [name for name in fields if isinstance(fields.get(root(name)), list | dict)]:
        if name != root(name):  # "a.b" beside {"a": {"b": …}} must not hide it.
            fields[FieldPath(name).as_one_key().name] = fields.pop(name)
    try:
        flat = flatten(fields)
    except RecursionError:
        raise log.damage(entry.line, "nested too deeply") from None
    if b"\\ud" in entry.text or b"\\uD" in entry.text:
        return {_writable(k): _writable(v) if isinstance(v, str) else v for k, v in flat.items()}
    return flat


def repair_truncated_value(
    log: Log, entry: Entry, own: Flat, other: Flat
) -> tuple[Flat, LogWarning | None]:
    """Put the other side's value in place of one that the end of the file seems to have cut."""
    end = log.open_end_of(entry)
    if end is None or not _may_be_cut_from(end, own, other):
        return own, None
    return {**own, end.field: other[end.field]}, log.leave_out(end)


def _may_be_cut_from(end: OpenEnd, own: Flat, other: Flat) -> bool:
    """Whether the value at the end of a file differs from the other's, but is how that starts."""
    whole = other.get(end.field)
    cut = own.get(end.field)
    if whole is None or cut is None or LogEquality(typed=False).same(cut, whole):
        return False
    number, start = spelled_number(whole), end.text.strip().lower()
    if number is None:
        return untagged(whole).lower().startswith(start)
    spellings = (repr(number), format(Decimal(number), "f"))
    return any(spelling.startswith(start.replace(",", ".")) for spelling in spellings)


def _writable(text: str) -> str:
    """Replace each half of a surrogate pair, which JSON can hold and our reports cannot."""
    return SURROGATE.sub(lambda half: f"\ufffd(U+{ord(half[0]):04X})", text)


@lru_cache(maxsize=4096)  # Every entry has much the same names.
def root(name: str) -> str:
    """The top-level field that a flat name is part of."""
    return FieldPath(name).root


def only_in(ours: Flat, theirs: Flat) -> set[str]:
    """Name our fields that they have no place for. An element that their list lacks is not one."""
    extra = [name for name in ours.keys() - theirs.keys() if root(name) not in theirs]
    their_roots = {root(name) for name in theirs} if extra else ()
    # A CSV column such as `hero.x` has no `hero` to be part of.
    return {name if root(name) in their_roots else root(name) for name in extra}


def without(own: Flat, other: Flat, fields: Collection[str]) -> Flat:
    """Leave out these fields, and those parts of them that `other` lacks."""
    if not fields:
        return own
    return {
        name: value
        for name, value in own.items()
        if name in other or not (name in fields or root(name) in fields)
    }


def within(own: Flat, fields: Collection[str]) -> Flat:
    """Keep only these fields and their parts."""
    return {name: value for name, value in own.items() if name in fields or root(name) in fields}


def matched_by(own: Flat, members: Sequence[str]) -> Flat:
    """Rename `units[3]` to `units[id=17]`, wherever an element has one of these members."""
    labels = dict(_labels(own, members))
    if not labels:
        return own

    def relabelled(name: str) -> str:
        path = FieldPath(name)
        return path.root + "".join(labels.get(each.name, each.text) for each in path.segments())

    return {relabelled(name): value for name, value in own.items()}


def _labels(own: Flat, members: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each element's flat name, with the label that stands for its index."""
    if not members:
        return
    for name, value in own.items():
        if kind_of(value) != "list":
            continue
        seen: Counter[str] = Counter()
        for element in (FieldPath(name).element(index).name for index in range(size_of(value))):
            member = next((each for each in members if f"{element}.{each}" in own), None)
            if member is not None:
                label = f"{member}={_identity(own[f'{element}.{member}'])}"
                seen[label] += 1  # Elements with the same id are paired in their order.
                yield element, f"[{label}]" if seen[label] == 1 else f"[{label} #{seen[label]}]"


def _identity(value: Value) -> str:
    number = spelled_number(value)
    if number is not None:
        whole = isinstance(number, int) or number.is_integer()
        return str(Decimal(int(number)) if whole else number)
    return str(value) if str(value).isidentifier() else quoted(value)
