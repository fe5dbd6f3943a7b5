"""No job destroys a file, leaves an old pass standing, or forgets on Ctrl-C what it found."""

import json
import math
import shlex
import signal
import subprocess
import time
from xml.etree import ElementTree

import pytest

import twinstep
from in_memory import Observed, memory_game
from support import FERRY, TWINSTEP, python_engine
from support import twinstep as command
from twinstep import Finding, Report
from twinstep.formats.own_files import holds_other_work
from twinstep.formats.report import render_json
from twinstep.reports.html.page import render_html
from twinstep.reports.junit import render_junit


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        " ",
        '{"ok": true}',
        '<?xml version="1.0"?>\n<map/>',
        '<?xml version="1.0"?>\n<testsuites><testsuite name="pytest"/></testsuites>',
        '<!doctype html>\n<html lang="en">\n<head>\n<title>My game</title>',
    ],
)
def test_a_file_that_only_looks_like_a_report_is_other_work(tmp_path, text):
    (tmp_path / "file").write_text(text)
    assert holds_other_work(tmp_path / "file")


@pytest.mark.parametrize("render", [render_json, render_junit, render_html, lambda _: b""])
def test_a_report_or_an_empty_file_may_be_replaced(tmp_path, render):
    (tmp_path / "file").write_bytes(render(Report(job="golden update")))
    assert not holds_other_work(tmp_path / "file")


def test_a_usage_error_turns_every_report_red_and_spares_other_files(tmp_path):
    (tmp_path / "level.json").write_text("{}")
    words = ["--junit=j.xml", "--html", "p.html", "--json", "level.json", "--pahts"]
    assert command("diff", *words, cwd=tmp_path).status == 2
    assert 'errors="1"' in (tmp_path / "j.xml").read_text()
    assert "<title>NOT DONE" in (tmp_path / "p.html").read_text()
    assert (tmp_path / "level.json").read_text() == "{}"


def test_merge_does_not_write_over_a_shard(tmp_path):
    shard = render_json(Report(job="diff", shard=twinstep.Shard(1, 2)))
    (tmp_path / "1.json").write_bytes(shard)
    assert command("merge", "--json", "1.json", "2.json", cwd=tmp_path).status == 2
    assert (tmp_path / "1.json").read_bytes() == shard


def test_a_csv_replaces_only_its_own_kind(tmp_path):
    path = tmp_path / "table.csv"
    assert twinstep.sample(FERRY, paths=1, csv=path).ok
    assert twinstep.sample(FERRY, paths=2, csv=path).ok
    path.write_text("name,score\n")
    assert twinstep.sample(FERRY, paths=1, csv=path).status == 2
    assert path.read_text() == "name,score\n"


def test_a_closed_standard_output_is_no_finding(tmp_path):
    words = [*TWINSTEP, "lint", FERRY, "--json", tmp_path / "r.json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"standard output: cannot write" in process.stderr.read()
    assert process.returncode == json.loads((tmp_path / "r.json").read_text())["status"] == 2


def test_each_finding_is_a_test_case_with_a_time():
    finding = Finding(engine="port", kind="mismatch", message="differs", program="p", field="at")
    root = ElementTree.fromstring(render_junit(Report(job="diff", findings=[finding] * 3), 1.5))
    cases = root.findall(".//testcase")
    assert [len(case.findall("failure")) for case in cases] == [1, 1, 1, 0]
    assert len({case.get("name") for case in cases}) == 4
    assert sum(float(case.get("time")) for case in cases) == 1.5


def counter(name, slips_at=math.inf):
    def observe(taken, seed):
        return {"vars": {"n": len(taken) + (len(taken) >= slips_at)}, "offered": ["a", "b"]}

    return memory_game(name, lambda: Observed(observe))


@pytest.mark.parametrize("job", ["diff", "timed", "longer", "explore", "record", "golden"])
def test_ctrl_c_keeps_a_finding_cut_at_its_step(tmp_path, monkeypatch, job):
    program, golden = tmp_path / "p", tmp_path / "g.golden.jsonl"
    program.write_text("")
    step = 201 if job == "longer" else 2
    engines = [counter("good"), counter("bad", step)]
    small = {"paths": 5, "max_steps": 9}
    assert twinstep.golden_record(program, golden, engines=engines[:1], **small).ok
    count_failed = twinstep.running.totals.Totals.count_failed

    def interrupt(*arguments):
        count_failed(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(twinstep.running.totals.Totals, "count_failed", interrupt)
    jobs = {
        "diff": lambda: twinstep.diff(program, engines=engines, **small),
        "timed": lambda: twinstep.diff(program, engines=engines, time=60),
        "longer": lambda: twinstep.diff(program, engines=engines, paths=1),
        "explore": lambda: twinstep.explore(program, engines=engines, **small),
        "record": lambda: twinstep.golden_record(program, tmp_path / "n", engines=engines, **small),
        "golden": lambda: twinstep.check(golden=golden, engines=engines[1:]),
    }
    with pytest.raises(KeyboardInterrupt) as stop:
        jobs[job]()
    [finding] = stop.value.report.findings
    assert (finding.field, finding.step, len(finding.choices)) == ("vars.n", step, step)
    ending = "--only row/0" if job == "golden" else shlex.join([str(program), *finding.choices])
    assert ending in finding.reproduce


STALLING = """
import pathlib, time
from twinstep_kit import serve_game
class Game:
    runs = 0
    def load(self, program): pass
    def reset(self, seed):
        self.n, Game.runs = 0, Game.runs + 1
        if SLIP and Game.runs == 30:
            time.sleep(0.5)
            pathlib.Path("stalled").touch()
            time.sleep(60)
    def choose(self, choice): self.n += 1
    def observe(self):
        return {"vars": {"n": self.n + SLIP * (self.n >= 2)}, "offered": ["a", "b"]}
serve_game(Game(), name="game", family="game/1")
"""


def test_ctrl_c_keeps_what_workers_found_in_half_a_unit(tmp_path):
    (tmp_path / "p").write_text("")
    engines = [python_engine(tmp_path, f"e{n}", f"SLIP = {n}{STALLING}") for n in (0, 1)]
    words = ["diff", "p", "--paths=1500", "--max-steps=200", "--jobs=2", "--timeout=60"]
    words += [f"--engine={engine}" for engine in engines] + ["--json=r.json"]
    with subprocess.Popen([*TWINSTEP, *words], cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not (tmp_path / "stalled").exists():
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    [finding] = json.loads((tmp_path / "r.json").read_text())["findings"]
    assert len(finding["choices"]) == 2
    assert finding["reproduce"].startswith("twinstep replay p ")
