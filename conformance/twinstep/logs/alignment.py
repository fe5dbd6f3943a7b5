"""Lining logs up by their steps."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby

from .log import Batch

NOTHING = Batch.of(())

Stretch = dict[str, Batch]
"""Batches of the same steps, from the logs that have those steps, in the order of the logs."""


def stretches(logs: Mapping[str, Iterator[Batch]]) -> Iterator[Stretch]:
    """Every entry of the ordered logs, by rising step."""
    ahead = {name: next(batches, NOTHING) for name, batches in logs.items()}
    while ahead := {name: batch for name, batch in ahead.items() if batch}:
        known_until = min(batch.steps[-1] for batch in ahead.values())
        taken = {}
        for name, batch in ahead.items():
            if count := bisect_right(batch.steps, known_until):
                whole = count == len(batch)
                taken[name] = batch if whole else batch[:count]
                ahead[name] = next(logs[name], NOTHING) if whole else batch[count:]
        first, *others = taken.values()
        if all(other.steps == first.steps for other in others):
            yield taken
        else:
            yield from _split(taken)


def _split(batches: dict[str, Batch]) -> Iterator[Stretch]:
    owners: defaultdict[int, list[str]] = defaultdict(list)
    for name, batch in batches.items():
        for step in batch.steps:
            owners[step].append(name)
    done = dict.fromkeys(batches, 0)
    for names, steps in groupby(sorted(owners), owners.__getitem__):
        count = len([*steps])
        yield {name: batches[name][done[name] : done[name] + count] for name in names}
        for name in names:
            done[name] += count
