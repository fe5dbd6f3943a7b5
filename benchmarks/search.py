"""What the explorer reaches, beside random play. Run it as `python -m benchmarks.search`."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

from twinstep.findings import Report
from twinstep.jobs.explore import explore
from twinstep.jobs.stage import Setup, Stage, run_job
from twinstep.panel.picks import sampled_runs
from twinstep.runs import FINAL_ONLY, Run
from twinstep.search.dice import Dice
from twinstep.search.inputs import parse_move, sticky_masks

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
VAULT = EXAMPLES / "vault.json"
VAULT_RUNS = 2_000
VAULT_CHOICES = 25

LEVELS = sorted((EXAMPLES / "platformer/levels").iterdir())
BUTTONS = ("left", "right", "jump")
MOVES = ("right:8", "right+jump:14,right:4")
FRAME_BUDGET = 500_000
LONGEST_RUN = 1_200
# One engine is enough here, as the search does not depend on how many are compared.
GAME: Setup = {"engines": ["typescript"], "config": EXAMPLES / "platformer/twinstep.toml"}
STORY: Setup = {"engines": ["typescript"]}

Sampler = Callable[[int, range], list[Run]]
"""Runs for a seed, by number."""


def checked(report: Report) -> Report:
    if report.findings or report.errors:
        raise SystemExit(f"the job failed: {report.findings or report.errors}")
    return report


def frames_to_win(level: Path, seed: int, setup: Setup = GAME) -> int | None:
    """Every frame that an engine simulates, replayed prefixes included."""
    report = explore(
        level,
        seed=seed,
        until="won",
        score=["x,-@steps"],
        death=["fell", "caught"],
        moves=MOVES,
        max_steps=LONGEST_RUN,
        **setup,
    )
    [covered] = checked(report).covered
    return covered.steps - covered.runs if "won" in covered.endings else None


def uniform(seed: int, numbers: range) -> list[Run]:
    return sampled_runs(seed, numbers, LONGEST_RUN, seeded=False)


def unselected(seed: int, numbers: range) -> list[Run]:
    """The explorer's own inputs, with every run made from the start."""
    moves = [parse_move(move, BUTTONS) for move in MOVES]
    masks = (sticky_masks(Dice(seed, n), LONGEST_RUN, 0, len(BUTTONS), moves) for n in numbers)
    return [Run(picks=picks) for picks in masks]


def frames_to_win_blindly(level: Path, seed: int, sampler: Sampler, budget: int) -> int | None:
    frames, won = 0, False

    def work(stage: Stage, report: Report) -> None:
        nonlocal frames, won
        panel = stage.panel(stage.family.prepare(level))
        report.findings += panel.load()
        for first in range(0, budget, 50):
            batch = panel.judge(sampler(seed, range(first, first + 50)), FINAL_ONLY)
            report.findings += [flaws[0].finding for flaws in batch.flaws.values()]
            for result in batch.results:
                frames += len(result.choices)
                won = result.ending == "won"
                if won or frames >= budget or report.findings:
                    return

    checked(run_job("benchmark", GAME, work))
    return frames if won else None


def runs_to_open(seed: int, score: list[str]) -> int | None:
    report = explore(VAULT, seed=seed, paths=VAULT_RUNS, until="opened", score=score, **STORY)
    return report.runs if "opened" in checked(report).covered[0].endings else None


def runs_to_open_blindly(seed: int) -> int | None:
    endings: list[str] = []

    def work(stage: Stage, report: Report) -> None:
        panel = stage.panel(stage.family.prepare(VAULT))
        report.findings += panel.load()
        batch = panel.judge(sampled_runs(seed, range(VAULT_RUNS), VAULT_CHOICES, False), FINAL_ONLY)
        report.findings += [flaws[0].finding for flaws in batch.flaws.values()]
        endings.extend(result.ending for result in batch.results)

    checked(run_job("benchmark", STORY, work))
    return endings.index("opened") + 1 if "opened" in endings else None


def show(label: str, costs: Iterable[int | None], budget: int) -> None:
    tried = list(costs)
    won = [cost for cost in tried if cost is not None and cost <= budget]
    spread = f", in {min(won):,} to {max(won):,}" if won else ""
    print(f"  {label:<28}{len(won)} of {len(tried)}{spread}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="use the seeds from 1 to this")
    seeds = range(1, parser.parse_args().seeds + 1)
    print(f"{VAULT.name}: seeds that open it within {VAULT_RUNS:,} runs")
    show("explorer", (runs_to_open(seed, []) for seed in seeds), VAULT_RUNS)
    show("explorer, with a score", (runs_to_open(s, ["aff.skill"]) for s in seeds), VAULT_RUNS)
    show("uniform random", map(runs_to_open_blindly, seeds), VAULT_RUNS)
    for level in LEVELS:
        print(f"{level.name}: seeds that win within {FRAME_BUDGET:,} frames")
        show("explorer", (frames_to_win(level, seed) for seed in seeds), FRAME_BUDGET)
        for label, sampler in (("uniform random", uniform), ("moves, no selection", unselected)):
            costs = (frames_to_win_blindly(level, seed, sampler, FRAME_BUDGET) for seed in seeds)
            show(label, costs, FRAME_BUDGET)


if __name__ == "__main__":
    main()
