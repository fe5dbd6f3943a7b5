"""What needs no second engine: repeating runs, and saving and restoring."""

from collections.abc import Sequence

from ..panel.panel import Flaw, Panel
from ..panel.repeat import Baseline, self_disagreements
from ..panel.tally import Tally
from ..runs import EVERY_STEP, SAVE_RESTORE, Run
from ..text import counted


def check_against_themselves(panel: Panel, tally: Tally, runs: Sequence[Run]) -> None:
    """Look harder at runs that the tally has counted already."""
    known = {flaw.finding.signature() for flaw in tally.flaws()}
    savers = [e.name for e in panel.team.engines if "save_restore" in e.hello.features]
    flaws = _unstable(panel, runs)
    if not flaws:
        note = f"repeated {counted(len(runs), 'run')} in fresh loads and in fresh processes"
        if savers:
            # One at a time, so that one engine's crash does not spare another.
            batches = [panel.only([name]).judge(runs, SAVE_RESTORE) for name in savers]
            flaws = [flaw for batch in batches for found in batch.flaws.values() for flaw in found]
            note += f"; asked {', '.join(savers)} to save and restore at every step"
        tally.notes.append(note)
    flaws = [flaw for flaw in flaws if flaw.finding.signature() not in known]
    for flaw in flaws:
        tally.add_flaw(flaw)
    overturned = min(tally.counts.passed, len({id(flaw.run) for flaw in flaws}))
    tally.counts.passed -= overturned
    tally.counts.failed += overturned


def _unstable(panel: Panel, runs: Sequence[Run]) -> list[Flaw]:
    played = panel.team.play(runs, EVERY_STEP)
    failures = [
        panel.flaw(results.failure, runs[len(results.results)], EVERY_STEP, {})
        for results in played
        if results.failure
    ]
    baseline: Baseline = {n: r.results for n, r in zip(panel.names, played, strict=True)}
    return failures or self_disagreements(panel, runs, EVERY_STEP, baseline)
