"""The values that a game may report, and how the `play` op spells them."""

import math
import re
import struct
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from decimal import Decimal
from enum import Enum
from typing import Any

MAX_SAFE_INTEGER = 2**53 - 1
TAGS = ("int:", "f64:", "bool:", "null:", "list:", "map:", "str:")
SURROGATE = re.compile("[\ud800-\udfff]")
KEY_PUNCTUATION = re.compile(r"[.[\\]")

Flat = dict[str, int | str]


def flatten(variables: Mapping[str, object]) -> Flat:
    """Spell each value, and give each element of a list or map a name of its own."""
    if not isinstance(variables, Mapping):
        raise TypeError(f"vars must be a dictionary, not {kind_of(variables)}")
    flat: Flat = {}
    for key, value in variables.items():
        name = text(key, "a key of vars")
        if type(value) is int and abs(value) <= MAX_SAFE_INTEGER:
            flat[name] = value
        else:
            _spell(name, value, flat, ())
    refuse_lookalikes(variables)
    return flat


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


def refuse_lookalikes(variables: Mapping[str, object]) -> None:
    """Top-level names are not escaped, so `a.b` beside a map `a` could stand for two values."""
    for name in variables:
        for dot in re.finditer(r"[.[]", name) if "." in name or "[" in name else ():
            owner = name[: dot.start()]
            if isinstance(converted(variables.get(owner)), list | tuple | Mapping):
                raise ValueError(f"the variable {name!r} looks like a part of {owner!r}; rename it")


def converted(value: Any) -> Any:
    """An enum's value, a dataclass's fields, or a buffer's numbers. Anything else as it is."""
    if isinstance(value, Enum):
        return converted(value.value)
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if value is None or isinstance(value, int | float | str | list | tuple | dict):
        return value
    try:
        view = memoryview(value)
        numbers = [number for (number,) in struct.iter_unpack(view.format, view.tobytes())]
    except (TypeError, ValueError, struct.error):
        return value
    if numbers and not isinstance(numbers[0], int | float):
        return value
    return _nested(numbers, view.shape or ())


def _nested(numbers: list[Any], shape: tuple[int, ...]) -> Any:
    if len(shape) < 2:
        return numbers if shape else numbers[0]
    size = math.prod(shape[1:])
    return [_nested(numbers[row * size : (row + 1) * size], shape[1:]) for row in range(shape[0])]


def _spell(name: str, given: object, flat: Flat, ancestors: tuple[int, ...]) -> None:
    value = converted(given)
    if value is None:
        flat[name] = "null:"
    elif isinstance(value, bool):
        flat[name] = "bool:true" if value else "bool:false"
    elif isinstance(value, int):
        # Decimal, because int refuses to print more than 4,300 digits.
        flat[name] = int(value) if abs(value) <= MAX_SAFE_INTEGER else f"int:{Decimal(value)}"
    elif isinstance(value, float):
        bits = "7ff8000000000000" if math.isnan(value) else struct.pack(">d", value).hex()
        flat[name] = "f64:" + bits
    elif isinstance(value, str):
        plain = text(value, f"the variable {name!r}")
        flat[name] = "str:" + plain if plain.startswith(TAGS) else plain
    elif id(given) in ancestors:
        raise ValueError(f"the variable {name!r} contains itself")
    elif isinstance(value, list | tuple):
        flat[name] = f"list:{len(value)}"
        for index, element in enumerate(value):
            _spell(f"{name}[{index}]", element, flat, (*ancestors, id(given)))
    elif isinstance(value, Mapping):
        flat[name] = f"map:{len(value)}"
        for key, element in value.items():
            escaped = KEY_PUNCTUATION.sub(r"\\\g<0>", text(key, f"a key of the variable {name!r}"))
            _spell(f"{name}.{escaped}", element, flat, (*ancestors, id(given)))
    else:
        raise TypeError(
            f"the variable {name!r} is {kind_of(value)}; report it as a number, string,"
            " boolean, None, list, dictionary, dataclass, enum or array of numbers"
        )
