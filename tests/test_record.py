"""Work adds to a record, and a child of it is in the report however the work ends."""

import pytest

import twinstep
from in_memory import Counter, Slipping, memory_game
from twinstep.model import Identity, Record
from twinstep.reports.regressions import save_regressions


def test_a_child_keeps_its_place_and_is_summed_up_when_it_is_read():
    record = Record()
    child = record.child(lambda found: found.but(notes=[note.upper() for note in found.notes]))
    record.note("second", "second")
    child.note("first")
    assert (record.outcomes().notes, child.outcomes().notes) == (["FIRST", "second"], ["first"])


def test_checks_of_several_families_share_one_report():
    record = Record()
    record.describe(job="check")
    for name in ("game", "hashes"):
        check = record.child()
        check.describe(engines=[Identity(name, [])], inputs={name: "sha256:0"})
        check.count("passed")
    report = record.report()
    assert [engine.name for engine in report.engines] == [*report.inputs] == ["game", "hashes"]
    assert (report.counts.passed, report.status) == (2, 0)


def test_a_regression_case_that_ctrl_c_cuts_short_is_not_judged(tmp_path):
    class Stopped(Counter):
        def choose(self, choice):
            raise KeyboardInterrupt

    (program := tmp_path / "level").write_text("")
    good, bad = memory_game("good", Counter), memory_game("bad", Slipping)
    found = twinstep.diff(program, engines=[good, bad], paths=1, max_steps=3, explore=0)
    save_regressions(found, cases := tmp_path / "cases.json")
    with pytest.raises(KeyboardInterrupt) as stop:
        twinstep.check(regression=cases, engines=[good, memory_game("bad", Stopped)])
    report = stop.value.report
    assert (report.status, report.counts.passed, report.counts.not_judged) == (2, 0, 1)
    assert [verdict.outcome for verdict in report.cases] == ["not_judged"] * 2
