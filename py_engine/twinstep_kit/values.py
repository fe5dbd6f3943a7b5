"""Flatten a game's variables into values that JSON cannot alter."""

import math
import re
import struct
from collections.abc import Mapping
from decimal import Decimal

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
            if isinstance(value, list | tuple | Mapping):
                _refuse_lookalikes(name, variables)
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


def _refuse_lookalikes(container: str, variables: Mapping[str, object]) -> None:
    prefixes = (container + ".", container + "[")
    for name in variables:
        if isinstance(name, str) and name.startswith(prefixes):
            raise ValueError(f"the variable {name!r} looks like a part of {container!r}; rename it")


def _spell(name: str, value: object, flat: Flat, ancestors: tuple[int, ...]) -> None:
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
    elif id(value) in ancestors:
        raise ValueError(f"the variable {name!r} contains itself")
    elif isinstance(value, list | tuple):
        flat[name] = f"list:{len(value)}"
        for index, element in enumerate(value):
            _spell(f"{name}[{index}]", element, flat, (*ancestors, id(value)))
    elif isinstance(value, Mapping):
        flat[name] = f"map:{len(value)}"
        for key, element in value.items():
            escaped = KEY_PUNCTUATION.sub(r"\\\g<0>", text(key, f"a key of the variable {name!r}"))
            _spell(f"{name}.{escaped}", element, flat, (*ancestors, id(value)))
    else:
        raise TypeError(
            f"the variable {name!r} is {kind_of(value)}; report it as a number, string,"
            " boolean, None, list or dictionary"
        )
