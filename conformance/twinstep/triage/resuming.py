"""Starting a try from a save, where it begins as the failing run does."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec

from ..model import Failure, Mode, Result, Run, RunOutcome, Step
from ..model.conditions import Interruption
from ..model.runs import DrawWrong, Instruction
from ..text import shared_length
from .limits import LEAST_RESUMED_RUN
from .scenario import Scenario

# Self-checks use the slots 0 and 1. A try saves in the slot that it does not restore from.
SLOTS = (2, 3)
STEPS_BEFORE_AN_EDIT = 8


class _Resuming(Interruption, frozen=True):
    restored_slot: int | None = None
    saved_step: int | None = None
    saved_slot: int = 0

    def instructions(self, step: int, run: Run, draw: DrawWrong) -> Iterator[Instruction]:
        if step == 0 and self.restored_slot is not None:
            yield "restore", self.restored_slot
        if step == self.saved_step:
            yield "save", self.saved_slot


class Checkpoint:
    """One save in each engine, made in passing by an earlier try."""

    def __init__(self) -> None:
        self._choices: list[str] = []
        self._steps: list[Step] = []
        self._slot = SLOTS[0]

    @classmethod
    def checked(cls, scenario: Scenario, failure: Failure) -> "Checkpoint | None":
        """Give a checkpoint if the engines can save, and fail in just the same way from a save."""
        engines, finding = scenario.runner.pool.engines, failure.finding
        if (
            scenario.run.length() < LEAST_RESUMED_RUN
            or (scenario.condition, scenario.mode, finding.kind) != (None, Mode(), "mismatch")
            or not all(e.streams and "save_restore" in e.hello.features for e in engines)
        ):
            return None
        checkpoint = cls()
        for _ in ("to save", "to restore"):
            outcome, _steps = checkpoint.play(scenario, scenario.run)
            if _symptom(failure) not in map(_symptom, outcome.failures):
                return None
        return checkpoint

    def play(self, scenario: Scenario, failing: Run) -> tuple[RunOutcome, int]:
        """Give the outcome as if the run were played whole, and how many steps were played."""
        run = scenario.run
        choices = [*run.choices]
        start = len(self._choices) if choices[: len(self._choices)] == self._choices else 0
        # Passes work backwards, so the save is twice as far from the end as this try's edit is.
        later = 2 * shared_length(choices, failing.choices) - len(choices) - STEPS_BEFORE_AN_EDIT
        saving = later > 0 and 2 * (later - start) >= len(choices) - start
        other_slot = sum(SLOTS) - self._slot
        resuming = _Resuming(
            restored_slot=self._slot if start else None,
            saved_step=later - start if saving else None,
            saved_slot=other_slot,
        )
        outcome = scenario.runner.play_one(run.between(start, None), resuming.mode())
        skipped = self._steps[:start]
        whole = RunOutcome(run, scenario.mode, {})
        whole.failures = [_after(skipped, scenario, each) for each in outcome.failures]
        if outcome.result is None:
            self._choices = []  # The process that held the save may be gone.
        else:
            whole.result = _whole(skipped, run, outcome.result)
            if saving and len(whole.result.steps) > later:
                self._steps = [step.without_vars() for step in whole.result.steps[:later]]
                self._choices, self._slot = choices[:later], other_slot
        return whole, len(choices) - start + 1


def _symptom(failure: Failure) -> tuple[object, ...]:
    finding = failure.finding
    return finding.step, finding.field, finding.expected, finding.actual


def _whole(skipped: list[Step], run: Run, result: Result) -> Result:
    choices = [*run.choices[: len(skipped)], *result.choices]
    return msgspec.structs.replace(result, steps=skipped + result.steps, choices=choices)


def _after(skipped: list[Step], scenario: Scenario, failure: Failure) -> Failure:
    run = scenario.run
    results = {name: _whole(skipped, run, result) for name, result in failure.results.items()}
    finding = failure.finding.after(run.choices[: len(skipped)])
    return replace(failure, finding=finding, run=run, mode=scenario.mode, results=results)
