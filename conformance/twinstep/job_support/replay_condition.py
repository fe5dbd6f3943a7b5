"""Replaying one run under a condition: each engine against its own plain play."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from ..engines.pool import EnginePool
from ..errors import JobError
from ..files import read_text
from ..model import Record, Run, RunOutcome
from ..model.conditions import Circumstance
from ..model.record import leaving_out
from ..running.conditions import condition_for, not_installed, what_to_add
from ..running.runner import Runner
from ..running.self_checks import alone, play_twice
from ..running.totals import Totals
from ..running.tracing import USUAL_VIEW, View, trace_of
from ..text import quoted
from ..triage.self_disagreement import can_judge, described, other_runs
from ..triage.tries import tries_to_show
from .context import run_phases

GivenCondition = Circumstance | dict[str, object] | str


def read_condition(given: GivenCondition) -> Circumstance:
    """Text that is no JSON object names a file that holds one."""
    if isinstance(given, str) and not given.lstrip().startswith("{"):
        given = read_text(Path(given))
    try:
        if isinstance(given, str):
            return msgspec.json.decode(given, type=Circumstance)
        return msgspec.convert(given, Circumstance)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise JobError(f"--condition: give a finding's `condition`, as JSON: {error}") from None


def replay_under(
    runner: Runner,
    circumstance: Circumstance,
    run: Run,
    record: Record,
    found_in: str | None = None,
    view: View = USUAL_VIEW,
) -> None:
    """Engines that cannot support the condition are left out, but never `found_in`."""
    run = runner.inputs.given(run)
    phase = partial(_play, circumstance, run, record, found_in, view)
    run_phases(runner, [phase], record.child(leaving_out("covered")))


def replay_without_its_condition(runner: Runner, case: str, run: Run, record: Record) -> None:
    """For a case of version 1, which says only that an engine disagreed with itself."""
    part = record.child(lambda played: played if played.findings else played.but(traces=[]))
    replay_under(runner, Circumstance("after-runs", (*other_runs(runner), run)), run, part)
    if not part.outcomes().findings:
        record.note(
            f"{case} was saved without its condition. It was repeated, also after other runs, but"
            " only `twinstep selfcheck` can judge whether its bug is gone"
        )


def _play(
    circumstance: Circumstance,
    run: Run,
    record: Record,
    found_in: str | None,
    view: View,
    runner: Runner,
    totals: Totals,
) -> None:
    occasion = condition_for(circumstance).occasion
    lacks = {engine.name: what_to_add(engine, circumstance.name) for engine in runner.pool.engines}
    for name, lack in lacks.items():
        if lack:
            needed = found_in in (None, name) or all(lacks.values())
            (totals.errors if needed else totals.notes).append(
                f"{name} cannot be checked {occasion}: {lack}"
            )
            continue
        one = alone(runner, name)
        outcome = _first_to_fail(one, circumstance, run)
        trace = trace_of(_as_each_source(one, outcome), outcome, view)
        totals.notes += view.unmatched(trace)
        if len(outcome.answers) > 1:  # Or else it failed in plain play.
            plays = {s: occasion if s == name else "plain play" for s in trace.plays()}
            trace = trace.renamed({source: f"{name}, {play}" for source, play in plays.items()})
        record.add(trace)
        if not outcome.failures and (doubt := _doubt(one, circumstance, run, outcome)):
            totals.errors.append(f"{name}: {doubt}")
            totals.counts.not_judged += 1
        else:
            totals.add(outcome)


def _as_each_source(runner: Runner, outcome: RunOutcome) -> Runner:
    """The steps that a large run has dropped were alike in both plays, so plain play gives them."""
    [engine] = runner.pool.engines
    named = [replace(engine, spec=replace(engine.spec, name=name)) for name in outcome.answers]
    return replace(runner, pool=EnginePool(named))


def _first_to_fail(runner: Runner, circumstance: Circumstance, run: Run) -> RunOutcome:
    """Of enough tries for a failure that comes and goes; or else the last."""
    for _ in range(tries_to_show(circumstance)):
        if (outcome := play_twice(runner, circumstance, run)).failures:
            break
    outcome.failures = [
        described(runner, failure, circumstance) if failure.condition else failure
        for failure in outcome.failures
    ]
    return outcome


def _doubt(runner: Runner, circumstance: Circumstance, run: Run, outcome: RunOutcome) -> str | None:
    """Why this pass could have been given with the bug still there."""
    assert outcome.result
    taken = len(outcome.result.choices)
    if not can_judge(circumstance):
        return "it did not fail, but this failure showed too seldom for that to mean anything"
    if circumstance.installed and (
        missing := not_installed(runner.pool.engines[0], circumstance.settings)
    ):
        return f"the failure was found with {', '.join(missing)} installed, which it is not here"
    if taken < len(run.choices):
        return f"it refuses the choice {quoted(run.choices[taken])}"
    if circumstance.steps and circumstance.steps[0] > taken:
        return f"the run ends before step {circumstance.steps[0]}, where the condition begins"
    before = run.choices[: circumstance.steps[0] if circumstance.steps else 0]
    wrong = [[move for move in moves if isinstance(move, str)] for moves in circumstance.wrong]
    others = [*circumstance.earlier, *(Run([*before, *ids], seed=run.seed) for ids in wrong)]
    if any(each.result and each.result.error for each in runner.play(others)):
        return "it refuses a choice of the condition's earlier runs or wrong inputs"
    return None
