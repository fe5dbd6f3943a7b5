"""Adding self-checks to a job's totals."""

from collections.abc import Sequence
from dataclasses import replace

from ..model import Failure, Run
from ..model.conditions import OtherVariables, Restore, Rollback
from ..parallel import thread_map
from ..running.runner import Runner
from ..running.totals import Totals
from .notes import brief_notes
from .plans import REPEATS, Checked, Effort, check_engine


def check_against_themselves(
    runner: Runner, totals: Totals, runs: Sequence[Run], effort: Effort = REPEATS
) -> None:
    """Check each engine against itself, on runs that the totals have counted already."""
    names = runner.pool.names
    each = thread_map(lambda name: check_engine(runner, name, runs, effort), names)
    engines = dict(zip(names, each, strict=True))
    totals.notes += brief_notes(engines)
    for name, checked in engines.items():
        failures = [[_as_in_the_job(runner, each) for each in some] for some in checked.failures]
        count_failures(totals, replace(checked, failures=failures))
        require_what_was_asked(totals, name, checked, rollback=True)


def _as_in_the_job(runner: Runner, failure: Failure) -> Failure:
    """Word a crash in plain play as the job's comparator does, so that it has the same key."""
    if failure.condition or not failure.unanswered:
        return failure
    return replace(failure, finding=runner.comparator.unanswered(failure.finding))


def count_failures(totals: Totals, checked: Checked) -> None:
    for failures in checked.failures:
        first, *others = failures
        if isinstance(first.condition, Restore):  # What a save leaves out may be several things.
            totals.recount_as_failed(failures)
        else:
            totals.recount_as_failed([first.reworded(occurrences=len(failures))], others)


def require_what_was_asked(totals: Totals, engine: str, checked: Checked, rollback: bool) -> None:
    """A job is not judged if it could not try a condition that the user asked for by name."""
    if rollback and (lack := checked.lacking.get(Rollback)):
        totals.count_not_judged(
            f"--rollback was asked for, but {engine} cannot be rolled back: {lack}"
        )
    if lack := checked.lacking.get(OtherVariables):
        totals.count_not_judged(f"--vary was asked for, but could not be tried on {engine}: {lack}")
