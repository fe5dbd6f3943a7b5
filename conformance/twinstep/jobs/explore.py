"""`twinstep explore`."""

import math
from collections.abc import Sequence
from pathlib import Path
from time import monotonic
from typing import Unpack

from ..diffing.campaign import run_campaign
from ..diffing.self_check import check_against_themselves
from ..errors import JobError
from ..family import sha256
from ..findings import Report
from ..panel.panel import Panel
from ..panel.tally import Tally
from ..progress import progress
from ..runs import DEFAULT_MAX_STEPS, DEFAULT_SEED, MAX_PATHS, MAX_STEPS, Run
from ..search.explorer import (
    AT_THE_END,
    DEFAULT_EXTEND,
    NEAR_THE_END,
    SELECTIONS,
    Explorer,
    Plan,
    Triangle,
)
from ..search.inputs import parse_move
from ..search.ranking import Ranking, parse_tiers
from ..search.storage import Store
from ..search.summary import how_to_replay, showpiece, summarise, trace_of
from ..text import counted, quoted
from .stage import PathLike, Setup, Stage, in_range, run_job, valid_seed, words

DEFAULT_PATHS = 2_000
DEFAULT_MAX_FRAMES = 3_600
DEFAULT_BACKTRACK_FRAMES = 30
REPEATED_RUNS = 10
SAVE_SECONDS = 2
# A large population is saved less often, so that saving takes a small share of the time.
SAVE_SHARE = 0.05


def explore(
    program: PathLike,
    *,
    paths: int | None = None,
    time: float | None = None,
    until: str | None = None,
    seed: int = DEFAULT_SEED,
    max_steps: int | None = None,
    score: Sequence[str] = (),
    death: Sequence[str] = (),
    select: str = "weighted",
    resume: str | None = None,
    backtrack: int | None = None,
    extend: int = DEFAULT_EXTEND,
    moves: Sequence[str] = (),
    population: PathLike | None = None,
    trace: bool = False,
    **setup: Unpack[Setup],
) -> Report:
    """Search a program's states, comparing every engine and checking every rule on every run.

    The arguments are the command's options. With `trace`, the report holds the best run in full.
    """

    def plan_for(panel: Panel) -> Plan:
        tiers, buttons = parse_tiers(words(score)), panel.team.engines[0].hello.buttons
        if select not in SELECTIONS:
            raise JobError(f"--select must be one of {', '.join(SELECTIONS)}, not {quoted(select)}")
        if select == "best" and not tiers:
            raise JobError("--select best needs a --score")
        longest = DEFAULT_MAX_FRAMES if panel.masks else DEFAULT_MAX_STEPS
        back = DEFAULT_BACKTRACK_FRAMES if panel.masks else 1
        return Plan(
            seed=valid_seed(seed),
            max_steps=in_range("--max-steps", _or(max_steps, longest), 1, MAX_STEPS),
            tiers=tiers,
            deaths=words(death),
            selection=select,
            resume=_triangle(resume) if resume else NEAR_THE_END if tiers else AT_THE_END,
            backtrack=in_range("--backtrack", _or(backtrack, back), 0, MAX_STEPS),
            extend=in_range("--extend", extend, 1, MAX_STEPS),
            moves=[parse_move(move, buttons if panel.masks else ()) for move in words(moves)],
        )

    def work(stage: Stage, report: Report) -> None:
        panel = stage.panel(stage.family.prepare(Path(program)))
        plan = plan_for(panel)
        budget = _or(paths, DEFAULT_PATHS if time is None else MAX_PATHS)
        in_range("--paths", budget, 0 if population else 1, MAX_PATHS)
        if time is not None and not 0 < time < math.inf:
            raise JobError("--time must be a number of seconds above 0")
        report.runs, report.endings = 0, {}
        report.settings = {
            "paths": budget,
            "time": time,
            "until": until,
            "seed": plan.seed,
            "max_steps": plan.max_steps,
            "score": [*map(str, plan.tiers)],
            "death": list(plan.deaths),
            "select": plan.selection,
            "resume": list(plan.resume),
            "backtrack": plan.backtrack,
            "extend": plan.extend,
            "moves": list(words(moves)),
            "rules": [rule.name for rule in stage.rules],
            panel.program.name: sha256(panel.program.text.encode()),
        }

        def search(panel: Panel, tally: Tally) -> None:
            explorer = Explorer(panel, tally, plan)
            store = Store(Path(population), explorer) if population else None
            report.runs = _search(explorer, store, budget, time, until)
            summarise(explorer, report)
            if until is not None and until not in explorer.endings:
                report.notes.append(f"no run reached the ending {until}, which --until names")
            if best := showpiece(explorer, until):
                report.notes.append(how_to_replay(explorer, best))
                if trace and not tally.exhausted and (shown := trace_of(explorer, best)):
                    report.traces.append(shown)
                # A path is worth nothing on an engine that does not repeat itself.
                found = list(dict.fromkeys([best, *explorer.endings.values()]))[:REPEATED_RUNS]
                if not tally.flaws():
                    runs = [Run(path.choices, seed=path.seed) for path in found]
                    check_against_themselves(panel, tally, runs)
            if len(panel.names) == 1:
                checked = counted(len(panel.rules), "rule")
                report.notes.append(f"one engine ran, so none was compared; {checked} checked")

        report.absorb(run_campaign("explore", panel, [search]))

    return run_job("explore", setup, work)


def _search(
    explorer: Explorer, store: Store | None, budget: int, seconds: float | None, goal: str | None
) -> int:
    """Run epochs until a bound is met, and give the number of new runs."""
    if store:
        store.restore()
        _check_score(explorer, early=True)
    deadline = monotonic() + (seconds or math.inf)
    runs, next_save = 0, 0.0
    try:
        label = f"exploring {explorer.panel.program.name}"
        with progress(label, budget if budget < MAX_PATHS else None) as advance:
            while runs < budget and goal not in explorer.endings and not explorer.tally.exhausted:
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
        if store:
            store.save()
        raise
    if store:
        store.save()
    try:
        _check_score(explorer, early=False)
    except JobError as error:
        explorer.tally.errors.append(str(error))  # Raising it would lose the findings.
    return runs


def _check_score(explorer: Explorer, early: bool) -> None:
    if isinstance(explorer.population, Ranking):
        explorer.population.check_names(explorer.panel.program.text if early else None)


def _triangle(text: str) -> Triangle:
    if text == "end":
        return AT_THE_END
    usage = JobError(
        f"--resume must be end, or LOW,MODE,HIGH rising from 0 to 1, not {quoted(text)}"
    )
    try:
        low, mode, high = map(float, text.split(","))
    except ValueError:
        raise usage from None
    if not 0 <= low <= mode <= high <= 1:
        raise usage
    return low, mode, high


def _or(given: int | None, default: int) -> int:
    return default if given is None else given
