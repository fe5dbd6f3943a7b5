"""Writing a story as JSON text, in the spellings that `json.dumps` would settle."""

import json
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Verbatim:
    """JSON text that is written as it stands."""

    text: str


@dataclass(frozen=True)
class Draft:
    """A story, and how it is written."""

    document: dict[str, Any]
    escapes: str = "needed"
    """Which characters of strings are escaped: those `needed`, all `non-ascii` ones, or `all`."""
    space: str = ""
    """What stands on both sides of each comma and colon, and of the whole."""

    def text(self) -> str:
        return f"{self.space}{self._value(self.document)}{self.space}"

    def _value(self, value: Any) -> str:
        if isinstance(value, str):
            return self._string(value)
        if isinstance(value, Verbatim):
            return value.text
        comma, colon = (f"{self.space}{mark}{self.space}" for mark in ",:")
        if isinstance(value, list):
            return f"[{comma.join(map(self._value, value))}]"
        if isinstance(value, dict):
            members = (self._string(key) + colon + self._value(v) for key, v in value.items())
            return f"{{{comma.join(members)}}}"
        return json.dumps(value)

    def _string(self, text: str) -> str:
        if self.escapes == "all":
            units = text.encode("utf-16-be").hex(" ", 2).upper().split()
            return '"' + "".join(f"\\u{unit}" for unit in units) + '"'
        if self.escapes == "non-ascii":
            return json.dumps(text).replace("/", "\\/")
        return json.dumps(text, ensure_ascii=False)


def spell_number(value: int, spelling: str) -> int | bool | Verbatim:
    """The number in another spelling, or plain if the spelling cannot express it."""
    match spelling:
        case "boolean" if value in (0, 1):
            return bool(value)
        case "fraction":
            return Verbatim(f"{value}.0")
        case "exponent":
            digits = str(value).rstrip("0") or "0"
            return Verbatim(f"{digits}e{len(str(value)) - len(digits)}")
        case "scaled up" if value:
            return Verbatim(f"{value}00E-2")
        case "scaled down":
            return Verbatim(f"{'-' * (value < 0)}0.{abs(value)}e+{len(str(abs(value)))}")
        case "just over":
            return Verbatim(f"{value}.{'0' * 20}1" if value else "1e-999")
        case "just under" if value:
            return Verbatim(f"{'-' * (value < 0)}{abs(value) - 1}.{'9' * 20}")
        case "just under" | "scaled up":
            return Verbatim("-0" if spelling == "scaled up" else "-0.0")
    return value
