"""Saved reports never outlast their verdict, name no local folder, and cannot be forged."""

import errno
import json
import os
import re
import shlex
import sys
from pathlib import Path

import pytest

from fakes import fake_engine
from support import FERRY, python_engine, twinstep
from twinstep.cli import output
from twinstep.formats.local_paths import without_local_paths
from twinstep.model import Finding, Report
from twinstep.reports.junit import render_junit
from twinstep.reports.terminal import print_report

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX names and shells")

REPORTS = ["--json=r.json", "--junit=r.xml", "--html=r.html"]
SMALL = ["--paths=20", "--explore=0", "--self-checks=0", "--shrink=0"]
GREEN = re.compile(r'"ok": true|failures="0" errors="0"|<title>PASS')
BUGGY = ["--engine=python", "--engine", fake_engine("port", "no_lower_clamp")]


def green(folder):
    return sorted(path.name for path in folder.glob("r.*") if GREEN.search(path.read_text("utf-8")))


@pytest.fixture
def passed(tmp_path):
    """A folder with the reports of a job that passed."""
    assert twinstep("replay", FERRY, "--engine=python", *REPORTS, cwd=tmp_path).status == 0
    assert green(tmp_path) == ["r.html", "r.json", "r.xml"]
    return tmp_path


def test_no_report_is_green_while_the_next_job_runs(passed):
    """So none is if that job is killed. A rules file looks, as it runs inside the job."""
    (passed / "rules.py").write_text("import shutil; shutil.copytree('.', 'meanwhile')")
    twinstep("replay", FERRY, "--engine=python", "--rules=rules.py", *REPORTS, cwd=passed)
    assert green(passed / "meanwhile") == []
    assert 'failures="1"' in (passed / "meanwhile/r.xml").read_text()
    assert json.loads((passed / "meanwhile/r.json").read_text())["errors"] == [output.UNFINISHED]


@pytest.mark.parametrize("option", ["--seed=1", "--misspelt"])
def test_no_green_report_is_left_on_a_full_disk(passed, monkeypatch, option):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert twinstep("replay", FERRY, "--engine=python", option, *REPORTS, cwd=passed).status == 2
    assert [*passed.iterdir()] == []


def test_a_bug_in_one_renderer_fails_the_job_and_turns_the_other_reports_red(passed, monkeypatch):
    monkeypatch.setattr(output, "render_json", lambda report: 1 / 0)
    done = twinstep("replay", FERRY, "--engine=python", *REPORTS, cwd=passed)
    assert (done.status, green(passed)) == (2, [])
    assert "ZeroDivisionError" in done.err


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = tmp_path / "josé"
    (home / "game").mkdir(parents=True)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.chdir(home / "game")
    return home


@posix_only
@pytest.mark.parametrize(
    ("text", "saved"),
    [
        ('File "{}/josé/game/g.py", line 3', 'File "./g.py", line 3'),
        ("no '{}/josé/.config/save.dat'", "no '~/.config/save.dat'"),
        ("{}/josé/game-2/g.py and {}/josé.", "~/game-2/g.py and ~."),
        ("at file://{}/jos%C3%A9/game/g.mjs:3", "at file:./g.mjs:3"),
        ('"{}/jos\\u00e9/a"', '"~/a"'),
        ("{}/josé2/a {}/josé.old/a /mnt{}/josé/a", None),
    ],
)
def test_a_path_is_saved_relative_to_the_project_or_the_home_folder(home, text, saved):
    text = text.replace("{}", str(home.parent))
    assert without_local_paths({text: [text]}) == {saved or text: [saved or text]}


@posix_only
def test_a_game_s_own_text_is_not_taken_for_a_path_in_a_top_folder(monkeypatch):
    monkeypatch.setenv("HOME", "/usr")
    assert without_local_paths(["/usr/Main/Hero", "/usr/bin/x"]) == ["/usr/Main/Hero", "~/bin/x"]


CRASHES = """
from twinstep_kit import serve_game
class Game:
    def load(self, program): pass
    def reset(self, seed): self.steps = 0
    def choose(self, choice): raise FileNotFoundError(__file__)
    def observe(self): return {"vars": {"steps": self.steps}, "offered": ["go"]}
serve_game(Game(), name="game", family="game/1")
"""


@posix_only
def test_saved_files_name_no_home_folder_and_their_rerun_still_works(home):
    (home / "my level.txt").write_text("1")
    engine = python_engine(home, "game", CRASHES)
    words = [home / "my level.txt", "--engine", engine, "--paths=1", "--save-regression=r.bugs"]
    assert twinstep("selfcheck", *words, *REPORTS, cwd=Path.cwd()).status == 1
    saved = [path.read_text() for path in Path().glob("r.*")]
    assert len(saved) == 4
    assert all("~/game_engine.py" in text and str(home.parent) not in text for text in saved)
    [finding] = json.loads(Path("r.json").read_text())["findings"]
    assert twinstep(*shlex.split(finding["reproduce"])[1:], cwd=Path.cwd()).status == 1


def test_the_page_still_draws_a_story_in_the_home_folder(home):
    (home / "ferry.json").write_bytes(FERRY.read_bytes())
    twinstep("diff", home / "ferry.json", *BUGGY, *SMALL, "--html=r.html", cwd=Path.cwd())
    page = Path("r.html").read_text("utf-8")
    assert "cannot read it" not in page
    assert 'class="nodes"' in page


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file name that is not UTF-8")
def test_a_name_that_is_not_utf_8_loses_no_finding(tmp_path):
    name = os.fsdecode(b"caf\xe9.json")
    (tmp_path / name).write_bytes(FERRY.read_bytes())
    done = twinstep("diff", name, *BUGGY, *SMALL, *REPORTS, "--save-regression=b", cwd=tmp_path)
    assert done.status == 1
    assert "error" not in done.err
    assert twinstep("merge", "r.json", cwd=tmp_path).status == 1
    assert twinstep("replay", "b", *BUGGY, cwd=tmp_path).status == 1


def test_a_line_break_in_a_name_forges_no_line(capsys):
    name = "x\nPASS\n  PASS"
    names = dict.fromkeys(["engine", "reference", "program", "field", "function", "cause"], name)
    finding = Finding(kind="mismatch", message=name, detail=name, expected=1, actual=2, **names)
    report = Report(job="diff", findings=[finding], errors=[name], notes=[name], tolerances=[name])
    print_report(report)
    for text in ("".join(capsys.readouterr()), render_junit(report).decode()):
        assert text.count("PASS") > 10
        assert not re.search(r"^ *PASS", text, re.MULTILINE)
