"""A sample as tables and as CSV."""

import csv
import io
from collections import Counter

from ....model import Table
from ....text import clipped, counted, listed, printable, quoted
from .figures import Sample, SampleRow

COLUMNS = (
    "strategy",
    "n",
    "edges",
    "permille",
    "endings",
    "trails",
    "len_lo",
    "len_hi",
    "len_mean",
)
MAX_LISTED = 8
MAX_LENGTH_RANGES = 10
MAX_UNWALKED = 200


def render_csv(sample: Sample) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\r\n")
    writer.writerow(COLUMNS)
    for name, *figures in figures_table(sample).rows:
        writer.writerow([_inert(str(name)), *figures])
    return text.getvalue().encode()


def _inert(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def tables_of(sample: Sample) -> list[Table]:
    makers = (figures_table, _stops, _lengths, _unwalked_by_row, _unwalked_by_all)
    return [table for make in makers if (table := make(sample)).rows]


def figures_table(sample: Sample) -> Table:
    target = "none" if sample.target_permille is None else f"{sample.target_permille} permille"
    size = f"{counted(sample.nodes, 'node')}, {counted(len(sample.edges), 'edge')}"
    rows = [[getattr(row, column) for column in COLUMNS] for row in sample.rows]
    return Table(f"{sample.program}: {size}, coverage target {target}", list(COLUMNS), rows)


def _stops(sample: Sample) -> Table:
    rows: list[list[str | int]] = [
        [
            row.strategy,
            row.n,
            row.capped,
            sum(row.by_dead_end.values()),
            _tally(row.by_dead_end),
            _tally(row.by_ending),
        ]
        for row in sample.rows
    ]
    columns = ["strategy", "n", "step cap", "dead end", "dead ends at", "endings"]
    return Table("Where the paths stop", columns, rows)


def _tally(counts: dict[str, int]) -> str:
    names = (name if name.isidentifier() else quoted(name) for name in counts)
    items = (f"{clipped(name, 60)}: {n}" for name, n in zip(names, counts.values(), strict=True))
    return listed([*items], MAX_LISTED)


def _lengths(sample: Sample) -> Table:
    """Count every row's lengths in the same ranges, so that rows can be compared."""
    low, high = min(r.len_lo for r in sample.rows), max(r.len_hi for r in sample.rows)
    width = (high - low) // MAX_LENGTH_RANGES + 1
    starts = range(low, high + 1, width)

    def counts(row: SampleRow) -> list[int]:
        ranges: Counter[int] = Counter()
        for length, paths in row.by_length:
            ranges[length - (length - low) % width] += paths
        return [ranges[start] for start in starts]

    names = [str(start) if width == 1 else f"{start}-{start + width - 1}" for start in starts]
    rows: list[list[str | int]] = [[row.strategy, row.n, *counts(row)] for row in sample.rows]
    return Table("Paths by length", ["strategy", "n", *names], rows)


def _unwalked_by_row(sample: Sample) -> Table:
    rows: list[list[str | int]] = []
    for row in sample.rows:
        edges = [edge for edge, walks in zip(sample.edges, row.walks, strict=True) if not walks]
        rows.append([row.strategy, row.n, len(edges), listed([*map(">".join, edges)], MAX_LISTED)])
    return Table("Edges never walked", ["strategy", "n", "count", "node>goto"], rows)


def _unwalked_by_all(sample: Sample) -> Table:
    edges = [e for n, e in enumerate(sample.edges) if not any(r.walks[n] for r in sample.rows)]
    title = f"No row walked {counted(len(edges), 'edge')}"
    if len(edges) > MAX_UNWALKED:
        title += f"; here are {MAX_UNWALKED}, and --html lists all"
    rows: list[list[str | int]] = [[f"{at}>{to}"] for at, to in edges[:MAX_UNWALKED]]
    return Table(title, ["node>goto, in file order"], rows)
