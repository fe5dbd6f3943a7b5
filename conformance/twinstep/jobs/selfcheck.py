"""`twinstep selfcheck`."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import chain

from ..model import Program, Report, Run
from ..model.conditions import MAX_ROLLBACK, Name
from ..model.runs import MAX_PATHS
from ..progress import progress
from ..running.conditions import INTERRUPTIONS
from ..running.runner import Runner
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
from .context import open_job, run_phases
from .job import Paths, argument, job, number, paths_in
from .programs import judging, programs_in
from .settings import EngineSettings, SamplingSettings

# Runs are checked in rounds, whose plain play is kept on disk meanwhile.
ROUND_RUNS = 40
ROUND_STEPS = 40_000


@dataclass(frozen=True)
class SelfcheckSettings(EngineSettings, SamplingSettings):
    programs: Paths = argument("Programs, or folders of them.", "FILE", many=True)
    _: KW_ONLY
    paths: int = number(ROUND_RUNS, "How many runs to play under each condition.", 1, MAX_PATHS)
    rollback: int = number(8, "Roll back up to N steps; 0 for no rollback.", 0, MAX_ROLLBACK)


@job("selfcheck", SelfcheckSettings)
def selfcheck(settings: SelfcheckSettings, report: Report) -> None:
    """Check each engine against itself: repeated, rolled back, joined late, in other locales."""
    with open_job(settings, report) as context:
        report.settings = {
            **settings.values("paths", "seed", "max_steps", "rollback"),
            "rules": context.rule_names,
        }
        for engine in context.pool.engines:
            for spare in engine.clients[1:]:
                spare.stop()

        def check(program: Program) -> None:
            covered = len(report.covered)
            for name in context.pool.names:
                runner = alone(context.runner(program), name)
                run_phases(runner, [partial(_checked, settings)], report)
            del report.covered[covered + 1 :]  # Every engine played the same runs.

        for path in programs_in(context.family, paths_in(settings.programs), report):
            with judging(report, path):
                program = context.family.prepare(path)
                report.add_input(program.name, program.hash)
                context.family.diff(program, context.pool, report, check)


def _checked(settings: SelfcheckSettings, runner: Runner, totals: Totals) -> None:
    [name], checked = runner.pool.names, None
    with progress(f"{name} against itself", settings.paths) as advance:
        for numbers, runs in _rounds(settings, runner):
            runner.pool.restart()
            totals.add_all(runner.play(runs), numbers)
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


def _rounds(
    settings: SelfcheckSettings, runner: Runner
) -> Iterator[tuple[Sequence[int], list[Run]]]:
    # Two at least, so that one of them comes after another.
    size = max(2, min(ROUND_RUNS, ROUND_STEPS // settings.max_steps))
    for start in range(0, settings.paths, size):
        numbers = range(start, min(settings.paths, start + size))
        yield numbers, runner.sampled(settings.seed, numbers, settings.max_steps)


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
