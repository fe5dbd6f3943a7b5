"""The families that the harness knows something about."""

from .family import Family
from .ink.family import InkFamily
from .story.family import StoryFamily

KNOWN = {family.name: family for family in (StoryFamily(), InkFamily())}


def family_named(name: str) -> Family:
    return KNOWN.get(name) or Family(name)
