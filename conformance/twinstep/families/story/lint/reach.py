"""Which nodes a player may be able to enter, and which may lead to an ending."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from twinstep_story import Choice, Story

from .places import comparisons
from .possible import Name, Values, assignments, variable_ranges

# A condition that is still shut after this many tries is taken to open, to keep the time linear.
MAX_TRIES = 20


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
