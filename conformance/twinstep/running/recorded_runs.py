"""Runs that players recorded, on their way into a job."""

from ..errors import JobError
from ..formats.runs import NAMED_RUNS, RecordedRun, RunFiles
from ..inputs.space import InputSpace
from ..model import WHOLE, Record, Run, Shard
from ..model.runs import MAX_SEED
from ..text import listed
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
    stored = {each.name: each for each in files.runs if each.checksums}
    for name, run in totals.recorded[len(totals.recorded) - len(runs) :]:
        if name in stored:
            check_stored(runner, totals, stored[name], run)
    return runs


def _usable_runs(
    files: RunFiles, runner: Runner, totals: Totals, seed: int, shard: Shard = WHOLE
) -> list[Run]:
    """Give the runs that fit the engines' inputs.

    The totals count the others as not judged. They also learn each run's file, so a finding names
    it, and `Totals.add` does not pass a run that every engine refuses.
    """
    if shard.index == 1:
        for why in files.errors:
            totals.count_not_judged(why)
    totals.notes += files.notes()
    playable: list[tuple[RecordedRun, Run]] = []
    for index in files.share(shard):
        try:
            playable.append((files.runs[index], _run(files.runs[index], runner, seed)))
        except JobError as error:
            totals.count_not_judged(str(error))
    unseeded = [recorded.name for recorded, _ in playable if recorded.seed is None]
    if unseeded and runner.seeded:
        names = listed(unseeded, NAMED_RUNS)
        totals.notes.append(f"played with the seed {seed}, for lack of one: {names}")
    if files.stop_at_ending:
        playable = _cut_at_their_endings(playable, runner, totals)
    totals.recorded += [(recorded.name, run) for recorded, run in playable]
    return [run for _, run in playable]


def compare_recorded(
    files: RunFiles, runner: Runner, totals: Totals, seed: int = 1, shard: Shard = WHOLE
) -> None:
    runs = recorded_runs(files, runner, totals, seed, shard)
    first = files.share(shard).start
    totals.add_all(runner.play(runs), range(first, first + len(runs)))


def every_recorded_run(
    files: RunFiles, runner: Runner, record: Record, seed: int = 1
) -> list[tuple[str, Run]]:
    """Each run with its name, for a job that cannot leave one out. A bad one raises JobError."""
    totals = Totals()
    if files.stop_at_ending:
        runner.load()  # The job loads it again, and then reports any failure.
    _usable_runs(files, runner, totals, seed)
    if totals.errors:
        raise JobError("\n".join(totals.errors))
    record.note(*totals.notes)
    return totals.recorded


def _run(recorded: RecordedRun, runner: Runner, default_seed: int) -> Run:
    seed = default_seed if recorded.seed is None else recorded.seed
    if not runner.seeded and not 1 <= seed <= MAX_SEED:
        seed = 1
    try:
        for engine in runner.pool.engines:
            engine.require_seed(seed)
    except JobError as error:
        raise JobError(f"{recorded.name}: {error}") from None
    choices = runner.inputs.without_known_failures(_choices(recorded, runner.inputs))
    if recorded.checksums and len(choices) < len(recorded.values):
        raise JobError(f"{recorded.name}: its checksums follow a call that is known to fail")
    run = Run(choices, recorded.picks, seed)
    return runner.inputs.given(run) if run.picks else run


def _cut_at_their_endings(
    playable: list[tuple[RecordedRun, Run]], runner: Runner, totals: Totals
) -> list[tuple[RecordedRun, Run]]:
    """Cut each run where the reference ends. An engine that goes on there differs at that step."""
    cut, names = [], []
    results = runner.look([run for _, run in playable])
    for (recorded, run), result in zip(playable, results, strict=True):
        if result and result.ending and (step := len(result.choices)) < len(run.choices):
            names.append(f"{recorded.name} (step {step:,} of {run.length():,})")
            cut.append((recorded, run.prefix(step)))
        else:
            cut.append((recorded, run))
    if names:
        totals.notes.append(f"compared only up to the ending: {listed(names, NAMED_RUNS)}")
    return cut


def _choices(recorded: RecordedRun, inputs: InputSpace) -> list[str]:
    choices: list[str] = []
    try:
        for value in recorded.values:
            choices.append(inputs.recorded_choice(value, as_text=recorded.lines is not None))
    except ValueError as error:
        raise JobError(f"{recorded.place(len(choices))}: {error}") from None
    return choices
