"""What to try next, once logs have parted."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..comparison.checksum_watch import LIKE_A_HASH
from ..model.checksums import Checksum
from ..state import FieldPath, Flat, Value, is_container
from ..text import command_line
from .fields import folded
from .values import is_hex, looks_like_hex

CHECKSUM = re.compile(rf"{LIKE_A_HASH.pattern}|^sum$|^sync(?!ed)", re.IGNORECASE)
LIKE_AN_ID = re.compile(r"(^|_)(id|ID|uid|uuid|guid|key|name|handle)$|I[dD]$")
THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}([, \xa0\u202f'][0-9]{3})+([.,][0-9]+)?")
NOT_UTF_8 = re.compile(r"\\x[89a-f][0-9a-f]")

Column = tuple[str, str]
"""The name of a list, and a member of its elements."""


def is_checksum(name: str) -> bool:
    return bool(CHECKSUM.search(FieldPath.parse(name).name))


def advice(
    step: int,
    agreed: int | None,
    expected: Flat,
    actual: Flat,
    differing: Sequence[str],
    hex_given: bool,
    checksum: Checksum | None,
) -> Iterator[str]:
    """Advise on the variables that differ. `agreed` is the last step before that was compared."""
    if agreed is None:
        yield "This is the first step that they share, so the cause may lie before it."
    elif agreed < step - 1:
        yield f"They last agree at step {agreed}, and share no step between that and {step}."
    yield from _about_spellings(expected, actual, differing, hex_given)
    has_its_text = checksum and checksum.canonical in expected
    if not has_its_text and (len(expected) == 1 or all(map(is_checksum, differing))):
        steps = f"steps {agreed} to {step}" if agreed is not None else f"the steps up to {step}"
        what = "A checksum" if all(map(is_checksum, differing)) else "One field"
        yield (
            f"{what} tells when the games parted, but not why. Next, log the state itself for"
            f" {steps}: the step's inputs, the random generator's state, and each field that goes"
            " into the checksum, or at least one checksum for each part of the game."
        )
    if member := _member_to_match_by(expected, actual, differing):
        yield (
            "A list holds its elements in another order. If that order does not matter, pair them"
            f" with {command_line(['--match-by', member])}."
        )


def _about_spellings(
    expected: Flat, actual: Flat, differing: Sequence[str], hex_given: bool
) -> Iterator[str]:
    values = {name: (expected.get(name), actual.get(name)) for name in differing}
    in_hex = [
        name
        for name, pair in values.items()
        if None not in pair and any(map(looks_like_hex, pair))
        if not (hex_given and any(map(is_hex, pair)))
    ]
    if in_hex:
        field = FieldPath(in_hex[0]).without_indices().name.removeprefix("rows[*].")
        yield (
            f"{field} looks like hex. To read it so, in either case and with or without 0x, give"
            f" {command_line(['--hex', field])}."
        )
    ours = {folded(name): name for name in expected.keys() - actual.keys()}
    if name := next((n for n in differing if n not in expected and folded(n) in ours), None):
        pattern = FieldPath(last.parent if (last := FieldPath(name).last()) else name)
        yield (
            f"{ours[folded(name)]} and {name} differ only in letter case. If such keys are names of"
            " members, and not data, give"
            f" {command_line(['--any-case', pattern.without_indices().name])}."
        )
    if any(THOUSANDS.fullmatch(str(value)) for pair in values.values() for value in pair):
        yield "A number may have separators between its thousands. Save the log without them."
    if any(NOT_UTF_8.search(str(value)) for pair in values.values() for value in pair):
        yield "A text has bytes that are not UTF-8. Save both logs as UTF-8."


def _member_to_match_by(expected: Flat, actual: Flat, differing: Sequence[str]) -> str | None:
    """Find a member that tells a list's elements apart, and whose values have changed places."""
    moved = {cell[0] for name in differing if (cell := _cell(name))}
    if not moved:
        return None
    ours, theirs = _columns(expected), _columns(actual)
    lists_with_ids = {owner for owner, member in ours if LIKE_AN_ID.search(member)}
    fitting = []
    for owner, member in moved:
        one, other = ours[owner, member], theirs[owner, member]
        unique = len({*one.values()}) == len(one) and len({*other.values()}) == len(other)
        where = {value: index for index, value in other.items()}
        displaced = any(where.get(value, index) != index for index, value in one.items())
        named = bool(LIKE_AN_ID.search(member))
        # With an id in its place, a swap of other values is no change of order.
        swapped = owner not in lists_with_ids and {*one.values()} == {*other.values()}
        if unique and displaced and (named or swapped):
            fitting.append((not named, member != "id", member))
    return min(fitting)[-1] if fitting else None


def _cell(name: str) -> tuple[Column, str] | None:
    """Give the column and index of a name such as `units[3].hp`."""
    match FieldPath(name).segments():
        case [*_, element, member] if element.is_index and not member.is_index:
            return ((element.parent, member.key), element.key) if element.key.isdecimal() else None
    return None


def _columns(own: Flat) -> dict[Column, dict[str, Value]]:
    """Gather the values of each list's members, by their elements' indices."""
    columns: defaultdict[Column, dict[str, Value]] = defaultdict(dict)
    for name, value in own.items():
        if not is_container(value) and (cell := _cell(name)):
            columns[cell[0]][cell[1]] = value
    return columns
