"""Telling when a value such as 1,000 has agreed with 1 only by a guess at its comma."""

import re
from collections.abc import Collection, Iterator

from ..comparison.tolerances import Tolerances
from ..state import field_of, spelled_number
from ..text import quoted
from .fields import States
from .log import LogWarning
from .values import DECIMAL_COMMA

MAY_BE_THOUSANDS = re.compile(r"\s*[-+]?[1-9][0-9]{0,2},[0-9]{3}\s*")


class ThousandsWatch:
    """Doubts a log's commas, until one of them is shown to be a decimal comma."""

    def __init__(self, untyped: Collection[str], tolerances: Tolerances) -> None:
        self._tolerances = tolerances
        self._doubts: dict[str, LogWarning | None] = dict.fromkeys(untyped)
        """For each log whose commas are still in question, the first doubtful value."""

    def add(self, step: int, states: States) -> None:
        for log in self._doubts.keys() & states.keys():
            for name, text, number in _commas_beside_numbers(log, states):
                if not MAY_BE_THOUSANDS.fullmatch(text) or number % 1:
                    del self._doubts[log]
                    break
                # Beside a thousand it is a difference, which a finding explains.
                is_near = round(float(text.replace(",", "."))) == number
                if is_near and not self._tolerances.ignores(field_of(name)):
                    self._doubts[log] = self._doubts[log] or LogWarning(
                        "doubtful-comma",
                        log,
                        f"at step {step}, its {name} is {quoted(text)}, which equals the other"
                        " side's only if that is a decimal comma, and no other value shows that",
                        "save it with decimal points, and with no separator between thousands",
                    )

    def warnings(self) -> Iterator[LogWarning]:
        return filter(None, self._doubts.values())


def _commas_beside_numbers(log: str, states: States) -> Iterator[tuple[str, str, float]]:
    """Yield each name and text such as 1,5 of a log, with the number that another source has."""
    for name, value in states[log].items():
        if isinstance(value, str) and "," in value and DECIMAL_COMMA.fullmatch(value):
            for other in states.values():
                if (number := spelled_number(other.get(name))) is not None:
                    yield name, value, number
