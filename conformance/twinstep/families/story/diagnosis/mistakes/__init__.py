"""The mistakes that can be named. Each overrides one rule of the model."""

from . import canonical, conditions, effects, numbers, play, reading, sampling
from .table import MISTAKES, Mistake, any_of

__all__ = [
    "MISTAKES",
    "Mistake",
    "any_of",
    "canonical",
    "conditions",
    "effects",
    "numbers",
    "play",
    "reading",
    "sampling",
]
