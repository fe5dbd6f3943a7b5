"""What differs between players' machines: cores, memory, dates, listings and the team's own."""

import json
import os
import platform
import shlex

import pytest

import desyncs
import twinstep
from desyncs import engine
from support import python_engine
from support import twinstep as command
from twinstep.engines.spec import node

GAME = """
import ctypes, datetime, glob, os, sys, time
from twinstep_kit import serve_game

def fresh_byte():
    malloc = ctypes.CDLL(None).malloc
    malloc.restype = ctypes.POINTER(ctypes.c_ubyte)
    return malloc(2**26)[2**25]

class Game:
    def load(self, program): pass
    def reset(self, seed): self.seen = ""
    def choose(self, choice): self.seen = str(VALUE)
    def observe(self):
        return {"vars": {"seen": self.seen}, "offered": ["look"], "ending": self.seen and "end"}
serve_game(Game(), name="game", family="test/1")
"""
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
TRAITS = [
    pytest.param(
        "cores",
        "len(os.sched_getaffinity(0))",
        marks=pytest.mark.skipif(CORES < 2, reason="needs Linux and two cores"),
    ),
    pytest.param(
        "memory",
        "fresh_byte()",
        marks=pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc"),
    ),
    ("date", "datetime.datetime.now().year"),
    ("listing", "glob.glob(os.path.dirname(__file__) + '/*.level')"),
]


@pytest.fixture
def program(tmp_path):
    for name in ("a.level", "b.level"):
        (tmp_path / name).write_text("")
    return tmp_path / "a.level"


def real_game(program, value):
    return python_engine(program.parent, "game", GAME.replace("VALUE", value))


def under(program, game, **condition):
    return twinstep.replay(program, ["look"], engines=[game], condition=condition)


@pytest.mark.processes
@pytest.mark.parametrize(("trait", "value"), TRAITS)
def test_each_trait_reaches_the_process(program, trait, value):
    report = under(program, real_game(program, value), name="machine", machine=[trait])
    assert [finding.field for finding in report.findings] == ["vars.seen"]


@pytest.mark.processes
def test_the_date_moves_in_node_too(program):
    assert command("kit", "kit", "--language=javascript", cwd=program.parent).status == 0
    (script := program.with_name("game.mjs")).write_text("""
import { serveGame } from "./kit/index.js";
const same = new Date(0) instanceof Date && new Date(0).getTime() === 0;
const observe = () => ({ vars: { year: same && new Date().getFullYear() }, offered: ["look"] });
serveGame({ load() {}, reset() {}, choose() {}, observe }, { name: "game", family: "test/1" });
""")
    game = f"game={shlex.join([node(), str(script)])}"
    [finding] = under(program, game, name="machine", machine=["date"]).findings
    assert finding.actual - finding.expected in (1, 2)
    refused = under(program, game, name="machine", machine=["listing"])
    assert (refused.status, "folders listed backwards" in refused.errors[0]) == (2, True)


@pytest.mark.processes
def test_a_sound_game_that_reads_the_clock_and_sorts_its_files_passes(program):
    value = (
        "[sorted(glob.glob(os.path.dirname(__file__) + '/*.level')), time.gmtime(0).tm_year,"
        " abs(datetime.datetime.now().timestamp() - time.time()) < 60,"
        " time.strftime('%Y') == str(datetime.date.today().year)]"
    )
    report = twinstep.selfcheck(program, engines=[real_game(program, value)], paths=1)
    assert report.ok
    assert "a later date, folders listed backwards" in report.notes[0]
    assert "--vary NAME=VALUE" in report.notes[-1]


class OneCore(desyncs.Game):
    def on(self, choice):
        self.score += (choice == "act") * (1 + ("PYTHON_CPU_COUNT" in self.process.environment))


@pytest.mark.skipif(CORES < 2, reason="needs Linux and two cores")
def test_a_finding_names_the_one_trait_that_matters(program):
    [finding] = twinstep.selfcheck(
        program, engines=[engine(OneCore)], paths=2, max_steps=6
    ).findings
    assert (finding.condition.machine, finding.choices) == (("cores",), ["act"])
    assert finding.message.endswith("with one core")


def test_a_hash_seed_that_ci_has_fixed_is_varied_but_not_the_engines_own(program, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "0")
    game, small = engine(desyncs.reading("PYTHONHASHSEED", "random")), {"paths": 2, "max_steps": 6}
    [finding] = twinstep.selfcheck(program, engines=[game], **small).findings
    assert finding.condition.name == "fresh-process"
    game.environment["PYTHONHASHSEED"] = "0"
    report = twinstep.selfcheck(program, engines=[game], **small)
    assert (report.ok, "the hash seed" in report.notes[-1]) == (True, True)


def test_observing_a_step_twice_must_change_nothing(program):
    class Interpolating(desyncs.Game):
        def reset(self, seed):
            super().reset(seed)
            self.drawn = None

        def observe(self):
            self.score += self.drawn == self.tick
            self.drawn = self.tick
            return super().observe()

    report = twinstep.selfcheck(program, engines=[engine(Interpolating)], paths=2, max_steps=6)
    [finding] = report.findings
    assert (finding.condition.name, finding.choices) == ("observed-twice", [])


def test_a_variable_is_set_only_where_the_user_names_it(program, monkeypatch):
    game, small = engine(desyncs.reading("SEAT", "1")), {"paths": 2, "max_steps": 6}
    monkeypatch.setattr("twinstep.job_support.context.resolve_engines", lambda *_: [game])
    bugs = program.with_name("bugs.json")
    words = ["selfcheck", program, "--paths=2", "--max-steps=6", "--vary=SEAT=1"]
    done = command(*words, "--save-regression", bugs, report=True)
    [finding] = done.report["findings"]
    assert finding["condition"] == {"name": "variables", "variables": ["SEAT=1"]}
    assert "--vary=SEAT=1" in shlex.split(finding["reproduce"])
    assert json.loads(bugs.read_text())["twinstep_regressions"] == 3
    assert twinstep.check(regression=bugs, vary=["SEAT=1"]).status == 1
    unnamed = twinstep.check(regression=bugs)
    assert (unnamed.status, "--vary SEAT=1" in unnamed.errors[0]) == (2, True)
    assert twinstep.replay(program, condition={"name": "same-load", "variables": ["SEAT=1"]}).errors
    assert "NAME=VALUE" in twinstep.selfcheck(program, vary=["SEAT"], **small).errors[0]
    assert "has none" in twinstep.check(golden=bugs, vary=["SEAT=1"]).errors[0]
    monkeypatch.setenv("SEAT", "1")
    assert "usual" in twinstep.selfcheck(program, vary=["SEAT=1"], **small).errors[0]


def test_a_sound_that_plays_once_across_a_rollback_is_not_sent_to_the_save(program):
    class Speaker(desyncs.Saving):
        def reset(self, seed):
            super().reset(seed)
            self.heard, self.sounds = set(), []

        def on(self, choice):
            super().on(choice)
            self.sounds = [choice] if (self.tick, choice) not in self.heard else []
            self.heard.add((self.tick, choice))

        def observe(self):
            return {**super().observe(), "output": self.sounds}

        def save(self):
            return json.dumps([self.tick, self.score, self.sounds])

        def restore(self, saved):
            self.tick, self.score, self.sounds = json.loads(saved)

    settings = {"engines": [engine(Speaker)], "paths": 2, "max_steps": 6}
    [finding] = twinstep.selfcheck(program, **settings).findings
    assert ("--ignore output" in finding.fix, "save" in finding.fix) == (True, False)
    assert twinstep.selfcheck(program, ignore=["output"], **settings).ok


def test_every_job_with_self_checks_varies_the_users_variables(program):
    engines = [engine(desyncs.reading("SEAT", "1"), name=name) for name in "ab"]
    options = {"engines": engines, "vary": ["SEAT=1"]}
    for report in (
        twinstep.diff(program, paths=2, max_steps=6, explore=0, shrink=0, **options),
        twinstep.replay(program, ["act"], **options),
    ):
        assert {finding.condition.name for finding in report.findings} == {"variables"}
