"""From a failure on a run of picks to the step at which it shows, on a run of choice ids."""

from dataclasses import replace

from ..model import EVERY_STEP, FINAL_ONLY, Failure, Run
from ..running.runner import Runner
from .reproduce import reproducer_for


def located(runner: Runner, failure: Failure) -> Failure:
    """The run keeps picks only if the failure does not show without them."""
    if failure.unanswered:
        return _where_it_stops_answering(runner, failure)
    origin = failure.finding
    by_ids = Run(choices=origin.choices or (), seed=failure.run.seed)
    for mode in (EVERY_STEP, FINAL_ONLY) if failure.mode == FINAL_ONLY else (failure.mode,):
        # With every step shown, it may first show in another field.
        reproducer = replace(
            reproducer_for(runner, replace(failure, mode=mode)),
            is_same=lambda finding: (finding.engine, finding.kind) == (origin.engine, origin.kind),
        )
        if found := reproducer.failure_of(by_ids):
            return found
        if failure.run.picks and (shortest := reproducer.shortest_prefix(failure.run)):
            return shortest[0]
    return failure


def _where_it_stops_answering(runner: Runner, failure: Failure) -> Failure:
    reproducer, origin = reproducer_for(runner, failure), failure.finding
    if origin.step is not None and origin.choices is not None:  # `execute` has told the step.
        run = Run(origin.choices[: origin.step], seed=failure.run.seed)
        if found := reproducer.failure_of(run):
            return found
    if not (shortest := reproducer.shortest_prefix(failure.run)):
        message = f"{failure.finding.message}; this run does not fail when it is played again"
        return failure.reworded(message=message, choices=None)
    found, before = shortest
    if found.run.picks and before and runner.inputs.can_go_on(before):
        last = runner.inputs.choice_for(found.run.picks[-1], before.steps[-1])
        found = reproducer.failure_of(Run([*before.choices, last], seed=found.run.seed)) or found
    return found.reworded(step=found.run.length(), choices=list(found.run.choices))
