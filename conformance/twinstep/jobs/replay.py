"""`twinstep replay`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from ..errors import JobError
from ..findings import Report
from ..runs import MAX_PICK, Run
from .regressions import is_regression_file
from .replay_cases import replay_cases
from .replay_run import replay_run
from .stage import PathLike, Setup, Stage, in_range, run_job, valid_seed, words


def replay(
    program: PathLike,
    choices: Sequence[str] = (),
    *,
    picks: Sequence[int] = (),
    seed: int = 1,
    **setup: Unpack[Setup],
) -> Report:
    """Play one run, or each case of a regression file, and compare the engines step by step."""
    path = Path(program)

    def work(stage: Stage, report: Report) -> None:
        if any("\ud800" <= letter <= "\udfff" for letter in "".join(choices)):
            raise JobError("a choice is not valid UTF-8")
        if not is_regression_file(path):
            panel = stage.panel(stage.family.prepare(path))
            valid = [in_range("a pick", pick, 0, MAX_PICK) for pick in picks]
            report.absorb(replay_run(panel, Run(words(choices), valid, valid_seed(seed))))
        elif choices or picks or seed != 1:
            raise JobError(f"{path}: a regression file has its own choices and seeds; give none")
        else:
            replay_cases(stage, report, [path])

    return run_job("replay", setup, work)
