"""Comparing the values that logs give above their data, such as the seed in a header object."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

from ..comparison.tolerances import Tolerances
from ..state import Flat, Value, field_of, flatten
from ..text import command_line, listed
from .equality import LogEquality
from .fields import folded, root
from .log import Log, LogWarning
from .streams import text_of
from .values import decode_object

HEADER = "header"
# These say who wrote a log, when and with what. Any other value may be a part of the game.
ABOUT_THE_WRITER = re.compile(
    r"(local)?(player|peer|client|user|host|machine)(name|id)?|os|platform|pid|engine"
    r"|(engine|game)?(version|build)|date|(date)?time|timestamp"
    r"|(start|started|created|recorded|saved)(at|time)?"
)
NAMED_VALUE = re.compile(r"(\w+) *[=:,;\t] *([^\s,;]+)")
NAMED_IN_ADVICE = 5


def unlike_titles(logs: Sequence[Log], tolerances: Tolerances) -> Iterator[LogWarning]:
    """Yield a warning for each two logs that give one name different values above their data."""
    tolerances = tolerances.with_equality(LogEquality(typed=False))
    values = {log.name: _values_above(log) for log in logs}
    for one, other in combinations(values, 2):
        ours, theirs = values[one], values[other]
        shared = {*map(root, ours)} & {*map(root, theirs)}
        differing = [
            f"{HEADER}.{name}"
            for name in ours | theirs
            if root(name) in shared
            and not _agree(name, ours.get(name, []), theirs.get(name, []), tolerances)
            and not ABOUT_THE_WRITER.fullmatch(re.sub(r"[-_. ]", "", name))
        ]
        if differing:
            options = [word for name in differing[:NAMED_IN_ADVICE] for word in ("--ignore", name)]
            yield LogWarning(
                "unlike-headers",
                other,
                f"differs from {one} above its data, in {listed(differing, NAMED_IN_ADVICE)}",
                "check that the logs are of one match, and if so give " + command_line(options),
            )


def _agree(name: str, ours: list[Value], theirs: list[Value], tolerances: Tolerances) -> bool:
    fields = field_of(f"{HEADER}.{name}"), field_of(name)
    if any(map(tolerances.ignores, fields)):
        return True
    return len(ours) == len(theirs) and all(
        one == other or any(tolerances.allow(field, one, other) for field in fields)
        for one, other in zip(ours, theirs, strict=True)
    )


def _values_above(log: Log) -> dict[str, list[Value]]:
    values = defaultdict(list)
    if titles := log.titles():
        fields = {folded(name) for record in log.sample() for name in record if name != log.key}
        for title in titles:
            for name, value in _values_in(title, {"seed", *fields}).items():
                values[folded(name)].append(value)
    return values


def _values_in(title: bytes, names: Collection[str]) -> Flat:
    """Give every member of an object. Of other text, give only pairs with one of these names."""
    try:
        return flatten(decode_object(title.lstrip(b"#/ ")))
    except (ValueError, RecursionError):
        pairs = NAMED_VALUE.findall(text_of(title))
        return flatten({name: value for name, value in pairs if folded(name) in names})
