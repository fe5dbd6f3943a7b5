"""Where a graph's nodes and edges go: in ranks from the top down, by Sugiyama's method.

The libraries for this are under the GPL, or need a compiler where glibc is older than 2.34.
"""

from collections import defaultdict
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import accumulate, pairwise
from statistics import fmean

from ...model.graph import Graph

Point = tuple[int, int]
Link = tuple[int, int]

# Steering edges round nodes costs a hidden node for each rank crossed: too many in a large graph.
MAX_ROUTED_EDGES = 300
MAX_LABEL = 20
CHARACTER_WIDTH = 7.3
HALF_HEIGHT = 12
RANK_GAP = 58
NODE_GAP = 40
EDGE_GAP = 28
SWEEPS = 4
MARGIN = 40


@dataclass(frozen=True)
class Box:
    label: str
    centre: Point
    half_width: int


@dataclass(frozen=True)
class Drawing:
    graph: Graph
    size: Point
    boxes: list[Box]
    links: list[Link]
    """The graph's edges, as indexes of boxes."""
    paths: list[str]
    large: bool


def draw(graph: Graph) -> Drawing:
    index = {node: number for number, node in enumerate(graph.nodes)}
    links = [(index[at], index[to]) for at, to in graph.edges]
    labels = [n if len(n) <= MAX_LABEL else f"{n[:9]}…{n[-10:]}" for n in graph.nodes]
    widths = [round(len(label) * CHARACTER_WIDTH) + 16 for label in labels]
    successors: list[list[int]] = [[] for _ in labels]
    for at, to in links:
        successors[at].append(to)
    routed = max(len(links), len(labels)) <= MAX_ROUTED_EDGES
    downward = _all_downward(successors) if routed else _between_ranks(successors)
    points, bends = _place(widths, downward, routed)
    boxes = [Box(label, points[n], widths[n] // 2) for n, label in enumerate(labels)]
    both_ways = set(links)
    paths = [
        _path(
            boxes[at],
            boxes[to],
            bends.get((at, to)) or bends.get((to, at), [])[::-1],
            shift=6 * (1 if at < to else -1) * ((to, at) in both_ways),
        )
        for at, to in links
    ]
    width = max(x for x, _ in points) + max(widths) // 2 + MARGIN
    return Drawing(
        graph, (width, max(y for _, y in points) + MARGIN), boxes, links, paths, not routed
    )


def _all_downward(successors: list[list[int]]) -> list[Link]:
    """Every link, with those that close a loop reversed, so that the start stays on top."""
    finished: dict[int, int] = {}
    seen = set()
    stack = [(-1, iter(range(len(successors))))]
    while stack:
        following = next((node for node in stack[-1][1] if node not in seen), None)
        if following is None:
            finished[stack.pop()[0]] = len(finished)
        else:
            seen.add(following)
            stack.append((following, iter(successors[following])))
    links = ((at, to) for at, targets in enumerate(successors) for to in targets if at != to)
    return sorted({(a, b) if finished[a] > finished[b] else (b, a) for a, b in links})


def _between_ranks(successors: list[list[int]]) -> list[Link]:
    """The links between neighbouring ranks, where a node's rank is its distance from the start."""
    neighbours = [list(targets) for targets in successors]
    for at, targets in enumerate(successors):
        for to in targets:
            neighbours[to].append(at)
    ranks: dict[int, int] = {}
    for root in range(len(successors)):
        queue = [] if root in ranks else [root]
        ranks.setdefault(root, 0)
        # The second pass hangs each node that has no route from the start under one it leads to.
        for following in (successors, neighbours):
            for at in queue:
                for to in following[at]:
                    if to not in ranks:
                        ranks[to] = ranks[at] + 1
                        queue.append(to)
    links = ((at, to) for at, targets in enumerate(neighbours) for to in targets)
    return sorted({(at, to) for at, to in links if ranks[to] == ranks[at] + 1})


def _ranks(count: int, downward: list[Link]) -> list[int]:
    """Each node is one rank below the lowest of those that lead to it."""
    above: dict[int, list[int]] = {node: [] for node in range(count)}
    for at, to in downward:
        above[to].append(at)
    ranks = [0] * count
    for node in TopologicalSorter(above).static_order():
        ranks[node] = max((ranks[at] + 1 for at in above[node]), default=0)
    return ranks


def _spread(wanted: list[float], widths: list[int]) -> list[float]:
    """Places near the wanted ones, in their order, at which nothing overlaps."""
    offsets = [*accumulate(((a + b) / 2 for a, b in pairwise(widths)), initial=0.0)]
    slack = [x - offset for x, offset in zip(wanted, offsets, strict=True)]
    pushed_right, pushed_left = accumulate(slack, max), [*accumulate(slack[::-1], min)][::-1]
    return [o + (a + b) / 2 for o, a, b in zip(offsets, pushed_right, pushed_left, strict=True)]


def _across(ranks: list[int], segments: list[Link], widths: list[int], packed: bool) -> list[float]:
    """Sweep down and up, moving each node towards the mean of its neighbours in the rank before."""
    rows: list[list[int]] = [[] for _ in range(max(ranks) + 1)]
    for node, rank in enumerate(ranks):
        rows[rank].append(node)
    above: defaultdict[int, list[int]] = defaultdict(list)
    below: defaultdict[int, list[int]] = defaultdict(list)
    for at, to in segments:
        above[to].append(at)
        below[at].append(to)
    xs = [0.0] * len(ranks)
    for order, neighbours in [(rows, above), *[(rows[::-1], below), (rows, above)] * SWEEPS]:
        for row in order:
            wanted = {node: fmean([xs[n] for n in neighbours[node] or [node]]) for node in row}
            row.sort(key=wanted.__getitem__)
            # Gaps would spread a large graph too thin.
            near = [0.0 if packed else wanted[node] for node in row]
            for node, x in zip(row, _spread(near, [widths[node] for node in row]), strict=True):
                xs[node] = x
    return xs


def _place(
    widths: list[int], downward: list[Link], routed: bool
) -> tuple[list[Point], dict[Link, list[Point]]]:
    """The place of each node, hidden ones included, and the bends in each link."""
    ranks, hidden = _ranks(len(widths), downward), {}
    for at, to in downward:
        crossed = range(ranks[at] + 1, ranks[to])
        hidden[at, to] = range(len(ranks), len(ranks) + len(crossed))
        ranks += crossed
    segments = [pair for (at, to), way in hidden.items() for pair in pairwise([at, *way, to])]
    room = [width + NODE_GAP for width in widths] + [EDGE_GAP] * (len(ranks) - len(widths))
    xs = _across(ranks, segments, room, packed=not routed)
    left = min(xs) - max(room) / 2 - MARGIN
    # Long edges need room to be told apart, the more so the wider the graph.
    gap = max(RANK_GAP if routed else 2 * RANK_GAP, (max(xs) - min(xs)) / 5 / max(1, *ranks))
    points = [(round(x - left), round(r * gap + MARGIN)) for x, r in zip(xs, ranks, strict=True)]
    return points, {link: [points[node] for node in way] for link, way in hidden.items()}


def _path(start: Box, end: Box, bends: list[Point], shift: int) -> str:
    """An SVG path. `shift` keeps apart the two edges between nodes that lead to each other."""
    (x0, y0), (x1, y1) = start.centre, end.centre
    if start is end:
        return f"M{x0 + start.half_width} {y0 - 6}c24 -14 24 26 0 12"
    if y0 == y1:
        rise = (HALF_HEIGHT + 28) * (1 if x0 < x1 else -1)
        edge = y0 + HALF_HEIGHT * (1 if x0 < x1 else -1)
        return f"M{x0} {edge}C{x0} {y0 + rise} {x1} {y0 + rise} {x1} {edge}"
    reach = HALF_HEIGHT if y0 < y1 else -HALF_HEIGHT
    route = [start.centre, *bends, end.centre]
    first = (_port(start, route[1][0]), y0 + reach)
    last = (_port(end, route[-2][0]), y1 - reach)
    # An edge passes straight through each rank, so that it bends only between rows of nodes.
    passes = [(x, y + side) for x, y in bends for side in (-reach, reach)]
    points = [(x + shift, y) for x, y in (first, *passes, last)]
    path = f"M{points[0][0]} {points[0][1]}"
    for (xa, ya), (xb, yb) in pairwise(points):
        middle = (ya + yb) // 2
        path += f"V{yb}" if xa == xb else f"C{xa} {middle} {xb} {middle} {xb} {yb}"
    return path


def _port(box: Box, towards: int) -> int:
    """Edges meet a box on the side that they come from, so that their arrows do not pile up."""
    room = max(0, box.half_width - 10)
    return box.centre[0] + max(-room, min(room, (towards - box.centre[0]) // 8))
