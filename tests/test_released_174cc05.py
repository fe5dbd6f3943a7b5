"""What users stored with release 174cc05, or wrote against it, keeps working.

That commit made the files in `released_174cc05/`. Never make them again with a later one.
`test_released.py` checks the names in its `interface.json`.
"""

import json
import shutil
from pathlib import Path

import pytest

import twinstep
from support import ROOT
from support import twinstep as command

RELEASED = ROOT / "tests/released_174cc05"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A copy of the released files, as the current folder."""
    folder = shutil.copytree(RELEASED, tmp_path / "project")
    monkeypatch.chdir(folder)
    return folder


def read(name):
    return json.loads(Path(name).read_text(encoding="utf-8"))


def passed(report):
    assert report.ok, report.findings or report.errors
    return report.counts.passed


def edit(name, old, new):
    text = Path(name).read_text(encoding="utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new), encoding="utf-8")


@pytest.mark.parametrize(
    ("golden", "engines", "rows"),
    [
        ("digests.golden.jsonl", ["kit", "py"], 4),
        ("inputs.golden.jsonl", ["kit-inputs", "py-inputs"], 3),
        ("vectors.golden.jsonl", ["kit-functions", "py-functions"], 15),
    ],
)
def test_a_golden_file_passes_and_needs_no_update(golden, engines, rows):
    assert passed(twinstep.check(golden=golden, engines=engines)) == 2 * rows
    passed(twinstep.golden_update(golden, engines=engines[:1]))
    assert Path(golden).read_bytes() == (RELEASED / golden).read_bytes()


def test_a_file_of_digests_names_the_field_that_changed():
    edit("game.py", "0.5 - self.height", "0.25 - self.height")
    report = twinstep.check(golden="digests.golden.jsonl", engines=["py"])
    assert report.counts.failed == 4
    assert (report.findings[0].step, report.findings[0].field) == (0, "vars.air")


def test_a_file_of_vectors_fails_a_wrong_function():
    report = twinstep.check(golden="vectors.golden.jsonl", engines=["signed"])
    assert report.status == 1
    assert (report.findings[0].expected, report.findings[0].actual) == (2, -1)


def test_a_regression_with_a_condition_fails_until_the_bug_is_mended():
    with_condition, plain = (case["name"] for case in read("regressions.json")["cases"])
    Path("level.json").unlink()
    report = twinstep.check(regression="regressions.json", engines=["forgets", "slips"])
    found = {(each.case, each.engine, each.step, each.field) for each in report.findings}
    assert found == {(with_condition, "forgets", 1, "vars.hero.rests"), (plain, "slips", 2, "at")}
    passed(twinstep.check(regression="regressions.json", engines=["kit", "py"]))


def test_a_released_rerun_command_shows_its_failure():
    condition = '{"name":"restore","steps":[1,1]}'
    words = ["replay", "level.json", "rest", "--engine", "forgets", "--condition", condition]
    done = command(*words, "--seed", "1797311482", cwd=Path.cwd(), report=True)
    assert (done.status, done.report["findings"][0]["field"]) == (1, "vars.hero.rests")


def test_a_regression_of_a_function_fails_until_the_bug_is_mended():
    path = "function-regressions.json"
    [finding] = twinstep.replay(path, engines=["py-functions", "signed"]).findings
    assert (finding.engine, finding.expected, finding.actual) == ("signed", 1, -1)
    assert passed(twinstep.replay(path, engines=["py-functions", "kit-functions"])) == 1


def test_recorded_runs_of_every_format_are_played_whole():
    report = twinstep.diff("level.json", runs="runs", engines=["kit", "py"], self_checks=0)
    assert passed(report) == 5
    assert report.covered[0].steps == 5 + (3 + 3 + 4 + 1 + 3)  # Initial states and choices.


def test_the_file_of_a_long_rerun_shows_its_failure():
    report = twinstep.replay("level.json", runs="long-run.json", engines=["py", "slips"])
    assert [(each.step, each.actual) for each in report.findings] == [(702, "h-3")]


def test_declared_functions_are_compared():
    engines = ["kit-functions", "py-functions"]
    assert passed(twinstep.diff("functions.json", engines=engines, paths=2, self_checks=0)) == 2


def test_the_released_kit_saves_restores_and_rolls_back():
    report = twinstep.selfcheck("level.json", engines=["kit"], paths=2, max_steps=8)
    assert (passed(report), report.counts.unsupported) == (2, 0)


def test_the_released_kit_reports_its_marks():
    edit("game.py", "48271", "16807")
    setup = {"paths": 2, "explore": 0, "self_checks": 0, "max_steps": 4}
    report = twinstep.diff("level.json", engines=["kit", "py"], **setup)
    mark = report.findings[0].mark
    assert (mark.expected.label, mark.actual.label) == ("wind", "wind")


def test_shard_reports_are_merged():
    words = ["merge", "shard-1.json", "shard-2.json", "--html=page.html", "--junit=j.xml"]
    done = command(*words, cwd=Path.cwd(), report=True)
    assert (done.report["counts"]["passed"], done.report["counts"]["failed"]) == (8, 4)
    [merged] = done.report["findings"]
    first = min((read(f"shard-{n}.json")["findings"][0] for n in (1, 2)), key=lambda f: f["run"])
    assert {member: merged[member] for member in first} == first | {"occurrences": 4}
    for name in ("page.html", "j.xml"):
        assert "h-3" in Path(name).read_text(encoding="utf-8")
