"""One run as each engine played it, for showing side by side."""

from itertools import compress

from msgspec import Struct
from msgspec.structs import replace

from ..state import field_of
from .runs import PlainResult, PlainStep

END_FIELDS = ("error", "ending", "canonical", "digest")
NO_STEP = "steps"
"""The field that differs at a step that only some engines have."""

Fields = dict[str, object]


class StoppedPlay(Struct, frozen=True):
    """An engine that gave no result: why, and its steps until then."""

    reason: str
    steps: list[PlainStep] = []


class Trace(Struct, frozen=True, omit_defaults=True):
    """A small run in full, or a part of a large one. `running/tracing.py` makes them."""

    program: str
    choices: list[str]
    results: dict[str, PlainResult]
    unfinished: dict[str, StoppedPlay] = {}
    first_step: int = 0
    """The number of each engine's first step here. Its `choices` start there too."""
    last_step: int | None = None
    """The last step that was compared, if the steps here end before it."""
    state_size: int | None = None
    """How many variables a step has, if only some are here."""
    asked: list[str] = []
    """The fields that `--show` matched."""
    around: int | None = None
    tolerated: dict[str, list[int]] = {}
    """The steps at which a tolerance allows each field to differ."""
    labels: dict[str, str] = {}
    """How a choice is shown, where that is not as it is written."""

    def plays(self) -> dict[str, list[PlainStep]]:
        return {name: each.steps for name, each in (self.results | self.unfinished).items()}

    def renamed(self, names: dict[str, str]) -> "Trace":
        return replace(
            self,
            results={names[name]: each for name, each in self.results.items()},
            unfinished={names[name]: each for name, each in self.unfinished.items()},
        )

    def numbers(self) -> range:
        longest = max(map(len, self.plays().values()), default=0)
        return range(self.first_step, self.first_step + longest)

    def steps_played(self) -> int:
        """The number of the last step, whether or not it is here."""
        return self.numbers().stop - 1 if self.last_step is None else self.last_step

    def steps_at(self, number: int) -> list[PlainStep | None]:
        index = number - self.first_step
        return [s[index] if 0 <= index < len(s) else None for s in self.plays().values()]

    def choice_before(self, number: int) -> str:
        choice = self.choices[number - 1] if 0 < number <= len(self.choices) else ""
        return self.labels.get(choice, choice)

    def ends(self) -> list[Fields]:
        """List what is compared after the last step, for each of `results`."""
        return [
            {name: getattr(result, name) for name in END_FIELDS}
            | {"error": result.error and result.error.code}
            for result in self.results.values()
        ]

    def unlike(self) -> dict[int, dict[str, list[object]]]:
        """Find each step's fields that are not the same in all, with their values and no tolerance.

        What is compared after the last step counts as a part of that step.
        """
        found, plays = {}, self.plays().values()  # One with no step at all tells nothing.
        for number in self.numbers():
            steps = [*compress(self.steps_at(number), plays)]
            if steps.count(steps[0]) < len(steps):
                found[number] = _unlike([fields_of(step) for step in steps if step])
                if None in steps:
                    found[number][NO_STEP] = [step is not None for step in steps]
        if at_the_end := _unlike(self.ends()):
            found.setdefault(self.numbers()[-1], {}).update(at_the_end)
        return found


def fields_of(step: PlainStep) -> Fields:
    variables = {field_of(name): step.vars[name] for name in sorted(step.vars)}
    return {"at": step.at or None, **variables, "output": step.output, "offered": step.offered}


def _unlike(sides: list[Fields]) -> dict[str, list[object]]:
    names = dict.fromkeys(name for side in sides for name in side)
    values = ((name, [side.get(name) for side in sides]) for name in names)
    return {name: each for name, each in values if each.count(each[0]) < len(each)}
