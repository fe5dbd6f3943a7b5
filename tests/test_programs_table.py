"""A job over several programs says how each of them fared."""

from pathlib import Path

from in_memory import memory_game
from test_traces import Walker
from twinstep import diff, merge
from twinstep.formats.report import render_json
from twinstep.model import Shard
from twinstep.reports.html.page import render_html
from twinstep.reports.programs import program_rows
from twinstep.reports.terminal import print_report


class Levelled(Walker):
    def load(self, program):
        if program == "unreadable":
            raise ValueError("no such level")
        self.slips = 2 if program == self.label else None

    def choose(self, mask):
        self.x += 1 + mask

    def observe(self):
        return {"vars": {"cells": super().observe()["vars"]["cells"]}}


def compared(folder, **options):
    for name in ("fine", "icy", "unreadable"):
        (folder / f"{name}.txt").write_text(name)
    engines = [
        memory_game(name, lambda slips_on=slips_on: Levelled(slips_on), buttons=["right"])
        for name, slips_on in (("ours", ""), ("theirs", "icy"))
    ]
    programs = sorted(folder.glob("*.txt"))
    return diff(programs, engines=engines, paths=4, max_steps=4, explore=0, **options)


def outcomes(report):
    return [(row.verdict, Path(row.program).name) for row in program_rows(report)]


EXPECTED = [("FAIL", "icy.txt"), ("NOT DONE", "unreadable.txt"), ("PASS", "fine.txt")]


def test_the_table_leads_the_terminal_and_the_page(tmp_path, capsys):
    report = compared(tmp_path)
    assert outcomes(report) == EXPECTED
    print_report(report)
    assert capsys.readouterr().out.split()[:3] == ["Programs", "outcome", "program"]
    page = render_html(report).decode()
    assert page.index('href="#finding-1">theirs: vars.cells') < page.index('id="finding-1"')


def test_merged_shards_give_each_program_one_row(tmp_path):
    files = [tmp_path / "1.json", tmp_path / "2.json"]
    for index, file in enumerate(files, 1):
        file.write_bytes(render_json(compared(tmp_path, shard=Shard(index, 2))))
    merged = merge(files)
    assert outcomes(merged) == EXPECTED
    assert program_rows(merged)[2].counts.passed == 4


def test_a_program_that_fails_only_under_strict_is_not_shown_as_a_pass(tmp_path, monkeypatch):
    monkeypatch.setattr(Levelled, "load", lambda *_: None)
    monkeypatch.setattr(Levelled, "observe", lambda _: {"ending": "at once"})
    assert ("PASS", "fine.txt") in outcomes(compared(tmp_path))
    assert ("FAIL", "fine.txt") in outcomes(compared(tmp_path, strict=True))
