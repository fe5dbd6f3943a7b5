"""Checking each engine against itself."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ..findings import Finding
from ..judge.compare import mismatch
from ..runs import EVERY_STEP, FINAL_ONLY, Mode, Result, Run
from .panel import Flaw, Panel

# An engine that flips a coin at each load escapes 20 of them once in a million times.
FRESH_LOADS = 20
# Large programs get fewer, so that loading stays a small part of the job.
LOAD_BUDGET_CHARACTERS = 4_000_000

AFTER_A_LOAD = "after loading the program again"
IN_A_FRESH_PROCESS = "in a fresh process"

Baseline = dict[str, Sequence[Result]]


def self_disagreements(
    panel: Panel, runs: Sequence[Run], mode: Mode, baseline: Baseline
) -> list[Flaw]:
    """Play the runs again and again, and give each engine's first departure from its baseline."""
    flaws: dict[str, Flaw] = {}
    for occasion, positions, again in _occasions(panel, len(runs), mode):
        if occasion == AFTER_A_LOAD and (failures := _load_again(panel)):
            return [panel.flaw(failure, Run(), mode, {}) for failure in failures]
        if occasion == IN_A_FRESH_PROCESS:
            panel.team.restart()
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
    """Each repeat in turn, with the positions of the runs to play."""
    everything = range(count)
    yield "in the same load", everything[::-1], mode
    if mode == EVERY_STEP:
        yield "for its final state alone", everything, FINAL_ONLY
    loads = max(1, min(FRESH_LOADS, LOAD_BUDGET_CHARACTERS // (len(panel.program.text) + 1)))
    for load in range(loads):
        yield AFTER_A_LOAD, everything[load % count :: loads], mode
    yield IN_A_FRESH_PROCESS, everything, mode


def _load_again(panel: Panel) -> list[Finding]:
    failures = [failure.finding for failure in panel.team.load(panel.program.text).values()]
    if failures:  # Leave the engines loaded, for whoever uses them next.
        panel.team.restart()
        panel.team.load(panel.program.text)
    return [
        failure.but(
            kind="nondeterministic",
            rule="load.replaces",
            field="load",
            message=f"loaded the program once, but on another load it {failure.message}",
        )
        for failure in failures
    ]
