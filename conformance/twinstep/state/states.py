"""The variables of one step, in each of the forms in which the harness holds them."""

import math
from abc import ABC, abstractmethod
from array import array
from base64 import b64encode
from binascii import a2b_base64
from collections.abc import Hashable, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import Any

import msgspec
from msgspec import Raw, Struct

from .packing import WellPacked, canonical, decoded, entries_of, same_by_value
from .paths import FieldPath, Segment
from .repeated_keys import members_of
from .values import Flat, Value, flatten, is_container, kind_of, spell

DIGEST_BYTES = 6
PACKED_CHARACTERS_PER_VALUE = 12
MAX_SIBLINGS = 1_000
SMALL_STATE_CHARACTERS = 2_000
# A value is searched for the parts that differ, unless it is quicker to spell whole: because it is
# short, or because more than a quarter of its entries differ, and more than a few.
MIN_SEARCHED_BYTES = 512
MIN_SEARCHED_ENTRIES = 16

_MISSING = object()

Unlike = tuple[str, Value | None, Value | None]
"""A variable's name, with its value in each of two states. A state that lacks it has None."""


class PackedMark(Struct, frozen=True, gc=False):
    """A mark as the engine sent it."""

    label: str
    value: str
    frames: list[str] = []


class State(ABC):
    """The variables of one step. Two states are equal exactly when their flat spellings are.

    A state is no `Mapping`, since listing its names can cost far more than comparing it. Only
    `flat` and `digests` spell every value, and so does comparing it with a state of those forms.
    """

    __slots__ = ()

    marks: Sequence[PackedMark] = ()
    """The marks made on the way to this state. They are neither compared nor stored."""

    @abstractmethod
    def flat(self, limit: float = math.inf) -> Flat:
        """Every variable, spelled; or, where that is quicker, about the first `limit`.

        The dictionary may be the state's own, so a caller must not change it.
        """

    def tree(self) -> dict[str, Any]:
        """The variables as the engine gave them. A caller must not change them."""
        return self.flat()

    def get(self, name: str) -> Value | None:
        """One variable's value, by its flat name."""
        return self.flat().get(name)

    def lacks(self, segment: Segment) -> bool:
        """Whether the state has the segment's map, and that map lacks the segment's key."""
        return self.get(segment.name) is None and kind_of(self.get(segment.parent)) == "map"

    def plainly_equals_by_value(self, other: "State") -> bool:
        """Whether it is quick to see that two states are equal, if 1.0 counts as 1."""
        return False

    def siblings(self, name: str) -> list[Value]:
        """The values in the same map as this variable, or beside it at the top level."""
        parent = name.rpartition(".")[0]
        return [value for each, value in self.flat().items() if each.rpartition(".")[0] == parent]

    def names_beside(self, name: str) -> list[str]:
        """The names of all the values in the same map as this one, or at the top level with it."""
        last = FieldPath(name).last()
        lasts = ((each, FieldPath(each).last()) for each in self.flat())
        return [each for each, end in lasts if (end and end.parent) == (last and last.parent)]

    def estimated_size(self) -> int:
        """About how many values there are, without decoding any."""
        return len(self.flat())

    def key(self) -> Hashable:
        """A cheap key for a dictionary. States with the same key are equal."""
        return frozenset(self.flat().items())

    def differences(self, other: "State") -> list[Unlike]:
        """The variables that differ, by name."""
        if isinstance(other, DigestState):
            return self.digests().differences(other)
        return flat_differences(self.flat(), other.flat())

    def digests(self) -> "DigestState":
        variables: dict[str, Flat] = {}
        flat = self.flat()
        for name, value in flat.items():
            owners = (each for each in FieldPath(name).parents() if is_container(flat.get(each)))
            variables.setdefault(next(owners, name), {})[name] = value
        return DigestState({name: _digest(parts) for name, parts in variables.items()})

    def __eq__(self, other: object) -> bool:
        other = FlatState(other) if isinstance(other, dict) else other
        return isinstance(other, State) and other is not DROPPED and not self.differences(other)


class FlatState(State):
    """Variables that are spelled already, as in a log, a golden file or a reply to `play`."""

    __slots__ = ("_flat",)

    def __init__(self, flat: Flat) -> None:
        self._flat = flat

    def flat(self, limit: float = math.inf) -> Flat:
        return self._flat


class DigestState(FlatState):
    """One digest for each top-level variable, as `spec/golden.md` defines them."""

    __slots__ = ()

    def digests(self) -> "DigestState":
        return self

    def differences(self, other: State) -> list[Unlike]:
        return flat_differences(self._flat, other.digests().flat())


class PackedState(State):
    """Variables as `execute` sends them. Most often their bytes show at once that two are equal."""

    __slots__ = ("marks", "text")

    def __init__(self, text: str, marks: Sequence[PackedMark] = ()) -> None:
        self.text, self.marks = text, marks

    def __eq__(self, other: object) -> bool:
        if type(other) is PackedState and self._plainly_equals(other):
            return True
        return super().__eq__(other)

    def _plainly_equals(self, other: "PackedState") -> bool:
        if self.text == other.text:
            return True
        if len(self.text) > SMALL_STATE_CHARACTERS:  # Most of its variables may have equal bytes.
            return False
        with WellPacked():
            ours, theirs = a2b_base64(self.text), a2b_base64(other.text)
            return canonical(ours, "vars") == canonical(theirs, "vars")

    def plainly_equals_by_value(self, other: State) -> bool:
        if not isinstance(other, PackedState):
            return False
        with WellPacked():
            return self.text == other.text or same_by_value(self.text, other.text)

    def flat(self, limit: float = math.inf) -> Flat:
        with WellPacked():
            tree = decoded(a2b_base64(self.text), "vars")
            if limit < math.inf:
                return flatten(dict(sorted(dict.items(tree))), limit)
            if not _names_may_clash(tree):
                return flatten(tree)
            flat: Flat = {}
            for name, value in tree.items():
                _add(flat, flatten({name: value}))
            return flat

    def tree(self) -> dict[str, Any]:
        return _tree(self.text)

    def get(self, name: str) -> Value | None:
        found = self._find(name)
        return None if found is _MISSING else spell(found)

    def lacks(self, segment: Segment) -> bool:
        parent = self._find(segment.parent)
        return type(parent) is dict and segment.key not in parent

    def siblings(self, name: str) -> list[Value]:
        parent = name.rpartition(".")[0]
        if type(members := self._find(parent) if parent else self.tree()) is not dict:
            return super().siblings(name)
        return [value for each, value in flatten(members, MAX_SIBLINGS).items() if "." not in each]

    def names_beside(self, name: str) -> list[str]:
        last = FieldPath(name).last()
        if last and type(members := self._find(last.parent)) is dict:
            return [FieldPath(last.parent).member(key).name for key in members]
        return [*self.tree()]

    def _find(self, name: str) -> Any:
        tree = self.tree()
        for variable, keys in _readings(name):
            if variable in tree and (found := _part(tree[variable], keys)) is not _MISSING:
                return found
        return _MISSING

    def estimated_size(self) -> int:
        return len(self.text) // PACKED_CHARACTERS_PER_VALUE

    def key(self) -> Hashable:
        return self.text

    def differences(self, other: State) -> list[Unlike]:
        if not isinstance(other, PackedState):
            return super().differences(other)
        return [*_packed_differences(self.text, other.text)]

    def digests(self) -> DigestState:
        with WellPacked():
            tree = decoded(a2b_base64(self.text), "vars")
            return DigestState({n: _digest(flatten({n: value})) for n, value in dict.items(tree)})


class _DroppedState(State):
    def flat(self, limit: float = math.inf) -> Flat:
        return {}

    def key(self) -> Hashable:
        return object()

    def __eq__(self, other: object) -> bool:
        return other is self

    def __reduce__(self) -> str:
        return "DROPPED"


DROPPED: State = _DroppedState()
"""The state of a step that has been compared, and is no longer kept."""


def flat_differences(ours: Flat, theirs: Flat) -> list[Unlike]:
    """List the variables that differ, by name."""
    if ours == theirs:
        return []
    names = sorted({name for name, _ in ours.items() ^ theirs.items()})
    return [(name, ours.get(name), theirs.get(name)) for name in names]


@lru_cache(maxsize=4)  # Finding a mismatch, voting on it and showing it all ask of the same pair.
def _packed_differences(one: str, other: str) -> list[Unlike]:
    sides: tuple[Flat, Flat] = {}, {}
    with WellPacked():
        ours, theirs = members_of(a2b_base64(one)), members_of(a2b_base64(other))
        for name in ours | theirs:
            if ours.get(name) != theirs.get(name):
                _spell_unlike(FieldPath(name), ours.get(name), theirs.get(name), sides)
    return flat_differences(*sides)


def _spell_unlike(
    path: FieldPath, ours: Raw | None, theirs: Raw | None, sides: tuple[Flat, Flat]
) -> None:
    """Add two packed values to their sides, less the parts that are plainly the same in both."""
    if ours is not None and theirs is not None:
        if canonical(ours, path.field) == canonical(theirs, path.field):
            return
        one = len(ours) >= MIN_SEARCHED_BYTES and entries_of(ours)
        if one and type(one) is type(other := entries_of(theirs)):
            is_map = isinstance(one, dict)
            a, b = (each if is_map else dict(enumerate(each)) for each in (one, other))
            unlike = [key for key in a | b if a.get(key) != b.get(key)]
            if len(unlike) <= max(MIN_SEARCHED_ENTRIES, len(one) // 4):
                _add(sides[0], {path.name: spell(one)})
                _add(sides[1], {path.name: spell(other)})
                for key in unlike:
                    part = path.member(str(key)) if is_map else path.element(key)
                    _spell_unlike(part, a.get(key), b.get(key), sides)
                return
    for side, packed in zip(sides, (ours, theirs), strict=True):
        if packed is not None:
            _add(side, flatten({path.name: decoded(packed, path.field)}))


def _add(flat: Flat, part: Flat) -> None:
    if clashes := [name for name in part if name in flat]:
        raise ValueError(f"{min(clashes)!r} names two values")
    flat |= part


def _names_may_clash(tree: dict[str, Any]) -> bool:
    """Whether a variable is named like a part of another, as `hero.x` beside a map `hero`."""
    names = "".join(dict.keys(tree))
    if "." not in names and "[" not in names:
        return False
    parents = {parent for name in tree for parent in FieldPath(name).parents()}
    return any(is_container(spell(tree[name])) for name in parents & tree.keys())


@lru_cache(maxsize=1024)
def _readings(name: str) -> list[tuple[str, list[str | int]]]:
    """Each top-level variable that a name may be a part of, with the keys that then lead to it."""
    readings: list[tuple[str, list[str | int]]] = []
    for variable in (name, *FieldPath(name).parents()):
        rest = FieldPath(name[len(variable) :]).segments()
        if all(each.key.isdecimal() for each in rest if each.is_index):
            readings.append((variable, [int(s.key) if s.is_index else s.key for s in rest]))
    return readings


def _part(value: Any, keys: list[str | int]) -> Any:
    for key in keys:
        if isinstance(key, str):
            value = value.get(key, _MISSING) if type(value) is dict else _MISSING
        else:
            listed = isinstance(value, list | array | bytes) and key < len(value)
            value = value[key] if listed else _MISSING
    return value


def _digest(flat: Flat) -> str:
    return b64encode(
        sha256(msgspec.json.encode(flat, order="sorted")).digest()[:DIGEST_BYTES]
    ).decode()


@lru_cache(maxsize=8)
def _tree(text: str) -> dict[str, Any]:
    with WellPacked():
        return dict(dict.items(decoded(a2b_base64(text), "vars")))
