"""Replaying one run."""

from ..model.report import Report, Trace
from ..model.runs import Run
from ..running.runner import Runner
from ..running.self_checks import check_against_themselves
from ..running.totals import Totals
from ..text import counted, quoted
from .context import run_phases


def replay_run(runner: Runner, run: Run, report: Report) -> None:
    """Compare the engines on the run, then each with itself. The report gets the run's trace."""

    def play(runner: Runner, totals: Totals) -> None:
        outcome = runner.play_one(run)
        totals.add(outcome)
        results = outcome.results
        taken = max([list(run.choices), *(result.choices for result in results.values())], key=len)
        report.traces.append(Trace(runner.program.name, taken, results))
        if outcome.failures or not (result := outcome.result):
            return
        if result.error:
            refused, *unplayed = run.choices[len(result.choices) :]
            refusal = f"every engine refuses the choice {quoted(refused)}: {result.error.code}"
            if unplayed:
                totals.errors.append(
                    f"{refusal}; {counted(len(unplayed), 'choice')} could not be played"
                )
            else:
                totals.notes.append(refusal)
        check_against_themselves(runner, totals, [run])

    run_phases(runner, [play], report, shrinking=False)
    report.covered = []
