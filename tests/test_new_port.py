"""`twinstep new-port`: what it writes, what it refuses, and where its projects stand."""

import errno
import re
import shlex
from pathlib import Path

import pytest

from support import FERRY, ROOT, twinstep
from twinstep.engines.config import read_config
from twinstep.errors import JobError
from twinstep.families.story.new_port import LANGUAGES, new_port


def assert_on_the_first_rung(project):
    handshake = twinstep("check", "--only", "handshake", cwd=project, report=True)
    assert handshake.status == 0, handshake.out + handshake.err
    assert handshake.report["counts"]["passed"] > 0
    config = project / "twinstep.toml"
    config.write_text(re.sub(r"(?m)^build = .*", "", config.read_text()))  # It is built now.
    whole = twinstep("check", cwd=project, report=True)
    assert whole.status == 1
    assert {finding["kind"] for finding in whole.report["findings"]} == {"unimplemented"}
    assert '{"op":"digest"' in whole.out


def test_the_python_project_stands_on_the_first_rung(tmp_path):
    done = twinstep("new-port", "python", "my ports/one", cwd=tmp_path, process=True)
    assert done.status == 0
    assert "cd 'my ports/one'\n  twinstep check" in done.out
    assert_on_the_first_rung(tmp_path / "my ports/one")


def test_the_typescript_project_stands_on_the_first_rung(tmp_path):
    new_port("typescript", tmp_path)
    # The checkout's compiler stands in for `npm install`, which ports/check.sh runs for real.
    (tmp_path / "node_modules").symlink_to(ROOT / "node_modules")
    config = tmp_path / "twinstep.toml"
    offline, removed = re.subn(r'"\{npm\} install[^"]*", ', "", config.read_text())
    assert removed == 1
    config.write_text(offline)
    assert_on_the_first_rung(tmp_path)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_project_is_whole_and_its_links_lead_somewhere(tmp_path, language):
    new_port(language, tmp_path)
    assert list(read_config(tmp_path / "twinstep.toml")) == [f"{language}-port"]
    assert (tmp_path / ".gitignore").is_file()
    assert not list(tmp_path.rglob("*.tmpl"))
    assert (tmp_path / "spec/ferry.json").read_bytes() == FERRY.read_bytes()
    targets = {
        (page.parent / link).resolve()
        for page in tmp_path.rglob("*.md")
        for link in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text(encoding="utf-8"))
    }
    assert tmp_path / "spec/ferry.json" in targets
    assert all(target.exists() and target.is_relative_to(tmp_path) for target in targets)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("cobol new", "go, rust, python, typescript"),
        ("../templates/go new", "no starter"),
        ("go .", "not an empty directory"),
        ("go new/..", "not an empty directory"),
        ("go mine.txt", "not an empty directory"),
        ("go mine.txt/below", "cannot write it"),
    ],
)
def test_a_refusal_changes_nothing(tmp_path, words, message):
    (tmp_path / "mine.txt").write_text("mine")
    done = twinstep("new-port", *shlex.split(words), cwd=tmp_path)
    assert done.status == 2
    assert message in done.err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"mine.txt": "mine"}


@pytest.mark.parametrize("directory", [".", "new/port"])
def test_a_full_disk_leaves_nothing_half_written(tmp_path, monkeypatch, directory):
    real_open = Path.open

    def open_until_the_last_file(path, mode="r", *args, **kwargs):
        if mode == "xb" and path.name == "ferry.json":
            raise OSError(errno.ENOSPC, "No space left on device")
        return real_open(path, mode, *args, **kwargs)

    monkeypatch.setattr(Path, "open", open_until_the_last_file)
    with pytest.raises(JobError, match="No space left"):
        new_port("rust", tmp_path / directory)
    assert list(tmp_path.iterdir()) == []
