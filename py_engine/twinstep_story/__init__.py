"""The Python story engine: a library that a game can embed. `spec/story.md` defines it."""

from .canonical import canonical_string
from .digest import fnv1a
from .prng import DEFAULT_SEED, Minstd
from .state import RefusedChoice, State, choose, initial_state, offered, replay
from .story import Choice, Node, Story, load_story
from .strategies import STRATEGIES, Strategy, Walk, sample
from .validate import InvalidStory, Problem, validate_story

__all__ = [
    "DEFAULT_SEED",
    "STRATEGIES",
    "Choice",
    "InvalidStory",
    "Minstd",
    "Node",
    "Problem",
    "RefusedChoice",
    "State",
    "Story",
    "Strategy",
    "Walk",
    "canonical_string",
    "choose",
    "fnv1a",
    "initial_state",
    "load_story",
    "offered",
    "replay",
    "sample",
    "validate_story",
]
