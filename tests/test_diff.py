"""`diff`, `replay` and golden files on a family that the harness knows nothing about."""

import json
import shlex

import pytest

from fakes import STORY_PAIR, fake_engine
from support import FERRY, LIGHTHOUSE, python_engine, twinstep
from twinstep import check, diff, golden_record, golden_update, replay

COUNTER = """
from twinstep_kit import serve_game

def crash(status):
    raise SystemExit(status)

class Game:
    loads = 0
    def load(self, program):
        self.goal = int(program)
        self.loads += 1
    def reset(self, seed):
        self.total, self.luck = 0, seed % 7
    def observe(self):
        values = {"total": self.total, "luck": self.luck, "share": self.total / 10}
        return {
            "vars": self.shown(values),
            "offered": ["one", "--two"],
            "output": [self.said()],
            "ending": "done" if self.total >= self.goal else "",
        }
    def choose(self, choice):
        self.total += 1 if choice == "one" else 2
    def save(self):
        return self.total
    def restore(self, saved):
        self.total = saved
    shown = staticmethod(lambda values: values)
    said = lambda self: "so far"
PATCH
serve_game(Game(), name="counter", family="counter/1")
"""
OFF_AT_SEVEN = "Game.shown = lambda _, v: {**v, 'luck': -1} if v['total'] == 7 else v"
NARROW_FLOATS = """
import struct
Game.shown = lambda _, v: {**v, 'share': struct.unpack('f', struct.pack('f', v['share']))[0]}
"""


@pytest.fixture
def program(tmp_path):
    (tmp_path / "goal.txt").write_text("12")
    return tmp_path / "goal.txt"


@pytest.fixture
def pair(tmp_path):
    def engines(patch="", reference=""):
        return [
            python_engine(tmp_path, name, COUNTER.replace("PATCH", source))
            for name, source in (("first", reference), ("second", patch))
        ]

    return engines


@pytest.mark.processes
def test_the_twins_agree_and_the_pass_says_what_it_covered():
    done = twinstep("diff", LIGHTHOUSE, "--paths", 300, "--explore", 0, report=True)
    assert (done.status, done.report["counts"]["passed"]) == (0, 300)
    assert "compared 300 runs" in done.out
    assert "48 places" in done.out


def test_a_divergence_has_a_command_that_repeats_it(program, pair):
    [finding] = diff(program, engines=pair(OFF_AT_SEVEN), paths=30, explore=0).findings
    assert (finding.engine, finding.field, finding.actual) == ("second", "vars.luck", -1)
    assert (finding.step, finding.expected) == (4, finding.seed % 7)
    words = shlex.split(finding.reproduce)[1:]
    again = twinstep(words[0], "--json", program.with_name("again.json"), *words[1:])
    assert again.status == 1
    [found] = json.loads(program.with_name("again.json").read_text())["findings"]
    assert (found["step"], found["expected"]) == (4, finding.expected)


def test_a_rerun_command_names_its_configuration_once(program, pair):
    config = program.with_name("other.toml")
    engines = (engine.split("=", 1) for engine in pair(OFF_AT_SEVEN))
    config.write_text("".join(f"[engines.{n}]\ncommand = {json.dumps(c)}\n" for n, c in engines))
    [finding] = replay(program, ["one"] * 7, config=config).findings
    words = shlex.split(finding.reproduce)[1:]
    assert (words.count("--config"), twinstep(*words).status) == (1, 1)


def test_final_only_misses_what_is_erased_but_locates_what_is_not(program, pair):
    options = {"paths": 30, "explore": 0, "self_checks": 0, "final_only": True}
    assert diff(program, engines=pair(OFF_AT_SEVEN), **options).ok
    lasting = OFF_AT_SEVEN.replace("== 7", ">= 7")
    [finding] = diff(program, engines=pair(lasting), **options).findings
    assert (finding.step, finding.field) == (4, "vars.luck")


def test_runs_longer_than_the_pilot_saw_are_played_to_their_end(tmp_path, monkeypatch):
    monkeypatch.setattr("twinstep.running.sampling.PILOT_RUNS", 4)
    story = tmp_path / "loop.json"
    choices = [{"id": "again", "goto": "a"}, {"id": "stop", "goto": "end"}]
    nodes = [{"id": "a", "choices": choices}, {"id": "end", "ending": "end"}]
    state = {"vars": [], "flags": [], "items": []}
    story.write_text(
        json.dumps({"meta": {"start": "a"}, "state": state, "characters": [], "dialogue": nodes})
    )
    options = {"engines": STORY_PAIR, "explore": 0, "self_checks": 0, "final_only": True}
    [covered] = diff(story, paths=2_000, **options).covered
    assert covered.endings == {"end": 2_000}


@pytest.mark.parametrize(
    "patch",
    [
        "import itertools\nGame.said = lambda self, n=itertools.count(): str(next(n))",
        "Game.said = lambda self: 'so far' if self.loads % 3 == 2 else 'thus far'",
        "import os\nGame.said = lambda self: str(os.getpid())",
    ],
    ids=["each-time", "each-load", "each-process"],
)
@pytest.mark.parametrize("unsteady", ["first", "second"])
def test_an_engine_that_disagrees_with_itself_is_not_a_divergence(program, pair, patch, unsteady):
    engines = pair(reference=patch) if unsteady == "first" else pair(patch)
    report = diff(program, engines=engines, paths=2, explore=0, self_checks=0, shrink=0)
    assert [(f.engine, f.kind) for f in report.findings] == [(unsteady, "nondeterministic")]
    assert report.counts.failed


def test_an_engine_that_cannot_load_twice_fails(program, pair):
    once = "load = Game.load\n"
    once += "Game.load = lambda s, p: crash(3) if hasattr(s, 'goal') else load(s, p)"
    [finding] = diff(program, engines=pair(once), paths=5, explore=0).findings
    assert (finding.engine, finding.field) == ("second", "load")
    assert "status 3" in finding.message
    assert twinstep(*shlex.split(finding.reproduce)[1:]).status == 1


def test_a_crash_late_in_a_long_run_is_narrowed(program, pair):
    program.write_text("2000")
    late = "Game.said = lambda self: crash(1) if self.total >= 900 else 'so far'"
    options = {"paths": 1, "max_steps": 2000, "explore": 0, "self_checks": 0, "shrink": 2000}
    [finding] = diff(program, engines=pair(late), **options).findings
    assert sum(1 if choice == "one" else 2 for choice in finding.choices) in (900, 901)


def test_one_exception_hides_no_other_and_its_values_do_not_split_it(program, pair):
    throws = """
def said(self):
    if self.total >= 5 and self.luck % 2:
        raise KeyError(f"unit{self.luck}")
    if self.total >= 1 and not self.luck % 2:
        raise ValueError(f"bad luck {self.luck}")
    return "so far"
Game.said = said
"""
    report = diff(program, engines=pair(throws), paths=20, explore=0)
    steps = {("KeyError" in f.message, "ValueError" in f.message): f.step for f in report.findings}
    assert (len(report.findings), steps) == (2, {(True, False): 3, (False, True): 1})


def test_a_save_that_loses_state_fails_even_if_both_engines_lose_it(program, pair):
    lossy = "Game.save = lambda self: self.total & 3"
    report = diff(program, engines=pair(lossy, lossy), paths=5, max_steps=10, explore=0)
    assert {(f.engine, f.rule, f.step) for f in report.findings} == {
        (name, "play.save-restore", 2) for name in ("first", "second")
    }


def test_a_crash_in_a_restore_says_so_and_spares_no_other_engine(program, pair):
    engines = pair("Game.save = lambda self: 0", "Game.restore = lambda self, saved: 1 / 0")
    report = diff(program, engines=engines, paths=5, max_steps=10, explore=0)
    assert [(f.engine, f.kind, f.rule) for f in report.findings] == [
        ("first", "crash", "play.save-restore"),
        ("second", "mismatch", "play.save-restore"),
    ]


def test_a_load_failure_on_one_side_is_a_finding_and_on_both_is_no_pass(program, pair):
    refuses = "Game.load = lambda self, program: 1 / 0"
    [finding] = diff(program, engines=pair(reference=refuses)).findings
    assert (finding.engine, finding.field) == ("first", "load")
    assert "ZeroDivisionError" in finding.message
    both = diff(program, engines=pair(refuses, refuses))
    assert (both.status, both.findings) == (2, [])
    assert "no engine loads it" in both.errors[0]


def test_a_tolerance_is_explicit_and_is_listed_in_every_report(program, pair, tmp_path):
    engines = [f"--engine={engine}" for engine in pair(NARROW_FLOATS)]
    words = ["diff", program, *engines, "--paths=5", "--explore=0"]
    exact = twinstep(*words)
    assert exact.status == 1
    assert "0.10000000149011612" in exact.out
    junit = tmp_path / "junit.xml"
    loose = twinstep(*words, "--float32=share", "--junit", junit, report=True)
    assert loose.status == 0
    for text in (loose.out, junit.read_text(), loose.report["tolerances"][0]):
        assert "share is compared as a 32-bit float" in text


def test_a_difference_in_white_space_is_visible(program, pair):
    engines = [f"--engine={engine}" for engine in pair("Game.said = lambda _: 'so\\xa0far '")]
    assert r'["so\u00a0far "]' in twinstep("replay", program, *engines).out


def test_an_engine_upgrade_is_guarded_and_a_reviewed_change_is_accepted(program, pair):
    old, new = pair(OFF_AT_SEVEN)
    golden = program.with_name("goal.golden.jsonl")
    assert golden_record(program, golden, paths=10, engines=[old]).ok
    recorded = golden.read_bytes()
    assert set(json.loads(recorded.splitlines()[1])) == {
        "i",
        "seed",
        "choices",
        "ending",
        "changes",
    }
    assert check(story=program, golden=golden, engines=[old]).counts.passed == 10
    assert check(story=program, golden=golden, engines=[new]).status == 1
    assert check(story=program, golden=golden, engines=[new], ignore=["luck"]).ok
    assert "--accept" in golden_update(golden, engines=[new]).errors[0]
    assert golden.read_bytes() == recorded
    accepted = golden_update(golden, engines=[new], accept=True)
    assert accepted.ok
    assert "is now -1" in accepted.notes[0]
    assert check(golden=golden, engines=[new]).ok
    assert "choose others with --engine" in check(golden=golden).errors[0]


@pytest.mark.usefixtures("warm_node")
def test_jobs_that_compare_nothing_are_not_passes(program, pair, tmp_path):
    (tmp_path / "empty").mkdir()
    for report, words in (
        (diff(FERRY, engines=["python"]), "two engines"),
        (diff(FERRY, engines=["python", "python"]), "two engines are named"),
        (diff(FERRY, engines=["python", "pyton"]), "no engine is named"),
        (diff(FERRY, engines=["python", pair()[0]]), "different families"),
        (check(golden=[]), "empty"),
        (diff("x" * 300), "too long"),
        (replay(FERRY, ["\udcff"]), "not valid UTF-8"),
        (diff(FERRY, paths=0), "--paths"),
        (diff(FERRY, seed=0), "--seed"),
        (diff(tmp_path / "empty"), "holds no"),
        (
            diff([FERRY, tmp_path / "absent.json"], paths=5, explore=0, engines=STORY_PAIR),
            "absent.json",
        ),
        (replay(FERRY, ["serach", "pay"]), "could not be played"),
    ):
        assert report.status == 2
        assert words in report.errors[0]


def test_replay_shows_the_engines_side_by_side_and_marks_where_they_part():
    engine = fake_engine("port", "no_lower_clamp")
    done = twinstep("replay", FERRY, "jump", "swim", "--engine=python", "--engine", engine)
    assert done.status == 1
    [row] = [line for line in done.out.splitlines() if line.lstrip().startswith("1 ≠")]
    assert row.index("aff.Yan=0") < row.index("aff.Yan=-15")
