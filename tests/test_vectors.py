"""`check --vectors`, and the format of the vectors that twinstep writes."""

import hashlib
import json
import zlib
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import twinstep
from in_memory import memory_engine
from twinstep import Shard
from twinstep.formats.report import render_json
from twinstep.reports.junit import render_junit
from twinstep.reports.wording import describe
from twinstep_kit.functions import function_handlers

# The check value of CRC-32, and its value for the empty text.
ROWS = [
    {"name": "check [1]", "function": "crc", "args": ["123456789"], "result": 0xCBF43926},
    {"function": "crc", "args": [""], "result": 0},
    {"name": "no text", "function": "crc", "args": [5], "threw": True},
    {"name": "wide", "function": "next", "args": [2**200], "result": {"$int": str(2**200 + 1)}},
]
RIGHT = {"crc": lambda text: zlib.crc32(text.encode()), "next": lambda n: n + 1}
SIGNED = RIGHT | {"crc": lambda text: (zlib.crc32(text.encode()) ^ 2**31) - 2**31}


def engine(functions, name="sdk", known=()):
    spec = memory_engine(name, lambda: function_handlers(functions, name=name))
    return replace(spec, known_failures=tuple(known))


@pytest.fixture
def check(tmp_path):
    def run(*engines, rows=ROWS, **settings):
        text = rows if isinstance(rows, str) else "\n".join(map(json.dumps, rows))
        (path := tmp_path / "vectors.json").write_bytes(text.encode())
        return twinstep.check(vectors=path, engines=engines, **settings)

    return run


@pytest.fixture
def record(tmp_path):
    def run(functions, **declared):
        program, out = tmp_path / "functions.json", tmp_path / "v.golden.jsonl"
        program.write_text(json.dumps({"twinstep_functions": 1, "functions": declared}))
        assert twinstep.golden_record(program, out, engines=[engine(functions)], paths=8).ok
        return out

    return run


def outcomes(report):
    return {verdict.case: verdict.outcome for verdict in report.cases}


@pytest.mark.parametrize(
    "text",
    [json.dumps(ROWS, indent=2), "\ufeff" + "\r\n\r\n".join(map(json.dumps, ROWS))],
    ids=["array", "lines"],
)
def test_each_row_is_a_named_case(check, text):
    report = check(engine(RIGHT), rows=text)
    assert report.ok
    assert [*outcomes(report)] == ["check [1]", "crc/2", "no text", "wide"]


def test_the_file_is_the_authority_even_against_every_engine(check):
    report = check(engine(SIGNED, "a"), engine(SIGNED, "b"), rows=[*ROWS, ROWS[0]])
    assert [(f.engine, f.case) for f in report.findings] == [
        (name, case) for name in "ab" for case in ("check [1]", "check [1] (2)")
    ]
    assert report.findings[0].outcomes == {
        "the vector": "returns 3421780262",
        "a": "returns -873187034",
    }
    cases = ElementTree.fromstring(render_junit(report)).findall(".//testcase[@classname='a']")
    assert [len(case.findall("failure")) for case in cases] == [1, 0, 0, 1, 0]
    assert "'--only=check [[]1]'" in report.findings[0].reproduce
    assert outcomes(check(engine(SIGNED), only=["check [[]1]"])) == {"check [1]": "failed"}


def test_members_reach_the_function_in_the_order_of_the_file(check):
    rows = [{"function": "keys", "args": [{"b": 1, "a": 2}], "result": ["a", "b"]}]
    assert check(engine({"keys": sorted}), rows=rows).ok
    assert check(engine({"keys": list}), rows=rows).status == 1


@pytest.mark.parametrize(
    ("functions", "known", "status", "excused"),
    [
        (SIGNED, ["check [1]"], 0, 1),
        (SIGNED, ["crc"], 0, 1),
        (SIGNED, ["check*", "wide"], 1, 1),
        (SIGNED, ["chekc"], 1, 0),
        (RIGHT, ["crc"], 1, 0),
        ({"crc": RIGHT["crc"]}, ["next"], 0, 1),
        ({}, ["*"], 2, 4),
    ],
)
def test_known_failures_must_still_fail(check, functions, known, status, excused):
    report = check(engine(functions, known=known))
    assert (report.status, report.counts.known) == (status, excused)


@pytest.mark.parametrize(("functions", "status"), [(RIGHT, 1), (SIGNED, 0)])
def test_merged_shards_find_a_listed_function_that_passes(check, tmp_path, functions, status):
    paths = [tmp_path / "1.json", tmp_path / "2.json"]
    rows = ROWS + ROWS[3:] * 3  # The second shard has no row of the listed function.
    for index, path in enumerate(paths, 1):
        part = check(engine(functions, known=["crc"]), rows=rows, shard=Shard(index, 2))
        assert part.ok
        path.write_bytes(render_json(part))
    merged = twinstep.merge(paths)
    assert (merged.status, [each.case for each in merged.findings]) == (status, ["crc"] * status)


def test_a_pattern_that_matches_nothing_is_an_error(check):
    assert "matches no case" in check(engine(RIGHT), only=["wdie"]).errors[0]
    assert "matches no case" in check(engine(RIGHT), known_failures=["wdie"]).errors[0]


def test_ignoring_every_result_is_no_pass(check):
    assert check(engine(SIGNED), ignore=["*"]).status == 2


def test_a_missing_or_crashing_function_hides_no_other(check):
    def crash(text):
        raise SystemExit(3)

    for functions, kind in (({}, "unimplemented"), ({"crc": crash}, "crash")):
        report = check(engine(functions | {"next": abs}), rows=ROWS[:3] * 3 + ROWS[3:])
        assert {(f.function, f.kind) for f in report.findings} == {
            ("crc", kind),
            ("next", "mismatch"),
        }
        assert report.counts.passed == 0


def test_shards_merge(check, tmp_path):
    paths = [tmp_path / "1.json", tmp_path / "2.json"]
    for index, path in enumerate(paths, 1):
        path.write_bytes(render_json(check(engine(SIGNED), shard=Shard(index, 2))))
    assert [finding.case for finding in twinstep.merge(paths).findings] == ["check [1]"]


def test_a_finding_shows_what_was_thrown_but_no_secret(check, monkeypatch):
    monkeypatch.setenv("SDK_TOKEN", "hunter2hunter2")
    report = check(engine(RIGHT | {"crc": lambda text: {}["hunter2hunter2"]}))
    assert [f.outcomes["sdk"] for f in report.findings] == ["throws KeyError: '<SDK_TOKEN>'"] * 2


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("[]", "holds no vector"),
        ('\n{"function":"f","args":[]}', "line 2 is not a vector: it needs either"),
        ('[{"function":"f","args":[],"result":1,"threw":true}]', "row 1 is not a vector"),
        ('{"function":"f","args":[],"expected":1}', "unknown field `expected`"),
        ('{"function":"f","args":[],"result":1,"result":2}', 'the key "result" twice'),
        ('{"function":"f","args":[NaN],"result":1}', "not finite"),
        ('{"function":"f","args":[],"result":1e999}', "beyond any"),
        ('{"function":"f","args":["\\ud800"],"result":1}', "surrogate"),
        ('{"function":"f","args":[],"result":{"$int":"0x1"}}', "string of digits"),
        ('{"function":"f","args":[],"result":1}\n{"funct', "not JSON"),
    ],
)
def test_a_bad_row_is_an_error(check, text, error):
    report = check(engine({"f": lambda *_: 1}), rows=text)
    assert report.status == 2
    assert error in report.errors[0]


def test_written_vectors_survive_a_reader_that_has_only_doubles(record, check):
    examples = [[2**53 - 1], [-(2**53)], [2**200 + 1], [{"$int": "7"}]]
    out = record({"same": lambda x: x}, same={"args": [{}], "examples": examples})
    rows = [json.loads(line, parse_int=float) for line in out.read_bytes().splitlines()[1:]]
    due = [2**53 - 1, {"$int": "-9007199254740992"}, {"$int": str(2**200 + 1)}]
    due.append({"$map": {"$int": "7"}})
    assert [(row["args"], row["result"]) for row in rows[:4]] == [([each], each) for each in due]
    assert check(engine({"same": lambda x: x}), rows=rows).ok
    assert twinstep.check(vectors=out, engines=[engine({"same": lambda x: x})]).ok


@pytest.mark.parametrize(("version", "result"), [(3, "dict"), (5, "int")])
def test_another_program_can_write_a_golden_file_of_vectors(tmp_path, version, result):
    def sha(text):
        return "sha256:" + hashlib.sha256(text.encode()).hexdigest()

    program, blank = '{"twinstep_functions":1,"functions":{"f":{"args":[{},{}]}}}', "0" * 64
    header = {"checksum": f"sha256:{blank}", "twinstep_golden": version, "family": "functions/1"}
    header |= {"program": "f.json", "logic_hash": sha(program), "rows": 1}
    header["sampling"] = {"strategy": "recorded", "seed": 1, "max_steps": 1}
    row = {"args": [{"$int": "7"}, {"b": 1e30, "a": "é"}], "function": "f", "result": result}
    text = f"{json.dumps(header)}\n{json.dumps(row)}\n"
    text = text.replace(f"sha256:{blank}", sha(text))
    (tmp_path / "f.json").write_text(program)
    engines = [engine({"f": lambda x, _: type(x).__name__})]
    for written, status in ((text, 0), (text.replace("1e+30", "1e+31"), 2)):
        (path := tmp_path / "v.golden.jsonl").write_text(written)
        assert twinstep.check(golden=path, engines=engines).status == status


def test_check_of_a_golden_file_says_that_a_function_is_missing(record):
    out = record(RIGHT, next={"args": [{"type": "integer"}]}, crc={"args": [{"type": "string"}]})
    report = twinstep.check(golden=out, engines=[engine({"crc": len})])
    assert [(f.kind, f.function) for f in report.findings] == [
        ("unimplemented", "next"),
        ("mismatch", "crc"),
    ]
    assert "lacks the function next" in describe(report.findings[0])
    assert report.counts.not_judged == 0
