"""The state of one play, and how choices change it."""

from collections.abc import Iterable
from dataclasses import dataclass

from .conditions import holds
from .story import Choice, Story


@dataclass(slots=True)
class State:
    """Plain data, so that it can be saved. A flag or item that is absent is 0."""

    node: str
    variables: dict[str, int]
    flags: dict[str, int]
    items: dict[str, int]
    path: list[str]


class RefusedChoice(Exception):
    """`code` is story_ended, unknown_choice or choice_unavailable."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


def initial_state(story: Story) -> State:
    return State(story.start, dict(story.variables), {}, {}, [story.start])


def offered(story: Story, state: State) -> list[Choice]:
    node = story.nodes[state.node]
    choices = []
    if not node.ending:
        for choice in node.choices.values():
            if choice.when is None or holds(choice.when, state):
                choices.append(choice)
    return choices


def choose(story: Story, state: State, choice_id: str) -> None:
    """Take a choice, changing `state` in place, or raise RefusedChoice and change nothing."""
    node = story.nodes[state.node]
    if node.ending:
        raise RefusedChoice("story_ended")
    choice = node.choices.get(choice_id)
    if choice is None:
        raise RefusedChoice("unknown_choice")
    if choice.when is not None and not holds(choice.when, state):
        raise RefusedChoice("choice_unavailable")
    take(state, choice)


def take(state: State, choice: Choice) -> None:
    """Take a choice that is known to be on offer."""
    if choice.set:
        state.flags.update(choice.set)
    if choice.add:
        for name, amount in choice.add.items():
            state.variables[name] = min(max(state.variables[name] + amount, 0), 100)
    if choice.grant:
        state.items.update(choice.grant)
    for name in choice.revoke:
        state.items[name] = 0
    state.node = choice.goto
    state.path.append(choice.goto)


def replay(story: Story, choice_ids: Iterable[str]) -> State:
    state = initial_state(story)
    for choice_id in choice_ids:
        choose(story, state, choice_id)
    return state
