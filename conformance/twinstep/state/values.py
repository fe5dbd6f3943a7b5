"""How values are spelled in a flat state. `spec/values.md` has the table."""

import math
import re
import struct
from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal

from msgspec import Meta

from .paths import FieldPath, Segment, escaped

MAX_SAFE_INTEGER = 2**53 - 1

Value = Annotated[int, Meta(ge=-MAX_SAFE_INTEGER, le=MAX_SAFE_INTEGER)] | str
Flat = dict[str, Value]
Number = int | float
ValueKind = Literal["integer", "float", "boolean", "null", "list", "map", "text"]

_KINDS: dict[str, ValueKind] = {
    "int:": "integer",
    "f64:": "float",
    "bool:": "boolean",
    "null:": "null",
    "list:": "list",
    "map:": "map",
    "str:": "text",
}
_TAGS = tuple(_KINDS)
_FLOAT = re.compile("f64:([0-9a-f]{16})")
# Longer integers are slow to read, and far beyond any float.
_WIDE_INTEGER = re.compile("int:(-?[0-9]{1,10000})")
_CONTAINER = re.compile("(?:list|map):([0-9]{1,18})")
_HEX = re.compile(r"\s*(-?)(?:0[xX]|\$)?([0-9a-fA-F]+)\s*")
_DOUBLE = struct.Struct(">d")
_float_bits = _DOUBLE.pack


def flatten(tree: Mapping[str, Any], limit: float = math.inf) -> Flat:
    """Spell each value, and give each element of a list or map a name of its own.

    Lists and maps stop once there are `limit` names.
    """
    flat: Flat = {}
    for name, value in tree.items():
        if type(value) is int and -MAX_SAFE_INTEGER <= value <= MAX_SAFE_INTEGER:
            flat[name] = value
        else:
            _spell(name, value, flat, limit)
    return flat


def spell(value: Any) -> Value:
    """Spell one value. A list or map is spelled by its size alone."""
    flat: Flat = {}
    _spell("", value, flat, 1)
    return flat[""]


def _spell(name: str, value: Any, flat: Flat, limit: float) -> None:
    kind = type(value)
    if kind is float:
        flat[name] = "f64:" + (_float_bits(value).hex() if value == value else "7ff8000000000000")
    elif kind is int:
        # Decimal, because int refuses to print more than 4,300 digits.
        flat[name] = value if abs(value) <= MAX_SAFE_INTEGER else f"int:{Decimal(value)}"
    elif kind is str:
        flat[name] = "str:" + value if value.startswith(_TAGS) else value
    elif kind is dict:
        flat[name] = f"map:{len(value)}"
        for key in sorted(value) if len(flat) < limit < math.inf else value:
            if len(flat) >= limit:
                return
            _spell(f"{name}.{escaped(key)}", value[key], flat, limit)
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
    """Rebuild the value that `flatten` spelled under this name."""
    members: defaultdict[str, list[Segment]] = defaultdict(list)
    for each in sorted(flat):
        if (last := FieldPath(each).last()) and not last.is_index:
            members[last.parent].append(last)

    def rebuilt(path: FieldPath) -> Any:
        value = flat[path.name]
        match kind_of(value):
            case "list":
                return [rebuilt(path.element(index)) for index in range(size_of(value))]
            case "map":
                return {each.key: rebuilt(FieldPath(each.name)) for each in members[path.name]}
            case "integer":
                return int(Decimal(untagged(value)))
            case "float":
                return spelled_float(value)
            case "boolean":
                return spelled_boolean(value)
        return spelled_text(value)

    return rebuilt(FieldPath(name))


def kind_of(value: object) -> ValueKind | None:
    """Give the kind of a spelled value, or None for anything else, such as a missing field."""
    if not isinstance(value, str):
        return "integer" if type(value) is int else None
    return _KINDS.get(value[: value.find(":") + 1], "text")


def untagged(value: Value) -> str:
    """Give the text of a spelled value after its tag, if it has one."""
    text = str(value)
    return text.partition(":")[2] if text.startswith(_TAGS) else text


def is_container(value: object) -> bool:
    return kind_of(value) in ("list", "map")


def size_of(value: object) -> int:
    """Count the entries of a spelled list or map. Any other value has none."""
    container = _CONTAINER.fullmatch(value) if isinstance(value, str) else None
    return int(container[1]) if container else 0


def spelled_float(value: object) -> float | None:
    spelled = _FLOAT.fullmatch(value) if isinstance(value, str) else None
    return _DOUBLE.unpack(bytes.fromhex(spelled[1]))[0] if spelled else None


def spelled_number(value: object) -> Number | None:
    """Give the number behind an integer, a wide integer or a float."""
    if not isinstance(value, str):
        return value if type(value) is int else None
    if (number := spelled_float(value)) is not None:
        return number
    wide = _WIDE_INTEGER.fullmatch(value)
    return int(Decimal(wide[1])) if wide else None  # int() refuses more than 4,300 digits.


def spelled_boolean(value: object) -> bool | None:
    return value == "bool:true" if value in ("bool:true", "bool:false") else None


def spelled_text(value: object) -> str | None:
    return untagged(value) if isinstance(value, str) and kind_of(value) == "text" else None


def hex_number(text: str) -> int | None:
    """Read hexadecimal digits in either case, with or without `0x` or `$` before them."""
    digits = _HEX.fullmatch(text)
    return int(digits[1] + digits[2], 16) if digits else None
