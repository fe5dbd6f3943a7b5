"""Taking two traced engines through the stages, from their logs to a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..comparison.tolerances import Tolerances
from ..model import Result, Run
from ..parallel import result_of
from .pairing import pair_up
from .recording import Recording
from .repairs import repairs
from .slicing import FailingStep, Side, Weights, both_sides, suspects
from .substitution import substitutions
from .trials import Goal, Trials
from .voting import Evidence, Verdict, Votes, judge, sliced_lines


@dataclass(frozen=True)
class Case:
    """A run on which alterations are tried."""

    run: Run
    is_failing: bool
    step: FailingStep | None = None
    """Where it fails, if it was traced that far."""


@dataclass(frozen=True)
class Analysis:
    cases: Sequence[Case]
    """The first is the finding's own run."""
    tolerances: Tolerances
    work: int
    seconds: float
    """The budget of each side's repairs. Its substitutions get a further half of that."""

    def verdict(self, recordings: Sequence[Recording], segments: int) -> Verdict:
        steps = [case.step for case in self.cases if case.step]
        traces = [each.trace(segments) for each in recordings]
        sides = both_sides(traces, pair_up(traces, {step.segment for step in steps}))
        slices = zip(*(suspects(sides, step) for step in steps), strict=True)
        runs = [case.run for case in self.cases]
        ours, theirs = map(Recording.plain_results, recordings, (runs, runs), traces)
        goals = self._goals(ours, theirs), self._goals(theirs, ours)
        pending = [
            recording.client.thread.submit(self._evidence, recording, side, each, aims)
            for recording, side, each, aims in zip(recordings, sides, slices, goals, strict=True)
        ]
        failing_runs = sum(case.is_failing for case in self.cases)
        return judge([*map(result_of, pending)], steps[0].segment, failing_runs)

    def _goals(
        self, ours: Sequence[Result | None], theirs: Sequence[Result | None]
    ) -> dict[int, Goal]:
        """Give the goal of each case that both sides can play unaltered, by the case's number."""
        return {
            number: Goal(case.run, own, other, case.is_failing)
            for number, (case, own, other) in enumerate(zip(self.cases, ours, theirs, strict=True))
            if own and other
        }

    def _evidence(
        self, recording: Recording, side: Side, slices: Sequence[Weights], goals: dict[int, Goal]
    ) -> Evidence:
        sliced = sliced_lines(slices)
        if 0 not in goals:
            return Evidence(side, sliced)
        steps = {number: case.step for number, case in enumerate(self.cases) if case.step}
        trials = Trials(recording, side.trace, self.tolerances)
        trials.allow(self.work, self.seconds)
        sound, partial = repairs(side, trials, [*goals.values()], steps[0], sliced)
        trials.allow(self.work // 2, self.seconds / 2)
        runs = [(goals[n], steps[n], s) for n, s in zip(steps, slices, strict=True) if n in goals]
        is_settled = any(each.votes == 1 for each in sound.values())
        substituted = Votes() if is_settled else substitutions(side, trials, runs)
        return Evidence(side, sliced, sound, partial, substituted)
