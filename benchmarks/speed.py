"""Paths a second against the baseline script: python -m benchmarks.speed [PATHS [ROUNDS]]"""

import json
import shlex
import statistics
import sys
import tempfile
import time
from pathlib import Path

from fnv_hash_fast import fnv1a_32

from twinstep.families.registry import resolve_engines

from .measure import LIGHTHOUSE, ROOT, machine, timed, twinstep


def port(language: str) -> str:
    """Build a port, so that its compiler is not timed, and give the option that names it."""
    [spec] = resolve_engines(config=ROOT / "ports" / language / "twinstep.toml")
    assert spec.directory
    return f"--engine={language}={shlex.quote(str(spec.directory / spec.command[0]))}"


def native_hash_seconds(rows: Path) -> float:
    data = "".join(row["canonical"] for row in json.loads(rows.read_bytes())).encode()
    started = time.perf_counter()
    fnv1a_32(data)
    return time.perf_counter() - started


def main(paths: int = 100_000, rounds: int = 3) -> None:
    jobs = {
        "diff --final-only, Python and TypeScript": (3, ["--final-only"]),
        "diff, every step, Python and TypeScript": (1, []),
        "diff --final-only, Go and Rust": (10, ["--final-only", port("go"), port("rust")]),
    }
    baseline: list[float] = []
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    with tempfile.TemporaryDirectory() as scratch:
        rows = Path(scratch, "rows.json")
        script = ROOT / "benchmarks/baseline.py"
        # Interleaved, so that a change in the machine's speed falls on every job alike.
        for _ in range(rounds):
            baseline.append(timed(sys.executable, script, LIGHTHOUSE, paths, rows).seconds)
            for name, (_, options) in jobs.items():
                measured = twinstep("diff", LIGHTHOUSE, "--paths", paths, *options)
                seconds[name].append(measured.seconds)
        floor = native_hash_seconds(rows)

    base = statistics.median(baseline)
    [covered] = measured.report["covered"]
    print(f"{paths:,} paths, median of {rounds} rounds; {machine()}")
    print(f"each diff compared {covered['runs']:,} runs, {covered['distinct_paths']:,} distinct")
    print(f"{'baseline':44}{base:7.2f} s {base / paths * 1e6:7.1f} µs a path")
    for name, (target, _) in jobs.items():
        median = statistics.median(seconds[name])
        ratios = [ours / theirs for ours, theirs in zip(baseline, seconds[name], strict=True)]
        print(
            f"{name:44}{median:7.2f} s {median / paths * 1e6:7.1f} µs a path {base / median:5.1f}x"
            f" ({min(ratios):.1f} to {max(ratios):.1f}; target {target}x"
            f" {'met' if base / median >= target else 'MISSED'})"
        )
    print(
        f"{'the hash alone, in native code':44}{floor:7.2f} s {floor / paths * 1e6:7.1f} µs a path"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
