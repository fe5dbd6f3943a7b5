"""Large games against their own bare simulation: python -m benchmarks.simulations [PART...]

The parts are rapier, self-checks, floats, explore and digests. Rapier is fetched from npm.
"""

import shlex
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import msgspec

from twinstep.engines.spec import node
from twinstep.families.registry import resolve_engines
from twinstep.inputs.picks import sampled_runs
from twinstep.model.runs import DEFAULT_SEED
from twinstep.parallel import thread_map

from .measure import ROOT, Measured, machine, ratios, timed, twinstep

RAPIER = ROOT / "examples/rapier"
ENGINES = ROOT / "benchmarks/engines"
FRAMES = 3_600
ROUNDS = 3
PLAIN = ("--explore=0", "--self-checks=0")


def engine(name: str, *command: object) -> str:
    return f"--engine={name}={shlex.join(map(str, command))}"


SAME = [engine(name, node(), RAPIER / "engine.mjs", "0.14", name) for name in "ab"]
FLOATS = [
    engine("javascript", node(), ROOT / "kits/javascript/adapters/floats.mjs"),
    engine("python", sys.executable, ROOT / "kits/python/adapters/floats.py"),
]


def memory(job: Measured) -> str:
    return f"harness {job.megabytes:.0f} MB, largest engine {job.engine_megabytes:.0f} MB"


def against_bare(folder: Path, bodies: int, runs: int, target: float, *options: str) -> None:
    program, inputs = RAPIER / f"{bodies}-bodies.json", folder / "runs.json"
    inputs.write_bytes(msgspec.json.encode(sampled_runs(DEFAULT_SEED, range(runs), FRAMES, True)))
    words = ("diff", program, *SAME, f"--paths={runs}", f"--max-steps={FRAMES}", *options)
    command = (node(), ENGINES / "bare_rapier.mjs", program, inputs)
    alone, pairs, jobs = [], [], []
    # Each ratio is taken within a round, so that a change in the machine's speed falls on both.
    for _ in range(ROUNDS):
        alone.append(timed(*command).seconds)
        jobs.append(twinstep(*words))
        pairs.append(max(thread_map(lambda _: timed(*command).seconds, "ab")))
    seconds = [job.seconds for job in jobs]
    print(
        f"Rapier, {bodies} bodies, {runs} x {FRAMES:,} frames, {' '.join(options)}: bare"
        f" {statistics.median(alone):.1f} s; diff {ratios(seconds, alone)} (target {target}x);"
        f" two bare at once {ratios(pairs, alone)}; {memory(jobs[0])}"
    )


def rapier(folder: Path) -> None:
    for bodies, runs in ((50, 1), (50, 10), (200, 1)):
        against_bare(folder, bodies, runs, 1.5, *PLAIN)


def self_checks(folder: Path) -> None:
    against_bare(folder, 50, 10, 4, "--explore=0")


def floats(folder: Path) -> None:
    (folder / "floats").write_text("10000")
    for steps in (3_000, 30_000):
        job = twinstep(
            "diff", folder / "floats", *FLOATS, "--paths=1", f"--max-steps={steps}", *PLAIN
        )
        print(f"10,000 floats, {steps:,} steps: {job.cpu_seconds:.1f} CPU s; {memory(job)}")


def explore(folder: Path) -> None:
    (folder / "floats").write_text("10000")
    for label, words in (
        ("200 bodies", [RAPIER / "200-bodies.json", *SAME]),
        ("10,000 floats", [folder / "floats", *FLOATS]),
    ):
        job = twinstep("explore", *words, "--paths=24")
        print(f"exploring {label}, 24 runs: {job.cpu_seconds:.1f} CPU s; {memory(job)}")


def digests(folder: Path) -> None:
    golden = folder / "golden.json"
    words = (RAPIER / "200-bodies.json", SAME[0], "--paths=10", f"--max-steps={FRAMES}")
    twinstep("golden", "record", *words, "--digests", "--out", golden)
    print(f"digests of 10 runs, 200 bodies: {golden.stat().st_size / 1e6:.2f} MB (target 5 MB)")


PARTS: dict[str, Callable[[Path], None]] = {
    "rapier": rapier,
    "self-checks": self_checks,
    "floats": floats,
    "explore": explore,
    "digests": digests,
}

if __name__ == "__main__":
    resolve_engines(config=RAPIER / "twinstep.toml")  # Its build step installs Rapier and the kit.
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or PARTS:
            PARTS[part](Path(scratch))
