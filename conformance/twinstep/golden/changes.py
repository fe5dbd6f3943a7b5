"""What re-recording changed, for a person to review."""

from ..comparison.differences import first_difference
from ..formats.golden import GoldenFile
from ..formats.golden_rows import Row, to_result
from ..text import clipped, quoted

EXAMPLES = 5


class RowChanges:
    def __init__(self, old: GoldenFile) -> None:
        self._old_rows = old.rows()
        self._total = old.header.rows
        self._changed = 0
        self._examples: list[str] = []

    def see(self, new: Row) -> None:
        difference = first_difference(to_result(next(self._old_rows)), to_result(new))
        if difference is None:
            return
        self._changed += 1
        if len(self._examples) < EXAMPLES:
            old, now = clipped(quoted(difference.expected)), clipped(quoted(difference.actual))
            place = f"row {new.i}, step {difference.step}, {difference.field}"
            self._examples.append(f"{place}: {old} is now {now}")

    def describe(self) -> list[str]:
        return [f"{self._changed:,} of {self._total:,} rows changed", *self._examples]
