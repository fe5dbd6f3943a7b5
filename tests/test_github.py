"""What `twinstep check` tells GitHub Actions. The forms are those of GitHub's documentation."""

import re
from pathlib import Path
from urllib.parse import unquote

import pytest

import twinstep as api
from projects import game, write_project
from support import twinstep
from twinstep.model.divergence import Place
from twinstep.model.report import Identity
from twinstep.reports.github import annotations, step_summary

HOSTILE = "::add-mask::x ##[error]y ``` <img> | 100%0A"


@pytest.fixture
def summary(tmp_path, monkeypatch):
    """The project is in a subfolder of the repository."""
    (tmp_path / "game").mkdir()
    monkeypatch.chdir(tmp_path / "game")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    monkeypatch.setattr("twinstep.job_support.settings.SamplingSettings.paths", 12)
    monkeypatch.setattr("twinstep.jobs.diff.DEFAULT_EXPLORE", 0)
    (tmp_path / "summary").write_text("earlier")
    return tmp_path / "summary"


def commands(log):
    """Read a log as the runner does: `::` after any spaces, or else `##[` anywhere."""
    for line in log.splitlines():
        if found := re.fullmatch(r"\s*::(\S+?)(?: (.*?))?::(.*)", line):
            pairs = (pair.split("=", 1) for pair in (found[2] or "").split(",") if pair)
            yield found[1], {key: unquote(value) for key, value in pairs}, unquote(found[3])
        elif "##[" in line:
            yield line, {}, ""


def test_a_failure_is_one_annotation_and_users_text_is_no_command(summary):
    name = "::warning::a,b`|.txt"
    engines = {"server": game(field=HOSTILE), "client": game(7, field=HOSTILE)}
    write_project(".", {"diff": [name], "selfcheck": [name]}, **engines)
    Path(name).write_text("level")
    done = twinstep("check", "--verbose", cwd=".")
    [(level, properties, message)] = commands(done.out + done.err)
    assert (done.status, level) == (1, "error")
    assert properties["file"].startswith("game/") and name in properties["title"]
    assert "client differs from server" in message and "100%0A" in message

    text = summary.read_text()
    assert text.startswith("earlier\n### twinstep: <code>FAIL")
    outside, fences = re.subn(r"(?ms)^(`{3,})text\n.*?^\1$", "", text)
    assert fences == 2 and "````text\nFAIL  client" in text
    assert "`" not in outside and "<img>" not in outside
    rows = [line for line in outside.splitlines() if re.match(r"\| (FAIL|PASS)", line)]
    assert [row.count("|") for row in rows] == [5, 5]


@pytest.mark.parametrize(
    ("file", "pointed_at"),
    [
        ("game.js", {"file": "game/web/game.js", "line": "7"}),
        ("node_modules/elsewhere.js", {"file": "game/game.py", "line": "3"}),
    ],
)
def test_an_annotation_points_at_the_first_place_in_the_repository(summary, file, pointed_at):
    Path("web").mkdir()
    for name in ("game.py", "web/game.js", "level.txt"):
        Path(name).touch()
    lines = {"server": ("game.py", 3), "client": (file, 7)}
    places = {name: [Place(*at, "", "x", "1", {}, 1, 1, [])] for name, at in lines.items()}
    finding = api.Finding(
        engine="client", reference="server", kind="mismatch", message="m", places=places
    )
    engines = [Identity("server", []), Identity("client", [], directory="web")]
    report = api.Report(job="check", engines=engines, findings=[finding.but(program="level.txt")])
    [(_, properties, _)] = commands("\n".join(annotations(report)))
    assert properties.items() >= pointed_at.items()


def test_a_pass_has_a_summary_and_no_annotation(summary):
    write_project(".", {"diff": ["level.txt"]})
    assert [*commands(twinstep("check", cwd=".").out)] == []
    assert "| <code>client</code> | 1 | 0 | 0 | 0 |" in summary.read_text()


def test_a_summary_that_cannot_be_written_changes_no_verdict(summary, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary / "below"))
    write_project(".", {"diff": ["level.txt"]})
    done = twinstep("check", cwd=".")
    assert done.status == 0 and "no step summary was written" in done.out


def test_other_jobs_write_neither_but_are_guarded(summary):
    write_project(".", {}, server=game(field=HOSTILE), client=game(7, field=HOSTILE))
    done = twinstep("diff", "level.txt", cwd=".")
    assert done.status == 1 and [*commands(done.out + done.err)] == []
    assert summary.read_text() == "earlier"


def test_githubs_limits_are_kept():
    report = api.Report(job="check", errors=[f"{n}\n" + "é" * 5_000 for n in range(500)])
    assert len(annotations(report)) == 10
    assert annotations(report)[0].startswith("::error title=twinstep::0%0A")
    assert len(step_summary(report)) < 2**20
