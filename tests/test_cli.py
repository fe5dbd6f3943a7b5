"""Files as people save them, bad input, and the reports of every exit status."""

import json
import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

import twinstep as api
from fakes import fake_engine
from support import FERRY, LIGHTHOUSE, ROOT, ferry, twinstep, write_json
from twinstep.text import command_line

REPORT = Draft202012Validator(json.loads((ROOT / "spec/schemas/report.json").read_text()))


def test_an_invalid_story_gets_every_error_with_its_file_place_and_node(tmp_path):
    story = ferry()
    story["dialogue"][1]["choices"][1]["when"] = ["aff", "mu", ">", 5]
    story["dialogue"][0]["choices"][0]["goto"] = "\x1b[2Jdok"
    path = write_json(tmp_path / "story.json", story)
    done = twinstep("diff", path)
    assert done.status == 2
    assert f'{path}: dialogue[1].choices[1].when (node "deck"): unknown comparator' in done.err
    assert f'{path}: dialogue[0].choices[0].goto (node "dock"): no node' in done.err
    assert "\x1b" not in done.err


def test_a_byte_order_mark_cr_lf_and_chinese_prose_are_ordinary(tmp_path):
    path = tmp_path / "渡船.json"
    path.write_text(FERRY.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    done = twinstep("replay", path, "search", "pay", "sail", env={"PYTHONIOENCODING": "ascii"})
    assert done.status == 0
    assert "1035359414" in done.out


@pytest.mark.parametrize("encoding", ["utf-16", "gb18030"])
def test_another_encoding_is_named(tmp_path, encoding):
    (tmp_path / "story.json").write_text(FERRY.read_text(encoding="utf-8"), encoding=encoding)
    assert "save it as UTF-8" in api.replay(tmp_path / "story.json").errors[0]


def test_a_story_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(2**34)
    assert "64 MiB" in api.replay(tmp_path / "huge.json").errors[0]


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["replay", FERRY, "jump"], 0),
        (["diff", FERRY, "--paths=9", "--engine=python", "--engine", None], 1),
        (["check", "--only=effects", "--engine", None], 1),
        (["replay", "absent.json"], 2),
        (["diff", FERRY, "--paths=many"], 2),
        (["check", "--shard=3/2"], 2),
    ],
)
def test_json_is_written_on_every_exit_status(words, status):
    faulty = fake_engine("port", "no_lower_clamp")
    done = twinstep(*(word or faulty for word in words), report=True)
    REPORT.validate(done.report)
    assert (done.status, done.report["status"], done.report["ok"]) == (status, status, status == 0)
    assert bool(done.report["findings"]) == (status == 1)


@pytest.mark.parametrize("others", [[], [FERRY]])
def test_an_option_mistaken_for_a_flag_does_not_cost_the_story(tmp_path, others):
    story = write_json(tmp_path / "story.json", ferry())
    assert twinstep("diff", "--json", story, *others).status == 2
    assert json.loads(story.read_text(encoding="utf-8")) == ferry()


def test_a_report_that_cannot_be_written_is_not_a_pass(tmp_path):
    done = twinstep("replay", FERRY, "--json", tmp_path)
    assert done.status == 2
    assert "cannot write" in done.err


def test_a_printed_command_gives_a_shell_exactly_its_words():
    words = ["$(id)", "a b", "it's", "\x1b[2J\n", "é\u00a0\\'", ""]
    line = command_line(["printf", r"%s\0", *words])
    assert line.isprintable()
    output = subprocess.run(["bash", "-c", line], capture_output=True, check=True).stdout
    assert output.decode().split("\0")[:-1] == words


def test_a_stale_typescript_build_is_refused(tmp_path, monkeypatch):
    from twinstep import resources

    (tmp_path / "ts_engine/dist").mkdir(parents=True)
    (tmp_path / "ts_engine/digest.ts").write_text("edited")
    write_json(tmp_path / "ts_engine/dist/sources.json", {"ts_engine/digest.ts": "0" * 64})
    monkeypatch.setattr(resources, "ROOT", tmp_path)
    resources.typescript_build.cache_clear()
    assert "make build" in api.replay(FERRY).errors[0]


@pytest.mark.parametrize("words", [["--help"], ["--version"], ["golden", "--help"]])
def test_help_and_version_import_no_job(words):
    command = [sys.executable, "-X", "importtime", "-m", "twinstep", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "twinstep.cli.commands" in imported
    assert imported.isdisjoint(["twinstep.job_support", "twinstep.model", "twinstep.engines"])


def test_a_group_with_no_command_shows_its_help():
    done = twinstep("golden")
    assert done.status == 2
    assert "\n  record " in done.err


def test_verbose_shows_every_finding_of_a_rung():
    words = ["check", "--only=digest", "--engine", fake_engine("port", "wrong_basis")]
    brief, whole = twinstep(*words), twinstep(*words, "--verbose", report=True)
    assert brief.out.count("FAIL  port") == 1
    assert whole.out.count("FAIL  port") == len(whole.report["findings"]) > 1


def test_a_pass_shows_its_table_of_programs_only_if_verbose():
    words = ["diff", FERRY, LIGHTHOUSE, "--engine=python", "--engine", fake_engine("twin")]
    words += ["--paths=5", "--explore=0", "--self-checks=0"]
    brief, whole = twinstep(*words), twinstep(*words, "--verbose")
    assert (brief.status, whole.status) == (0, 0)
    assert whole.out.startswith("Programs")
    assert set(brief.out.splitlines()) < set(whole.out.splitlines())
    assert "Programs" not in brief.out
