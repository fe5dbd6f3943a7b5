"""Stories as games write them: entered from code, with errors of their own, and with shuffles."""

import json
import re
import shlex
import shutil

import pytest

import twinstep as api
from support import ROOT, twinstep
from twinstep import explore
from twinstep.families.ink.family import InkFamily
from twinstep.families.ink.variants import outline_of

pytest.importorskip("bink", reason="needs the ink extra")
pytestmark = pytest.mark.usefixtures("bink_in_memory", "warm_node", "warm_compiler")

BOTH = ["inkjs", "bink"]
RELEASED = ROOT / "tests/released_ink"
"""Written by the first release. Never record these again."""


@pytest.fixture
def story(tmp_path):
    def write(text):
        (tmp_path / "story.ink").write_text(text)
        return tmp_path / "story.ink"

    return write


def diff(path, paths=12, **options):
    options = {"explore": 0, "max_steps": 4, "self_checks": 0, **options}
    return api.diff(path, engines=BOTH, paths=paths, **options)


def coverage(report):
    return [note.partition(": covered ")[2] for note in report.notes if ": covered " in note]


QUEST = """
VAR asked = false
VAR x = 0
== elder
~ asked = true
Go and see the smith. -> END
== smith
* {asked} [Pay]
  ~ x = -7 / 2
  -> END
* [Leave] -> END
"""


def test_knots_that_only_code_enters_are_played_one_after_another(story, tmp_path):
    report = diff(story(QUEST), paths=30)
    [found] = report.findings
    assert (found.field, found.expected, found.actual) == ("vars.x", -4, -3)
    assert found.choices == ["->elder", "->smith", "smith.0.c-0"]
    assert coverage(report) == ["2 of 2 knots and 2 of 2 choices"]
    again = twinstep(*shlex.split(found.reproduce)[1:], cwd=tmp_path)
    assert again.status == 1
    assert "vars.x" in again.out


KINDS = """
VAR next = -> by_variable
-> start
== start
{twice(1)}
-> tunnel ->
<- thread
* [On] -> next
* {false} [Never] -> locked
* -> END
= side
Side. -> END
== tunnel
->->
== thread
* [Threaded] -> END
== by_variable
-> END
== locked
-> END
== second
-> END
== first
-> second
== ping
+ [Ping] -> pong
== pong
+ [Pong] -> ping
== with_argument(n)
{n} -> END
== spare_tunnel
* [Back] ->->
== function twice(n)
~ return 2 * n
== function spare()
~ return 1
"""


def test_which_places_are_entries(story):
    outline = outline_of(InkFamily().prepare(story(KINDS)))
    assert sorted(outline.entries()) == ["first", "ping", "start.side"]


def test_a_pass_names_the_knots_that_it_never_entered(story):
    report = diff(story(KINDS.replace("* -> END\n", "")), paths=30)
    assert report.ok
    assert coverage(report) == [
        "4 of 11 knots and 2 of 6 choices; never entered:"
        " first, locked, ping, pong, second, spare_tunnel, with_argument",
        "8 of 11 knots and 4 of 6 choices; never entered: locked, spare_tunnel, with_argument",
    ]


def test_a_choice_that_is_diverted_to_was_not_taken(story):
    report = diff(story("* [Go] -> shut\n* (shut) {false} [Shut] -> END"), paths=1)
    assert coverage(report) == ["0 of 0 knots and 1 of 2 choices"]


def test_a_knot_without_a_visit_count_is_not_called_never_entered(tmp_path):
    root = [[{"->": "hall"}, None], "done", {"hall": ["^Hall.", "\n", "end", None]}]
    (tmp_path / "a.json").write_text(json.dumps({"inkVersion": 21, "root": root, "listDefs": {}}))
    assert coverage(diff(tmp_path / "a.json", paths=1)) == [
        "0 of 1 knot and 0 of 0 choices; not seen, but compiled without visit counts: hall"
    ]


def test_an_external_function_needs_a_fallback(story):
    report = diff(story("EXTERNAL ring(n)\n* [Knock]\n  ~ ring(1)\n  -> END\n* [Leave] -> END"))
    assert (report.status, report.findings) == (2, [])
    assert report.errors[0].count("no fallback for EXTERNAL ring; add an ink function") == 2


def test_a_storys_own_errors_are_said_once_and_stop_no_other_run(story):
    text = "VAR x = 0\n* [A] -> well\n* [B] {RANDOM(5, 1)} -> END\n* [C]\n  ~ x = -7 / 2\n  -> END"
    report = diff(story(text + "\n* [D] -> END\n== well\n* [Drop] -> well"), paths=30, shrink=0)
    fault, mismatch = report.findings
    assert fault.message == "the story is at fault: inkjs and bink stop with the same error"
    assert fault.detail.splitlines() == [
        "error in (top): RANDOM was called with minimum as 5 and maximum as 1",
        "error in well: ran out of content",
    ]
    assert mismatch.field == "vars.x"
    assert report.counts.passed > 0 == report.counts.not_judged


def test_a_storys_error_fails_on_one_engine_too():
    report = api.replay(RELEASED / "well.ink", ["well.0.c-0"], engines=["bink"])
    assert [finding.rule for finding in report.findings] == ["ink.story-error"]


def test_a_draw_hides_no_later_difference(story):
    draw = "{~a|b|c|d|e|f} {RANDOM(1, 99)} {LIST_RANDOM(L)} "
    text = f"LIST L = (a), (b), (c)\nVAR x = 0\n{draw * 9}\n* [Go]\n  ~ x = -7 / 2\n  -> END"
    first, later = diff(story(text), paths=1, shrink=0).findings
    assert (first.step, first.field) == (0, "output")
    assert (later.field, later.expected, later.actual) == ("vars.x", -4, -3)


def test_aligned_draws_reach_every_value_and_no_other(story):
    path = story(
        "LIST L = (a), b, (c)\nLIST None = n\n"
        "{~x|y|z}\n{RANDOM(-1, 2)}\n<{LIST_RANDOM(L)}{LIST_RANDOM(None)}>"
    )
    golden = path.with_name("aligned.golden.jsonl")
    assert api.golden_record(f"{path}#aligned", golden, engines=BOTH, paths=40).ok
    lines = set(re.findall(r'"text: (.*?)\\n"', golden.read_text()))
    assert lines == {"x", "y", "z", "-1", "0", "1", "2", "<a>", "<c>"}


TIES = "LIST A = (a), (b), c\nLIST B = (x = 1), (y = 1), (z = 3)\n<{LIST_RANDOM(A + B)}>"


def test_aligned_draws_agree_among_items_of_one_value(story):
    golden = (path := story(TIES)).with_name("aligned.golden.jsonl")
    assert api.golden_record(f"{path}#aligned", golden, engines=BOTH, paths=60).ok
    assert set(re.findall(r"text: <(.*?)>", golden.read_text())) == {"a", "b", "x", "y", "z"}


def test_the_tie_break_is_no_part_of_the_logic_that_golden_files_name(story, monkeypatch):
    family, path = InkFamily(), story(TIES).with_name("story.ink#aligned")
    program = family.prepare(path)
    monkeypatch.setattr("twinstep.families.ink.variants._break_ties", lambda *_: None)
    assert family.logic(program).hash == (plain := family.prepare(path)).hash
    assert program.text != plain.text


def test_a_restored_fallback_is_set_aside(story):
    path = story("-> k\n== k\n* [One] -> k\n* -> END\n* [Two] -> k")
    report = diff(path, self_checks=None)
    assert {(f.program, f.rule) for f in report.findings} == {(str(path), "play.save-restore")}
    assert [covered.program for covered in report.covered] == [str(path), f"{path}#aligned"]


@pytest.mark.parametrize("engine", BOTH)
def test_a_released_golden_file_still_checks(engine):
    report = api.check(golden=RELEASED / f"inn.{engine}.golden.jsonl", engines=[engine])
    assert (report.ok, report.counts.passed) == (True, 6)


def test_released_regressions_still_show_their_bugs():
    report = api.replay(RELEASED / "regressions.json", engines=BOTH)
    assert (report.counts.failed, report.counts.passed, report.errors) == (2, 0, [])
    assert {f.rule or f.field for f in report.findings} == {"ink.story-error", "vars.x"}


def test_a_released_population_replays_whole(tmp_path):
    file = shutil.copy(RELEASED / "inn.population.json", tmp_path)
    report = explore(RELEASED / "inn.ink", engines=["inkjs"], population=file, paths=0)
    assert report.ok
    assert any("continued from" in note for note in report.notes)
    assert not any("dropped" in note for note in report.notes)
