"""What a player may reach: values, and so conditions that can hold, and so nodes.

Every doubt is settled as "it can", so "never" is always true.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from twinstep_story import Choice, Story
from twinstep_story.conditions import COMPARATORS, Condition

from .places import comparisons

Name = tuple[str, str]
"""A kind, `flag`, `item` or `aff`, and a name of that kind."""
Way = dict[Name, int]
"""One way for a condition to hold: for each name, a bit for each value that it may have."""

MAX_WAYS = 64
# A condition that is still shut after this many tries is taken to open, to keep the time linear.
MAX_TRIES = 20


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


class Reach:
    """Grows nodes and values together from the start, so a key behind its own door stays there."""

    def __init__(self, story: Story) -> None:
        self.nodes: set[str] = set()
        self.values = Values(variable_ranges(story))
        self._story = story
        self._pending: list[Choice] = []
        self._tries: Counter[int] = Counter()
        self._taken: set[int] = set()
        # Shut choices, by a value that they mention, and by a name for the values that they do not.
        self._await_value: defaultdict[tuple[Name, int], list[Choice]] = defaultdict(list)
        self._await_other: defaultdict[Name, dict[int, Choice]] = defaultdict(dict)
        self._enter(story.start)
        for choice in self._pending:
            if id(choice) not in self._taken:
                self._try(choice)

    def _enter(self, node_id: str) -> None:
        node = self._story.nodes[node_id]
        if node_id not in self.nodes and not node.ending:
            self._pending += node.choices.values()
        self.nodes.add(node_id)

    def _try(self, choice: Choice) -> None:
        self._tries[id(choice)] += 1
        if self._tries[id(choice)] > MAX_TRIES or self.values.can_hold(choice.when):
            self._taken.add(id(choice))
            self._enter(choice.goto)
            for name, value in assignments(choice):
                self._allow(name, value)
        elif self._tries[id(choice)] == 1:
            for _, (kind, label, *_, number) in comparisons(choice.when):
                self._await_value[(kind, label), number].append(choice)
                self._await_other[kind, label][id(choice)] = choice

    def _allow(self, name: Name, value: int) -> None:
        if value in self.values.counters[name]:
            return
        self.values.counters[name].add(value)
        mentioning = {id(choice): choice for choice in self._await_value.pop((name, value), ())}
        waiting = self._await_other[name]
        self._pending += (waiting | mentioning).values()
        # To a condition, one value that it does not mention is like any other.
        self._await_other[name] = {key: waiting[key] for key in waiting if key in mentioning}


def leading_to_an_ending(story: Story, edges: Iterable[tuple[str, str]]) -> set[str]:
    sources = defaultdict(list)
    for at, to in edges:
        sources[to].append(at)
    queue = [node.id for node in story.nodes.values() if node.ending]
    found = set(queue)
    for node_id in queue:
        fresh = set(sources[node_id]) - found
        found |= fresh
        queue += fresh
    return found
