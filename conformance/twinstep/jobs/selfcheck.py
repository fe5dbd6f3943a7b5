"""`twinstep selfcheck`."""

from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import chain

from ..audit.auditing import audit_checksum
from ..family import RunPlan
from ..formats.runs import RunFiles
from ..job_support.context import open_job, run_phases
from ..job_support.job import Paths, argument, job, number, paths_in
from ..job_support.programs import play_programs, require_programs
from ..job_support.settings import LengtheningSettings, RunsSettings, VarySettings
from ..model import Program, Record, Run
from ..model.conditions import MAX_ROLLBACK
from ..model.record import covered_once
from ..model.runs import MAX_PATHS
from ..progress import progress
from ..running.longer_runs import runs_for_self_checks
from ..running.recorded_runs import recorded_runs
from ..running.runner import Runner
from ..running.sampling import Unit
from ..running.totals import Totals
from ..self_checks.counting import count_failures, require_what_was_asked
from ..self_checks.notes import full_notes
from ..self_checks.plans import check_engine, thorough

ROLLBACK = 8
# Runs are checked in rounds, whose plain play is kept on disk meanwhile.
ROUND_RUNS = 40
ROUND_STEPS = 40_000


@dataclass(frozen=True)
class SelfcheckSettings(VarySettings, LengtheningSettings, RunsSettings):
    programs: Paths = argument(
        "Programs, or folders of them. By default those that --runs name.", "FILE", (), many=True
    )
    _: KW_ONLY
    paths: int | None = number(  # type: ignore[assignment]
        None, f"Runs to sample. By default {ROUND_RUNS}, or none with --runs.", 1, MAX_PATHS
    )
    rollback: int | None = number(
        None,
        f"Roll back up to N steps; 0 for no rollback. By default {ROLLBACK}, if the game can save.",
        0,
        MAX_ROLLBACK,
    )

    @property
    def rollback_depth(self) -> int:
        return ROLLBACK if self.rollback is None else self.rollback

    @property
    def sampled_runs(self) -> int:
        return self.paths or (0 if self.runs else ROUND_RUNS)


@job("selfcheck", SelfcheckSettings)
def selfcheck(settings: SelfcheckSettings, record: Record) -> None:
    """Check each engine against itself: repeated, rolled back, joined late, in other locales."""
    files = settings.run_files(record)
    require_programs(paths_in(settings.programs), files)
    max_steps = settings.max_steps if settings.sampled_runs else 0
    plan = RunPlan(settings.sampled_runs, settings.seed, max_steps)
    # It plays one engine at a time, so further processes would stand idle.
    with open_job(settings, record, processes=1) as context:
        record.describe(
            settings={
                "paths": settings.sampled_runs,
                "seed": settings.seed,
                "rollback": settings.rollback_depth,
                # It does not cut a recorded run short.
                **(settings.values("max_steps") if settings.sampled_runs else {}),
                "rules": context.rule_names,
            }
        )

        def check(files: RunFiles | None, program: Program, plan: RunPlan, part: Record) -> None:
            engines = part.child(covered_once)
            for name in context.runner(program).pool.names:  # Less any that lack the function.
                runner = context.runner(program).only([name])
                audit = partial(audit_checksum, plan.seed, plan.max_steps, engines)
                run_phases(runner, [partial(_checked, settings, files), audit], engines, plan)

        play_programs(context, paths_in(settings.programs), files, plan, record, check)


def _checked(
    settings: SelfcheckSettings, files: RunFiles | None, runner: Runner, totals: Totals
) -> None:
    [name], checked = runner.pool.names, None
    recorded, done = recorded_runs(files, runner, totals) if files else [], 0
    sample = Unit.of(settings.sampled_runs, settings.seed, settings.max_steps)
    sampled = runs_for_self_checks(runner, totals, sample, settings.lengthens)
    with progress(f"{name} against itself", len(recorded) + settings.sampled_runs) as advance:
        for runs in _rounds(chain(recorded, sampled)):
            totals.add_all(runner.play(runs), range(done, done := done + len(runs)))
            if totals.failures():
                totals.notes.append(f"{name} fails in plain play, so it was checked no further")
                return
            checked = check_engine(runner, name, runs, thorough(len(runs), settings.rollback_depth))
            count_failures(totals, checked)
            if checked.failures:
                break
            advance(len(runs))
    if checked:
        totals.counts.unsupported += len(checked.lacking)
        totals.notes += full_notes(name, checked, settings.rollback_depth)
        require_what_was_asked(totals, name, checked, bool(settings.rollback))


def _rounds(runs: Iterable[Run]) -> Iterator[list[Run]]:
    some, steps = list[Run](), 0
    for run in runs:
        some.append(run)
        steps += run.length()
        if len(some) == ROUND_RUNS or (steps >= ROUND_STEPS and len(some) > 1):
            yield some
            some, steps = [], 0
    if some:
        yield some
