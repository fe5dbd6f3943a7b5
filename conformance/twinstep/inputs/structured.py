"""Structured inputs: a choice is the JSON text of a value that fits a schema."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import groupby
from typing import Any

from ..errors import JobError
from ..model.runs import DEFAULT_MAX_STEPS, Mode, Pick, Result, Run, Step
from ..spans import in_slices
from ..state import FlatState, State
from ..text import clipped, quoted
from .dialects import Schema
from .draws import DrawContext
from .picks import sampled_runs
from .rng import Rng
from .schema import misfit
from .shape import PartKeys, Shape, complexity, replaced, spelled, walk
from .space import InputSpace, Look, Violation

# Each run has one of these chances of keeping its input for another step.
HOLD_CHANCES = (0, 0, 0.5, 0.8, 0.9, 0.95)
CHANGE_ONE_PART = 0.4
# The steps at which a run's draws look at the state, by the run's number. Each look plays the run
# so far on the reference, so few runs look late.
LOOKS = ((0,), (0, 4), (0, 12), (0, 4, 12, 32), (0,), (0, 4), (0, 32), (0, 96))
# With more choices than this, the shrinker tries only the simplest value of each part.
FEW_CHOICES = 8
MAX_SIMPLIFIERS = 2_000


class Player:
    """A player draws one run's inputs, and holds each for some steps."""

    def __init__(self, shape: Shape, rng: Rng, choices: Sequence[str] = ()) -> None:
        self.shape, self.draws = shape, DrawContext(rng)
        self._hold = self.draws.one_of(HOLD_CHANCES)
        self._choice = choices[-1] if choices else None
        self._value = parsed(self._choice) if self._choice else None
        if not shape.fits(self._value):  # A stored population may be of an older schema.
            self._choice = None
        for choice in choices[-FEW_CHOICES:]:
            self.draws.remember(parsed(choice))

    def next(self) -> str:
        fraction = self.draws.fraction
        if self._choice is None or fraction() >= self._hold:
            if self._choice and fraction() < CHANGE_ONE_PART:
                self._value = self.shape.varied(self._value, self.draws)
            else:
                self._value = self.shape.draw(self.draws)
            self._choice = spelled(self._value)
        return self._choice


@dataclass(frozen=True)
class StructuredInputs(InputSpace):
    """Values that fit a schema. A pick is a choice that stays untaken if the game ends first."""

    schema: Schema
    shape: Shape
    state: State = field(default_factory=lambda: FlatState({}))

    listed = False
    countable = False
    explored_steps = DEFAULT_MAX_STEPS

    def sampled(
        self, seed: int, numbers: Sequence[int], length: int, seeded: bool, look: Look
    ) -> list[Run]:
        seeds = [run.seed for run in sampled_runs(seed, numbers, 0, seeded)]
        drawn: list[list[str]] = [[] for _ in numbers]
        # Few runs are drawn at a time, since each player keeps what it has seen of a state.
        for some in in_slices(range(len(numbers)), 256):
            players = {index: Player(self.shape, Rng(seed, numbers[index], 0)) for index in some}
            for step in sorted({step for steps in LOOKS for step in steps if step < length}):
                due = [index for index in players if step in LOOKS[numbers[index] % len(LOOKS)]]
                for index in due:
                    drawn[index] += [players[index].next() for _ in range(len(drawn[index]), step)]
                results = look([Run((), drawn[index], seeds[index]) for index in due])
                for index, result in zip(due, results, strict=False):
                    if result:
                        players[index].draws.see(result.steps[-1].state)
            for index, player in players.items():
                drawn[index] += [player.next() for _ in range(len(drawn[index]), length)]
        return [Run((), picks, seed) for picks, seed in zip(drawn, seeds, strict=True)]

    def after(self, run: Run, look: Look) -> InputSpace:
        [result] = look([run])
        return replace(self, state=result.steps[-1].state) if result else self

    def draw(self, rng: Rng, choices: Sequence[str], count: int) -> list[Pick]:
        player = Player(self.shape, rng, choices)
        player.draws.see(self.state)
        return [player.next() for _ in range(count)]

    def given(self, run: Run) -> Run:
        if run.picks:
            raise JobError("--picks cannot name a structured input; give each as its JSON")
        try:
            return Run([*map(self.checked, run.choices)], (), run.seed)
        except ValueError as error:
            raise JobError(str(error)) from None

    def checked(self, choice: str) -> str:
        """Give the choice its one spelling. Raises ValueError, which says why it is no input."""
        try:
            value = json.loads(choice)
            if not (reason := self.misfit(value)):
                # As an integer or a float, a number may be too wide or out of bounds.
                reason = self.misfit(value := self.shape.typed(value))
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{clipped(quoted(choice))} is not JSON: {error}") from None
        if reason:
            raise ValueError(f"{clipped(choice)} does not fit the schema: {reason}")
        return spelled(value)

    def recorded_choice(self, value: object, as_text: bool) -> str:
        if as_text:
            return self.checked(str(value))
        if isinstance(value, str) and self.misfit(value) and self._is_input(value):
            raise ValueError(
                f"{clipped(quoted(value))} is a string that holds an input's JSON;"
                f" write the input itself: {clipped(value)}"
            )
        return self.checked(json.dumps(value))

    def _is_input(self, choice: str) -> bool:
        try:
            return bool(self.checked(choice))
        except ValueError:
            return False

    def recorded_value(self, choice: str) -> object:
        return json.loads(choice)

    def misfit(self, value: Any) -> str | None:
        return misfit(self.schema, value)

    def storable(self, run: Run) -> Run:
        return Run([*run.choices, *run.picks], (), run.seed)

    def choice_for(self, pick: Pick, step: Step) -> str:
        return str(pick)

    def check(self, run: Run, result: Result, mode: Mode) -> Violation | None:
        return None  # The harness itself keeps the list of what `execute` took.

    def is_simpler(self, choice: str, than: str, step: Step) -> bool:
        return order_of(choice) < order_of(than)

    def simplifiers(self, choices: Sequence[str]) -> list[Callable[[str], str]]:
        """Change a value wherever it stands, as ids must stay equal, and also one part alone."""
        parts = [part for choice in dict.fromkeys(choices) for part in self.parts_of(choice)]
        few = len(choices) <= FEW_CHOICES
        uses = Counter(repr(value) for _, _, value in parts)
        changes: dict[str, Callable[[Any], Any]] = {}
        for path, shape, value in sorted(parts, key=lambda part: len(part[0])):
            size = complexity(value)
            for simpler in shape.simpler(value) if few else [shape.simplest()]:
                if len(changes) < MAX_SIMPLIFIERS and complexity(simpler) < size:
                    if few and uses[repr(value)] > 1 and not isinstance(value, list | dict):
                        changes[repr((value, simpler))] = partial(_everywhere, value, simpler)
                    changes[repr([path, simpler])] = partial(replaced, path=path, part=simpler)
        return [partial(self._changed, change) for change in changes.values()]

    def parts_of(self, choice: str) -> Iterator[tuple[PartKeys, Shape, Any]]:
        return walk(self.shape, parsed(choice)) if self.shape.fits(parsed(choice)) else iter(())

    def _changed(self, change: Callable[[Any], Any], choice: str) -> str:
        """Change the choice, or keep it if the change gives no simpler input."""
        try:
            value = change(parsed(choice))
        except LookupError:
            return choice
        if not self.shape.fits(value):
            return choice
        return min(spelled(self.shape.typed(value)), choice, key=order_of)

    def worth_trying(self, result: Result, choices: Sequence[str]) -> Sequence[str]:
        return [] if result.ending else sorted({*choices}, key=order_of)[:FEW_CHOICES]

    def kinds_of(self, choice: str) -> tuple[str, ...]:
        """Give the texts that come from a `const` or an `enum`, and the members that are true."""
        kinds = set()
        for path, shape, value in self.parts_of(choice):
            if value is True and path:
                kinds.add(str(path[-1]))
            elif isinstance(value, str) and value in shape.declared(value):
                kinds.add(value)
        return tuple(sorted(kinds)) or ("an input",)

    def show(self, choices: Sequence[str]) -> str:
        held = ((choice, len([*steps])) for choice, steps in groupby(choices))
        return " ".join(f"{choice}*{steps}" if steps > 1 else choice for choice, steps in held)


@lru_cache(maxsize=1024)
def parsed(choice: str) -> Any:
    """The value, which must not be changed. None for a choice that is not JSON."""
    try:
        return json.loads(choice)
    except (ValueError, RecursionError):
        return None


@lru_cache(maxsize=1024)
def order_of(choice: str) -> tuple[tuple[int, int], str]:
    return complexity(parsed(choice)), choice


def _everywhere(old: Any, new: Any, value: Any) -> Any:
    if isinstance(value, dict):
        return {_everywhere(old, str(new), k): _everywhere(old, new, v) for k, v in value.items()}
    if isinstance(value, list):
        return [_everywhere(old, new, each) for each in value]
    return new if repr(value) == repr(old) else value
