"""Checking each engine against itself."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ..judge.compare import mismatch
from ..runs import EVERY_STEP, FINAL_ONLY, Mode, Result, Run
from .panel import Flaw, Panel

# An engine that flips a coin at each load escapes 20 of them once in a million times.
FRESH_LOADS = 20
# Large programs get fewer, so that loading stays a small part of the job.
LOAD_BUDGET_CHARACTERS = 4_000_000

Baseline = dict[str, Sequence[Result]]


def self_disagreements(
    panel: Panel, runs: Sequence[Run], mode: Mode, baseline: Baseline
) -> list[Flaw]:
    """Play the runs again and again, and give each engine's first departure from its baseline."""
    flaws: dict[str, Flaw] = {}
    for occasion, positions, again in _occasions(panel, len(runs), mode):
        played = panel.team.play([runs[position] for position in positions], again)
        for name, results in zip(panel.names, played, strict=True):
            for position, result in zip(positions, results.results, strict=False):
                first = baseline[name][position]
                if not again.every_step:
                    first = replace(first, steps=first.steps[-1:])
                if finding := mismatch(name, "its first answer", first, result, panel.tolerances):
                    finding = finding.but(
                        kind="nondeterministic",
                        rule="play.repeatable",
                        message=f"disagrees with itself when a run is repeated {occasion}",
                    )
                    flaws.setdefault(
                        name, panel.flaw(finding, runs[position], mode, {name: result})
                    )
            if results.failure:
                run = runs[positions[len(results.results)]]
                flaws.setdefault(name, panel.flaw(results.failure, run, again, {}))
        if flaws:
            break
    return list(flaws.values())


def _occasions(panel: Panel, count: int, mode: Mode) -> Iterator[tuple[str, range, Mode]]:
    """Set the stage for each repeat in turn, and name the runs to play on it."""
    everything = range(count)
    yield "in the same load", everything[::-1], mode
    if mode == EVERY_STEP:
        yield "for its final state alone", everything, FINAL_ONLY
    loads = max(1, min(FRESH_LOADS, LOAD_BUDGET_CHARACTERS // (len(panel.program.text) + 1)))
    for load in range(loads):
        if panel.team.load(panel.program.text):
            panel.team.restart()
        yield "after loading the program again", everything[load % count :: loads], mode
    panel.team.restart()
    yield "in a fresh process", everything, mode
