"""What the explorer reaches, beside random play. Run it as `python -m benchmarks.search`."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from twinstep.inputs.masks import parse_move, sticky_masks
from twinstep.inputs.picks import sampled_runs
from twinstep.inputs.rng import Rng
from twinstep.job_support.context import open_job
from twinstep.job_support.settings import EngineSettings
from twinstep.jobs.explore import explore
from twinstep.model import Record, Report
from twinstep.model.runs import FINAL_ONLY, Result, Run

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
GAME: dict[str, Any] = {"engines": ["typescript"], "config": EXAMPLES / "platformer/twinstep.toml"}
STORY: dict[str, Any] = {"engines": ["typescript"]}

Sampler = Callable[[int, range], list[Run]]
"""Runs for a seed, by number."""


def checked(report: Report) -> Report:
    if report.findings or report.errors:
        raise SystemExit(f"the job failed: {report.findings or report.errors}")
    return report


def frames_to_win(level: Path, seed: int, setup: dict[str, Any] = GAME) -> int | None:
    """Count every frame that an engine simulates, replayed prefixes included."""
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
    """Give the explorer's own inputs, with every run made from the start."""
    moves = [parse_move(move, BUTTONS) for move in MOVES]
    masks = (sticky_masks(Rng(seed, n), LONGEST_RUN, 0, len(BUTTONS), moves) for n in numbers)
    return [Run(picks=picks) for picks in masks]


def final_states(
    program: Path, setup: dict[str, Any], batches: Iterable[list[Run]]
) -> Iterator[Result]:
    with open_job(EngineSettings(**setup), Record()) as context:
        runner = context.runner(context.family.prepare(program))
        assert not runner.load()
        for outcome in chain.from_iterable(runner.play(runs, FINAL_ONLY) for runs in batches):
            assert outcome.result and not outcome.failures, outcome.failures
            yield outcome.result


def frames_to_win_blindly(level: Path, seed: int, sampler: Sampler, budget: int) -> int | None:
    frames = 0
    batches = (sampler(seed, range(first, first + 50)) for first in range(0, budget, 50))
    for result in final_states(level, GAME, batches):
        frames += len(result.choices)
        if result.ending == "won":
            return frames
        if frames >= budget:
            break
    return None


def runs_to_open(seed: int, score: list[str]) -> int | None:
    report = explore(VAULT, seed=seed, paths=VAULT_RUNS, until="opened", score=score, **STORY)
    return report.runs if "opened" in checked(report).covered[0].endings else None


def runs_to_open_blindly(seed: int) -> int | None:
    runs = sampled_runs(seed, range(VAULT_RUNS), VAULT_CHOICES, False)
    endings = [result.ending for result in final_states(VAULT, STORY, [runs])]
    return endings.index("opened") + 1 if "opened" in endings else None


def show(label: str, costs: Iterable[int | None], budget: int) -> None:
    tried = list(costs)
    won = [cost for cost in tried if cost is not None and cost <= budget]
    spread = f", in {min(won):,} to {max(won):,}" if won else ""
    print(f"  {label:<28}{len(won)} of {len(tried)}{spread}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="use the seeds from 1 to this")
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
