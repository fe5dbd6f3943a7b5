"""Engines that connect to the harness: those that it starts, and those that the user does."""

import errno
import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import psutil
import pytest

import twinstep
from support import FERRY, ROOT, TWINSTEP
from support import twinstep as run_twinstep
from twinstep.engines import tcp
from twinstep.engines.client import EngineClient
from twinstep.engines.config import read_config
from twinstep.errors import JobError
from twinstep.families.registry import BUILT_IN

pytestmark = pytest.mark.usefixtures("few_loads")

PIG = ROOT / "examples/godot"
SMALL_DIFF = ["diff", str(PIG / "target.txt"), "--paths=10", "--explore=0"]
# Each is put before the game's last lines, which serve it.
BANNER = "print('Pig 1.0', flush=True)"
BANKS_ONE_MORE = """
choose = Pig.choose
def wrongly(self, choice):
    self.score += choice == "bank"
    choose(self, choice)
Pig.choose = wrongly
"""
EXITS_ON_BANKING = """
import os
choose = Pig.choose
Pig.choose = lambda self, choice: os._exit(3) if choice == "bank" else choose(self, choice)
"""
SAVES = """
import json
Pig.save = lambda self: json.dumps([self.held, self.score, self.random])
def restore(self, saved):
    self.held, self.score, self.random = json.loads(saved)
Pig.restore = restore
"""
KEEPS_ITS_GENERATOR = """
reset = Pig.reset
Pig.reset = lambda self, seed: reset(self, getattr(self, "random", seed))
"""


def pig(folder, change=""):
    source = (PIG / "pig.py").read_text().replace("if __name__", f"{change}\nif __name__")
    (folder / "changed.py").write_text(source)
    return "{python} changed.py"


def changed(folder, change):
    pig(folder, change)
    return [sys.executable, "changed.py"]


def config(folder, **keys):
    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    reference = f"command = '{{python}} pig.py'\ndirectory = {json.dumps(str(PIG))}\n"
    path = folder / "twinstep.toml"
    path.write_text(f"[engines.python]\n{reference}[engines.remote]\n{table}")
    return path


def diff(folder, command, **options):
    path = config(folder, command=command, transport="tcp")
    return twinstep.diff(
        PIG / "target.txt", config=path, paths=10, explore=0, self_checks=0, **options
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def started_by_hand(folder, command, port):
    environment = {**os.environ, "TWINSTEP_PORT": str(port)}
    with subprocess.Popen(command, cwd=folder, env=environment) as engine:
        try:
            yield
            engine.wait(30)
        finally:
            engine.kill()


def with_hand_started_engine(folder, command, *words):
    """The status and report of a job whose engine `remote` is started once the harness listens."""
    port, listen = free_port(), tcp._listen
    config(folder, transport="tcp", port=port, wait_seconds=60)

    def listen_and_start(*arguments):
        listener = listen(*arguments)
        engines.enter_context(started_by_hand(folder, command, port))
        return listener

    with ExitStack() as engines, patch.object(tcp, "_listen", listen_and_start):
        done = run_twinstep(*words, cwd=folder, report=True)
    assert f"waiting for remote to connect to 127.0.0.1:{port}" in done.err
    assert done.err.count("waiting") == 1
    return done.status, done.report


def diff_by_hand(folder, change, *options):
    return with_hand_started_engine(folder, changed(folder, change), *SMALL_DIFF, *options)


def test_standard_output_is_only_a_log(tmp_path):
    [finding] = diff(tmp_path, pig(tmp_path, BANNER + BANKS_ONE_MORE)).findings
    assert (finding.kind, finding.field, finding.choices[-1]) == ("mismatch", "vars.score", "bank")
    assert finding.stderr == "Pig 1.0"


def test_a_crash_is_narrowed_in_fresh_processes(tmp_path):
    [finding] = diff(tmp_path, pig(tmp_path, EXITS_ON_BANKING)).findings
    assert (finding.kind, finding.choices[-1]) == ("crash", "bank")
    assert "exited with status 3" in finding.message


@pytest.mark.parametrize("twin", ["python", "typescript"])
def test_both_kits_pass_the_handshake(tmp_path, twin):
    command = " ".join(f"'{word}'" for word in BUILT_IN[twin]())
    path = config(tmp_path, command=command, transport="tcp")
    report = twinstep.check(config=path, engines=["remote"], only="handshake")
    assert report.ok
    assert report.counts.passed == len(report.cases)


@pytest.mark.parametrize(
    ("change", "timeout", "words"),
    [
        ("raise SystemExit('no licence')", 30, "status 1 before it connected\nno licence"),
        ("import time; time.sleep(600)", 0.05, "did not connect within 0.1 s"),
    ],
)
def test_an_engine_that_never_connects_does_not_start(tmp_path, change, timeout, words):
    path = config(tmp_path, command=pig(tmp_path, change), transport="tcp")
    report = twinstep.check(config=path, engines=["remote"], timeout=timeout)
    assert report.status == 2
    assert words in report.errors[0]


@pytest.mark.skipif(sys.platform == "win32", reason="Wine does not list a process's sockets")
def test_it_listens_on_the_loopback_address_for_one_connection(tmp_path):
    port = free_port()
    pig(tmp_path)
    client = EngineClient(read_config(config(tmp_path, transport="tcp", port=port))["remote"])

    def listening():
        sockets = psutil.Process().net_connections()
        return [s.laddr.ip for s in sockets if s.status == "LISTEN" and s.laddr.port == port]

    try:
        started = client.thread.submit(client.start)
        while not (addresses := listening()):
            assert not started.done()
        assert addresses == ["127.0.0.1"]
        with started_by_hand(tmp_path, [sys.executable, "changed.py"], port):
            started.result()
            assert listening() == []
            client.close()
    finally:
        client.close()


def test_an_engine_that_the_user_starts_has_its_bug_found(tmp_path):
    """The harness is a process here, since it must say that it waits before the engine starts."""
    port = free_port()
    config(tmp_path, transport="tcp", port=port, wait_seconds=60)
    job = [*TWINSTEP, *SMALL_DIFF, "--jobs=2", "--self-checks=0", "--json=report.json"]
    with subprocess.Popen(job, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as harness:
        assert f"waiting for remote to connect to 127.0.0.1:{port}" in harness.stderr.readline()
        with started_by_hand(tmp_path, changed(tmp_path, BANKS_ONE_MORE), port):
            assert "waiting" not in harness.communicate(timeout=120)[1]
    [finding] = json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))["findings"]
    assert harness.returncode == 1
    assert (finding["field"], finding["choices"].count("bank")) == ("vars.score", 1)


def test_the_job_ends_when_such_an_engine_does(tmp_path):
    status, report = diff_by_hand(tmp_path, EXITS_ON_BANKING)
    assert status == 2
    assert "remote closed its connection before it replied" in report["errors"][0]


def test_self_checks_that_need_a_fresh_process_are_unsupported(tmp_path):
    words = ["selfcheck", PIG / "target.txt", "--engine=remote", "--paths=10"]
    status, report = with_hand_started_engine(tmp_path, changed(tmp_path, SAVES), *words)
    [held] = [note for note in report["notes"] if "plays the same" in note]
    # On Windows, nothing about the machine can be varied for such an engine in any case.
    assert (status, report["counts"]["unsupported"]) == (0, 4 if sys.platform == "win32" else 5)
    assert "rollback" in held
    assert "process" not in held


@pytest.mark.parametrize("change", [SAVES.replace("[self.held,", "[0,"), KEEPS_ITS_GENERATOR])
def test_the_other_self_checks_still_find_bugs(tmp_path, change):
    words = ["selfcheck", PIG / "target.txt", "--engine=remote", "--paths=10"]
    status, report = with_hand_started_engine(tmp_path, changed(tmp_path, change), *words)
    assert (status, report["errors"]) == (1, [])


def test_diff_claims_no_fresh_process_of_such_an_engine(tmp_path):
    status, report = diff_by_hand(tmp_path, "", "--jobs=2", "--self-checks=1")
    [note] = [note for note in report["notes"] if "fresh process" in note and "python" not in note]
    assert status == 0
    assert note.startswith("remote was not checked in a fresh process")


def test_cases_that_need_a_fresh_process_are_unsupported(tmp_path):
    only = ["--only=handshake", "--only=repeatability"]
    status, report = with_hand_started_engine(
        tmp_path, BUILT_IN["python"](), "check", "--engine=remote", *only
    )
    outcomes = {case["case"].partition("/")[2]: case["outcome"] for case in report["cases"]}
    assert status == 0
    assert outcomes["again"] == outcomes["long-line"] == "passed"
    assert outcomes["exit"] == outcomes["fresh-process"] == outcomes["c-locale"] == "unsupported"


def test_the_wait_has_a_limit(tmp_path):
    path = config(tmp_path, transport="tcp", port=free_port(), wait_seconds=0.1)
    report = twinstep.check(config=path, engines=["remote"])
    assert report.status == 2
    assert "gave up after 0.1 s" in report.errors[0]


def test_a_port_that_is_taken_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        report = twinstep.diff(FERRY, config=config(tmp_path, transport="tcp", port=port))
    assert report.errors == [
        f"remote: cannot listen on 127.0.0.1:{port}: another program is using that port"
    ]


def test_an_engine_that_connects_and_exits_is_named_where_its_socket_takes_no_option(
    tmp_path, monkeypatch
):
    """POSIX lets setsockopt give EINVAL for a socket that has been shut down, and macOS does."""
    setsockopt = socket.socket.setsockopt

    def as_on_macos(self, level, *others):
        if level == socket.IPPROTO_TCP:
            raise OSError(errno.EINVAL, "Invalid argument")
        setsockopt(self, level, *others)

    monkeypatch.setattr(socket.socket, "setsockopt", as_on_macos)
    connect = "socket.create_connection(('127.0.0.1', int(os.environ['TWINSTEP_PORT'])))"
    (tmp_path / "brief.py").write_text(f"import os, socket\n{connect}\nos._exit(3)")
    path = config(tmp_path, command="{python} brief.py", transport="tcp")
    [error] = twinstep.check(config=path, engines=["remote"]).errors
    assert "exited with status 3 before it replied" in error


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "needs a `command`"),
        ({"transport": "tcp"}, "and a `port`"),
        ({"port": 4000}, 'transport = "tcp"'),
        ({"transport": "udp", "command": "x"}, "'udp'"),
        ({"transport": "tcp", "port": 70000}, "65535"),
        ({"transport": "tcp", "port": 4000, "command": "x"}, "TWINSTEP_PORT"),
    ],
)
def test_a_table_that_cannot_work_is_refused(tmp_path, keys, words):
    with pytest.raises(JobError, match=words):
        read_config(config(tmp_path, **keys))
