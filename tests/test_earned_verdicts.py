"""What `merge`, `replay` and `golden` refuse, and what a failing engine's messages say."""

import pytest

import twinstep
from in_memory import Counter, Slipping, memory_game
from support import python_engine
from twinstep.engines.client import _read_reply
from twinstep.engines.replies import Reply
from twinstep.engines.transport import TransportError
from twinstep.formats.report import render_json
from twinstep.model import Finding, Report
from twinstep.reports.terminal import print_report
from twinstep.reports.wording import describe

SMALL = {"paths": 4, "max_steps": 4}
RULE = "from twinstep import safety\n@safety\ndef small(step): return step.vars['n'] < {}\n"
GAME = """
import sys
from twinstep_kit import serve_game
class Game:
    def load(self, program): pass
    def reset(self, seed): pass
    def choose(self, choice): pass
    def observe(self):
        if SLIP: print("no such variable", file=sys.stderr)
        return {"vars": {"n": SLIP}, "offered": ["a"]}
serve_game(Game(), name="game", family="test/1")
"""


@pytest.fixture(autouse=True)
def program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "seed").write_text("")


def pair(second=Counter, **options):
    return [memory_game("one", Counter), memory_game("two", second, **options)]


@pytest.mark.parametrize("change", ["nothing", "settings", "rules' code", "engines' commands"])
def test_merge_joins_only_shards_of_one_job(tmp_path, change):
    class Heeding(Counter):
        def choose(self, choice):
            self.n += choice == "a"

    for index in (1, 2):
        (tmp_path / "rules.py").write_text(RULE.format(90 + index * (change == "rules' code")))
        engines = [memory_game(name, Heeding) for name in ("one", "two")]
        for engine in engines:
            vars(engine)["written_command"] = f"game {index * change.startswith('engines')}"
            vars(engine)["command"] = (f"/machine-{index}/{engine.name}",)
        seed, shard = 1 + index * (change == "settings"), twinstep.Shard(index, 2)
        report = twinstep.diff(
            "seed", engines=engines, rules=["rules.py"], seed=seed, shard=shard, explore=0, **SMALL
        )
        (tmp_path / f"{index}.json").write_bytes(render_json(report))
    merged = twinstep.merge(["1.json", "2.json"])
    assert merged.ok if change == "nothing" else f"differ in their {change}" in merged.errors[0]


def test_engines_with_other_buttons_are_refused():
    orders = {"one": ["left", "right"], "two": ["right", "left"]}
    engines = [memory_game(name, Counter, buttons=order) for name, order in orders.items()]
    assert "same buttons" in twinstep.diff("seed", engines=engines).errors[0]


def test_a_refused_last_choice_passes_only_when_it_is_meant():
    assert twinstep.replay("seed", ["a", "tpyo"], engines=pair()).status == 2
    assert twinstep.replay("seed", ["a", "tpyo"], engines=pair(), allow_refusal=True).ok


def test_a_rerun_about_a_refusal_allows_it():
    class Wider(Counter):
        def observe(self):
            return super().observe() | {"offered": ["a", "b", "c"]}

    options = {"engines": pair(Wider), "ignore": ["offered"], "allow_refusal": True}
    [finding] = twinstep.replay("seed", ["c"], **options).findings
    assert "--allow-refusal" in finding.reproduce


def test_golden_files_take_tolerances():
    options = {"engines": pair(Slipping), "within": ["n=1"]}
    assert twinstep.golden_record("seed", "g.golden.jsonl", **options, **SMALL).ok
    assert "up to date" in twinstep.golden_update("g.golden.jsonl", **options).notes[0]


def test_accept_lists_every_changed_field():
    class Bodies(Counter):
        v = 0

        def observe(self):
            bodies = [{"v": self.v * (self.n >= 2)}] * 3
            return {"vars": {"label": self.v, "bodies": bodies, "n": self.n}, "offered": ["a", "b"]}

    class Faster(Bodies):
        v = 7

    twinstep.golden_record("seed", "g.jsonl", engines=[memory_game("e", Bodies)], **SMALL)
    report = twinstep.golden_update("g.jsonl", engines=[memory_game("e", Faster)], accept=True)
    assert report.notes[0].split("\n  ")[2:] == [
        "vars.label in 4 rows, such as row 0, step 0, vars.label: 0 is now 7",
        "vars.bodies[*].v in 4 rows, such as row 0, step 2, vars.bodies[0].v: 0 is now 7",
    ]


def test_a_slow_start_is_no_finding(tmp_path):
    engine = python_engine(tmp_path, "slow", "import time; time.sleep(30)")
    report = twinstep.replay("seed", engines=[engine], timeout=0.2)
    assert report.status == 2
    assert "--timeout" in report.errors[0]


def test_both_ends_of_standard_error_are_shown(tmp_path):
    source = "import sys; sys.exit('the cause\\n' + 'a frame\\n' * 5000 + 'the end')"
    [error] = twinstep.replay("seed", engines=[python_engine(tmp_path, "e", source)]).errors
    shown = describe(Finding(engine="e", kind="crash", message="", stderr=error))
    assert "the cause" in shown
    assert shown.endswith("the end")


def test_standard_error_is_shown_beside_a_mismatch(tmp_path):
    engines = [pair()[0], python_engine(tmp_path, "e", f"SLIP = 1{GAME}")]
    [finding] = twinstep.replay("seed", engines=engines).findings
    assert (finding.kind, finding.stderr) == ("mismatch", "no such variable")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b'{"id":1,"x":NaN}', r"not valid JSON: .*invalid character \(byte 12\)"),
        (b'{"id":1,"error":{"code":"\xe9","message":""}}', r"not UTF-8: .*0xe9 \(byte 25\)"),
        (b"loading...", "debug text"),
    ],
)
def test_an_unreadable_reply_gets_the_reason(line, reason):
    with pytest.raises(TransportError, match=reason):
        _read_reply({"id": 1, "op": "load"}, line, Reply)


def test_a_crash_in_load_shows_no_play_request(tmp_path):
    source = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    assert request["op"] == "hello"
    hello = {"protocol": 1, "name": "e", "family": "story/1", "ops": ["load", "play"]}
    print(json.dumps({"id": request["id"], **hello}), flush=True)
"""
    report = twinstep.check(engines=[python_engine(tmp_path, "e", source)], only=["effects"])
    assert report.findings[0].field == "load"
    assert "request: load" in report.findings[0].detail


def test_only_like_crashes_are_folded(capsys):
    crash = Finding(engine="e", kind="crash", message="exited", rung="effects", case="effects/a")
    logs = ["KeyError, line 3", "KeyError, line 4", "OverflowError"]
    print_report(Report(job="check", findings=[crash.but(stderr=log) for log in logs]))
    shown = capsys.readouterr().out
    assert "OverflowError" in shown
    assert "1 more failed" in shown
