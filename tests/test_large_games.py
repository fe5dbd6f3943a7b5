"""Golden files of digests, `diff --time` and `--shrink`."""

import base64
import hashlib
import json
import re

import pytest

import twinstep
from test_streaming import Field, field, play_only, small_windows  # noqa: F401


@pytest.fixture
def program(tmp_path):
    (tmp_path / "program").write_text("")
    return tmp_path / "program"


@pytest.fixture
def digests(program):
    out = program.with_name("field.golden.jsonl")
    options = {"paths": 2, "max_steps": 120, "engines": [field("a")]}
    assert twinstep.golden_record(program, out, digests=True, **options).ok
    return out


def test_a_digest_is_as_the_spec_defines_it(digests):
    header, row, _ = map(json.loads, digests.read_text().splitlines())
    due = base64.b64encode(hashlib.sha256(b'{"frame":1}').digest()[:6]).decode()
    assert (header["twinstep_golden"], row["changes"][1]["vars"]["frame"]) == (4, due)
    assert row["changes"][0]["vars"].keys() == {"frame", "heights"}


@pytest.mark.parametrize("engine", [field, play_only])
def test_digests_give_the_step_and_the_top_level_field(digests, engine):
    assert twinstep.check(golden=digests, engines=[engine("a")]).ok
    changed = [engine("a", "blip", 77)]
    [finding] = twinstep.check(golden=digests, engines=changed).findings
    assert (finding.step, finding.field) == (77, "vars.heights")
    assert twinstep.check(golden=digests, engines=changed, ignore=["heights"]).ok
    assert twinstep.check(golden=digests, engines=changed, within=["heights=9"]).status == 2


def test_an_update_keeps_a_file_of_digests_as_one(digests):
    changed = [field("a", "blip", 77)]
    report = twinstep.golden_update(digests, accept=True, engines=changed)
    assert "vars.heights in 2 rows" in report.notes[0]
    assert twinstep.check(golden=digests, engines=changed).ok
    assert json.loads(digests.read_text().splitlines()[0])["digests"] is True


@pytest.fixture
def clock(monkeypatch):
    """Each look at it takes a second, so that no test depends on the machine's speed."""
    monkeypatch.setattr("twinstep.search.timed.monotonic", iter(range(10**6)).__next__)


@pytest.mark.usefixtures("clock")
def test_time_lengthens_runs_that_reach_the_cap_and_says_how_to_repeat_them(program):
    engines = [field("a"), field("b", "blip", 35)]
    assert twinstep.diff(
        program, engines=engines, max_steps=10, paths=8, explore=0, self_checks=0
    ).ok
    report = twinstep.diff(program, engines=engines, max_steps=10, time=90, self_checks=0, shrink=0)
    assert [finding.step for finding in report.findings] == [35]
    [note] = [note for note in report.notes if "got as far as" in note]
    paths, steps, explored = map(int, re.findall(r"--[\w-]+ (\d+)", note)[:3])
    options = {"paths": paths, "max_steps": steps, "explore": explored, "self_checks": 0}
    again = twinstep.diff(program, engines=engines, shrink=0, **options)
    assert [finding.step for finding in again.findings] == [35]


@pytest.mark.usefixtures("clock")
def test_time_leaves_the_cap_alone_for_a_game_that_ends(program):
    engines = [field(name, "end", 5) for name in "ab"]
    report = twinstep.diff(program, engines=engines, time=150, self_checks=0)
    [note] = [note for note in report.notes if "got as far as" in note]
    paths, steps, explored = map(int, re.findall(r"--[\w-]+ (\d+)", note))
    assert (report.counts.passed, steps) == (paths + explored, 200)
    assert explored


@pytest.mark.parametrize("options", [{"time": 0}, {"time": 1, "shard": twinstep.Shard(1, 2)}])
def test_a_time_that_cannot_be_kept_is_refused(program, options):
    assert "--time" in twinstep.diff(program, **options).errors[0]


def test_shrink_0_only_cuts_the_run_at_its_failure(program):
    options = {"engines": [field("a"), field("b", "blip", 30)], "paths": 1, "explore": 0}
    options |= {"max_steps": 40, "self_checks": 0}
    [cut], [shrunk] = (twinstep.diff(program, shrink=n, **options).findings for n in (0, 2_000))
    assert (len(cut.choices), cut.detail) == (30, None)
    assert cut.choices != shrunk.choices == ["0"] * 30
