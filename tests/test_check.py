"""`twinstep check`: the ladder, selection, known failures and the configuration."""

import json
import shlex
import shutil
import sys
from xml.etree import ElementTree

import pytest

from fakes import fake_engine
from support import ROOT, python_engine, twinstep
from twinstep import Shard, check
from twinstep.families.story.suite.catalogue import all_cases
from twinstep.families.story.suite.sizes import LARGE_CASES

pytestmark = pytest.mark.usefixtures("without_threads")


def outcomes(report, rung):
    return {verdict.outcome for verdict in report.cases if verdict.rung == rung}


@pytest.mark.processes
def test_the_twins_are_the_default_engines_and_support_every_case():
    """`make conformance` runs the whole suite on them, but would pass an unsupported case."""
    done = twinstep("check", "--strict", "--only=handshake", "--only=digest", report=True)
    assert done.status == 0
    assert [engine["name"] for engine in done.report["engines"]] == ["python", "typescript"]
    assert {each["outcome"] for each in done.report["cases"]} == {"passed"}
    needs = {need for case in all_cases() for need in case.needs}
    for engine in done.report["engines"]:
        assert needs <= {*engine["ops"], *engine["features"]}


def test_a_correct_engine_passes_the_large_cases(monkeypatch):
    """`test_fakes.py` runs all the other cases on a correct engine."""
    # Validating these stories takes longer than playing them, and `make conformance` does it.
    monkeypatch.setattr("twinstep_story.story.parse_valid", json.loads)
    report = check(engines=["python"], only=[case.name for case in LARGE_CASES], strict=True)
    assert (report.status, report.counts.passed) == (0, len(LARGE_CASES))


def test_the_lowest_failing_rung_leads_and_its_consequences_are_not_judged():
    report = check(engines=[fake_engine("port", "wrong_basis", "clamps_at_99")])
    assert {finding.rung for finding in report.findings} == {"digest"}
    assert report.findings[0].rule == "digest.basis"
    assert outcomes(report, "generator") == {"passed"}
    assert outcomes(report, "effects") == {"not_judged"}


def test_a_failure_gives_the_step_the_field_both_values_and_a_command_that_repeats_it():
    done = twinstep("check", "--engine", fake_engine("port", "clamps_at_99"), report=True)
    finding = done.report["findings"][0]
    assert (done.status, finding["rung"]) == (1, "effects")
    assert (finding["expected"], finding["actual"]) == (100, 99)
    assert f"step {finding['step']}, field {finding['field']}" in done.out
    again = twinstep(*shlex.split(finding["reproduce"])[1:], report=True)
    assert [f["case"] for f in again.report["findings"]] == [finding["case"]]


def test_a_missing_op_fails_once_but_validate_is_optional():
    engine = fake_engine("port", "without=sample", "without=validate")
    report = check(engines=[engine], only=["digest", "strategies", "validation", "sizes"])
    [finding] = report.findings
    assert (finding.kind, finding.rung) == ("unimplemented", "strategies")
    assert '"op":"sample"' in finding.fix
    assert outcomes(report, "validation") == {"unsupported"}


def test_a_selection_of_unsupported_cases_is_not_a_pass():
    engine = fake_engine("port", "without=validate")
    assert check(engines=[engine], only="validation").status == 2
    assert check(engines=["python", engine], only="validation").status == 2


def test_advisory_cases_warn_and_fail_only_when_strict():
    engines = [fake_engine("port", "hashes_characters")]
    lenient = check(engines=engines, only=["digest", "state"])
    assert lenient.ok
    assert {warning.rule for warning in lenient.warnings} == {"digest.utf8"}
    strict = check(engines=engines, only=["digest", "state"], strict=True)
    assert strict.status == 1
    assert "--strict" in strict.findings[0].reproduce


@pytest.mark.parametrize("patterns", [["nothing"], ["digest", "digest/one-leter"], [""]])
def test_a_pattern_that_matches_nothing_is_an_error(patterns):
    report = check(only=patterns)
    assert report.status == 2
    assert "matches no case" in report.errors[0]


def test_known_failures_must_fail_and_excuse_nothing_above_them():
    engines = [fake_engine("port", "wrong_basis")]
    excused = check(engines=engines, only=["handshake", "digest"], known_failures=["digest"])
    assert excused.ok
    assert outcomes(excused, "digest") == {"known"}
    above = check(engines=engines, only=["digest", "state"], known_failures=["digest"])
    assert {finding.rung for finding in above.findings} == {"state"}

    mended = check(engines=["python"], only="digest", known_failures=["digest/one-letter"])
    assert [finding.case for finding in mended.findings] == ["digest/one-letter"]
    assert check(only="digest", known_failures=["digest/gone"]).status == 2


@pytest.mark.parametrize(
    ("case", "fake"),
    [
        ("turkish-locale", "unsorted_in_turkish"),
        ("c-locale", "unsorted_in_c_locale"),
        ("fresh-process", "unsorted_after_first_process={marker}"),
    ],
)
def test_an_engine_is_checked_against_itself(tmp_path, case, fake):
    engine = fake_engine("port", fake.format(marker=tmp_path / "marker"))
    report = check(engines=[engine], only=f"repeatability/{case}")
    [finding] = report.findings
    assert (finding.kind, finding.field) == ("nondeterministic", "canonical")


def test_an_engine_that_dies_in_the_c_locale_fails_that_case_alone():
    engine = fake_engine("port", "exits_in_c_locale")
    report = check(engines=[engine], only=["digest", "repeatability/c-locale"], timeout=60)
    [finding] = report.findings
    assert "LC_ALL=C" in finding.message
    assert "--timeout=60" in finding.reproduce
    assert outcomes(report, "digest") == {"passed"}


def test_every_shard_has_cases_that_an_engine_must_support():
    assert check(engines=[fake_engine("port", "without=validate")], shard=Shard(8, 8)).ok


def test_an_engine_that_does_not_start_is_one_error(tmp_path):
    dies = python_engine(tmp_path, "port", "raise SystemExit('no module named game')")
    for engine, words in ((dies, "no module named game"), ("port=./absent", "does not start")):
        done = twinstep("check", "--engine", "python", "--engine", engine, report=True)
        assert (done.status, done.report["ok"]) == (2, False)
        assert done.err.count(words) == 1


def test_engines_are_declared_once_in_a_configuration(tmp_path):
    (tmp_path / "port").mkdir()
    shutil.copy(ROOT / "tests/fakes.py", tmp_path / "port")
    (tmp_path / "twinstep.toml").write_text(
        """\ufeff[engines.mine]
        command = "{python} built.py basis_skewed_by=SKEW"
        build = ["cp fakes.py copy.py", "mv copy.py built.py"]
        directory = "port"
        environment = { SKEW = "2" }
        known_failures = ["digest"]
        """,
        newline="\r\n",
    )
    done = twinstep("check", "--only=handshake", "--only=digest", cwd=tmp_path, report=True)
    assert done.status == 0
    assert [engine["name"] for engine in done.report["engines"]] == ["mine"]
    assert done.report["counts"]["known"] > 0


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('comand = "x"', "unknown field `comand`"),
        ('command = ""', "empty"),
        ('command = "x \'y"', "cannot split"),
        ("command = ", "line 2"),
        ('command = "x"\nbuild = "sh -c \'echo broken; exit 4\'"', "status 4:\nbroken"),
        ('command = "sh"\ndirectory = "absent"', "absent"),
    ],
)
def test_a_bad_configuration_names_the_cause(tmp_path, table, words):
    config = tmp_path / "engines.toml"
    config.write_text(f"[engines.mine]\n{table}\n")
    report = check(config=config)
    assert report.status == 2
    assert words in report.errors[0]


def test_a_command_is_never_run_by_a_shell(tmp_path):
    marker = tmp_path / "marker"
    engine = f"port={sys.executable} -m twinstep_story.adapter ; touch {marker} $(touch {marker})"
    assert check(engines=[engine], only="handshake/hello").ok
    assert not marker.exists()


def test_junit_has_every_case_and_hostile_text_stays_text(tmp_path):
    engine = fake_engine("port", "exits_on_prng_with_markup")
    junit = tmp_path / "junit.xml"
    done = twinstep(
        "check", "--engine", engine, "--only=generator", "--only=digest", "--junit", junit
    )
    assert done.status == 1
    assert r"\u001b[2J\u0000]]></failure>[red]" in done.out
    suite = ElementTree.parse(junit).find("testsuite")
    assert int(suite.get("tests")) == len(suite.findall("testcase"))
    assert int(suite.get("failures")) == len(suite.findall("testcase/failure")) == 5
    assert "]]></failure>" in suite.find("testcase/failure").text
    assert list(suite.find("testcase[@name='digest/one-letter']")) == []


def test_junit_is_red_when_the_job_could_not_be_done(tmp_path):
    assert twinstep("check", "--only=nothing", "--junit", tmp_path / "junit.xml").status == 2
    assert ElementTree.parse(tmp_path / "junit.xml").find("testsuite").get("errors") == "1"
