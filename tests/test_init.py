"""`twinstep init`. The guide to CI, which tests follow, shows that what it writes passes."""

import json
import tomllib
from types import SimpleNamespace

import pytest

import twinstep as api
from projects import write_project
from support import twinstep

WORKFLOW = ".github/workflows/twinstep.yml"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_a_repository_keeps_its_own_files(tmp_path):
    own = {".gitattributes": b"*.png binary", WORKFLOW: b"name: mine", "adapter.py": b"# mine"}
    for name, data in own.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    done = twinstep("init", cwd=tmp_path)
    after = contents(tmp_path)
    assert done.status == 0 and own.items() <= after.items()
    assert f"kept  {WORKFLOW}" in done.out
    assert after["twinstep-checks/.gitattributes"] == b"*.golden.jsonl text eol=lf\n"


def test_a_second_run_changes_nothing(tmp_path):
    twinstep("init", cwd=tmp_path)
    (tmp_path / "twinstep-checks/adapter.py").write_text("# edited")
    before = contents(tmp_path)
    assert twinstep("init", "--language=python", cwd=tmp_path).status == 0
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["twinstep-checks", "twinstep-checks/adapter.mjs", ".github"])
def test_nothing_is_written_if_a_file_is_in_the_way(name, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    done = twinstep("init", cwd=tmp_path)
    assert done.status == 2 and name in done.err and [*contents(tmp_path)] == [name]


def test_an_unknown_language_is_refused(tmp_path):
    done = twinstep("init", "--language=lua", cwd=tmp_path)
    assert done.status == 2 and "python, javascript, java" in done.err and not contents(tmp_path)


def test_one_engine_has_no_diff(tmp_path, monkeypatch):
    monkeypatch.setattr("twinstep.job_support.settings.SamplingSettings.paths", 4)
    twinstep("init", "--language=python", cwd=tmp_path)
    report = api.check(config=tmp_path / "twinstep.toml")
    assert report.ok and report.settings["checks"] == ["selfcheck/twinstep-checks/level.txt"]
    assert not report.counts.unsupported


def test_the_configuration_shows_how_to_declare_a_checksum(tmp_path):
    twinstep("init", "--language=python", cwd=tmp_path)
    text = (tmp_path / "twinstep.toml").read_text().replace("# [checksum]\n# ", "[checksum]\n")
    assert tomllib.loads(text)["checksum"] == {"field": "checksum"}


def test_a_project_is_told_the_table_of_a_new_language(tmp_path):
    write_project(tmp_path, {"diff": ["level.txt"]})
    before = contents(tmp_path)
    done = twinstep("init", "--language=java", cwd=tmp_path)
    after = contents(tmp_path)
    table = done.out.partition("Add this to twinstep.toml:")[2].partition("\n2.")[0]
    assert tomllib.loads(table)["engines"]["java"]["command"] == "java -cp build Adapter"
    assert before.items() <= after.items() and b"setup-java" in after[WORKFLOW]
    assert "twinstep-checks/adapter.py" not in after


def test_in_a_subfolder_the_workflow_runs_there(tmp_path):
    (tmp_path / ".git").mkdir()
    (folder := tmp_path / "games/my: game").mkdir(parents=True)
    assert "to the repository's root" in twinstep("init", cwd=folder).out
    assert (folder / WORKFLOW).read_text().endswith('working-directory: "games/my: game"\n')


@pytest.mark.parametrize(
    ("url", "source"),
    [
        ("https://me:secret@example.org/twinstep", "git+https://example.org/twinstep@abc123"),
        ("file:///home/me/twinstep", "${{ vars.TWINSTEP_SOURCE }}"),
    ],
)
def test_the_workflow_installs_the_same_twinstep(url, source, tmp_path, monkeypatch):
    origin = json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc123"}})
    installed = SimpleNamespace(read_text=lambda name: origin)
    monkeypatch.setattr("twinstep.cli.project_starter.distribution", lambda name: installed)
    twinstep("init", cwd=tmp_path)
    assert f'TWINSTEP_SOURCE: "{source}"\n' in (tmp_path / WORKFLOW).read_text()
