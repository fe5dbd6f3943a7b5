"""Replaying one run under a condition: each engine against its own plain play."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

import msgspec

from ..engines.pool import EnginePool
from ..errors import JobError
from ..family import Phase
from ..files import read_text
from ..formats.runs import RecordedRun
from ..model import Record, Run, RunOutcome
from ..model.conditions import AboutChecksum, AfterRuns, Condition, StoredCondition
from ..model.record import leaving_out
from ..running.runner import Runner
from ..running.stored_checksums import check_stored
from ..running.totals import Totals
from ..running.tracing import USUAL_VIEW, View, trace_of
from ..self_checks.checksums import judge_checksum
from ..self_checks.counting import check_against_themselves
from ..self_checks.plans import thorough
from ..self_checks.playing import PLAIN_PLAY, play_twice, single_engine
from ..self_checks.support import not_installed, what_to_add
from ..text import quoted
from ..triage.confirm import stand_in_runs, tries_to_show
from .context import run_phases

GivenCondition = Condition | dict[str, object] | str


def read_condition(given: GivenCondition) -> Condition:
    """Read a condition. Text that is no JSON object names a file that holds one."""
    if isinstance(given, str) and not given.lstrip().startswith("{"):
        given = read_text(Path(given))
    try:
        if isinstance(given, str):
            given = msgspec.json.decode(given)
        return cast(Condition, msgspec.convert(given, StoredCondition))
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise JobError(f"--condition: give a finding's `condition`, as JSON: {error}") from None


def replay_under(
    runner: Runner,
    condition: Condition,
    run: Run,
    record: Record,
    found_in: str | None = None,
    view: View = USUAL_VIEW,
    recorded: RecordedRun | None = None,
) -> None:
    """Engines that cannot support the condition are left out, but never `found_in`."""
    run = runner.inputs.given(run)
    for stretch in condition.stretches(run):  # The game's inputs may have changed since.
        runner.inputs.given(Run(runner.inputs.storable(stretch.moves).choices))
    phases: list[Phase] = [partial(_play, condition, run, record, found_in, view)]
    if recorded and recorded.checksums:
        phases.insert(0, partial(check_stored, recorded=recorded, run=run))
    run_phases(runner, phases, record.child(leaving_out("covered")))


def replay_without_its_condition(runner: Runner, run: Run, record: Record) -> None:
    """Try every condition on a case of version 1, which says only that an engine was unsteady."""

    def under_each(runner: Runner, totals: Totals) -> None:
        check_against_themselves(runner, totals, [run], thorough(1, rollback=0))

    part = record.child(lambda played: played if played.findings else played.but(traces=[]))
    replay_under(runner, AfterRuns(earlier=(*stand_in_runs(runner), run)), run, part)
    if not part.outcomes().findings:
        run_phases(runner, [under_each], part.child(leaving_out("covered")))
    if not part.outcomes().findings:
        record.error(
            "it was saved without its condition, so nothing shows that its bug is gone. Run"
            " `twinstep selfcheck --save-regression`, and delete this case once that passes"
        )


def _play(
    condition: Condition,
    run: Run,
    record: Record,
    found_in: str | None,
    view: View,
    runner: Runner,
    totals: Totals,
) -> None:
    occasion = condition.when()
    lacks = {engine.name: what_to_add(engine, condition) for engine in runner.pool.engines}
    for name, lack in lacks.items():
        if lack:
            needed = found_in in (None, name) or all(lacks.values())
            (totals.errors if needed else totals.notes).append(
                f"{name} cannot be checked {occasion}: {lack}"
            )
            continue
        one = single_engine(runner, name)
        outcome = _first_to_fail(one, condition, run)
        trace = trace_of(_as_each_source(one, outcome), outcome, view)
        totals.notes += view.unmatched(trace)
        if len(outcome.answers) > 1:  # Or else it failed in plain play.
            plays = {s: occasion if s == name else PLAIN_PLAY for s in trace.plays()}
            trace = trace.renamed({source: f"{name}, {play}" for source, play in plays.items()})
        record.add(trace)
        if not outcome.failures and (doubt := _doubt(one, condition, run, outcome)):
            totals.count_not_judged(f"{name}: {doubt}")
        else:
            totals.add(outcome)


def _as_each_source(runner: Runner, outcome: RunOutcome) -> Runner:
    """Give the one engine under the name of each play, so that a trace can play both again.

    The steps that a large run has dropped were alike in both plays, so plain play gives them.
    """
    [engine] = runner.pool.engines
    named = [replace(engine, spec=replace(engine.spec, name=name)) for name in outcome.answers]
    return replace(runner, pool=EnginePool(named))


def _first_to_fail(runner: Runner, condition: Condition, run: Run) -> RunOutcome:
    """Make enough tries for a failure that comes and goes, and give the first that fails."""
    for _ in range(tries_to_show(condition)):
        runner.pool.restart()
        [outcome] = play_twice(runner, condition, [run])
        if outcome.failures:
            break
    outcome.failures = [
        each.reworded(condition=condition) if each.condition else each for each in outcome.failures
    ]
    return outcome


def _doubt(runner: Runner, condition: Condition, run: Run, outcome: RunOutcome) -> str | None:
    """Say why this pass could have been given with the bug still there."""
    assert outcome.result
    taken = len(outcome.result.choices)
    if not condition.can_judge:
        return "it did not fail, but this failure showed too seldom for that to mean anything"
    if condition.installed and (
        missing := not_installed(runner.pool.engines[0], condition.settings)
    ):
        return f"the failure was found with {', '.join(missing)} installed, which it is not here"
    if taken < len(run.choices):
        return f"it refuses the choice {quoted(run.choices[taken])}"
    if condition.steps and condition.steps[0] > taken:
        return f"the run ends before step {condition.steps[0]}, where the condition begins"
    if isinstance(condition, AboutChecksum) and (why := judge_checksum(runner, condition, run)[1]):
        return why
    others = [
        Run([*each.after.choices, *each.moves.choices], seed=each.after.seed)
        for each in condition.stretches(run)
    ]
    if any(each.result and each.result.error for each in runner.play(others)):
        return "it refuses a choice of the condition's earlier runs or wrong inputs"
    return None
