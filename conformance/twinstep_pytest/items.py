"""The collectors and test items."""

import glob
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pytest

from twinstep import Counts, Finding, Report, check, diff, selfcheck
from twinstep.engines.config import ENGINES_CHECK
from twinstep.families.story.suite.catalogue import all_cases
from twinstep.reports.blocks import Block, by_failure
from twinstep.reports.wording import as_one_item, describe, next_steps, remarks, verdict_line
from twinstep.text import printable, without_workflow_commands

from .plan import Plan

NOT_JUDGED = ("twinstep", "not judged")


class AdvisoryWarning(UserWarning):
    """An engine fails an advisory case, or a pass is worth less than it seems."""


class Root(pytest.Collector):
    def __init__(self, *, plan: Plan, node_ids: list[str], **node: Any) -> None:
        super().__init__(**node)
        self.plan = plan
        self.node_ids = node_ids

    def collect(self) -> list[pytest.Item]:
        items = list(self._all_items())
        for node_id in self.node_ids:
            if not any(_selects(node_id, item) for item in items):
                raise self.CollectError(f"{node_id} matches no item")
        return [
            item
            for item in items
            if not self.node_ids or any(_selects(node_id, item) for node_id in self.node_ids)
        ]

    def _all_items(self) -> Iterator[pytest.Item]:
        plan = self.plan
        for name in [ENGINES_CHECK, *plan.checks] if plan.checks else ():
            settings = {"only": glob.escape(name), "engines": plan.chosen, **plan.tolerances}
            job = partial(plan.run, check, plan.engines, **settings)
            yield JobItem.from_parent(self, name=f"checks::{name}", job=job)
        cases = [case.name for case in all_cases()] if plan.suite else []
        for engine in plan.engines:
            suite_run = SuiteRun(self.session, plan, engine)
            for case in cases:
                yield CaseItem.from_parent(
                    self, name=f"{engine}::{case}", suite_run=suite_run, case=case
                )
            for name, file in plan.golden.items():
                job = partial(plan.run, check, [engine], golden=file, **plan.tolerances)
                yield JobItem.from_parent(self, name=f"{engine}::golden::{name}", job=job)
            for name, program in plan.selfcheck.items():
                settings = {"programs": program, **plan.sampling, **plan.tolerances}
                job = partial(plan.run, selfcheck, [engine], **settings)
                yield JobItem.from_parent(self, name=f"{engine}::selfcheck::{name}", job=job)
        for name, program in plan.diff.items():
            job = partial(
                plan.run, diff, plan.engines, programs=program, **plan.sampling, **plan.tolerances
            )
            yield JobItem.from_parent(self, name=f"diff::{name}", job=job)


def _selects(node_id: str, item: pytest.Item) -> bool:
    """Whether the node id names the item, or the engine, rung or folder that it belongs to."""
    prefix = node_id.rstrip(":/")
    return item.nodeid == prefix or item.nodeid.startswith((f"{prefix}::", f"{prefix}/"))


@dataclass(eq=False)
class SuiteRun:
    """One engine's selected cases, which are all run when the first of them is needed."""

    session: pytest.Session
    plan: Plan
    engine: str

    @cached_property
    def cases(self) -> list[str]:
        items = self.session.items
        return [
            item.case for item in items if isinstance(item, CaseItem) and item.suite_run is self
        ]

    @cached_property
    def report(self) -> Report:
        # Naming every case would have each name matched against all the others.
        only = self.cases if len(self.cases) < len(all_cases()) else []
        return self.plan.run(check, [self.engine], only=only)

    def failures(self, case: str) -> list[str]:
        """Describe a case's failures. The first also gets those of no case, like a failed start."""
        own = [describe(finding) for finding in self.report.findings if finding.case == case]
        if case != self.cases[0]:
            return own
        others = [finding for finding in self.report.findings if finding.case not in self.cases]
        return [*_failures(others, self.report.errors), *own]

    def why_not_judged(self) -> str:
        notes = [note for note in self.report.notes if "not judged" in note]
        return printable("; ".join(notes) or f"{self.engine}: not judged, as it could not be run")


class _Item(pytest.Item):
    def reportinfo(self) -> tuple[Path, int, str]:
        """Name the item, but not by the end of its id, in which `-v` would print `.` as `::`."""
        name = f"[twinstep] {self.nodeid.removeprefix('twinstep::')}"
        return self.config.inipath or self.path, 0, name

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, pytest.fail.Exception | AdvisoryWarning):
            return without_workflow_commands(str(excinfo.value))
        return super().repr_failure(excinfo, style)


class CaseItem(_Item):
    """One engine on one case of the built-in suite."""

    def __init__(self, *, suite_run: SuiteRun, case: str, **node: Any) -> None:
        super().__init__(**node)
        self.suite_run = suite_run
        self.case = case

    def runtest(self) -> None:
        report = self.suite_run.report
        if failures := self.suite_run.failures(self.case):
            pytest.fail("\n\n".join(failures))
        match next((v.outcome for v in report.cases if v.case == self.case), "not_judged"):
            case "passed":
                pass
            case "warned":
                for warning in report.warnings:
                    if warning.case == self.case:
                        _warn(warning)
            case "known":
                pytest.xfail(f"a known failure of {self.suite_run.engine}")
            case "unsupported":
                pytest.skip(f"{self.suite_run.engine} lacks an optional op or feature")
            case "not_judged":
                self.user_properties.append(NOT_JUDGED)
                pytest.skip(self.suite_run.why_not_judged())
            case _:
                pytest.fail(verdict_line(report))


class JobItem(_Item):
    """A whole job, such as a declared check, or one engine on a golden file."""

    def __init__(self, *, job: Callable[[], Report], **node: Any) -> None:
        super().__init__(**node)
        self.job = job

    def runtest(self) -> None:
        report = self.job()
        self.user_properties += [("tolerance", tolerance) for tolerance in report.tolerances]
        self.user_properties += [(f"matched: {m.tolerance}", m.fields) for m in report.matched]
        left_out = "checks" in report.settings and report.notes and report.counts == Counts()
        if left_out and not report.errors and not report.findings:
            pytest.skip(printable("; ".join(report.notes)))  # No chosen engine is of its family.
        if not report.ok:
            steps = next_steps(report) if report.next_steps else []
            closing = "\n".join([*remarks(report), *steps, verdict_line(report)])
            declared = "checks" in report.settings
            failures = by_failure(report.findings) if declared else map(Block, report.findings)
            blocks = [*failures, *map(Block, report.warnings)]
            problems = [*(block.describe() for block in blocks), *_failures([], report.errors)]
            pytest.fail("\n\n".join([*problems, closing]))
        for warning in report.warnings:
            _warn(warning)


def _warn(warning: Finding) -> None:
    warnings.warn(without_workflow_commands(describe(warning)), AdvisoryWarning, stacklevel=1)


def _failures(findings: list[Finding], errors: list[str]) -> list[str]:
    return [*map(describe, findings), *(f"error: {as_one_item(error)}" for error in errors)]
