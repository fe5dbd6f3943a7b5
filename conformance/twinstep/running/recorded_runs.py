"""Runs that players recorded, on their way into a job."""

from ..errors import JobError
from ..formats.runs import RecordedRun, RunFiles
from ..inputs.space import InputSpace
from ..model import WHOLE, Run, Shard
from .runner import Runner
from .stored_checksums import check_stored
from .totals import Totals


def recorded_runs(
    files: RunFiles, runner: Runner, totals: Totals, seed: int = 1, shard: Shard = WHOLE
) -> list[Run]:
    """Give the runs that the loaded engines can be given, once their stored checksums are checked.

    `seed` is for the runs that have none.
    """
    runs = _usable_runs(files, runner, totals, seed, shard)
    stored = {each.name: each.checksums for each in files.runs if each.checksums}
    for name, run in totals.recorded[len(totals.recorded) - len(runs) :]:
        if name in stored:
            check_stored(runner, totals, name, run, stored[name])
    return runs


def _usable_runs(
    files: RunFiles, runner: Runner, totals: Totals, seed: int, shard: Shard = WHOLE
) -> list[Run]:
    """Give the runs that fit the engines' inputs.

    The totals count the others as not judged. They also learn each run's file, so a finding names
    it, and `Totals.add` does not pass a run that every engine refuses.
    """
    if shard.index == 1:
        totals.errors += files.errors
        totals.counts.not_judged += len(files.errors)
    totals.notes += files.notes()
    runs = []
    for index in shard.share(len(files.runs)):
        recorded = files.runs[index]
        try:
            run = Run(_choices(recorded, runner.inputs), recorded.picks, recorded.seed or seed)
            run = runner.inputs.given(run) if run.picks else run
        except JobError as error:
            totals.errors.append(str(error))
            totals.counts.not_judged += 1
        else:
            runs.append(run)
            totals.recorded.append((recorded.name, runs[-1]))
    return runs


def compare_recorded(
    files: RunFiles, runner: Runner, totals: Totals, seed: int = 1, shard: Shard = WHOLE
) -> None:
    runs = recorded_runs(files, runner, totals, seed, shard)
    first = shard.share(len(files.runs)).start
    totals.add_all(runner.play(runs), range(first, first + len(runs)))


def every_recorded_run(files: RunFiles, runner: Runner, seed: int = 1) -> list[tuple[str, Run]]:
    """Each run with its name, for a job that cannot leave one out. A bad one raises JobError."""
    totals = Totals()
    _usable_runs(files, runner, totals, seed)
    if totals.errors:
        raise JobError("\n".join(totals.errors))
    return totals.recorded


def _choices(recorded: RecordedRun, inputs: InputSpace) -> list[str]:
    choices: list[str] = []
    try:
        for value in recorded.values:
            choices.append(inputs.recorded_choice(value, as_text=recorded.lines is not None))
    except ValueError as error:
        raise JobError(f"{recorded.place(len(choices))}: {error}") from None
    return choices
