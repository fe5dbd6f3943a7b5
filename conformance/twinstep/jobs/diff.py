"""`twinstep diff`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from ..diffing.campaign import Phase, run_campaign
from ..diffing.sampling import FULL_LENGTH_MOVES, PILOT_RUNS, Unit, compare_sampled, picks_needed
from ..diffing.self_check import check_against_themselves
from ..diffing.workers import Workers
from ..errors import JobError
from ..family import Family, sha256
from ..findings import WHOLE, Report, Shard
from ..panel.panel import Panel
from ..panel.picks import sampled_runs
from ..panel.tally import Tally
from ..runs import DEFAULT_MAX_STEPS, DEFAULT_SEED, MAX_PATHS, MAX_STEPS, Mode
from ..search.explorer import explore_phase
from ..story.exhaustive import DEFAULT_MAX_STATES, visit_every_state
from ..story.loading import FAMILY
from ..text import counted
from .stage import PathLike, Setup, Stage, in_range, paths_in, reporting, run_job, valid_seed

DEFAULT_PATHS = 500
DEFAULT_EXPLORE = 200
REPEATED_RUNS = 40
# From this many paths, sampling uses several cores unless --jobs says otherwise.
LARGE_JOB = 50_000
# Each job is a process of about 65 MB, and the harness as a whole stays under 300 MB.
MAX_DEFAULT_JOBS = 3


def diff(
    programs: PathLike | Sequence[PathLike],
    *,
    paths: int = DEFAULT_PATHS,
    seed: int = DEFAULT_SEED,
    max_steps: int = DEFAULT_MAX_STEPS,
    final_only: bool = False,
    explore: int | None = None,
    exhaustive: bool = False,
    max_states: int = DEFAULT_MAX_STATES,
    shard: Shard = WHOLE,
    scheduler: str | None = None,
    **setup: Unpack[Setup],
) -> Report:
    """Compare engines with the first of them, on programs or folders of programs."""
    # The explorer compares every step, which --final-only rules out unless both are asked for.
    budget = explore if explore is not None else 0 if final_only else DEFAULT_EXPLORE

    def sampled(panel: Panel, tally: Tally) -> None:
        worth_a_pilot = paths * max_steps > 10 * PILOT_RUNS * DEFAULT_MAX_STEPS
        picks = picks_needed(panel, seed, max_steps) if worth_a_pilot else max_steps
        whole = Unit(shard.share(paths), seed, max_steps, picks, Mode(every_step=not final_only))
        large = len(whole.numbers) >= LARGE_JOB
        processes = setup.get("jobs") or (
            min(MAX_DEFAULT_JOBS, os.cpu_count() or 1) if large else 1
        )
        compare_sampled(panel, tally, whole, Workers(processes, scheduler))

    def explored(panel: Panel, tally: Tally) -> None:
        before = tally.coverage.runs
        explore_phase(budget, seed, max_steps)(panel, tally)
        tally.notes.append(
            f"{panel.program.name}: explored {counted(tally.coverage.runs - before, 'run')}"
            f" after sampling {paths:,}"
        )

    def every_state(panel: Panel, tally: Tally) -> None:
        visit_every_state(panel, tally, max_states)

    def repeated(panel: Panel, tally: Tally) -> None:
        numbers = range(min(paths, REPEATED_RUNS, max(1, FULL_LENGTH_MOVES // max_steps)))
        runs = sampled_runs(seed, numbers, max_steps, panel.family.seeded)
        check_against_themselves(panel, tally, runs)

    def work(stage: Stage, report: Report) -> None:
        report.shard = shard
        report.settings = {
            "paths": in_range("--paths", paths, shard.count, MAX_PATHS),
            "seed": valid_seed(seed),
            "max_steps": in_range("--max-steps", max_steps, 1, MAX_STEPS),
            "final_only": final_only,
            "explore": in_range("--explore", budget, 0, MAX_PATHS),
            "exhaustive": exhaustive,
            "max_states": in_range("--max-states", max_states, 1, MAX_PATHS),
            "rules": [rule.name for rule in stage.rules],
        }
        if len(stage.team.engines) < 2:
            raise JobError("diff needs two engines or more; add one with --engine")
        if final_only and stage.rules:
            raise JobError(
                "behaviour rules need every step, so --rules cannot go with --final-only"
            )
        if exhaustive and stage.family.name != FAMILY:
            raise JobError(f"--exhaustive is for {FAMILY} engines; these run {stage.family.name}")
        if exhaustive and shard.count > 1:
            raise JobError("--exhaustive cannot be split, so it cannot go with --shard")
        phases: list[Phase] = [sampled]
        if shard.index == 1:
            phases += [explored] if budget else []
            phases += [every_state, repeated] if exhaustive else [repeated]
        for path in _programs(stage.family, paths_in(programs)):
            with reporting(report):
                program = stage.family.prepare(path)
                report.settings[program.name] = sha256(program.text.encode())
                report.absorb(run_campaign("diff", stage.panel(program), phases, shard=shard))

    return run_job("diff", setup, work)


def _programs(family: Family, given: list[Path]) -> list[Path]:
    programs = []
    for path in given:
        found = family.find_programs(path) if path.is_dir() else [path]
        if not found:
            raise JobError(f"{path}: this folder holds no {family.name} program")
        programs += found
    return list(dict.fromkeys(programs))
