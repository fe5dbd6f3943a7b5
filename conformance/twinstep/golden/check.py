"""Engines against recorded rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import islice

from ..comparison.following import AlignedSteps
from ..engines.client import EngineClient
from ..engines.pool import EnginePool
from ..errors import JobError
from ..formats.golden_rows import Row, to_result, to_run
from ..model import EVERY_STEP, WHOLE, Aborted, Failure, Finding, Mode, Record, Run, Shard
from ..parallel import thread_map
from ..progress import progress
from ..running.failing_runs import failing_runs
from ..running.runner import Recorded, Runner
from ..running.totals import Totals
from ..selection import require_matches, selects
from ..text import counted
from ..triage.examine import OTHER_RUNS, followed, with_advice
from ..triage.finish import cut_at_its_step, finishing, showing
from ..triage.investigate import explained, unrepeatable

SOURCE = "the golden file"
SAMPLE_CASE = "sample"
CHUNK_STEPS = 20_000


@dataclass(frozen=True)
class Recording:
    name: str
    count: int
    rows: Callable[[], Iterable[Row]]
    rerun: Callable[[str, EnginePool], str]
    """Gives a command that checks the matching cases again."""
    mode: Mode = EVERY_STEP
    check_sampling: Callable[[EngineClient], Finding | None] | None = None
    """Set if engines chose the runs, and should choose them again."""
    digests: bool = False


def check_recording(
    runner: Runner,
    recording: Recording,
    record: Record,
    only: Sequence[str] = (),
    shard: Shard = WHOLE,
) -> None:
    """The cases are `row/0`, `row/1` and so on, and `sample`."""
    numbers: range | set[int] = shard.share(recording.count)
    sampling = recording.check_sampling if shard.index == 1 else None
    if only:
        names = [f"row/{number}" for number in range(recording.count)]
        require_matches("--only", only, names + [SAMPLE_CASE] * bool(recording.check_sampling))
        numbers = {number for number in numbers if selects(only, names[number])}
        sampling = sampling if selects(only, SAMPLE_CASE) else None
    if not numbers and not sampling:
        raise JobError(f"{recording.name}: no row falls in this shard")
    if failures := runner.load():
        raise Aborted([_as_case(runner, recording, failure, "load") for failure in failures])

    totals = {name: Totals(comparator=runner.comparator) for name in runner.pool.names}
    # Every engine plays the same rows.
    engines = showing(record, runner).child(lambda played: played.but(covered=played.covered[:1]))
    with ExitStack() as stack:
        for name in reversed(totals):
            alone = runner.only([name])
            investigation = partial(_investigate, alone, recording)
            as_found = partial(_as_found, alone, recording)
            stack.enter_context(
                finishing(
                    engines, totals[name], runner.program.name, investigation, as_found, shard
                )
            )
        rows = (row for row in recording.rows() if row.i in numbers)
        play_rows(runner, totals, rows, len(numbers), recording.mode, recording.digests)
    for name in totals:
        if sampling and not totals[name].failures():
            alone = runner.only([name])
            [finding] = alone.pool.each(sampling)
            record.count("failed" if finding else "passed")
            if finding:
                record.add(_as_case(alone, recording, finding, SAMPLE_CASE))
    part = "" if shard == WHOLE else f", in shard {shard.index}/{shard.count}"
    rows_checked = counted(len(numbers), "row")
    record.note(f"{recording.name}: checked {rows_checked} on each engine{part}")


def play_rows(
    runner: Runner,
    totals: dict[str, Totals],
    rows: Iterable[Row],
    count: int,
    mode: Mode,
    digests: bool = False,
) -> None:
    """Count each engine in its own totals, so that its failures do not stop the others."""

    def play(chunk: list[Row], runs: list[Run], recorded: Recorded, name: str) -> None:
        totals[name].add_all(runner.only([name]).play(runs, mode, recorded), [r.i for r in chunk])

    with progress(runner.program.name, count) as advance:
        for chunk in _chunks(rows):
            recorded = Recorded(SOURCE, [to_result(row, digests) for row in chunk])
            list(thread_map(partial(play, chunk, [*map(to_run, chunk)], recorded), [*totals]))
            advance(len(chunk))


def _chunks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    chunk: list[Row] = []
    steps = 0
    for row in rows:
        chunk.append(row)
        steps += len(row.changes)
        if steps >= CHUNK_STEPS:
            yield chunk
            chunk, steps = [], 0
    if chunk:
        yield chunk


def _investigate(runner: Runner, recording: Recording, failure: Failure) -> Finding:
    """A row is not shrunk, since no other run has a recorded result."""
    unstable = unrepeatable(runner, failure)
    finding = unstable.finding if unstable else explained(runner, failure)
    if not unstable and finding.kind == "mismatch" and not recording.digests:
        own, others = _aligned(runner, recording, failure)
        finding = with_advice(runner, followed(finding, runner.comparator.tolerances, own, others))
    return _as_case(runner, recording, finding, f"row/{failure.finding.run}")


def _aligned(
    runner: Runner, recording: Recording, failure: Failure
) -> tuple[AlignedSteps, Iterator[AlignedSteps]]:
    """The failure's row beside the engine's play of it, and then the others that failed alike."""

    def beside(row: Row) -> AlignedSteps:
        recorded = to_result(row)
        played = runner.aligned_steps(to_run(row), recording.mode)
        pairs = zip(recorded.steps, played, strict=False)
        return enumerate(({SOURCE: step, **own} for step, own in pairs), recorded.first_step())

    first = failure.finding.run
    numbers = {first, *(number for number, _ in islice(failing_runs(failure), OTHER_RUNS))}
    rows = islice((row for row in recording.rows() if row.i in numbers), len(numbers))
    return beside(next(rows)), map(beside, rows)


def _as_found(runner: Runner, recording: Recording, failure: Failure) -> Finding:
    return _as_case(runner, recording, cut_at_its_step(failure), f"row/{failure.finding.run}")


def _as_case(runner: Runner, recording: Recording, finding: Finding, case: str) -> Finding:
    # What one run leaves for the next does not show in a row alone.
    pattern = "*" if finding.kind == "nondeterministic" or finding.field == "load" else case
    rerun = recording.rerun(pattern, runner.pool)
    return finding.but(case=case, program=runner.program.name, reproduce=rerun)
