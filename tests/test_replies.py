"""What `protocol.types` allows, and nothing more; and what a result must be to answer its run."""

import json

import msgspec
import pytest

from twinstep import Step
from twinstep.comparison.comparator import Comparator
from twinstep.comparison.differences import Difference, first_difference
from twinstep.comparison.tolerances import Tolerances
from twinstep.engines.replies import Played, decode
from twinstep.families.story.replies import Digests, Sampled
from twinstep.inputs.space import InputSpace
from twinstep.model.outcomes import RunOutcome
from twinstep.model.runs import EVERY_STEP, FINAL_ONLY, Refusal, Result, Run


def result_of(step=None, **members):
    line = json.dumps({"id": 1, "runs": [{"steps": [{} if step is None else step], **members}]})
    return decode(line.encode(), Played).runs[0]


@pytest.mark.parametrize("empty", [[], {}, None])
def test_an_empty_list_or_object_has_any_spelling(empty):
    step = {"vars": empty, "offered": empty, "output": empty}
    assert result_of(step, choices=empty) == Result([Step()])
    line = json.dumps({"id": 1, "runs": [empty, ["a"]], "next_seed": 2.0}).encode()
    assert decode(line, Sampled) == Sampled(id=1, runs=[[], ["a"]], next_seed=2)


def test_whole_floats_null_and_unknown_members_are_allowed():
    lenient = result_of({"vars": {"a": 1.0}, "x": 1}, digest=7.0, ending=None, error=None, y=[])
    assert lenient == Result([Step(vars={"a": 1})], digest=7)
    assert type(lenient.steps[0].vars["a"]) is int


@pytest.mark.parametrize("value", [True, False, None, 1.5, [1], {}, 2**53, -(2**53), 1e300])
def test_a_variable_is_a_string_or_a_safe_integer(value):
    with pytest.raises(msgspec.ValidationError):
        result_of({"vars": {"a": value}})


@pytest.mark.parametrize(
    "members",
    [
        {"digest": "7"},
        {"digest": True},
        {"ending": False},
        {"ending": []},
        {"choices": "a"},
        {"choices": [1]},
        {"steps": []},
        {"steps": None},
        {"error": "story_ended"},
        {"error": {}},
    ],
)
def test_nothing_else_is_lenient(members):
    with pytest.raises(msgspec.ValidationError):
        result_of(**members)


def test_a_digest_out_of_range_is_a_wrong_answer_and_not_a_wrong_type():
    line = b'{"id":1,"digests":[-2128831035,36342608335481132,1e20]}'
    assert decode(line, Digests).digests == [-2128831035, 36342608335481132, 10**20]


def walk(*values, **members):
    steps = [Step("here", {"n": value}, ["go"]) for value in values]
    return Result(steps, ["go"] * (len(values) - 1), **members)


def compare(run, results, mode):
    outcome = RunOutcome(run, mode, dict(zip("ab", results, strict=True)))
    return Comparator(inputs=InputSpace()).compare(outcome)


def test_a_difference_that_is_later_erased_is_still_found():
    assert first_difference(walk(0, 5, 9), walk(0, 6, 9)) == Difference(1, "vars.n", 5, 6)


def test_a_string_is_not_the_number_that_it_spells():
    assert first_difference(walk(1), walk("1")) == Difference(0, "vars.n", 1, "1")


def test_colliding_digests_do_not_hide_different_strings():
    ours, theirs = (walk(0, canonical=text, digest=0x5E4DAA9D) for text in ("costarring", "liquid"))
    [finding] = compare(Run(), [ours, theirs], EVERY_STEP)
    assert (finding.engine, finding.field) == ("b", "canonical")


def test_a_wrong_digest_is_blamed_on_its_own_engine_even_if_that_is_the_reference():
    wrong, right = (walk(0, canonical="b", digest=digest) for digest in (0xE70C2DE8, 0xE70C2DE5))
    [finding] = compare(Run(), [wrong, right], EVERY_STEP)
    assert (finding.engine, finding.field, finding.expected) == ("a", "digest", 0xE70C2DE5)


FORK = Step("here", {}, ["left", "right"])


@pytest.mark.parametrize(
    ("run", "result", "mode", "rule"),
    [
        (Run(picks=[0]), Result([FORK]), EVERY_STEP, "play.picks"),
        (Run(picks=[0]), Result([FORK]), FINAL_ONLY, "play.picks"),
        (Run(picks=[1]), Result([FORK, FORK], ["left"]), EVERY_STEP, "play.picks"),
        (Run(), Result([FORK, FORK], ["left"]), EVERY_STEP, "play.picks"),
        (Run(picks=[0]), Result([FORK], ["left"]), EVERY_STEP, "play.steps"),
        (Run(picks=[0]), Result([FORK, FORK], ["left"]), FINAL_ONLY, "play.steps"),
        (Run(), Result([Step(offered=["a", "a"])]), EVERY_STEP, "play.steps"),
        (Run(choices=["left"]), Result([FORK]), EVERY_STEP, "play.refusal"),
        (Run(choices=["up"]), Result([FORK, FORK], ["up"]), EVERY_STEP, "play.refusal"),
        (Run(choices=["left"]), Result([FORK], error=Refusal("no")), EVERY_STEP, "play.refusal"),
        (Run(picks=[0]), Result([FORK], error=Refusal("no")), EVERY_STEP, "play.refusal"),
        (Run(choices=["left"]), Result([FORK, FORK], ["right"]), EVERY_STEP, "play.results"),
    ],
)
def test_engines_that_agree_on_a_result_that_does_not_answer_the_run_fail(run, result, mode, rule):
    findings = compare(run, [result, result], mode)
    assert [(f.engine, f.kind, f.rule) for f in findings] == [(e, "protocol", rule) for e in "ab"]


TENTH, TENTH_32, THIRD = "f64:3fb999999999999a", "f64:3fb99999a0000000", "f64:3fd5555555555555"


@pytest.mark.parametrize(
    ("tolerances", "ours", "theirs", "allowed"),
    [
        (Tolerances(), TENTH, TENTH_32, False),
        (Tolerances(float32=("n",)), TENTH, TENTH_32, True),
        (Tolerances(float32=("vars.*",)), TENTH, TENTH_32, True),
        (Tolerances(float32=("m",)), TENTH, TENTH_32, False),
        (Tolerances(float32=("n",)), TENTH, THIRD, False),
        (Tolerances(float32=("n",)), 1, "f64:3ff0000000000000", True),
        (Tolerances(float32=("n",)), 16777216, 16777217, True),
        (Tolerances(float32=("n",)), "a", "b", False),
        (Tolerances(ignore=("n",)), "a", "b", True),
        (Tolerances(ignore=("output",)), "a", "b", False),
    ],
)
def test_tolerances(tolerances, ours, theirs, allowed):
    assert (first_difference(walk(ours), walk(theirs), tolerances) is None) == allowed
