"""What the jobs with engines share: starting them, and taking a program through its phases."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ..comparison.equality import WithJavaScript
from ..comparison.rules import Rule, RuleUse, load_rules
from ..comparison.tolerances import Tolerances
from ..engines.pool import EnginePool, open_pool
from ..engines.spec import EngineSpec
from ..errors import JobError
from ..families.registry import family_named, resolve_engines
from ..family import Family, Phase, RunPlan
from ..model import WHOLE, Aborted, Program, Record, sha256
from ..model.pass_evidence import joined_rules
from ..running.runner import Runner
from ..running.too_little import require_evidence
from ..running.totals import Totals
from ..text import listed, quoted
from ..triage.findings import investigating
from ..triage.rerun import with_replay_command
from .job import PathLike, words
from .rule_hashes import rules_hash
from .settings import EngineSettings
from .warnings import about_unused_rules


@dataclass(frozen=True)
class JobContext:
    """Engines that have shaken hands, their family, and how the user wants them compared."""

    pool: EnginePool
    family: Family
    tolerances: Tolerances
    rules: Sequence[Rule]
    options: Sequence[str]
    """The command-line words for the tolerances and rules."""
    shrink_steps: int | None
    tracing_seconds: list[float] = field(default_factory=list)

    @property
    def rule_names(self) -> list[str]:
        return [rule.name for rule in self.rules]

    def require_two_engines(self, job: str) -> None:
        if len(self.pool.engines) < 2:
            raise JobError(f"{job} needs two engines or more; add one with --engine")

    def require_family(self, family: str, subject: str) -> None:
        if family != self.family.name:
            raise JobError(
                f"{subject} the family {family}, but the engines run {self.family.name};"
                " choose others with --engine"
            )

    def runner(self, program: Program) -> Runner:
        rules = [*self.family.rules(program), *self.rules]
        runner = self.family.runner(self.pool, program, self.tolerances, rules, self.options)
        return replace(
            runner,
            shrink_steps=self.shrink_steps,
            follows_briefly=self.shrink_steps == 0,
            tracing_seconds=self.tracing_seconds,
        )


@contextmanager
def open_job(settings: EngineSettings, record: Record, processes: int = 0) -> Iterator[JobContext]:
    """Start the engines, and stop them however the block ends. `processes` overrides `--jobs`."""
    tolerances = settings.tolerances()
    rules, options = _rules(settings.rules)
    record.describe(rule_hashes=[_code_hash(source) for source in settings.rules])
    engines = engines_of(settings)
    with open_pool(engines, settings.timeout, processes or settings.jobs or 1) as pool:
        try:
            failures = pool.start()
        finally:
            record.describe(engines=pool.identities())
        if failures:
            raise Aborted(failures)
        family = family_named(pool.family())
        _require_same_buttons(pool)
        if any(engine.hello.language == "javascript" for engine in pool.engines):
            tolerances = tolerances.with_equality(WithJavaScript())
        options = [
            *tolerances.options(),
            *options,
            *(f"--vary={each}" for each in settings.varied()),
        ]
        yield JobContext(pool, family, tolerances, rules, options, settings.shrink)
    if applied := joined_rules({rule.name: rule.use.applied} for rule in rules if rule.use):
        record.describe(rules_applied=applied)
        if record.outcomes().ok:
            record.warn(*about_unused_rules(applied))


def _require_same_buttons(pool: EnginePool) -> None:
    """Refuse engines whose buttons differ, since a mask's bits stand for them in their order."""
    buttons = {engine.name: quoted(engine.hello.buttons) for engine in pool.engines}
    if len(set(buttons.values())) > 1:
        listed = ", ".join(f"{name} has {names}" for name, names in buttons.items())
        raise JobError(f"the engines must list the same buttons in the same order: {listed}")


def _code_hash(source: Rule | PathLike) -> str:
    return sha256(source.name.encode()) if isinstance(source, Rule) else rules_hash(Path(source))


def engines_of(settings: EngineSettings) -> list[EngineSpec]:
    config = Path(settings.config) if settings.config else None
    engines = resolve_engines(words(settings.engines), config, settings.build)
    _require_different_commands(engines)
    return [replace(each, vary=(*each.vary, *settings.varied())) for each in engines]


def _require_different_commands(engines: Sequence[EngineSpec]) -> None:
    """Refuse one engine under two names.

    Links are not followed, as the Pythons of two environments lead to one file.
    """
    names: dict[object, list[str]] = {}
    for engine in engines:
        folder = (engine.directory or Path()).resolve()
        command = tuple(os.path.normpath(folder / word) for word in engine.command)
        environment = frozenset(engine.variables.items())
        if command:  # Otherwise the user starts it.
            names.setdefault((command, folder, environment), []).append(engine.name)
    for same in names.values():
        if len(same) > 1:
            raise JobError(
                f"the engines {listed(same)} have the same command, folder and environment, so they"
                " are one engine; correct the command that was copied. To compare an engine with"
                " itself, name it once to `twinstep selfcheck`"
            )


def run_phases(
    runner: Runner, phases: Sequence[Phase], record: Record, plan: RunPlan | None = None
) -> None:
    """Load the program, play the phases until engines fail too often, and record the outcomes.

    With no plan, the runs are the user's own to replay, and so they are not shrunk.
    """
    try:
        failures = runner.load()
    except JobError:
        record.count("not_judged")
        raise
    if failures:
        record.add(*(with_replay_command(runner, failure) for failure in failures))
        record.count("failed")
        return
    totals, family = Totals(comparator=runner.comparator), family_named(runner.pool.family())
    totals.coverage.lists_variables = runner.lists_variables
    with investigating(
        record,
        totals,
        runner if plan else replace(runner, shrink_steps=0),
        plan.shard if plan else WHOLE,
        sort=partial(family.sort_failures, runner, plan, record),
        conclude=partial(family.conclude, runner, totals.coverage, plan, record),
    ):
        for phase in phases:
            if not totals.budget.spent:
                phase(runner, totals)
        if plan and plan.shard.index == 1 and not family.records_vectors:
            given = [] if plan.max_steps else [run for _, run in totals.recorded]
            require_evidence(runner, totals, plan.seed, given)


def _rules(sources: Sequence[Rule | PathLike]) -> tuple[list[Rule], list[str]]:
    """The rules, and the options that load them again."""
    rules: list[Rule] = []
    options: list[str] = []
    for source in sources:
        if isinstance(source, Rule):
            rules.append(source)
        else:
            rules += load_rules(Path(source))
            options += ["--rules", str(source)]
    return [replace(rule, use=RuleUse()) for rule in rules], options
