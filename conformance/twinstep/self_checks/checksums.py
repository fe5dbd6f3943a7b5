"""Playing a run under a condition that is about the game's checksum."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import msgspec

from ..comparison.checksums import checksum_in, unlike_stored, unsound
from ..engines.client import EngineClient, EngineFailure
from ..engines.saves import JsonSave
from ..model import Run, RunOutcome, Step
from ..model.checksums import Checksum, SaveEdit
from ..model.conditions import AboutChecksum, StoredChecksum, TwoStates
from ..running.runner import Runner
from ..running.stored_checksums import failure_under


def judge_checksum(
    runner: Runner, condition: AboutChecksum, run: Run
) -> tuple[RunOutcome, str | None]:
    """Play the run on one engine. Also says why a pass would prove nothing, if it would not."""
    [name], checksum = runner.pool.names, _declared(runner, condition)
    outcome = runner.play_one(run)
    if not (result := outcome.result) or result.error:
        return outcome, None
    ours = theirs = result.steps[-1]
    run = Run(result.choices, seed=run.seed)
    if isinstance(condition, TwoStates) and condition.edit:
        [restored] = runner.pool.each(partial(_with_and_without, run, condition.edit))
        if not restored or not restored[0].state.differences(restored[1].state):
            return outcome, "the edit of its save no longer changes the state"
        ours, theirs = restored
    elif isinstance(condition, TwoStates):
        other = runner.play_one(condition.other)
        if not other.result or other.result.error:
            return other if other.failures else outcome, None
        theirs = other.result.steps[-1]
    if isinstance(condition, StoredChecksum):
        finding = unlike_stored(name, ours, checksum, condition.stored)
    else:
        assert isinstance(condition, TwoStates)
        declared = condition.but(checksum=checksum)
        finding = unsound(declared, name, ours, theirs, runner.comparator.tolerances)
    if finding:
        failure = failure_under(condition, runner, run, finding, ours)
        outcome.failures = [replace(failure, results={name: result})]
    if any(checksum_in(step.state, checksum) is None for step in (ours, theirs)):
        return outcome, f"it does not report {checksum.field} there; name it with --checksum"
    return outcome, None


def _declared(runner: Runner, condition: AboutChecksum) -> Checksum:
    """The job's own declaration holds, since the fix may have been to change it."""
    stored, own = condition.checksum, runner.comparator.tolerances.checksum
    if own is None:
        return stored
    return msgspec.structs.replace(own, leaves_out=own.leaves_out or stored.leaves_out)


def _with_and_without(run: Run, edit: SaveEdit, client: EngineClient) -> tuple[Step, Step] | None:
    with suppress(EngineFailure):
        save = JsonSave.after(client, run)
        if save and (plain := save.restored(client)) and (edited := save.restored(client, edit)):
            return plain, edited
    return None
