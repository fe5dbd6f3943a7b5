"""One run as each engine played it, for showing side by side."""

from msgspec import Struct
from msgspec.structs import replace

from ..state import field_of
from .runs import PlainResult, PlainStep

END_FIELDS = ("error", "ending", "canonical", "digest")

Fields = dict[str, object]


class StoppedPlay(Struct, frozen=True):
    """An engine that gave no result: why, and its steps until then."""

    reason: str
    steps: list[PlainStep] = []


class Trace(Struct, frozen=True, omit_defaults=True):
    """A small run in full, or a part of a large one. `running/tracing.py` makes them."""

    program: str
    """The program that was played."""
    choices: list[str]
    """The run's choices."""
    results: dict[str, PlainResult]
    """Each engine's answer."""
    unfinished: dict[str, StoppedPlay] = {}
    """For each engine that gave no answer, the reason, and its steps until then."""
    first_step: int = 0
    """The number of each engine's first step here. Its `choices` start there too."""
    last_step: int | None = None
    """The last step that was compared, if the steps here end before it."""
    state_size: int | None = None
    """How many variables a step has, if only some are here."""
    asked: list[str] = []
    """The fields that `--show` matched."""
    around: int | None = None
    """The step that `--around` named."""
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


def fields_of(step: PlainStep) -> Fields:
    variables = {field_of(name): step.vars[name] for name in sorted(step.vars)}
    return {"at": step.at or None, **variables, "output": step.output, "offered": step.offered}
