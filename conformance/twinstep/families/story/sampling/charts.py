"""A sample's charts, drawn as SVG by leather."""

from collections import Counter
from math import ceil, log10
from typing import Any
from xml.etree import ElementTree

import leather  # type: ignore[import-untyped]
from markupsafe import Markup

from ....text import printable
from .figures import Sample, SampleRow

COLOURS = ("#7c8aa0", "#3b82f6", "#d97706", "#059669", "#a855f7", "#0891b2", "#a16207")
BAR, UNFINISHED, TARGET = "#3b74d1", "#d6284b", "currentColor"
MAX_BARS = 12
MAX_COLUMNS = 24
MAX_LABEL = 22


def coverage_curve(sample: Sample) -> Markup:
    """A line for each strategy's longest row, of which its shorter rows are the beginning."""
    longest = {row.strategy: row for row in sorted(sample.rows, key=lambda row: row.n)}
    decades = max(1, ceil(log10(max(row.n for row in sample.rows))))
    chart = leather.Chart()
    for number, row in enumerate(longest.values()):
        name, colour = _label(row.strategy), COLOURS[number % len(COLOURS)]
        points = _staircase(row, len(sample.edges))
        if row.n == 1:
            chart.add_dots(points[-1:], name=name, fill_color=colour, radius=5)
        else:
            chart.add_line(points, name=name, stroke_color=colour, width=2.5)
    if (target := sample.target_permille) is not None:
        line = [(0, target), (decades, target)]
        chart.add_line(line, name="target", stroke_color=TARGET, width=1, stroke_dasharray="6 4")
    chart.set_x_scale(leather.Linear(0, decades))
    chart.set_y_scale(leather.Linear(0, 1000))
    chart.add_x_axis(range(decades + 1), lambda power, *_: f"{10**power:,}", "paths")
    chart.add_y_axis(range(0, 1001, 250), lambda permille, *_: str(permille), "edges, per mille")
    return _svg(chart, 520, 330, "Edge coverage against the number of paths")


def _staircase(row: SampleRow, edges: int) -> list[tuple[float, int]]:
    points: list[tuple[float, int]] = []
    permille = 0 if edges else 1000
    for paths, walked in row.curve:
        if points:
            points.append((log10(paths), permille))
        permille = walked * 1000 // edges
        points.append((log10(paths), permille))
    return [*(points or [(0, permille)]), (log10(row.n), permille)]


def endings_chart(row: SampleRow) -> Markup:
    ranked = Counter(row.by_ending).most_common()
    bars = [(_label(ending), paths, BAR) for ending, paths in ranked[:MAX_BARS]]
    rest = ranked[MAX_BARS:]
    others = [
        (f"({len(rest):,} more)", sum(paths for _, paths in rest), BAR),
        ("(dead end)", sum(row.by_dead_end.values()), UNFINISHED),
        ("(step cap)", row.capped, UNFINISHED),
    ]
    bars += [bar for bar in others if bar[1]]
    chart = leather.Chart()
    # Bars are keyed by number, as two labels can be the same once they are cut short.
    chart.add_bars(
        [(paths, str(number)) for number, (_, paths, _) in enumerate(bars)],
        fill_color=lambda datum: bars[int(datum.y)][2],
    )
    chart.add_y_axis(tick_formatter=lambda key, *_: f"{bars[int(key)][0]}: {bars[int(key)][1]:,}")
    scale, axis = _count_axis(max(paths for _, paths, _ in bars))
    chart.set_x_scale(scale)
    chart.set_x_axis(axis)
    return _svg(chart, 480, max(130, 96 + 18 * len(bars)), "Paths by ending")


def lengths_chart(row: SampleRow) -> Markup:
    width = (row.len_hi - row.len_lo) // MAX_COLUMNS + 1
    columns = dict.fromkeys(range(row.len_lo, row.len_hi + 1, width), 0)
    for length, paths in row.by_length:
        columns[length - (length - row.len_lo) % width] += paths
    chart = leather.Chart()
    chart.add_columns([(str(low), paths) for low, paths in columns.items()], fill_color=BAR)
    ticks = [str(low) for low in columns][:: ceil(len(columns) / 8)]
    chart.add_x_axis(ticks, name="choices" if width == 1 else f"choices, {width:,} to a column")
    scale, axis = _count_axis(max(columns.values()))
    chart.set_y_scale(scale)
    chart.set_y_axis(axis)
    return _svg(chart, 480, 200, "Paths by length")


def _count_axis(most: int) -> tuple[Any, Any]:
    """leather's own ticks can be fractions, which a count of paths never is."""
    step = next(
        size
        for power in range(10)
        for size in (m * 10**power for m in (1, 2, 5))
        if size * 4 >= most
    )
    top = ceil(most / step) * step
    return leather.Linear(0, top), leather.Axis(
        range(0, top + 1, step), lambda n, *_: f"{n:,}", "paths"
    )


def _label(text: str) -> str:
    text = printable(text)
    return text if len(text) <= MAX_LABEL else f"{text[: MAX_LABEL - 1]}…"


def _svg(chart: Any, width: int, height: int, description: str) -> Markup:
    """ElementTree escapes the labels, so the result is safe to put in the page as it is."""
    attributes = {"viewBox": f"0 0 {width} {height}", "role": "img", "aria-label": description}
    svg = ElementTree.Element("svg", {"class": "chart", **attributes})
    drawn = chart.to_svg_group(width, height)
    # leather wraps the legend at the chart's full width and then indents it, off the edge.
    drawn.find("g/g").set("transform", f"translate({-width * leather.theme.margin / 2} 0)")
    svg.append(drawn)
    return Markup(ElementTree.tostring(svg, encoding="unicode"))
