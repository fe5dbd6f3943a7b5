"""Scripts that save, roll back, move to another process, or leave steps unobserved."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from msgspec import field
from msgspec.structs import replace

from ..errors import JobError
from ..inputs.rng import Rng
from ..inputs.space import InputSpace
from ..model.conditions import Circumstance, InterruptedMode
from ..model.outcomes import Part
from ..model.runs import Mode, Result, Run, Step
from .client import EngineClient
from .instructions import OBSERVE, Instruction, Script
from .replies import Observation, Reply

RESUME, SAVE, RESTORE = ("resume",), ("save", 0), ("restore", 0)
UNOBSERVED = Step()

P = TypeVar("P", bound=Part | Result)


class _Exported(Reply):
    answers: list[dict[str, Any] | None] = field(default_factory=list)


def script_for(run: Run, mode: Mode, inputs: InputSpace) -> Script:
    kind = InterruptedScript if isinstance(mode, InterruptedMode) else Script
    return kind(run, mode, inputs)


class InterruptedScript(Script):
    """The run must be choices that plain play takes, as an unobserved engine cannot refuse one."""

    def __init__(self, run: Run, mode: Mode, inputs: InputSpace) -> None:
        super().__init__(run, mode, inputs)
        assert isinstance(mode, InterruptedMode)
        self.circumstance = circumstance = mode.circumstance
        joins = circumstance.name == "join" and circumstance.steps
        self.joins_at = joins[0] if joins and joins[0] <= len(self.moves) else None
        self._save: Any = None
        self._answers_due: list[int] = []
        """For each step of the request under way."""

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
        return as_observed(piece, first, self.circumstance, len(self.moves))

    def _moving(self, step: int) -> list[Instruction]:
        return [("take", self.moves[step - 1])] if step else [RESUME, ("reset", self.run.seed)]

    def _of_step(self, step: int) -> list[Instruction]:
        circumstance, moving = self.circumstance, self._moving(step)
        if step == self.joins_at:
            return [*self._moving(0), ("import", 0, self._save), RESTORE, OBSERVE]
        if circumstance.name == "restore" and circumstance.applies_at(step):
            return [*moving, SAVE, ("reset", self.run.seed), RESTORE, OBSERVE]
        if circumstance.name == "rollback" and circumstance.applies_at(step):
            return [*moving, *self._rolling_back(step), OBSERVE]
        return moving + [OBSERVE] * circumstance.observes(step, len(self.moves))

    def _rolling_back(self, step: int) -> Iterator[Instruction]:
        # Wrong inputs may end the game, which stops the engine.
        yield from (RESUME, SAVE)
        for moves in wrong_inputs(self.circumstance, self.run, step, self.inputs):
            for move in moves:
                yield from (OBSERVE, ("take" if isinstance(move, str) else "pick", move))
            # A game saves its predicted frames too, and that must leave older saves whole.
            yield from (RESUME, ("save", 1), RESTORE)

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


def wrong_inputs(
    circumstance: Circumstance, run: Run, step: int, inputs: InputSpace
) -> Sequence[Sequence[str | int]]:
    """What is played from the save at this step, before each restore of it."""
    if not circumstance.depth:
        return circumstance.wrong
    rng, depth = Rng(run.seed, step), circumstance.depth
    # Any inputs at all, and then such as a player might go on with. One of them is in full.
    counts = [depth, 1 + rng.below(depth)][:: 1 if step % 2 else -1]
    [any_at_all] = inputs.sampled(run.seed, [step], counts[0], False, _see_nothing)
    going_on = Run(picks=inputs.draw(rng, run.choices[max(0, step - 1) : step], counts[1]))
    return [inputs.moves_of(any_at_all), inputs.moves_of(going_on)]


def _see_nothing(runs: Sequence[Run]) -> list[None]:
    return [None] * len(runs)


def as_observed(piece: P, first: int, circumstance: Circumstance, last: int) -> P:
    """A piece that starts at step `first`, with nothing in the steps that go unobserved."""
    if circumstance.name != "unobserved":
        return piece
    steps = enumerate(piece.steps, first)
    return replace(
        piece, steps=[step if circumstance.observes(n, last) else UNOBSERVED for n, step in steps]
    )


def exported_save(client: EngineClient, arriving: Sequence[Instruction]) -> Any:
    """The save of the state that the instructions lead to, or None if it cannot be exported."""
    client.playing = None
    request = {"op": "execute", "instructions": [*arriving, SAVE, ("export", 0)]}
    match client.ask(request, _Exported).answers:
        case [{"save": save}]:
            return save
    raise client.failure("protocol", 'must answer `export` with {"save": VALUE}', "execute.answers")
