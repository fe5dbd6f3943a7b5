"""`twinstep selfcheck`."""

from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import chain

from ..family import RunPlan
from ..formats.runs import RunFiles
from ..job_support.context import open_job, run_phases
from ..job_support.job import Paths, argument, job, number, paths_in
from ..job_support.programs import play_programs
from ..job_support.settings import EngineSettings, LengtheningSettings, RunsSettings
from ..model import Program, Record, Run
from ..model.conditions import MAX_ROLLBACK, Name
from ..model.runs import MAX_PATHS
from ..progress import progress
from ..running.conditions import INTERRUPTIONS
from ..running.recorded_runs import recorded_runs
from ..running.runner import Runner
from ..running.sampling import Unit, runs_for_self_checks
from ..running.self_check_plans import (
    Checked,
    about_locales,
    check_engine,
    occasions,
    overturn,
    thorough,
)
from ..running.self_checks import alone
from ..running.totals import Totals

# Runs are checked in rounds, whose plain play is kept on disk meanwhile.
ROUND_RUNS = 40
ROUND_STEPS = 40_000


@dataclass(frozen=True)
class SelfcheckSettings(EngineSettings, LengtheningSettings, RunsSettings):
    programs: Paths = argument("Programs, or folders of them.", "FILE", many=True)
    _: KW_ONLY
    paths: int | None = number(  # type: ignore[assignment]
        None, f"Runs to sample. By default {ROUND_RUNS}, or none with --runs.", 1, MAX_PATHS
    )
    rollback: int = number(8, "Roll back up to N steps; 0 for no rollback.", 0, MAX_ROLLBACK)

    @property
    def sampled_runs(self) -> int:
        return self.paths or (0 if self.runs else ROUND_RUNS)


@job("selfcheck", SelfcheckSettings)
def selfcheck(settings: SelfcheckSettings, record: Record) -> None:
    """Check each engine against itself: repeated, rolled back, joined late, in other locales."""
    files = settings.run_files(record)
    max_steps = settings.max_steps if settings.sampled_runs else 0
    plan = RunPlan(settings.sampled_runs, settings.seed, max_steps)
    # It plays one engine at a time, so further processes would stand idle.
    with open_job(settings, record, processes=1) as context:
        record.describe(
            settings={
                "paths": settings.sampled_runs,
                **settings.values("seed", "rollback"),
                # It does not cut a recorded run short.
                **(settings.values("max_steps") if settings.sampled_runs else {}),
                "rules": context.rule_names,
            }
        )

        def check(program: Program, plan: RunPlan, part: Record) -> None:
            # Every engine plays the same runs.
            engines = part.child(lambda played: played.but(covered=played.covered[:1]))
            for name in context.pool.names:
                runner = alone(context.runner(program), name)
                run_phases(runner, [partial(_checked, settings, files)], engines, plan)

        play_programs(context, paths_in(settings.programs), plan, record, check)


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
            checked = check_engine(runner, runs, thorough(len(runs), settings.rollback))
            for first, *others in checked.failures:
                totals.add_failure(first.reworded(occurrences=1 + len(others)))
            overturn(totals, chain.from_iterable(checked.failures))
            if checked.failures:
                break
            advance(len(runs))
    if checked:
        totals.counts.unsupported += len(checked.lacking)
        totals.notes += _notes(name, checked, settings.rollback)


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


def _notes(engine: str, checked: Checked, rollback: int) -> Iterator[str]:
    if checked.held:
        yield f"{engine} plays the same:" + "".join(
            f"\n  {occasions([name])}" + f" of up to {rollback} steps" * (name == "rollback")
            for name in dict.fromkeys(checked.held)
        )
    for name, lack in checked.lacking.items():
        yield f"{engine} was not checked {occasions([name])}: {lack}"
    yield from about_locales(engine, checked)
    if not rollback:
        yield "no engine was rolled back, as --rollback is 0"
    failed = [
        found[0].condition.circumstance.name for found in checked.failures if found[0].condition
    ]
    names: list[Name] = ["settings", *INTERRUPTIONS]
    done = {*checked.held, *checked.lacking, *failed, *["rollback"] * (not rollback)}
    if checked.failures and (waiting := [name for name in names if name not in done]):
        yield f"once that is fixed, {engine} can also be checked {occasions(waiting)}"
