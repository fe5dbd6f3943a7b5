"""Flatten a game's variables into values that JSON cannot alter."""

import math
import re
import struct
from collections.abc import Mapping

MAX_SAFE_INTEGER = 2**53 - 1
TAGS = ("int:", "f64:", "bool:", "null:", "list:", "map:", "str:")
SURROGATE = re.compile("[\ud800-\udfff]")
KEY_PUNCTUATION = re.compile(r"[.[\\]")

Flat = dict[str, int | str]


def flatten(variables: Mapping[str, object]) -> Flat:
    flat: Flat = {}
    for name, value in variables.items():
        if type(value) is int and abs(value) <= MAX_SAFE_INTEGER:
            flat[_key(name, "vars")] = value
        else:
            _spell(_key(name, "vars"), value, flat)
            if isinstance(value, list | tuple | Mapping):
                _refuse_lookalikes(name, variables)
    return flat


def _refuse_lookalikes(container: str, variables: Mapping[str, object]) -> None:
    for name in variables:
        if _key(name, "vars").startswith((container + ".", container + "[")):
            raise ValueError(f"the variable {name!r} looks like a part of {container!r}; rename it")


def _key(key: object, owner: str) -> str:
    if not isinstance(key, str):
        raise TypeError(f"{owner!r} has the key {key!r}, but keys must be strings")
    return key


def _spell(name: str, value: object, flat: Flat) -> None:
    if value is None:
        flat[name] = "null:"
    elif isinstance(value, bool):
        flat[name] = "bool:true" if value else "bool:false"
    elif isinstance(value, int):
        flat[name] = int(value) if abs(value) <= MAX_SAFE_INTEGER else f"int:{value:d}"
    elif isinstance(value, float):
        bits = "7ff8000000000000" if math.isnan(value) else struct.pack(">d", value).hex()
        flat[name] = "f64:" + bits
    elif isinstance(value, str):
        if SURROGATE.search(value):
            raise ValueError(f"the variable {name!r} holds an unpaired surrogate")
        flat[name] = "str:" + value if value.startswith(TAGS) else value
    elif isinstance(value, list | tuple):
        flat[name] = f"list:{len(value)}"
        for index, element in enumerate(value):
            _spell(f"{name}[{index}]", element, flat)
    elif isinstance(value, Mapping):
        flat[name] = f"map:{len(value)}"
        for key, element in value.items():
            escaped = KEY_PUNCTUATION.sub(r"\\\g<0>", _key(key, name))
            _spell(f"{name}.{escaped}", element, flat)
    else:
        raise TypeError(
            f"the variable {name!r} is a {type(value).__name__}; report it as a number, string,"
            " boolean, None, list or dictionary"
        )
