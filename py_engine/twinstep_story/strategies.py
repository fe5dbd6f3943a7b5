"""Samplers of paths. None of them models a player."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from .prng import Minstd
from .state import State, initial_state, offered, take
from .story import Choice, Story

DEFAULT_MAX_STEPS = 200


@dataclass(slots=True)
class Walk:
    """What a strategy may look at. `generator` and `walked` last for the whole sample."""

    state: State
    generator: Minstd
    walked: set[tuple[str, str]]

    def draw_from(self, candidates: Sequence[Choice]) -> Choice:
        return candidates[self.generator.draw() % len(candidates)]


Strategy = Callable[[Sequence[Choice], Walk], Choice]
"""Given the offered choices, of which there is at least one, return the one to take."""


def deterministic(choices: Sequence[Choice], walk: Walk) -> Choice:
    return choices[0]


def random(choices: Sequence[Choice], walk: Walk) -> Choice:
    return walk.draw_from(choices)


def greedy(choices: Sequence[Choice], walk: Walk) -> Choice:
    best = max(map(_gain, choices))
    return walk.draw_from([choice for choice in choices if _gain(choice) == best])


def cover(choices: Sequence[Choice], walk: Walk) -> Choice:
    fresh = [choice for choice in choices if (walk.state.node, choice.goto) not in walk.walked]
    return walk.draw_from(fresh or choices)


def _gain(choice: Choice) -> int:
    return sum(choice.add.values())


STRATEGIES: dict[str, Strategy] = {
    "deterministic": deterministic,
    "random": random,
    "greedy": greedy,
    "cover": cover,
}


def sample(
    story: Story,
    strategy: Strategy,
    count: int,
    generator: Minstd,
    max_steps: int = DEFAULT_MAX_STEPS,
) -> Iterator[tuple[list[str], State]]:
    """Walk `count` paths, giving each one's choice ids and final state."""
    walked: set[tuple[str, str]] = set()
    for _ in range(count):
        walk = Walk(initial_state(story), generator, walked)
        taken: list[str] = []
        while len(taken) < max_steps and (choices := offered(story, walk.state)):
            choice = strategy(choices, walk)
            if choice not in choices:
                raise ValueError(f"the strategy returned {choice!r}, which is not on offer")
            walked.add((walk.state.node, choice.goto))
            take(walk.state, choice)
            taken.append(choice.id)
        yield taken, walk.state
