"""From a failure on a run of picks to the step at which it shows, on a run of choice ids."""

from dataclasses import replace

from ..model import EVERY_STEP, Failure, Run
from .reproducer import Reproducer
from .scenario import cut_at_its_step


def locate(reproducer: Reproducer) -> Failure | None:
    """Give the failure at its step, or None if no try shows it. Most need no try at all.

    The run keeps picks only if the failure does not show without them.
    """
    failure, scenario = reproducer.failure, reproducer.scenario
    origin, cut = failure.finding, cut_at_its_step(failure)
    if origin.step is not None and failure.mode.every_step and not cut.run.picks:
        return cut
    if failure.unanswered:
        return _where_it_stops_answering(reproducer)
    # With every step shown, it may first show in another field.
    wider = Reproducer(
        scenario,
        failure,
        reproducer.budget,
        lambda finding: (finding.engine, finding.kind) == (origin.engine, origin.kind),
    )
    for mode in dict.fromkeys([EVERY_STEP, failure.mode]):
        in_mode = replace(scenario, mode=mode)
        if found := wider.shows(in_mode.with_run(Run(origin.choices or (), seed=cut.run.seed))):
            return found
        if failure.run.picks and (shortest := wider.shortest_prefix(in_mode)):
            return shortest[0]
    return None


def _where_it_stops_answering(reproducer: Reproducer) -> Failure | None:
    scenario, inputs = reproducer.scenario, reproducer.scenario.runner.inputs
    if not (shortest := reproducer.shortest_prefix(scenario)):
        return None
    found, before = shortest
    if found.run.picks and before and inputs.can_go_on(before):
        last = inputs.choice_for(found.run.picks[-1], before.steps[-1])
        by_ids = Run([*before.choices, last], seed=found.run.seed)
        found = reproducer.shows(scenario.with_run(by_ids)) or found
    return found.reworded(step=found.run.length())
