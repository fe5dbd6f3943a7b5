"""Which conditions a job tries on which runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..engines.client import EngineClient
from ..inputs.rng import Rng
from ..model import Failure, Run, RunOutcome
from ..model.conditions import (
    AfterRuns,
    Condition,
    FinalState,
    FreshLoad,
    FreshProcess,
    Join,
    ObservedTwice,
    OtherMachine,
    OtherSettings,
    OtherVariables,
    Restore,
    Rollback,
    SameLoad,
    Trait,
    Unobserved,
)
from ..model.runs import DEFAULT_MAX_STEPS
from ..running.runner import Runner
from .baseline import Baseline, open_baseline
from .machines import variable_traits
from .playing import play_again, play_plainly, single_engine, with_condition
from .support import in_locale, not_installed, what_to_add

# The budget of plain play, as a Baseline counts it: 45,000 small steps, or 3,000 steps of 6 kB.
DEFAULT_BYTES = 18_000_000
FIRST_RUN_SHARE = 0.5
EARLIER_RUNS = 4
# A game whose steps are larger is slow to start and warm up too, so it gets half the processes.
LARGE_STEP_BYTES = 3_000
# An engine that flips a coin at each load escapes 20 of them once in a million times.
FRESH_LOADS = 20
# Large programs and long runs get fewer, so that loading stays a small part of the job.
LOAD_BUDGET_CHARACTERS = 4_000_000
LOAD_BUDGET_STEPS = 8_000
# The zones are 14 hours ahead, off the hour, and on summer time in December.
LOCALES = {
    "de_DE.UTF-8": "Pacific/Kiritimati",
    "tr_TR.UTF-8": "America/St_Johns",
    "sv_SE.UTF-8": "Australia/Lord_Howe",
    "C": "UTC",
}


@dataclass(frozen=True)
class Effort:
    """How hard to look. By default that is repeats, and a save and restore at every step."""

    first_runs: int = 1
    """How many of the runs are played as a process's first."""
    joins: int = 0
    observed_every: Sequence[int] = ()
    """For each n, the runs are played with one step in n observed. 0 observes the last alone."""
    locales: Sequence[str] = ()
    shares_locales: bool = False
    """Whether each locale gets only its share of the runs."""
    other_machines: bool = False
    """Whether to vary the machine, and to observe twice."""
    rollback: int = 0
    bounded: bool = False
    """Whether runs are cut short or left out, to fit `DEFAULT_BYTES`."""


REPEATS = Effort()
# A leak that shows in a third of runs escapes 12 first runs less than once in a hundred times.
LIGHT = Effort(12, 2, [7], [*LOCALES][:3], shares_locales=True)


def thorough(runs: int, rollback: int) -> Effort:
    return Effort(max(2, runs), runs, [2, 7, 0], [*LOCALES], other_machines=True, rollback=rollback)


class Trial(NamedTuple):
    """A condition, and which of the runs are played under it, in what order."""

    condition: Condition
    part: slice = slice(None)


@dataclass
class Checked:
    """What came of checking one engine."""

    runs: int = 0
    steps: int = 0
    cut_short: bool = False
    first_runs: int = 0
    failures: list[list[Failure]] = field(default_factory=list)
    """The failures of each condition that failed, the earliest step first."""
    held: list[type[Condition]] = field(default_factory=list)
    lacking: dict[type[Condition], str] = field(default_factory=dict)
    """What to add for each condition that could not be tried."""
    traits: Sequence[Trait] = ()
    variables: Sequence[str] = ()
    fixes_hash_seed: bool = False
    """Whether the engine's own table sets the hash seed, which then stays as it is."""
    not_installed: list[str] = field(default_factory=list)
    not_starting: list[str] = field(default_factory=list)
    """The locales, none of them installed, under which the engine does not start."""


def check_engine(runner: Runner, name: str, runs: Sequence[Run], effort: Effort) -> Checked:
    """Play one engine under each condition, unless an earlier failure would spoil it."""
    runner = single_engine(runner, name)
    [engine] = runner.pool.engines
    with open_baseline() as plain:
        play = _play_within_budget if effort.bounded else play_plainly
        if unanswered := play(runner, runs, plain):
            return Checked(failures=[[*unanswered.failures]])
        if effort.bounded and plain.cost > LARGE_STEP_BYTES * plain.steps:
            effort = replace(effort, first_runs=effort.first_runs // 2, joins=effort.joins // 2)
        cut_short = [each.run for each in plain.runs] != [*runs]
        count = len(plain.runs)
        checked = Checked(count, plain.steps, cut_short, min(effort.first_runs, count))

        def holds(trials: Sequence[Trial]) -> bool:
            """Tell whether none of the trials fails. Those that cannot be made are noted."""
            kinds = {type(trial.condition): trial.condition for trial in trials}
            lacking = {k: lack for k, each in kinds.items() if (lack := what_to_add(engine, each))}
            checked.lacking |= lacking
            for trial in trials:
                if type(trial.condition) in lacking:
                    continue
                failures = _departures(runner, plain, trial)
                if failures and not _excused(runner, trial.condition, failures, checked):
                    checked.failures.append(failures)
                    return False
            checked.held += [kind for kind in kinds if kind not in lacking]
            return True

        if not holds([*_repeats(runner, plain, effort), *_as_first_runs(runner, plain, effort)]):
            return checked
        if lack := what_to_add(engine, AfterRuns):
            checked.lacking[AfterRuns] = lack
        elif effort.first_runs > 1:
            checked.held.append(AfterRuns)
        locales = [*_in_locales(plain, effort)]
        if holds(locales) and OtherSettings in checked.held:
            settings = [each for trial in locales for each in trial.condition.settings]
            missing = [value for each in settings for value in not_installed(engine, [each])]
            checked.not_installed = [*dict.fromkeys(missing)]
            if len(checked.not_starting) == len(locales):
                checked.held.remove(OtherSettings)
        observing: list[Condition] = [Unobserved(every=n) for n in effort.observed_every]
        if effort.other_machines:
            observing.append(ObservedTwice())
            checked.traits = variable_traits(engine.spec)
            checked.fixes_hash_seed = "PYTHONHASHSEED" in engine.spec.environment
            if checked.traits:
                holds([Trial(OtherMachine(machine=checked.traits))])
        checked.variables = engine.spec.vary
        for variable in engine.spec.vary:
            holds([Trial(OtherVariables(variables=(variable,)))])
        observing_is_safe = holds([*map(Trial, observing)])
        if holds([Trial(Restore())]):
            if effort.rollback and observing_is_safe:  # A rollback observes more often.
                holds([Trial(Rollback(depth=effort.rollback))])
            holds([*_joining(plain, effort)])
        return checked


def _departures(runner: Runner, plain: Baseline, trial: Trial) -> list[Failure]:
    runs = [each.run for each in plain.runs]
    numbers = iter(range(len(runs))[trial.part])
    failures = []
    for outcome in play_again(runner, trial.condition, plain.runs[trial.part]):
        before = runs[: next(numbers, 0)]
        failures += [replace(f, histories=(before, *f.histories)) for f in outcome.failures]
    return sorted(failures, key=lambda failure: failure.finding.step or 0)


def _excused(
    runner: Runner, condition: Condition, failures: list[Failure], checked: Checked
) -> bool:
    """An engine may refuse to start in a locale that this machine lacks, which is noted."""
    missing = not_installed(runner.pool.engines[0], condition.settings[:1])
    if not (missing and failures[0].unanswered):
        return False
    with with_condition(runner.pool, condition):
        refusals = runner.pool.on_every_client(EngineClient.reload)
    if refusals:
        checked.not_starting += missing
    return bool(refusals)


def _play_within_budget(runner: Runner, runs: Sequence[Run], plain: Baseline) -> RunOutcome | None:
    """Play one run as far as the budget allows, and then the start of as many others as can be."""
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


def _repeats(runner: Runner, plain: Baseline, effort: Effort) -> Iterator[Trial]:
    yield Trial(SameLoad(), slice(None, None, -1))
    if not runner.pool.engines[0].streams:  # To `execute`, that would be no other request.
        yield Trial(FinalState())
    count = len(plain.runs)
    by_size = LOAD_BUDGET_CHARACTERS // (len(runner.program.text) + 1)
    by_length = max(count, LOAD_BUDGET_STEPS // (plain.runs[0].run.length() + 1))
    loads = max(1, min(FRESH_LOADS, by_size, by_length))
    yield from (Trial(FreshLoad(), slice(load % count, None, loads)) for load in range(loads))
    # Where every later run gets a process of its own, only the first still needs one.
    yield Trial(FreshProcess(), slice(1) if effort.other_machines else slice(None))


def _as_first_runs(runner: Runner, plain: Baseline, effort: Effort) -> list[Trial]:
    if effort.first_runs > 1 == len(plain.runs):  # A lone run has followed only itself so far.
        others = runner.sampled(plain.runs[0].run.seed, range(EARLIER_RUNS), DEFAULT_MAX_STEPS)
        return [Trial(AfterRuns(earlier=(*others,)))]
    # The first run has been a process's first, and so will those that start a locale's share.
    start = 1 + len(effort.locales) if _shares_locales(effort, plain) else 1
    numbers = range(min(effort.first_runs, len(plain.runs)))[start:]
    return [Trial(FreshProcess(), slice(number, number + 1)) for number in numbers]


def _shares_locales(effort: Effort, plain: Baseline) -> bool:
    return effort.shares_locales and len(plain.runs) > len(effort.locales)


def _in_locales(plain: Baseline, effort: Effort) -> Iterator[Trial]:
    for number, locale in enumerate(effort.locales, 1):
        share = slice(number, None, len(effort.locales))
        part = share if _shares_locales(effort, plain) else slice(None)
        yield Trial(in_locale(locale, LOCALES[locale]), part)


def _joining(plain: Baseline, effort: Effort) -> Iterator[Trial]:
    for number, each in enumerate(plain.runs[: effort.joins]):
        length = len(each.choices)
        step = min(length, 1 + Rng(each.run.seed, number).below(max(1, length - 1)))
        yield Trial(Join(steps=(step, step)), slice(number, number + 1))
