"""Marks: from the game's code to the line that a finding names."""

import msgspec

from in_memory import loaded, memory_game
from twinstep.model import Mode, Run
from twinstep.model.values import marks_of, plain_steps, unpack
from twinstep_kit import mark


def counter(label):
    class Counter:
        def load(self, program):
            pass

        def reset(self, seed):
            self.n = 0

        def observe(self):
            return {"vars": {"n": self.n}, "offered": ["add"]}

        def choose(self, choice):
            self.n = mark(label, self.n + 1)

    return Counter


def test_marks_reach_the_steps_only_on_request_and_are_neither_compared_nor_stored():
    with loaded([memory_game(name, counter(name)) for name in "ab"]) as runner:
        run = Run(["add", "add"])
        assert not any(map(marks_of, runner.play_one(run).result.steps))
        outcome = runner.play_one(run, Mode(marks=True))
    assert not outcome.failures
    steps = outcome.results["b"].steps
    made = [[(each.label, unpack(each.value)) for each in marks_of(step)] for step in steps]
    assert made == [[], [("b", 1)], [("b", 2)]]
    assert "test_marks.py:" in marks_of(steps[1])[0].frames[0]
    assert b"test_marks" not in msgspec.json.encode(plain_steps(steps))
