"""Engines that crash, hang or break the protocol each get their own finding."""

import signal
import subprocess
import time
from pathlib import Path

import pytest

import twinstep
from support import FERRY, LIGHTHOUSE, TWINSTEP, patched_engine, python_engine
from support import twinstep as run_twinstep

PATIENCE = 4
# The twin, with `act` run in place of each run that takes the choice `jump`.
ON_JUMP = """
import os, signal, subprocess, sys, time
replies = sys.modules["twinstep_kit.serve"]._claim_stdout().fileno()
play = adapter._play
def misplay(story, run, *mode):
    result = play(story, run, *mode)
    if "jump" in result["choices"]:
        print("last words", file=sys.stderr, flush=True)
        {act}
    return result
adapter._play = misplay
"""


def diff_against(tmp_path, act, **options):
    engine = patched_engine(tmp_path, "bad", ON_JUMP.format(act=act))
    return twinstep.diff(FERRY, engines=["python", engine], **{"paths": 20, **options})


def running(pid):
    done = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return bool(done.stdout.strip()) and not done.stdout.strip().startswith("Z")


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize(
    ("act", "kind", "words"),
    [
        ("os._exit(3)", "crash", "exited with status 3"),
        ("os._exit(0)", "crash", "exited with status 0"),
        ("os.kill(os.getpid(), signal.SIGSEGV)", "crash", "SIGSEGV"),
        ("raise KeyError('oops')", "crash", "engine_error"),
        ("os.write(replies, b'{\"id\":'); os._exit(0)", "crash", "half a line"),
        ("os.write(replies, b'DEBUG x=1\\n')", "protocol", "DEBUG x=1"),
        ("os.write(replies, b'42\\n')", "protocol", "not a JSON object"),
        ("os.write(replies, b'{\"id\":0}\\n')", "protocol", "with the id 0"),
        ("result['digest'] = str(result['digest'])", "protocol", "$.runs[0].digest"),
        ("result['steps'][0]['vars']['aff.mu'] = True", "protocol", "got `bool`"),
    ],
)
def test_a_failure_is_named_and_narrowed_to_its_choice(tmp_path, act, kind, words):
    report = diff_against(tmp_path, act)
    [finding] = report.findings
    assert (report.status, finding.engine, finding.kind) == (1, "bad", kind)
    assert words in finding.message
    assert "last words" in finding.stderr
    assert finding.choices == ["jump"]


@pytest.mark.parametrize(
    ("act", "words"),
    [
        ("time.sleep(600)", "no reply within"),
        ("os.write(replies, b'{\"id\":'); time.sleep(600)", "half a line"),
    ],
)
def test_a_hang_is_narrowed_and_stops_the_job(tmp_path, act, words):
    report = diff_against(tmp_path, act, timeout=PATIENCE)
    [finding] = report.findings
    assert (finding.kind, finding.choices) == ("timeout", ["jump"])
    assert words in finding.message
    assert report.counts.failed == 1
    assert report.counts.passed + report.counts.not_judged == 19


def test_restarts_are_bounded_and_finished_results_are_kept(tmp_path):
    report = diff_against(tmp_path, "os._exit(1)", paths=5000)
    assert report.counts.failed == 5
    assert report.counts.passed > 0
    assert report.counts.passed + report.counts.not_judged == 4995


def test_too_few_results(tmp_path):
    patch = "play = adapter.Adapter.play\n"
    patch += "adapter.Adapter.play = lambda *a: {'runs': play(*a)['runs'][:3]}"
    report = twinstep.diff(FERRY, engines=["python", patched_engine(tmp_path, "bad", patch)])
    assert {(f.kind, f.rule) for f in report.findings} == {("protocol", "play.results")}
    assert "gave 3 results for" in report.findings[0].message
    assert "none of them fails on its own" in report.findings[0].message


def test_a_flood_on_standard_error_neither_blocks_nor_fails(tmp_path):
    assert diff_against(tmp_path, "sys.stderr.write('noise' * 40_000)", paths=5).ok


def test_a_slow_engine_gets_smaller_batches_and_does_not_time_out(tmp_path):
    patch = "import time\nplay = adapter._play\n"
    patch += "adapter._play = lambda *a: (time.sleep(0.01), play(*a))[1]"
    engine = patched_engine(tmp_path, "slow", patch)
    report = twinstep.check(engines=[engine], only="stories/lighthouse-random", timeout=PATIENCE)
    assert report.ok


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
        (
            "import sys\nwhile True: sys.stderr.write('x' * 999)",
            "timeout",
            "protocol.hello",
            "no reply",
        ),
        ('input(); print(\'{"id":1,"protocol":2}\')', "protocol", "protocol.hello", '"protocol":1'),
    ],
    ids=["endless-line", "banner", "blank-line", "only-logs", "later-protocol"],
)
def test_a_bad_handshake_is_one_finding(tmp_path, source, kind, rule, words):
    timeout = 1 if kind == "timeout" else 60
    report = twinstep.check(engines=[python_engine(tmp_path, "bad", source)], timeout=timeout)
    [finding] = report.findings
    assert (finding.kind, finding.rule, finding.cause) == (kind, rule, None)
    assert words in finding.message
    assert (report.counts.passed, report.counts.failed) == (0, 1)


def test_replies_that_are_never_flushed_are_named(tmp_path):
    source = """
import json, sys
out = open(1, "w", buffering=65536)
for line in sys.stdin:
    print(json.dumps({"id": json.loads(line)["id"], "protocol": 1}), file=out)
out.close()
"""
    report = twinstep.check(engines=[python_engine(tmp_path, "bad", source)], timeout=PATIENCE)
    [finding] = report.findings
    assert (finding.kind, finding.rule) == ("timeout", "protocol.flush")
    assert "not flushed" in finding.cause


@pytest.mark.parametrize("act", ["os._exit(1)", "raise KeyError"])
def test_a_crash_is_never_a_correct_refusal(tmp_path, act):
    patch = f"""
import os
validate = adapter.Adapter.validate
def dying(self, request):
    try:
        return validate(self, request)
    except adapter.OpError:
        {act}
adapter.Adapter.validate = dying
"""
    report = twinstep.check(engines=[patched_engine(tmp_path, "bad", patch)], only="validation")
    assert report.status == 1
    assert {finding.kind for finding in report.findings} == {"crash"}
    assert report.counts.failed <= 5 < report.counts.not_judged


def test_a_crash_in_a_golden_file_names_its_row_and_spares_the_other_engine(tmp_path):
    golden = LIGHTHOUSE.parents[1] / "recorded/lighthouse-cover.golden.jsonl"
    patch = """
import os
play = adapter._play
adapter._play = lambda *a: os._exit(1) if play(*a)["ending"] == "pilot" else play(*a)
"""
    rows = golden.read_text().splitlines()[1:]
    fatal = [number for number, row in enumerate(rows) if '"ending":"pilot"' in row]
    report = twinstep.check(
        golden=golden, engines=[patched_engine(tmp_path, "bad", patch), "python"]
    )
    [finding] = report.findings
    assert (finding.engine, finding.kind, finding.case) == ("bad", "crash", f"row/{fatal[0]}")
    assert report.counts.passed >= len(rows) + fatal[0]


SPAWN = """
import os, pathlib, signal, subprocess, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
child = subprocess.Popen(["sleep", "600"])
with open({log!r}, "a") as log:
    print(os.getpid(), child.pid, file=log)
"""


def test_an_engine_and_its_children_do_not_outlive_the_job(tmp_path):
    log = tmp_path / "pids"
    engine = patched_engine(tmp_path, "parent", SPAWN.format(log=str(log)))
    assert twinstep.check(engines=[engine], only="handshake").ok
    assert wait_for(lambda: not any(map(running, log.read_text().split())))


def test_what_a_worker_s_engine_leaves_in_the_background_does_not_outlive_the_job(tmp_path):
    log = tmp_path / "pids"
    patch = f"import os\nos.system('sleep 600 >/dev/null 2>&1 & echo $! >> {log}')"
    engines = ["python", patched_engine(tmp_path, "parent", patch)]
    assert twinstep.diff(FERRY, engines=engines, paths=12_000, final_only=True, jobs=2).ok
    assert wait_for(lambda: not any(map(running, log.read_text().split())))


def test_an_interrupt_keeps_what_was_found(tmp_path):
    patch = """
import os, signal, time
state.max = lambda value, _: value
load = adapter.Adapter.load
def interrupting(self, request):
    if "kitchen" in request["program"]:
        os.kill(os.getppid(), signal.SIGINT)
        time.sleep(600)
    return load(self, request)
adapter.Adapter.load = interrupting
"""
    engine = patched_engine(tmp_path, "port", patch)
    done = run_twinstep(
        "diff", FERRY, LIGHTHOUSE, "--engine=python", "--engine", engine, report=True
    )
    assert (done.status, done.report["errors"]) == (130, ["interrupted"])
    assert done.report["findings"][0]["choices"] == ["jump"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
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
    patch = SPAWN.format(log=str(log))
    patch += f"adapter._play = lambda *a: (pathlib.Path({str(stuck)!r}).touch(), time.sleep(600))"
    options = ["--engine", patched_engine(tmp_path, "stuck", patch), "--timeout=500"]
    command = [*TWINSTEP, *words, *options, "--json", str(report)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as harness:
        assert wait_for(Path(stuck).exists)
        harness.send_signal(number)
        _, err = harness.communicate(timeout=60)
    assert harness.returncode == 130
    assert b"Traceback" not in err
    assert '"ok": false' in report.read_text()
    assert wait_for(lambda: not any(map(running, log.read_text().split())))
