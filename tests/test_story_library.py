"""The Python engine as a game would embed it. Expected values are the spec's."""

import json

import pytest

from support import FERRY, LIGHTHOUSE, ferry
from twinstep_story import (
    STRATEGIES,
    InvalidStory,
    Minstd,
    RefusedChoice,
    canonical_string,
    choose,
    fnv1a,
    load_story,
    offered,
    replay,
    sample,
    validate_story,
)

STORY = load_story(FERRY.read_text())


@pytest.mark.parametrize(
    ("choices", "canonical", "digest"),
    [
        ("", "dock|Yan=5,mu=95|||dock", 2441007810),
        ("search", "dock|Yan=5,mu=100||coin|dock>dock", 1660578149),
        ("search pay sail", "e_home|Yan=5,mu=100|paid||dock>dock>deck>e_home", 1035359414),
        ("jump swim", "e_wet|Yan=0,mu=95|||dock>deck>e_wet", 4216884545),
    ],
)
def test_replay(choices, canonical, digest):
    assert canonical_string(replay(STORY, choices.split())) == canonical
    assert fnv1a(canonical) == digest


def test_a_refused_choice_changes_nothing():
    state = replay(STORY, [])
    with pytest.raises(RefusedChoice) as refusal:
        choose(STORY, state, "pay")
    assert refusal.value.code == "choice_unavailable"
    assert state == replay(STORY, [])
    assert [choice.id for choice in offered(STORY, state)] == ["search", "jump"]


@pytest.mark.parametrize("seed", [0, -1, 2147483647, 1.0, True])
def test_bad_seeds_are_refused(seed):
    with pytest.raises(ValueError, match="seed"):
        Minstd(seed)


def test_the_defaults_are_those_of_the_spec():
    assert Minstd().state == 20261016
    endless = ferry()
    endless["dialogue"][0]["choices"] = [{"id": "wait", "goto": "dock"}]
    [(choices, _)] = sample(load_story(json.dumps(endless)), STRATEGIES["random"], 1, Minstd())
    assert len(choices) == 200


def test_a_strategy_may_only_take_what_is_offered():
    def cheat(choices, walk):
        return STORY.nodes["dock"].choices["pay"]

    with pytest.raises(ValueError, match="not on offer"):
        list(sample(STORY, cheat, 1, Minstd()))


def test_the_example_story_is_of_real_size():
    story = load_story(LIGHTHOUSE.read_text())
    edges = {(node.id, c.goto) for node in story.nodes.values() for c in node.choices.values()}
    assert (len(story.nodes), len(story.variables)) == (48, 4)
    assert len(edges) >= 56
    paths = list(sample(story, STRATEGIES["random"], 500, Minstd()))
    assert all(20 <= len(choices) <= 30 for choices, _ in paths)
    assert len({story.nodes[state.node].ending for _, state in paths}) == 5
    [(choices, _)] = sample(story, STRATEGIES["deterministic"], 1, Minstd())
    assert len(choices) < len(edges) / 2


def problems_with(**members):
    story = ferry()
    story["dialogue"][1]["choices"][0].update(members)
    return [str(problem) for problem in validate_story(json.dumps(story))]


FLAG = ["flag", "paid", 1]


@pytest.mark.parametrize(
    ("members", "place", "advice"),
    [
        ({"when": ["aff", "mu", ">", 5]}, ".when", "> 5 is >= 6"),
        ({"when": ["aff", "mu", "<=", 5]}, ".when", "<= 5 is < 6"),
        ({"when": ["and", FLAG, FLAG, FLAG]}, ".when", "digests may change"),
        ({"when": ["not", ["aff", "yan", "<", 5]]}, ".when[1]", 'did you mean "Yan"?'),
        ({"when": ["flga", "paid", 1]}, ".when", 'did you mean "flag"?'),
        ({"goto": "e_hom"}, ".goto", 'did you mean "e_home"?'),
        ({"goto": None, "Goto": "e_home"}, ".goto", "case-sensitive"),
        ({"effects": {"add": {"mu": 1.5}}}, ".effects.add.mu", "not 1.5"),
        ({"effects": {"add": {"mu": True}}}, ".effects.add.mu", "not true"),
        ({"effects": {"set": {"钱": 1}}}, ".effects.set.钱", "printable ASCII"),
        ({"text": "\ud800"}, ".text", "unpaired surrogate"),
        ({"text": float("nan")}, ".text", "NaN is not JSON"),
    ],
)
def test_a_problem_has_its_place_its_node_and_advice(members, place, advice):
    [problem] = problems_with(**members)
    assert problem.startswith(f'dialogue[1].choices[0]{place} (node "deck"): ')
    assert advice in problem


def test_a_flood_of_problems_is_cut_short_and_says_so():
    problems = validate_story(json.dumps({**ferry(), "dialogue": [0] * 50_000}))
    assert len(problems) == 10_001
    assert "stopped after 10,000" in problems[-1].message


def test_every_problem_is_reported_at_once():
    story = ferry()
    story["meta"]["start"] = "nowhere"
    story["characters"][0]["affinity"]["init"] = 101
    story["dialogue"][0]["choices"][1]["id"] = "search"
    text = json.dumps(story).replace('"ending": "wet"', '"ending": "wet", "ending": "dry"')
    with pytest.raises(InvalidStory) as error:
        load_story(text)
    assert {(problem.rule, problem.place) for problem in error.value.problems} == {
        ("invalid.reference", "meta.start"),
        ("invalid.number", "characters[0].affinity.init"),
        ("invalid.duplicate-id", "dialogue[0].choices[1].id"),
        ("invalid.duplicate-key", "dialogue[3]"),
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ('{"a": 1,}', "remove the comma"),
        ('{\n// note\n"a": 1}', "comments"),
        ("[" * 100_000, "nest"),
        ("[]", "a story is a JSON object"),
    ],
    ids=["empty", "comma", "comment", "deep", "array"],
)
def test_text_that_is_no_story_names_the_cause(text, cause):
    [problem] = validate_story(text)
    assert cause in problem.message
