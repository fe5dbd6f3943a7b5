"""Makes tests cheap: Python engines and the command line run in the test's own process.

A Python engine that needs a process gets a fork. A test whose subject is how a process starts opts
out with `@pytest.mark.processes`.
"""

import gc
import json
import os
import subprocess
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis.internal.conjecture import providers

import forks
import kept_compiler
import kept_processes
import stand_ins
import support
from in_memory import CallersThread
from twinstep.engines import client, processes
from twinstep.engines.spec import node
from twinstep.triage import limits
from twinstep_story import adapter, load_story

# Findings that tests plant must not show as annotations of this project's own workflow.
os.environ.pop("GITHUB_ACTIONS", None)
FORKING = SimpleNamespace(**vars(subprocess) | {"Popen": forks.start})
LOAD_ONCE = lru_cache(maxsize=2)(load_story)  # A story is frozen, and jobs load it many times.


def pytest_configure(config):
    config.addinivalue_line("markers", "processes: engines and commands start as real processes")
    gc.set_threshold(100_000)  # Jobs make many objects and few cycles.


@pytest.fixture(autouse=True, scope="module")
def frozen_heap():
    """Keep what earlier files left out of full collections, which pytest and Hypothesis ask for."""
    gc.collect()
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Not a fixture, so that it also holds for the wider fixtures that the test sets up."""
    with pytest.MonkeyPatch.context() as patch:
        if not item.get_closest_marker("processes"):
            patch.setattr(client, "Pipes", stand_ins.start)
            patch.setattr(processes, "subprocess", FORKING)
            patch.setattr(adapter, "load_story", LOAD_ONCE)
            patch.setattr(support, "run_command", support.run_in_this_process)
        if "tracing" not in item.fixturenames:  # It starts two more processes for each finding.
            patch.setattr(limits, "TRACED_STEPS", 0)
        # Hypothesis would parse every local module for constants, which no story draws.
        if hasattr(providers, "_get_local_constants"):
            patch.setattr(providers, "_get_local_constants", providers.Constants)
        return (yield)


@pytest.fixture(autouse=True, scope="session")
def extra_certificates():
    """Unset Node's extra certificates, since loading them doubles its start. Gives their path.

    On import, it would be unset before xdist starts its workers, and they could not restore it.
    """
    return os.environ.pop("NODE_EXTRA_CA_CERTS", "")


@pytest.fixture
def certificates(monkeypatch, extra_certificates):
    """Give Node the machine's extra certificates again, for a test that installs packages."""
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", extra_certificates)


@pytest.fixture
def tracing(monkeypatch):
    """Let findings have places, for which every engine must be a real process."""
    monkeypatch.setattr(client, "Pipes", stand_ins.Pipes)


@pytest.fixture
def without_threads(monkeypatch):
    """Spare engines in memory two changes of thread for each request. Not for tests of order."""
    initialise = client.EngineClient.__init__

    def in_callers_thread(self, *arguments):
        initialise(self, *arguments)
        self.thread = CallersThread(self)

    monkeypatch.setattr(client.EngineClient, "__init__", in_callers_thread)


@pytest.fixture
def few_loads(monkeypatch):
    """Repeat runs in two fresh loads, not twenty. Not for engines that vary by chance."""
    monkeypatch.setattr("twinstep.self_checks.plans.FRESH_LOADS", 2)
    monkeypatch.setattr("twinstep.triage.confirm.CONFIRMING_LOADS", 2)


@pytest.fixture
def without_spec_cases(monkeypatch):
    """Record golden files of stories without first running the spec's cases."""
    monkeypatch.setattr("twinstep.families.story.family.StoryFamily.certify", lambda *_: True)


@pytest.fixture
def warm_node(monkeypatch):
    """Use this checkout's Node engines again in later jobs. Only where they never hang."""
    start = client.Pipes

    def lend(spec):
        on_node = spec.command[0] == node() and Path(spec.command[-1]).is_relative_to(support.ROOT)
        return kept_processes.Lent(spec) if on_node and not spec.environment else start(spec)

    monkeypatch.setattr(client, "Pipes", lend)


@pytest.fixture
def warm_compiler(monkeypatch):
    """Compile ink stories in a Node process that is already running."""
    monkeypatch.setattr("twinstep.families.ink.family._compile", kept_compiler.compile_story)


@pytest.fixture
def bink_in_memory(monkeypatch):
    """Only for stories on which bink neither hangs nor crashes, since that would end pytest."""
    monkeypatch.setitem(stand_ins.MODULES, "twinstep_ink.bink_adapter", stand_ins.bink)


@pytest.fixture
def declare(tmp_path):
    """Write a program of functions, each given as its declaration or as its `args` alone."""

    def write(**functions):
        declared = {n: f if isinstance(f, dict) else {"args": f} for n, f in functions.items()}
        path = tmp_path / "functions.json"
        path.write_text(json.dumps({"twinstep_functions": 1, "functions": declared}))
        return path

    return write
