"""`twinstep diff`."""

import math
import os
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial

from ..audit.auditing import audit_checksum
from ..errors import JobError
from ..families.story.exhaustive import visit_every_state
from ..families.story.loading import FAMILY as STORIES
from ..family import Phase, RunPlan
from ..formats.runs import RunFiles
from ..job_support.context import open_job, run_phases
from ..job_support.job import Paths, argument, in_range, job, number, option, paths_in
from ..job_support.programs import play_programs, require_programs
from ..job_support.self_check_phase import SelfChecksSettings, self_checked
from ..job_support.settings import (
    ClusterSettings,
    LengtheningSettings,
    RunsSettings,
    SamplingSettings,
    VarySettings,
)
from ..model import Program, Record
from ..model.runs import DEFAULT_MAX_STEPS, MAX_PATHS, Mode
from ..progress import progress
from ..running.longer_runs import compare_longer_runs, reached
from ..running.recorded_runs import compare_recorded
from ..running.runner import Runner
from ..running.sampling import PILOT_RUNS, Unit, compare_sampled, picks_needed
from ..running.totals import Totals
from ..running.workers import Workers
from ..search.explorer import Explorer, Plan
from ..search.timed import compare_until
from ..suite.known_failures import require_passes
from ..text import counted

DEFAULT_EXPLORE = 200
# From this many paths, sampling uses several cores unless --jobs says otherwise.
LARGE_JOB = 50_000
# Each job is a process of about 65 MB, and the harness as a whole stays under 300 MB.
MAX_DEFAULT_JOBS = 3


@dataclass(frozen=True)
class DiffSettings(
    VarySettings, ClusterSettings, LengtheningSettings, SelfChecksSettings, RunsSettings
):
    programs: Paths = argument(
        "Programs, or folders of them. By default those that --runs name.", "FILE", (), many=True
    )
    _: KW_ONLY
    paths: int | None = number(  # type: ignore[assignment]
        None, "How many runs to sample. By default 500, or none with --runs.", 1, MAX_PATHS
    )
    final_only: bool = option(False, "Compare the sampled runs' final states alone.")
    explore: int | None = number(
        None,
        f"Runs for the explorer, after the sampled ones. By default {DEFAULT_EXPLORE}, or 0 with"
        " --final-only or --runs.",
        0,
        MAX_PATHS,
    )
    time: float | None = option(
        None,
        "In place of --paths, go on for this long in all, lengthening runs that reach --max-steps.",
        "SECONDS",
    )
    exhaustive: bool = option(False, "Also take every choice in every state of a story.")
    max_states: int = number(200_000, "The most states that --exhaustive visits.", 1, MAX_PATHS)

    @property
    def explored_runs(self) -> int:
        if self.explore is not None:
            return self.explore
        if self.final_only or (self.runs and not self.time):  # The explorer compares every step.
            return 0
        return DEFAULT_EXPLORE

    @property
    def sampled_runs(self) -> int:
        return self.paths or (0 if self.runs and not self.time else SamplingSettings.paths)

    @property
    def sample(self) -> Unit:
        mode = Mode(every_step=not self.final_only)
        return Unit.of(self.sampled_runs, self.seed, self.max_steps, mode)

    @property
    def plan(self) -> RunPlan:
        max_steps = self.max_steps if self.sampled_runs or self.explored_runs else 0
        plan = RunPlan(self.sampled_runs, self.seed, max_steps, self.shard, self.final_only)
        return replace(plan, seconds=self.time or 0, between_engines=True)


@job("diff", DiffSettings)
def diff(settings: DiffSettings, record: Record) -> None:
    """Compare engines with the first of them, on programs or folders of programs."""
    shard, plan = settings.shard, settings.plan
    files = settings.run_files(record)
    require_programs(paths_in(settings.programs), files)
    in_range("--paths", settings.sampled_runs, 0 if files else shard.count, MAX_PATHS)
    if files and max(len(files.runs), settings.sampled_runs) < shard.count:
        raise JobError("--shard: there are more shards than runs")
    if settings.vary and settings.self_checks == 0:
        raise JobError("--vary is for self-checks, so it cannot go with --self-checks 0")
    if settings.time is not None and not 0 < settings.time < math.inf:
        raise JobError("--time must be a number of seconds above 0")
    if settings.time and (shard.count > 1 or settings.scheduler):
        raise JobError("--time cannot be split, so it cannot go with --shard or --scheduler")
    lengthens = settings.lengthens and settings.sampled_runs and not settings.time
    with open_job(settings, record) as context:
        record.describe(
            settings={
                "paths": settings.sampled_runs,
                "seed": settings.seed,
                **({"max_steps": plan.max_steps} if plan.max_steps else {}),
                **({"lengthens": True} if lengthens else {}),
                "final_only": settings.final_only,
                "explore": settings.explored_runs,
                **settings.values("exhaustive", "max_states", "self_checks", "rollback"),
                "rules": context.rule_names,
                **(settings.values("time") if settings.time else {}),
            }
        )
        if checksum := context.tolerances.checksum:  # Shards must agree, as only one audits it.
            record.describe(settings={"checksum": [*checksum.fields, *checksum.leaves_out]})
        context.require_two_engines("diff")
        if settings.final_only and context.rules:
            raise JobError(
                "behaviour rules need every step, so --rules cannot go with --final-only"
            )
        if settings.exhaustive and shard.count > 1:
            raise JobError("--exhaustive cannot be split, so it cannot go with --shard")

        def compare(files: RunFiles | None, program: Program, share: RunPlan, part: Record) -> None:
            phases: list[Phase] = []
            if files:
                phases.append(partial(compare_recorded, files, shard=shard))
            if settings.time:
                phases.append(partial(_timed, settings, share.seconds))
            elif settings.sampled_runs:
                phases.append(partial(_sampled, settings))
            phases += unsplit
            if shard.index == 1:
                phases.append(partial(audit_checksum, plan.seed, plan.max_steps, part))
            run_phases(context.runner(program), phases, part, plan)

        unsplit: list[Phase] = []  # The first shard does these phases alone.
        if shard.index == 1:
            if lengthens:
                unsplit.append(partial(_lengthened, settings))
            if settings.explored_runs and not settings.time:
                unsplit.append(partial(_explored, settings))
            if settings.exhaustive:
                context.require_family(STORIES, "--exhaustive is for")
                unsplit.append(partial(visit_every_state, max_states=settings.max_states))
            unsplit.append(partial(self_checked, settings, settings.sampled_runs, context.family))
        play_programs(context, paths_in(settings.programs), files, plan, record, compare)
        require_passes(record)


def _sampled(settings: DiffSettings, runner: Runner, totals: Totals) -> None:
    whole = replace(settings.sample, numbers=settings.shard.share(settings.sampled_runs))
    if settings.sampled_runs * whole.max_steps > 10 * PILOT_RUNS * DEFAULT_MAX_STEPS:
        whole = replace(whole, picks=picks_needed(runner, whole.seed, whole.max_steps))
    cores = min(MAX_DEFAULT_JOBS, os.cpu_count() or 1) if len(whole.numbers) >= LARGE_JOB else 1
    compare_sampled(runner, totals, whole, Workers(settings.jobs or cores, settings.scheduler))


def _lengthened(settings: DiffSettings, runner: Runner, totals: Totals) -> None:
    # A shard has not seen whether the other shards' runs were cut.
    if settings.shard.count > 1 or reached(totals, settings.max_steps):
        compare_longer_runs(runner, totals, settings.sample)


def _timed(settings: DiffSettings, seconds: float, runner: Runner, totals: Totals) -> None:
    exploring = bool(settings.explored_runs) and runner.inputs.explorable
    compare_until(runner, totals, settings.sample, exploring, seconds)


def _explored(settings: DiffSettings, runner: Runner, totals: Totals) -> None:
    if not runner.inputs.explorable:
        return
    before, runs = totals.coverage.runs, settings.explored_runs
    explorer = Explorer(runner, totals, Plan(settings.seed, settings.max_steps))
    with progress(f"exploring {runner.program.name}", runs) as advance:
        while explorer.runs < runs and not totals.budget.spent:
            advance(explorer.epoch(runs - explorer.runs))
    totals.notes.append(
        f"{runner.program.name}: explored {counted(totals.coverage.runs - before, 'run')}"
        f" after sampling {settings.sampled_runs:,}"
    )
