"""Reading a story file, with every error in it reported at once."""

from functools import lru_cache
from pathlib import Path

from twinstep_story import InvalidStory, Story, load_story

from ...errors import JobError
from ...files import read_text
from ...model.programs import Program

FAMILY = "story/1"


def read_story(path: Path) -> Program:
    """A valid story's text."""
    program = Program(str(path), read_text(path))
    story_of(program)
    return program


@lru_cache(maxsize=2)
def story_of(program: Program) -> Story:
    try:
        return load_story(program.text)
    except InvalidStory as error:
        raise JobError("\n".join(f"{program.name}: {p}" for p in error.problems)) from None
