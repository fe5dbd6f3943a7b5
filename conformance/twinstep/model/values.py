"""A step's variables: packed as `execute` sends them, and flat as reports and rules see them."""

import math
import re
import struct
from array import array
from binascii import a2b_base64
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw, Struct, msgpack

from ..errors import JobError
from .repeated_keys import members_of, refuse_repeated_keys
from .runs import MAX_SAFE_INTEGER, Result, Step, Value

TAGS = ("int:", "f64:", "bool:", "null:", "list:", "map:", "str:")
KEY_PUNCTUATION = str.maketrans({".": r"\.", "[": r"\[", "\\": "\\\\"})
# By ext type, from 1.
ARRAY_CODES = "bBhHiIqQfd"
# About what a mark takes, with its frames.
MARK_BYTES = 600

Flat = dict[str, Value]

_ONE_KEY = re.compile(r"(?:[^.\[\\]|\\.)*", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_DECIMAL = re.compile(rb"-?[0-9]+")
_float_bits = struct.Struct(">d").pack


def flatten(tree: Mapping[str, Any], limit: float = math.inf) -> Flat:
    """Spell each value, and give each element of a list or map a name of its own.

    `docs/reference/kits.md` has the spellings. Lists and maps stop once there are `limit` names.
    """
    flat: Flat = {}
    for name, value in tree.items():
        if type(value) is int and -MAX_SAFE_INTEGER <= value <= MAX_SAFE_INTEGER:
            flat[name] = value
        else:
            _spell(name, value, flat, limit)
    return flat


def _spell(name: str, value: Any, flat: Flat, limit: float) -> None:
    kind = type(value)
    if kind is float:
        flat[name] = "f64:" + (_float_bits(value).hex() if value == value else "7ff8000000000000")
    elif kind is int:
        # Decimal, because int refuses to print more than 4,300 digits.
        flat[name] = value if abs(value) <= MAX_SAFE_INTEGER else f"int:{Decimal(value)}"
    elif kind is str:
        flat[name] = "str:" + value if value.startswith(TAGS) else value
    elif kind is dict:
        flat[name] = f"map:{len(value)}"
        for key in value if limit == math.inf else sorted(value):
            if len(flat) >= limit:
                return
            _spell(f"{name}.{_escaped(key)}", value[key], flat, limit)
    elif kind is bool:
        flat[name] = "bool:true" if value else "bool:false"
    elif value is None:
        flat[name] = "null:"
    else:
        flat[name] = f"list:{len(value)}"
        for index, element in enumerate(value):
            if len(flat) >= limit:
                return
            _spell(f"{name}[{index}]", element, flat, limit)


def unflatten(flat: Mapping[str, Any], name: str) -> Any:
    """The value that `flatten` spelled under this name."""
    value = flat[name]
    if not isinstance(value, str) or not value.startswith(TAGS):
        return value
    tag, _, text = value.partition(":")
    if tag == "list":
        return [unflatten(flat, f"{name}[{index}]") for index in range(int(text))]
    if tag == "map":
        keys = (key[len(name) + 1 :] for key in flat if key.startswith(name + "."))
        own = sorted(key for key in keys if _ONE_KEY.fullmatch(key))
        return {_ESCAPE.sub(r"\1", key): unflatten(flat, f"{name}.{key}") for key in own}
    if tag == "f64":
        return struct.unpack(">d", bytes.fromhex(text))[0]
    if tag == "int":
        return int(Decimal(text))
    return {"str": text, "bool": text == "true", "null": None}[tag]


@lru_cache(maxsize=4096)
def _escaped(key: str) -> str:
    return str.translate(key, KEY_PUNCTUATION)


def _extension(code: int, data: memoryview) -> Any:
    if code == 0:
        if not _DECIMAL.fullmatch(data):
            raise ValueError(f"a wide integer is spelled {bytes(data[:40])!r}")
        return int(Decimal(str(data, "ascii")))
    if not 1 <= code <= len(ARRAY_CODES):
        raise ValueError(f"there is no ext type {code}")
    numbers = array(ARRAY_CODES[code - 1])
    numbers.frombytes(data)
    return numbers


def _as_extension(numbers: "array[Any]") -> msgpack.Ext:
    return msgpack.Ext(ARRAY_CODES.index(numbers.typecode) + 1, numbers.tobytes())


_decode = msgpack.Decoder(ext_hook=_extension).decode
_encode = msgpack.Encoder(enc_hook=_as_extension).encode
_encode_sorted = msgpack.Encoder(order="sorted").encode


def _decoded(packed: bytes | Raw, name: str, decode: Callable[[Any], Any] = _decode) -> Any:
    """Decode a value, and raise ValueError if a repeated key has cost it a member.

    Nothing was lost if the value encodes to the same bytes again, which is quick to see. The kits
    write the shortest encodings, so their values seldom need the slower search.
    """
    value = decode(packed)
    if type(value) in (dict, list):
        try:
            whole = Raw(_encode(value)) == Raw(packed)
        except OverflowError:  # It holds an integer of more than 64 bits.
            whole = False
        if not whole:
            refuse_repeated_keys(packed, name)
    return value


@contextmanager
def _well_packed() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
        raise JobError(
            f"an engine's vars are not packed as spec/execute.md says: {error}"
        ) from None


def unpack(text: str) -> Any:
    """One packed value, in which a typed array is an `array`."""
    with _well_packed():
        return _decoded(a2b_base64(text), "a value")


@lru_cache(maxsize=8)
def _flat(text: str) -> Flat:
    return PackedVars(text).flat()


class PackedMark(Struct, frozen=True, gc=False):
    """A mark as the engine sent it."""

    label: str
    value: str
    frames: list[str] = []


class PackedVars(Mapping[str, Value]):
    """Variables that stay as the engine sent them until they are read, which is costly.

    Two are equal exactly when their flat spellings are. Most often their bytes show that at once.
    """

    __slots__ = ("marks", "text")

    def __init__(self, text: str, marks: Sequence[PackedMark] = ()) -> None:
        # The step's marks are kept here, where they are neither compared nor stored.
        self.text, self.marks = text, marks

    def __eq__(self, other: object) -> bool:
        if isinstance(other, PackedVars):
            if self.text == other.text:
                return True
            ours, theirs = self.unlike(other)
            return ours == theirs
        return _flat(self.text) == other if isinstance(other, dict) else NotImplemented

    def __bool__(self) -> bool:
        return bool(self.members())

    def __getitem__(self, name: str) -> Value:
        return _flat(self.text)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_flat(self.text))

    def __len__(self) -> int:
        return len(_flat(self.text))

    def members(self) -> dict[str, Raw]:
        """The top-level variables, each still packed."""
        with _well_packed():
            return members_of(a2b_base64(self.text))

    def flat(self, limit: float = math.inf) -> Flat:
        with _well_packed():
            tree = _decoded(a2b_base64(self.text), "vars")
            if limit == math.inf and _names_may_clash(tree):
                return _flat_members(self.members())
            return flatten(tree if limit == math.inf else dict(sorted(dict.items(tree))), limit)

    def unlike(self, other: "PackedVars") -> tuple[Flat, Flat]:
        """Both sides flat, less the top-level variables that are plainly the same in both."""
        ours, theirs = self.members(), other.members()
        with _well_packed():
            for name in [name for name in ours if name in theirs]:
                one, other = ours[name], theirs[name]
                if one == other or _sorted(name, one) == _sorted(name, other):
                    del ours[name], theirs[name]
            return _flat_members(ours), _flat_members(theirs)


def flat_member(name: str, packed: Raw) -> Flat:
    with _well_packed():
        return flatten({name: _decoded(packed, f"vars.{name}")})


def _sorted(name: str, packed: Raw) -> bytes:
    """The same for values that differ only in the order of keys or the width of numbers."""
    return _encode_sorted(_decoded(packed, f"vars.{name}", msgpack.decode))


def _names_may_clash(tree: dict[str, Any]) -> bool:
    """Whether a variable is named like a part of another, as `hero.x` beside a map `hero`."""
    names = "".join(dict.keys(tree))
    if "." not in names and "[" not in names:
        return False
    owners = [name for name, value in tree.items() if type(value) in (dict, list, array, bytes)]
    starts = tuple(owner + sign for owner in owners for sign in ".[")
    return any(name.startswith(starts) for name in tree)


def _flat_members(members: dict[str, Raw]) -> Flat:
    flat: Flat = {}
    for name, packed in members.items():
        part = flat_member(name, packed)
        if clashes := flat.keys() & part.keys():
            raise ValueError(f"{min(clashes)!r} names two values")
        flat |= part
    return flat


class _Dropped(dict[str, Value]):
    def __reduce__(self) -> str:
        return "DROPPED"


DROPPED: Mapping[str, Value] = _Dropped()
"""The `vars` of a step that has been compared, and is no longer kept."""


def flat_vars(variables: Mapping[str, Value]) -> Flat:
    return variables.flat() if isinstance(variables, PackedVars) else dict(variables)


def marks_of(step: Step) -> Sequence[PackedMark]:
    """The marks made on the way to this step, if it was played with `Mode.marks`."""
    return step.vars.marks if isinstance(step.vars, PackedVars) else ()


def packed_size(steps: Iterable[Step]) -> int:
    packed = (step.vars for step in steps if type(step.vars) is PackedVars)
    return sum(len(each.text) + MARK_BYTES * len(each.marks) for each in packed)


def plain_steps(steps: Sequence[Step]) -> list[Step]:
    """With dictionaries for `vars`, as reports and users' rules need."""
    return [
        step
        if type(step.vars) is dict
        else Step(step.at, flat_vars(step.vars), step.offered, step.output)
        for step in steps
    ]


def plain_result(result: Result) -> Result:
    if type(result.steps[-1].vars) is dict and type(result.steps[0].vars) is dict:
        return result
    return msgspec.structs.replace(result, steps=plain_steps(result.steps))


def without_vars(step: Step) -> Step:
    return Step(step.at, DROPPED, step.offered)
