"""`make conformance` against another checkout's: python -m benchmarks.conformance DIR [ROUNDS]"""

import statistics
import sys
from pathlib import Path

from .measure import ROOT, Timed, machine, timed


def make(checkout: Path, target: str) -> Timed:
    return timed("make", "--no-print-directory", "--directory", checkout, target)


def main(other: Path, rounds: int = 1) -> None:
    checkouts = {"the other checkout": other, "this checkout": ROOT}
    for checkout in checkouts.values():
        make(checkout, "build")  # Installing is not timed.
    runs: dict[str, list[Timed]] = {name: [] for name in checkouts}
    # Interleaved, so that a change in the machine's speed falls on both alike.
    for _ in range(rounds):
        for name, checkout in checkouts.items():
            runs[name].append(make(checkout, "conformance"))
    print(f"make conformance, median of {rounds}; {machine()}")
    seconds = {name: statistics.median(run.seconds for run in runs[name]) for name in runs}
    for name, median in seconds.items():
        lines = len(runs[name][-1].output.splitlines())
        share = median / seconds["the other checkout"]
        print(f"{name:20}{median:7.1f} s {share:5.0%} {lines:4} lines")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
