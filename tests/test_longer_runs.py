"""Without `--max-steps`, a few of the runs that are cut go on. `--time` is for the whole job."""

import json
import re
from pathlib import Path

import pytest

import twinstep
from in_memory import memory_engine, memory_game
from twinstep import Shard
from twinstep.formats.report import render_json
from twinstep_kit.functions import function_handlers

QUICK = {"explore": 0, "self_checks": 0, "shrink": 0}


class Walk:
    def __init__(self, wrong_from=None, length=lambda seed: None, grows=False, forgets_from=None):
        self.wrong_from, self.length, self.grows = wrong_from, length, grows
        self.forgets_from = forgets_from

    def load(self, program):
        pass

    def reset(self, seed):
        self.step, self.x, self.end = 0, 0, self.length(seed)

    def choose(self, choice):
        self.step += 1
        self.x += int(choice) + (self.step == self.wrong_from)

    def observe(self):
        variables = {"x": self.x, "log": "moved " * 8 * self.step if self.grows else ""}
        return {"vars": variables, "offered": [] if self.step == self.end else ["-1", "1"]}

    def save(self):
        return self.step, self.x, self.end

    def restore(self, saved):
        self.step, self.x, self.end = saved
        if self.forgets_from and self.step >= self.forgets_from:
            self.x += 1


@pytest.fixture(autouse=True)
def _level(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("level").write_text("")


def diff(game, wrong_from=None, **settings):
    engines = [
        memory_game("a", lambda: Walk(**game)),
        memory_game("b", lambda: Walk(wrong_from, **game)),
    ]
    return twinstep.diff("level", engines=engines, **QUICK | settings)


def how_far(report):
    return [note for note in report.notes if "went on" in note]


@pytest.mark.parametrize("final_only", [False, True])
def test_a_bug_past_the_usual_length_is_found(final_only):
    [finding] = diff({}, 700, paths=2, final_only=final_only).findings
    assert finding.step == 700


def test_a_limit_that_the_user_gave_is_kept():
    report = diff({}, 201, paths=2, max_steps=200, strict=True)
    assert (report.status, report.covered[0].steps, how_far(report)) == (0, 2 * 201, [])


def test_an_endless_game_passes_with_a_note_of_how_far_it_went():
    report = diff({}, paths=3, strict=True)
    assert report.ok
    assert how_far(report) == [
        "level: runs stop after 200 steps; 2 runs went on, as far as step 800"
    ]
    assert report.covered[0].steps == 3 * 201 + 801 + 401


def test_a_game_that_ends_in_time_is_played_no_more():
    report = diff({"length": lambda seed: 200}, paths=2)
    assert (report.counts.passed, how_far(report)) == (2, [])


def test_a_state_that_grows_gets_shorter_runs():
    [note] = how_far(diff({"grows": True}, paths=2))
    assert note.endswith("1 run went on, as far as step 400")


def test_shards_lengthen_the_same_rare_run_as_one_job():
    seeds = []
    diff({"length": lambda seed: seeds.append(seed) or 1}, paths=12)
    last = [*dict.fromkeys(seeds)][11]
    game = {"length": lambda seed: 300 if seed == last else 2}
    for index in (1, 2, 3):
        Path(f"{index}.json").write_bytes(
            render_json(diff(game, 250, paths=12, shard=Shard(index, 3)))
        )
    whole, merged = diff(game, 250, paths=12), twinstep.merge(["1.json", "2.json", "3.json"])
    assert [(finding.run, finding.step) for finding in whole.findings] == [(11, 250)]
    assert (merged.findings, merged.counts) == (whole.findings, whole.counts)
    assert how_far(merged) == how_far(whole)


def test_shards_with_and_without_a_limit_do_not_merge():
    for index, limit in ((1, {"max_steps": 200}), (2, {})):
        Path(f"{index}.json").write_bytes(
            render_json(diff({}, paths=2, shard=Shard(index, 2), **limit))
        )
    assert "differ in their settings" in twinstep.merge(["1.json", "2.json"]).errors[0]


def test_selfcheck_finds_a_bad_restore_past_the_usual_length():
    engines = [memory_game("a", lambda: Walk(length=lambda seed: 230, forgets_from=210))]
    given = {"engines": engines, "paths": 1, "shrink": 0, "rollback": 0}
    report = twinstep.selfcheck("level", **given)
    assert report.findings[0].step >= 210
    assert how_far(report)[0].endswith("1 run went on, as far as step 230")
    assert twinstep.selfcheck("level", max_steps=200, **given).ok


def test_time_is_shared_by_every_program_and_function(monkeypatch):
    clock = iter(range(10**6))  # Each look at it takes a second.
    monkeypatch.setattr("twinstep.search.timed.monotonic", clock.__next__)
    functions = dict.fromkeys("fgh", abs)
    declared = {name: {"args": [{"type": "integer"}]} for name in functions}
    for name in ("one.json", "two.json"):
        Path(name).write_text(json.dumps({"twinstep_functions": 1, "functions": declared}))
    engines = [memory_engine(n, lambda: function_handlers(functions, name="p")) for n in "ab"]
    report = twinstep.diff(["one.json", "two.json"], engines=engines, time=80, **QUICK)
    assert report.counts.passed == 6
    assert {*re.findall(r"in (\d+) s", " ".join(report.notes))} == {"10"}
    assert 80 <= next(clock) < 120
