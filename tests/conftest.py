"""Makes tests cheap: Python engines and the command line run in the test's own process.

A test whose subject is a real process opts out with `@pytest.mark.processes`.
"""

import gc
import os

import pytest

import stand_ins
import support
from twinstep.engines import client
from twinstep.triage import limits

# Loading certificates doubles the time that Node takes to start, and no test uses TLS.
os.environ.pop("NODE_EXTRA_CA_CERTS", None)
# Findings that tests plant must not show as annotations of this project's own workflow.
os.environ.pop("GITHUB_ACTIONS", None)


def pytest_configure(config):
    config.addinivalue_line("markers", "processes: engines and commands start as real processes")
    gc.set_threshold(100_000)  # Jobs make many objects and few cycles.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Not a fixture, so that it also holds for the wider fixtures that the test sets up."""
    with pytest.MonkeyPatch.context() as patch:
        if not item.get_closest_marker("processes"):
            patch.setattr(client, "Pipes", stand_ins.start)
            patch.setattr(support, "run_command", support.run_in_this_process)
        if "tracing" not in item.fixturenames:  # It starts two more processes for each finding.
            patch.setattr(limits, "TRACED_STEPS", 0)
        return (yield)


@pytest.fixture
def tracing(monkeypatch):
    """Let findings have places, for which every engine must be a real process."""
    monkeypatch.setattr(client, "Pipes", stand_ins.Pipes)


@pytest.fixture
def without_spec_cases(monkeypatch):
    """Record golden files of stories without first running the spec's cases."""
    monkeypatch.setattr("twinstep.families.story.family.StoryFamily.certify", lambda *_: True)


@pytest.fixture
def bink_in_memory(monkeypatch):
    """Only for stories on which bink neither hangs nor crashes, since that would end pytest."""
    monkeypatch.setitem(stand_ins.MODULES, "twinstep_ink.bink_adapter", stand_ins.bink)
