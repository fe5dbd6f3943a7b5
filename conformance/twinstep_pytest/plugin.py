"""The hooks of a run that uses twinstep."""

from collections.abc import Generator
from typing import Any

import pytest

from twinstep.errors import JobError

from .items import NOT_JUDGED, Root
from .plan import Plan

BUILD_ERRORS = "twinstep_build_errors"


class Plugin:
    def __init__(self, config: pytest.Config, root_id: str, node_ids: list[str]) -> None:
        try:
            self.plan = Plan(config)
        except JobError as error:
            raise pytest.UsageError(f"twinstep: {error}") from None
        if hasattr(config, "workerinput"):
            self.plan.build_errors = config.workerinput[BUILD_ERRORS]
        self.root_id = root_id
        self.node_ids = node_ids
        self.not_judged = 0

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """Build before xdist's workers start, so that none rebuilds what another is running."""
        node.workerinput[BUILD_ERRORS] = self.plan.build_errors

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        """pytest would take our node ids for the paths of files."""
        session.config.args = [word for word in session.config.args if word not in self.node_ids]

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            name = self.root_id
            root = Root.from_parent(
                collector, name=name, nodeid=name, plan=self.plan, node_ids=self.node_ids
            )
            report.result.append(root)
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and NOT_JUDGED in map(tuple, report.user_properties):
            self.not_judged += 1

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Cases that were not judged never make a pass.

        A failed item usually sees to that, but under xdist an engine may fail in one worker alone,
        on a case whose item runs in another.
        """
        if self.not_judged and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.plan.has_programs or self.plan.checks:
            for tolerance in self.plan.tolerances_in_force.describe():
                terminalreporter.write_line(f"twinstep tolerance: {tolerance}")
        if self.not_judged:
            line = f"twinstep: the run fails, as it left {self.not_judged:,} of its cases unjudged"
            terminalreporter.write_line(line, red=True)
