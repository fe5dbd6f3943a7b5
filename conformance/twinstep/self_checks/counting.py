"""Adding self-checks to a job's totals."""

from collections.abc import Sequence

from ..model import Run
from ..model.conditions import Restore, Rollback
from ..parallel import thread_map
from ..running.runner import Runner
from ..running.totals import Totals
from .notes import brief_notes
from .plans import REPEATS, Checked, Effort, check_engine


def check_against_themselves(
    runner: Runner, totals: Totals, runs: Sequence[Run], effort: Effort = REPEATS
) -> None:
    """Look harder at runs that the totals have counted already."""
    names = runner.pool.names
    each = thread_map(lambda name: check_engine(runner, name, runs, effort), names)
    engines = dict(zip(names, each, strict=True))
    totals.notes += brief_notes(engines)
    for name, checked in engines.items():
        count_failures(totals, checked)
        require_rollback(totals, name, checked)


def count_failures(totals: Totals, checked: Checked) -> None:
    for failures in checked.failures:
        first, *others = failures
        if isinstance(first.condition, Restore):  # What a save leaves out may be several things.
            totals.recount_as_failed(failures)
        else:
            totals.recount_as_failed([first.reworded(occurrences=len(failures))], others)


def require_rollback(totals: Totals, engine: str, checked: Checked) -> None:
    """A job that was asked to roll back is not judged if it could not."""
    if lack := checked.lacking.get(Rollback):
        totals.counts.not_judged += 1
        totals.errors.append(
            f"--rollback was asked for, but {engine} cannot be rolled back: {lack}"
        )
