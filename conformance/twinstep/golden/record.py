"""Recording runs on which every engine agrees."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from ..diffing.investigate import investigate_all
from ..diffing.self_check import check_against_themselves
from ..engines.failure import EngineFailure
from ..errors import JobError
from ..files import atomic_write
from ..findings import Aborted
from ..panel.panel import Panel
from ..panel.picks import sampled_runs
from ..panel.tally import Tally
from ..progress import progress
from ..runs import Run
from .file import BLANK_CHECKSUM, write_golden
from .rows import Header, Row, Sampling, to_row
from .sampler import MAX_COVER_PATHS, Sampler, pieces, wrong_path

REPEATED_RUNS = 20


def record(
    panel: Panel,
    path: Path,
    sampling: Sampling,
    paths: int,
    *,
    overwrite: bool = False,
    watch: Callable[[Row], None] = lambda row: None,
) -> None:
    """Write a golden file, showing `watch` each row, or raise Aborted."""
    if sampling.strategy not in panel.family.strategies:
        known = ", ".join(panel.family.strategies)
        raise JobError(f"{panel.family.name} has no strategy {sampling.strategy!r}; use {known}")
    if sampling.strategy == "cover" and paths > MAX_COVER_PATHS:
        raise JobError(f"a cover sample is limited to {MAX_COVER_PATHS:,} paths")
    if failures := panel.load():
        raise Aborted(failures)
    logic = panel.family.logic(panel.program)
    header = Header(
        twinstep_golden=1,
        family=panel.family.name,
        program=relative_path(Path(panel.program.name), path),
        logic_hash=logic.hash,
        sampling=sampling,
        rows=paths,
        checksum=BLANK_CHECKSUM,
        logic=logic.document,
    )
    with atomic_write(path, overwrite=overwrite) as file, progress(str(path), paths) as advance:

        def watched() -> Iterator[Row]:
            for rows in _agreed_rows(panel, sampling, paths):
                for row in rows:
                    watch(row)
                    yield row
                advance(len(rows))

        write_golden(file, header, watched())


def relative_path(program: Path, golden: Path) -> str:
    return Path(os.path.relpath(program.resolve(), golden.resolve().parent)).as_posix()


def _agreed_rows(panel: Panel, sampling: Sampling, paths: int) -> Iterator[list[Row]]:
    samplers = {name: Sampler(sampling) for name in panel.names}
    for numbers in pieces(sampling, paths):
        if sampling.strategy == "picks":
            runs = sampled_runs(sampling.seed, numbers, sampling.max_steps, panel.family.seeded)
        else:
            runs = _agreed_sample(panel, samplers, numbers)
        tally = Tally()
        batch = panel.judge(runs)
        if batch.flaws:
            tally.add(batch, numbers)
        elif numbers.start == 0:
            check_against_themselves(panel, tally, runs[:REPEATED_RUNS])
        if flaws := tally.flaws():
            raise Aborted(investigate_all(panel, flaws))
        if any(result.error for result in batch.results):
            raise JobError("the engines refuse a choice that they sampled, so nothing was recorded")
        yield [
            to_row(number, run.seed if panel.family.seeded else None, result)
            for number, run, result in zip(numbers, runs, batch.results, strict=True)
        ]


def _agreed_sample(panel: Panel, samplers: dict[str, Sampler], numbers: range) -> list[Run]:
    try:
        samples = panel.team.each(lambda s: samplers[s.spec.name].take(s, len(numbers)))
    except EngineFailure as failure:
        raise Aborted([failure.finding]) from None
    for name, sample in zip(panel.names, samples, strict=True):
        if finding := wrong_path(name, panel.names[0], numbers, samples[0], sample):
            raise Aborted([finding.but(program=panel.program.name)])
    return [Run(choices=choices) for choices in samples[0]]
