"""Sorting sources that differ into sides, and deciding which side is taken for right."""

from collections.abc import Callable, Collection, Sequence

Alike = Callable[[str, str], bool]
"""Whether two sources agree, given their names."""
Sides = list[list[str]]
"""Sets of sources that agree. The first is taken for right, and each other one is blamed."""


def vote(
    names: Sequence[str],
    alike: Alike,
    outvoted: Collection[str] = (),
    supports: Alike = lambda leader, source: False,
    first_is_right: bool = False,
) -> Sides:
    """Sort the sources into sides: the largest first, unless the first source is known to be right.

    A tie goes to the side of the source that was listed first, and so the same way in every run.
    For the same reason, a source that was `outvoted` earlier in this run still counts for a side
    that it `supports`. It never leads one.
    """
    sides: Sides = []
    for name in sorted(names, key=outvoted.__contains__):
        joins = supports if name in outvoted else alike
        if side := next((side for side in sides if joins(side[0], name)), None):
            side.append(name)
        elif name not in outvoted:
            sides.append([name])
    if first_is_right:
        return sides
    return sorted(sides, key=lambda side: (-len(side), min(map(names.index, side))))
