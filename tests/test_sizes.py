"""The generated cases, and the causes that survive an engine's crashes."""

import pytest

from in_memory import memory_engine
from twinstep.families.story.diagnosis.model import NO_STORY, parse
from twinstep.families.story.diagnosis.ops import ModelEngine
from twinstep.families.story.faults.fault import catalogue
from twinstep.families.story.suite import large_stories
from twinstep.families.story.suite.catalogue import all_cases, spec_cases
from twinstep.families.story.suite.ladder import check_suite
from twinstep.families.story.suite.sizes import LARGE_CASES, PAST_8_BITS, QUANTITIES
from twinstep.running.totals import JOB_RESTARTS
from twinstep.suite.case import select
from twinstep_story import validate_story
from twinstep_story.adapter import HELLO, handlers


@pytest.mark.parametrize(
    ("generate", "size"),
    [*((each.generate, PAST_8_BITS) for each in QUANTITIES), (large_stories.gains, 4300)],
)
def test_the_story_is_valid_and_the_model_gives_the_replies(generate, size):
    generated = generate(size)
    assert not (generated.program and validate_story(generated.program))
    story = parse(generated.program) if generated.program else NO_STORY
    assert generated.questions
    for request, reply in generated.questions:
        assert ModelEngine(story).answer(request) == reply


def test_the_large_cases_are_in_check_but_not_before_a_recording():
    assert set(LARGE_CASES) <= set(all_cases())
    assert not {case.name for case in LARGE_CASES} & {case.name for case in spec_cases()}


def test_a_fault_names_cases_that_exist():
    names = {case.name for case in all_cases()}
    for fault in catalogue():
        assert fault.caught_by and set(fault.caught_by) <= names, fault.name


def test_a_cause_is_named_although_the_engine_then_keeps_crashing():
    cases = select(spec_cases(), ["digest"])
    crashes = []

    def make_handlers():
        ops = handlers()
        right = ops["digest"]

        def digest(request):
            if any(len(text) > 1 for text in request["texts"]):
                crashes.append(request)
                raise SystemExit(1)
            return {"digests": [(n + 2**31) % 2**32 - 2**31 for n in right(request)["digests"]]}

        return HELLO, {**ops, "digest": digest}

    report = check_suite([memory_engine("port", make_handlers)], cases, strict=True)
    assert len(crashes) >= JOB_RESTARTS
    assert report.findings[0].mistake == "signed-digest"
