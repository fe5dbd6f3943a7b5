"""`twinstep replay`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from ..errors import JobError
from ..findings import Report
from ..runs import Run
from .regressions import is_regression_file
from .replay_cases import replay_cases
from .replay_run import replay_run
from .stage import PathLike, Setup, Stage, run_job, valid_seed, words


def replay(
    program: PathLike, choices: Sequence[str] = (), *, seed: int = 1, **setup: Unpack[Setup]
) -> Report:
    """Play one run, or each case of a regression file, and compare the engines step by step."""
    path = Path(program)

    def work(stage: Stage, report: Report) -> None:
        if not is_regression_file(path):
            panel = stage.panel(stage.family.prepare(path))
            report.absorb(replay_run(panel, Run(choices=words(choices), seed=valid_seed(seed))))
        elif choices or seed != 1:
            raise JobError(f"{path}: a regression file has its own choices and seeds; give none")
        else:
            replay_cases(stage, report, [path])

    return run_job("replay", setup, work)
