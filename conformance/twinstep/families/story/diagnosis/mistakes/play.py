"""Mistakes in serving `play`."""

from functools import cached_property

from .....model import Run, Step
from ..model import Json, Table
from ..ops import ModelEngine
from .table import mistake

_PICK = "take offered choice number `pick mod count`, counting from 0."


@mistake(
    "play.results", "the node's id is reported as the ending", "report the node's `ending` string."
)
class NodeIdAsEnding(ModelEngine):
    def reported_ending(self) -> str:
        return self.ending() and self.at


@mistake(
    "play.fresh-start",
    "each run starts with the variables that the run before it left",
    "copy the story's initial values into a new table for each run.",
)
class VariablesSharedBetweenRuns(ModelEngine):
    @cached_property
    def shared(self) -> Table:
        return super().initial_variables()

    def initial_variables(self) -> Table:
        return self.shared


@mistake("play.picks", "picks are counted from 1", _PICK)
class PicksFromOne(ModelEngine):
    def picked(self, offered: list[Json], pick: int) -> Json:
        return super().picked(offered, pick - 1)


@mistake("play.picks", "a pick past the last choice takes the last choice", _PICK)
class PicksClamped(ModelEngine):
    def picked(self, offered: list[Json], pick: int) -> Json:
        return offered[min(pick, len(offered) - 1)]


@mistake("play.picks", "picks count the listed choices, offered or not", _PICK)
class PicksAmongListed(ModelEngine):
    def picked(self, offered: list[Json], pick: int) -> Json:
        return super().picked(self.listed(), pick)


@mistake(
    "play.picks",
    "picks stop after 200 choices",
    "apply `max_steps` to `sample` alone; a run has no limit.",
)
class PicksStopAt200(ModelEngine):
    def take_picks(self, run: Run) -> None:
        super().take_picks(Run(picks=run.picks[: max(0, 200 - len(self.taken))]))


@mistake(
    "play.steps", 'with `"steps":false` the one step is the initial state', "give the final state."
)
class FirstStepForFinal(ModelEngine):
    def only_step(self) -> Step:
        self.reset()
        return self.step()


@mistake(
    "play.vars",
    "`vars` lists flags and items that were assigned 0",
    "leave a flag or item out of `vars` while it is 0.",
)
class ZeroCountersInVars(ModelEngine):
    def shown(self, counters: Table) -> list[str]:
        return list(counters)


@mistake(
    "play.refusal", "a run takes its picks after a refused choice", "end the run at the refusal."
)
class PicksAfterRefusal(ModelEngine):
    def goes_on_to_picks(self, refusal: str | None) -> bool:
        return True


@mistake(
    "play.save-restore",
    "a save keeps only whether each flag and item is set",
    "save their values; the canonical string does not hold them.",
)
class SaveLosesValues(ModelEngine):
    def save_and_restore(self) -> None:
        for counters in (self.flags, self.items):
            counters.update(dict.fromkeys(self.held(counters), 1))
