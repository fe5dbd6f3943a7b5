"""When two logs' values are the same, although they are spelled differently."""

import re
from dataclasses import dataclass
from typing import Any

from ..comparison.equality import Equality, normal_number
from ..model import Step
from ..state import Number, kind_of, spell, spelled_number
from .values import DECIMAL_COMMA, FLOAT, is_hex, read_cell, read_decimal

# As Rust prints a large float.
SHORT_EXPONENT = re.compile("[1-9]e[1-9][0-9]{0,2}")


@dataclass(frozen=True)
class LogEquality(Equality):
    """The policy for logs: 1 is 1.0, since many loggers print them alike.

    Maps of different sizes count as the same. Their size says less than the member that one side
    lacks, which may even be ignored.
    """

    integer_may_be_float = True

    typed: bool
    """Whether both sides tell numbers from text. If not, a text is the value that it spells."""

    def same(self, one: Any, other: Any) -> bool:
        if normal_number(one) == normal_number(other) or kind_of(one) == kind_of(other) == "map":
            return True
        if self.typed:
            return False
        one, other = _as_cell(one), _as_cell(other)
        return bool(normal_number(_beside(one, other)) == normal_number(_beside(other, one)))

    def plainly_same(self, one: Step, other: Step) -> bool:
        ours, theirs = one.state.flat(), other.state.flat()
        for name, value in ours.items():
            if value != (their_value := theirs.get(name)) and not self.same(value, their_value):
                return False
        return len(ours) == len(theirs)

    def number(self, value: Any) -> Number | None:
        """Also read the numbers that are kept as texts: hex, long decimals and decimal commas."""
        if kind_of(value) != "text":
            return spelled_number(value)
        if is_hex(value):
            return int(value, 16)
        if not self.typed and DECIMAL_COMMA.fullmatch(value):
            return float(value.replace(",", "."))
        is_long = "." in value and FLOAT.fullmatch(value) and read_decimal(value) == value
        return float(value) if is_long else None


def _as_cell(value: Any) -> Any:
    if value in (spell(None), "null"):
        return ""
    return read_cell(value)


def _beside(value: Any, other: Any) -> Any:
    """Read a text that may or may not be a number as one, if the other side shows that it is."""
    if kind_of(value) != "text":
        return value
    if DECIMAL_COMMA.fullmatch(value) and spelled_number(other) is not None:
        return read_cell(value.replace(",", "."))
    if SHORT_EXPONENT.fullmatch(value) and kind_of(other) == "float":
        return spell(float(value))
    return value
