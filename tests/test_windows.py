"""What differs on Windows. `make windows` runs these under Wine; some hold on every system."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fakes import fake_engine
from support import FERRY, TWINSTEP, ferry, twinstep, write_json
from twinstep.engines.config import read_config
from twinstep.engines.processes import windows_program
from twinstep.engines.spec import split_command
from twinstep.errors import JobError
from twinstep.files import atomic_write, path_from
from twinstep.text import powershell_line

pytestmark = pytest.mark.processes

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
POWERSHELLS = [path for name in ("powershell", "pwsh") if (path := shutil.which(name))]
WORDS = [
    *["plain", "--seed=7", "-1.5", "1,2", "0x10", "$env:PATH", "@a", "a;b", "a b", "`n", "--"],
    *["it's", "it\u2019s \u201cso\u201d", "C:\\a\\b.json", "\x1b[2J\n$(exit)", "é\U000e0001"],
]
SPOILED_WORDS = ['{"say": "a b", "n": ""}', '"', "", "C:\\a b\\", '"a\\"b"', '{"x":1}']


def config(folder, table):
    path = folder / "twinstep.toml"
    path.write_text(f"[engines.port]\n{table}\n")
    return path


def test_powershell_words_are_quoted_as_its_manual_says():
    line = powershell_line(["twinstep", "C:\\a.json", "--picks", "1,2", "it's $x"])
    assert line == "twinstep C:\\a.json --picks '1,2' 'it''s $x'"
    assert powershell_line(["twinstep", *WORDS, *SPOILED_WORDS]).isprintable()


@pytest.mark.skipif(not POWERSHELLS or "WINEPREFIX" in os.environ, reason="needs PowerShell")
@pytest.mark.parametrize("words", [WORDS, WORDS + SPOILED_WORDS], ids=["plain", "spoiled"])
def test_a_printed_command_gives_powershell_exactly_its_words(tmp_path, words):
    (tmp_path / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    script = tmp_path / "pasted.ps1"
    script.write_text(powershell_line(["python", "echo.py", *words]), encoding="utf-8-sig")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for shell in POWERSHELLS:
        command = [shell, "-NoProfile", "-ExecutionPolicy", "Bypass", "-File", script]
        output = subprocess.check_output(command, cwd=tmp_path, env={**os.environ, "PATH": path})
        assert json.loads(output) == words


@windows_only
def test_a_backslash_is_part_of_a_path():
    words = split_command(r'bin\game.exe "C:\Program Files\a\" \\host\share #1')
    assert words == (r"bin\game.exe", "C:\\Program Files\\a\\", r"\\host\share", "#1")


@pytest.mark.parametrize(
    "command", [r"C:\Users\me", r"bin\game", pytest.param(r"bin\tool", marks=windows_only)]
)
def test_a_backslash_that_toml_takes_for_an_escape_is_named(tmp_path, command):
    with pytest.raises(JobError, match="write paths with / or in single quotes"):
        read_config(config(tmp_path, f'command = "{command}"'))


@pytest.mark.parametrize("name", ["game", "game.exe"])
def test_a_program_is_never_taken_from_twinstep_s_own_folder(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    for folder in (".", "old", "tools"):
        Path(folder).mkdir(exist_ok=True)
        Path(folder, "game.exe").touch()
    path = {"PATH": str(tmp_path / "tools")}
    assert windows_program(name, Path("old"), path) == str(tmp_path / "old/game.exe")
    assert windows_program(name, Path("empty"), path) == str(tmp_path / "tools/game.exe")
    assert windows_program(name, Path("empty"), {}) == str(tmp_path / "empty" / name)


@windows_only
@pytest.mark.parametrize("command", [r"bin\port.cmd", "./bin/port.cmd", "near"])
def test_a_command_is_found_from_its_own_directory(tmp_path, command):
    (tmp_path / "game/bin").mkdir(parents=True)
    for name in ("bin/port.cmd", "near.cmd"):
        script = f'@"{sys.executable}" -m twinstep_story.adapter\n'
        (tmp_path / "game" / name).write_text(script)
    config(tmp_path, f"command = '{command}'\ndirectory = 'game'")
    assert twinstep("check", "--only=handshake", cwd=tmp_path).status == 0


def test_node_and_npm_run():
    for word, version in (("{node}", b"v18."), ("{npm}", b"8.")):
        output = subprocess.check_output(split_command(f"{word} --version"))
        assert output.startswith(version)


@windows_only
def test_redirected_output_is_utf_8(tmp_path):
    story = write_json(tmp_path / "渡し.json", ferry())
    assert "渡し.json" in twinstep("diff", story, "--paths=5").out


@windows_only
def test_a_path_on_another_drive_stays_whole():
    assert path_from(Path("D:/a/story.json"), Path("C:/golden")) == Path("D:/a/story.json")
    assert path_from(Path("c:/a/story.json"), Path("C:/golden")) == Path("../a/story.json")


def test_a_new_file_never_takes_the_place_of_another(tmp_path):
    path = tmp_path / "file"
    with pytest.raises(JobError), atomic_write(path, overwrite=False) as file:
        file.write(b"ours")
        path.write_bytes(b"theirs")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"theirs"]


@windows_only
def test_jobs_that_save_to_one_file_at_once_lose_no_case(tmp_path):
    stories = [write_json(tmp_path / f"{n}.json", ferry() | {"title": str(n)}) for n in range(3)]
    saved = tmp_path / "saved/cases.json"
    engines = ["--engine=python", "--engine", fake_engine("port", "no_lower_clamp")]
    jobs = [
        subprocess.Popen([*TWINSTEP, "diff", story, *engines, "--save-regression", saved])
        for story in stories
    ]
    assert [job.wait() for job in jobs] == [1, 1, 1]
    assert all(story.name in saved.read_text(encoding="utf-8") for story in stories)
    assert [*saved.parent.iterdir()] == [saved]


@windows_only
def test_a_golden_file_is_replaced_by_the_job_that_reads_it(tmp_path):
    story, golden = shutil.copy(FERRY, tmp_path), tmp_path / "ferry.golden.jsonl"
    assert twinstep("golden", "record", story, "--out", golden, "--engine=python").status == 0
    before = golden.read_bytes()
    Path(story).write_bytes(FERRY.read_bytes().replace(b"95", b"94"))
    assert twinstep("golden", "update", golden, "--accept", "--engine=python").status == 0
    assert golden.read_bytes() != before
