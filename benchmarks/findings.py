"""What a failing job costs beside a passing one: python -m benchmarks.findings [PART...]

The parts are no-shrink, nudge, late-bug, slow-run and places. Rapier is fetched from npm.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import groupby
from pathlib import Path

from twinstep.engines.spec import node
from twinstep.families.registry import resolve_engines

from .measure import machine, ratios, twinstep
from .simulations import ENGINES, FRAMES, PLAIN, RAPIER, SAME, engine, memory

ROUNDS = 3


def late_job(steps: int, integers: int, seconds: float, wrong_step: int) -> list[object]:
    game = ["{python}", ENGINES / "late_game.py", steps, integers, seconds]
    pair = engine("a", *game, 0), engine("b", *game, wrong_step, "b")
    return ["diff", ENGINES / "late_game.py", *pair, "--paths=1", f"--max-steps={steps}", *PLAIN]


def without_shrinking() -> None:
    passing = [*late_job(600, 3_000, 0, 0), "--shrink=0"]
    for wrong_step in (600, 1):
        failing = [*late_job(600, 3_000, 0, wrong_step), "--shrink=0"]
        passes, failures = [], []
        for _ in range(ROUNDS):
            passes.append(twinstep(*passing).cpu_seconds)
            failures.append(twinstep(*failing, status=1).cpu_seconds)
        ratio = ratios(failures, passes)
        print(f"--shrink 0, a bug at step {wrong_step} of 600: {ratio} a pass (target 3x)")


def a_bug_in_rapier(script: str, *options: str) -> None:
    resolve_engines(config=RAPIER / "twinstep.toml")  # Its build step installs Rapier and the kit.
    words = ["diff", RAPIER / "20-bodies.json", SAME[0], *options, *PLAIN]
    passing = twinstep(*words, SAME[1])
    failing = twinstep(*words, engine("faulty", node(), ENGINES / script), status=1)
    runs = [
        [(mask, len([*same])) for mask, same in groupby(finding["choices"])]
        for finding in failing.report["findings"]
    ]
    ratio = failing.cpu_seconds / passing.cpu_seconds
    print(f"{script}: {failing.cpu_seconds:.1f} CPU s, {ratio:.1f}x a pass; {memory(failing)}")
    print(f"  each finding's masks, with how many frames each is held: {json.dumps(runs)}")


def a_run_of_one_second() -> None:
    for steps in (600, 200, 50):
        command = [sys.executable, "-P", "-m", "twinstep", *map(str, late_job(steps, 10, 1, steps))]
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as job:
            assert job.stderr and job.stderr.readline().startswith(b"found:")
            first = time.perf_counter() - started
            job.stderr.read()
        whole = time.perf_counter() - started
        assert job.returncode == 1, job.returncode
        print(f"a second for {steps} steps: first line in {first:.1f} s, finding in {whole:.0f} s")


def places_in_a_large_game() -> None:
    """Give a game ever more bodies, until its run is too large to trace."""
    right, wrong = ENGINES / "swarm_game.py", Path("wrong_swarm.py")
    source = right.read_text(encoding="utf-8")
    wrong.write_text(source.replace("-speed * 3 // 4", "-(speed * 3 // 4)"), encoding="utf-8")
    Path(right.name).write_text(source, encoding="utf-8")  # Only an engine's own folder is traced.
    for bodies in (500, 5_000, 8_000, 50_000):
        pair = engine("a", "{python}", right.name, bodies), engine("b", "{python}", wrong, bodies)
        words = ["diff", right, *pair, "--paths=12", "--max-steps=8", *PLAIN]
        bare, whole = twinstep(*words, "--shrink=0", status=1), twinstep(*words, status=1)
        places = whole.report["findings"][0].get("places", {}).get("b", [])
        print(
            f"{bodies} bodies: shrinking and places add {whole.seconds - bare.seconds:.1f} s;"
            f" {memory(whole)}; lines {[each['line'] for each in places]}"
        )


PARTS: dict[str, Callable[[], None]] = {
    "no-shrink": without_shrinking,
    "nudge": partial(a_bug_in_rapier, "nudged_rapier.mjs", "--paths=40"),
    "late-bug": partial(a_bug_in_rapier, "late_rapier.mjs", "--paths=9", f"--max-steps={FRAMES}"),
    "slow-run": a_run_of_one_second,
    "places": places_in_a_large_game,
}

if __name__ == "__main__":
    print(machine())
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
