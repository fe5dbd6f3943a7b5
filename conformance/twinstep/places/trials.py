"""Playing runs on a traced engine under an alteration, and comparing them with the other side's."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

from ..comparison.differences import first_difference
from ..comparison.tolerances import Tolerances
from ..engines.client import EngineFailure
from ..model import Result, Run
from .alterations import Alteration
from .recording import Order, Recording
from .trace import Event, Site, Trace

# Work is counted in evaluations. A step and a request cost about as much as so many of them.
STEP_WORK, REQUEST_WORK = 250, 2_500


@dataclass(frozen=True)
class Goal:
    """A run, with what each side gives for it unaltered."""

    run: Run
    own: Result
    other: Result
    is_failing: bool
    """Whether it fails as the finding does."""


@dataclass(frozen=True)
class Outcome:
    gain: int
    """For how many more steps the engines agree than they did. It is negative for fewer."""
    agrees: bool = False
    """Whether they now agree to the run's end."""
    recurs: bool = False
    """Whether they still part in the field in which they did."""


class Trials:
    def __init__(self, recording: Recording, trace: Trace, tolerances: Tolerances) -> None:
        self._recording, self._trace, self._tolerances = recording, trace, tolerances
        start, *steps = map(len, trace.segments)
        self._step_work = STEP_WORK + sum(steps) // len(steps)
        self._most_per_step = 4 * max(steps) + start + 5_000
        self._at_start = {event.site for event in trace.segments[0]}
        self._loaded_with: Alteration | None = None
        self._work, self._deadline, self._is_lost = 0, 0.0, False

    def allow(self, work: int, seconds: float) -> None:
        """Set the budget. The seconds bound what cannot be counted, such as native code."""
        self._work, self._deadline = work, time.monotonic() + seconds

    @property
    def is_spent(self) -> bool:
        return self._is_lost or self._work <= 0 or time.monotonic() > self._deadline

    def outcome(self, goal: Goal, alteration: Alteration) -> Outcome:
        if not (result := self._result(goal, alteration)):
            return Outcome(-1)
        (was, old_field), (now, field) = (self._parting(goal, x) for x in (goal.own, result))
        return Outcome(now - was, field is None, field is not None and field == old_field)

    def is_unspoiled(self, goal: Goal) -> bool:
        """Tell whether the game plays as it did. One that keeps altered values is given up."""
        self._is_lost |= self._result(goal, None) != goal.own
        return not self._is_lost

    def first_changed(
        self, goal: Goal, alteration: Alteration, events: Sequence[Event]
    ) -> Event | None:
        """Give the first of one site's events in a run whose value the alteration changes."""
        self._result(goal, alteration, events[0].site.id)
        altered = zip(events, self._recording.latest_values(), strict=False)
        return next((event for event, text in altered if event.text != text), None)

    def _parting(self, goal: Goal, result: Result) -> tuple[int, str | None]:
        difference = first_difference(goal.other, result, self._tolerances)
        return (difference.step, difference.field) if difference else (_whole(goal), None)

    def _result(
        self, goal: Goal, alteration: Alteration | None, logged: int | None = None
    ) -> Result | None:
        formulas = alteration.formulas if alteration else {}
        evaluation = alteration.evaluation if alteration else 0
        used = {int(n) for each in formulas.values() for n in re.findall(r"v\[(\d+)\]", each)}
        watched = [each for each in {*formulas, *used, logged} if each is not None]
        at_start = alteration and not evaluation and alteration.site in self._at_start
        loaded_with = alteration if at_start else None
        definitions = _definitions_using(self._trace, loaded_with.site) if loaded_with else []
        most = _whole(goal) * self._most_per_step
        order = Order(formulas, evaluation, watched, logged, definitions, most)
        reloads, self._loaded_with = loaded_with is not self._loaded_with, loaded_with
        self._work -= REQUEST_WORK * (1 + reloads) + len(goal.own.steps) * self._step_work
        try:
            return None if self._is_lost else self._recording.result(goal.run, order, reloads)
        except EngineFailure:
            self._is_lost = True
            return None


def _whole(goal: Goal) -> int:
    """Give a number of steps past any at which the run can differ."""
    return goal.run.length() + 2


def _definitions_using(trace: Trace, site: Site) -> list[str]:
    """Give the top-level definitions that used a site as the engine started, in order."""
    definitions, names, is_used = dict[str, None](), set[str](), False
    for each in (event.site for event in trace.segments[0]):
        is_used |= each is site or (each.name or each.operator) in names
        if is_used and each.definition:
            definitions[each.definition], is_used = None, False
            names.update(each.definition.split())
    return [*definitions]
