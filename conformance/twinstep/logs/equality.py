"""When two logs' values are the same, although they are spelled differently."""

from dataclasses import dataclass
from typing import Any

from ..comparison.equality import Equality, normal_number
from ..state import kind_of, spell
from .cells import cell_value


@dataclass(frozen=True)
class LogEquality(Equality):
    """The policy for logs: 1 is 1.0, since many loggers print them alike.

    Maps of different sizes count as the same. Their size says less than the member that one side
    lacks, which may even be ignored.
    """

    typed: bool
    """Whether both sides tell numbers from text. If not, a text is the value that it spells."""

    def same(self, one: Any, other: Any) -> bool:
        if kind_of(one) == kind_of(other) == "map":
            return True
        if not self.typed:
            one, other = _as_cell(one), _as_cell(other)
        return bool(normal_number(one) == normal_number(other))


def _as_cell(value: Any) -> Any:
    if value in (spell(None), "null"):
        return ""
    read = cell_value(value) if isinstance(value, str) else value
    return value if read is None or isinstance(read, str) else spell(read)
