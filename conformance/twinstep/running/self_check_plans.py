"""Which conditions a job tries on which runs, and what it then says of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..engines.spec import NOT_RESTARTABLE
from ..inputs.rng import Rng
from ..model import Condition, Failure, Run, RunOutcome
from ..model.conditions import Circumstance, Name
from ..model.runs import DEFAULT_MAX_STEPS
from ..parallel import thread_map
from ..text import counted
from .conditions import (
    DESCRIPTIONS,
    IN_FRESH_PROCESSES,
    PLACES,
    condition_for,
    in_place,
    not_installed,
    what_to_add,
)
from .runner import Runner
from .self_checks import alone, choices_in, first_departure, play_plainly, repeats, starts
from .spool import Spool, open_spool
from .totals import Totals

# Of plain play, as a Spool counts it: 45,000 small steps, or 3,000 steps of 6 kB.
DEFAULT_BYTES = 18_000_000
FIRST_RUN_SHARE = 0.5
EARLIER_RUNS = 4
# A game whose steps are larger is slow to start and warm up too, so it gets half the processes.
LARGE_STEP_BYTES = 3_000


@dataclass(frozen=True)
class Effort:
    """How hard to look. By default that is repeats, and a save and restore at every step."""

    first_runs: int = 1
    """How many of the runs are played as a process's first."""
    joins: int = 0
    observed_every: Sequence[int] = ()
    """0 stands for the last step alone."""
    locales: Sequence[str] = ()
    shares_locales: bool = False
    """Whether each locale gets only its share of the runs."""
    rollback: int = 0
    bounded: bool = False
    """Whether runs are cut short or left out, to fit `DEFAULT_BYTES`."""


REPEATS = Effort()
# A leak that shows in a third of runs escapes 12 first runs less than once in a hundred times.
LIGHT = Effort(12, 2, [7], [*PLACES][:3], shares_locales=True)


def thorough(runs: int, rollback: int) -> Effort:
    return Effort(max(2, runs), runs, [2, 7, 0], [*PLACES], rollback=rollback)


@dataclass
class Checked:
    """What came of checking one engine."""

    runs: int = 0
    steps: int = 0
    cut_short: bool = False
    first_runs: int = 0
    failures: list[list[Failure]] = field(default_factory=list)
    """Of each condition that failed, the earliest step first."""
    held: list[Name] = field(default_factory=list)
    lacking: dict[Name, str] = field(default_factory=dict)
    """What to add for each condition that could not be tried."""
    not_installed: list[str] = field(default_factory=list)
    not_starting: list[str] = field(default_factory=list)
    """The locales, none of them installed, under which the engine does not start."""


def check_engine(runner: Runner, runs: Sequence[Run], effort: Effort) -> Checked:
    """The runner's one engine under each condition, unless an earlier failure would spoil it."""
    with open_spool() as plain:
        play = _play_within_budget if effort.bounded else play_plainly
        if unanswered := play(runner, runs, plain):
            return Checked(failures=[[*unanswered[0].failures]])
        if effort.bounded and plain.cost > LARGE_STEP_BYTES * plain.steps:
            effort = replace(effort, first_runs=effort.first_runs // 2, joins=effort.joins // 2)
        firsts = min(effort.first_runs, len(plain.runs))
        checked = Checked(len(plain.runs), plain.steps, plain.runs != list(runs), firsts)

        def holds(name: Name, conditions: Sequence[Condition]) -> bool:
            if conditions and (lack := what_to_add(runner.pool.engines[0], name)):
                checked.lacking[name] = lack
            elif failures := first_departure(runner, plain.runs, plain.results, conditions):
                checked.failures.append(failures)
                return False
            else:
                checked.held += dict.fromkeys(each.circumstance.name for each in conditions)
            return True

        restartable = runner.pool.engines[0].spec.restartable
        first_runs = _as_first_runs(runner, plain, effort) if restartable else []
        if holds("same-load", repeats(runner, plain.runs) + first_runs):
            if restartable:
                checked.held += ["after-runs"] * (effort.first_runs > 1)
                _check_locales(runner, plain, effort, checked)
            else:
                checked.lacking |= dict.fromkeys(IN_FRESH_PROCESSES, NOT_RESTARTABLE)
            sparse = [Circumstance("unobserved", every=every) for every in effort.observed_every]
            observing_is_safe = holds("unobserved", [*map(condition_for, sparse)])
            if holds("restore", [condition_for(Circumstance("restore"))]):
                if effort.rollback and observing_is_safe:  # A rollback observes more often.
                    rollback = Circumstance("rollback", depth=effort.rollback)
                    holds("rollback", [condition_for(rollback)])
                holds("join", [*_joining(plain, effort)])
        return checked


def _play_within_budget(runner: Runner, runs: Sequence[Run], plain: Spool) -> list[RunOutcome]:
    """One run as far as the budget allows, and then the start of as many others as can be."""
    plain.limit = FIRST_RUN_SHARE * DEFAULT_BYTES
    if (unanswered := play_plainly(runner, runs[:1], plain)) or len(runs) == 1:
        return unanswered
    plain.limit = DEFAULT_BYTES
    affordable = int((DEFAULT_BYTES - plain.cost) * plain.steps / plain.cost)
    share = affordable // (len(runs) - 1)
    if share >= plain.steps:
        return play_plainly(runner, runs[1:], plain)
    length = max(DEFAULT_MAX_STEPS, share)
    return play_plainly(runner, [run.prefix(length) for run in runs[1:]], plain)


def _as_first_runs(runner: Runner, plain: Spool, effort: Effort) -> list[Condition]:
    if effort.first_runs > 1 == len(plain.runs):  # So far it has come after itself alone.
        others = runner.sampled(plain.runs[0].seed, range(EARLIER_RUNS), DEFAULT_MAX_STEPS)
        return [condition_for(Circumstance("after-runs", tuple(others)))]
    # The first run has been a process's first, and so will those that start a locale's share.
    start = 1 + len(effort.locales) * _shares_locales(effort, plain)
    numbers = range(min(effort.first_runs, len(plain.runs)))[start:]
    return [condition_for(Circumstance("fresh-process"), part=slice(n, n + 1)) for n in numbers]


def _shares_locales(effort: Effort, plain: Spool) -> bool:
    return effort.shares_locales and len(plain.runs) > len(effort.locales)


def _check_locales(runner: Runner, plain: Spool, effort: Effort, checked: Checked) -> None:
    [engine], count = runner.pool.engines, len(effort.locales)
    for number, locale in enumerate(effort.locales, 1):
        part = slice(number, None, count) if _shares_locales(effort, plain) else slice(None)
        condition = condition_for(in_place(locale), part=part)
        missing = not_installed(engine, condition.circumstance.settings)
        if not (failures := first_departure(runner, plain.runs, plain.results, [condition])):
            checked.not_installed += missing
        elif failures[0].unanswered and locale in missing and not starts(runner, condition):
            checked.not_starting.append(locale)
        else:
            checked.failures.append(failures)
            return
    checked.held += ["settings"] * (len(checked.not_starting) < count)


def _joining(plain: Spool, effort: Effort) -> Iterator[Condition]:
    for number, result in enumerate(plain.results[: effort.joins]):
        length = len(choices_in(result))
        step = min(length, 1 + Rng(plain.runs[number].seed, number).below(max(1, length - 1)))
        joining = Circumstance("join", steps=(step, step))
        yield condition_for(joining, part=slice(number, number + 1))


def check_against_themselves(
    runner: Runner, totals: Totals, runs: Sequence[Run], effort: Effort = REPEATS
) -> None:
    """Look harder at runs that the totals have counted already."""
    names = runner.pool.names
    each = [*thread_map(lambda name: check_engine(alone(runner, name), runs, effort), names)]
    failures = [
        failure
        for checked in each
        for found in checked.failures
        # What a save leaves out may be several things.
        for failure in (found if found[0].mode.save_restore else found[:1])
    ]
    totals.notes += _notes(dict(zip(names, each, strict=True)))
    known = {failure.finding.key() for failure in totals.failures()}
    failures = [failure for failure in failures if failure.finding.key() not in known]
    for failure in failures:
        totals.add_failure(failure)
    overturn(totals, failures)


def overturn(totals: Totals, failures: Iterable[Failure]) -> None:
    """Count their runs as failed, which were counted as passed."""
    overturned = min(totals.counts.passed, len({repr(failure.run) for failure in failures}))
    totals.counts.passed -= overturned
    totals.counts.failed += overturned


def _notes(engines: dict[str, Checked]) -> Iterator[str]:
    if not all("fresh-load" in checked.held for checked in engines.values()):
        return
    least = min(engines.values(), key=lambda checked: checked.steps)
    note = f"repeated {counted(least.runs, 'run')} in fresh loads"
    single = [name for name, checked in engines.items() if "fresh-process" in checked.lacking]
    note += "" if single else " and in fresh processes"
    if "after-runs" in least.held and not single:
        note += f", {least.first_runs:,} of them as a process's first"
    savers = [name for name, checked in engines.items() if "restore" not in checked.lacking]
    yield note + (
        f"; asked {', '.join(savers)} to save and restore at every step" if savers else ""
    )
    for name in single:
        yield f"{name} was not checked {occasions(IN_FRESH_PROCESSES)}: {NOT_RESTARTABLE}"
    if least.cut_short:
        yield (
            f"the self-checks' budget held {counted(least.steps, 'step')} in all, so runs were"
            " cut short or left out; --self-checks N plays N runs whole"
        )
    lines = defaultdict(list)
    for name, checked in engines.items():
        more = [
            held for held in checked.held if held in ("settings", "unobserved", "rollback", "join")
        ]
        if more:
            lines[f"also played the same {occasions(more)}"].append(name)
        if lack := checked.lacking.get("rollback"):
            lines[f"could not be rolled back; {lack}"].append(name)
    yield from (f"{', '.join(names)} {line}" for line, names in lines.items())
    for name, checked in engines.items():
        yield from about_locales(name, checked)


def occasions(names: Sequence[Name]) -> str:
    return "; ".join(DESCRIPTIONS[name].occasion for name in dict.fromkeys(names))


def about_locales(engine: str, checked: Checked) -> Iterator[str]:
    remedy = "on Debian, install locales-all and tzdata"
    if checked.not_installed and "settings" in checked.held:
        yield (
            f"not installed here: {', '.join(dict.fromkeys(checked.not_installed))}. They were set"
            " all the same, which tests code that reads the variables or has data of its own, but"
            f" not the C library; {remedy}"
        )
    if checked.not_starting:
        locales = ", ".join(checked.not_starting)
        yield f"{engine} does not start under {locales}, which this machine lacks; {remedy}"
