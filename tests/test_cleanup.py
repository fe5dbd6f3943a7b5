"""No engine, and nothing that one starts, outlives its job."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

import twinstep
from support import FERRY, TWINSTEP, python_engine
from twinstep.engines.pool import open_pool
from twinstep.families.registry import resolve_engine

pytestmark = pytest.mark.processes
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no sessions")

# Each way of leaving the engine's process group, as a shell's line that prints the helper's id.
HELPERS = """
import os, subprocess, sys
def helper(line, **how):
    shell = subprocess.Popen(["/bin/sh", "-c", line], stdout=subprocess.PIPE, **how)
    pid = shell.stdout.readline().decode().strip()
    if "&" in line:
        shell.wait()
    return pid
CHILD, ORPHAN = "echo $$; exec /bin/sleep 200", "/bin/sleep 200 & echo $!"
with open(sys.argv[0] + ".pids", "a") as file:
    print(
        helper(CHILD, start_new_session=True, env={}),
        helper(ORPHAN, process_group=0, env={}),
        helper(ORPHAN, start_new_session=True),
        file=file,
    )
"""
SERVES = "import runpy; runpy.run_module('twinstep_story.adapter', run_name='__main__')"
IN_WORKER = """
import psutil
with open("parents", "a+") as file:
    print(parent := str(psutil.Process().ppid()), file=file)
    file.seek(0)
    in_worker = file.readline().strip() != parent
"""
HANGS = """
import os, psutil, sys, time
with open(sys.argv[0] + ".pids", "a") as file:
    print(os.getpid(), psutil.Process().ppid(), "hanging", file=file)
time.sleep(200)
"""


def noted(folder):
    return "".join(path.read_text() for path in folder.glob("*.pids")).split()


def running(folder):
    alive = []
    for pid in filter(str.isdigit, noted(folder)):
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE:
                alive.append(pid)
    return alive


def soon(condition):
    deadline = time.monotonic() + 90
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@posix_only
def test_helpers_end_with_their_engine_and_a_daemon_with_the_job(tmp_path):
    spec = resolve_engine(python_engine(tmp_path, "parent", HELPERS + SERVES), {})
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as bystander:
        with open_pool([spec]) as pool:
            pool.start()
            assert len(running(tmp_path)) == 3
            pool.restart()
            # Another engine may be using the daemon.
            assert soon(lambda: running(tmp_path) == noted(tmp_path)[2:])
        assert soon(lambda: not running(tmp_path))
        assert psutil.Process(bystander.pid).status() == psutil.STATUS_SLEEPING
        bystander.kill()


@pytest.mark.parametrize("where", ["engine", "worker", pytest.param("build", marks=posix_only)])
def test_nothing_outlives_a_job_that_is_killed(tmp_path, where):
    helpers = HELPERS if sys.platform != "win32" and where != "build" else ""
    source, options = helpers + HANGS, []
    if where == "worker":
        source = f"{IN_WORKER}exec({source!r} if in_worker else {SERVES!r})"
        options = ["--jobs=2", "--paths=50000", "--explore=0", "--self-checks=0"]
    (tmp_path / "stuck.py").write_text(source)
    build = "build = '{python} stuck.py'" if where == "build" else ""
    table = f"[engines.stuck]\ncommand = '{{python}} stuck.py'\n{build}"
    (tmp_path / "twinstep.toml").write_text(table)
    words = ["diff", FERRY, "--engine=python", "--engine=stuck", "--timeout=200", *options]
    with subprocess.Popen([*TWINSTEP, *words], cwd=tmp_path, stderr=subprocess.DEVNULL) as job:
        hanging = soon(lambda: "hanging" in noted(tmp_path))
        job.kill()
    assert hanging
    assert soon(lambda: not running(tmp_path))


def test_a_job_leaves_no_child_of_its_own():
    before = set(psutil.Process().children())
    assert twinstep.replay(FERRY, engines=["python"]).ok
    assert set(psutil.Process().children()) <= before
