"""Replaying given runs: the engines against one another, and then each against itself."""

from ..formats.runs import RecordedRun, RunFiles
from ..model import (
    Record,
)
from ..model.record import leaving_out
from ..model.runs import Run
from ..running.recorded_runs import compare_recorded
from ..running.runner import Runner
from ..running.sampling import FULL_LENGTH_PICKS
from ..running.stored_checksums import check_stored
from ..running.totals import Totals
from ..running.tracing import View, trace_of
from ..self_checks.counting import check_against_themselves
from ..text import counted, quoted
from .context import run_phases

REPEATED_RUNS = 40


def replay_run(
    runner: Runner,
    run: Run,
    record: Record,
    view: View,
    allow_refusal: bool,
    name: str | None = None,
    recorded: RecordedRun | None = None,
) -> None:
    """Compare the engines on the run, then each with itself. The record gets the run's trace."""
    run = runner.inputs.given(run)

    def play(runner: Runner, totals: Totals) -> None:
        outcome = runner.play_one(run)
        # With a name, a run that every engine refuses is not judged.
        refused_last = (
            outcome.result
            and outcome.result.error
            and len(outcome.result.choices) + 1 == len(run.choices)
        )
        if name and not (allow_refusal and refused_last):
            totals.recorded.append((name, run))
        if recorded and recorded.checksums:
            check_stored(runner, totals, recorded, run)
        totals.add(outcome)
        record.add(trace := trace_of(runner, outcome, view))
        totals.notes += view.unmatched(trace)
        if outcome.failures or not (result := outcome.result):
            return
        if result.error and not totals.recorded:
            refused, *unplayed = run.choices[len(result.choices) :]
            refusal = f"every engine refuses the choice {quoted(refused)}: {result.error.code}"
            if unplayed:
                totals.errors.append(
                    f"{refusal}; {counted(len(unplayed), 'choice')} could not be played"
                )
            elif allow_refusal:
                totals.notes.append(refusal)
            else:
                totals.errors.append(f"{refusal}; if that is meant, add --allow-refusal")
        check_against_themselves(runner, totals, [run])

    run_phases(runner, [play], record.child(leaving_out("covered")))


def replay_runs(files: RunFiles, seed: int, runner: Runner, totals: Totals) -> None:
    """Compare the engines on recorded runs, and then each with itself on the first few."""
    compare_recorded(files, runner, totals, seed)
    count = min(REPEATED_RUNS, max(1, FULL_LENGTH_PICKS // max(1, files.longest())))
    if totals.recorded and not totals.budget.spent:
        check_against_themselves(runner, totals, [run for _, run in totals.recorded[:count]])
