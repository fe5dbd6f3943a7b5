"""What to try next, once logs have parted."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from ..model import Value
from ..text import command_line
from .fields import INDEX, Vars, is_container

CHECKSUM = re.compile(r"checksum|chksum|hash|crc|digest|md5|sha\d|fnv|^sum$|^sync", re.IGNORECASE)
MEMBER = re.compile(r"(.*)\[[0-9]+\]\.([^.\[]+)", re.DOTALL)
LIKE_AN_ID = re.compile(r"(^|_)(id|ID|uid|uuid|guid|key|name|handle)$|I[dD]$")


def is_checksum(name: str) -> bool:
    return bool(CHECKSUM.search(name.removeprefix("vars.")))


def advice(
    step: int, agreed: int | None, expected: Vars, actual: Vars, differing: Sequence[str]
) -> Iterator[str]:
    """`agreed` is the last step before `step` that was compared. Names are those of `vars`."""
    if agreed is None:
        yield "This is the first step that they share, so the cause may lie before it."
    elif agreed < step - 1:
        yield f"They last agree at step {agreed}, and share no step between that and {step}."
    if len(expected) == 1 or all(map(is_checksum, differing)):
        steps = f"steps {agreed} to {step}" if agreed is not None else f"up to step {step}"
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


def _member_to_match_by(expected: Vars, actual: Vars, differing: Collection[str]) -> str | None:
    """A member that tells a list's elements apart, and whose values have changed places."""
    moved = {match.groups() for name in differing if (match := MEMBER.fullmatch(name))}
    ours, theirs = _columns(expected, moved), _columns(actual, moved)
    fitting = []
    for place in sorted(moved):
        one, other = ours[place], theirs[place]
        unique = len({*one.values()}) == len(one) and len({*other.values()}) == len(other)
        where = {value: index for index, value in other.items()}
        displaced = any(where.get(value, index) != index for index, value in one.items())
        named = bool(LIKE_AN_ID.search(place[1]))
        if unique and displaced and (named or {*one.values()} == {*other.values()}):
            # With an id in its place, a swap of other values is no change of order.
            has_id = any(
                name.startswith(f"{place[0]}[0].") and LIKE_AN_ID.search(name.rpartition(".")[2])
                for name in expected
            )
            fitting += [(not named, place[1] != "id", place[1])] if named or not has_id else []
    return min(fitting)[-1] if fitting else None


def _columns(
    own: Vars, places: Collection[tuple[str, ...]]
) -> dict[tuple[str, ...], dict[str, Value]]:
    """For each list and member, the member's values by their elements' indexes."""
    columns: defaultdict[tuple[str, ...], dict[str, Value]] = defaultdict(dict)
    for name, value in own.items() if places else ():
        match = MEMBER.fullmatch(name)
        if match and match.groups() in places and not is_container(value):
            columns[match.groups()][INDEX.findall(name)[-1]] = value
    return columns
