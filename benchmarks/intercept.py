"""inkjs and bink on inkle's story The Intercept: false alarms, and how far the explorer gets.

python -m benchmarks.intercept STORY.ink
"""

import argparse
import sys
from pathlib import Path

from twinstep import Report, diff
from twinstep.jobs.explore import explore
from twinstep.model.runs import DEFAULT_SEED
from twinstep.reports.terminal import print_report

ENGINES = ("inkjs", "bink")
PLAYS = 1_000
ENDINGS = 4
CHOICES = 315


def reach(label: str, report: Report) -> tuple[int, int]:
    """Print and give the endings and distinct choices. A job that does not pass is no measure."""
    if not report.ok:
        print_report(report)
        sys.exit(f"{label}: did not pass")
    covered = report.covered[0]
    endings, choices = len(covered.endings), len({move.choice for move in covered.moves})
    print(
        f"{label}: no finding in {covered.runs:,} plays and {covered.steps:,} states;"
        f" {endings} endings, {choices} distinct choices",
        flush=True,
    )
    print(*(note for note in report.notes if ": covered " in note), sep="\n")
    return endings, choices


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("story", type=Path)
    parser.add_argument("--seeds", type=int, default=1, help="how many times to explore")
    given = parser.parse_args()
    reach("diff", diff(given.story, engines=ENGINES, paths=PLAYS))
    reached = [
        reach(
            f"explore, seed {seed}", explore(given.story, engines=ENGINES, paths=PLAYS, seed=seed)
        )
        for seed in range(DEFAULT_SEED, DEFAULT_SEED + given.seeds)
    ]
    if any(endings < ENDINGS or choices < CHOICES for endings, choices in reached):
        sys.exit(f"short of the target of {ENDINGS} endings and {CHOICES} distinct choices")


if __name__ == "__main__":
    main()
