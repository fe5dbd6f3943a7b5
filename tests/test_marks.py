"""Marks: from the game's code to the line that a finding names."""

import linecache
import math
import shlex
from base64 import b64encode

import msgspec

import twinstep
from in_memory import loaded, memory_game
from twin_games import diffed, program_in, twins
from twinstep import Step
from twinstep.comparison.marks import MarkMatcher
from twinstep.comparison.tolerances import EXACT
from twinstep.model import Mode, Run
from twinstep.reports.regressions import save_regressions
from twinstep.reports.wording import describe
from twinstep.state import PackedMark, PackedState, unpack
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
        assert not any(step.state.marks for step in runner.play_one(run).result.steps)
        outcome = runner.play_one(run, Mode(marks=True))
    assert not outcome.failures
    steps = outcome.results["b"].steps
    made = [[(each.label, unpack(each.value)) for each in step.state.marks] for step in steps]
    assert made == [[], [("b", 1)], [("b", 2)]]
    assert "test_marks.py:" in steps[1].state.marks[0].frames[0]
    assert b"test_marks" not in msgspec.json.encode([step.plain() for step in steps])


def cosmetic(marked=(True, True), fixed=False):
    """A sound effect draws from the generator on one side, and loot differs at step 12."""

    def draw(game, n):
        return mark("rand", game.rand(n)) if marked[game.bug] else game.rand(n)

    def rules(game, choice):
        game.v["x"] = min(2, game.v["x"] + (choice == "right"))
        if choice == "jump" and game.v["x"] == 2 and (fixed or not game.bug):
            game.pitch = draw(game, 100)
        if game.tick % 12 == 0:
            game.v["gold"] += draw(game, 100)

    return twins({"x": 0, "gold": 0}, rules, "right jump")


def line_of(frame):
    path, _, line = frame.rpartition(":")
    return linecache.getline(path, int(line)).strip()


def test_a_late_difference_with_no_marks_gets_advice(tmp_path):
    [finding] = diffed(tmp_path, cosmetic((False, False)), 8, 12).findings
    assert (finding.field, finding.step, finding.pattern) == ("vars.gold", 12, None)
    assert "generator" in finding.advice


def test_an_engine_with_no_marks_at_all_is_not_blamed_for_that(tmp_path):
    [finding] = diffed(tmp_path, cosmetic((True, False)), 8, 12).findings
    assert (finding.field, finding.mark, finding.pattern) == ("vars.gold", None, None)
    assert "only e0 makes marks (rand)" in finding.advice


def test_an_extra_draw_is_shrunk_to_and_its_rerun_fails_until_it_is_fixed(tmp_path):
    report = diffed(tmp_path, cosmetic(), 8, 12)
    [finding] = report.findings
    assert (finding.pattern, finding.choices) == ("extra-mark", ["right", "right", "jump"])
    assert (finding.mark.step, finding.mark.actual) == (3, None)
    assert line_of(finding.mark.expected.frames[1]) == "game.pitch = draw(game, 100)"
    assert (finding.effect.field, finding.effect.step) == ("vars.gold", 12)
    assert finding.mark.expected.frames[1].rpartition("/")[2] in describe(finding)

    assert shlex.split(finding.reproduce)[3:15] == finding.effect.choices
    run = program_in(tmp_path), finding.effect.choices
    [again] = twinstep.replay(*run, seed=finding.seed, engines=cosmetic()).findings
    assert (again.field, again.pattern) == ("vars.gold", "extra-mark")
    save_regressions(report, cases := tmp_path / "cases.json")
    assert twinstep.replay(cases, engines=cosmetic()).status == 1
    assert twinstep.replay(cases, engines=cosmetic((False, False))).status == 1
    assert twinstep.replay(cases, engines=cosmetic(fixed=True)).status == 0


def test_a_number_before_it_is_rounded_gives_the_pattern(tmp_path):
    def rules(game, choice):
        raw = math.nextafter(game.tick / 4, 0) if game.bug else game.tick / 4
        game.v["n"] = int(mark("raw", raw))

    engines = twins({"n": 0}, rules, "a")
    [finding] = diffed(tmp_path, engines, 2, 6).findings
    assert (finding.pattern, finding.step, finding.effect.step) == ("last-bits", 1, 4)
    assert finding.mark.expected.value == "f64:3fd0000000000000"
    [finding] = diffed(tmp_path, engines, 2, 6, ulps={"raw": 1}).findings
    assert (finding.mark, finding.step) == (None, 4)


def test_marks_that_differ_never_fail_a_run(tmp_path):
    engines = twins({"n": 0}, lambda game, choice: game.v.update(n=mark(str(game.bug), choice)))
    assert diffed(tmp_path, engines, 2, 4).ok


def test_an_extra_draw_is_told_from_the_next_one_across_languages():
    def packed(n):
        return b64encode(bytes([n])).decode()

    def step(*draws):
        return Step(vars=PackedState("", [PackedMark("rand", packed(n), [at]) for n, at in draws]))

    matcher = MarkMatcher(EXACT)
    matcher.learn(step((1, "loot.py:1")), step((1, "loot.js:7")))
    found = matcher.difference(0, step((5, "sound.py:2"), (9, "loot.py:1")), step((5, "loot.js:7")))
    assert (found.expected.frames, found.actual) == (["sound.py:2"], None)
