"""When two logs' values are the same, although they are spelled differently."""

from dataclasses import dataclass
from typing import Any

from ..comparison.equality import Equality, normal_number
from ..model import Step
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
        if normal_number(one) == normal_number(other) or kind_of(one) == kind_of(other) == "map":
            return True
        return not self.typed and normal_number(_as_cell(one)) == normal_number(_as_cell(other))

    def plainly_same(self, one: Step, other: Step) -> bool:
        ours, theirs = one.state.flat(), other.state.flat()
        for name, value in ours.items():
            if value != (their_value := theirs.get(name)) and not self.same(value, their_value):
                return False
        return len(ours) == len(theirs)


def _as_cell(value: Any) -> Any:
    if value in (spell(None), "null"):
        return ""
    read = cell_value(value) if isinstance(value, str) else value
    return value if read is None or isinstance(read, str) else spell(read)
