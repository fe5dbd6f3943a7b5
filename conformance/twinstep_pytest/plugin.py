"""The hooks of a run that uses twinstep."""

from collections.abc import Generator
from typing import Any

import pytest

from twinstep.comparison.tolerances import Tolerances
from twinstep.errors import JobError

from .items import NOT_JUDGED, Root
from .node_ids import ROOT_ID, is_node_id
from .plan import read_plan
from .runner import JobRunner

UNREADY = "twinstep_unready"


class Plugin:
    def __init__(self, config: pytest.Config) -> None:
        try:
            self.runner = JobRunner(read_plan(config), config.invocation_params.dir)
        except JobError as error:
            raise pytest.UsageError(f"twinstep: {error}") from None
        if hasattr(config, "workerinput"):
            self.runner.unready = config.workerinput[UNREADY]
        self.node_ids = [argument for argument in config.args if is_node_id(argument)]
        self.not_judged = 0

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """Build before xdist's workers start, so that none rebuilds what another is running."""
        node.workerinput[UNREADY] = self.runner.unready

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        """pytest would take our node ids for the paths of files."""
        session.config.args = [word for word in session.config.args if not is_node_id(word)]

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            root = Root.from_parent(
                collector, name=ROOT_ID, nodeid=ROOT_ID, runner=self.runner, node_ids=self.node_ids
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
        plan = self.runner.plan
        if plan.golden or plan.diff:
            for tolerance in Tolerances(tuple(plan.ignore), tuple(plan.float32)).describe():
                terminalreporter.write_line(f"twinstep tolerance: {tolerance}")
        if self.not_judged:
            line = f"twinstep: the run fails, as it left {self.not_judged:,} of its cases unjudged"
            terminalreporter.write_line(line, red=True)
