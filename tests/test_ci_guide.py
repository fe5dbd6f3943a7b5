"""The guide to CI, followed command by command. `make kits` follows "Port your game"."""

import support
from guides import follow
from support import ROOT
from twinstep.self_checks.plans import Effort


def test_each_command_prints_what_the_guide_shows(tmp_path, monkeypatch):
    monkeypatch.setattr("twinstep.job_support.settings.SamplingSettings.paths", 12)
    monkeypatch.setattr("twinstep.jobs.diff.DEFAULT_EXPLORE", 0)
    monkeypatch.setattr("twinstep.jobs.selfcheck.ROUND_RUNS", 2)
    # Each further condition would start Node again.
    monkeypatch.setattr("twinstep.jobs.selfcheck.thorough", lambda _, back: Effort(rollback=back))
    monkeypatch.setattr("twinstep.family.Family.self_check_effort", Effort())
    whole = support.twinstep

    def searching_less(*words, cwd):
        return whole(*words, *(["--paths=20"] if "--cases" in words else []), cwd=cwd)

    monkeypatch.setattr(support, "twinstep", searching_less)
    assert follow(ROOT / "docs/guides/ci.md", tmp_path) == 7
