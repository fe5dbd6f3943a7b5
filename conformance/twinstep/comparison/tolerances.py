"""Explicit rules that loosen a comparison. There are no implicit ones."""

import re
import struct
from dataclasses import dataclass
from functools import cache

FLOAT = re.compile("f64:([0-9a-f]{16})")


@dataclass(frozen=True)
class Tolerances:
    """Patterns of fields, in which `*` stands for any text. A variable's `vars.` is optional."""

    ignore: tuple[str, ...] = ()
    float32: tuple[str, ...] = ()

    def describe(self) -> list[str]:
        return [
            *(f"{pattern} is ignored" for pattern in self.ignore),
            *(f"{pattern} is compared as a 32-bit float" for pattern in self.float32),
        ]

    def options(self) -> list[str]:
        return [
            *(f"--ignore={pattern}" for pattern in self.ignore),
            *(f"--float32={pattern}" for pattern in self.float32),
        ]

    def allow(self, field: str, expected: object, actual: object) -> bool:
        names = (field, field.removeprefix("vars."))
        if any(matches(self.ignore, name) for name in names):
            return True
        both_whole = isinstance(expected, int) and isinstance(actual, int)
        if both_whole or not any(matches(self.float32, name) for name in names):
            return False
        narrowed = _float32(expected)
        return narrowed is not None and narrowed == _float32(actual)


EXACT = Tolerances()


@cache
def matches(patterns: tuple[str, ...], name: str) -> bool:
    # Not fnmatch, which would read the brackets of `bag[0]` as a set of characters.
    return any(re.fullmatch(re.escape(p).replace(r"\*", ".*"), name, re.DOTALL) for p in patterns)


def spelled_float(value: object) -> float | None:
    """The number behind a kit's spelling of a float."""
    spelled = FLOAT.fullmatch(value) if isinstance(value, str) else None
    return float(struct.unpack(">d", bytes.fromhex(spelled[1]))[0]) if spelled else None


def _float32(value: object) -> bytes | None:
    number = float(value) if isinstance(value, int) else spelled_float(value)
    if number is None:
        return None
    try:
        return struct.pack(">f", number)
    except OverflowError:
        return struct.pack(">f", number * float("inf"))
