"""Diagnosis names a cause on evidence, and otherwise names none."""

import json

import pytest

from fakes import fake_engine
from support import FERRY
from twinstep import check
from twinstep.engines.replies import Played
from twinstep.families.story.diagnosis.diagnose import Evidence, diagnose, explain_run, redo
from twinstep.families.story.diagnosis.mistakes.table import MISTAKES
from twinstep.families.story.diagnosis.model import NO_STORY, parse
from twinstep.families.story.diagnosis.ops import ModelEngine
from twinstep.families.story.replies import Digests, Draws
from twinstep.families.story.sample_op import STRATEGIES
from twinstep.families.story.suite.exchanges import exchanges
from twinstep.families.story.suite.recorded import recording
from twinstep.formats.golden_rows import to_result, to_run
from twinstep.model.runs import EVERY_STEP, FINAL_ONLY, Run
from twinstep.resources import spec_rules

# Reversed, so that a name gives the mistake itself and not one of its variants.
MISTAKEN = {each.cause.mistake: each.engine for each in reversed(MISTAKES)}
FERRY_TEXT = FERRY.read_text(encoding="utf-8")


def replies(engine, *rungs):
    """What a model answers to the cases of these rungs, by case."""
    seen = {}
    for case in exchanges():
        if case.op != "validate" and case.case().rung in rungs:
            asked = Evidence(case.program, case.entry.request, case.expected, case.expected)
            actual = redo(engine, asked)
            seen[case.entry.name] = Evidence(case.program, asked.request, case.expected, actual)
    return seen


def named(seen):
    """The mistake that is named for each wrong reply."""
    causes = {name: diagnose(e, list(seen.values())) for name, e in seen.items() if e.is_wrong}
    assert causes
    return {name: cause and cause.mistake for name, cause in causes.items()}


def combined(*mistakes):
    return type("Combined", tuple(MISTAKEN[name] for name in mistakes), {})


def explained(engine, *choices, mode=EVERY_STEP):
    run = Run(choices=choices)
    result = engine(parse(FERRY_TEXT)).play(run, mode)
    return explain_run(FERRY_TEXT, run, mode, result)


def test_the_model_passes_every_case():
    seen = replies(ModelEngine, *{case.case().rung for case in exchanges()})
    assert len(seen) > 300
    assert [name for name, evidence in seen.items() if evidence.is_wrong] == []


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_model_samples_and_plays_the_recorded_runs(strategy):
    program, golden = recording(strategy)
    rows, sampling = list(golden.rows()), golden.header.sampling
    model = ModelEngine(parse(program.text))
    request = {"op": "sample", "strategy": strategy, "count": len(rows)}
    sample = model.answer({**request, "seed": sampling.seed, "max_steps": sampling.max_steps})
    assert sample.runs == [row.choices for row in rows]
    assert [model.play(to_run(row), EVERY_STEP) for row in rows] == [*map(to_result, rows)]


def test_each_mistake_has_its_own_name_and_a_rule_of_the_spec():
    assert len(MISTAKEN) == len({each.cause for each in MISTAKES})
    assert {each.cause.rule for each in MISTAKES} <= spec_rules().keys()


@pytest.mark.parametrize(
    ("mistake", "text", "wrong"),
    [
        ("float-multiply-unsigned", "b", 0xE70C2DE8),
        ("float-multiply-signed", "b", 0xE70C2DE4),
        ("signed-digest", "", -2128831035),
        ("digest-not-reduced", "a", 36342608335481132),
        ("multiply-before-xor", "a", 0x050C5D7E),
        ("short-prime", "a", 0xD5CDDCA4),
        ("short-basis", "", 0x0CE942FA),
        ("utf16-units", "é", 0x6C0B6C44),
        ("sign-extended-bytes", "é", 0x3CFA68C1),
    ],
)
def test_a_mistaken_hash_gives_the_known_wrong_value(mistake, text, wrong):
    assert MISTAKEN[mistake](NO_STORY).digest(text) == wrong


def test_a_32_bit_generator_is_named_from_its_third_draw():
    expected = Draws(id=0, draws=[48271, 182605794, 1291394886])
    actual = Draws(id=0, draws=[48271, 182605794, 1291390782])
    wrong = Evidence(None, {"op": "prng", "seed": 1, "count": 3}, expected, actual)
    assert diagnose(wrong, [wrong]).mistake == "unsigned-32-bit-product"


def test_other_replies_choose_between_mistakes_that_fit():
    seen = replies(MISTAKEN["no-upper-clamp"], "effects")
    wrong = seen["effects/clamp-at-100"]
    assert diagnose(wrong, [wrong]) is None, "no-clamp fits this reply as well"
    assert diagnose(wrong, list(seen.values())).mistake == "no-upper-clamp"


def test_a_right_reply_contradicts_a_mistake():
    def digests(text, right, given):
        replies = (Digests(id=0, digests=[value]) for value in (right, given))
        return Evidence(None, {"op": "digest", "texts": [text]}, *replies)

    wrong = digests("b", 0xE70C2DE5, 0xE70C2DE8)
    assert diagnose(wrong, [wrong]).mistake == "float-multiply-unsigned"
    assert diagnose(wrong, [wrong, digests("foobar", 0xBF9CF968, 0xBF9CF968)]) is None


@pytest.mark.parametrize(
    ("mistakes", "rung"),
    [
        (("no-clamp", "grant-adds"), "effects"),
        (("set-adds", "path-skips-staying"), "effects"),
        (("locale-sort", "integers-as-floats"), "state"),
        (("short-basis", "float-multiply-signed"), "digest"),
        (("lone-candidate-skips-draw", "edge-by-goto"), "strategies"),
    ],
)
def test_two_mistakes_are_told_apart(mistakes, rung):
    causes = list(named(replies(combined(*mistakes), rung)).values())
    assert causes[0] in mistakes
    assert set(causes) <= {*mistakes, None}


def test_a_mistake_is_named_beside_an_unlisted_one():
    class Both(MISTAKEN["exclusive-or"]):
        def reported_ending(self):
            return "" if self.ending() == "0" else self.ending()

    causes = named(replies(Both, "conditions"))
    assert causes["conditions/or-truth-table"] == "exclusive-or"
    assert causes["conditions/zero-ending"] is None


@pytest.mark.parametrize(
    ("rung", "overrides"),
    [
        ("digest", {"prime": 16777621}),
        ("generator", {"multiplier": 69621}),
        ("state", {"sort": lambda _, names: sorted(names, key=lambda n: (len(n), n))}),
        ("state", {"sort": lambda _, names: sorted(names, reverse=True)}),
        ("state", {"sort": lambda _, names: sorted(names, key=str.lower)}),
        ("conditions", {"both": lambda _, a, b: a}),
        ("conditions", {"compare": lambda _, value, op, bound: value > bound}),
        ("effects", {"clamp": lambda _, value: min(max(value, 1), 100)}),
        ("effects", {"clamp": lambda _, value: min(max(value, 0), 255)}),
        ("effects", {"revoke": lambda _, name: None}),
        ("strategies", {"draw_from": lambda self, among: among[(self.draw() + 1) % len(among)]}),
        ("strategies", {"best": lambda self, offered: ModelEngine.best(self, offered)[-1:]}),
    ],
)
def test_an_unlisted_mistake_gets_no_cause(rung, overrides):
    assert set(named(replies(type("Unlisted", (ModelEngine,), overrides), rung)).values()) == {None}


def test_one_run_is_explained():
    assert explained(ModelEngine, "search", "pay") is None
    assert explained(MISTAKEN["float-multiply-signed"]).mistake == "float-multiply-signed"
    assert explained(MISTAKEN["path-skips-staying"], "search").rule == "state.path"
    assert explained(type("Unlisted", (ModelEngine,), {"prime": 3}), "search") is None


def test_one_run_names_every_way_to_break_its_rule_that_fits():
    cause = explained(MISTAKEN["no-clamp"], "search", mode=FINAL_ONLY)
    assert (cause.mistake, cause.rule) == ("no-clamp or no-upper-clamp", "effect.clamp")


def test_one_run_is_not_explained_when_two_rules_fit():
    story = json.loads(FERRY_TEXT)
    gated = {"id": "on", "goto": "dock", "when": ["or", ["flag", "f", 0], ["flag", "g", 0]]}
    story["dialogue"] = [{"id": "dock", "choices": [gated]}]
    program = json.dumps(story)
    results = [
        MISTAKEN[name](parse(program)).play(Run(), EVERY_STEP)
        for name in ("exclusive-or", "unset-counter-is-missing")
    ]
    assert results[0] == results[1] != ModelEngine(parse(program)).play(Run(), EVERY_STEP)
    assert explain_run(program, Run(), EVERY_STEP, results[0]) is None


def test_a_very_long_run_is_not_searched():
    story = json.loads(FERRY_TEXT)
    story["dialogue"] = [{"id": "dock", "choices": [{"id": "stay", "goto": "dock"}]}]
    program = json.dumps(story)
    for length, mistake in ((10, "short-prime"), (30_000, None)):
        run = Run(picks=[0] * length)
        result = MISTAKEN["short-prime"](parse(program)).play(run, FINAL_ONLY)
        cause = explain_run(program, run, FINAL_ONLY, result)
        assert (cause and cause.mistake) == mistake


def test_a_wrong_verdict_has_no_cause():
    case = next(case for case in exchanges() if case.op == "validate")
    wrong = Evidence(case.program, case.entry.request, case.expected, Played(id=0))
    assert diagnose(wrong, [wrong]) is None


def lead_finding(fakes, only, name="port"):
    report = check(engines=[fake_engine(name, *fakes)], only=only, timeout=60)
    return report.findings[0]


def test_a_misleading_name_changes_nothing():
    name = "float-multiply-unsigned"
    listed = lead_finding([f"named={name}", "wrong_prime=1677761"], ["digest"], name)
    unlisted = lead_finding([f"named={name}", "wrong_prime=16777621"], ["digest"], name)
    assert (listed.mistake, unlisted.mistake) == ("short-prime", None)


def test_an_order_that_seldom_varies_is_not_taken_for_a_wrong_sort():
    finding = lead_finding(["seldom_rotates_names"], ["state/variables-sorted"])
    assert (finding.kind, finding.mistake) == ("nondeterministic", "map-order")


def test_an_answer_that_differs_by_process_is_not_taken_for_carried_over_state(tmp_path):
    # Only the first process is wrong, whatever the others are asked.
    fake = f"wrong_basis_in_first_process={tmp_path / 'started'}"
    finding = lead_finding([fake], ["digest/one-step"])
    assert (finding.kind, finding.rule) == ("nondeterministic", "play.repeatable")
    assert finding.mistake is None
