"""Sampling reaches the choices past number 65,535."""

import json
from hashlib import shake_128

import pytest

import twinstep
from in_memory import loaded, memory_game
from twinstep.families.story.family import StoryFamily
from twinstep.model import Program

IDS = [str(number) for number in range(2**17)]


class Wide:
    """Two ordinary choices, of which `wide` leads to a wide offer."""

    def __init__(self, faulty):
        self.faulty = faulty

    def load(self, program):
        pass

    def reset(self, seed):
        self.taken = []

    def choose(self, choice):
        self.taken.append(choice)

    def observe(self):
        offered = IDS if self.taken == ["wide"] else [] if self.taken else ["narrow", "wide"]
        last = int(self.taken[1]) if len(self.taken) == 2 else -1
        return {"vars": {"last": last + (self.faulty and last > 65_535)}, "offered": offered}


@pytest.fixture
def level(tmp_path, monkeypatch):
    monkeypatch.setattr("twinstep.golden.record.check_against_themselves", lambda *_: None)
    monkeypatch.setattr("twinstep.jobs.diff.self_checked", lambda *_: None)
    monkeypatch.setattr("twinstep.triage.investigation.Investigation.run", lambda *_: None)
    (path := tmp_path / "level").write_text("")
    return path


ENGINES = [memory_game("a", lambda: Wide(False)), memory_game("b", lambda: Wide(True))]


def choices_in_the_spec(seed, number):
    first = int.from_bytes(shake_128(b"%d:%d" % (seed, number)).digest(6)[4:], "little")
    second = int.from_bytes(shake_128(b"%d:%d:wide" % (seed, number)).digest(8)[4:], "little")
    return ["wide", str(second % 2**31 % len(IDS))] if first % 2 else ["narrow"]


RUNS = [choices_in_the_spec(7, number) for number in range(8)]
FAILING = [run for run in RUNS if run[0] == "wide" and int(run[1]) > 65_535]


def test_diff_finds_a_fault_in_a_late_choice(level):
    given = {"seed": 7, "paths": 8, "explore": 0}
    report = twinstep.diff(level, engines=ENGINES, **given)
    assert report.findings[0].choices == FAILING[0]
    assert (report.counts.failed, report.counts.passed) == (len(FAILING), 8 - len(FAILING))


def test_final_only_takes_the_large_picks_in_the_spec(level):
    def second_pick(number):
        pick = int.from_bytes(shake_128(b"7:%d" % number).digest(8)[6:], "little")
        strides = int.from_bytes(shake_128(b"7:%d:wide" % number).digest(4)[2:], "little")
        return (pick + 27_720 * strides) % len(IDS)

    # The first choice is of two, and so it is that of the plain job.
    wide = [second_pick(number) for number, run in enumerate(RUNS) if run[0] == "wide"]
    late = [choice for choice in wide if choice > 65_535]
    report = twinstep.diff(level, engines=ENGINES, seed=7, paths=8, final_only=True)
    assert report.findings[0].choices == ["wide", str(late[0])]
    assert report.counts.failed == len(late)


@pytest.mark.parametrize(("objects", "may_be_wide"), [(65_536, False), (65_537, True)])
def test_only_a_story_with_enough_objects_may_have_a_wide_offer(objects, may_be_wide):
    with loaded(ENGINES) as runner:
        inputs = StoryFamily().inputs(runner.pool, Program("story", "{}" * objects))
    assert inputs.may_be_wide == may_be_wide


def test_golden_rows_are_the_runs_in_the_spec(level):
    out = level.with_name("out")
    assert twinstep.golden_record(level, out, engines=ENGINES[:1], seed=7, paths=8).ok
    assert [json.loads(row)["choices"] for row in out.read_text().splitlines()[1:]] == RUNS


def test_the_explorer_finds_it_too(level):
    report = twinstep.explore(level, engines=ENGINES, paths=24)
    assert int(report.findings[0].choices[1]) > 65_535
