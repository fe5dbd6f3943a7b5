"""Spans of a sequence: for a search for a smaller one, or for working through it."""

from collections.abc import Iterator, Sequence
from typing import TypeVar, cast

SHORT_SPAN = 3

T = TypeVar("T")
Sliced = TypeVar("Sliced", bound=Sequence[object])


def span_sizes(length: int) -> list[int]:
    """Give the sizes of spans, the largest first: the whole, powers of two, and the short ones."""
    powers = (2**power for power in range(length.bit_length()))
    sizes = {length, *powers, *range(1, SHORT_SPAN + 1)}
    return sorted((size for size in sizes if 0 < size <= length), reverse=True)


def span_starts(length: int, size: int, stride: int | None = None) -> list[int]:
    """Give the starts from the end backwards, so that deleting a span moves no later start."""
    return [*range(length - size, 0, -(stride or size)), 0] if size <= length else []


def without_spans(items: Sequence[T]) -> Iterator[list[T]]:
    """Give the items without one span at a time, from all of them down to each single one."""
    for size in span_sizes(len(items)):
        for start in span_starts(len(items), size):
            yield [*items[:start], *items[start + size :]]


def in_slices(items: Sliced, size: int) -> Iterator[Sliced]:
    """Give a list or a range in consecutive slices of this size. The last may be shorter."""
    return (cast(Sliced, items[start : start + size]) for start in range(0, len(items), size))
