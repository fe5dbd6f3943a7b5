"""The picture of a divergence over time: a row of bars for each group of fields."""

from dataclasses import dataclass
from math import log10

from ...model.divergence import GroupHistory, LaterDifferences, TimelineRow
from ...text import counted
from ..explanation import at_most, lasting_first

HEIGHT, LOWEST, HEALED = 28, 5, 3
SHADES = 3


@dataclass(frozen=True)
class Bar:
    column: int
    height: int
    style: str


@dataclass(frozen=True)
class Row:
    course: GroupHistory
    bars: list[Bar]
    words: str
    """What the bars show."""


@dataclass(frozen=True)
class Picture:
    rows: list[Row]
    """The groups that last come first."""
    columns: int
    ticks: list[int]
    """Evenly spaced steps, from the first to the last."""
    distances: tuple[float, float] | None
    """What the lowest and the highest bar stand for. Between them the scale is logarithmic."""


def picture_of(aftermath: LaterDifferences) -> Picture:
    timeline = aftermath.timeline
    groups = sorted(
        zip(aftermath.groups, timeline.rows, strict=True), key=lambda g: lasting_first(g[0])
    )
    columns = (timeline.last_step - timeline.first_step) // timeline.steps_per_column + 1

    def low_columns(history: GroupHistory) -> int:
        """Beside a difference that lasts, those that heal are drawn low, however large they are."""
        if history.heals:
            return 0 if groups[0][0].heals else columns
        since = history.latest().step - timeline.first_step
        return since // timeline.steps_per_column if history.began_with_blips() else 0

    largest = (size for history, row in groups for size in row.largest[low_columns(history) :])
    sizes = [_rounded(size) for size in largest if size and size < float("inf")]
    distances = (min(sizes), max(sizes)) if sizes else None
    rows = [
        Row(
            history,
            _bars(row, history, distances, low_columns(history)),
            _words(history),
        )
        for history, row in groups
    ]
    first, span = timeline.first_step, timeline.last_step - timeline.first_step
    parts = 4 if span >= 40 else 2 if span % 2 == 0 else 1
    ticks = sorted({first + round(span * part / parts) for part in range(parts + 1)})
    return Picture(rows, columns, ticks, distances)


def _rounded(size: float) -> float:
    """Keep the digits that the caption shows, or noise in the last bits would fill the scale."""
    return float(f"{size:.3g}")


def _bars(
    row: TimelineRow, course: GroupHistory, scale: tuple[float, float] | None, low_columns: int
) -> list[Bar]:
    bars = []
    for column, (fields, size) in enumerate(zip(row.fields, row.largest, strict=True)):
        if fields and column < low_columns:
            bars.append(Bar(column, HEALED, "heals"))
        elif fields and size and scale:
            low, high, here = map(log10, (*scale, min(_rounded(size), scale[1])))
            share = (here - low) / (high - low) if high > low else 1
            shade = -(-SHADES * fields // max(fields, course.most_fields))
            bars.append(Bar(column, round(LOWEST + share * (HEIGHT - LOWEST)), f"share{shade}"))
        elif fields:
            bars.append(Bar(column, HEIGHT // 2, "unmeasured"))
    return bars


def _words(course: GroupHistory) -> str:
    first, last = course.first_step, course.last_step
    if course.stretches > 1:
        when = f"in {course.stretches:,} separate stretches, the first at step {first:,}"
        since = f"from step {course.latest().step:,} on"
        parts = [f"{when}, the last {f'ending at step {last:,}' if course.heals else since}"]
    elif course.heals:
        when = f"at step {first:,}" if first == last else f"from step {first:,} to {last:,}"
        parts = [f"{when}, then equal again"]
    else:
        parts = [f"from step {first:,} on"]
    if course.first.field != course.group:
        parts.append(f"first in {course.first.field}")
    if course.most_fields > 1:
        parts.append(f"up to {counted(course.most_fields, 'field')}")
    if course.largest:
        parts.append(
            f"at most {at_most(course.largest)} apart, at step {course.largest_step or first:,}"
        )
    return "; ".join(parts)
