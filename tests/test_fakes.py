"""A fake is wrong in its named way alone."""

import json

import twinstep
from fakes import fake_engine, fake_handlers
from support import FERRY, ferry, write_json
from twinstep.families.story.suite.catalogue import all_cases
from twinstep.families.story.suite.sizes import LARGE_CASES
from twinstep_kit.serve import responder


def test_the_port_is_correct_without_a_fake():
    """Each size is tried past 8 bits. No fake is for the cases past 16, which take seconds."""
    cases = [case.name for case in all_cases() if case not in LARGE_CASES]
    report = twinstep.check(engines=[fake_engine("port")], only=cases, strict=True)
    assert report.ok
    untried = {verdict.case for verdict in report.cases if verdict.outcome != "passed"}
    assert untried <= {"repeatability/turkish-locale", "repeatability/code-page"}


def test_a_fake_answers_in_memory():
    respond = responder(*fake_handlers("wrong_basis", "without=prng"))
    assert respond(b'{"id":1,"op":"digest","texts":[""]}\n') == b'{"id":1,"digests":[2166136263]}\n'
    assert "prng" not in json.loads(respond(b'{"id":2,"op":"hello"}\n'))["ops"]


def test_a_planted_fault_shows_where_the_story_puts_it(tmp_path):
    fault = {"at": "deck", "vars": {"flag.paid": 1}}
    story = write_json(tmp_path / "story.json", ferry() | {"fault": fault})
    [finding] = twinstep.diff(story, engines=["python", fake_engine("port", "planted")]).findings
    assert (finding.choices, finding.field) == (["search", "pay"], "vars.flag.ghost")


def test_a_fake_can_exit_on_its_second_choice():
    engines = ["python", fake_engine("port", "on_second_choice=exit")]
    assert twinstep.replay(FERRY, ["jump"], engines=engines).ok
    assert twinstep.replay(FERRY, ["jump", "swim"], engines=engines).findings[0].kind == "crash"
