"""What the jobs share: engines that are started, their family, and the user's rules."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from ..engines.session import DEFAULT_TIMEOUT
from ..engines.spec import EngineSpec
from ..engines.team import Team, open_team
from ..errors import JobError
from ..families import family_named
from ..family import Family, Program
from ..findings import Aborted, Interrupted, Report
from ..judge.rule_files import load_rules
from ..judge.rules import Rule
from ..judge.tolerances import Tolerances
from ..panel.panel import Panel
from ..roster import resolve_engines
from ..runs import MAX_SEED

PathLike = str | os.PathLike[str]

MAX_JOBS = 256
MAX_TIMEOUT = 86_400


class Setup(TypedDict, total=False):
    """The keyword arguments that every job with engines takes."""

    engines: Sequence[str]
    config: PathLike | None
    build: bool
    timeout: float
    jobs: int | None
    ignore: Sequence[str]
    float32: Sequence[str]
    rules: Sequence[Rule | PathLike]


@dataclass(frozen=True)
class Stage:
    team: Team
    family: Family
    timeout: float
    tolerances: Tolerances
    rules: Sequence[Rule]
    options: Sequence[str]

    def panel(self, program: Program) -> Panel:
        rules = [*self.family.rules(program), *self.rules]
        return Panel(self.team, self.family, program, self.tolerances, rules, self.options)


@contextmanager
def reporting(report: Report) -> Iterator[None]:
    """Put whatever cuts the block short into the report."""
    try:
        yield
    except Aborted as aborted:
        report.findings += aborted.findings
        report.counts.failed += len(aborted.findings)
    except JobError as error:
        report.errors.append(str(error))
    except OSError as error:
        report.errors.append(f"{error.filename or 'system error'}: {error.strerror or error}")
    except Interrupted as interrupted:
        if interrupted.report is not report:
            report.absorb(interrupted.report)
        raise Interrupted(report) from None
    except KeyboardInterrupt:
        raise Interrupted(report) from None


def run_job(job: str, setup: Setup, work: Callable[[Stage, Report], None]) -> Report:
    """Start the engines, do the work, and stop them."""
    report = Report(job=job)
    with reporting(report):
        tolerances = Tolerances(words(setup.get("ignore", ())), words(setup.get("float32", ())))
        report.tolerances = tolerances.describe()
        timeout, asked = timeout_of(setup), setup.get("jobs")
        jobs = 1 if asked is None else in_range("--jobs", asked, 1, MAX_JOBS)
        rules, options = _rules(setup.get("rules", ()))
        with open_team(engines_of(setup), timeout, jobs) as team:
            try:
                failures = team.start()
            finally:
                report.engines = team.identities()
            if failures:
                raise Aborted(failures)
            work(
                Stage(team, family_named(team.family()), timeout, tolerances, rules, options),
                report,
            )
    return report


def engines_of(setup: Setup) -> list[EngineSpec]:
    if unknown := setup.keys() - Setup.__annotations__.keys():
        raise TypeError(f"unexpected keyword arguments: {', '.join(sorted(unknown))}")
    engines, config = words(setup.get("engines", ())), setup.get("config")
    return resolve_engines(engines, Path(config) if config else None, setup.get("build", True))


def timeout_of(setup: Setup) -> float:
    timeout = setup.get("timeout", DEFAULT_TIMEOUT)
    if not 0 < timeout <= MAX_TIMEOUT:
        raise JobError(f"--timeout must be above 0 and at most {MAX_TIMEOUT:,} seconds")
    return timeout


def in_range(option: str, value: int, low: int, high: int) -> int:
    if not low <= value <= high:
        raise JobError(f"{option} must be from {low:,} to {high:,}, not {value:,}")
    return value


def valid_seed(seed: int) -> int:
    return in_range("--seed", seed, 1, MAX_SEED)


def words(values: Sequence[str]) -> tuple[str, ...]:
    """A lone string is one word, and not a sequence of letters."""
    return (values,) if isinstance(values, str) else tuple(values)


def paths_in(values: PathLike | Sequence[PathLike]) -> list[Path]:
    return [Path(values)] if isinstance(values, str | os.PathLike) else [*map(Path, values)]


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
    return rules, options
