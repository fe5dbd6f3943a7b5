"""A rerun command that would be too long to paste names a file."""

import json
import shlex
from pathlib import Path

import pytest

import twinstep
from in_memory import memory_game

POINT = {
    "type": "object",
    "properties": {"x": {"type": "number", "minimum": 0, "maximum": 9}},
    "required": ["x"],
    "additionalProperties": False,
}


class Clock:
    def __init__(self, skips_at=None):
        self.skips_at = skips_at

    def load(self, program):
        pass

    def reset(self, seed):
        self.time = 0

    def observe(self):
        return {"vars": {"time": self.time}, "offered": ["wait", "rest"]}

    def choose(self, choice):
        self.time += 2 if self.time == self.skips_at else 1


def clocks(**declared):
    return [
        memory_game("right", Clock, **declared),
        memory_game("skips", lambda: Clock(1_099), **declared),
    ]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("level").write_text("level")


@pytest.mark.parametrize(("choice", "declared"), [("wait", {}), ('{"x":0.5}', {"inputs": POINT})])
def test_the_file_holds_the_run_and_shows_the_finding_again(choice, declared):
    engines = clocks(**declared)
    [finding] = twinstep.replay("level", [choice] * 1_100, seed=7, engines=engines).findings
    words = shlex.split(finding.reproduce)
    assert len(finding.reproduce) < 200
    runs = words[words.index("--runs") + 1]
    [again] = twinstep.replay("level", runs=runs, engines=engines).findings
    assert (again.step, again.seed, again.choices) == (1_100, 7, [choice] * 1_100)


def test_the_command_holds_the_run_where_no_file_can_be_written():
    Path("twinstep-runs").write_text("in the way")
    [finding] = twinstep.replay("level", ["wait"] * 1_100, engines=clocks()).findings
    assert shlex.split(finding.reproduce).count("wait") == 1_100


def test_a_file_of_a_later_version_is_refused():
    Path("run.json").write_text(json.dumps({"twinstep_runs": 2, "choices": ["wait"]}))
    assert "upgrade" in twinstep.diff("level", runs="run.json", engines=clocks()).errors[0]
