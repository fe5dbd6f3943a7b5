"""Whether a condition can hold. Every doubt is settled as "it can", so "never" is always true."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from twinstep_story import Choice, Story
from twinstep_story.conditions import COMPARATORS, Condition

from .places import comparisons

Name = tuple[str, str]
"""A kind, `flag`, `item` or `aff`, and a name of that kind."""
Way = dict[Name, int]
"""One way for a condition to hold: for each name, a bit for each value that it may have."""

MAX_WAYS = 64


class Values:
    """For each name, a superset of the values that it can have."""

    def __init__(self, ranges: dict[str, range]) -> None:
        self.ranges = ranges
        self.counters: defaultdict[Name, set[int]] = defaultdict(lambda: {0})

    def can_hold(self, condition: Condition | None) -> bool:
        if condition is None:
            return True
        # A flag's or item's bit 0 stands for all the values that the condition does not mention.
        bits: defaultdict[Name, dict[int, int]] = defaultdict(dict)
        for _, (kind, name, *_, number) in comparisons(condition):
            bits[kind, name].setdefault(number, 2 << len(bits[kind, name]))
        domains = {name: self._domain(name, mentioned) for name, mentioned in bits.items()}

        def ways(form: Condition, wanted: bool) -> list[Way]:
            kind = form[0]
            if kind == "not":
                return ways(form[1], not wanted)
            if kind in ("and", "or"):
                left, right = ways(form[1], wanted), ways(form[2], wanted)
                found = _both(left, right) if (kind == "and") == wanted else left + right
                return found if len(found) <= MAX_WAYS else [{}]
            name = (kind, form[1])
            matching = _satisfying(*form[2:]) if kind == "aff" else bits[name][form[2]]
            allowed = domains[name] & (matching if wanted else ~matching)
            return [{name: allowed}] if allowed else []

        return bool(ways(condition, True))

    def _domain(self, name: Name, mentioned: dict[int, int]) -> int:
        if name[0] == "aff":
            span = self.ranges[name[1]]
            return (1 << span.stop) - (1 << span.start)
        present = [bit for value, bit in mentioned.items() if value in self.counters[name]]
        return sum(present) + (len(self.counters[name]) > len(present))


@cache
def _satisfying(comparator: str, number: int) -> int:
    return sum(1 << value for value in range(101) if COMPARATORS[comparator](value, number))


def _both(left: list[Way], right: list[Way]) -> list[Way]:
    pairs = ((one, other) for one in left for other in right)
    return [
        one | {name: bits & one.get(name, bits) for name, bits in other.items()}
        for one, other in pairs
        if all(one[name] & other[name] for name in one.keys() & other.keys())
    ]


def variable_ranges(story: Story) -> dict[str, range]:
    """A variable that nothing raises stays at or under its first value, and likewise over it."""
    low, high = dict(story.variables), dict(story.variables)
    for choice in playable_choices(story):
        for name, amount in choice.add.items():
            if amount > 0:
                high[name] = 100
            elif amount < 0:
                low[name] = 0
    return {name: range(low[name], high[name] + 1) for name in story.variables}


def playable_choices(story: Story) -> Iterator[Choice]:
    return (c for node in story.nodes.values() if not node.ending for c in node.choices.values())


def assignments(choice: Choice) -> Iterator[tuple[Name, int]]:
    """The values that a choice leaves. Revoking leaves 0, with which every name starts anyway."""
    for flag, value in choice.set.items():
        yield ("flag", flag), value
    for item, value in choice.grant.items():
        if item not in choice.revoke:
            yield ("item", item), value
