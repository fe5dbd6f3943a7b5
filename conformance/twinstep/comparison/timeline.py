"""How each group of fields differs over a run, in memory that does not grow with the run."""

import math
from dataclasses import dataclass, field

from ..model.divergence import FieldValues, GroupHistory, Timeline, TimelineRow
from ..state import spelled_number
from .differences import Difference
from .groups import Groups

MAX_COLUMNS = 128
MAX_ROWS = 24
MAX_COUNTED_GROUPS = 10_000


@dataclass
class _Row:
    first: FieldValues
    first_step: int
    last_step: int = 0
    largest: float = 0
    largest_step: int | None = None
    columns: dict[int, tuple[int, float]] = field(default_factory=dict)
    """The most fields that differ, and the largest distance."""

    def widen(self, column: int, fields: int, distance: float) -> None:
        most, largest = self.columns.get(column, (0, 0))
        self.columns[column] = max(most, fields), max(largest, distance)


class TimelineBuilder:
    """Gathers a timeline step by step. Whenever the columns run out, each two become one."""

    def __init__(self) -> None:
        self.rows: dict[str, _Row] = {}
        self.left_out: set[str] = set()
        self._first: int | None = None
        self._last, self._width = 0, 1

    def add(self, number: int, groups: Groups) -> None:
        self._first, self._last = number if self._first is None else self._first, number
        while (column := (number - self._first) // self._width) >= MAX_COLUMNS:
            self._width *= 2
            for row in self.rows.values():
                narrow, row.columns = row.columns, {}
                for index, cell in narrow.items():
                    row.widen(index // 2, *cell)
        for group, fields in groups.items():
            if group not in self.rows and len(self.rows) >= MAX_ROWS:
                if len(self.left_out) < MAX_COUNTED_GROUPS:
                    self.left_out.add(group)
                continue
            row = self.rows.get(group) or self.rows.setdefault(
                group, _Row(fields[0].values(), number)
            )
            distance, row.last_step = max(map(_distance, fields)), number
            row.widen(column, len(fields), distance)
            if distance > row.largest:
                row.largest, row.largest_step = distance, number

    def histories(self) -> list[GroupHistory]:
        return [
            GroupHistory(
                group,
                row.first_step,
                row.last_step,
                heals=row.last_step < self._last,
                most_fields=max(fields for fields, _ in row.columns.values()),
                first=row.first,
                largest=row.largest or None,
                largest_step=row.largest_step,
            )
            for group, row in self.rows.items()
        ]

    def timeline(self) -> Timeline:
        first, rows = self._first or 0, []
        for group, row in self.rows.items():
            columns = range((self._last - first) // self._width + 1)
            cells = [row.columns.get(column, (0, 0)) for column in columns]
            rows.append(TimelineRow(group, [n for n, _ in cells], [d or None for _, d in cells]))
        return Timeline(first, self._last, self._width, rows)


def _distance(values: Difference) -> float:
    """How far apart two values are, or 0 unless both are finite numbers."""
    one, other = spelled_number(values.expected), spelled_number(values.actual)
    if one is None or other is None:
        return 0
    try:
        distance = float(abs(one - other))
    except OverflowError:
        return 0
    return distance if math.isfinite(distance) else 0
