"""What can be wrong with a story, and how it is worded."""

import json
from dataclasses import dataclass

# Past this, more problems only cost time and memory.
MAX_PROBLEMS = 10_000


@dataclass(frozen=True, slots=True)
class Problem:
    rule: str
    place: str
    """Such as `dialogue[3].choices[1].when`; empty for the whole file."""
    message: str
    node: str | None = None

    def __str__(self) -> str:
        node = "" if self.node is None else f" (node {show(self.node)})"
        place = f"{self.place}{node}: " if self.place else ""
        return f"{place}{self.message} [{self.rule}]"


class InvalidStory(ValueError):
    def __init__(self, problems: list[Problem]) -> None:
        if len(problems) >= MAX_PROBLEMS:
            cut = Problem(problems[-1].rule, "", f"stopped after {MAX_PROBLEMS:,} problems")
            problems = [*problems, cut]
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


def show(value: object) -> str:
    """A value as its author would recognise it, kept short."""
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list):
        return "an array"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    text = json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()
    return text if len(text) <= 140 else text[:60] + '…"'


def member(place: str, key: str) -> str:
    if key.isidentifier() and len(key) <= 128:
        return f"{place}.{key}" if place else key
    return f"{place}[{show(key)}]"


def collect(problems: list[Problem], problem: Problem) -> None:
    problems.append(problem)
    if len(problems) >= MAX_PROBLEMS:
        raise InvalidStory(problems)
