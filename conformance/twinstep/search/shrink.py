"""Shrinking a failing run."""

from ..panel.panel import Flaw, Panel
from ..runs import Run


def shrink(panel: Panel, flaw: Flaw) -> Flaw:
    """A simpler run with the same failure. `flaw.run` is given by choice ids alone."""
    step = flaw.finding.step
    if step is None:
        return flaw
    run = Run(choices=flaw.run.choices[:step], seed=flaw.run.seed)
    for found in panel.judge([run], flaw.mode).flaws.get(0, ()):
        if found.finding.signature() == flaw.finding.signature():
            return found
    return flaw
