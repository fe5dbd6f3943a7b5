"""What a finding says when engines differ and the game has a checksum, or a function is a hash."""

import hashlib
import json
import struct
import zlib
from functools import partial, reduce
from itertools import accumulate

import mmh3
import pytest
import xxhash

import twinstep
from checksum_game import mine
from support import python_engine
from twinstep.comparison.canonical_strings import canonical_cause
from twinstep.comparison.hashes.mistakes import Hashed, hash_cause
from twinstep.state import spell

TEXTS = [
    "turn=1|Zoë:20",
    "turn=12|Zoë:7,\U0001f409:3",
    "t",
    "turn=130|Bo:1;Åsa:44",
    "x|é",
    "plain text",
]
NAMES = "server", "client"


def utf8(text):
    return text.encode()


def utf16(text):
    data = text.encode("utf-16-le")
    return struct.unpack(f"<{len(data) // 2}H", data)


def signed_bytes(text):
    return struct.unpack(f"{len(text.encode())}b", text.encode())


def int32(value):
    return (value + 2**31) % 2**32 - 2**31


def fnv1a(text, units=utf8, basis=0x811C9DC5, prime=16777619, modulus=2**32):
    return reduce(lambda h, unit: (h ^ unit) * prime % modulus, units(text), basis)


def fnv1(text):
    return reduce(lambda h, byte: h * 16777619 % 2**32 ^ byte, text.encode(), 0x811C9DC5)


def fnv1a_in_floats(text, units=utf8, basis=0x811C9DC5):
    return reduce(lambda h, unit: int(int32(h ^ unit) * 16777619.0) % 2**32, units(text), basis)


def polynomial(text, units=utf8, factor=33, seed=5381, modulus=2**32):
    return reduce(lambda h, unit: (h * factor + unit) % modulus, units(text), seed)


def low_bytes(text):
    return bytes(unit % 256 for unit in utf16(text))


def cause_of(right, wrong, texts=TEXTS):
    return hash_cause([Hashed(t, spell(right(t)), spell(wrong(t))) for t in texts], NAMES)


def test_the_hashes_of_these_tests_give_their_published_values():
    assert (fnv1a("foobar"), fnv1("foobar")) == (0xBF9CF968, 0x31F0B262)


FNV_64 = {"basis": 77, "prime": 0x100000001B3, "modulus": 2**64}
JAVA = {"factor": 31, "seed": 0}


@pytest.mark.parametrize(
    ("right", "wrong", "mistake", "said"),
    [
        (fnv1a, fnv1a_in_floats, "float-multiply", "FNV-1a in 32 bits, and"),
        (
            partial(fnv1a, basis=987654321),
            lambda text: int32(fnv1a_in_floats(text, utf16, 987654321)),
            "float-multiply",
            "UTF-16 units, where server hashes UTF-8 bytes; and client's result is a signed",
        ),
        (
            partial(fnv1a, **FNV_64),
            partial(fnv1a, units=signed_bytes, **FNV_64),
            "signed-bytes",
            "from 77",
        ),
        (fnv1a, fnv1, "other-hash", "client computes FNV-1 in 32 bits"),
        (fnv1a, partial(fnv1a, basis=216613626), "other-hash", "starting from 216613626"),
        (polynomial, partial(polynomial, modulus=2**999), "missing-mask", "djb2"),
        (
            partial(polynomial, **JAVA),
            partial(polynomial, units=utf16, **JAVA),
            "utf-16-units",
            "Java",
        ),
        (
            lambda text: zlib.crc32(text.encode(), 0xFEED),
            lambda text: int32(zlib.crc32(text.encode(), 0xFEED)),
            "signed-result",
            "CRC-32, starting from 65261",
        ),
        (
            lambda text: zlib.adler32(text.encode(), 9),
            lambda text: zlib.adler32(low_bytes(text), 9),
            "text-encoding",
            "Adler-32, starting from 9",
        ),
        (
            lambda text: mmh3.hash(text, 0x51ED270B, signed=False),
            lambda text: mmh3.hash(text.encode("utf-16-le"), 0x51ED270B, signed=False),
            "text-encoding",
            "MurmurHash3 in 32 bits, starting from 1374496523",
        ),
        (
            lambda text: xxhash.xxh64_hexdigest(text.encode(), 2024),
            lambda text: xxhash.xxh64_hexdigest(low_bytes(text), 2024),
            "text-encoding",
            "xxHash in 64 bits, starting from 2024",
        ),
        (
            lambda text: hashlib.sha256(text.encode()).hexdigest()[:12],
            lambda text: hashlib.sha256(low_bytes(text)).hexdigest()[:12],
            "text-encoding",
            "SHA-256, cut to its first 48 bits",
        ),
        (
            lambda text: struct.unpack_from("<I", hashlib.md5(text.encode()).digest())[0],
            lambda text: struct.unpack_from("<i", hashlib.md5(text.encode()).digest())[0],
            "signed-result",
            "MD5, cut to its first 32 bits, read little-endian",
        ),
        (
            lambda text: f"{fnv1a(text):08x}",
            lambda text: f"{fnv1a(text):X}",
            "hash-spelling",
            "FNV",
        ),
    ],
)
def test_a_mistake_is_named_with_its_algorithm(right, wrong, mistake, said):
    cause, _ = cause_of(right, wrong)
    assert (cause.mistake, said in cause.description) == (mistake, True), cause.description


def test_the_side_with_the_mistake_is_blamed_whichever_is_first():
    assert cause_of(fnv1a_in_floats, fnv1a)[1] == "server"


def test_nothing_is_said_where_nothing_fits():
    assert cause_of(fnv1a, lambda text: fnv1a(text[::-1])) is None
    assert cause_of(fnv1a, lambda text: fnv1a_in_floats(text) + (text == "t")) is None
    assert cause_of(fnv1a, fnv1a_in_floats, TEXTS[:1]) is None


@pytest.mark.parametrize(
    ("one", "other", "mistake"),
    [
        ("3|Bo:1,Zed:1,anna:1|Bo,anna", "3|anna:1,Bo:1,Zed:1|anna,Bo", "collation"),
        ("Eve=2;Zoe=3;Émile=4", "Émile=4;Eve=2;Zoe=3", "collation"),
        ("B_=3;b1=2", "b1=2;B_=3", "letter-case"),
        (
            '[{"hp":3,"n":"Bo"},{"hp":5,"n":"al"}]',
            '[{"hp":5,"n":"al"},{"hp":3,"n":"Bo"}]',
            "collation",
        ),
        ("\uff21:1,\U0001f409:2", "\U0001f409:2,\uff21:1", "utf-16-order"),
        ("10:a,9:b", "9:b,10:a", "numeric-order"),
        ("x=1.0|y=1e-07|z=-0.0", "x=1|y=1e-7|z=0", "number-spelling"),
        ("on=True|who=None", "on=true|who=null", "boolean-spelling"),
        ("id=0AFF", "id=0aff", "letter-case"),
        ('{"a": 1}', '{"a":1}', "spacing"),
        ('"Zo\\u00eb"', '"Zoë"', "escapes"),
        ("a:1,b:2,c:3", "c:3,a:1,b:2", None),
        ("x=1.5", "x=2", None),
    ],
)
def test_the_cause_of_another_canonical_string(one, other, mistake):
    named = canonical_cause([(one, other)], NAMES)
    assert (named and named[0].mistake) == mistake


@pytest.fixture
def diff(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("twinstep.jobs.diff.audit_checksum", lambda *_: None)
    (tmp_path / "level.json").write_text('{"turns": 14}')

    def findings(*engines, checksum="sum", canonical="text"):
        declared = {"checksum": checksum, "canonical": checksum and canonical}
        quick = {"paths": 16, "explore": 0, "self_checks": 0, "shrink": 100}
        return twinstep.diff("level.json", engines=engines, **declared, **quick).findings

    return findings


def test_the_checksum_neither_leads_nor_joins_two_bugs(diff):
    findings = diff(mine(".", "a"), mine(".", "b", "rich", "drift"))
    groups = sorted([each.group for each in finding.differences] for finding in findings)
    assert groups == [["vars.aim"], ["vars.gold"]]
    assert {finding.detail.split("\n")[-1] for finding in findings} == {
        "the checksum noticed at the same step"
    }


def test_a_finding_says_how_much_later_the_checksum_noticed(diff):
    [finding] = diff(mine(".", "a", "aim"), mine(".", "b", "aim", "drift"))
    assert (finding.field, finding.step) == ("vars.aim", 2)
    assert "the checksum noticed 4 steps later, at step 6" in finding.detail


def test_a_mistake_in_the_hash_hides_no_bug_in_the_state(diff):
    findings = diff(mine(".", "a"), mine(".", "b", "rich", hash="signed"))
    assert {(each.field, each.mistake) for each in findings} == {
        ("vars.sum", "signed-result"),
        ("vars.gold", None),
    }


def test_a_canonical_string_is_marked_where_it_parts(diff):
    [finding] = diff(mine(".", "a"), mine(".", "b", "format"))
    assert (finding.field, finding.cause) == ("vars.text", None)
    assert finding.detail.split("\n")[::3] == ["the canonical strings part at character 2:", "   ^"]


def test_a_field_that_behaves_like_a_hash_is_to_be_declared(diff):
    [finding] = diff(mine(".", "a"), mine(".", "b", hash="crc"), checksum=None)
    assert "--checksum sum" in finding.advice


SDK = """
import functools
from twinstep_kit import serve_functions

def key(text):
    return functools.reduce(lambda h, b: int((h ^ b) * {}) % 2**32, text.encode(), 12345)

serve_functions(dict(key=key), name="sdk")
"""


def test_a_function_from_one_text_to_a_hash(tmp_path):
    declared = {"twinstep_functions": 1, "functions": {"key": {"args": [{"type": "string"}]}}}
    (path := tmp_path / "functions.json").write_text(json.dumps(declared))
    floats = python_engine(tmp_path, "floats", SDK.format("16777619.0"))
    exact = python_engine(tmp_path, "exact", SDK.format("16777619"))
    [finding] = twinstep.diff(
        path, engines=[floats, exact], paths=1, self_checks=0, shrink=50
    ).findings
    assert (finding.engine, finding.mistake) == ("floats", "float-multiply")
    assert "starting from 12345" in finding.cause

    rows = [{"function": "key", "args": [t], "result": fnv1a(t, basis=12345)} for t in TEXTS]
    (path := tmp_path / "vectors.json").write_text(json.dumps(rows))
    assert twinstep.check(vectors=path, engines=[floats]).findings[0].mistake == "float-multiply"


@pytest.mark.parametrize("modulus", [65536, 65535])
def test_adler_32_with_a_wrong_modulus_is_not_taken_for_another_seed(modulus):
    def wrong(text):
        sums = [*accumulate(text.encode(), initial=1)]
        return sum(sums[1:]) % modulus << 16 | sums[-1] % modulus

    texts = [f"{'a long state ' * 4}{turn}" for turn in range(10, 20)]
    samples = [Hashed(t, spell(zlib.adler32(t.encode())), spell(wrong(t))) for t in texts]
    cause, blamed = hash_cause(samples, NAMES)
    assert (cause.mistake, blamed) == ("wrong-modulus", "client")
