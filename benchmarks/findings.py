"""What a failing job costs beside a passing one: python -m benchmarks.findings [PYTHON]

PYTHON is an interpreter that has another release of twinstep, whose passing jobs are then timed
beside this one's. Rapier is fetched from npm.
"""

import contextlib
import json
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from twinstep.engines.spec import node
from twinstep.families.registry import resolve_engines

from .measure import LIGHTHOUSE, ROOT, machine, timed, twinstep
from .simulations import ENGINES, PLAIN, RAPIER, SAME, engine

ROUNDS = 3


def cpu_seconds(words: Sequence[object], status: int, python: str = sys.executable) -> float:
    """Give the CPU time of a job and its engines."""

    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    timed(python, "-P", "-m", "twinstep", *words, status=status)
    return used() - before


def late_job(steps: int, integers: int, seconds: float, wrong_step: int) -> list[object]:
    game = ["{python}", ENGINES / "late_game.py", steps, integers, seconds]
    pair = engine("a", *game, 0), engine("b", *game, wrong_step, "b")
    return ["diff", ENGINES / "late_game.py", *pair, "--paths=1", f"--max-steps={steps}", *PLAIN]


def without_shrinking() -> None:
    for wrong_step in (600, 1):
        passing, failing = ([*late_job(600, 3_000, 0, n), "--shrink=0"] for n in (0, wrong_step))
        ratios = [cpu_seconds(failing, 1) / cpu_seconds(passing, 0) for _ in range(ROUNDS)]
        ratio = statistics.median(ratios)
        print(f"--shrink 0, a bug at step {wrong_step} of 600: {ratio:.2f} times a pass (target 3)")


def a_run_of_one_second() -> None:
    for steps in (600, 200, 50):
        command = [sys.executable, "-P", "-m", "twinstep", *map(str, late_job(steps, 10, 1, steps))]
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as job:
            assert job.stderr and job.stderr.readline().startswith(b"found:")
            first = time.perf_counter() - started
            job.stderr.read()
        whole = time.perf_counter() - started
        print(f"a second for {steps} steps: first line in {first:.1f} s, finding in {whole:.0f} s")


def a_nudged_body() -> None:
    resolve_engines(config=RAPIER / "twinstep.toml")  # Its build step installs Rapier and the kit.
    nudged = engine("nudged", node(), ENGINES / "nudged_rapier.mjs")
    words = ["diff", RAPIER / "20-bodies.json", SAME[0], "--paths=40", *PLAIN]
    passing, failing = twinstep(*words, SAME[1]), twinstep(*words, nudged, status=1)
    runs = [
        [(mask, len([*same])) for mask, same in groupby(finding["choices"])]
        for finding in failing.report["findings"]
    ]
    times = f"{failing.seconds:.1f} s, against {passing.seconds:.1f} s for a pass"
    print(f"a nudged body in Rapier: {times}; its findings' runs: {json.dumps(runs)}")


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


def passing_jobs(other_python: str) -> None:
    ours, theirs = (jobs_on_copies(Path(tempfile.mkdtemp(dir=".")).absolute()) for _ in range(2))
    for name, words in ours.items():
        ratios = [
            cpu_seconds(words, 0) / cpu_seconds(theirs[name], 0, other_python)
            for _ in range(ROUNDS)
        ]
        print(f"{name}: {statistics.median(ratios):.2f} times the other release's CPU time")


if __name__ == "__main__":
    print(machine())
    others = [str(Path(python).absolute()) for python in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        without_shrinking()
        a_run_of_one_second()
        a_nudged_body()
        for other in others:
            passing_jobs(other)
