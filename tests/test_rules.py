import json
import shlex
import shutil

import pytest
from msgspec.structs import replace

import twinstep
from fakes import STORY_PAIR, fake_engine
from support import FERRY, LIGHTHOUSE, ROOT, ferry
from twinstep import Step, causal, liveness, safety
from twinstep.comparison.rules import NoVerdict
from twinstep.engines.spec import node
from twinstep.families.story.rules import story_rules
from twinstep.model.runs import Result

EXAMPLE = ROOT / "examples/rules/lighthouse.py"


def walk(choices, *xs):
    return Result([Step(vars={"x": x}) for x in xs], list(choices))


def test_safety_gives_the_first_bad_step():
    rule = safety(lambda step: step.vars["x"] < 5)
    assert rule.first_breach(walk("ab", 0, 1, 4)) is None
    assert rule.first_breach(walk("ab", 0, 5, 6)) == 1
    assert rule.first_breach(walk("", 5)) == 0


def test_causal_gives_the_step_after_the_choice():
    @causal
    def moves_by_r(before, choice, after):
        """Only r
        moves."""
        return choice == "r" or before.vars == after.vars

    assert (moves_by_r.name, moves_by_r.description) == ("moves-by-r", "Only r moves.")
    assert moves_by_r.first_breach(walk("r.", 0, 1, 1)) is None
    assert moves_by_r.first_breach(walk("r.", 0, 1, 2)) == 2


@pytest.mark.parametrize(
    ("choices", "xs", "breach"),
    [
        ("rrr", [0, 0, 0, 0], 3),
        ("rrr", [0, 0, 0, 1], None),
        ("rrr", [0, 1, 0, 0], None),
        ("rr", [0, 0, 0], None),
        ("rr.rr", [0, 0, 0, 0, 0, 0], None),
        ("rrrr", [0, 1, 1, 1, 1], 4),
    ],
)
def test_liveness_looks_at_every_window(choices, xs, breach):
    decorate = liveness(within=3, during=lambda step, choice: choice == "r")
    rule = decorate(lambda start, now: now.vars["x"] > start.vars["x"])
    assert rule.first_breach(walk(choices, *xs)) == breach


@pytest.mark.parametrize("answer", [None, "bool:false", [False], (False, "why"), iter([False])])
def test_an_answer_that_is_not_a_verdict_is_an_error(answer):
    def vague(*_):
        return answer

    during = liveness(within=1, during=vague)(lambda start, now: True)
    for rule in (safety(vague), causal(vague), liveness(within=1)(vague), during):
        with pytest.raises(NoVerdict, match=r"vague returned .*, not True or False"):
            rule.first_breach(walk("a", 0, 1))


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("@safety\ndef f(step):\n    step.at == 'x'", "f returned None, not True or False"),
        ("@safety\ndef f(step):\n    return step.vars['no']", "rules.py, line 4"),
        ("@safety\ndef f(step):\n    raise SystemExit(0)", "f tried to exit"),
        ("def f(step): return True", "defines no rule"),
        ("def f(:", "SyntaxError"),
        ("\n@liveness(within=0)\ndef f(a, b): return True", "rules.py, line 3"),
        ("a = safety(lambda s: True)\nb = safety(lambda s: True)", "2 rules are named <lambda>"),
        ("@safety\ndef f(step): return False\n@safety\ndef f(step): return True", "f would not be"),
        ("for n in 0, 1:\n    @safety\n    def f(step, n=n): return n", "f would not be checked"),
        ("a = safety(bool)\nmore = [safety(lambda s: False)]", "<lambda> would not be checked"),
    ],
)
def test_a_bad_rules_file_is_an_error_and_no_verdict(tmp_path, source, error):
    path = tmp_path / "rules.py"
    path.write_text(f"from twinstep import liveness, safety\n{source}\n")
    report = twinstep.replay(FERRY, ["jump"], engines=["python"], rules=[path])
    assert (report.status, report.findings) == (2, [])
    assert error in report.errors[0]


def test_a_rules_file_may_import_some_rules_but_not_replace_one(tmp_path, monkeypatch):
    rule = "@safety\ndef {}(step): return {}\n".format
    start = "from twinstep import safety\n"
    (tmp_path / "common_rules.py").write_text(start + rule("a", False) + rule("b", False))
    monkeypatch.syspath_prepend(tmp_path)
    for own, status in (("b", 1), ("a", 2)):
        (path := tmp_path / "r.py").write_text(f"{start}from common_rules import a\n{rule(own, 1)}")
        assert twinstep.replay(FERRY, [], engines=["python"], rules=[path]).status == status


def test_diff_and_replay_check_a_rules_file(tmp_path):
    path = tmp_path / "rules.py"
    path.write_text("import twinstep\n@twinstep.safety\ndef dry(step): return step.at != 'e_wet'\n")
    options = {"engines": STORY_PAIR, "rules": [path]}
    report = twinstep.diff(FERRY, paths=20, explore=0, self_checks=0, **options)
    assert [(f.engine, f.kind, f.rule, f.choices) for f in report.findings] == [
        (engine, "rule", "dry", ["jump", "swim"]) for engine in ("python", "twin")
    ]
    assert f"--rules {path}" in report.findings[0].reproduce
    assert twinstep.replay(FERRY, ["jump", "swim"], **options).status == 1
    assert twinstep.replay(FERRY, ["jump"], **options).status == 0


# The protocol's own example of a result.
HOME = Result(
    choices=["search", "pay", "sail"],
    ending="home",
    canonical="e_home|Yan=5,mu=100|paid||dock>dock>deck>e_home",
    steps=[
        Step("dock", {"aff.Yan": 5, "aff.mu": 95}, ["search", "jump"]),
        Step("dock", {"aff.Yan": 5, "aff.mu": 100, "item.coin": 2}, ["pay", "jump"]),
        Step("deck", {"aff.Yan": 5, "aff.mu": 100, "flag.paid": 1}, ["sail", "swim"]),
        Step("e_home", {"aff.Yan": 5, "aff.mu": 100, "flag.paid": 1}, []),
    ],
)


def with_step(index, values=None, **changes):
    steps = list(HOME.steps)
    steps[index] = replace(steps[index], vars={**steps[index].vars, **(values or {})}, **changes)
    return replace(HOME, steps=steps)


def final(result):
    return replace(result, steps=result.steps[-1:])


def spelled(old, new):
    return replace(HOME, canonical=HOME.canonical.replace(old, new))


@pytest.mark.parametrize(
    ("name", "result", "index"),
    [
        ("follows-edge", with_step(0, at="deck"), 0),
        ("follows-edge", with_step(2, at="dock"), 2),
        ("follows-edge", replace(HOME, choices=["search", "sail", "sail"]), 2),
        ("change-has-cause", with_step(1, {"flag.paid": 1}), 1),
        ("change-has-cause", with_step(1, {"flag.coin": 2}), 1),
        ("change-has-cause", with_step(2, {"aff.Yan": 6}), 2),
        ("change-has-cause", with_step(2, {"item.key": 1}), 2),
        ("affinity-in-range", with_step(0, {"aff.Yan": -1}), 0),
        ("affinity-in-range", with_step(1, {"aff.mu": 105}), 1),
        ("affinity-in-range", final(with_step(3, {"aff.mu": "100"})), 0),
        ("ending", with_step(3, offered=["swim"]), 3),
        ("ending", replace(HOME, ending="e_home"), 3),
        ("ending", final(replace(HOME, ending="")), 0),
        ("canonical", spelled("Yan=5,mu=100", "mu=100,Yan=5"), 3),
        ("canonical", spelled("dock>dock", "dock>deck"), 3),
        ("canonical", final(spelled("dock>dock", "dock")), 0),
        ("canonical", final(with_step(3, {"item.coin": 2})), 0),
    ],
)
def test_each_built_in_rule_catches_its_breach(name, result, index):
    [rule] = [r for r in story_rules(json.dumps(ferry())) if r.name == f"builtin.{name}"]
    assert rule.first_breach(HOME) is None
    assert rule.needs_every_step or rule.first_breach(final(HOME)) is None
    assert rule.first_breach(result) == index


def test_the_twins_keep_the_built_in_and_the_example_rules():
    report = twinstep.diff(LIGHTHOUSE, paths=200, explore=0, self_checks=0, rules=[EXAMPLE])
    assert report.ok
    assert report.settings["rules"] == ["no-oil-at-dawn", "pouring-needs-oil", "dawn-comes"]


def faulty_twins(folder, fault):
    """Both twins with one fault of the catalogue, which the build has compiled for TypeScript."""
    build = ROOT / "ts_engine/dist"
    shutil.copytree(build, folder / "ts", ignore=shutil.ignore_patterns("ink*", "faults"))
    shutil.copytree(build / "faults" / fault, folder / "ts", dirs_exist_ok=True)
    return [
        fake_engine("py", fault.replace("-", "_")),
        f"ts={shlex.join([node(), str(folder / 'ts/adapter.js')])}",
    ]


def test_a_built_in_rule_catches_a_bug_that_both_twins_share(tmp_path, monkeypatch):
    engines = faulty_twins(tmp_path, "no-upper-clamp")
    report = twinstep.diff(FERRY, paths=20, explore=0, self_checks=0, engines=engines)
    assert [(f.engine, f.kind, f.rule, f.choices) for f in report.findings] == [
        (engine, "rule", "builtin.affinity-in-range", ["search"]) for engine in ("py", "ts")
    ]
    monkeypatch.setattr("twinstep.families.story.family.story_rules", lambda text: [])
    assert twinstep.diff(FERRY, paths=20, explore=0, self_checks=0, engines=engines).ok


def test_an_example_rule_catches_a_shared_bug_that_the_built_in_rules_allow(tmp_path):
    engines = faulty_twins(tmp_path, "revoke-takes-one")
    assert twinstep.diff(LIGHTHOUSE, paths=20, explore=0, self_checks=0, engines=engines).ok
    route = "greet defer fetch carry onward flame trim call report dash descend edge wade loose"
    choices = [*route.split(), "press", "silent", "bell", "answer", "trust"]
    report = twinstep.replay(LIGHTHOUSE, choices, engines=engines, rules=[EXAMPLE])
    assert [(f.engine, f.rule, f.step) for f in report.findings] == [
        (engine, "no-oil-at-dawn", 19) for engine in ("py", "ts")
    ]
