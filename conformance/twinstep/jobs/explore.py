"""`twinstep explore`."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from time import monotonic

from ..errors import JobError
from ..family import RunPlan
from ..inputs.space import InputSpace
from ..job_support.context import open_job, run_phases
from ..job_support.job import PathLike, argument, in_range, job, number, option, words
from ..job_support.programs import planned
from ..job_support.settings import EngineSettings, RunsSettings, SeedSettings
from ..model import Record
from ..model.runs import MAX_PATHS, MAX_STEPS, Run
from ..progress import progress
from ..running.recorded_runs import recorded_runs
from ..running.runner import Runner
from ..running.totals import Totals
from ..search.explorer import DEFAULT_EXTEND, SELECTIONS, Explorer, Plan, parse_resume
from ..search.ranking import Ranking, parse_tiers
from ..search.storage import Store
from ..search.summary import best_run, how_to_replay, summarise, trace_of_path
from ..self_checks.counting import check_against_themselves
from ..text import counted, listed, quoted

DEFAULT_PATHS = 2_000
REPEATED_RUNS = 10
SAVE_SECONDS = 2
# A large population is saved less often, so that saving takes a small share of the time.
SAVE_SHARE = 0.05


@dataclass(frozen=True)
class ExploreSettings(EngineSettings, SeedSettings, RunsSettings):
    program: PathLike = argument("The file that the engines play, such as a level.", "FILE")
    _: KW_ONLY
    paths: int | None = number(
        None, "How many new runs to make: 2,000, unless --time is set.", 0, MAX_PATHS
    )
    time: float | None = option(None, "Stop after this long.", "SECONDS")
    until: str | None = option(None, "Stop once this ending is reached.", "ENDING")
    max_steps: int | None = number(
        None, "The longest run: by default 200 choices or 3,600 frames.", 1, MAX_STEPS
    )
    score: Sequence[str] = option(
        (),
        "Variables to maximise, highest tier first. -NAME minimises one, and @steps is the run's"
        " length.",
        "NAME,...",
        many=True,
    )
    death: Sequence[str] = option((), "An ending that counts as dead.", "ENDING", many=True)
    select: str = option("weighted", "How to select the paths to resume.", "|".join(SELECTIONS))
    resume: str | None = option(
        None,
        "Where to resume a path: by default 0.6,0.98,1 of its length with --score, else end.",
        "end|LOW,MODE,HIGH",
    )
    backtrack: int | None = number(
        None, "Steps to drop before a death: by default 1 choice or 30 frames.", 0, MAX_STEPS
    )
    extend: int = number(
        DEFAULT_EXTEND, "The most new steps that a try adds to a path.", 1, MAX_STEPS
    )
    moves: Sequence[str] = option(
        (),
        "A scripted move to mix with random buttons: right:8,right+jump:12@2.",
        "BUTTONS:FRAMES,...[@WEIGHT]",
        many=True,
        flag="--move",
    )
    population: PathLike | None = option(
        None, "Continue from this file, and save the search in it.", "FILE"
    )
    trace: bool = False
    """Whether the report holds the best run in full."""

    @property
    def budget(self) -> int:
        return _or(self.paths, DEFAULT_PATHS if self.time is None else MAX_PATHS)


@job("explore", ExploreSettings)
def explore(settings: ExploreSettings, record: Record) -> None:
    """Search for deep states, comparing the engines and checking rules on every run."""
    in_range(
        "--paths", settings.budget, 0 if settings.population or settings.runs else 1, MAX_PATHS
    )
    if settings.time is not None and not 0 < settings.time < math.inf:
        raise JobError("--time must be a number of seconds above 0")
    files = settings.run_files(record)
    with open_job(settings, record) as context:
        runner = context.runner(context.family.prepare(Path(settings.program)))
        plan = _plan(settings, runner.inputs, files.longest() if files else 0)
        _require_endings(settings, context.family.endings(runner.program))
        record.describe(runs=0, endings={})
        record.describe(
            settings={
                "paths": settings.budget,
                **settings.values("time", "until", "seed"),
                "max_steps": plan.max_steps,
                "score": [*map(str, plan.tiers)],
                "death": list(plan.deaths),
                "select": plan.selection,
                "resume": list(plan.resume),
                "backtrack": plan.backtrack,
                "extend": plan.extend,
                "moves": list(plan.moves),
                "rules": context.rule_names,
            }
        )
        record.describe(inputs={runner.program.name: runner.program.hash})

        def search(runner: Runner, totals: Totals) -> None:
            explorer, file = Explorer(runner, totals, plan), settings.population
            store = Store(Path(file), explorer, context.family.name) if file else None
            starts = recorded_runs(files, runner, totals) if files else []
            record.describe(runs=_search(settings, explorer, store, starts))
            _record_best(settings, explorer, record)

        chosen = RunPlan(0, plan.seed, plan.max_steps)
        run_phases(runner, [search], planned(record, chosen), chosen)


def _require_endings(settings: ExploreSettings, known: set[str] | None) -> None:
    named = [("--until", settings.until), *(("--death", each) for each in words(settings.death))]
    for flag, ending in named:
        if known is not None and ending is not None and ending not in known:
            has = listed([*map(quoted, sorted(known))]) or "none"
            raise JobError(
                f"{flag}: {settings.program} has no ending {quoted(ending)}; it has {has}"
            )


def _plan(settings: ExploreSettings, inputs: InputSpace, longest_start: int) -> Plan:
    tiers, select = parse_tiers(words(settings.score)), settings.select
    if select not in SELECTIONS:
        raise JobError(f"--select must be one of {', '.join(SELECTIONS)}, not {quoted(select)}")
    if select == "best" and not tiers:
        raise JobError("--select best needs a --score")
    return Plan(
        seed=settings.seed,
        max_steps=_or(settings.max_steps, longest_start + inputs.explored_steps),
        tiers=tiers,
        deaths=words(settings.death),
        selection=select,
        resume=parse_resume(settings.resume, scored=bool(tiers)),
        backtrack=_or(settings.backtrack, inputs.backtrack),
        extend=settings.extend,
        moves=words(settings.moves),
    )


def _record_best(settings: ExploreSettings, explorer: Explorer, record: Record) -> None:
    runner, totals, until = explorer.runner, explorer.totals, settings.until
    summarise(explorer, record)
    if until is not None and until not in explorer.endings:
        record.note(f"no run reached the ending {until}, which --until names")
    if best := best_run(explorer, until):
        record.note(how_to_replay(explorer, best))
        if settings.trace and not totals.budget.spent:
            record.add(trace_of_path(explorer, best))
        # A path is worth nothing on an engine that does not repeat itself.
        found = list(dict.fromkeys([best, *explorer.endings.values()]))[:REPEATED_RUNS]
        if not totals.failures():
            check_against_themselves(runner, totals, [path.run() for path in found])
    if len(runner.pool.names) == 1:
        checked = counted(len(runner.comparator.rules), "rule")
        record.note(f"one engine ran, so none was compared; {checked} checked")


def _search(
    settings: ExploreSettings, explorer: Explorer, store: Store | None, starts: Sequence[Run]
) -> int:
    """Run epochs until a bound is met, and give the number of new runs."""
    if store:
        store.restore()
        _check_score(explorer, early=True)
    if starts:
        explorer.start_from(starts)
        explorer.population.clean()
        explorer.totals.notes.append(f"started from {counted(len(starts), 'recorded run')}")
    budget, failures = settings.budget, explorer.totals.budget
    deadline = monotonic() + (settings.time or math.inf)
    runs, next_save, restored_runs = 0, 0.0, explorer.runs

    def save() -> None:
        # A job that only looks would still drop paths, by its own score and its own program.
        if store and (starts or explorer.runs > restored_runs):
            store.save()

    try:
        label = f"exploring {explorer.runner.program.name}"
        with progress(label, budget if budget < MAX_PATHS else None) as advance:
            while runs < budget and settings.until not in explorer.endings and not failures.spent:
                played = explorer.epoch(budget - runs)
                runs += played
                advance(played)
                _check_score(explorer, early=True)
                now = monotonic()
                if now >= deadline:
                    break
                if store and now >= next_save:
                    store.save()
                    next_save = now + max(SAVE_SECONDS, (monotonic() - now) / SAVE_SHARE)
        explorer.simplify_seeds()
    except KeyboardInterrupt:
        save()
        raise
    save()
    try:
        _check_score(explorer, early=False)
    except JobError as error:
        explorer.totals.errors.append(str(error))  # Raising it would lose the findings.
    return runs


def _check_score(explorer: Explorer, early: bool) -> None:
    if isinstance(explorer.population, Ranking):
        explorer.population.check_names(explorer.runner.program.text if early else None)


def _or(given: int | None, default: int) -> int:
    return default if given is None else given
