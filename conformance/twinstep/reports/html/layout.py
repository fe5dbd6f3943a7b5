"""Where a graph's nodes and edges go. fast-sugiyama places them in ranks, from the top down."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from fast_sugiyama import from_edges

from .graphs import Graph

Point = tuple[int, int]
Place = tuple[float, float]
Link = tuple[int, int]

# Steering edges round nodes costs a hidden node for each rank crossed: too many in a large graph.
MAX_ROUTED_EDGES = 300
MAX_LABEL = 20
CHARACTER_WIDTH = 7.3
HALF_HEIGHT = 12
RANK_GAP = 58
NODE_GAP = 26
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
    points, bends = _place(len(labels), downward, max(widths) + NODE_GAP, routed)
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
    width = max(x for x, _ in points.values()) + max(widths) // 2 + MARGIN
    return Drawing(
        graph, (width, max(y for _, y in points.values()) + MARGIN), boxes, links, paths, not routed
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


def _packed(placed: dict[int, Place], spacing: int) -> dict[int, Place]:
    """Each rank in the library's order, without the gaps that spread a large graph too thin."""
    ranks: defaultdict[float, list[int]] = defaultdict(list)
    for node in sorted(placed, key=placed.__getitem__):
        ranks[placed[node][1]].append(node)
    return {
        node: ((index - len(rank) / 2) * spacing, y)
        for y, rank in ranks.items()
        for index, node in enumerate(rank)
    }


def _place(
    count: int, downward: list[Link], spacing: int, routed: bool
) -> tuple[dict[int, Point], dict[Link, list[Point]]]:
    """The place of each node, hidden ones included, and the bends in each link."""
    # A hidden root joins the parts of the graph, which the library would lay on top of each other.
    root = count
    tops = sorted(set(range(count)) - {to for _, to in downward})
    [(positions, _, _, segments)] = from_edges(
        [*downward, *((root, top) for top in tops)],
        vertex_spacing=spacing,
        dummy_vertices=routed,
        dummy_size=0.1,
        ranking_type="minimize" if routed else "up",
        transpose=routed,
    )
    placed: dict[int, Place] = {int(node): place for node, place in positions if node != root}
    if not routed:
        placed = _packed(placed, spacing)
    left, top = min(x for x, _ in placed.values()), max(y for _, y in placed.values())
    width = max(x for x, _ in placed.values()) - left
    ranks = max(1, (top - min(y for _, y in placed.values())) / spacing)
    # Long edges need room to be told apart, the more so the wider the graph.
    gap = max(RANK_GAP if routed else 2 * RANK_GAP, width / 5 / ranks)
    points = {
        node: (round(x - left + spacing / 2 + MARGIN), round((top - y) / spacing * gap + MARGIN))
        for node, (x, y) in placed.items()
    }
    joined = [(int(at), int(to)) for at, to in segments or ()]
    after_hidden = {at: to for at, to in joined if at > root}
    bends = {}
    for at, to in joined:
        if at < root:
            through = []
            while to > root:
                through.append(points[to])
                to = after_hidden[to]
            bends[at, to] = through
    return points, bends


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
