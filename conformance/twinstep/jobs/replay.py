"""`twinstep replay`."""

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from ..errors import JobError
from ..formats.regression import is_regression_file
from ..model.report import Report
from ..model.runs import MAX_PICK, MAX_SEED, Run
from .context import open_job
from .job import job
from .regressions import replay_cases
from .replay_run import replay_run
from .settings import EngineSettings, PathLike, argument, in_range, number, option, words


def _parse_picks(text: str) -> list[int]:
    if not re.fullmatch(r"([0-9]{1,10}(,|$))*", text):
        raise JobError("--picks: write whole numbers joined by commas")
    return [int(pick) for pick in text.split(",") if pick]


@dataclass(frozen=True)
class ReplaySettings(EngineSettings):
    program: PathLike = argument("A program, or a regression file.", "FILE")
    choices: Sequence[str] = argument("The ids of the choices to take.", "CHOICE", (), many=True)
    _: KW_ONLY
    picks: Sequence[int] = option(
        (), "After the choices, take offered choice N mod their count.", "N,N,…", parse=_parse_picks
    )
    seed: int = number(1, "The run's seed. Stories ignore it.", 1, MAX_SEED)


@job("replay", ReplaySettings)
def replay(settings: ReplaySettings, report: Report) -> None:
    """Play one run, or each case of a regression file, with the engines side by side."""
    path, picks = Path(settings.program), settings.picks
    run = Run(
        words(settings.choices), [in_range("a pick", p, 0, MAX_PICK) for p in picks], settings.seed
    )
    if any("\ud800" <= letter <= "\udfff" for letter in "".join(run.choices)):
        raise JobError("a choice is not valid UTF-8")
    with open_job(settings, report) as context:
        if not is_regression_file(path):
            replay_run(context.runner(context.family.prepare(path)), run, report)
        elif run.length() or run.seed != 1:
            raise JobError(f"{path}: a regression file has its own choices and seeds; give none")
        else:
            replay_cases(context, report, [path])
