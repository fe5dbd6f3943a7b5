"""Scripts that save, roll back, move to another process, or leave steps unobserved."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from msgspec import field
from msgspec.structs import replace

from ..errors import JobError
from ..inputs.rng import Rng
from ..inputs.space import InputSpace
from ..model.conditions import OBSERVE, RESTORE, RESUME, SAVE, Join
from ..model.outcomes import Part
from ..model.runs import BetweenSteps, Instruction, Mode, Result, Run, Step
from .client import EngineClient
from .instructions import Script
from .replies import Observation, Reply

UNOBSERVED = Step()

P = TypeVar("P", bound=Part | Result)


class _Exported(Reply):
    answers: list[dict[str, Any] | None] = field(default_factory=list)


def script_for(run: Run, mode: Mode, inputs: InputSpace) -> Script:
    return (InterruptedScript if mode.interruption else Script)(run, mode, inputs)


class InterruptedScript(Script):
    """A script with an interruption's instructions between its steps.

    The run must be choices that plain play takes, as an unobserved engine cannot refuse one.
    """

    def __init__(self, run: Run, mode: Mode, inputs: InputSpace) -> None:
        super().__init__(run, mode, inputs)
        assert mode.interruption
        self.interruption = mode.interruption
        joins = isinstance(self.interruption, Join) and self.interruption.steps
        self.joins_at = joins[0] if joins and joins[0] <= len(self.moves) else None
        self._save: Any = None
        self._answers_due: list[int] = []
        """How many answers each step of the request under way gives."""

    @property
    def steps_at_once(self) -> int:
        if self.joins_at is not None and self.steps_read < self.joins_at:
            return self.joins_at - self.steps_read
        return self.steps_left

    @property
    def shares_requests(self) -> bool:
        return self.joins_at is None

    def prepare(self, client: EngineClient) -> None:
        if self.steps_read == self.joins_at:
            self._save = exported_save(client, self._moving(self.steps_read))
            if self._save is None:
                raise JobError(f"{client.spec.name}: only some of its saves are text or bytes")
            client.stop()

    def instructions(self, steps: int) -> list[Instruction]:
        each = [self._of_step(step) for step in range(self.steps_read, self.steps_read + steps)]
        self._answers_due = [instructions.count(OBSERVE) for instructions in each]
        return [instruction for instructions in each for instruction in instructions]

    def answers_due(self, steps: int) -> int:
        return sum(self._answers_due)

    def read(self, answers: Iterable[Observation | None]) -> Part | Result:
        first, piece = self.steps_read, super().read(self._one_for_each_step([*answers]))
        return as_observed(piece, first, self.interruption, len(self.moves))

    def _moving(self, step: int) -> list[Instruction]:
        return (
            [("take", self.moves[step - 1])] if step else [RESUME, ("reset", self.run.sent_seed())]
        )

    def _of_step(self, step: int) -> list[Instruction]:
        if step == self.joins_at:
            return [*self._moving(0), ("import", 0, self._save), RESTORE, OBSERVE]
        instructions, interruption = self._moving(step), self.interruption
        if interruption.applies_at(step):
            draw = partial(wrong_inputs, self.inputs, self.run)
            instructions += interruption.instructions(step, self.run, draw)
        if interruption.observes(step, len(self.moves)):
            instructions.append(OBSERVE)
        return instructions

    def _one_for_each_step(
        self, answers: Sequence[Observation | None]
    ) -> Iterator[Observation | None]:
        end = 0
        for due in self._answers_due:
            if self.steps_read and self.next_choice() is None:
                return
            end += due
            offered = [*map(str, self.moves[self.steps_read : self.steps_read + 1])]
            yield answers[end - 1] if due else Observation(vars="", offered=offered)


def wrong_inputs(inputs: InputSpace, run: Run, step: int, depth: int) -> list[list[str | int]]:
    """Draw what is played from the save at this step, before each of two restores of it."""
    rng = Rng(run.seed, step)
    # Any inputs at all, and then such as a player might go on with. One of them is in full.
    counts = [depth, 1 + rng.below(depth)][:: 1 if step % 2 else -1]
    [any_at_all] = inputs.sampled(run.seed, [step], counts[0], False, _see_nothing)
    going_on = Run(picks=inputs.draw(rng, run.choices[max(0, step - 1) : step], counts[1]))
    return [inputs.moves_of(any_at_all), inputs.moves_of(going_on)]


def _see_nothing(runs: Sequence[Run]) -> list[None]:
    return [None] * len(runs)


def as_observed(piece: P, first: int, interruption: BetweenSteps, last: int) -> P:
    """Empty the steps that go unobserved, in a piece that starts at step `first`."""
    steps = enumerate(piece.steps, first)
    return replace(
        piece, steps=[step if interruption.observes(n, last) else UNOBSERVED for n, step in steps]
    )


def exported_save(client: EngineClient, arriving: Sequence[Instruction]) -> Any:
    """The save of the state that the instructions lead to, or None if it cannot be exported."""
    client.playing = None
    request = {"op": "execute", "instructions": [*arriving, SAVE, ("export", 0)]}
    match client.ask(request, _Exported).answers:
        case [{"save": save}]:
            return save
    raise client.failure("protocol", 'must answer `export` with {"save": VALUE}', "execute.answers")
