"""The plugin, in whole runs of pytest."""

import io
import os
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch
from xml.etree import ElementTree

import pytest

import twinstep as api
from fakes import STORY_PAIR, fake_engine
from support import FERRY
from twinstep.families.story.suite.catalogue import all_cases
from twinstep.reports.wording import describe
from twinstep_pytest.plan import Plan

ONE_LETTER = "digest/one-letter"
# Rewriting asserts and collecting garbage at exit take longer than these tests' items.
QUICKLY = ["-q", "--assert=plain", "-pno:unraisableexception"]


@dataclass
class Ran:
    status: int
    out: str
    outcomes: dict[str, str]
    texts: dict[str, str]


def in_a_process(words):
    command = [sys.executable, "-m", "pytest", *words]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    return done.returncode, done.stdout + done.stderr


def in_this_process(words):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(out):
        status = pytest.main(["--capture=sys", "-pno:faulthandler", *words])
    sys.modules.pop("test_own", None)
    return status, out.getvalue()


def run_pytest(folder, *words, run=in_this_process):
    """Outcomes and texts are keyed by node id, less its `twinstep::`."""
    xml = folder / "junit.xml"
    xml.unlink(missing_ok=True)
    plugins = ["-p", "twinstep_pytest"]
    if any(word.startswith("-n") for word in words):
        plugins += ["-p", "xdist.plugin"]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    with chdir(folder), patch.dict(os.environ, environment, clear=True):
        ran = Ran(*run([*QUICKLY, *plugins, f"--junitxml={xml}", *words]), {}, {})
    for test in ElementTree.parse(xml).iter("testcase") if xml.exists() else ():
        name = "::".join([*test.get("classname").split(".")[1:], test.get("name")])
        mark = next((child for child in test if child.tag != "properties"), None)
        is_xfail = mark is not None and mark.get("type") == "pytest.xfail"
        ran.outcomes[name] = "passed" if mark is None else "xfail" if is_xfail else mark.tag
        ran.texts[name] = "" if mark is None else mark.text
    return ran


def declare(folder, engine, more=""):
    name, _, command = engine.partition("=")
    (folder / "twinstep.toml").write_text(f"[engines.{name}]\ncommand = {command!r}\n{more}")


def test_it_costs_nothing_where_it_is_not_used(tmp_path):
    declare(tmp_path, "port=no-such-command")
    (tmp_path / "test_own.py").write_text(
        "import sys\n"
        "def test_own():\n"
        "    assert [m for m in sys.modules if m.startswith('twinstep')] == ['twinstep_pytest']\n"
    )
    ran = run_pytest(tmp_path, "-v", run=in_a_process)
    assert (ran.status, ran.outcomes) == (0, {"test_own": "passed"})
    assert "twinstep" not in ran.out.lower()


def test_there_is_an_item_for_each_engine_and_case(tmp_path):
    listed = run_pytest(tmp_path, "--twinstep", "--collect-only").out.splitlines()
    assert [line for line in listed if "::" in line] == [
        f"twinstep::{engine}::{case.name}"
        for engine in ("python", "typescript")
        for case in all_cases()
    ]


def test_a_failure_has_the_harnesss_text_and_blocks_the_rungs_above(tmp_path):
    engine = fake_engine("port", "constant_digest")
    selection = [f"twinstep::port::{part}" for part in (ONE_LETTER, "state", "generator")]
    ran = run_pytest(tmp_path, f"--twinstep-engine={engine}", *selection)
    assert ran.status == 1
    [finding] = api.check(engines=[engine], only=[ONE_LETTER]).findings
    assert ran.texts[f"port::{ONE_LETTER}"] == describe(finding)
    rungs = {(name.partition("/")[0], outcome) for name, outcome in ran.outcomes.items()}
    assert rungs == {
        ("port::digest", "failure"),
        ("port::generator", "passed"),
        ("port::state", "skipped"),
    }
    assert "not judged, until the rung digest passes" in ran.texts[max(ran.texts)]


def test_known_failures_xfail_and_must_still_fail(tmp_path):
    known = f"known_failures = ['{ONE_LETTER}', 'generator']"
    declare(tmp_path, fake_engine("port", "constant_digest"), known)
    ran = run_pytest(tmp_path, "--twinstep", "-k", f"{ONE_LETTER} or generator/")
    assert ran.outcomes.pop(f"port::{ONE_LETTER}") == "xfail"
    assert set(ran.outcomes.values()) == {"failure"}
    assert "listed as a known failure" in ran.out


def test_an_advisory_case_warns_unless_strict(tmp_path):
    declare(tmp_path, fake_engine("port", "constant_digest"))
    cases = ["twinstep::port::digest/zero-byte", "twinstep::port::generator"]
    ran = run_pytest(tmp_path, *cases)
    assert ran.status == 0
    assert "AdvisoryWarning: port  digest/zero-byte" in ran.out
    assert run_pytest(tmp_path, *cases, "--twinstep-strict").status == 1


def test_unsupported_cases_are_skipped_and_the_engine_starts_once(tmp_path):
    starts = tmp_path / "starts"
    declare(tmp_path, fake_engine("port", f"logs_each_start={starts}", "without=validate"))
    unsupported = [case.name for case in all_cases() if case.rung == "validation"][:3]
    ran = run_pytest(tmp_path, *(f"twinstep::port::{part}" for part in ["digest", *unsupported]))
    assert ran.status == 0
    rungs = {(name.partition("/")[0], outcome) for name, outcome in ran.outcomes.items()}
    assert rungs == {("port::digest", "passed"), ("port::validation", "skipped")}
    assert starts.read_text() == "x"


def test_an_engine_that_cannot_run_fails_whichever_cases_are_selected(tmp_path):
    engines = ["missing=no-such-command", "mute={python} -c pass", "unknown"]
    options = [f"--twinstep-engine={engine}" for engine in engines]
    ran = run_pytest(tmp_path, *options, "-k", ONE_LETTER)
    assert (ran.status, list(ran.outcomes.values())) == (1, ["failure"] * 3)
    assert "no-such-command" in ran.texts[f"missing::{ONE_LETTER}"]


def test_unjudged_cases_fail_the_run_even_if_no_item_does(tmp_path):
    (tmp_path / "conftest.py").write_text(
        "import pytest\n"
        "def pytest_collection_modifyitems(items):\n"
        "    items[0].add_marker(pytest.mark.skip)\n"
    )
    words = ["--twinstep-engine=a=no-such-command", "twinstep::a::digest", "-n1"]
    ran = run_pytest(tmp_path, *words, run=in_a_process)
    assert (ran.status, set(ran.outcomes.values())) == (1, {"skipped"})


def test_a_mistyped_node_id_is_an_error(tmp_path):
    ran = run_pytest(tmp_path, "twinstep::python::digest", "twinstep::python::digets")
    assert ran.status == 2
    assert "twinstep::python::digets matches no item" in ran.out


def test_xdist_builds_once(tmp_path):
    (tmp_path / "build.py").write_text("open('builds', 'a').write('x')")
    declare(tmp_path, fake_engine("port"), "build = '{python} build.py'")
    ran = run_pytest(tmp_path, "--twinstep", "-n2", "-k", "digest/", run=in_a_process)
    assert (ran.status, set(ran.outcomes.values())) == (0, {"passed"})
    assert (tmp_path / "builds").read_text() == "x"


@pytest.mark.usefixtures("without_spec_cases")
def test_settings_give_items_for_golden_files_and_diffs(tmp_path):
    story = shutil.copy(FERRY, tmp_path)
    assert api.golden_record(story, tmp_path / "a.golden.jsonl", paths=3, engines=["python"]).ok
    engine = fake_engine("port", "constant_digest")
    (tmp_path / "test_own.py").write_text("def test_own(): pass")
    (tmp_path / "pytest.ini").write_text(
        f"[pytest]\ntwinstep_engine =\n python\n {engine}\ntwinstep_golden = *.golden.jsonl\n"
        "twinstep_diff =\n ferry.json\n none*.json\ntwinstep_paths = 3\ntwinstep_ignore = output"
    )
    ran = run_pytest(tmp_path)
    assert ran.outcomes == {
        "test_own": "passed",
        "python::golden::a.golden.jsonl": "passed",
        "port::golden::a.golden.jsonl": "failure",
        "diff::ferry.json": "failure",
        "diff::none*.json": "failure",
    }
    assert "field digest" in ran.texts["diff::ferry.json"]
    assert "twinstep tolerance: output is ignored" in ran.out
    assert run_pytest(tmp_path, "test_own.py").outcomes == {"test_own": "passed"}


def test_there_is_a_self_check_for_each_engine_and_program(tmp_path):
    options = ["--twinstep-selfcheck", str(FERRY), "--twinstep-paths=1", "--twinstep-rollback=0"]
    options += ["--twinstep-engine", fake_engine("port", "unsorted_in_turkish")]
    ran = run_pytest(tmp_path, *options)
    assert "twinstep::port::selfcheck::" in ran.out
    assert "with LC_ALL=tr_TR.UTF-8" in ran.out
    assert ran.status == 1


def test_it_shows_warnings_and_fails_on_them_if_strict(tmp_path):
    words = [f"--twinstep-diff={FERRY}", "--twinstep-paths=8", "--twinstep-ulps=absent=1"]
    words += [f"--twinstep-engine={engine}" for engine in STORY_PAIR]
    for options, status in (([], 0), (["--twinstep-strict"], 1)):
        ran = run_pytest(tmp_path, *words, *options)
        assert ran.status == status
        assert "pass.unused-tolerance" in ran.out


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="only pytest 9 reads [tool.pytest]")
def test_numbers_in_a_toml_table_are_settings(tmp_path):
    settings = "twinstep_paths = 20\ntwinstep_rollback = 0\ntwinstep_timeout = 1.5"
    (file := tmp_path / "pyproject.toml").write_text(f"[tool.pytest]\n{settings}")
    plans = []

    class Spy:
        def pytest_cmdline_main(self, config):
            plans.append(Plan(config))
            return 0

    assert pytest.main(["-c", str(file), "-p", "no:xdist"], plugins=[Spy()]) == 0
    assert (plans[0].sampling, plans[0].timeout) == ({"paths": 20, "rollback": 0}, 1.5)
