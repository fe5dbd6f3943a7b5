"""Walking a story with strategies, and the figures that say how much of it they reach."""

from .figures import Edge, coverage_target, edges_of, sample_row

__all__ = ["Edge", "coverage_target", "edges_of", "sample_row"]
