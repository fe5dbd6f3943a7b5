"""Engines that crash, hang or break the protocol each get their own finding."""

import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import twinstep
from fakes import fake_engine, fake_handlers
from in_memory import memory_engine
from support import FERRY, LIGHTHOUSE, TWINSTEP, python_engine
from support import twinstep as run_twinstep
from twinstep.engines import batches
from twinstep.engines.lines import Lines

WINDOWS = sys.platform == "win32"
ONLY_SAMPLES = {"explore": 0, "self_checks": 0}

pytestmark = pytest.mark.usefixtures("few_loads")


def diff_against(fake, **options):
    engine = fake_engine("bad", fake)
    return twinstep.diff(
        FERRY, engines=["python", engine], **{"paths": 20, **ONLY_SAMPLES, **options}
    )


def running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def interrupt(process, number):
    """Windows gives Ctrl-C to all on a console, so another process joins that one to send it."""
    if not WINDOWS:
        return process.send_signal(number)
    source = f"""
import signal, win32console
signal.signal(signal.SIGINT, lambda *_: None)
win32console.FreeConsole()
win32console.AttachConsole({process.pid})
win32console.GenerateConsoleCtrlEvent({int(number)}, 0)
"""
    return subprocess.run([sys.executable, "-c", source], check=True)


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize(
    ("fake", "kind", "words"),
    [
        ("on_jump=exit", "crash", "exited with status 3"),
        ("on_jump=exit_0", "crash", "exited with status 0"),
        ("on_jump=segfault", "crash", "access violation" if WINDOWS else "SIGSEGV"),
        ("on_jump=raise", "crash", "engine_error"),
        ("on_jump=half_a_line,exit_0", "crash", "half a line"),
        ("on_jump=debug_line", "protocol", "DEBUG x=1"),
        ("on_jump=number_line", "protocol", "not a JSON object"),
        ("on_jump=reply_with_id_0", "protocol", "with the id 0"),
        ("digest_as_text_on_jump", "protocol", "$.runs[0].digest"),
        ("boolean_value_on_jump", "protocol", "got `bool`"),
    ],
)
def test_a_failure_is_named_and_narrowed_to_its_choice(fake, kind, words):
    report = diff_against(fake, paths=5)
    [finding] = report.findings
    assert (report.status, finding.engine, finding.kind) == (1, "bad", kind)
    assert words in finding.message
    assert "last words" in finding.stderr
    assert finding.choices == ["jump"]


@pytest.mark.parametrize(
    ("fake", "written", "words"),
    [
        ("on_jump=say_stuck,hang", b"", "no reply within"),
        ("on_jump=half_a_line,say_stuck,hang", b'{"id":', "half a line"),
    ],
)
def test_a_hang_is_narrowed_and_stops_the_job(fake, written, words, monkeypatch):
    wait = Lines._wait

    def until_stuck(lines, done, timeout):
        """An engine that says it is stuck never answers, so the wait can end there."""
        while not done() and (timeout := timeout - 0.02) > 0:
            wait(lines, done, 0.02)
            if "stuck" in (lines.log() or "") and lines._received == written:
                break

    monkeypatch.setattr(Lines, "_wait", until_stuck)
    report = diff_against(fake, timeout=60)
    [finding] = report.findings
    assert (finding.kind, finding.choices) == ("timeout", ["jump"])
    assert words in finding.message
    assert report.counts.failed == 1
    assert report.counts.passed + report.counts.not_judged == 19


def test_restarts_are_bounded_and_finished_results_are_kept():
    report = diff_against("on_jump=exit", paths=5000)
    assert report.counts.failed == 5
    assert report.counts.passed > 0
    assert report.counts.passed + report.counts.not_judged == 4995


def test_too_few_results():
    report = diff_against("three_results_at_most")
    assert {(f.kind, f.rule) for f in report.findings} == {("protocol", "play.results")}
    assert "gave 3 results for" in report.findings[0].message
    assert "none of them fails on its own" in report.findings[0].message


def test_a_flood_on_standard_error_neither_blocks_nor_fails():
    assert diff_against("on_jump=flood_stderr", paths=5).ok


def test_a_slow_engine_gets_smaller_batches_and_does_not_time_out(monkeypatch):
    hello, handlers = fake_handlers()
    seconds = []  # What each request takes, on a clock that only the engine moves.

    def play(request):
        seconds.append(0.1 * len(request["runs"]))
        return handlers["play"](request)

    monkeypatch.setattr(batches, "time", SimpleNamespace(monotonic=lambda: sum(seconds)))
    engine = memory_engine("slow", lambda: (hello, handlers | {"play": play}))
    assert twinstep.check(engines=[engine], only="stories/lighthouse-cover", timeout=2).ok
    assert max(seconds) < 2 < sum(seconds)


@pytest.mark.parametrize(
    ("source", "kind", "rule", "words"),
    [
        (
            "import os\nwhile True: os.write(1, b'x' * 65536)",
            "protocol",
            "protocol.lines",
            "64 MiB",
        ),
        ("print('Starting up', flush=True); input()", "protocol", "protocol.lines", "Starting up"),
        ("input(); print(flush=True); input()", "protocol", "protocol.lines", "not a JSON object"),
        ('input(); print(\'{"id":1,"protocol":2}\')', "protocol", "protocol.hello", '"protocol":1'),
    ],
    ids=["endless-line", "banner", "blank-line", "later-protocol"],
)
def test_a_bad_handshake_is_one_finding(tmp_path, source, kind, rule, words):
    report = twinstep.check(engines=[python_engine(tmp_path, "bad", source)], timeout=60)
    [finding] = report.findings
    assert (finding.kind, finding.rule, finding.cause) == (kind, rule, None)
    assert words in finding.message
    assert (report.counts.passed, report.counts.failed) == (0, 1)


def test_an_engine_that_only_logs_does_not_start(tmp_path):
    source = "import sys\nwhile True: sys.stderr.write('x' * 999)"
    report = twinstep.check(engines=[python_engine(tmp_path, "bad", source)], timeout=0.3)
    assert report.status == 2
    assert "no reply" in report.errors[0]


def test_replies_that_are_never_flushed_are_named(tmp_path, monkeypatch):
    # No reply comes while the input is open, so a short wait for one gives the same result.
    exchange = Lines.exchange
    monkeypatch.setattr(Lines, "exchange", lambda lines, request, _: exchange(lines, request, 0.1))
    source = """
import json, sys
out = open(1, "w", buffering=65536)
for line in sys.stdin:
    print(json.dumps({"id": json.loads(line)["id"], "protocol": 1}), file=out)
out.close()
"""
    report = twinstep.check(engines=[python_engine(tmp_path, "bad", source)], timeout=60)
    [finding] = report.findings
    assert (finding.kind, finding.rule) == ("timeout", "protocol.flush")
    assert "not flushed" in finding.cause


@pytest.mark.parametrize("act", ["exit", "raise"])
def test_a_crash_is_never_a_correct_refusal(act):
    engine = fake_engine("bad", f"on_invalid_story={act}")
    report = twinstep.check(engines=[engine], only="validation")
    assert report.status == 1
    assert {finding.kind for finding in report.findings} == {"crash"}
    assert report.counts.failed <= 5 < report.counts.not_judged


def test_a_crash_in_a_golden_file_names_its_row_and_spares_the_other_engine():
    golden = LIGHTHOUSE.parents[1] / "recorded/lighthouse-cover.golden.jsonl"
    rows = golden.read_text().splitlines()[1:]
    fatal = [number for number, row in enumerate(rows) if '"ending":"pilot"' in row]
    report = twinstep.check(
        golden=golden, engines=[fake_engine("bad", "exits_at_ending=pilot"), "python"]
    )
    [finding] = report.findings
    assert (finding.engine, finding.kind, finding.case) == ("bad", "crash", f"row/{fatal[0]}")
    assert report.counts.passed >= len(rows) + fatal[0]


def test_an_engine_and_its_children_do_not_outlive_the_job(tmp_path):
    log = tmp_path / "pids"
    engine = fake_engine("parent", f"has_a_stubborn_child={log}")
    assert twinstep.check(engines=[engine], only="handshake").ok
    assert wait_for(lambda: not any(map(running, log.read_text().split())))


def test_what_a_worker_s_engine_leaves_in_the_background_does_not_outlive_the_job(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("twinstep.running.sampling.MAX_UNIT_RUNS", 10)
    log = tmp_path / "pids"
    engines = ["python", fake_engine("parent", f"leaves_an_orphan={log}")]
    assert twinstep.diff(FERRY, engines=engines, paths=100, jobs=2, **ONLY_SAMPLES).ok
    assert len(log.read_text().split()) > 1
    assert wait_for(lambda: not any(map(running, log.read_text().split())))


@pytest.mark.skipif(WINDOWS, reason="an engine cannot send Ctrl-C to the harness alone")
@pytest.mark.processes
def test_an_interrupt_keeps_what_was_found():
    engine = fake_engine("port", "no_lower_clamp", "interrupts_on_loading=kitchen")
    options = [
        "--engine=python",
        "--engine",
        engine,
        "--paths=20",
        "--explore=0",
        "--self-checks=0",
    ]
    done = run_twinstep("diff", FERRY, LIGHTHOUSE, *options, report=True)
    assert (done.status, done.report["errors"]) == (130, ["interrupted"])
    assert done.report["findings"][0]["choices"] == ["jump"]


@pytest.mark.parametrize(
    "number", [signal.CTRL_C_EVENT] if WINDOWS else [signal.SIGINT, signal.SIGTERM]
)
@pytest.mark.parametrize(
    "words",
    [
        ["check"],
        ["diff", str(FERRY), "--engine=python", "--jobs=2"],
        ["diff", str(FERRY), "--engine=python", "--jobs=2", "--paths=50000"],
    ],
    ids=["check", "diff", "diff-in-workers"],
)
def test_an_interrupt_leaves_no_process_and_still_reports(tmp_path, words, number):
    log, stuck, report = tmp_path / "pids", tmp_path / "stuck", tmp_path / "report.json"
    engine = fake_engine("stuck", f"has_a_stubborn_child={log}", f"hangs_after_making={stuck}")
    options = ["--engine", engine, "--timeout=500"]
    command = [*TWINSTEP, *words, *options, "--json", str(report)]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    console = subprocess.CREATE_NEW_CONSOLE if WINDOWS else 0
    with subprocess.Popen(command, creationflags=console, **streams) as harness:
        assert wait_for(Path(stuck).exists)
        interrupt(harness, number)
        _, err = harness.communicate(timeout=60)
    assert harness.returncode == 130
    assert b"Traceback" not in err
    assert '"ok": false' in report.read_text()
    assert wait_for(lambda: not any(map(running, log.read_text().split())))
