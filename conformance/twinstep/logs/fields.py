"""The fields on which the states of two logs can be compared, and their names."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache

from ..state import FieldPath, Flat, Value, spell, spelled_number
from ..text import quoted
from .values import is_hex

OUTSIDE_BRACKETS = re.compile(r"(?:^|\])[^\[]+")
MEMBER = re.compile(r"\.[A-Za-z_][A-Za-z0-9_]*")

States = dict[str, Flat]
"""One step's variables by source, in the order in which the sources were given."""


@lru_cache(maxsize=4096)  # Every entry has much the same names.
def root(name: str) -> str:
    """Give the top-level field that a flat name is part of."""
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


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """Put a name in one letter case, but for the ids in its brackets."""
    return OUTSIDE_BRACKETS.sub(lambda part: part[0].lower(), name)


@lru_cache(maxsize=4096)
def _entry_field(name: str, rows: bool) -> str:
    """Give the part of a name that is a field of the log's own entries, such as `rows[0].hp`."""
    segments = FieldPath(name).segments()
    return segments[:2][-1].name if rows and segments and segments[0].is_index else root(name)


@lru_cache(maxsize=4096)
def _members_folded(name: str) -> str:
    """Put the keys in a name in one letter case, but for those that can be no member's name."""
    texts = (each.text for each in FieldPath(name).segments())
    return root(name) + "".join(t.lower() if MEMBER.fullmatch(t) else t for t in texts)


def in_one_case(
    states: Mapping[str, Flat], rank: Mapping[str, int], rows: bool, any_case: Callable[[str], bool]
) -> States:
    """Give names that differ in case alone one spelling, unless a source tells `x` from `X`.

    A map's keys may be data, such as the items in a bag. So they are paired only if `any_case`
    says so, or if the field that holds them is spelled in two ways too, as in `Hero.Hp`.
    The spelling is that of the source with the highest rank, or else has the fewest capitals.
    """
    first, *others = states.values()
    if all(own.keys() == first.keys() for own in others):
        return dict(states)
    fields = [{_entry_field(name, rows) for name in own} for own in states.values()]
    spellings = Counter(map(folded, set.union(*fields)))

    def paired(name: str) -> str:
        if any_case(name):
            return folded(name)
        field = _entry_field(name, rows)
        rest = _members_folded(name) if spellings[folded(field)] > 1 else name
        return folded(field) + rest[len(field) :]

    best: dict[str, tuple[int, str]] = {}
    told_apart: set[str] = set()
    folds = {source: [*map(paired, own)] for source, own in states.items()}
    for source, own in states.items():
        told_apart.update(fold for fold, count in Counter(folds[source]).items() if count > 1)
        for fold, name in zip(folds[source], own, strict=True):
            best[fold] = max(best.get(fold, (0, "")), (rank[source], name))
    names = {fold: name for fold, (_, name) in best.items() if fold not in told_apart}

    def spelled(fold: str, own: str) -> str:
        name = names.get(fold, own)  # A member that one source lacks still follows its field.
        return names.get(root(fold), root(name)) + name[len(root(name)) :]

    return {
        source: dict(zip(map(spelled, folds[source], own), own.values(), strict=True))
        for source, own in states.items()
    }


def matched_by(own: Flat, members: Sequence[str]) -> Flat:
    """Rename `units[3]` to `units[id=17]`, wherever an element has one of these members."""
    labels = dict(_labels(own, members))
    if not labels:
        return own

    def relabelled(name: str) -> str:
        path = FieldPath(name)
        return path.root + "".join(labels.get(each.name, each.text) for each in path.segments())

    if labels.keys() - own.keys():
        own = _with_containers(own, labels)
    return {relabelled(name): value for name, value in own.items()}


def _with_containers(own: Flat, elements: Collection[str]) -> Flat:
    """Add the lists and maps that CSV columns such as `units[0].hp` only imply.

    An element whose cells are all empty is only room for one, and is left out.
    """
    paths = {name: FieldPath(name).segments() for name in own}
    filled = {each.name for name, path in paths.items() if own[name] != "" for each in path}
    parts: dict[str, set[str]] = {}
    kept: Flat = {}
    for name, path in paths.items():
        within = [each for each in path if each.name in elements]
        if empty := next((each for each in within if each.name not in filled), None):
            path = path[: path.index(empty)]
            parts.setdefault(empty.parent, set())
        else:
            kept[name] = own[name]
        for each in path if within else ():
            parts.setdefault(each.parent, set()).add(each.text)
    for name, texts in parts.items():
        is_list = all(text.startswith("[") for text in texts)
        kept.setdefault(name, spell([*texts] if is_list else dict.fromkeys(texts)))
    return kept


def _labels(own: Flat, members: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each element's flat name, with the label that stands for its index."""
    seen: Counter[tuple[str, str]] = Counter()
    labelled: set[str] = set()
    for member in members:
        ending = f"].{member}".casefold()
        found = [name for name in own if name[-len(ending) :].casefold() == ending]
        for name in sorted(found, key=lambda name: not name.endswith(member)):
            element = name[: 1 - len(ending)]
            if element not in labelled:
                labelled.add(element)
                label = f"{member}={_identity(own[name])}"
                place = element[: element.rfind("[")], label
                seen[place] += 1  # Elements with the same id are paired in their order.
                yield element, f"[{label}]" if seen[place] == 1 else f"[{label} #{seen[place]}]"


def _identity(value: Value) -> str:
    number = spelled_number(value)
    if number is not None:
        whole = isinstance(number, int) or number.is_integer()
        return str(Decimal(int(number)) if whole else number)
    return str(value) if str(value).isidentifier() or is_hex(value) else quoted(value)
