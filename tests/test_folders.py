"""A folder of programs or of runs stands for each file under it, once."""

import json
import re
import sys
from pathlib import Path

import pytest

import twinstep
from in_memory import memory_game
from twinstep.families.functions.family import FunctionsFamily
from twinstep.families.ink.family import InkFamily
from twinstep.formats.report import render_json
from twinstep.formats.runs import read_run_files, write_run_file

QUICK = {"paths": 4, "explore": 0, "self_checks": 0, "shrink": 0}
with_links = pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")


class Game:
    def __init__(self, faulty):
        self.faulty = faulty

    def load(self, program):
        self.wrong = self.faulty and program == "boss"

    def reset(self, seed):
        self.taken = ""

    def choose(self, choice):
        self.taken += choice + "!" * self.wrong

    def observe(self):
        return {"vars": {"taken": self.taken}, "offered": ["a", "b"] * (len(self.taken) < 4)}


ENGINES = [memory_game("a", lambda: Game(False)), memory_game("b", lambda: Game(True))]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def played(report):
    return [Path(each.program).as_posix() for each in report.programs]


def test_a_bug_in_a_subfolder_fails_the_job():
    write({"levels/one": "", "levels/world/deep/two": "boss"})
    write({"levels/.git/config": "", "levels/node_modules/x/index.js": ""})
    report = twinstep.diff("levels", engines=ENGINES, **QUICK)
    assert played(report) == ["levels/one", "levels/world/deep/two"]
    assert [Path(finding.program).name for finding in report.findings] == ["two"]


def test_what_jobs_wrote_is_neither_a_program_nor_a_run():
    write({"levels/one": "a"})
    report = twinstep.golden_record("levels/one", "levels/out/golden", engines=ENGINES, paths=2)
    assert report.ok
    write({"levels/out/report.json": render_json(report).decode()})
    write({"levels/twinstep-runs/0123456789ab.condition": "{}"})
    assert [Path(run.name).name for run in read_run_files([Path("levels")]).runs] == ["one"]
    write_run_file(Path("levels/twinstep-runs"), ["a"], [], 1)
    assert len(read_run_files([Path("levels")]).runs) == 2
    assert played(twinstep.diff("levels", engines=ENGINES, **QUICK)) == ["levels/one"]


@with_links
def test_links_are_followed_and_give_each_run_once():
    write({"runs/v2/one": "a", "elsewhere/two": "b", "other": "c"})
    links = {"here": ".", "again": ".", "up": "..", "latest": "v2", "more": "../elsewhere"}
    for name, target in links.items():
        Path("runs", name).symlink_to(target)
    found = read_run_files([Path("runs"), Path("runs/latest/one")])
    assert [run.name for run in found.runs] == ["runs/more/two", "runs/v2/one"]


@with_links
@pytest.mark.parametrize("target", ["missing", "two"])
def test_a_broken_link_to_a_program_is_no_pass(target):
    write({"levels/one": ""})
    Path("levels/two").symlink_to(target)
    report = twinstep.diff("levels", engines=ENGINES, **QUICK)
    assert report.status == 2
    assert report.errors[0].startswith("levels/two: cannot read it")


def test_the_parts_of_ink_stories_in_subfolders_are_no_stories():
    write({"all/main.ink": "INCLUDE parts/a.ink", "all/parts/a.ink": "INCLUDE parts/b.ink"})
    write({"all/parts/b.ink": "", "all/side/quest.ink": "INCLUDE c.ink", "all/side/c.ink": ""})
    assert [path.name for path in InkFamily().find_programs(Path("all"))] == [
        "main.ink",
        "quest.ink",
    ]


def test_a_saved_run_has_a_name_that_every_system_allows():
    assert re.fullmatch(r"[0-9a-f]{12}\.json", write_run_file(Path(), ["a"], [], 1).name)


@with_links
@pytest.mark.parametrize("target", ["../{side}-saves", "missing"])
def test_a_link_that_a_folder_of_dumps_cannot_follow_is_no_pass(target):
    for side in "ab":
        write({f"{side}/1.json": '{"x": 1}', f"{side}/2.json": '{"x": 2}'})
        write({f"{side}-saves/world.json": f'{{"owner": "{side}"}}'})
        Path(side, "saves").symlink_to(target.format(side=side))
    report = twinstep.compare(["a", "b"])
    assert report.status == 2 and report.errors[0].startswith("a/saves: ")


def test_a_declaration_of_functions_is_found_wherever_its_version_stands():
    long = json.dumps({"functions": {"f" * 100_000: {"args": []}}, "twinstep_functions": 1})
    write({"sdk/long.json": long, "sdk/package.json": "{}"})
    Path("sdk/wide.json").write_text('{"twinstep_functions": 1}', encoding="utf-16")
    found = FunctionsFamily().find_programs(Path("sdk"))
    assert [path.name for path in found] == ["long.json", "wide.json"]
