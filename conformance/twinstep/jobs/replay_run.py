"""Replaying one run on a panel."""

from ..diffing.campaign import run_campaign
from ..diffing.self_check import check_against_themselves
from ..findings import Report, Trace
from ..panel.panel import Panel
from ..panel.tally import Tally
from ..runs import EVERY_STEP, Run
from ..text import counted, quoted


def replay_run(panel: Panel, run: Run) -> Report:
    """Compare the engines on the run, then each with itself. The report has the run's trace."""
    traces = []

    def play(panel: Panel, tally: Tally) -> None:
        batch = panel.judge([run], EVERY_STEP)
        tally.add(batch)
        flaws = batch.flaws.get(0)
        results = flaws[0].results if flaws else dict.fromkeys(panel.names, batch.results[0])
        taken = max([list(run.choices), *(result.choices for result in results.values())], key=len)
        traces.append(Trace(panel.program.name, taken, results))
        if flaws:
            return
        [result] = batch.results
        if result.error:
            refused, *unplayed = run.choices[len(result.choices) :]
            refusal = f"every engine refuses the choice {quoted(refused)}: {result.error.code}"
            if unplayed:
                tally.errors.append(
                    f"{refusal}; {counted(len(unplayed), 'choice')} could not be played"
                )
            else:
                tally.notes.append(refusal)
        check_against_themselves(panel, tally, [run])

    report = run_campaign("replay", panel, [play], shrinking=False)
    report.traces, report.covered = traces, []
    return report
