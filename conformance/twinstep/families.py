"""The families that the harness knows something about."""

import glob
from collections.abc import Sequence
from pathlib import Path

from .family import Family
from .ink.family import InkFamily
from .story.family import StoryFamily

KNOWN = {family.name: family for family in (StoryFamily(), InkFamily())}


def family_named(name: str) -> Family:
    return KNOWN.get(name) or Family(name)


def advice_on_engines(programs: Sequence[Path], family: str | None) -> list[str]:
    """A hint for a job that failed because its engines do not run such programs."""
    inside = [file for path in programs for file in glob.glob("*.ink", root_dir=path)]  # noqa: PTH207
    files = [*programs, *map(Path, inside)]
    if family == "story/1" and any(file.name.endswith((".ink", ".ink.json")) for file in files):
        return ["for an ink story, add --engine inkjs --engine bink"]
    return []
