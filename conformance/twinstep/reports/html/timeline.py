"""The picture of a divergence over time: a row of bars for each group of fields."""

from dataclasses import dataclass
from math import log10

from ...model.divergence import GroupHistory, LaterDifferences, TimelineRow
from ...text import counted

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
    groups = sorted(zip(aftermath.groups, timeline.rows, strict=True), key=lambda g: g[0].heals)
    # Beside a difference that lasts, those that heal are drawn low, however large they are.
    leading = {history.group for history, _ in groups if history.heals == groups[0][0].heals}
    largest = (size for row in timeline.rows if row.group in leading for size in row.largest)
    sizes = [size for size in largest if size and size < float("inf")]
    distances = (min(sizes), max(sizes)) if sizes else None
    rows = [
        Row(
            history,
            _bars(row, history, distances) if row.group in leading else _low_bars(row),
            _words(history),
        )
        for history, row in groups
    ]
    first, span = timeline.first_step, timeline.last_step - timeline.first_step
    parts = 4 if span >= 40 else 2 if span % 2 == 0 else 1
    ticks = sorted({first + round(span * part / parts) for part in range(parts + 1)})
    return Picture(rows, span // timeline.steps_per_column + 1, ticks, distances)


def _low_bars(row: TimelineRow) -> list[Bar]:
    return [Bar(column, HEALED, "heals") for column, fields in enumerate(row.fields) if fields]


def _bars(row: TimelineRow, course: GroupHistory, scale: tuple[float, float] | None) -> list[Bar]:
    bars = []
    for column, (fields, size) in enumerate(zip(row.fields, row.largest, strict=True)):
        if fields and size and scale:
            low, high, here = map(log10, (*scale, min(size, scale[1])))
            share = (here - low) / (high - low) if high > low else 1
            shade = -(-SHADES * fields // max(fields, course.most_fields))
            bars.append(Bar(column, round(LOWEST + share * (HEIGHT - LOWEST)), f"share{shade}"))
        elif fields:
            bars.append(Bar(column, HEIGHT // 2, "unmeasured"))
    return bars


def _words(course: GroupHistory) -> str:
    first, last = course.first_step, course.last_step
    parts = [f"from step {first:,} on"]
    if course.heals:
        when = f"at step {first:,}" if first == last else f"from step {first:,} to {last:,}"
        parts = [f"{when}, then equal again"]
    if course.first.field != course.group:
        parts.append(f"first in {course.first.field}")
    if course.stretches > 1:
        parts.append(f"in {course.stretches:,} separate stretches")
    if course.most_fields > 1:
        parts.append(f"up to {counted(course.most_fields, 'field')}")
    if course.largest:
        parts.append(
            f"at most {course.largest:.3g} apart, at step {course.largest_step or first:,}"
        )
    return "; ".join(parts)
