"""Mistakes in serving `play`."""

from functools import cached_property

from .....model.runs import Run, Step
from ..model import Table
from ..ops import Engine
from ..story import Json
from .table import mistake

_PICK = "take offered choice number `pick mod count`, counting from 0."


@mistake(
    "node-id-as-ending",
    "play.results",
    "the node's id is reported as the ending",
    "report the node's `ending` string.",
)
class NodeIdAsEnding(Engine):
    def reported_ending(self) -> str:
        return self.ending() and self.at


@mistake(
    "variables-shared-between-runs",
    "play.fresh-start",
    "each run starts with the variables that the run before it left",
    "copy the story's initial values into a new table for each run.",
)
class VariablesSharedBetweenRuns(Engine):
    @cached_property
    def shared(self) -> Table:
        return super().initial_variables()

    def initial_variables(self) -> Table:
        return self.shared


@mistake("picks-from-one", "play.picks", "picks are counted from 1", _PICK)
class PicksFromOne(Engine):
    def picked(self, offered: list[Json], pick: int) -> Json:
        return super().picked(offered, pick - 1)


@mistake("picks-clamped", "play.picks", "a pick past the last choice takes the last choice", _PICK)
class PicksClamped(Engine):
    def picked(self, offered: list[Json], pick: int) -> Json:
        return offered[min(pick, len(offered) - 1)]


@mistake(
    "picks-among-listed", "play.picks", "picks count the listed choices, offered or not", _PICK
)
class PicksAmongListed(Engine):
    def picked(self, offered: list[Json], pick: int) -> Json:
        return super().picked(self.listed(), pick)


@mistake(
    "picks-stop-at-200",
    "play.picks",
    "picks stop after 200 choices",
    "apply `max_steps` to `sample` alone; a run has no limit.",
)
class PicksStopAt200(Engine):
    def take_picks(self, run: Run) -> None:
        super().take_picks(Run(picks=run.picks[: max(0, 200 - len(self.taken))]))


@mistake(
    "first-step-for-final",
    "play.steps",
    'with `"steps":false` the one step is the initial state',
    "give the final state.",
)
class FirstStepForFinal(Engine):
    def only_step(self) -> Step:
        self.reset()
        return self.step()


@mistake(
    "zero-counters-in-vars",
    "play.vars",
    "`vars` lists flags and items that were assigned 0",
    "leave a flag or item out of `vars` while it is 0.",
)
class ZeroCountersInVars(Engine):
    def shown(self, counters: Table) -> list[str]:
        return list(counters)


@mistake(
    "picks-after-refusal",
    "play.refusal",
    "a run takes its picks after a refused choice",
    "end the run at the refusal.",
)
class PicksAfterRefusal(Engine):
    def goes_on_to_picks(self, refusal: str | None) -> bool:
        return True


@mistake(
    "save-loses-values",
    "play.save-restore",
    "a save keeps only whether each flag and item is set",
    "save their values; the canonical string does not hold them.",
)
class SaveLosesValues(Engine):
    def save_and_restore(self) -> None:
        for counters in (self.flags, self.items):
            counters.update(dict.fromkeys(self.held(counters), 1))
