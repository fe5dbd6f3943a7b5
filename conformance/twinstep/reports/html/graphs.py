"""The graphs that a report gives rise to, and how often each edge was walked."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from ...errors import JobError
from ...families.story import page as story_page
from ...model import Covered, Report
from ...model.graph import Edge, Graph
from ...text import counted

MAX_GRAPHS = 12
# Without the program's own graph, a tangle of more walked moves than this tells nothing.
MAX_MOVES = 600

Draw = Callable[[str, str, Counter[Edge]], Graph]
"""Makes the graph of a program, from its name, a label for the runs, and the edges they walked."""


def graphs_of(report: Report) -> tuple[list[Graph], list[str]]:
    """Give the graphs to draw, and why any others are not. One of a single node shows nothing."""
    graphs, notes = [], []
    sources = list(_sources(report))
    for source in sources[:MAX_GRAPHS]:
        try:
            if len((graph := source()).nodes) > 1:
                graphs.append(graph)
        except JobError as error:
            notes.append(f"No graph of {error}")
    if len(sources) > MAX_GRAPHS:
        notes.append(f"Only the first {MAX_GRAPHS} of {len(sources):,} programs are drawn.")
    return graphs, notes


def _sources(report: Report) -> Iterator[Callable[[], Graph]]:
    """Give a function for each graph, as only the first few are made."""
    stories = story_page.is_of_stories(report)
    draw = story_page.compared_graph if stories else _walked_graph
    for covered in report.covered:
        if stories or any(move.at is not None for move in covered.moves):
            yield partial(_compared, covered, draw, bool(report.settings.get("final_only")))
    yield from story_page.other_graphs(report)


def _compared(covered: Covered, draw: Draw, final_only: bool) -> Graph:
    if final_only:
        raise JobError(f"{covered.program}: only final states were compared")
    walks: Counter[Edge] = Counter()
    for move in covered.moves:
        if move.at is not None and move.to is not None:
            walks[move.at, move.to] += move.count
    return draw(covered.program, counted(covered.runs, "compared run"), walks)


def _walked_graph(program: str, label: str, walks: Counter[Edge]) -> Graph:
    if not 0 < len(walks) <= MAX_MOVES:
        cause = f"its runs made {len(walks):,} distinct moves between named places"
        raise JobError(f"{program}: {cause}, and 1 to {MAX_MOVES} are drawn")
    entered = {to for at, to in walks if at != to}
    places = sorted({place for edge in walks for place in edge}, key=lambda p: (p in entered, p))
    layers = {label: list(walks.values())}
    return Graph(program, dict.fromkeys(places, ""), list(walks), layers, whole=False)
