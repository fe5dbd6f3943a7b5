"""Plain functions: `diff`, `replay` and test vectors."""

import json
import math
import random
import re
from dataclasses import replace
from itertools import count

import pytest

import twinstep
from in_memory import memory_engine
from support import write_json
from twinstep import Shard
from twinstep.formats.report import render_json
from twinstep.reports.wording import describe
from twinstep.state import flatten, unflatten
from twinstep_kit.functions import function_handlers

pytestmark = pytest.mark.usefixtures("few_loads", "without_threads")

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
SMALL = {"type": "integer", "minimum": -1000, "maximum": 1000}


def engine(name, functions):
    """`functions` may be a function that gives them, which each fresh process then calls."""
    make = functions if callable(functions) else lambda: functions
    return memory_engine(name, lambda: function_handlers(make(), name=name))


def pair(ours, theirs):
    return [engine("a", ours), engine("b", theirs)]


def verdicts(report):
    return {verdict.case: verdict.outcome for verdict in report.cases if verdict.engine == "b"}


def calls(report):
    return sorted(finding.call for finding in report.findings)


def utf16_length(text):
    return len(text.encode("utf-16-le")) // 2


def test_by_default_each_function_gets_ten_thousand_calls_and_its_examples(declare):
    seen = []
    file = declare(f={"args": [NUMBER, TEXT], "examples": [[7, "my example"]]})
    report = twinstep.diff(
        file, engines=pair({"f": lambda *a: seen.append(a) or a[1]}, {"f": lambda *a: a[1]})
    )
    assert (report.status, report.counts.passed, report.warnings) == (0, 1, [])
    assert report.tables[0].rows == [["f", "agrees", 10_001, ""]]
    assert (7.0, "my example") in seen
    assert {type(number) for number, _ in seen} == {float}


def test_a_failure_is_one_simple_call_and_reads_as_one(declare):
    file = declare(bucket=[TEXT, TEXT, {"enum": [1, 2]}], same=[TEXT])
    engines = pair(
        {"bucket": lambda a, b, n: len(b) * n, "same": str},
        {"bucket": lambda a, b, n: utf16_length(b) * n, "same": str},
    )
    report = twinstep.diff(file, engines=engines, paths=20)
    [finding] = report.findings
    assert 'bucket("", "😀", 1)\n    a returns 1\n    b returns 2\n' in describe(finding)
    assert verdicts(report) == {"bucket": "failed", "same": "passed"}
    assert calls(twinstep.replay(file, finding.choices, engines=engines)) == [finding.call]


def test_one_kind_of_failure_hides_no_other(declare):
    def wrong(operator, text):
        if operator == "upper" or not text or max(text) > "\uffff":
            return -1
        return 1 // (text != "null")

    file = declare(f=[{"enum": ["lower", "upper"]}, TEXT])
    report = twinstep.diff(file, engines=pair({"f": lambda o, t: 1}, {"f": wrong}), paths=100)
    assert {'f("lower", "")', 'f("lower", "null")', 'f("lower", "😀")'} < {*calls(report)}
    assert any(call.startswith('f("upper"') for call in calls(report))


def test_a_bug_is_not_split_by_an_enum_that_it_does_not_need(declare):
    def wrong(weapon, element, level):
        return 9 * (level < 0) + 5 * (weapon == "c")

    file = declare(f=[{"enum": [*"abcdef"]}, {"enum": [*"uvwxyz"]}, SMALL])
    report = twinstep.diff(file, engines=pair({"f": lambda *_: 0}, {"f": wrong}), paths=6)
    assert calls(report) == ['f("a", "u", -1)', 'f("c", "u", 0)']
    assert not any("in no finding" in note for note in report.notes)


def test_shards_merge_into_the_same_kinds(declare, tmp_path):
    file = declare(f=[NUMBER], g=[SMALL])
    engines = pair({"f": abs, "g": abs}, {"f": lambda x: x or None, "g": abs})
    for index in (1, 2):
        part = twinstep.diff(file, engines=engines, paths=10, shard=Shard(index, 2))
        (tmp_path / f"{index}.json").write_bytes(render_json(part))
    merged = twinstep.merge([tmp_path / "1.json", tmp_path / "2.json"])
    assert merged.status == 1
    assert calls(merged) == ["f(-1.0)", "f(0.0)"]


def test_a_function_that_crashes_its_engine_hides_no_other(declare):
    def crash(number):
        raise SystemExit(3)

    file = declare(f=[SMALL], g=[SMALL], h=[SMALL])
    engines = pair({"f": abs, "g": abs, "h": abs}, {"f": crash, "g": int, "h": abs})
    report = twinstep.diff(file, engines=engines, paths=10)
    assert [(f.kind, f.call) for f in report.findings] == [("crash", "f(0)"), ("mismatch", "g(-1)")]
    assert verdicts(report)["h"] == "passed"


@pytest.mark.parametrize(
    ("ours", "theirs", "alike"),
    [
        (2, 2.0, True),
        ({"x": [1, 2**60, 10**22]}, {"x": [1.0, 2.0**60, 1e22]}, True),
        (int(1.7e308), 1.7e308, True),
        (math.nan, math.nan, True),
        (0, -0.0, False),
        ([0.0], [-0.0], False),
        (2**53 + 1, 2.0**53, False),
        (10**23, 1e23, False),
        (1, True, False),
        (1, "1", False),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_whole_numbers_compare_by_value(declare, ours, theirs, alike):
    engines = pair({"f": lambda: ours}, {"f": lambda: theirs})
    assert twinstep.replay(declare(f=[]), ['["f",[]]'], engines=engines).ok == alike


def test_ulps_reach_floats_that_happen_to_be_whole(declare):
    file = declare(f=[{"type": "number", "minimum": 1, "maximum": 1e30}])
    engines = pair({"f": float}, {"f": lambda x: math.nextafter(x, math.inf)})
    report = twinstep.diff(file, engines=engines, paths=20, ulps=["result=1"])
    assert (report.status, report.warnings) == (0, [])


def test_throwing_is_a_result_but_nothing_else_is_no_pass(declare):
    file = declare(f=[SMALL], never=[SMALL])
    engines = pair(
        {"f": lambda n: [0][n and 9], "never": lambda n: n / 0},
        {"f": lambda n: {0: 0}[n], "never": lambda n: n[0]},
    )
    report = twinstep.diff(file, engines=engines, paths=10)
    assert (report.status, verdicts(report)) == (2, {"f": "passed", "never": "not_judged"})
    assert "never: every call threw" in report.errors[0]


def test_a_function_that_an_engine_lacks_is_no_pass(declare, tmp_path):
    file, engines = declare(f=[SMALL], g=[SMALL]), pair({"f": abs, "g": abs}, {"f": abs})
    report = twinstep.diff(file, engines=engines, paths=5)
    assert [(f.engine, f.kind, f.case) for f in report.findings] == [("b", "unimplemented", "g")]
    assert verdicts(report) == {"f": "passed", "g": "failed"}
    recorded = twinstep.golden_record(file, tmp_path / "v.golden.jsonl", engines=engines)
    assert "b lacks the function g" in recorded.errors[0]


def cached_by_value():
    cache = {}
    return {"f": lambda x: cache.setdefault(x, repr(x))}


def changed_by_another():
    state = {"offset": 0}
    return {
        "g": lambda x: state.update(offset=x == 2.5),
        "f": lambda x: repr(x) + "!" * state["offset"],
    }


@pytest.mark.parametrize("stateful", [cached_by_value, changed_by_another])
def test_state_between_calls_is_caught_and_shown_by_fresh_processes(declare, stateful):
    file = declare(**{name: [NUMBER] for name in sorted(stateful())})
    engines = pair({"f": repr, "g": lambda x: None}, stateful)
    [finding] = twinstep.diff(file, engines=engines, paths=60).findings
    [earlier] = finding.condition.earlier
    assert (len(earlier.choices), len(finding.choices)) == (1, 1)
    assert "state is kept between calls by b" in finding.fix
    assert twinstep.replay(file, [*earlier.choices, *finding.choices], engines=engines).status == 1
    again = twinstep.replay(file, finding.choices, engines=engines, condition=finding.condition)
    assert again.status == 1


@pytest.mark.parametrize("make", [lambda: {"f": count().__next__}, lambda: {"f": random.random}])
def test_functions_that_do_not_repeat_themselves_fail(declare, make):
    report = twinstep.diff(declare(f=[]), engines=pair(make, make), paths=5)
    assert {finding.kind for finding in report.findings} == {"nondeterministic"}


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"args": [{"type": "string", "format": "colour"}]}, 'f/args/0: .* "format"'),
        ({"args": [SMALL], "examples": [[1], ["1"]]}, "f/examples/1 does not fit: in argument 1"),
        ({"args": [SMALL], "examples": [[]]}, "f takes 1 argument"),
        ({"arguments": []}, "unknown field `arguments`"),
    ],
)
def test_a_wrong_declaration_is_refused(declare, declared, message):
    report = twinstep.diff(declare(f=declared), engines=pair({"f": abs}, {"f": abs}))
    assert re.search(message, report.errors[0])
    assert report.status == 2


def test_vectors_are_plain_and_check_another_sdk(declare, tmp_path):
    odd = {"$float": "NaN", "a.b[0]": [math.inf, -0.0, 2**70 + 1, "int:3", {"$map": None}]}
    functions = {"half": lambda n: 1 / n and n / 2, "odd": lambda: odd}
    file = declare(half={"args": [SMALL], "examples": [[4], [0], [-1]]}, odd=[])
    vectors = tmp_path / "vectors.golden.jsonl"
    assert twinstep.golden_record(file, vectors, engines=pair(functions, functions), paths=50).ok
    header, *lines = vectors.read_text().splitlines()
    assert (json.loads(header)["twinstep_golden"], len(lines)) == (5, 103)
    assert lines[:3] == [
        '{"function":"half","args":[4],"result":2}',
        '{"function":"half","args":[0],"threw":true}',
        '{"function":"half","args":[-1],"result":-0.5}',
    ]
    assert (
        '[{"$float":"Infinity"},-0.0,{"$int":"1180591620717411303425"},"int:3",'
        '{"$map":{"$map":null}}]' in lines[4]
    )
    assert twinstep.check(golden=vectors, engines=[engine("c", functions)]).ok
    assert twinstep.golden_update(vectors, engines=[engine("c", functions)]).ok
    wrong = engine("c", {"half": lambda n: 1 / n and n // 2, "odd": lambda: 0})
    report = twinstep.check(golden=vectors, engines=[wrong])
    assert calls(report) == ["half(-1)", "odd()"]
    vectors.write_text(vectors.read_text().replace('"result":2}', '"result":3}'))
    assert twinstep.check(golden=vectors, engines=[engine("c", functions)]).status == 2


@pytest.mark.parametrize(
    ("schema", "ours", "theirs", "pattern"),
    [
        (NUMBER, abs, lambda x: abs(x) or -0.0, "signed-zero"),
        (SMALL, lambda n: n // 7, lambda n: int(n / 7), "rounding"),
        (SMALL, lambda n: n + 0.1, lambda n: math.nextafter(n + 0.1, 2000), "last-bits"),
    ],
)
def test_a_finding_has_its_pattern(declare, schema, ours, theirs, pattern):
    report = twinstep.diff(declare(f=[schema]), engines=pair({"f": ours}, {"f": theirs}), paths=10)
    assert [finding.pattern for finding in report.findings] == [pattern]


def test_unflatten_undoes_flatten():
    value = {
        "": [None, True, {"\\": 1.5, ".": {}, "[0]": []}],
        "a\n": "map:1",
        "a": {"b": -(2**80)},
    }
    assert unflatten(flatten({"result": value}), "result") == value


def test_the_counts_of_failing_calls_add_up(declare):
    """The bug has more variants than get a finding."""
    file = declare(f=[{"enum": [*"abcdefgh"]}, SMALL])
    engines = pair({"f": lambda s, n: 0}, {"f": lambda s, n: 5 * ((ord(s) + n) % 4 == 0)})
    report = twinstep.diff(file, engines=engines, paths=10)
    [note] = [note for note in report.notes if "differs on" in note]
    differing, _, *unsorted = map(int, re.findall(r"\d+", note.replace(",", "")))
    assert differing == sum(each.occurrences for each in report.findings) + sum(unsorted)


RARE = 123_456_789


@pytest.mark.parametrize("theirs", [{}, {"g": str}])
@pytest.mark.parametrize(("f", "found"), [(abs, []), (lambda n: abs(n) + (n == RARE), ["f"])])
def test_a_known_failure_hides_no_later_call_of_a_recorded_run(declare, tmp_path, theirs, f, found):
    file = declare(f=[{"type": "integer"}], g=[SMALL])
    runs = write_json(tmp_path / "run.json", {"choices": [["g", [1]], ["f", [RARE]]]})
    ours, port = pair({"f": abs, "g": abs}, {"f": f, **theirs})
    engines = [ours, replace(port, known_failures=("g",))]
    report = twinstep.diff(file, engines=engines, runs=runs, paths=1, self_checks=0, shrink=0)
    assert (report.status, [each.function for each in report.findings]) == (len(found), found)


def test_other_engines_still_play_the_recorded_calls_of_a_known_failure(declare, tmp_path):
    def leaking():
        seen = []
        return {"f": lambda n: abs(n) + (RARE in seen), "g": lambda n: seen.append(n) or abs(n)}

    file = declare(f=[SMALL], g=[{"type": "integer"}])
    runs = write_json(tmp_path / "run.json", {"choices": [["g", [RARE]], ["f", [1]]]})
    ours, port = pair({"f": abs, "g": abs}, {"f": abs})
    engines = [ours, replace(port, known_failures=("g",)), engine("c", leaking)]
    report = twinstep.diff(file, engines=engines, runs=runs, paths=1, self_checks=0, shrink=0)
    assert (report.status, {each.engine for each in report.findings}) == (1, {"c"})


def test_a_recorded_call_that_fails_only_once_is_no_pass(declare, tmp_path):
    file, asked = declare(f=[SMALL], g=[{"type": "integer"}]), count()
    runs = write_json(tmp_path / "run.json", {"choices": [["g", [RARE]]]})
    flaky = {"f": abs, "g": lambda n: abs(n) + (n == RARE and not next(asked))}
    engines = pair({"f": abs, "g": abs}, flaky)
    report = twinstep.diff(file, engines=engines, runs=runs, paths=1, self_checks=0, shrink=0)
    assert report.status == 2
    assert "played again" in report.errors[0]
