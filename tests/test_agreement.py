"""What two engines may spell differently and still agree, and what no engine may send."""

import base64
import math

import msgspec
import pytest

import twinstep
from in_memory import memory_engine
from twinstep.engines.replies import Played, decode
from twinstep.errors import JobError
from twinstep.state import PackedState, unpack

# MessagePack, by its specification. The keys are "a" (a161), "k" (a16b) and "z" (a17a).
REPEATS = {
    "vars has the key 'k'": "82 a16b01 a16b02",
    "vars.a has the key 'k'": "81 a161 82 a16b01 a16b02",
    r"vars.a\[1\].z has the key ''": "81 a161 92 00 81 a17a 82 a001 a002",
    # The key is spelled in two ways, in a map with a longer header than it needs.
    "vars.z has the key 'k'": "81 a17a de0002 a16b01 d9016b02",
    # Widening the float gains as many bytes as dropping the member loses.
    "vars.k has the key 'a'": "81 a16b 83 a161ccff a16102 a17aca3f800000",
}


def packed(text):
    return base64.b64encode(bytes.fromhex(text)).decode()


def executing(name, variables, **members):
    def execute(request):
        count = request["instructions"].count(["observe"])
        return {"answers": [{"vars": variables, **members}] * count}

    hello = {"name": name, "family": "test/1", "features": ["masks"], "buttons": ["a"]}
    return memory_engine(name, lambda: (hello, {"load": lambda _: {}, "execute": execute}))


def playing(name, variables="{}", code="no"):
    """An engine with the op `play` that has ended at the start, and so refuses every choice."""
    result = {"steps": [{"vars": msgspec.Raw(variables)}], "ending": "end", "error": {"code": code}}
    handlers = {"load": lambda _: {}, "play": lambda asked: {"runs": [result] * len(asked["runs"])}}
    return memory_engine(name, lambda: ({"name": name, "family": "test/1"}, handlers))


@pytest.fixture
def replay(tmp_path):
    program = tmp_path / "program.txt"
    program.write_text("x")
    return lambda *engines, **more: twinstep.replay(program, ["1"], engines=engines, **more)


@pytest.mark.parametrize("message", REPEATS)
def test_a_repeated_key_is_refused_by_name(message, replay):
    text = packed(REPEATS[message])
    last_values = packed(
        msgspec.msgpack.encode(msgspec.msgpack.decode(base64.b64decode(text))).hex()
    )
    for read in (PackedState.flat, PackedState(last_values).differences):
        with pytest.raises(JobError, match=message):
            read(PackedState(text))
    with pytest.raises(JobError, match="twice"):
        unpack(text)
    report = replay(executing("once", last_values), executing("twice", text))
    assert "twice" in report.errors[0]


def test_longer_encodings_are_not_taken_for_a_repeated_key():
    longer = PackedState(packed("de0001 d90161 dc0002 82 a16bcd0001 a17aca80000000 c7010031"))
    assert longer == PackedState(packed("81 a161 92 82 a17acb8000000000000000 a16b01 01"))
    assert math.copysign(1, unpack(longer.text)["a"][0]["z"]) == -1


def test_a_wide_integer_with_a_fraction_is_refused_and_not_rounded():
    with pytest.raises(JobError, match=r"spelled b'1\.5'"):
        unpack(packed("c70300 312e35"))


def test_a_variable_that_hides_a_part_of_another_is_refused():
    with pytest.raises(JobError, match=r"'a\.k' names two values"):
        PackedState(packed("82 a161 81a16b01 a3612e6b 02")).flat()
    beside = PackedState(packed("82 a161 81a16b01 a3612e7a 02"))
    assert beside.flat() == {"a": "map:1", "a.k": 1, "a.z": 2}


@pytest.mark.parametrize("variables", ['{"k":1,"k":":"}', r'{"k":1, "\u006b" : "\u003a"}'])
def test_a_repeated_key_in_a_reply_to_play_is_refused(variables, replay):
    once = playing("once", r'{"k":"\u003a"}')
    [finding] = replay(once, playing("twice", variables), allow_refusal=True).findings
    assert (finding.engine, finding.kind) == ("twice", "protocol")
    assert 'has the key "k" twice' in finding.message


def test_a_repeated_key_in_a_reply_of_a_story_engine_is_refused():
    reply = b'{"id":1,"runs":[{"steps":[{"at":"dock","vars":{"aff.mu":0,"aff.mu":95}}]}]}'
    with pytest.raises(msgspec.ValidationError, match=r'has the key "aff\.mu" twice'):
        decode(reply, Played)


def test_an_empty_at_is_no_at(replay):
    variables = packed("81 a16b01")
    nowhere = executing("nowhere", variables)
    report = replay(nowhere, executing("empty", variables, at=""))
    assert (report.findings, report.counts.failed) == ([], 0)
    [finding] = replay(nowhere, executing("somewhere", variables, at=" ")).findings
    assert finding.field == "at"


def test_outside_stories_refusals_agree_whatever_their_codes(replay):
    engines = playing("a", code="story_ended"), playing("b", code="game_over")
    report = replay(*engines, allow_refusal=True)
    assert (report.findings, report.errors, report.counts.passed) == ([], [], 1)
