"""The catalogue of faulty engines, and the job that holds the suite to it."""

import importlib.util

import pytest
from msgspec.structs import replace

from support import ROOT, twinstep
from twinstep.errors import JobError
from twinstep.families.story.diagnosis.mistakes.table import MISTAKES
from twinstep.families.story.faults.fault import (
    CATALOGUE,
    CONTROLS,
    TOPICS,
    Edit,
    catalogue,
    faulty_engine,
)
from twinstep.families.story.faults.result import FaultResult, try_fault
from twinstep.families.story.suite.catalogue import spec_cases
from twinstep.jobs import faults as job
from twinstep.jobs.check import check
from twinstep.model.findings import Finding
from twinstep.model.report import Counts, Report
from twinstep.resources import STORY_PAGES, spec_rules
from twinstep.suite.case import select

FAULTS = {fault.name: fault for fault in catalogue()}


def test_the_catalogue_breaks_every_rule_of_the_spec():
    assert {fault.rule for fault in catalogue()} == set(spec_rules(STORY_PAGES))


def test_the_catalogue_is_whole():
    assert len(FAULTS) == len(catalogue())
    assert {path.stem for path in CATALOGUE.glob("*.toml")} == set(TOPICS)
    assert all(fault.edits for fault in catalogue())


def test_every_mistake_that_can_be_named_has_a_real_engine():
    proven = {(fault.mistake, fault.rule) for fault in catalogue()}
    assert {(each.cause.mistake, each.cause.rule) for each in MISTAKES} <= proven


def test_only_a_fault_of_the_protocol_is_caught_by_misbehaviour():
    for fault in catalogue():
        assert fault.kind in ("mismatch", "nondeterministic") or fault.rule.startswith("protocol.")


def test_every_python_edit_applies():
    for fault in catalogue():
        if fault.twin == "python":
            with faulty_engine(fault) as engine:
                assert engine.name == fault.name


def test_a_python_edit_must_match_once():
    fault = replace(FAULTS["code-points"], edits=(Edit("twinstep_story/digest.py", "PRIME", ""),))
    with (
        pytest.raises(JobError, match=r"code-points edits 'PRIME'.* 2 times"),
        faulty_engine(fault),
    ):
        pass


def test_a_typescript_edit_must_match_once(tmp_path):
    found = importlib.util.spec_from_file_location("build", ROOT / "ts_engine/build.py")
    build = importlib.util.module_from_spec(found)
    found.loader.exec_module(build)
    with pytest.raises(build.BuildError, match=r"typo edits 'absent'.* 0 times"):
        build.apply_edit({"file": "digest.ts", "old": "absent", "new": ""}, tmp_path / "typo")


def test_a_faulty_engine_can_be_selected_by_its_options():
    with faulty_engine(FAULTS["float-multiply-signed"], name="port") as engine:
        assert engine.options[0] == "--engine"
        report = check(engines=engine.options[1:], only=["digest/one-letter"], timeout=60)
    [finding] = report.findings
    assert (finding.engine, finding.actual) == ("port", 0xE70C2DE4)
    assert finding.mistake == "float-multiply-signed"


@pytest.mark.parametrize("name", ["second-load-ignored", "sorted-after-joining"])
def test_a_fault_is_caught_and_named(name):
    trial = try_fault(FAULTS[name], select(spec_cases(), ["state"]), timeout=60)
    assert trial.shortfall() is None
    assert trial.diagnosed


def shortfall(fault, *findings, passed=1):
    findings = [Finding(engine="e", message="m", case="c", **members) for members in findings]
    report = Report(job="check", findings=findings, counts=Counts(passed, len(findings)))
    return FaultResult(fault, report).shortfall()


def test_what_counts_as_caught_and_named():
    fault, right = FAULTS["no-clamp"], {"kind": "mismatch", "mistake": "no-clamp"}
    assert shortfall(fault, right) is None
    assert "misses" in shortfall(fault)
    for kind in ("crash", "timeout", "protocol"):
        assert "misses" in shortfall(fault, {"kind": kind})
    assert "does not name" in shortfall(fault, {"kind": "mismatch"})
    assert "wrong cause" in shortfall(fault, right, {"kind": "mismatch", "mistake": "set-adds"})
    assert "wrong cause" in shortfall(FAULTS["own-seeded-generator"], right)


def test_a_control_must_pass():
    assert shortfall(CONTROLS[0]) is None
    assert shortfall(CONTROLS[0], {"kind": "mismatch"})
    assert shortfall(CONTROLS[0], passed=0)


def test_a_suite_that_misses_a_fault_fails(monkeypatch):
    monkeypatch.setattr(job, "all_cases", lambda: select(spec_cases(), ["digest"]))
    report = job.faults(only=["no-clamp", "short-prime"], timeout=60)
    assert report.status == 1
    assert [finding.case for finding in report.findings] == ["no-clamp"]
    assert (report.counts.passed, report.counts.failed) == (2, 1)


def test_a_pattern_that_matches_nothing_is_an_error():
    report = job.faults(only=["no-clamps"])
    assert report.status == 2
    assert "did you mean no-clamp" in report.errors[0]


def test_the_command_proves_the_floating_point_builds(monkeypatch):
    monkeypatch.setattr(job, "all_cases", lambda: select(spec_cases(), ["digest"]))
    done = twinstep("faults", "--only", "float-multiply-*", "--timeout", 60, report=True)
    assert done.status == 0, done.out
    assert "caught 2 of 2 faults" in done.out
    engines, figures = (table["rows"] for table in done.report["tables"])
    assert [row[0] for row in engines] == ["control-typescript", *job.FLOAT_BUILDS]
    assert [row[2:4] for row in engines[1:]] == [["yes", "yes"]] * 2
    assert dict(figures)["recorded random paths"] == 500
    for build in job.FLOAT_BUILDS:
        assert dict(figures)[f"digests that {build} gets wrong"] == 500


@pytest.mark.processes
def test_a_quick_pass_says_what_was_caught_and_prints_no_table():
    done = twinstep("faults", "--quick", "--only", "float-multiply-*", "--timeout", 60)
    assert done.status == 0
    assert done.out.splitlines() == [
        "caught 2 of 2 faults, breaking 1 rule, by their recorded cases",
        "float-multiply-unsigned was caught on 500 of 500 paths",
        "float-multiply-signed was caught on 500 of 500 paths",
        "PASS  faults: 2 passed, 0 failed",
    ]


def quickly(monkeypatch, *faults):
    monkeypatch.setattr(job, "catalogue", lambda: faults)
    return job.faults(quick=True, verbose=True, timeout=60)


def test_a_quick_run_catches_each_kind_of_fault_and_lists_them_in_order(monkeypatch):
    names = ["no-clamp", "ids-counted", "map-order", "code-points"]
    report = quickly(monkeypatch, *(FAULTS[name] for name in names))
    assert (report.status, report.counts.passed) == (0, 4)
    [table] = report.tables
    assert [(row[0], row[4]) for row in table.rows] == [(n, FAULTS[n].caught_by[0]) for n in names]


@pytest.mark.parametrize("caught_by", [("digest/one-letter",), ("effects/gone",), ()])
def test_a_fault_that_its_recorded_cases_miss_fails_a_quick_run(monkeypatch, caught_by):
    # The fault before it shares its process, and would fail `digest/one-letter`.
    missed = replace(FAULTS["no-clamp"], caught_by=caught_by)
    report = quickly(monkeypatch, FAULTS["short-prime"], missed)
    [finding] = report.findings
    assert (report.status, report.counts.passed, finding.case) == (1, 1, "no-clamp")
    assert "recorded cases miss" in finding.message
    assert finding.reproduce == "twinstep faults --only no-clamp --quick"


def test_sharing_a_process_catches_no_fault_by_itself(monkeypatch):
    """A fault in a large gain must pass the small cases that catch the other faults."""
    others = {name for fault in catalogue() for name in fault.caught_by}
    small = [case.name for case in spec_cases() if case.name in others]
    cheap = [name for name in small if not name.startswith(("handshake", "repeat", "sizes"))]
    assert len(cheap) > 50
    report = quickly(monkeypatch, replace(FAULTS["gain-saturates"], caught_by=tuple(cheap)))
    assert report.status == 1
    assert "there is only" not in report.findings[0].message
