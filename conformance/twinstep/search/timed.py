"""`diff --time`: sampling and exploring until the time is up."""

from dataclasses import replace
from time import monotonic

from ..model.runs import MAX_STEPS
from ..progress import progress
from ..running.runner import Runner
from ..running.sampling import Unit, add_unit
from ..running.totals import Totals
from .explorer import EPOCH_RUNS, EXPLORED_SHARE, Explorer, Plan

FIRST_RUNS = 8
# Each time that runs are lengthened there are more of them too, so breadth grows with depth.
MORE_RUNS = 1.5
BATCH_SECONDS = 0.25


class _Stage:
    """A stage plays the runs of one length: exactly those that `diff` plays with `options()`."""

    def __init__(self, runner: Runner, totals: Totals, first: Unit, exploring: bool) -> None:
        self.runner, self.totals, self.first = runner, totals, first
        self.explorer = Explorer(runner, totals, Plan(first.seed, first.max_steps))
        self.explored_share = EXPLORED_SHARE if exploring else 0
        self.paths = self.reached_the_cap = 0

    def options(self) -> str:
        explored = self.explorer.runs
        return f"--paths {self.paths} --max-steps {self.first.max_steps} --explore {explored}"

    def play_until(self, paths: int, deadline: float) -> None:
        size = 1
        while self.paths < paths and not self.totals.budget.spent:
            started, numbers = monotonic(), range(self.paths, min(paths, self.paths + size))
            extent = add_unit(self.runner, self.totals, replace(self.first, numbers=numbers))
            if extent.longest == self.first.max_steps:
                self.reached_the_cap += extent.stopped
            self.paths = numbers.stop
            if monotonic() - started < BATCH_SECONDS:
                size *= 2
            while self._explorer_is_behind() and monotonic() < deadline:
                self.explorer.epoch()
            if monotonic() >= deadline:
                return

    def _explorer_is_behind(self) -> bool:
        due = self.paths * self.explored_share
        return self.explorer.runs + EPOCH_RUNS <= due and not self.totals.budget.spent


def compare_until(
    runner: Runner, totals: Totals, first: Unit, exploring: bool, seconds: float
) -> None:
    """Start with runs like `first`, and double their length while most of them reach it."""
    deadline, paths = monotonic() + seconds, FIRST_RUNS
    stage, earlier = _Stage(runner, totals, first, exploring), None
    with progress(runner.program.name, None):
        while True:
            stage.play_until(paths, deadline)
            if monotonic() >= deadline or totals.budget.spent:
                break
            paths, steps = round(paths * MORE_RUNS), min(MAX_STEPS, 2 * stage.first.max_steps)
            if 2 * stage.reached_the_cap > stage.paths and steps > stage.first.max_steps:
                stage, earlier = _Stage(runner, totals, first.with_length(steps), exploring), stage
    note = f"{runner.program.name}: in {round(seconds, 2):g} s, got as far as {stage.options()}"
    note += "; those options repeat it in place of --time"
    if earlier and earlier.paths > stage.paths:
        note += f". Before that it played more but shorter runs, which {earlier.options()} repeats"
    totals.notes.append(note)
