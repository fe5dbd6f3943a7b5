"""Reading a story file, and its logic: all that decides its results, and nothing else."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from twinstep_story import Choice, InvalidStory, Story, load_story

from ...errors import JobError
from ...files import read_text
from ...model import Logic, Program, sha256
from ...text import quoted

FAMILY = "story/1"


def read_story(path: Path) -> Program:
    """A valid story's text."""
    program = Program(str(path), read_text(path))
    story_of(program)
    return program


@lru_cache(maxsize=2)
def story_of(program: Program) -> Story:
    """Raises JobError with every error in the story at once."""
    try:
        return load_story(program.text)
    except InvalidStory as error:
        raise JobError("\n".join(f"{program.name}: {p}" for p in error.problems)) from None


def logic_of(story: Story) -> Logic:
    """The story in its one plainest spelling, which `spec/golden.md` defines, and its hash."""
    document = {
        "meta": {"start": story.start},
        "state": {"vars": sorted(story.variables), "flags": [], "items": []},
        "characters": [
            {"id": name, "affinity": {"init": init}}
            for name, init in sorted(story.variables.items())
        ],
        "dialogue": [
            _filled(id=name, ending=node.ending, choices=[*map(_choice, node.choices.values())])
            for name, node in sorted(story.nodes.items())
        ],
    }
    text = msgspec.json.encode(document, order="deterministic")
    return Logic(sha256(text), msgspec.json.decode(text))


def _choice(choice: Choice) -> dict[str, Any]:
    revoke = sorted(set(choice.revoke))
    effects = _filled(set=choice.set, add=choice.add, grant=choice.grant, revoke=revoke)
    return _filled(id=choice.id, goto=choice.goto, when=choice.when, effects=effects)


def _filled(**members: Any) -> dict[str, Any]:
    return {name: value for name, value in members.items() if value}


def describe_changes(old: Logic, new: Logic) -> list[str]:
    before, after = dict(_facts(old.document)), dict(_facts(new.document))
    changes = []
    for name in {**before, **after}:
        if name not in after:
            changes.append(f"{name}: removed")
        elif name not in before:
            changes.append(f"{name}: added, {quoted(after[name])}")
        elif before[name] != after[name]:
            changes.append(f"{name}: {quoted(before[name])} is now {quoted(after[name])}")
    return changes


def _facts(document: Any) -> Iterator[tuple[str, Any]]:
    yield "start", document["meta"]["start"]
    for character in document["characters"]:
        yield f"variable {character['id']}", character["affinity"]["init"]
    for node in document["dialogue"]:
        choices = node.get("choices", [])
        yield (
            f"node {node['id']}",
            _filled(ending=node.get("ending"), choices=[c["id"] for c in choices]),
        )
        for choice in choices:
            name = f"node {node['id']}, choice {quoted(choice['id'])}"
            for member in ("goto", "when", "effects"):
                if member in choice:
                    yield f"{name}, {member}", choice[member]
