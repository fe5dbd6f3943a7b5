"""The places of a program and the edges between them, for the page to draw."""

from dataclasses import dataclass

Edge = tuple[str, str]


@dataclass(frozen=True)
class Graph:
    title: str
    nodes: dict[str, str]
    """Each node's ending, or "". The start is first."""
    edges: list[Edge]
    layers: dict[str, list[int]]
    """How often each set of runs walked each edge."""
    whole: bool
    """Whether the edges are all that the program has, or only those that were walked."""
