"""The twin engines on generated stories, whole and damaged."""

import copy
import json
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from support import ROOT
from twinstep.engines.pool import open_pool
from twinstep.engines.replies import Reply
from twinstep.families.registry import resolve_engines
from twinstep.families.story.fuzz.drawing import draw_story
from twinstep.families.story.fuzz.probes import PROBES, FuzzCase
from twinstep.families.story.fuzz.spelling import Verbatim
from twinstep.model.programs import Program
from twinstep_story import validate_story

STORIES = 30
DAMAGED = 200
SEEDED = settings(
    max_examples=DAMAGED, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

WRONG_VALUES = [
    *(None, True, False, [], {}, [[]], [None], {"a": None}, {"a": "1"}, {"init": True}),
    *("", "a", "1", " ", "a|b", "a=b", "\u00e9", "\x7f", "\x85", "\n", "n" * 129, "__proto__"),
    *("<=", "aff", "not", ["not"], ["flag", "a"], ["flag", "a", 1, 1], ["aff", "?", "<", 1]),
    *(0, -1, 101, 1001, 10**6, 10**6 + 1, -(10**6) - 1, 2**53 + 1, 0.5, 1e-7),
    *map(Verbatim, ("1e999", "-0", "1e-999", "NaN", "-Infinity", "01", "1.", ".5", "+1", "0x1")),
    *map(Verbatim, (r'"\ud800"', r'"\udc00\ud800"', r'"\x41"', r'{"a":1,"\u0061":1}', "9" * 5000)),
    *(Verbatim("[" * depth + "]" * depth) for depth in (96, 97, 98, 99, 100)),
]
INSERTIONS = [
    *'{}[]",:\\-+.eE019 \t\n\x00\x0c\x1f\x7f\u00a0\ufeff\u2028',
    "",
    "//",
    "null",
    r"\ud83d",
]


@pytest.fixture(scope="module")
def twins():
    with open_pool(resolve_engines(["python", "typescript"]), timeout=120) as pool:
        assert pool.start() == []
        yield pool


@pytest.fixture(scope="module")
def drafts():
    return [draw_story(1, number) for number in range(STORIES)]


def test_generated_stories_are_valid_and_distinct(drafts):
    schema = Draft202012Validator(json.loads((ROOT / "spec/schemas/story.json").read_bytes()))
    texts = [draft.text() for draft in drafts]
    for text in texts:
        assert validate_story(text) == [], text
        schema.validate(json.loads(text))
    assert len(set(texts)) == STORIES


def test_the_twins_agree_on_generated_stories(twins, drafts):
    for number, draft in enumerate(drafts):
        case = FuzzCase(twins, Program("generated", draft.text()), seed=number + 1, paths=4)
        assert [failure.finding for _, failure in case.examine(PROBES)] == [], draft.text()
        assert case.results


def verdict(twins, text):
    """The error code, or None for a valid story, on which both twins must agree."""
    request = {"op": "validate", "program": text}
    replies = twins.each(lambda client: client.request(request, Reply))
    python, typescript = (reply.error and reply.error.code for reply in replies)
    assert python == typescript, (text, replies)
    return python


def places(value):
    """Every (container, key) in a document."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def with_damaged_structure(draft, random):
    document = copy.deepcopy(draft.document)
    everywhere = list(places(document))
    container, key = random.choice(everywhere)
    damage = random.choice(["replace", "replace", "delete", "copy", "rename or repeat"])
    if damage == "replace":
        container[key] = random.choice(WRONG_VALUES)
    elif damage == "delete":
        del container[key]
    elif damage == "copy":
        source, source_key = random.choice(everywhere)
        container[key] = copy.deepcopy(source[source_key])
    elif isinstance(container, list):
        container.append(container[key])
    else:
        name = random.choice([value for value in WRONG_VALUES if isinstance(value, str)])
        container[name] = container.pop(key)
    return replace(draft, document=document).text()


def with_damaged_text(draft, random):
    text = draft.text()
    start = random.choice([0, len(text), *random.choices(range(len(text)), k=20)])
    return text[:start] + random.choice(INSERTIONS) + text[start + random.choice([0, 1, 1, 5]) :]


@pytest.mark.parametrize("damaged", [with_damaged_structure, with_damaged_text])
def test_the_twins_give_one_verdict_on_damaged_stories(twins, drafts, damaged):
    short = [draft for draft in drafts if len(draft.text()) < 5_000]
    verdicts = set()

    # A true Random spreads the damage evenly; Hypothesis's own draws favour the first place.
    @seed(1)
    @SEEDED
    @given(st.integers(0, len(short) - 1), st.randoms(use_true_random=True))
    def agree(index, random):
        verdicts.add(verdict(twins, damaged(short[index], random)))

    agree()
    assert verdicts == {None, "invalid_story"}
