"""One row of a sample, counted as its paths go by."""

import json
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from msgspec import Struct

from twinstep_story import Minstd, Story, Strategy, offered, sample

from ....model import Program, Result
from ....model.graph import Edge
from ....running.coverage import Coverage


class SampleRow(Struct, frozen=True, kw_only=True):
    """One strategy's paths through a story. `docs/guides/stories.md` describes the members."""

    strategy: str
    n: int
    edges: int
    permille: int
    endings: int
    trails: int
    len_lo: int
    len_hi: int
    len_mean: int
    by_ending: dict[str, int]
    by_dead_end: dict[str, int]
    capped: int
    # (length, paths)
    by_length: list[tuple[int, int]]
    # (paths, edges) so far, after each path that walked a new edge.
    curve: list[tuple[int, int]]
    # How often each of `Sample.edges` was walked.
    walks: list[int]


class Sample(Struct, frozen=True):
    """A story's size, and what each strategy walked of it."""

    program: str
    nodes: int
    edges: list[tuple[str, str]]
    target_permille: int | None
    rows: list[SampleRow]


def edges_of(story: Story) -> list[Edge]:
    """Every distinct (node, goto) pair that the file lists, whether or not it can be walked."""
    nodes = story.nodes.values()
    return list({(node.id, c.goto): None for node in nodes for c in node.choices.values()})


def coverage_target(program: Program) -> int | None:
    """`metrics.coverage_target_permille` of a valid story."""
    metrics = json.loads(program.text, parse_int=float).get("metrics") or {}
    target = metrics.get("coverage_target_permille")
    return None if target is None else int(target)


def sample_row(
    story: Story,
    name: str,
    strategy: Strategy,
    *,
    paths: int,
    seed: int,
    max_steps: int,
    advance: Callable[[int], None],
) -> SampleRow:
    walks: Counter[Edge] = Counter()
    endings: Counter[str] = Counter()
    dead_ends: Counter[str] = Counter()
    lengths: Counter[int] = Counter()
    coverage = Coverage()
    curve = []
    capped = 0
    walked = sample(story, strategy, paths, Minstd(seed), max_steps)
    for number, (choices, state) in enumerate(walked, 1):
        known = len(walks)
        walks.update(pairwise(state.path))
        if len(walks) > known:
            curve.append((number, len(walks)))
        lengths[len(choices)] += 1
        coverage.add(Result([], choices))
        if ending := story.nodes[state.node].ending:
            endings[ending] += 1
        elif offered(story, state):
            capped += 1
        else:
            dead_ends[state.node] += 1
        advance(1)
    edges = edges_of(story)
    return SampleRow(
        strategy=name,
        n=paths,
        edges=len(walks),
        permille=len(walks) * 1000 // len(edges) if edges else 1000,
        endings=len(endings),
        trails=coverage.summary(name).distinct_paths or 0,
        len_lo=min(lengths),
        len_hi=max(lengths),
        len_mean=sum(length * count for length, count in lengths.items()) // paths,
        by_ending=dict(endings.most_common()),
        by_dead_end=dict(dead_ends.most_common()),
        capped=capped,
        by_length=sorted(lengths.items()),
        curve=curve,
        walks=[walks[edge] for edge in edges],
    )
