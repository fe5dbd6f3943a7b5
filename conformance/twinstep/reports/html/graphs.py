"""The graphs that a report gives rise to, and how often each edge was walked."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from twinstep_story import Story

from ...errors import JobError
from ...families.story.loading import FAMILY, read_story, story_of
from ...families.story.sample_op import STRATEGIES
from ...families.story.sampling.figures import Edge, Sample, edges_of
from ...families.story.suite import recorded
from ...model import Covered, Report
from ...text import counted

MAX_GRAPHS = 12
MAX_NODES = 10_000
MAX_EDGES = 30_000
# Without the program's own graph, a tangle of more walked moves than this tells nothing.
MAX_MOVES = 600


@dataclass(frozen=True)
class Graph:
    title: str
    nodes: dict[str, str]
    """Each node's ending, or "". The start is first."""
    edges: list[Edge]
    layers: dict[str, list[int]]
    """For each set of runs, how often it walked each edge."""
    whole: bool
    """Whether the edges are all that the program has, or only those that were walked."""


def graphs_of(report: Report) -> tuple[list[Graph], list[str]]:
    """The graphs to draw, and why any others are not drawn."""
    graphs, notes = [], []
    sources = list(_sources(report))
    for source in sources[:MAX_GRAPHS]:
        try:
            graphs.append(source())
        except JobError as error:
            notes.append(f"No graph of {error}")
    if len(sources) > MAX_GRAPHS:
        notes.append(f"Only the first {MAX_GRAPHS} of {len(sources):,} programs are drawn.")
    return graphs, notes


def _sources(report: Report) -> Iterator[Callable[[], Graph]]:
    if report.sample:
        yield partial(_sampled, report.sample)
    stories = any(engine.family == FAMILY for engine in report.engines)
    for covered in report.covered:
        if stories or any(move.at is not None for move in covered.moves):
            yield partial(_compared, covered, stories, bool(report.settings.get("final_only")))
    judged = {v.case for v in report.cases if v.outcome in ("passed", "failed", "known")}
    if strategies := [s for s in STRATEGIES if f"stories/lighthouse-{s}" in judged]:
        yield partial(_recorded, strategies)


def _sampled(sample: Sample) -> Graph:
    rows = {f"{row.strategy}, {counted(row.n, 'path')}": row for row in sample.rows}
    layers = {
        label: Counter(dict(zip(sample.edges, row.walks, strict=True)))
        for label, row in rows.items()
    }
    # A strategy's shorter rows are the beginning of its longest, and must not be counted again.
    by_length = sorted(rows, key=lambda label: rows[label].n)
    distinct = {rows[label].strategy: label for label in by_length}.values()
    return _of_story(sample.program, story_of(read_story(Path(sample.program))), layers, distinct)


def _compared(covered: Covered, is_story: bool, final_only: bool) -> Graph:
    if final_only:
        raise JobError(f"{covered.program}: only final states were compared")
    walks: Counter[Edge] = Counter()
    for move in covered.moves:
        if move.at is not None and move.to is not None:
            walks[move.at, move.to] += move.count
    label = counted(covered.runs, "compared run")
    if is_story:
        story = story_of(read_story(Path(covered.program)))
        if not walks and story.nodes[story.start].choices:
            raise JobError(f"{covered.program}: no step from node to node was compared")
        return _of_story(covered.program, story, {label: walks})
    if not 0 < len(walks) <= MAX_MOVES:
        cause = f"its runs made {len(walks):,} distinct moves between named places"
        raise JobError(f"{covered.program}: {cause}, and 1 to {MAX_MOVES} are drawn")
    entered = {to for at, to in walks if at != to}
    places = sorted({place for edge in walks for place in edge}, key=lambda p: (p in entered, p))
    layers = {label: list(walks.values())}
    return Graph(covered.program, dict.fromkeys(places, ""), list(walks), layers, whole=False)


def _recorded(strategies: list[str]) -> Graph:
    """The built-in suite's story, with the recorded runs that engines were held to."""
    story = story_of(read_story(recorded.STORY))
    layers: dict[str, Counter[Edge]] = {}
    for strategy in strategies:
        _, golden = recorded.recording(strategy)
        walks = layers[f"{strategy}, {counted(golden.header.rows, 'recorded run')}"] = Counter()
        for row in golden.rows():
            at = story.start
            for choice in row.choices:
                goto = story.nodes[at].choices[choice].goto
                walks[at, goto] += 1
                at = goto
    return _of_story(f"{recorded.STORY.name}, in the built-in suite", story, layers)


def _of_story(
    title: str, story: Story, layers: dict[str, Counter[Edge]], distinct: Collection[str] = ()
) -> Graph:
    """`distinct` names the layers that share no run, if that is not all of them."""
    edges = edges_of(story)
    if len(story.nodes) > MAX_NODES or len(edges) > MAX_EDGES:
        raise JobError(f"{title}: it has over {MAX_NODES:,} nodes or {MAX_EDGES:,} edges")
    walks = {label: [counts[edge] for edge in edges] for label, counts in layers.items()}
    if len(walks) > 1:
        together = zip(*(walks[label] for label in distinct or walks), strict=True)
        walks = {"all together": [*map(sum, together)], **walks}
    nodes = {story.start: ""} | {node.id: node.ending for node in story.nodes.values()}
    return Graph(title, nodes, edges, walks, whole=True)
