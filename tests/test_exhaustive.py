"""`diff --exhaustive`, and the explorer's part in `diff`."""

import pytest

import twinstep
from fakes import STORY_PAIR, fake_engine
from support import FERRY, python_engine, write_json
from twinstep import Shard

QUIET = {"paths": 1, "max_steps": 1, "explore": 0, "self_checks": 0}
PAIR = {"engines": STORY_PAIR}


@pytest.fixture
def grid(tmp_path):
    """Two affinities that rise by 10 to 100: 121 states, each of which offers two choices."""
    choices = [{"id": name, "goto": "room", "effects": {"add": {name: 10}}} for name in "ab"]
    story = {
        "meta": {"start": "room"},
        "state": {"vars": ["a", "b"], "flags": [], "items": []},
        "characters": [{"id": name, "affinity": {"init": 0}} for name in "ab"],
        "dialogue": [{"id": "room", "choices": choices}],
    }
    return write_json(tmp_path / "grid.json", story)


def test_a_pass_gives_its_counts_and_its_caveat(grid):
    report = twinstep.diff(grid, exhaustive=True, max_states=121, **QUIET)
    assert report.ok
    [claim] = [note for note in report.notes if "exhaustive" in note]
    assert "all 121 reachable states" in claim
    assert "all 242 choices" in claim
    assert "hides state" in claim
    assert report.counts.passed == 1 + 1 + 242
    settings = [report.settings[name] for name in ("explore", "exhaustive", "max_states")]
    assert settings == [0, True, 121]


def test_meeting_the_limit_is_not_a_pass(grid):
    report = twinstep.diff(grid, exhaustive=True, max_states=120, **PAIR, **QUIET)
    assert report.status == 2
    assert "more than 120 reachable states" in report.errors[0]
    assert not any("visited all" in note for note in report.notes)


@pytest.mark.parametrize("kind", ["mismatch", "crash"])
def test_one_wrong_choice_in_one_state_is_found(grid, kind):
    # No shortest route takes that choice.
    engines = ["python", fake_engine("slipping", f"slips_in_one_state={kind}")]
    report = twinstep.diff(grid, exhaustive=True, engines=engines, **QUIET)
    [finding] = report.findings
    assert (report.status, finding.kind) == (1, kind)
    assert finding.choices == ["a"] * 10 + ["b"] * 7 + ["a"]
    assert not any("visited all" in note for note in report.notes)


@pytest.mark.parametrize("ignore", [[], ["output"]])
def test_step_rules_are_checked_and_a_finding_outranks_the_limit(grid, ignore):
    @twinstep.causal
    def never_stuck(before, choice, after):
        return before.vars != after.vars

    setup = {"rules": [never_stuck], "ignore": ignore, **PAIR}
    report = twinstep.diff(grid, exhaustive=True, max_states=100, **setup, **QUIET)
    assert (report.status, len(report.errors)) == (1, 1)
    assert {(f.rule, *f.choices) for f in report.findings} == {("never-stuck", *"a" * 11)}


def test_engines_that_all_refuse_their_own_offer_do_not_pass():
    engines = [fake_engine(name, "refuses=sail", f"named={name}") for name in ("one", "two")]
    finding = twinstep.diff(FERRY, exhaustive=True, engines=engines, **QUIET).findings[0]
    assert (finding.kind, finding.choices) == ("protocol", ["search", "pay", "sail"])


def test_it_is_for_whole_jobs_on_stories(tmp_path):
    report = twinstep.diff(FERRY, exhaustive=True, shard=Shard(1, 2))
    assert report.status == 2
    assert "--shard" in report.errors[0]
    source = "from twinstep_kit import serve_game\nserve_game(object(), name='x', family='x/1')"
    engines = [python_engine(tmp_path, name, source) for name in ("one", "two")]
    report = twinstep.diff(FERRY, exhaustive=True, engines=engines)
    assert report.status == 2
    assert "--exhaustive is for the family story/1, but the engines run x/1" in report.errors[0]


@pytest.mark.parametrize(
    ("options", "runs"),
    [
        ({}, 10 + 200),
        ({"explore": 0}, 10),
        ({"final_only": True}, 10),
        ({"explore": 7, "shard": Shard(1, 2)}, 5 + 7),
        ({"explore": 7, "shard": Shard(2, 2)}, 5),
    ],
)
def test_the_explorer_runs_once_a_job_on_top_of_the_sample(options, runs):
    report = twinstep.diff(FERRY, paths=10, self_checks=0, **PAIR, **options)
    assert (report.status, report.counts.passed) == (0, runs)
    assert any("explored" in note for note in report.notes) == (runs > 10)
