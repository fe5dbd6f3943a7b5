"""What needs no second engine: repeating runs, and saving and restoring."""

from collections.abc import Sequence

from ..panel.panel import Panel
from ..panel.repeat import Baseline, self_disagreements
from ..panel.tally import Tally
from ..runs import EVERY_STEP, SAVE_RESTORE, Run
from ..text import counted


def check_against_themselves(panel: Panel, tally: Tally, runs: Sequence[Run]) -> None:
    """Adds flaws and notes to the tally. Its runs are counted elsewhere."""
    played = panel.team.play(runs, EVERY_STEP)
    for results in played:
        if results.failure:
            run = runs[len(results.results)]
            tally.add_flaw(panel.flaw(results.failure, run, EVERY_STEP, {}))
            return
    baseline: Baseline = {n: r.results for n, r in zip(panel.names, played, strict=True)}
    unstable = self_disagreements(panel, runs, EVERY_STEP, baseline)
    for flaw in unstable:
        tally.add_flaw(flaw)
    if unstable:
        return
    note = f"repeated {counted(len(runs), 'run')} in fresh loads and in fresh processes"
    savers = [e.name for e in panel.team.engines if "save_restore" in e.hello.features]
    if savers:
        for flaws in panel.only(savers).judge(runs, SAVE_RESTORE).flaws.values():
            for flaw in flaws:
                tally.add_flaw(flaw)
        note += f"; {', '.join(savers)} also saved and restored at every step"
    tally.notes.append(note)
