"""A pass that rests on throws, on rules that never applied, or on misspelt names says so."""

import functools
import json

import pytest

import twinstep
from in_memory import Observed, memory_engine, memory_game
from support import ROOT, python_engine, write_json
from twinstep import Shard, liveness, safety
from twinstep.formats.report import render_json
from twinstep.reports.regressions import save_regressions
from twinstep.reports.wording import total_coverage, verdict_line
from twinstep_kit.functions import function_handlers

pytestmark = pytest.mark.usefixtures("without_threads", "few_loads")

VAULT = ROOT / "examples/vault.json"
QUICK = {"self_checks": 0, "shrink": 0}


def serving(f, g=None):
    return [
        memory_engine(name, functools.partial(function_handlers, {"f": each}, name=name))
        for name, each in (("a", f), ("b", g or f))
    ]


def only_seven(n):
    if n != 7:
        raise ValueError("not seven")
    return n


def merged(job, tmp_path, *arguments, **options):
    files = [tmp_path / f"shard-{index}.json" for index in (1, 2)]
    for index, file in enumerate(files, 1):
        file.write_bytes(render_json(job(*arguments, shard=Shard(index, 2), **options)))
    return twinstep.merge(files)


def rules_of(findings):
    return [finding.rule for finding in findings]


@pytest.fixture
def numbers(declare):
    return declare(f={"args": [{"type": "integer", "minimum": 7}], "examples": [[7]]})


def test_a_pass_counts_its_throws_and_warns_if_it_has_little_else(declare, tmp_path):
    file = declare(f={"args": [{"type": "string"}], "examples": [["just this"]]})
    engines = serving(lambda text: {"just this": 1}[text])
    report = twinstep.diff(file, engines=engines, paths=2, **QUICK)
    assert total_coverage(report.covered).endswith("compared 41 calls, of which 40 threw")
    assert report.tables[0].rows == [["f", "agrees", 41, "97% threw"]]
    assert (report.status, rules_of(report.warnings)) == (0, ["pass.mostly-throws"])
    whole = merged(twinstep.diff, tmp_path, file, engines=engines, paths=2, strict=True, **QUICK)
    assert (whole.findings, whole.tables) == (report.warnings, report.tables)

    golden = tmp_path / "f.golden.jsonl"
    assert twinstep.golden_record(file, out=golden, engines=engines[:1], paths=30).ok
    checked = twinstep.check(golden=golden, engines=engines, strict=True)
    assert rules_of(checked.findings) == ["pass.mostly-throws"]
    [note] = twinstep.check(vectors=golden, engines=engines).notes
    assert note.endswith("checked 31 vectors on each engine, with 30 throws")


def test_throws_beside_many_results_need_no_warning(numbers):
    engines = serving(lambda n: 1 // (n % 2))
    assert twinstep.diff(numbers, engines=engines, paths=4, strict=True, **QUICK).ok


def test_an_undefined_name_does_not_agree_with_a_refusal(numbers):
    engines = serving(only_seven, lambda n: n if n == 7 else typo(n))  # noqa: F821
    [finding] = twinstep.replay(numbers, ['["f",[8]]'], engines=engines).findings
    assert (finding.engine, finding.kind, finding.exception) == ("b", "crash", "NameError")


def refuses_types(n):
    raise TypeError("not that type")


@functools.wraps(refuses_types)
def gives_its_argument():
    return refuses_types(1)


@pytest.mark.parametrize(
    ("function", "arguments", "kinds"),
    [
        (only_seven, [], ["crash"]),
        (functools.cache(only_seven), [1, 2], ["crash"]),
        (refuses_types, [1], []),
        (gives_its_argument, [], []),
        (abs, ["text"], []),
    ],
)
def test_a_call_that_never_reaches_the_function_is_no_throw(tmp_path, function, arguments, kinds):
    file = write_json(tmp_path / "v.json", [{"function": "f", "args": arguments, "threw": True}])
    report = twinstep.check(vectors=file, engines=serving(function)[:1])
    assert ([finding.kind for finding in report.findings], report.ok) == (kinds, not kinds)


def test_replay_shows_what_each_engine_threw(numbers):
    engines = serving(only_seven, lambda n: {7: 7}[n])
    report = twinstep.replay(numbers, ['["f",[7]]', '["f",[8]]'], engines=engines)
    assert report.notes[1:] == [
        "a: f(8) throws ValueError: not seven",
        "b: f(8) throws KeyError: 8",
    ]


def test_a_count_of_calls_that_a_crash_cut_short_says_so(declare):
    file = declare(f={"args": [{"enum": [*range(60)]}]})
    engines = serving(lambda n: n, lambda n: object() if n == 33 else n % 59)
    report = twinstep.diff(file, engines=engines, paths=12, max_steps=12, shrink=0)
    assert sorted(finding.kind for finding in report.findings) == ["crash", "mismatch"]
    assert [note for note in report.notes if "before an engine failed to answer" in note]


NOISY = """
import sys
from twinstep_kit import serve_functions
serve_functions({"f": lambda n: (n > 7 and print(n, file=sys.stderr)) or n == 7}, name="b")
"""


def test_a_mismatch_has_no_standard_error_of_other_calls(numbers, tmp_path):
    engines = [serving(lambda n: False)[0], python_engine(tmp_path, "b", NOISY)]
    [finding] = twinstep.diff(numbers, engines=engines, paths=1, self_checks=0).findings
    assert (finding.call, finding.stderr) == ("f(7)", None)


def walk(taken, seed):
    x = sum(map(int, taken))
    return {"vars": {"x": x}, "offered": ["1", "2"] * (x < 6)}


@pytest.fixture
def levels(tmp_path):
    return [write_json(tmp_path / name, 0) for name in "pq"]


def test_a_rule_that_never_applied_is_a_warning(levels, tmp_path):
    rules = [
        safety(lambda step: True),
        liveness(within=2)(moves),
        liveness(within=2, during=lambda step, choice: step.at == "nowhere")(min),
    ]
    engines = [memory_game(name, lambda: Observed(walk)) for name in "ab"]
    options = {"engines": engines, "rules": rules, "paths": 4, "explore": 0, **QUICK}
    report = twinstep.diff(levels, **options)
    assert verdict_line(report).endswith("2 of 3 rules checked")
    [warning] = report.warnings
    assert (warning.rule, warning.message.split()[2]) == ("pass.unused-rule", "min")
    assert merged(twinstep.diff, tmp_path, levels, strict=True, **options).findings == [warning]
    # What a rule met in an earlier job does not count in this one.
    short = twinstep.replay(levels[0], ["1"], engines=engines, rules=rules[1:2], strict=True)
    assert rules_of(short.findings) == ["pass.unused-rule"]


def moves(start, now):
    return now.vars["x"] > start.vars["x"]


@pytest.mark.parametrize("option", ["until", "death"])
def test_an_ending_that_a_story_lacks_is_an_error(option):
    [error] = twinstep.explore(VAULT, engines=["python"], **{option: "opend"}).errors
    assert error.startswith(f"--{option}: ")
    assert 'no ending "opend"' in error
    assert '"opened"' in error


def test_looking_at_a_population_leaves_its_file_alone(tmp_path):
    file, options = tmp_path / "population.json", {"engines": ["python"]}
    assert twinstep.explore(VAULT, paths=12, population=file, **options).ok
    stored = file.read_bytes()
    report = twinstep.explore(VAULT, paths=0, population=file, score="-aff.noise", **options)
    assert (report.ok, file.read_bytes()) == (True, stored)
    assert report.tables[-2].columns[-1] == "aff.noise"


def test_a_recorded_input_in_quotes_is_told_how_to_be_written(numbers, tmp_path):
    runs = tmp_path / "run.json"
    runs.write_text(json.dumps({"choices": ['["f", [7]]']}))
    [error] = twinstep.replay(numbers, runs=runs, engines=serving(only_seven)).errors
    assert error.endswith('write the input itself: ["f", [7]]')


def test_a_function_may_be_mended_by_refusing_the_call(numbers, tmp_path):
    differing = serving(abs, lambda n: 7)
    save_regressions(twinstep.replay(numbers, ['["f",[8]]'], engines=differing), tmp_path / "r")
    assert twinstep.check(regression=tmp_path / "r", engines=differing).status == 1
    assert twinstep.check(regression=tmp_path / "r", engines=serving(only_seven)).ok
