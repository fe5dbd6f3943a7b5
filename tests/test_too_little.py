"""A job that compared too little is not judged, and says what to mend."""

import json
from functools import partial
from pathlib import Path

import pytest

import twinstep
from in_memory import Observed, memory_engine, memory_game
from twinstep import Shard
from twinstep.formats.report import render_json
from twinstep_kit.functions import function_handlers

pytestmark = pytest.mark.usefixtures("without_threads")

NO_CHOICE = "no choice was taken and no ending reached"
NO_EFFECT = "different choices never changed what is reported"
SMALL = {"paths": 4, "max_steps": 6}


@pytest.fixture(autouse=True)
def level(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("level").write_text("")


def engines(observe, **options):
    """Two engines, whose `observe` is given the choices so far and the seed."""
    return [memory_game(name, partial(Observed, observe), **options) for name in "ab"]


def offering(variables, steps=None, offered=("x", "y")):
    def observe(taken, seed):
        over = len(taken) == steps
        state = {"vars": variables(taken, seed), "ending": "end" if over else None}
        return state | {"offered": [] if over else [*offered]}

    return engines(observe)


JOBS = {
    "diff": lambda **more: twinstep.diff("level", explore=4, self_checks=0, **SMALL, **more),
    "final": lambda **more: twinstep.diff("level", final_only=True, **SMALL, **more),
    "selfcheck": lambda **more: twinstep.selfcheck("level", rollback=0, **SMALL, **more),
    "explore": lambda **more: twinstep.explore("level", **SMALL, **more),
    "record": lambda **more: twinstep.golden_record("level", "out", **SMALL, **more),
}
WORTHLESS = {
    "no offer": (engines(lambda *_: {"vars": {"hp": 9}}), NO_CHOICE),
    "stale": (offering(lambda *_: {"hp": 9}, steps=3), NO_EFFECT),
    "stale and endless": (offering(lambda *_: {"hp": 9}), NO_EFFECT),
    "a clock": (offering(lambda taken, _: {"tick": len(taken)}), NO_EFFECT),
    "the seed": (offering(lambda taken, seed: {"rng": seed + len(taken)}), NO_EFFECT),
    "buttons": (engines(lambda taken, _: {"vars": {"t": len(taken)}}, buttons=["up"]), NO_EFFECT),
}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("game", WORTHLESS)
def test_runs_that_could_show_no_mistake_are_not_judged(job, game):
    pair, why = WORTHLESS[game]
    report = JOBS[job](engines=pair)
    if job == "record" and game in ("a clock", "the seed", "buttons"):
        assert report.ok  # The file guards how the state goes on with time.
        return
    assert (report.status, report.counts.passed, report.warnings) == (2, 0, [])
    assert why in report.errors[0]
    assert not Path("out").exists()


def test_choices_that_change_only_an_ignored_field_are_not_judged():
    pair = offering(lambda taken, _: {"tick": len(taken), "trail": "".join(taken)})
    assert JOBS["diff"](engines=pair).ok
    assert NO_EFFECT in JOBS["diff"](engines=pair, ignore="trail").errors[0]


SOUND = {
    "one way to go on": offering(lambda taken, _: {"tick": len(taken)}, offered=["tick"]),
    "an effect after a countdown": offering(lambda taken, _: {"x": taken[45:].count("x")}),
    "an effect that fades": offering(lambda taken, _: {"jumps": taken[-1:] == ["x"]}, steps=9),
    "a rare effect": offering(lambda taken, _: {"open": "xxxxxxxx" in "".join(taken)}),
    "an ending at once": engines(lambda _, seed: {"vars": {"n": seed}, "ending": "done"}),
}


@pytest.mark.parametrize("game", SOUND)
def test_a_sound_game_passes_on_a_single_run(game):
    given = {"paths": 1, "max_steps": 50, "explore": 0, "self_checks": 0}
    assert twinstep.diff("level", engines=SOUND[game], **given).ok


def test_a_rule_that_needs_longer_runs_is_not_taken_to_hold():
    @twinstep.liveness(within=10)
    def never_lands(start, now):
        return False

    given = {"rules": [never_lands], "paths": 2, "explore": 0, "self_checks": 0, "shrink": 0}
    endless, short = SOUND["one way to go on"], SOUND["an effect that fades"]
    [error] = twinstep.diff("level", engines=endless, max_steps=9, **given).errors
    assert "the rule never-lands needs 10 steps, and runs were cut at 9" in error
    assert twinstep.diff("level", engines=endless, max_steps=10, **given).status == 1
    assert twinstep.diff("level", engines=short, max_steps=9, **given).ok  # Its runs all end.


def test_recorded_runs_must_change_something():
    Path("run.json").write_text('["x", "y"]')
    given = {"runs": "run.json", "self_checks": 0}
    assert NO_EFFECT in twinstep.diff("level", engines=WORTHLESS["stale"][0], **given).errors[0]
    assert twinstep.diff("level", engines=WORTHLESS["a clock"][0], **given).ok
    Path("run.json").write_text('["y", "y"]')  # It may be meant to show that nothing happens.
    assert twinstep.diff("level", engines=SOUND["an effect that fades"], **given).ok


@pytest.mark.parametrize("member", ["RandomSeed", "rng_seed"])
def test_a_run_whose_seed_has_another_name_is_not_played_with_seed_1(member):
    given = {"runs": "run.json", "engines": SOUND["an effect that fades"], "self_checks": 0}
    Path("run.json").write_text(json.dumps({member: 7, "choices": ["x"]}))
    report = twinstep.diff("level", **given)
    assert (report.status, f'"{member}" but no "seed"' in report.errors[0]) == (2, True)
    Path("run.json").write_text(json.dumps({member: 7, "seed": 7, "choices": ["x"]}))
    assert twinstep.diff("level", **given).ok


def merged(program, **settings):
    for index in (1, 2):
        report = twinstep.diff(program, shard=Shard(index, 2), self_checks=0, **settings)
        Path(f"{index}.json").write_bytes(render_json(report))
    return twinstep.merge(["1.json", "2.json"])


@pytest.mark.parametrize("game", ["no offer", "stale"])
def test_merged_shards_are_not_judged_either(game):
    pair, why = WORTHLESS[game]
    report = merged("level", engines=pair, explore=0, **SMALL)
    assert report.status == 2
    assert why in report.errors[0]


def functions(*sides):
    declared = {name: {"args": [{"type": "integer"}]} for name in sides[0]}
    Path("f.json").write_text(json.dumps({"twinstep_functions": 1, "functions": declared}))
    return [
        memory_engine(name, lambda served=served: function_handlers(served, name="f"))
        for name, served in zip("abc", sides, strict=False)
    ]


@pytest.mark.parametrize("job", [twinstep.diff, twinstep.selfcheck])
@pytest.mark.parametrize("function", [lambda x: None, lambda x: [None][x % 2]])
def test_a_function_that_returns_nothing_is_not_judged(job, function):
    served = {"mute": function, "zero": lambda x: x % 2, "seldom": lambda x: x if x % 7 else None}
    report = job("f.json", engines=functions(served, served), **SMALL)
    assert (report.status, report.counts.passed, report.counts.not_judged) == (2, 2, 1)
    [error] = report.errors
    assert error.startswith("mute: every call threw or returned nothing")


FUNCTION_JOBS = {
    "diff": partial(twinstep.diff, "f.json", self_checks=0, **SMALL),
    "selfcheck": partial(twinstep.selfcheck, "f.json", **SMALL),
    "vectors": partial(twinstep.golden_record, "f.json", "g.jsonl", paths=8),
    "digests": partial(twinstep.golden_record, "f.json", "g.jsonl", paths=8, digests=True),
}


def declare_f(**declared):
    Path("f.json").write_text(json.dumps({"twinstep_functions": 1, "functions": {"f": declared}}))


@pytest.mark.parametrize("job", FUNCTION_JOBS.values(), ids=FUNCTION_JOBS)
def test_a_predicate_that_is_never_true_needs_an_example_that_is(job):
    served = {"f": lambda x: x == 123_456}
    engines = functions(served, served)
    report = job(engines=engines)
    assert (report.status, report.counts.passed) == (2, 0)
    assert "f: every call gave the same result" in report.errors[0]
    assert not Path("g.jsonl").exists()
    declare_f(args=[{"type": "integer"}], examples=[[123_456]])
    assert job(engines=engines).ok


@pytest.mark.parametrize("job", ["diff", "vectors"])
@pytest.mark.parametrize(
    ("args", "function", "status"),
    [
        ([], lambda: 7, 0),
        ([{"const": 1}], lambda x: 7, 0),
        ([{"type": "boolean"}], lambda x: 7 // x, 0),
        ([{"type": "boolean"}], lambda x: 7, 2),
        ([{"type": "boolean"}], lambda x: 7.0 if x else 7, 2),
        ([{"type": "boolean"}], lambda x: {"tax": 0, "echo": x}, 2),
    ],
)
def test_a_function_may_be_constant_only_if_it_has_one_call(job, args, function, status):
    engines = functions({"f": function}, {"f": function})
    declare_f(args=args)
    assert FUNCTION_JOBS[job](engines=engines, ignore="result.echo").status == status


@pytest.mark.parametrize("count", [1, 2, 3])
def test_selfcheck_judges_functions_on_any_number_of_engines(count):
    sides = [{"f": abs, "g": abs}, {"f": abs, "g": abs}, {"f": abs}][:count]
    report = twinstep.selfcheck("f.json", engines=functions(*sides), **SMALL)
    lacking = [("c", "unimplemented", "g")] if count == 3 else []
    assert [(each.engine, each.kind, each.case) for each in report.findings] == lacking
    assert (report.counts.passed, report.errors) == (2 - len(lacking), [])


def test_merged_shards_count_each_function_once():
    same = {"same": lambda x: x, "mute": lambda x: None}
    given = {"engines": functions(same | {"off": abs}, same | {"off": lambda x: abs(x) + 1})}
    whole = twinstep.diff("f.json", self_checks=0, **given, **SMALL)
    parts = merged("f.json", **given, **SMALL)
    assert (parts.counts.passed, parts.counts.failed, parts.counts.not_judged) == (1, 1, 1)
    assert (parts.tables, parts.cases, parts.programs) == (
        whole.tables,
        whole.cases,
        whole.programs,
    )


@pytest.mark.parametrize("job", [*JOBS, "check", "replay"])
def test_one_command_under_two_names_is_refused(job):
    pair = ["a={python} game.py", f"b={{python}} '{Path.cwd()}/game.py'"]
    others = {"check": twinstep.check, "replay": lambda **more: twinstep.replay("level", **more)}
    report = (JOBS | others)[job](engines=pair)
    assert report.status == 2
    assert report.errors[0].startswith("the engines a, b have the same command")
    assert "twinstep selfcheck" in report.errors[0]


def test_a_program_named_strict_steers_nothing():
    Path("strict").write_text("")
    given = {"engines": SOUND["an effect that fades"], "float32": "absent", "explore": 0, **SMALL}
    for report in (twinstep.diff("strict", **given), merged("strict", **given)):
        assert (report.status, len(report.warnings)) == (0, 1)
        assert [*report.inputs] == ["strict"]
        assert "strict" not in report.settings
