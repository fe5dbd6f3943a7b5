"""Passing jobs against another release's: python -m benchmarks.release PYTHON [ROUNDS]

PYTHON is an interpreter that has the other release of twinstep.
"""

import contextlib
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .findings import late_job
from .measure import LIGHTHOUSE, ROOT, machine, ratios, timed


def jobs_on_copies(folder: Path) -> dict[str, list[object]]:
    """Give jobs on copies of the examples, since each release writes its own kit into them."""
    dice, skirmish = folder / "dice", folder / "skirmish"
    for copy in (dice, skirmish):
        shutil.copytree(ROOT / "examples" / copy.name, copy, ignore=lambda *_: ["twinstep-kit"])
    return {
        "diff of 20,000 story runs": ["diff", LIGHTHOUSE, "--paths=20000"],
        "diff of a small game": ["diff", dice / "rules.json", f"--config={dice}/twinstep.toml"],
        "diff of 3,000 integers": [*late_job(600, 3_000, 0, 0), "--paths=20"],
        "selfcheck": [
            *("selfcheck", skirmish / "field.json", f"--config={skirmish}/twinstep.toml"),
            *("--engine=python", "--paths=10"),
        ],
    }


def cpu_seconds(python: str | Path, words: Sequence[object]) -> float:
    return timed(python, "-P", "-m", "twinstep", *words).cpu_seconds


def main(other_python: Path, rounds: int = 3) -> None:
    print(f"The median of {rounds} rounds; {machine()}")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        our_jobs, their_jobs = (jobs_on_copies(Path(scratch, name)) for name in ("ours", "theirs"))
        for name in our_jobs:
            ours, theirs = [], []
            for _ in range(rounds):
                ours.append(cpu_seconds(sys.executable, our_jobs[name]))
                theirs.append(cpu_seconds(other_python, their_jobs[name]))
            print(f"{name}: {ratios(ours, theirs)} the other release's CPU time", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), *map(int, sys.argv[2:]))
