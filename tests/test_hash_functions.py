"""Functions as SDKs have them: distinct keys, every length, known failures and what was thrown."""

import hashlib
import json
import zlib
from dataclasses import replace

import pytest

import twinstep
from in_memory import memory_engine
from twinstep import Shard
from twinstep.families.functions.calls import Calls
from twinstep.families.functions.declarations import functions_in
from twinstep.formats.report import render_json
from twinstep.model import Program
from twinstep.reports.regressions import save_regressions
from twinstep.reports.wording import describe
from twinstep_kit.functions import function_handlers

TEXT, BYTE = {"type": "string"}, {"type": "integer", "minimum": 0, "maximum": 255}
QUICK = {"paths": 2, "self_checks": 0}


def engine(name, known=(), **functions):
    spec = memory_engine(name, lambda: function_handlers(functions, name=name))
    return replace(spec, known_failures=tuple(known))


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


def sound(*arguments):
    return sha(json.dumps(arguments, sort_keys=True))


@pytest.fixture
def audit(declare, tmp_path):
    def run(schemas, key, shrink=50):
        file = declare(key={"args": schemas, "distinct": True})
        out = tmp_path / "v.golden.jsonl"
        out.unlink(missing_ok=True)
        engines = [engine("a", key=key)]
        report = twinstep.golden_record(file, out, engines=engines, paths=3, shrink=shrink)
        assert out.exists() == report.ok
        return report

    return run


@pytest.mark.parametrize(
    ("schemas", "key", "place"),
    [
        ([TEXT, TEXT], lambda a, b: sha(a + b), "args[0], args[1]"),
        ([TEXT, TEXT], lambda a, b: zlib.crc32(f"{a}|{b}".encode()) % 2**16, "args[0], args[1]"),
        ([BYTE, BYTE], lambda a, b: sha(f"{a}{b}"), "args[0], args[1]"),
        ([BYTE, {"type": "boolean"}], lambda a, b: sound(a), "all of args[1]"),
        ([TEXT], lambda a: sha(a[:256]), "all of args[0]"),
        ([TEXT], lambda a: 7, "all of args[0]"),
        (
            [{"type": "array", "items": TEXT}],
            lambda a: sha(f"{len(a)}" + ",".join(a)),
            "args[0][1]",
        ),
        ([{"type": "number"}], lambda a: sha(f"{a:.6g}"), "all of args[0]"),
    ],
)
def test_a_key_that_is_not_distinct_is_not_recorded(audit, schemas, key, place):
    finding = audit(schemas, key).findings[0]
    one, other = (json.loads(choice)[1] for choice in finding.choices)
    assert one != other
    assert key(*one) == key(*other)
    assert place in finding.fix


@pytest.mark.parametrize(
    "narrowed",
    [str, lambda h: int(h, 16) % 2**16, lambda h: h[:2], lambda h: int(h, 16) % 600 / 600],
)
def test_a_sound_key_passes_however_narrow(audit, narrowed):
    assert audit([TEXT, BYTE], lambda *arguments: narrowed(sound(*arguments))).ok


def test_a_collision_fails_its_rerun_and_its_regression_case_until_it_is_mended(declare, tmp_path):
    file = declare(key={"args": [BYTE, BYTE], "distinct": True})
    summed, mended = [engine("a", key=lambda a, b: sound(a + b))], [engine("a", key=sound)]
    report = twinstep.selfcheck(file, engines=summed, paths=1, shrink=300)
    [finding] = report.findings
    assert sorted(finding.choices) == ['["key",[0,1]]', '["key",[1,0]]']
    save_regressions(report, saved := tmp_path / "regressions.json")
    for engines, status in ((summed, 1), (mended, 0)):
        assert twinstep.replay(file, finding.choices, engines=engines).status == status
        assert twinstep.check(regression=saved, engines=engines).status == status
    report = twinstep.diff(file, engines=[*mended, engine("b", key=sound)], **QUICK)
    assert report.ok
    assert any(note.startswith("key is distinct on b") for note in report.notes)


def test_default_vectors_hold_every_length_of_each_string_and_byte_list(declare, tmp_path):
    nested = {"properties": {"data": {"type": "array", "items": BYTE}}, "type": "object"}
    file, out = declare(f=[{"type": ["string", "null"]}, nested]), tmp_path / "v.golden.jsonl"
    assert twinstep.golden_record(file, out, engines=[engine("a", f=lambda text, _: not text)]).ok
    calls = [json.loads(line)["args"] for line in out.read_bytes().splitlines()[1:]]
    assert len(calls) == 500
    assert {len(text.encode()) for text, _ in calls if text is not None} >= {*range(261)}
    assert {len(record.get("data", ())) for _, record in calls} >= {*range(261)}


def test_a_short_diff_finds_a_hash_that_is_wrong_at_55_bytes(declare):
    wrong = engine("b", f=lambda text: sha(text + "\0" * (len(text.encode()) == 55)))
    report = twinstep.diff(
        declare(f=[TEXT]), engines=[engine("a", f=sha), wrong], **QUICK, shrink=0
    )
    assert [len(json.loads(f.choices[0])[1][0]) for f in report.findings] == [55]


@pytest.mark.parametrize(
    ("theirs", "known", "status", "outcome"),
    [
        ({}, ["g"], 0, "known"),
        ({"g": str}, ["g*"], 0, "known"),
        ({"g": abs}, ["g"], 1, "failed"),
        ({"g": str}, ["h"], 1, "failed"),
    ],
)
def test_known_failures_hold_in_diff(declare, theirs, known, status, outcome):
    engines = [engine("b", known, f=abs, **theirs), engine("a", f=abs, g=abs)]
    report = twinstep.diff(declare(f=[BYTE], g=[BYTE]), engines=engines, **QUICK, shrink=0)
    assert report.status == status
    assert outcome in {verdict.outcome for verdict in report.cases if verdict.case == "g"}
    assert any("match no function" in note for note in report.notes) == (known == ["h"])


def test_a_known_failure_hides_no_other_engine_and_merges(declare, tmp_path):
    file = declare(f=[BYTE], g=[BYTE])
    known = [engine("a", ["f"], f=str, g=abs), engine("b", f=abs, g=abs)]
    report = twinstep.diff(file, engines=[*known, engine("c", f=str, g=abs)], **QUICK, shrink=0)
    assert [finding.engine for finding in report.findings] == ["c"]
    paths = [tmp_path / "1.json", tmp_path / "2.json"]
    for index, path in enumerate(paths, 1):
        engines = [*known, engine("c", f=abs, g=abs)]
        part = twinstep.diff(file, engines=engines, **QUICK, shard=Shard(index, 2))
        path.write_bytes(render_json(part))
    merged = twinstep.merge(paths)
    assert (merged.status, merged.counts.passed, merged.counts.known) == (0, 2, 1)


def test_an_engine_that_is_known_to_fail_everything_does_not_pass(declare):
    engines = [engine("a", ["*"], f=str), engine("b", f=abs), engine("c", f=abs)]
    report = twinstep.diff(declare(f=[BYTE]), engines=engines, **QUICK, shrink=0)
    assert (report.status, [error[:19] for error in report.errors]) == (2, ["a: it passed no sel"])


@pytest.mark.parametrize(("example", "status"), [(6, 1), (777, 0)])
def test_merged_shards_find_a_known_failure_that_passes(declare, tmp_path, example, status):
    """Only the first shard makes the example's call, so only it can fail."""
    file = declare(f={"args": [{"type": "integer"}], "examples": [[example]]}, g=[BYTE])
    engines = [
        engine("a", f=abs, g=abs),
        engine("b", ["f"], f=lambda n: abs(n) + (n == 777), g=abs),
    ]
    paths = [tmp_path / "1.json", tmp_path / "2.json"]
    for index, path in enumerate(paths, 1):
        part = twinstep.diff(file, engines=engines, **QUICK, shrink=0, shard=Shard(index, 2))
        assert part.ok
        path.write_bytes(render_json(part))
    merged, whole = twinstep.merge(paths), twinstep.diff(file, engines=engines, **QUICK, shrink=0)
    assert (merged.status, merged.findings, merged.counts) == (status, whole.findings, whole.counts)


def test_what_was_thrown_is_shown_and_never_compared(declare):
    file, typo = declare(f=[BYTE]), engine("b", f=lambda n: n.misspelt)
    [finding] = twinstep.diff(file, engines=[engine("a", f=abs), typo], **QUICK).findings
    assert "b throws AttributeError: 'int' object has no attribute 'misspelt'" in describe(finding)
    assert (finding.mark, finding.advice) == (None, None)
    report = twinstep.diff(file, engines=[engine("a", f=lambda n: n / 0), typo], **QUICK)
    assert not report.findings
    assert "throws ZeroDivisionError" in report.errors[0]


def test_a_call_that_is_not_declared_is_left_as_it_is_by_shrinking(declare):
    declared = functions_in(Program("p", declare(f=[BYTE]).read_text()))
    calls = Calls.of(declared, ["f"], None)
    assert calls.simplifiers(['["g",[7]]', '["f",["text"]]']) == []
    assert calls.simplifiers(['["f",[7]]'])
