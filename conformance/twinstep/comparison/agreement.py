"""Which of three sources or more agree with one another."""

from collections.abc import Callable, Iterable


def agreeing(names: Iterable[str], alike: Callable[[str, str], bool]) -> list[list[str]]:
    """The sets of sources that are alike: the largest first, and otherwise in the given order."""
    sets: list[list[str]] = []
    for name in names:
        if home := next((each for each in sets if alike(each[0], name)), None):
            home.append(name)
        else:
            sets.append([name])
    return sorted(sets, key=len, reverse=True)
