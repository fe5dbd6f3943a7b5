"""What `replay` shows of a run: each engine's own values, and of a large run a window."""

import pytest

from in_memory import memory_game
from twinstep import Finding, Step, replay
from twinstep.formats.report import render_json
from twinstep.inputs.masks import ButtonMasks
from twinstep.reports.terminal import print_report
from twinstep.reports.trace import trace_table
from twinstep.reports.wording import describe
from twinstep.running import long_runs, tracing


class Walker:
    """`x` counts the frames. From frame `slips` on, `cells[1]` is off by a half."""

    def __init__(self, label="a", cells=2, slips=None, exits=None, ending=None):
        self.label, self.cells, self.slips = label, cells, slips
        self.exits, self.ending = exits, ending

    def load(self, program):
        pass

    def reset(self, seed):
        self.x = 0

    def choose(self, mask):
        self.x += 1
        if self.x == self.exits:
            raise SystemExit(3)

    def observe(self):
        cells = [self.x + n / 4 for n in range(self.cells)]
        cells[1] += 0.5 * (self.slips is not None and self.x >= self.slips)
        ending = self.ending if self.x == 3 else None
        return {"vars": {"x": self.x, "label": self.label, "cells": cells}, "ending": ending or ""}


def walkers(ours=None, theirs=None, **both):
    return [
        memory_game(name, lambda own=own: Walker(**both, **own), buttons=["left", "right"])
        for name, own in (("ours", ours or {}), ("theirs", theirs or {}))
    ]


@pytest.fixture
def level(tmp_path):
    (tmp_path / "level.txt").write_text("level")
    return tmp_path / "level.txt"


@pytest.fixture
def small_limits(monkeypatch):
    """So that a few hundred frames are a large run, whose early steps are dropped."""
    monkeypatch.setattr(long_runs, "WINDOW_BYTES", 500)
    monkeypatch.setattr(tracing, "MAX_VALUES", 600)
    monkeypatch.setattr(tracing, "WINDOW_VALUES", 600)


def rows(report):
    return {row[0] or row[1]: row[2:] for row in trace_table(report.traces[0])[0].rows}


def test_a_pass_under_a_tolerance_shows_each_engines_own_values(level):
    report = replay(level, ["2"], engines=walkers(theirs={"label": "b"}), ignore=["label"])
    assert report.ok
    assert rows(report)["1 ≈"][0].endswith('label="a"  x=1')
    assert rows(report)["1 ≈"][1].endswith('label="b"  x=1')


def test_only_a_difference_that_no_tolerance_allows_is_marked_as_failing(level):
    engines = walkers(theirs={"label": "b", "slips": 2})
    report = replay(level, ["2"] * 3, engines=engines, ignore=["label"])
    assert list(rows(report)) == ["0 ≈", "1 ≈", "2 ≠", "3 ≠"]


def test_an_engine_that_exits_keeps_its_column_and_its_steps(level):
    report = replay(level, ["2"] * 5, engines=walkers(theirs={"exits": 3}))
    assert [cells[1][-3:] for cells in rows(report).values()][:4] == ["x=0", "x=1", "x=2", ""]
    assert "exited with status 3" in rows(report)["≠"][1]


def test_a_few_frames_of_a_large_state_print_little_and_are_stored_whole(level, capsys):
    report = replay(level, ["2"] * 3, engines=walkers(cells=2_000))
    print_report(report)
    out = capsys.readouterr().out
    assert len(out) < 1_000
    assert "0 of 2,003 variables" in out
    assert [len(step.vars) for step in report.traces[0].results["theirs"].steps] == [2_003] * 4


def test_a_large_run_shows_the_fields_that_differ_near_the_difference(level, small_limits):
    report = replay(level, ["2"] * 300, engines=walkers(cells=150, theirs={"slips": 200}))
    assert rows(report)["200 ≠"] == ["cells[1]=200.25", "cells[1]=200.75"]
    assert rows(report)["192"] == ["cells[1]=192.25"] * 2
    assert len(rows(report)) <= 12


def test_steps_that_were_dropped_are_played_again_for_the_fields_asked_for(level, small_limits):
    report = replay(level, ["2"] * 400, engines=walkers(cells=150), show=["x", "y*"], around=50)
    assert rows(report) == {str(n): [f"x={n}"] * 2 for n in range(42, 54)}
    assert report.notes[0] == '--show "y*" matches no variable of these steps'


@pytest.mark.parametrize("theirs", [{}, {"slips": 700}, {"exits": 700}])
def test_a_long_runs_trace_has_no_empty_step_and_a_bound(level, small_limits, theirs):
    report = replay(level, ["2"] * 1_000, engines=walkers(theirs=theirs))
    [trace] = report.traces
    assert list(trace.plays()) == ["ours", "theirs"]
    for steps in trace.plays().values():
        assert 50 < len(steps) <= 100
        assert [step.vars["x"] for step in steps] == [*trace.numbers()][: len(steps)]
    assert (700 if theirs else 1_000) in trace.numbers()
    report.findings = []  # Their steps have a bound of their own.
    assert len(render_json(report)) < 150_000


def test_a_finding_that_keeps_a_window_shows_its_own_step():
    steps = [Step("room", {"x": x}) for x in (98, 99, 100, 101)]
    finding = Finding(
        engine="e", kind="rule", message="", step=100, first_step=98, actual_steps=steps
    )
    assert 'step 100: at room  {"x": 100}' in describe(finding)


def test_masks_are_shown_by_name_with_repeats_folded(level):
    masks = ["2"] * 40 + ["3", "0", "0"]
    shown = "right \N{MULTIPLICATION SIGN}40, left+right, (none) \N{MULTIPLICATION SIGN}2"
    assert ButtonMasks(["left", "right"]).show(masks) == shown
    report = replay(level, masks, engines=walkers(theirs={"slips": 43}))
    assert [row[1] for row in trace_table(report.traces[0])[0].rows[40:42]] == [
        "right",
        "left+right",
    ]
    assert f"choices: {shown}\n" in describe(report.findings[0])
