"""One run as instructions for the `execute` op, and its answers as steps."""

from collections.abc import Iterable

from ..inputs.space import InputSpace
from ..model.conditions import OBSERVE, RESTORE, RESUME, SAVE
from ..model.outcomes import Part
from ..model.runs import Instruction, Mode, Result, Run, Step
from ..state import PackedState
from .client import EngineClient
from .replies import REFUSED, Observation


class Script:
    """Gives a run's instructions a few steps at a time, and reads the answers to them."""

    def __init__(self, run: Run, mode: Mode, inputs: InputSpace) -> None:
        self.run, self.mode, self.inputs = run, mode, inputs
        self.moves = inputs.moves_of(run)
        self.steps_read = 0
        self.taken: list[str] = []
        self.finished = False
        self._last: Observation | None = None

    @property
    def steps_left(self) -> int:
        return 0 if self.finished else len(self.moves) + 1 - self.steps_read

    @property
    def steps_at_once(self) -> int:
        """The most that the next request may hold."""
        return self.steps_left

    @property
    def shares_requests(self) -> bool:
        return True

    def prepare(self, client: EngineClient) -> None:
        """Do whatever must come before the next request."""

    def answers_due(self, steps: int) -> int:
        """Count the answers to the instructions that were last given."""
        return steps

    def instructions(self, steps: int) -> list[Instruction]:
        """Give the instructions for the next so many steps."""
        reset, first = ("reset", self.run.sent_seed()), self.steps_read
        arrive = [SAVE, reset, RESTORE, OBSERVE] if self.mode.save_restore else [OBSERVE]
        instructions: list[Instruction] = [] if first else [RESUME, reset, *arrive]
        for move in self.moves[max(0, first - 1) : first + steps - 1]:
            instructions.append(("take" if type(move) is str else "pick", move))
            instructions += arrive
        return instructions

    def next_choice(self) -> str | None:
        """Give the choice that the next move takes, or None where the run stops."""
        last = self._last
        if last is None or last.ending or self.steps_read > len(self.moves):
            return None
        move = self.moves[self.steps_read - 1]
        if isinstance(move, str):
            return None if self.inputs.listed and move not in last.offered else move
        return last.offered[move % len(last.offered)] if last.offered else None

    def read(self, answers: Iterable[Observation | None]) -> Part | Result:
        """Read answers as steps. Raises ValueError unless the engine stops just where it must."""
        steps, first = [], len(self.taken)
        for seen in answers:
            choice = self.next_choice()
            due = choice is not None or self._last is None
            if due != (seen is not None):
                did = "stopped" if due else "did not stop"
                raise ValueError(f"{did} at step {self.steps_read}")
            if seen is None:
                break
            if choice is not None:
                self.taken.append(choice)
            variables = PackedState(seen.vars, seen.marks or ())
            steps.append(Step(seen.at, variables, seen.offered, seen.output))
            self._last = seen
            self.steps_read += 1
        if self.next_choice() is not None:
            return Part(steps, self.taken[first:]) if self.mode.every_step else Part([], [])
        assert self._last
        self.finished = True
        if not self.mode.every_step:
            steps, first = steps[-1:], 0
        error = REFUSED if len(self.taken) < len(self.run.choices) else None
        return Result(steps, self.taken[first:], self._last.ending, error=error)
