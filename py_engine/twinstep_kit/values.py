"""The values that a game may report. Each is carried whole, or refused with its name."""

import math
import re
import struct
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import lru_cache
from types import BuiltinFunctionType, MemberDescriptorType
from typing import Any

MAX_DEPTH = 200
SURROGATE = re.compile("[\ud800-\udfff]")
PLAIN_TYPES = frozenset({type(None), bool, int, float, str, list, tuple, dict})
ABSENT = object()


def text(value: object, what: str) -> str:
    """The value as a plain string that UTF-8 can hold."""
    if type(value) is str and value.isascii():
        return value
    if not isinstance(value, str):
        raise TypeError(f"{what} must be a string, not {kind_of(value)}")
    if SURROGATE.search(value):
        raise ValueError(f"{what} holds an unpaired surrogate")
    # Not str(value), which for a member of an enum may give its name.
    return str.__str__(value)


def kind_of(value: object) -> str:
    return f"a value of type {type(value).__name__}"


def converted(value: Any) -> Any:
    """The value as one of `PLAIN_TYPES`, or as a memoryview of numbers. Its parts stay as they are.

    Raises TypeError if that would leave a part out. The message follows the variable's name.
    """
    if type(value) in PLAIN_TYPES:
        return value
    if isinstance(value, Enum):
        return converted(value.value)
    if is_dataclass(value) and not isinstance(value, type):
        return _dataclass_members(value)
    plain = _contents(value)
    others = _attributes(value)
    if others and isinstance(plain, dict):
        others = _beside_the_entries(others, plain)
    if others:
        raise TypeError(
            f"is {kind_of(value)} with the attribute {min(others)!r}, which would not be"
            " compared; report its contents and its attributes as separate values"
        )
    return plain


def numbers_in(view: memoryview) -> Any:
    """A buffer's numbers, in lists as deep as it has dimensions."""
    numbers = [number for (number,) in struct.iter_unpack(view.format, view.tobytes())]
    return _nested(numbers, view.shape or ())


def refuse_lookalikes(variables: Mapping[str, object]) -> None:
    """Top-level names are not escaped, so `a.b` beside a map `a` could stand for two values."""
    for name in variables:
        for dot in re.finditer(r"[.[]", name) if "." in name or "[" in name else ():
            owner = name[: dot.start()]
            value = converted(variables.get(owner))
            if isinstance(value, list | tuple | dict) or (type(value) is memoryview and value.ndim):
                raise ValueError(f"the variable {name!r} looks like a part of {owner!r}; rename it")


def refuse_by_name(given: object, name: str = "", ancestors: tuple[int, ...] = ()) -> None:
    """Raise an error that names the first part of `vars` that cannot be reported, if any."""
    what = f"the variable {name!r}" if ancestors else "vars"
    try:
        value = converted(given)
    except TypeError as error:
        raise TypeError(f"{what} {error}") from None
    if isinstance(value, str):
        text(value, what)
    elif isinstance(value, list | tuple | dict):
        if id(given) in ancestors:
            raise ValueError(f"{what} contains itself")
        if len(ancestors) >= MAX_DEPTH:
            raise ValueError(f"{what} is nested more than {MAX_DEPTH} deep")
        if isinstance(value, dict):
            start = f"{name}." if ancestors else ""
            parts = [(start + text(key, f"a key of {what}"), part) for key, part in value.items()]
        else:
            parts = [(f"{name}[{index}]", part) for index, part in enumerate(value)]
        for part_name, part in parts:
            refuse_by_name(part, part_name, (*ancestors, id(given)))


def _contents(value: Any) -> Any:
    # The base class's methods, since a subclass's own may give something else.
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int.__int__(value)
    if isinstance(value, float):
        return float.__float__(value)
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, Mapping):
        entries = dict(value)
        if len(entries) < len(value):
            raise TypeError("has a key twice")
        return entries
    with suppress(TypeError, ValueError, struct.error):
        view = memoryview(value)
        # A ctypes union calls itself a byte, whatever its size, which unpacking then refuses.
        [number] = struct.unpack(view.format, bytes(view.itemsize))
        # NumPy shows a time as plain bytes, without its unit.
        is_time = getattr(getattr(value, "dtype", None), "kind", None) in ("m", "M")
        if isinstance(number, int | float) and not is_time:
            return view
    raise TypeError(
        f"is {kind_of(value)}; report it as a number, string, boolean, None, list, dictionary,"
        " dataclass, enum or array of numbers"
    )


def _dataclass_members(value: Any) -> dict[str, Any]:
    if base := _native_base(value.__class__):
        raise TypeError(
            f"is a dataclass that derives from {base}, whose contents would not be compared;"
            " report its contents and its fields as separate values"
        )
    return {field.name: getattr(value, field.name) for field in fields(value)} | _attributes(value)


def _attributes(value: Any) -> dict[str, Any]:
    """All that the instance holds in its `__dict__` and its slots."""
    held = dict(getattr(value, "__dict__", ()))
    held.pop("__orig_class__", None)  # `Bag[int]()` leaves its type there.
    for name in _slots(value.__class__):
        if (attribute := getattr(value, name, ABSENT)) is not ABSENT:
            held[name] = attribute
    return held


def _beside_the_entries(attributes: dict[str, Any], entries: dict[Any, Any]) -> dict[str, Any]:
    """A mapping's attributes, less those that only repeat one of its entries or store them all."""

    def stores_them(attribute: Any) -> bool:
        return (
            isinstance(attribute, dict)
            and len(attribute) == len(entries)
            and all(entries.get(key, ABSENT) is entry for key, entry in attribute.items())
        )

    return {
        name: attribute
        for name, attribute in attributes.items()
        if entries.get(name, ABSENT) is not attribute and not stores_them(attribute)
    }


@lru_cache(maxsize=1024)
def _slots(kind: type) -> list[str]:
    members = [m for base in kind.__mro__ if "__slots__" in vars(base) for m in vars(base).items()]
    return [name for name, member in members if isinstance(member, MemberDescriptorType)]


@lru_cache(maxsize=1024)
def _native_base(kind: type) -> str | None:
    """The name of a base class that keeps its state outside attributes, as `list` does."""
    for base in kind.__mro__[:-1]:
        if isinstance(vars(base).get("__new__"), BuiltinFunctionType):
            return base.__name__
    return None


def _nested(numbers: list[Any], shape: tuple[int, ...]) -> Any:
    if len(shape) < 2:
        return numbers if shape else numbers[0]
    size = math.prod(shape[1:])
    return [_nested(numbers[row * size : (row + 1) * size], shape[1:]) for row in range(shape[0])]
