"""Makes tests cheap: Python engines and the command line run in the test's own process.

A test whose subject is a real process opts out with `@pytest.mark.processes`.
"""

import gc
import os

import pytest

import stand_ins
import support
from twinstep.engines import client
from twinstep.engines.pipes import Pipes

# Loading certificates doubles the time that Node takes to start, and no test uses TLS.
os.environ.pop("NODE_EXTRA_CA_CERTS", None)


def pytest_configure(config):
    config.addinivalue_line("markers", "processes: engines and commands start as real processes")
    gc.set_threshold(100_000)  # Jobs make many objects and few cycles.


@pytest.fixture(scope="session", autouse=True)
def in_this_process():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(client, "Pipes", stand_ins.start)
        patch.setattr(support, "run_command", support.run_in_this_process)
        yield


@pytest.fixture(autouse=True)
def processes_if_marked(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.node.get_closest_marker("processes"):
            patch.setattr(client, "Pipes", Pipes)
            patch.setattr(support, "run_command", support.run_as_process)
        yield
