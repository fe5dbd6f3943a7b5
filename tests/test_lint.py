"""`twinstep lint`."""

import copy
import json
import random

import pytest

from support import FERRY, ROOT, ferry, twinstep, write_json
from twinstep import lint
from twinstep.families.story.lint import remarks_on
from twinstep_story import choose, initial_state, load_story, offered

PAID, COIN = ["flag", "paid", 1], ["item", "coin", 2]
SWIM = "dialogue[1].choices[1]"


def remarks(document):
    text = json.dumps(document)
    return remarks_on(load_story(text), text)


def found(document):
    return [(remark.rule.removeprefix("lint."), remark.place) for remark in remarks(document)]


def with_choice(**members):
    """ferry.json, with one more choice on deck."""
    document = ferry()
    document["dialogue"][1]["choices"].insert(1, {"id": "dive", "goto": "e_wet", **members})
    return document


def mu(comparator, number):
    return ["aff", "mu", comparator, number]


def test_the_projects_stories_are_clean():
    stories = [*(ROOT / "golden/stories").glob("*.json"), ROOT / "examples/vault.json"]
    report = lint(stories, strict=True)
    assert (report.status, report.findings, report.counts.passed) == (0, [], len(stories))


def test_prose_members_raise_no_alarm():
    words = """text speaker name title tags notes label then heading pending editing voices affect
        stats stage sfx uid photo chances comment author version description weight type tile"""
    document = ferry()
    node = document["dialogue"][0]
    for members in (document, document["meta"], document["metrics"], node, node["choices"][0]):
        members.update(dict.fromkeys(words.split(), "prose"))
    node["when"] = "at dusk"
    assert found(document) == []


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("effect", "effects"),
        ("efects", "effects"),
        ("Effects", "effects"),
        ("whne", "when"),
        ("hwen", "when"),
        ("WHEN ", "when"),
        ("condition", "when"),
    ],
)
def test_near_misses_in_a_choice(key, meant):
    [remark] = remarks(with_choice(**{key: PAID}))
    assert (remark.rule, remark.node) == ("lint.near-miss", "deck")
    assert remark.place.startswith(SWIM)
    assert remark.fix == f'did you mean "{meant}"?'


def test_near_misses_and_misplaced_members_elsewhere():
    document = with_choice(set={"paid": 1}, effects={"grants": {"coin": 1}})
    document["metrics"] = {"coverageTargetPermille": 1}
    document["dialogue"][2].update(endng="x", choice=[], when=PAID)
    assert found(document) == [
        ("near-miss", "metrics.coverageTargetPermille"),
        ("misplaced", f"{SWIM}.set"),
        ("unknown-effect", f"{SWIM}.effects.grants"),
        ("near-miss", "dialogue[2].endng"),
        ("near-miss", "dialogue[2].choice"),
        ("misplaced", "dialogue[2].when"),
    ]


def test_undeclared_and_unused_names():
    document = with_choice(effects={"set": {"piad": 1}, "revoke": ["paid"]})
    document["state"]["items"] = {"coin": 0, "oar": 0}
    flag, item, unused = remarks(document)
    assert (flag.rule, flag.place) == ("lint.undeclared-flag", f"{SWIM}.effects.set.piad")
    assert flag.fix.endswith('did you mean "paid"?')
    assert (item.rule, "the flag of that name" in item.fix) == ("lint.undeclared-item", True)
    assert (unused.rule, '"oar"' in unused.message) == ("lint.unused-name", True)


def test_routes():
    document = with_choice(goto="loop")
    document["dialogue"][2]["choices"] = [{"id": "on", "goto": "after"}]
    document["dialogue"] += [
        {"id": "loop", "choices": [{"id": "on", "goto": "loop"}]},
        {"id": "after", "ending": "after"},
        {"id": "lost"},
    ]
    assert found(document) == [
        ("ending-with-choices", "dialogue[2].choices"),
        ("no-ending", "dialogue[4]"),
        ("unreachable", "dialogue[5]"),
        ("unreachable", "dialogue[6]"),
        ("no-ending", "dialogue[6]"),
    ]


@pytest.mark.parametrize(
    ("when", "reason"),
    [
        (["flag", "paid", 2], 'nothing sets the flag "paid" to 2 (only to 1)'),
        (["item", "coin", True], 'nothing sets the item "coin" to 1 (only to 2)'),
        (mu(">=", 101), "stays within 95..100"),
        (mu("<", 95), "stays within 95..100"),
        (["not", mu("!=", -1)], "stays within"),
        (["and", PAID, ["flag", "paid", 0]], "cannot go together"),
        (["and", mu(">=", 99), ["and", COIN, mu("<", 99)]], "cannot go together"),
        (["not", ["or", PAID, ["flag", "paid", 0]]], "cannot go together"),
        (["and", ["or", PAID, COIN], ["not", ["or", COIN, PAID]]], "cannot go together"),
        (["or", ["flag", "paid", 3], mu("==", 200)], "nothing sets"),
    ],
)
def test_conditions_that_never_hold(when, reason):
    [remark] = remarks(with_choice(when=when))
    assert (remark.rule, remark.place) == ("lint.never-holds", f"{SWIM}.when")
    assert reason in remark.message


@pytest.mark.parametrize(
    ("when", "place"),
    [
        (["or", ["flag", "paid", 2], COIN], ".when[1]"),
        (["not", ["flag", "paid", 2]], ".when[1]"),
        (mu("<", 101), ".when"),
    ],
)
def test_a_constant_part_of_a_condition_that_can_hold(when, place):
    assert found(with_choice(when=when)) == [("constant-comparison", SWIM + place)]


def test_a_key_behind_its_own_door():
    document = with_choice(goto="hold", when=["item", "coin", 5])
    out = {"id": "out", "goto": "deck", "effects": {"grant": {"coin": 5}}}
    document["dialogue"].append({"id": "hold", "choices": [out]})
    assert found(document) == [("never-holds", f"{SWIM}.when"), ("unreachable", "dialogue[4]")]


def random_story(rng):
    def condition(depth):
        kind = rng.choice(["flag", "item", "aff", *["and", "or", "not"] * (depth > 0)])
        if kind == "aff":
            return mu(rng.choice([">=", "<", "==", "!="]), rng.choice([-1, 0, 45, 95, 100, 101]))
        if kind in ("flag", "item"):
            return [kind, rng.choice("ab"), rng.randrange(3)]
        return [kind, *(condition(depth - 1) for _ in range(1 if kind == "not" else 2))]

    def choice(number):
        effects = {
            "set": {rng.choice("ab"): rng.randrange(4)},
            "grant": {"a": rng.randrange(3)},
            "add": {"mu": rng.choice([-50, 50])},
            "revoke": ["a"],
        }
        return {
            "id": str(number),
            "goto": f"n{rng.randrange(5)}",
            "when": condition(3) if rng.random() < 0.7 else None,
            "effects": {kind: effects[kind] for kind in effects if rng.random() < 0.4},
        }

    nodes = [{"id": f"n{n}", "choices": [*map(choice, range(3))]} for n in range(5)]
    nodes[-1]["ending"] = "end"
    return {**ferry(), "meta": {"start": "n0"}, "dialogue": nodes}


def places_in_play(document):
    """The place of every node that some play enters, and of every condition that holds in one."""
    story = load_story(json.dumps(document))
    places, seen, states = set(), set(), [initial_state(story)]
    for state in states:
        place = f"dialogue[{state.node[1:]}]"
        places.add(place)
        for choice in offered(story, state):
            places.add(f"{place}.choices[{choice.id}].when")
            after = copy.copy(state)
            after.variables, after.flags = dict(state.variables), dict(state.flags)
            after.items, after.path = dict(state.items), []
            choose(story, after, choice.id)
            if repr(after) not in seen:
                seen.add(repr(after))
                states.append(after)
    return places


def test_never_and_unreachable_agree_with_a_search_of_every_state():
    rng = random.Random(1)
    claims = 0
    for _ in range(250):
        document = random_story(rng)
        never = {place for rule, place in found(document) if rule in ("never-holds", "unreachable")}
        assert not never & places_in_play(document), document
        claims += len(never)
    assert claims > 250


def test_a_long_chain_of_locks_in_reverse_order():
    count = 3_000
    nodes = [
        {
            "id": f"n{n}",
            "choices": [
                {
                    "id": "on",
                    "goto": f"n{n + 1}",
                    "when": ["flag", "paid", n],
                    "effects": {"set": {"paid": n + 1}},
                }
            ],
        }
        for n in reversed(range(count))
    ]
    state = {"vars": [], "flags": ["paid"], "items": []}
    dialogue = [*nodes, {"id": f"n{count}", "ending": "end"}]
    assert found({**ferry(), "meta": {"start": "n0"}, "state": state, "dialogue": dialogue}) == []


def test_warnings_pass_unless_strict(tmp_path):
    path = write_json(tmp_path / "story.json", with_choice(whne=PAID))
    done = twinstep("lint", path, report=True)
    assert done.status == 0
    assert f'{SWIM}.whne (node "deck")' in done.out
    assert [(w["rule"], w["field"]) for w in done.report["warnings"]] == [
        ("lint.near-miss", f"{SWIM}.whne")
    ]
    assert twinstep("lint", "--strict", path, FERRY).status == 1


@pytest.mark.parametrize("strict", [False, True])
def test_every_error_of_every_file(tmp_path, strict):
    invalid = write_json(tmp_path / "invalid.json", with_choice(goto="dek", when=mu(">", 5)))
    doubtful = write_json(tmp_path / "doubtful.json", with_choice(whne=PAID))
    report = lint([invalid, tmp_path / "absent.json", doubtful], strict=strict)
    assert (report.status, len(report.warnings)) == (2, 1)
    goto, when, absent = report.errors
    assert goto.startswith(f'{invalid}: {SWIM}.goto (node "deck"): no node has the id "dek"')
    assert "> 5 is >= 6" in when
    assert "absent.json: cannot read it" in absent


def test_no_story_is_no_pass():
    assert lint([]).status == 2
