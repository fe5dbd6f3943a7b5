"""The way from a failure to its finding: what it costs, what it joins, and what it keeps."""

import json
from collections import Counter

import pytest

import twinstep
from in_memory import memory_game
from support import python_engine
from support import twinstep as command
from twin_games import diffed, program_in, twins
from twinstep.model import Finding
from twinstep_kit import mark

BUTTONS = ["left", "right", "horn"]


def late_bug(length, played, saves=None, needs_horn=0):
    """Two engines, of which `b` is wrong at the last step. `played` counts each engine's steps."""

    class Game:
        def __init__(self, name):
            self.name = name

        def load(self, program):
            pass

        def reset(self, seed):
            self.tick = self.x = self.held = 0

        def choose(self, mask):
            played[self.name] += 1
            self.tick += 1
            self.held = self.held + 1 if mask & 4 else 0
            wrong = self.name == "b" and self.tick == length and self.held >= needs_horn
            self.x += (mask & 3) + wrong

        def observe(self):
            ending = "end" if self.tick == length else None
            return {"vars": {"x": self.x, "tick": self.tick}, "ending": ending}

    class Saving(Game):
        def save(self):
            return json.dumps([self.tick, self.x, self.held if saves == "whole" else 0])

        def restore(self, saved):
            self.tick, self.x, self.held = json.loads(saved)

    kind = Saving if saves else Game
    return [memory_game(name, lambda name=name: kind(name), buttons=BUTTONS) for name in "ab"]


def on_a_run(folder, engines, masks, **settings):
    (folder / "run.json").write_text(json.dumps(masks))
    settings = {"runs": folder / "run.json", "self_checks": 0, **settings}
    return twinstep.diff(program_in(folder), engines=engines, **settings)


def test_without_shrinking_a_finding_costs_three_plays(tmp_path):
    played = Counter()
    [finding] = on_a_run(tmp_path, late_bug(300, played), [3] * 300, shrink=0).findings
    assert (finding.step, finding.aftermath.groups[0].group) == (300, "vars.x")
    assert played == {"a": 900, "b": 900}


def test_by_default_a_finding_costs_about_a_minute_of_one_second_plays(tmp_path):
    played, masks = Counter(), [n * 5 % 8 for n in range(199)] + [7]
    [finding] = on_a_run(tmp_path, late_bug(200, played, needs_horn=1), masks).findings
    assert (finding.choices, finding.detail) == (["0"] * 199 + ["4"], None)
    assert played["b"] <= 60 * 200


def test_shrinking_resumes_from_a_save_and_gives_the_same_run(tmp_path):
    masks, costs = [n * 5 % 8 for n in range(390)] + [7] * 10, {}
    for saves in (None, "whole"):
        engines = late_bug(400, played := Counter(), saves, needs_horn=6)
        [finding] = on_a_run(tmp_path, engines, masks, shrink=100_000).findings
        assert finding.choices == ["0"] * 394 + ["4"] * 6
        costs[saves] = played["b"]
    assert costs["whole"] < 0.6 * costs[None]


def test_a_save_that_loses_state_does_not_mislead_shrinking(tmp_path):
    engines = late_bug(120, Counter(), "lossy", needs_horn=30)
    [finding] = on_a_run(tmp_path, engines, [7] * 120, shrink=30_000).findings
    assert finding.choices == ["0"] * 90 + ["4"] * 30


def test_ctrl_c_keeps_the_shortest_run_so_far(tmp_path):
    def rules(game, choice):
        if game.bug and game.tick == 1:
            seen.append(choice)
            if len(seen) == stops[0]:
                raise KeyboardInterrupt
        game.v["n"] += (choice == "c") * (1 + (game.bug and game.v["n"] == 1))

    run = ["a", "b"] * 20 + ["c", "b", "c"]
    lengths, seen, stops = [], [], [2, 16]
    while stops:
        seen.clear()
        with pytest.raises(KeyboardInterrupt) as stop:
            on_a_run(tmp_path, twins({"n": 0}, rules), run)
        [finding] = stop.value.report.findings
        again = twinstep.replay(
            program_in(tmp_path), finding.choices, engines=twins({"n": 0}, rules)
        )
        assert again.status == 1
        lengths.append(len(finding.choices))
        del stops[0]
    assert lengths[0] == len(run) > lengths[1]


def test_runs_whose_first_fields_overlap_are_one_finding(tmp_path):
    def rules(game, choice):
        for name in {"a": "xy", "b": "y", "c": "xy"}[choice]:
            game.v[name] += 1 + 2 * game.bug

    report = diffed(tmp_path, twins({"x": 0, "y": 0}, rules), self_checks=0)
    [finding] = report.findings
    assert finding.occurrences == report.counts.failed == 16


def test_a_rare_run_that_shows_two_bugs_does_not_join_them(tmp_path):
    def rules(game, choice):
        for name in {"x": "x", "y": "y", "b": "xy"}[choice[0]]:
            game.v[name] += 1 + 2 * game.bug

    engines = twins({"x": 0, "y": 0}, rules, "x1 x2 x3 y1 y2 y3 both")
    report = diffed(tmp_path, engines, paths=60, max_steps=2, self_checks=0)
    assert sorted(finding.field for finding in report.findings) == ["vars.x", "vars.y"]


def test_a_failures_identity_reads_no_message():
    crash = Finding(engine="b", kind="crash", message="one wording", exception="KeyError")
    assert crash.key() == crash.but(message="another").key()
    assert not crash.key().covers(crash.but(exception="ValueError").key())


def marked_twins():
    def rules(game, choice):
        if choice == "c":
            game.v["gold"] += mark("loot", 5 + game.bug * (game.v["gold"] > 0))

    return twins({"gold": 0}, rules)


def test_a_golden_files_failure_is_shrunk_and_marked_beside_an_engine_that_passes(tmp_path):
    golden, (good, bad) = tmp_path / "g.golden.jsonl", marked_twins()
    assert twinstep.golden_record(
        program_in(tmp_path), golden, paths=4, max_steps=20, engines=[good]
    ).ok
    [alone] = twinstep.check(golden=golden, engines=[bad]).findings
    [finding] = twinstep.check(golden=golden, engines=[bad, good]).findings
    assert (len(alone.choices) > 2, alone.mark) == (True, None)
    assert (finding.engine, finding.choices, finding.case) == ("e1", ["c", "c"], alone.case)
    assert (finding.mark.expected.value, finding.mark.actual.value) == (5, 6)
    assert finding.reproduce == alone.reproduce


def test_a_self_checks_failure_gets_its_mark(tmp_path):
    class Forgetful:
        def load(self, program):
            pass

        def reset(self, seed):
            self.rng, self.gold = 1, 0

        def choose(self, choice):
            self.rng = mark("rand", self.rng * 5 % 7)
            self.gold += self.rng

        def observe(self):
            return {"vars": {"gold": self.gold}, "offered": ["dig"]}

        def save(self):
            return str(self.gold)

        def restore(self, saved):
            self.gold = int(saved)

    engines = [memory_game("game", Forgetful)]
    [finding] = twinstep.selfcheck(
        program_in(tmp_path), engines=engines, paths=2, max_steps=6
    ).findings
    assert (finding.condition.steps, finding.mark.step) == ((1, 1), 2)
    assert (finding.mark.expected.value, finding.mark.actual.value) == (4, 5)


GAME = """
from twinstep_kit import serve_game
class Game:
    def load(self, program): pass
    def reset(self, seed): self.n = 0
    def choose(self, choice): self.n += STEP
    def observe(self): return {"vars": {"n": self.n}, "offered": ["a", "b"]}
serve_game(Game(), name="game", family="game/1")
"""


def test_a_command_prints_the_first_difference_and_then_how_shrinking_goes(tmp_path, monkeypatch):
    monkeypatch.setattr("twinstep.progress.FIRST_LINE_SECONDS", 0)
    engines = [f"--engine={python_engine(tmp_path, f'e{n}', f'STEP = {n}{GAME}')}" for n in (1, 2)]
    done = command(
        "diff", program_in(tmp_path), *engines, "--paths=3", "--max-steps=4", "--explore=0"
    )
    found, shrinking = done.err.splitlines()
    assert found.startswith("found: e2 differs from e1")
    assert found.endswith("step 1, vars.n): expected 1, got 2")
    assert shrinking.endswith("the shortest run so far has 1 step")
