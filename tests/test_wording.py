"""A finding says nothing false, and is short unless `--verbose` is given."""

import math
import re

import pytest

import desyncs
import twinstep
from in_memory import memory_game
from log_files import compare
from twin_games import diffed, program_in, twins
from twinstep import Finding, Report, Step
from twinstep.comparison.checksums import unsound
from twinstep.comparison.tolerances import EXACT
from twinstep.model.conditions import SameChecksum
from twinstep.model.divergence import Mark, MarkDifference, Place
from twinstep.model.report import Counts, Judged
from twinstep.reports.html.timeline import picture_of
from twinstep.reports.terminal import print_report
from twinstep.reports.wording import body, describe
from twinstep.state import flatten, spell
from twinstep_kit import mark

FINDING = Finding(engine="b", reference="a", kind="mismatch", message="m", field="vars.x", step=1)


@pytest.fixture
def between_logs(tmp_path, monkeypatch):
    """Give the finding between two logs, whose states are `state(step, is_the_second)`."""
    monkeypatch.chdir(tmp_path)

    def finding(state, **options):
        logs = ([{"step": n, **state(n, bad)} for n in range(200)] for bad in (0, 1))
        return compare(*logs, **options).findings[0]

    return finding


def printed(report, capsys, verbose=False):
    capsys.readouterr()
    print_report(report, verbose)
    return capsys.readouterr().out.splitlines()


def test_a_lasting_difference_leads_however_many_heal_before_it(between_logs):
    def state(step, bad):
        blips = {f"fx{n}": int(bad and step == 10 + n) for n in range(30)}
        return {**blips, "hp": 9 - (bad and step > 150)}

    lines = body(between_logs(state), verbose=False)
    assert lines[1].endswith("one at step 151 does not: vars.hp expected 9, got 8")
    follows = lines[lines.index("what follows, to step 199:") + 1 :]
    assert follows[0].startswith("  vars.hp parts at step 151")
    assert follows[3] == "  and 28 more groups"


def test_logs_show_the_lines_of_the_difference_that_lasts(between_logs, monkeypatch):
    """It lies far along its line, and behind more steps than a difference is followed for."""
    monkeypatch.setattr("twinstep.logs.comparator.FOLLOWING_WORK", 3_000)

    def state(step, bad):
        hp = [9] * 39 + [9 - 5 * (bad and step >= 190)]
        return {"clock": step + bad, "shake": int(bad and step == 3), "hp": hp}

    finding = between_logs(state, ignore=["clock"])
    lines = finding.detail.splitlines()
    assert lines[:2] == ["where vars.hp[39] parts, at step 190:", "in a, line 191:"]
    assert lines[-1].startswith("  > 191 | …") and lines[-1].endswith("9, 4]}")
    assert "--ignore=vars.shake" in finding.advice


@pytest.mark.parametrize(
    "options", [{"within": {"x": 1}, "ignore": ["clock"]}, {"ignore": ["x", "clock"]}]
)
def test_advice_for_logs_names_a_tolerated_difference_but_no_clock(between_logs, options):
    def state(step, bad):
        return {"clock": bad, "x": 0.5 * (bad and step > 9), "hp": 5 * (bad and step > 50)}

    assert "an earlier difference, in vars.x, which" in between_logs(state, **options).advice


def test_two_blips_are_no_lag_and_no_stretch(between_logs):
    finding = between_logs(lambda step, bad: {"shake": int(bad and step in (10, 150))})
    assert finding.pattern is None
    assert "differs in 2 separate stretches" in describe(finding)
    assert "the first difference heals" not in describe(finding)


@pytest.mark.parametrize("unbounded", [math.inf, math.nan, None])
def test_no_distance_is_given_to_what_is_not_finite(between_logs, unbounded):
    finding = between_logs(lambda step, bad: {"x": unbounded if bad and step > 50 else 1.5 + bad})
    assert "does not heal" in describe(finding) and "apart" not in describe(finding)


@pytest.mark.parametrize("marks", [False, True])
def test_advice_names_a_tolerated_difference(tmp_path, marks):
    def rules(game, choice):
        if marks:
            mark("tick", game.tick)
        game.v["drift"] = int(game.bug)
        game.v["hp"] -= 5 * (game.bug and game.tick == 5)

    engines = twins({"drift": 0, "hp": 50}, rules)
    [finding] = diffed(tmp_path, engines, 2, ignore=["drift"]).findings
    assert "an earlier difference, in vars.drift" in finding.advice


def test_values_are_shown_as_code_has_them():
    lines = body(FINDING.but(expected=spell(True), actual=spell(0.5)))
    assert lines[2:] == ["  expected true", "  got      0.5"]


def test_a_marks_value_is_cut_around_its_difference():
    marks = (Mark("m", flatten({"m": {"args": [0.25] * 99, "result": r}}), []) for r in (1.5, 2.5))
    one, other = body(FINDING.but(mark=MarkDifference(1, 0, *marks)))[-2:]
    assert one.endswith('0.25], "result": 1.5}') and other.endswith('0.25], "result": 2.5}')
    assert len(one) < 120


def test_engines_that_fail_alike_share_a_finding(capsys):
    findings = [
        FINDING.but(engine=name, expected=1, actual=n)
        for name, n in zip("bcd", (2, 2, 3), strict=True)
    ]
    lines = printed(Report(job="check", findings=findings), capsys)
    assert [line for line in lines if line.endswith("mismatch")] == [
        "FAIL  b, c  mismatch",
        "FAIL  d  mismatch",
    ]


def test_programs_that_fail_alike_share_a_finding(capsys):
    findings = [FINDING.but(program=name) for name in ("one", "two", "three")]
    programs = [Judged(each.program, Counts(failed=1)) for each in findings]
    lines = printed(Report(job="diff", findings=findings, programs=programs), capsys)
    assert [line for line in lines if line.endswith("mismatch")] == ["FAIL  b  one  mismatch"]
    assert "      the same field differs in: two, three" in lines


def test_engines_that_give_one_wrong_answer_are_all_in_the_headline(capsys):
    finding = FINDING.but(agreement=[["a", "d", "e"], ["b", "c"]])
    lines = printed(Report(job="diff", findings=[finding]), capsys)
    assert lines[0] == "FAIL  b, c  mismatch"
    assert "      a, d and e agree; b and c agree" in lines


def test_calls_with_one_pattern_share_a_finding_and_their_counts_add_up(capsys):
    findings = [
        FINDING.but(function="f", call=f"f({n})", pattern=pattern, occurrences=n)
        for n, pattern in enumerate(["rounding", "type", "rounding", "rounding", *[None] * 5], 2)
    ]
    text = "\n".join(printed(Report(job="diff", findings=findings), capsys))
    assert re.findall(r"(\d+) calls failed", text) == ["2", "3", "6", "7", "8", "9"]
    assert "2 more like it, for 9 calls: f(4), f(5)" in text
    assert "1 more like it, for 10 calls: f(10)" in text


def test_what_a_checksum_misses_is_one_finding(capsys):
    missed = FINDING.but(kind="checksum", rule="checksum.covers-state")
    report = Report(job="diff", findings=[missed.but(field=f"vars.{name}") for name in "xyz"])
    short, whole = ("\n".join(printed(report, capsys, verbose)) for verbose in (False, True))
    assert (short.count("FAIL  b"), whole.count("FAIL  b")) == (1, 3)
    assert "2 more like it: vars.y, vars.z" in short


def test_a_checksums_finding_shows_values_as_code_has_them():
    one, other = (Step(vars=flatten({"checksum": 7, "open": each})) for each in (False, True))
    finding = unsound(SameChecksum(), "b", one, other, EXACT)
    assert "vars.open is false in this state, and true in the other" in finding.detail


def test_a_traceback_is_printed_once():
    crash = FINDING.but(kind="crash", stderr="Traceback:\n  game.py:3\nKeyError: 1\n" * 3)
    assert describe(crash).count("KeyError") == 1


def test_only_the_likeliest_place_has_its_values():
    places = [Place("g.py", line, "", f"x{line}", "1", {}, 1, line, []) for line in (3, 5, 8)]
    finding = FINDING.but(places={"b": places})
    short = ["  b: g.py:3", "    x3 gives 1", "    or g.py:5; or g.py:8"]
    assert body(finding, verbose=False)[-3:] == short
    assert body(finding)[-2:] == ["  b: g.py:8", "    x8 gives 1"]


class Mines:
    """Its restore keeps the mines that were laid after the save."""

    def load(self, program):
        pass

    def reset(self, seed):
        self.mines = {}

    def choose(self, choice):
        self.mines[choice] = 7

    def observe(self):
        return {"vars": {"mines": self.mines}, "offered": ["lay"]}

    def save(self):
        return " ".join(self.mines)

    def restore(self, saved):
        self.mines |= dict.fromkeys(saved.split(), 7)


def self_checked(folder, game):
    engines = [memory_game("game", game)]
    return twinstep.selfcheck(program_in(folder), engines=engines, paths=2, max_steps=6)


def test_a_rollback_finding_fits_in_20_lines(tmp_path, capsys):
    report = self_checked(tmp_path, Mines)
    lines = printed(report, capsys)
    short, whole = "\n".join(lines), "\n".join(printed(report, capsys, verbose=True))
    assert len(lines) <= 20
    assert 'expected {}\n        got      {"lay": 7}' in short
    assert short.index("wrong inputs") < short.index("expected {}") < short.index("fix:")
    assert "also at this step" not in short
    for detail in ("the rule:", "plays the same"):
        assert detail in whole and detail not in short


def test_a_pass_says_what_it_did_not_vary_and_ends_with_what_it_covered(tmp_path, capsys):
    lines = printed(self_checked(tmp_path, desyncs.Saving), capsys)
    assert len(lines) <= 7
    assert any(line.startswith("not varied for game:") for line in lines)
    assert re.fullmatch(r"PASS .*: compared 2 runs.* states.*", lines[-1])


@pytest.mark.parametrize(
    ("blips", "lasting"),
    [
        ({10: "v[2]"}, "v[7]"),  # In one group.
        ({10: "v[7]"}, "v[7]"),  # In one field.
        ({5: "shake", 10: "v[7]"}, "v[7]"),  # Behind another field's blip.
    ],
)
def test_a_blip_in_the_group_that_lasts_is_not_said_to_last(between_logs, blips, lasting):
    def state(step, bad):
        def value(name):
            return bad * (50 * (blips.get(step) == name) + (name == lasting and step >= 60))

        return {"shake": value("shake"), "v": [value(f"v[{n}]") for n in range(8)]}

    finding = between_logs(state)
    assert body(finding)[1].endswith("one at step 60 does not: vars.v[7] expected 0, got 1")
    assert "does not heal from step 60 on" in describe(finding)
    assert finding.detail.startswith("where vars.v[7] parts, at step 60:\nin a, line 61:")
    assert ("--ignore" in (finding.advice or "")) == ("shake" in blips.values())
    bars = picture_of(finding.aftermath).rows[0].bars
    assert bars[0].style == "heals" and bars[0].height < bars[1].height


def test_a_field_that_flickers_to_the_end_keeps_its_first_difference_in_the_lead(between_logs):
    finding = between_logs(lambda step, bad: {"x": bad * (step % 4 > 1)})
    assert body(finding)[1] == "step 2, field vars.x:"
    assert "differs in 50 separate stretches" in describe(finding)


@pytest.mark.parametrize(
    ("got", "bound"), [(1004, "1,003"), (2.234, "1.24"), (1.001, "0.001"), (1.1, "0.1")]
)
def test_a_bound_on_a_distance_is_never_rounded_down(between_logs, got, bound):
    finding = between_logs(lambda step, bad: {"x": got if bad else 1})
    assert f"is at most {bound} apart" in describe(finding)


def test_a_shared_finding_hides_no_difference_that_lasts(between_logs, capsys):
    def state(lasts):
        return lambda step, bad: {"shake": bad * (step == 5), "hp": bad * (lasts and step > 50)}

    blip, lasting = (between_logs(state(lasts)).but(program="p") for lasts in (False, True))
    programs = [Judged(name, Counts(failed=1)) for name in "pq"]
    for other in (lasting.but(engine="c"), lasting.but(program="q")):
        report = Report(job="diff", findings=[blip, other], programs=programs)
        assert any("one at step 51 does not" in line for line in printed(report, capsys))
    assert "what follows in b, to" in describe(blip.but(agreement=[["a", "d"], ["b", "c"]]))


def test_a_traceback_starts_at_the_users_code_unless_only_the_kit_is_in_it():
    def log(*files):
        frames = "".join(f'  File "{file}", line 1, in f\n    f()\n    ^^^\n' for file in files)
        return f"Traceback (most recent call last):\n{frames}KeyError: 1"

    def shown(stderr, verbose=False):
        lines = body(FINDING.but(kind="crash", stderr=stderr), verbose)
        return "\n".join(line[2:] for line in lines if line.startswith("| "))

    kit = ["/lib/twinstep_kit/serve.py", "/lib/twinstep_kit/driver.py"]
    assert shown(log(*kit, "game.py", kit[0])) == log("game.py", kit[0])
    assert shown(log(*kit, "game.py"), verbose=True) == log(*kit, "game.py")
    assert shown(log(*kit)) == log(*kit)


def test_programs_that_crash_with_one_traceback_share_a_finding(capsys):
    lines_at = {"p": 3, "q": 3, "r": 9}
    findings = [
        FINDING.but(kind="crash", program=name, stderr=f"game.py:{line}\nKeyError")
        for name, line in lines_at.items()
    ]
    programs = [Judged(name, Counts(failed=1)) for name in lines_at]
    lines = printed(Report(job="diff", findings=findings, programs=programs), capsys)
    assert [line for line in lines if line.startswith("FAIL  b")] == [
        "FAIL  b  p  crash",
        "FAIL  b  r  crash",
    ]
    assert "      the same crash shows in: q" in lines
