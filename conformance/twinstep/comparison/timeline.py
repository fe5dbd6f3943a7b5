"""How each group of fields differs over a run, in memory that does not grow with the run."""

import math
from dataclasses import dataclass, field

from ..model.divergence import FieldValues, GroupHistory, Stretch, Timeline, TimelineRow
from ..state import spelled_number
from .differences import Difference
from .groups import Groups

MAX_COLUMNS = 128
MAX_ROWS = 24
# With more groups than this, those that have healed are forgotten.
MAX_KEPT_GROUPS = 10_000


@dataclass
class _Row:
    first: FieldValues
    first_step: int
    last_step: int
    stretches: int = 1
    last_stretch: Stretch | None = None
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
        self._forgotten = 0
        self._first: int | None = None
        self._last, self._width = 0, 1

    def add(self, number: int, groups: Groups) -> list[str]:
        """Add a step, and name the groups that start a stretch at it."""
        previous, parting = self._last, []
        self._first, self._last = number if self._first is None else self._first, number
        while (column := (number - self._first) // self._width) >= MAX_COLUMNS:
            self._width *= 2
            for row in self.rows.values():
                narrow, row.columns = row.columns, {}
                for index, cell in narrow.items():
                    row.widen(index // 2, *cell)
        for group, fields in groups.items():
            if group not in self.rows:
                self.rows[group] = _Row(fields[0].values(), number, number)
                parting.append(group)
            elif self.rows[group].last_step != previous:
                self.rows[group].stretches += 1
                self.rows[group].last_stretch = Stretch(number, fields[0].values())
                parting.append(group)
            row = self.rows[group]
            distance, row.last_step = max(map(_distance, fields)), number
            row.widen(column, len(fields), distance)
            if distance > row.largest:
                row.largest, row.largest_step = distance, number
        if len(self.rows) > MAX_KEPT_GROUPS:
            for group in [*self.rows][MAX_ROWS:]:
                if self.rows[group].last_step < number:
                    del self.rows[group]
                    self._forgotten += 1
        return parting

    @property
    def left_out(self) -> int:
        """How many groups the histories and the timeline have no room for."""
        return self._forgotten + max(0, len(self.rows) - MAX_ROWS)

    def histories(self) -> list[GroupHistory]:
        return [
            GroupHistory(
                group,
                row.first_step,
                row.last_step,
                heals=row.last_step < self._last,
                most_fields=max(fields for fields, _ in row.columns.values()),
                first=row.first,
                largest=_measured(row.largest),
                largest_step=row.largest_step if _measured(row.largest) else None,
                stretches=row.stretches,
                last_stretch=row.last_stretch,
            )
            for group, row in self._shown_rows().items()
        ]

    def timeline(self) -> Timeline:
        first, rows = self._first or 0, []
        for group, row in self._shown_rows().items():
            columns = range((self._last - first) // self._width + 1)
            cells = [row.columns.get(column, (0, 0)) for column in columns]
            rows.append(TimelineRow(group, [n for n, _ in cells], [_measured(d) for _, d in cells]))
        return Timeline(first, self._last, self._width, rows)

    def _shown_rows(self) -> dict[str, _Row]:
        """Choose the first group, then those that last, then the others, and keep their order."""

        def rank(group: str) -> float:
            row = self.rows[group]
            since = row.last_stretch.step if row.last_stretch else row.first_step
            return since if row.last_step == self._last else math.inf

        groups = [*self.rows]
        groups[1:] = sorted(groups[1:], key=rank)
        chosen = {*groups[:MAX_ROWS]}
        return {group: row for group, row in self.rows.items() if group in chosen}


def _measured(distance: float) -> float | None:
    return distance if 0 < distance < math.inf else None


def _distance(values: Difference) -> float:
    """Tell how far apart two values are.

    That is 0 if neither is a number or a side lacks the field. It is infinite between a number
    and what is no finite number, since no bound holds for those.
    """
    one, other = spelled_number(values.expected), spelled_number(values.actual)
    if None in (values.expected, values.actual) or (one is None and other is None):
        return 0
    if one is None or other is None:
        return math.inf
    try:
        distance = float(abs(one - other))
    except OverflowError:
        return math.inf
    return math.inf if math.isnan(distance) else distance
