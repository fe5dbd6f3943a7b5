"""What the HTML page shows of stories alone: their whole graphs, and a sample's figures."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path

from twinstep_story import Story

from ...errors import JobError
from ...files import from_home
from ...model import Report
from ...model.graph import Edge, Graph
from ...text import counted
from .loading import FAMILY, read_story, story_of
from .sample_op import STRATEGIES
from .sampling.charts import coverage_curve, endings_chart, lengths_chart
from .sampling.figures import Sample, edges_of
from .sampling.tables import figures_table
from .suite import recorded

MAX_NODES = 10_000
MAX_EDGES = 30_000
FILTERS = (coverage_curve, endings_chart, lengths_chart, figures_table)
"""What the page's templates call to show a sample."""


def is_of_stories(report: Report) -> bool:
    return any(engine.family == FAMILY for engine in report.engines)


def compared_graph(program: str, label: str, walks: Counter[Edge]) -> Graph:
    story = story_of(read_story(Path(from_home(program))))
    if not walks and story.nodes[story.start].choices:
        raise JobError(f"{program}: no step from node to node was compared")
    return _of_story(program, story, {label: walks})


def other_graphs(report: Report) -> Iterator[Callable[[], Graph]]:
    """A function that makes the graph of a sample, or that of the built-in suite's story."""
    if report.sample:
        yield partial(_sampled, report.sample)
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
    story = story_of(read_story(Path(from_home(sample.program))))
    return _of_story(sample.program, story, layers, distinct)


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
