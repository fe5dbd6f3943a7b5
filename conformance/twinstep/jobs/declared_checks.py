"""Bare `twinstep check` in a project with `[checks]`: a job for each kind of check and family."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

from ..engines.config import ENGINES_CHECK, Checks
from ..engines.pool import ONE_GAME
from ..engines.spec import EngineSpec
from ..errors import JobError
from ..families.functions.declarations import FAMILY as FUNCTIONS
from ..families.registry import suites
from ..job_support.job import Interrupted
from ..job_support.project import Project
from ..job_support.settings import EngineSettings
from ..job_support.warnings import OVER_ALL_CHECKS, join_uses
from ..model import Outcome, Outcomes, Record, Report, Verdict
from ..model.report import Judged
from ..selection import require_matches, selects
from ..text import listed
from .diff import diff
from .selfcheck import selfcheck

Job = Callable[..., Report]
Files = dict[tuple[str, str], list[Path]]
"""The files to check, by their kind of check and their family."""


def run_declared(
    config: Path,
    checks: Checks,
    settings: EngineSettings,
    record: Record,
    check: Job,
    only: Sequence[str],
    known: Sequence[str],
    stop_at_ending: bool,
) -> None:
    """Run the checks, or else cases, that `only` names. `check` is the job without `[checks]`."""
    record.describe(settings={"checks": [*checks]})
    kinds = {ENGINES_CHECK, *(kind for kind, _ in checks.values())}
    named = [
        pattern
        for pattern in only
        if pattern.partition("/")[0] in kinds or any(selects([pattern], name) for name in checks)
    ]
    cases = [pattern for pattern in only if pattern not in named]
    require_matches("--only", named, [ENGINES_CHECK, *checks], "check")
    project = Project(config, checks, settings, record)
    # The built-in engines are not the project's to test, unless they are asked for.
    with_suite = {
        family: own
        for family, engines in project.chosen.items()
        if family in suites() and (own := [e for e in engines if settings.engines or not e.locate])
    }
    with_cases = ENGINES_CHECK if with_suite else "golden" if "golden" in kinds else "vectors"
    if (cases or known) and with_cases not in kinds:
        raise JobError(
            f"{listed([*cases, *known])}: neither a check of {config} nor a case of a golden file;"
            f" its checks are {listed([*checks])}"
        )
    wanted = [*named, with_cases] if cases else named or ["*"]
    for_cases = {"only": cases, "known_failures": known}

    files = _files(project, [each for n, each in checks.items() if selects(wanted, n)], record)
    jobs = _Jobs(settings, record)
    try:
        selected = {family for _, family in files}
        _require_checks_for_all(project, {*selected, *with_suite}, record)
        if selects(wanted, ENGINES_CHECK):
            for family, engines in with_suite.items():
                jobs.run_suite(check, family, engines, for_cases)
            if only and not with_suite:
                record.count("passed", sum(map(len, project.chosen.values())))
        for (kind, family), paths in files.items():
            if family not in project.chosen:
                _without_engines(project, family, paths, bool(settings.engines), record)
            elif kind == "selfcheck":
                jobs.run(kind, selfcheck, project.chosen[family], programs=paths)
            elif kind == "diff":
                jobs.run(kind, diff, project.compared(family), programs=paths)
            elif kind == "runs":
                engines = project.compared(family)
                for path in paths:
                    runs = {"runs": path, "stop_at_ending": stop_at_ending}
                    job: Job = diff if len(engines) > 1 else selfcheck
                    jobs.run(
                        kind, job, engines, path, programs=project.programs_for_runs(path), **runs
                    )
            elif kind == "regressions":
                for path in paths:
                    jobs.run(kind, check, project.compared(family), path, regression=path)
            else:
                more = for_cases if kind == with_cases else {}
                jobs.run(kind, check, project.chosen[family], **{kind: paths}, **more)
        if with_suite or not selects(only, ENGINES_CHECK):  # Or else greeting them was the check.
            jobs.mark_unchecked([e.name for some in project.chosen.values() for e in some])
    finally:
        join_uses(jobs.reports, record, warn=not only and not settings.engines)


def _files(project: Project, entries: Sequence[tuple[str, str]], record: Record) -> Files:
    files: Files = {}
    for kind, entry in entries if project.chosen else ():
        with record.catching_errors():
            for path in project.paths(entry):
                with record.catching_errors():
                    for family, file in project.files(kind, path):
                        if file not in (known := files.setdefault((kind, family), [])):
                            known.append(file)
    return files


def _require_checks_for_all(project: Project, in_use: set[str], record: Record) -> None:
    """Record an error for engines that no declared check uses, whatever `--only` selects.

    Such an engine may have been given the wrong family, and so miss the checks meant for it.
    """
    if project.chosen.keys() <= in_use:
        return
    reading = Record()
    used = in_use | {family for _, family in _files(project, [*project.checks.values()], reading)}
    for family in (each for each in project.chosen if each not in used):
        games = sorted({family, *used} - {FUNCTIONS})
        alike = f". Or, of {listed(games)}: {ONE_GAME}" if family in games and games[1:] else ""
        names = listed([engine.name for engine in project.chosen[family]])
        nothing = (
            f"{project.config}: [checks] has nothing for {family}, so it does not check {names};"
            f" list a file of that family{alike}"
        )
        # An entry that cannot be read may be the one that is meant for this family.
        record.error(*reading.outcomes().errors or [nothing])


def _without_engines(
    project: Project, family: str, paths: list[Path], narrowed: bool, record: Record
) -> None:
    names = listed([*map(str, paths)])
    if narrowed:
        record.note(f"{names}: left out, as --engine names no engine of {family}")
        return
    record.count("not_judged", len(paths))
    if project.all_started:
        record.error(f"{names}: of the family {family}, which no engine in {project.config} runs")


class _Jobs:
    """Runs jobs with the user's options, and joins their reports in one record."""

    def __init__(self, settings: EngineSettings, record: Record) -> None:
        self.settings, self.record = settings, record
        self.reports: list[Report] = []

    def run(
        self, kind: str, job: Job, engines: list[EngineSpec], name: object = "", **given: Any
    ) -> None:
        """Run one job, without `--strict`. `name` labels a job that lists no programs."""
        inherited = {each.name for each in fields(self.settings)} - {*self.settings.__annotations__}
        shared = self.settings.values(*inherited.intersection(signature(job).parameters))
        try:
            report = job(**shared | {"engines": engines, "build": False, "strict": False} | given)
        except Interrupted as stop:
            self._add(kind, str(name), stop.report)
            raise
        self._add(kind, str(name), report)

    def run_suite(
        self, check: Job, family: str, engines: list[EngineSpec], cases: dict[str, Any]
    ) -> None:
        exact = dict.fromkeys(("ignore", "float32", "ulps", "within", "rules"), ())
        self.run("suite", check, engines, family, strict=self.settings.strict, **exact, **cases)

    def mark_unchecked(self, engines: Sequence[str]) -> None:
        """Give a verdict to each of these engines that was in no job, so that no pass names it."""
        checked = {engine.name for report in self.reports for engine in report.engines}
        unchecked = [name for name in engines if name not in checked]
        if unchecked and self.reports:
            self.record.add(*(Verdict(name, "checks", "unsupported") for name in unchecked))
            self.record.note(f"no selected check uses {listed(unchecked)}")

    def _add(self, kind: str, name: str, report: Report) -> None:
        self.reports.append(report)
        self.record.describe(engines=report.engines, inputs=report.inputs)
        if report.tolerances:
            self.record.describe(tolerances=report.tolerances)
        found = _labelled(kind, name, report)
        # An engine that was left out may still give the recorded results, so advise no update.
        if self.settings.engines:
            notes = [note for note in found.notes if "twinstep golden update" not in note]
            found = found.but(next_steps=[], notes=notes)
        self.record.child(partial(self._less_noise, report)).include(found)

    def _less_noise(self, report: Report, found: Outcomes) -> Outcomes:
        """Drop the notes and tables of a check that passes, if they would bury one that fails."""
        if report.ok and not self.settings.verbose and not all(r.ok for r in self.reports):
            return found.but(notes=[], tables=[])
        return found


def _labelled(kind: str, name: str, report: Report) -> Outcomes:
    """Put the kind of check before each program's name, since several kinds may play one."""
    found = Outcomes.of(report)
    played = sorted({each.program for each in found.findings if each.program})
    programs = [
        Judged(f"{kind} {p.program}".strip(), p.counts, p.errors, [p.program, *p.variants])
        for p in found.programs or [Judged(name, found.counts, found.errors, played)]
    ]
    return found.but(
        programs=programs,
        cases=found.cases or [_verdict(e.name, p, found) for p in programs for e in report.engines],
        warnings=[each for each in found.warnings if each.rule not in OVER_ALL_CHECKS],
    )


def _verdict(engine: str, program: Judged, found: Outcomes) -> Verdict:
    blamed = any(engine in f.blamed and f.program in program.variants for f in found.findings)
    unjudged = program.errors or program.counts.not_judged or not program.counts.passed
    outcome: Outcome = "failed" if blamed else "not_judged" if unjudged else "passed"
    return Verdict(engine, program.program, outcome)
