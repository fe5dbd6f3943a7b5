"""A pass says what it was worth."""

import json
from functools import partial
from pathlib import Path

import pytest

import twinstep
from in_memory import Observed, memory_game
from twinstep import Shard
from twinstep.families.ink.emptiness import is_empty
from twinstep.formats.report import render_json
from twinstep.reports.wording import remarks

pytestmark = pytest.mark.usefixtures("few_loads", "without_threads")

STORY = Path(__file__).parent.parent / "golden/stories/ferry.json"


@pytest.fixture(autouse=True)
def level(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("level").write_text("")


def engines(observe, **options):
    """Two engines, whose `observe` is given the choices so far, the seed, and 0 or 1."""

    def game(side):
        return Observed(lambda taken, seed: observe("".join(taken), seed, side))

    return [memory_game("ab"[side], partial(game, side), **options) for side in (0, 1)]


def sound(taken, seed, side):
    return {"vars": {"taken": taken}, "offered": ["a", "b"] * (len(taken) < 4)}


def over_at_once(taken, seed, side):
    return {"vars": {"n": 1}, "ending": "done"}


def one_way(taken, seed, side):
    return {"vars": {"taken": taken}, "offered": ["a"] * (len(taken) < 4)}


def endless(taken, seed, side):
    return {"vars": {"taken": taken}, "offered": ["a", "b"]}


def diff(observe, **settings):
    return twinstep.diff("level", engines=engines(observe), **{"paths": 8, **settings})


def rules(findings):
    assert all(finding.fix for finding in findings)
    return [finding.rule for finding in findings]


def merged(observe, count, **settings):
    for index in range(1, count + 1):
        report = diff(observe, shard=Shard(index, count), **settings)
        Path(f"{index}.json").write_bytes(render_json(report))
    return twinstep.merge([f"{index}.json" for index in range(1, count + 1)])


JOBS = {
    "diff": lambda **more: twinstep.diff("level", paths=8, explore=12, max_steps=6, **more),
    "final": lambda **more: twinstep.diff("level", paths=8, final_only=True, max_steps=6, **more),
    "explore": lambda **more: twinstep.explore("level", paths=24, max_steps=6, **more),
    "record": lambda **more: twinstep.golden_record("level", "out", paths=8, max_steps=6, **more),
    "replay": lambda **more: twinstep.replay("level", **more),
}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("options", [{}, {"buttons": ["jump"]}])
def test_an_empty_observe_is_not_a_pass(job, options):
    report = JOBS[job](engines=engines(lambda *_: {}, **options), strict=True)
    assert (report.status, report.counts.passed) == (2, 0)
    assert "nothing was compared" in report.errors[0]
    assert not Path("out").exists()


@pytest.mark.parametrize("pattern", ["*", "n", "vars.*"])
def test_ignoring_all_that_there_is_is_not_a_pass(pattern):
    assert diff(lambda *_: {"vars": {"n": 1}}, ignore=pattern).status == 2


def test_an_empty_ink_story_is_told_from_one_that_does_something():
    def story(*flow, named=None):
        return json.dumps({"root": [[*flow, ["done", {"#n": "g-0"}], None], "done", named]})

    assert is_empty(story())
    assert is_empty(story("end", named={"#f": 1}))
    assert not is_empty(story(named={"knot": ["^Hello", None]}))
    assert not is_empty(story("^Hello", "\n"))
    assert not is_empty(story({"->": "knot"}))
    assert not is_empty(story(named={"global decl": []}))
    assert not is_empty("not JSON")


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    ("observe", "rule"),
    [(over_at_once, "pass.no-choice"), (one_way, "pass.runs-alike")],
)
def test_weak_runs_are_a_warning_that_strict_fails(job, observe, rule):
    expected = [] if job == "replay" else [rule]
    report = JOBS[job](engines=engines(observe))
    assert (report.status, rules(report.warnings)) == (0, expected)
    Path("out").unlink(missing_ok=True)
    strict = JOBS[job](engines=engines(observe), strict=True)
    assert (strict.status, rules(strict.findings), strict.warnings) == (len(expected), expected, [])


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("observe", [sound, endless])
def test_sound_runs_get_no_warning(job, observe):
    assert JOBS[job](engines=engines(observe), strict=True).ok


def test_runs_that_end_at_the_cap_or_differ_by_seed_get_no_warning():
    assert diff(sound, max_steps=4, strict=True).ok
    assert diff(lambda t, seed, _: one_way(t, 0, 0) | {"output": [str(seed)]}, strict=True).ok


def test_runs_that_differ_only_in_an_ignored_field_are_alike():
    def observe(taken, seed, side):
        return one_way(taken, seed, side) | {"vars": {"n": len(taken), "clock": seed}}

    assert rules(diff(observe, ignore="clock").warnings) == ["pass.runs-alike"]


def test_a_game_with_buttons_and_no_ending_gets_no_warning():
    pair = engines(lambda taken, *_: {"vars": {"taken": taken}}, buttons=["jump"])
    assert JOBS["diff"](engines=pair, strict=True).ok


def test_tolerances_list_what_they_matched():
    def observe(taken, seed, side):
        passing = {"spark": 1} if len(taken) == 2 else {}
        variables = {"taken": taken, "ping": side, "timing": [side], **passing}
        return sound(taken, seed, side) | {"vars": variables}

    report = diff(observe, ignore=["*ing", "spark"], within={"speed": 1}, explore=0)
    assert [(each.tolerance, each.fields) for each in report.matched] == [
        ("*ing is ignored", ["vars.ping", "vars.timing"]),
        ("spark is ignored", ["vars.spark"]),
        ("speed may differ by 1.0", []),
    ]
    assert "tolerance: *ing is ignored; it matched vars.ping, vars.timing" in remarks(report)
    assert rules(report.warnings) == ["pass.unused-tolerance"]
    assert diff(observe, ignore=["vars.*ing", "ending"], strict=True, explore=0).ok


def test_golden_files_are_checked_with_the_same_warnings():
    pair = engines(sound)
    assert JOBS["record"](engines=pair).ok
    assert twinstep.check(golden="out", engines=pair, float32="taken", strict=True).ok
    report = twinstep.check(golden="out", engines=pair, float32="tkaen", strict=True)
    assert rules(report.findings) == ["pass.unused-tolerance"]


def test_what_workers_saw_reaches_the_report(monkeypatch):
    monkeypatch.setattr("twinstep.running.sampling.MAX_UNIT_RUNS", 2)
    given = {"paths": 12, "max_steps": 1, "explore": 0, "float32": ["aff", "absent"]}
    # The second shard plays nothing outside its workers.
    report = twinstep.diff(STORY, jobs=2, shard=Shard(2, 2), **given | {"paths": 24})
    assert [each.fields for each in report.matched] == [["vars.aff"], []]
    assert rules(report.warnings) == ["pass.unused-tolerance"]


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("observe", [sound, over_at_once, one_way, endless])
def test_merged_shards_warn_as_one_job_does(observe, strict):
    given = {"paths": 4, "explore": 0, "max_steps": 6, "ignore": "*ing", "ulps": "absent=1"}
    whole, parts = diff(observe, strict=strict, **given), merged(observe, 4, strict=strict, **given)
    assert (parts.findings, parts.warnings) == (whole.findings, whole.warnings)
    assert (parts.status, parts.matched) == (int(strict), whole.matched)
    assert twinstep.merge([f"{index}.json" for index in range(1, 5)], strict=True).status == 1


def test_a_field_that_one_shard_saw_is_matched():
    def observe(taken, seed, side):
        return sound(taken, seed, side) | {"vars": {"taken": taken, f"odd{seed % 2}": 1}}

    assert merged(observe, 8, explore=0, ignore=["odd0", "odd1"], strict=True).ok
    assert {json.loads(Path(f"{n}.json").read_text())["status"] for n in range(1, 9)} == {1}


def test_one_command_in_two_environments_is_two_engines():
    command = 'command = "{python} -m twinstep_story.adapter"\n'
    tables = f"[engines.a]\n{command}[engines.b]\n{command}"
    Path("twinstep.toml").write_text(tables + 'environment = { MODE = "fast" }\n')
    assert twinstep.check(only="handshake/hello", strict=True).ok
