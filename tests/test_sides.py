"""Many sources that differ: who is blamed, in how many findings, and on which groups of fields."""

import json
import math

import pytest

import twinstep
from in_memory import loaded, memory_engine
from twin_games import diffed, twins
from twinstep.comparison.comparator import Comparator
from twinstep.comparison.equality import NumbersByValue
from twinstep.comparison.tolerances import EXACT
from twinstep.model import EVERY_STEP, Finding, Result, Run, RunOutcome, Step
from twinstep.running import long_runs
from twinstep.state import flatten
from twinstep_kit.functions import function_handlers

QUICK = {"self_checks": 0, "shrink": 0}


def compared(recorded=False, tolerances=EXACT, **plays):
    """Each play is a list of states, or of values for `x`. None stands for a crash."""

    def answer(name, states):
        if states is None:
            return Finding(engine=name, kind="crash", message="died")
        steps = [Step(vars=flatten(s if isinstance(s, dict) else {"x": s})) for s in states]
        return Result(steps, ["go"] * (len(steps) - 1))

    answers = {name: answer(name, states) for name, states in plays.items()}
    return Comparator(tolerances).compare(RunOutcome(Run(), EVERY_STEP, answers), recorded)


def blame(findings):
    return [("".join(each.blamed), each.reference, each.step) for each in findings]


@pytest.mark.parametrize(
    ("plays", "due"),
    [
        ("01 01 01 02 02 02 02", [("abc", "d", 1)]),
        ("01 02 01 02", [("bd", "a", 1)]),
        ("01 02 02 03 03", [("a", "b", 1), ("de", "b", 1)]),
        ("000 010 001", [("b", "a", 1), ("c", "a", 2)]),
        ("010 000 001 000", [("a", "b", 1), ("c", "b", 2)]),
        # A source's own, earlier bug does not turn the vote on a later split.
        ("001 001 012 002 002", [("ab", "d", 2), ("c", "a", 1)]),
        ("011 002 001 002", [("a", "b", 1), ("bd", "c", 2)]),
    ],
)
def test_each_losing_side_is_one_finding(plays, due):
    assert blame(compared(**dict(zip("abcdefg", plays.split(), strict=False)))) == due


def test_a_finding_gives_the_sides_and_a_recording_is_never_outvoted():
    [finding] = compared(a="01", b="02", c="02")
    assert (finding.engine, finding.agreement) == ("a", [["b", "c"], ["a"]])
    [finding] = compared(recorded=True, a="01", b="02", c="02")
    assert (finding.engine, finding.agreement) == ("b", [["a"], ["b", "c"]])
    assert compared(a="01", b="02")[0].agreement is None


@pytest.mark.parametrize(
    ("values", "due", "passed"),
    [([1, 1, 2, 2, 2], ["ab"], 2), ([1, 2, 1, 2], ["bd"], 1), ([1, 2, 3], ["b", "c"], 0)],
)
def test_logs_vote_as_engines_do(tmp_path, monkeypatch, values, due, passed):
    monkeypatch.chdir(tmp_path)
    for name, x in zip("abcde", values, strict=False):
        (tmp_path / name).write_text(f'{{"step":0,"x":0}}\n{{"step":1,"x":{x}}}\n')
    report = twinstep.compare([*"abcde"[: len(values)]])
    assert ["".join(finding.blamed) for finding in report.findings] == due
    assert (report.counts.failed, report.counts.passed) == (len("".join(due)), passed)


@pytest.mark.parametrize("shrink", [0, 1000])
def test_an_engine_that_fails_only_beside_another_is_still_blamed(tmp_path, shrink):
    def rules(game, choice):
        slips = {None: False, "often": choice == "a", "late": choice == "a" and game.tick > 1}
        game.v["x"] += slips[game.bug]

    engines = twins({"x": 0}, rules, "a b", bugs=(None, None, None, "often", "late"))
    report = diffed(tmp_path, engines, self_checks=0, shrink=shrink)
    assert {name for finding in report.findings for name in finding.blamed} == {"e3", "e4"}


def test_a_mismatch_has_every_group_that_differs_at_its_step():
    def play(v, hp, later):
        start = {"bodies": [{"v": 0}] * 3, "hp": 0, "later": 0, "mobs": {"boss": 0}}
        state = {**start, "bodies": [{"v": v}] * 3, "hp": hp, "mobs": {"boss": v, "imp": v}}
        return [start, state, {**state, "later": later}]

    [finding] = compared(a=play(1, 1, 1), b=play(2, 2, 2))
    groups = {each.group for each in finding.differences}
    assert groups == {"vars.bodies[*].v", "vars.hp", "vars.mobs.boss", "vars.mobs.*"}
    assert (finding.differences[0].group, finding.differences[0].count) == (finding.group, 3)


def test_a_crash_hides_no_mismatch_even_if_it_is_the_reference_that_crashes():
    assert blame(compared(a=None, b="01", c="02")) == [("a", None, None), ("c", "b", 1)]


def crashing_and_slipping(order, crash, slip, slips_in=lambda game: True):
    def rules(game, choice):
        game.v["x"] += 1 + (game.bug == "slips" and game.tick == slip and slips_in(game))
        if game.bug == "dies" and game.tick == crash:
            raise SystemExit(3)

    return twins({"x": 0}, rules, bugs=order)


@pytest.mark.parametrize("order", [("dies", None, "slips"), (None, "dies", "slips")])
@pytest.mark.parametrize(("crash", "slip"), [(5, 7), (5, 500), (300, 590)])
def test_a_crash_hides_no_mismatch_in_a_long_run(monkeypatch, order, crash, slip):
    monkeypatch.setattr(long_runs, "WINDOW_BYTES", 400)
    with loaded(crashing_and_slipping(order, crash, slip)) as runner:
        failures = runner.play_one(Run(picks=[0] * 600)).failures
    found = [(f.finding.engine, f.finding.kind, f.finding.step) for f in failures]
    assert found == [(f"e{order.index('dies')}", "crash", crash), ("e2", "mismatch", slip)]
    assert [len(f.finding.choices) for f in failures] == [crash, slip]


def test_the_others_play_on_once_an_engine_has_crashed_too_often(tmp_path):
    def rare(game):
        return game.rand(40) == 0

    engines = crashing_and_slipping((None, "dies", "slips"), 1, 2, rare)
    early = diffed(tmp_path, engines, paths=5, max_steps=3, **QUICK)
    assert [finding.engine for finding in early.findings] == ["e1"]
    report = diffed(tmp_path, engines, paths=200, max_steps=3, **QUICK)
    assert [(f.engine, f.kind) for f in report.findings] == [("e1", "crash"), ("e2", "mismatch")]


def test_one_is_not_one_point_zero_in_games_alone():
    assert compared(a=[1], b=[1.0])[0].field == "vars.x"
    by_value = EXACT.with_equality(NumbersByValue())
    assert not compared(tolerances=by_value, a=[1, 2**70], b=[1.0, 2.0**70])
    for ours, theirs in ((0, -0.0), (2**53 + 1, 2.0**53), (1, True), (1, "1")):
        assert compared(tolerances=by_value, a=[ours], b=[theirs])


def functions(tmp_path, *results):
    file = tmp_path / "f.json"
    file.write_text(json.dumps({"twinstep_functions": 1, "functions": {"f": {"args": []}}}))
    engines = [
        memory_engine(f"e{n}", lambda r=r: function_handlers({"f": lambda: r}, name="e"))
        for n, r in enumerate(results)
    ]
    return file, engines


@pytest.mark.parametrize(
    ("ours", "theirs", "status"),
    [
        (2**52, 2**52 + 1, 1),
        (2**60, 2**60 + 256, 1),
        (2**60 + 1, 2.0**60, 1),
        (2.0**52, 2.0**52 + 1, 0),
        (1, math.nextafter(1, 2), 0),
    ],
)
def test_ulps_excuse_floats_and_never_integers(tmp_path, ours, theirs, status):
    file, engines = functions(tmp_path, ours, theirs)
    report = twinstep.diff(file, engines=engines, paths=1, ulps={"result": 1}, **QUICK)
    assert report.status == status


@pytest.mark.parametrize("digests", [False, True])
def test_a_golden_file_of_functions_holds_one_form_of_a_whole_number(tmp_path, digests):
    file, (floats, integers) = functions(tmp_path, [2.0], [2])
    for engine in (floats, integers):
        out = tmp_path / f"{engine.name}.golden.jsonl"
        report = twinstep.golden_record(file, engines=[engine], out=out, paths=2, digests=digests)
        assert (report.status, report.errors) == (0, [])
        assert twinstep.check(golden=[out], engines=[floats, integers]).ok
        assert twinstep.golden_update(out, engines=[floats, integers]).ok
    assert (tmp_path / "e0.golden.jsonl").read_text() == out.read_text()


def test_every_engine_on_the_blamed_side_fails_the_function(tmp_path):
    file, engines = functions(tmp_path, 1, 1, 2, 2, 2)
    report = twinstep.diff(file, engines=engines, paths=1, **QUICK)
    assert [finding.blamed for finding in report.findings] == [["e0", "e1"]]
    assert [case.engine for case in report.cases if case.outcome == "failed"] == ["e0", "e1"]
