"""One bug is one finding, no bug hides another, and a finding tells what follows."""

import json
import math
from fractions import Fraction

import pytest

import twinstep
from twin_games import diffed, program_in, twins
from twinstep import Finding, Step
from twinstep.comparison.following import Follower
from twinstep.comparison.groups import Grouping
from twinstep.comparison.tolerances import EXACT
from twinstep.reports.wording import describe
from twinstep.state import FlatState, flatten

pytestmark = pytest.mark.usefixtures("without_threads")

NAMES = ["ann", "bob", "cyd", "dan", "eve", "fay"]
UNIT = {"x": 1, "hp": 2}


@pytest.mark.parametrize(
    ("state", "field", "group"),
    [
        ({"bodies": [UNIT]}, "bodies[0].x", "bodies[*].x"),
        ({"grid": [[1]]}, "grid[0][0]", "grid[*][*]"),
        ({"units": {"17": UNIT}}, "units.17.hp", "units.*.hp"),
        ({"units": {"u1": UNIT, "u2": UNIT}}, "units.u2.hp", "units.u2.hp"),
        ({"units": {"a.1": 1}}, r"units.a\.1", r"units.a\.1"),
        ({"gold": dict.fromkeys(NAMES, 1)}, "gold.eve", "gold.eve"),
        ({"p": {"hit-points": 1, "crc32": 2}}, "p.crc32", "p.crc32"),
        ({"player": UNIT}, "player.hp", "player.hp"),
        ({"ship": {"fuel": 1, "hull": 1, "crew": 1}}, "ship.hull", "ship.hull"),
        ({"box": {"x1": 0, "y1": 0, "x2": 1, "y2": 1}}, "box.x2", "box.x2"),
        ({"player": dict.fromkeys([*NAMES, "hp"], 1)}, "player.hp", "player.hp"),
        ({f"stats.s{n}": 1 for n in range(9)}, "stats.s3", "stats.s3"),
    ],
)
def test_indexes_and_keys_fold_but_members_and_story_variables_do_not(state, field, group):
    assert Grouping().group_of(f"vars.{field}", [FlatState(flatten(state))]) == f"vars.{group}"


def test_keys_that_come_and_go_are_those_of_a_map():
    states = [FlatState(flatten({"bag": bag})) for bag in ({"axe": 1}, {})]
    assert Grouping().group_of("vars.bag.axe", states) == "vars.bag.*"


def test_a_fused_multiply_add_in_twelve_bodies_is_one_finding(tmp_path):
    def rules(game, choice):
        body, push = game.v["bodies"][game.rand(12)], 0.3 if choice == "a" else -0.3
        fused = float(Fraction(body["v"]) * Fraction(0.97) + Fraction(push))
        body["v"] = fused if game.bug else body["v"] * 0.97 + push
        for body in game.v["bodies"]:
            body["x"] += body["v"]

    def start(game):
        return {"bodies": [{"x": float(n), "v": 0.1 * n} for n in range(12)]}

    report = diffed(tmp_path, twins(start, rules, "a b"))
    [finding] = report.findings
    assert (finding.group, finding.pattern) == ("vars.bodies[*].v", "last-bits")
    assert finding.occurrences == report.counts.failed > 10


def test_another_sine_is_last_bits_unless_a_tolerance_allows_it(tmp_path):
    def rules(game, choice):
        sine = math.sin(game.tick + game.rand(9))
        game.v["y"] = math.nextafter(sine, 2) if game.bug and choice == "b" else sine
        game.v["hp"] += game.bug and game.tick == 5

    engines = twins({"y": 0.0, "hp": 0}, rules)
    assert diffed(tmp_path, engines, max_steps=4).findings[0].pattern == "last-bits"
    [finding] = diffed(tmp_path, engines, ulps={"y": 1}).findings
    assert "vars.y" not in describe(finding)


def test_halves_that_round_to_even(tmp_path):
    def rules(game, choice):
        game.v["vitality"] += {"a": 25, "b": 50, "c": 75}[choice]
        power = game.v["vitality"] * 7 / 50
        game.v["power"] = math.floor(power + 0.5) if game.bug else round(power)

    [finding] = diffed(tmp_path, twins({"vitality": 1000, "power": 140}, rules), 40).findings
    assert finding.pattern == "rounding"
    assert "the expected one is always even" in finding.hint
    [course] = finding.aftermath.groups
    assert course.largest == 1


def test_two_draws_in_the_other_order_show_both_fields(tmp_path):
    def rules(game, choice):
        draws = game.rand(64), game.rand(64)
        game.v["x"], game.v["y"] = draws[::-1] if game.bug else draws

    [finding] = diffed(tmp_path, twins({"x": 0, "y": 0}, rules)).findings
    assert finding.pattern == "order"
    assert [group.group for group in finding.differences] == ["vars.x", "vars.y"]
    assert "vars.y expected" in describe(finding)


def test_two_members_of_an_object_are_two_findings(tmp_path):
    def rules(game, choice):
        game.v["player"]["x" if choice == "a" else "hp"] += 1 + 2 * game.bug

    findings = diffed(tmp_path, twins(lambda game: {"player": dict(UNIT)}, rules)).findings
    assert sorted(finding.field for finding in findings) == ["vars.player.hp", "vars.player.x"]


def labelled(label):
    """Hit points are lost at a third `c` in a row, which the first run lacks."""

    def rules(game, choice):
        game.v["row"] = game.v["row"] + 1 if choice == "c" else 0
        game.v["hp"] -= 5 * (game.bug and game.v["row"] == 3)

    return twins(lambda game: {"label": label[game.bug], "hp": 50, "row": 0}, rules)


def test_a_label_does_not_hide_lost_hit_points(tmp_path):
    label, points = diffed(tmp_path, labelled(["Hero", "Held"]), 60, 5).findings
    assert (label.field, label.step, label.choices) == ("vars.label", 0, [])
    assert (points.field, points.choices) == ("vars.hp", ["c", "c", "c"])
    assert "--ignore=vars.label" in points.reproduce


def test_what_parts_only_in_other_runs_is_told(tmp_path):
    [finding] = diffed(tmp_path, labelled([1, 2]), 24, 5).findings
    assert [course.group for course in finding.aftermath.groups] == ["vars.label"]
    assert [course.group for course in finding.aftermath.elsewhere] == ["vars.hp"]
    assert "vars.hp expected 50, got 45" in describe(finding)


def test_replay_and_golden_files_tell_what_follows(tmp_path):
    engines, program = labelled([1, 2]), program_in(tmp_path)
    [finding] = twinstep.replay(program, ["c", "c", "c", "a"], engines=engines).findings
    assert [(c.group, c.first_step, c.heals) for c in finding.aftermath.groups] == [
        ("vars.label", 0, False),
        ("vars.hp", 3, False),
    ]
    golden = tmp_path / "game.golden.jsonl"
    twinstep.golden_record(program, golden, paths=24, max_steps=5, engines=engines[:1])
    [finding] = twinstep.check(golden=[golden], engines=engines[1:]).findings
    assert "vars.hp expected 50, got 45" in describe(finding)


@pytest.mark.parametrize("odd", [0, 1, 2])
def test_the_odd_one_out_is_shown_once(tmp_path, odd):
    def rules(game, choice):
        game.v["n"] += 5 if game.bug and choice == "b" else 1

    report = diffed(tmp_path, twins({"n": 0}, rules, bugs=[n == odd for n in range(3)]))
    [finding] = report.findings
    others = [f"e{n}" for n in range(3) if n != odd]
    assert (finding.engine, finding.reference) == (f"e{odd}", others[0])
    assert (finding.expected, finding.actual, finding.choices) == (1, 5, ["b"])
    assert finding.agreement == [others, [f"e{odd}"]]
    assert finding.occurrences == report.counts.failed


def test_an_odd_first_engine_does_not_hide_a_bug_in_the_third(tmp_path):
    def rules(game, choice):
        game.v["n"] += 5 * (game.bug == "first" and game.tick == 1)
        game.v["m"] += 5 * (game.bug == "third" and game.tick == 3)

    engines = twins({"n": 0, "m": 0}, rules, bugs=["first", None, "third"])
    found = [(f.engine, f.field) for f in diffed(tmp_path, engines, 2).findings]
    assert found == [("e0", "vars.n"), ("e2", "vars.m")]


FINDING = Finding(engine="b", reference="a", kind="mismatch", message="", field="vars.x", step=70)


def test_the_timeline_of_a_long_run_is_small():
    follower, alike = Follower(FINDING, EXACT), Step(vars={"x": 0, "y": 0})
    for number in range(100_000):
        x, y = (number if 70 <= number <= 1100 else 0), 3 * (number >= 99_000)
        follower.add(number, {"a": alike, "b": Step(vars={"x": x, "y": y})})
    aftermath = follower.explained().aftermath
    assert [(c.first_step, c.last_step, c.heals, c.largest) for c in aftermath.groups] == [
        (70, 1100, True, 1100),
        (99_000, 99_999, False, 3),
    ]
    x, y = aftermath.timeline.rows
    assert (aftermath.timeline.steps_per_column, aftermath.cut_short) == (1024, False)
    assert x.largest == [1023, 1100, *[None] * 96]
    assert y.fields == [*[0] * 96, 1, 1]


def test_following_stops_when_its_work_is_spent():
    steps = {"a": Step(vars={"x": 0}), "b": Step(vars={"x": 5})}
    endless = ((number, steps) for number in range(70, 10**12))
    aftermath = Follower(FINDING, EXACT, work=1000).follow(endless).explained().aftermath
    assert aftermath.cut_short
    assert aftermath.timeline.last_step < 300


@pytest.mark.parametrize(
    ("expected", "actual", "shown"),
    [
        ("caf\u00e9", "cafe\u0301", "U+0065 LATIN SMALL LETTER E, U+0301 COMBINING ACUTE ACCENT"),
        ("map", "m\u0430p", "U+0430 CYRILLIC SMALL LETTER A"),
        (["a b"], ["a\u00a0b"], "U+00A0 NO-BREAK SPACE"),
    ],
)
def test_texts_that_look_alike_are_shown_with_their_code_points(expected, actual, shown):
    assert shown in describe(FINDING.but(expected=expected, actual=actual))
    assert "U+" not in describe(FINDING.but(expected="caf\u00e9 open", actual="caf\u00e9 shut"))


def test_logs_get_a_pattern_what_follows_and_the_odd_one_out(tmp_path):
    def log(name, drift, lost):
        rows = (
            {"step": n, "x": n * 0.1 + drift * (50 <= n < 60), "hp": 9 - 5 * (n >= lost)}
            for n in range(400)
        )
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return tmp_path / name

    logs = log("a.jsonl", 1e-15, 200), log("b.jsonl", 0, 999), log("c.jsonl", 0, 300)
    odd, third = twinstep.compare(logs).findings
    assert (odd.engine, odd.step, odd.pattern) == (str(logs[0]), 50, "last-bits")
    assert odd.agreement == [[*map(str, logs[1:])], [str(logs[0])]]
    assert [(c.group, c.first_step, c.heals) for c in odd.aftermath.groups] == [
        ("vars.x", 50, True),
        ("vars.hp", 200, False),
    ]
    assert (third.engine, third.reference, third.step) == (str(logs[2]), str(logs[1]), 300)


def test_engines_that_share_a_wrong_answer_share_its_blame():
    outvoted = FINDING.but(engine="a", reference="b", agreement=[["b", "c"], ["a"]])
    assert (outvoted.blamed, outvoted.turned_round().blamed) == (["a"], ["b", "c"])
