"""What the page leads with, and what it leaves out."""

import html
import json
import re
from itertools import pairwise

import pytest

from support import FERRY
from test_traces import walkers
from twin_games import diffed, twins
from twinstep import Finding, Report, Step, compare, replay
from twinstep.families.functions.verdicts import COLUMNS
from twinstep.model import Counts, Result, Trace
from twinstep.model.conditions import Rollback
from twinstep.model.divergence import Effect, FieldValues, GroupAtStep, Mark, MarkDifference
from twinstep.model.report import Covered, Identity, Judged, Move, Table, Verdict
from twinstep.reports.html.page import render_html
from twinstep.reports.html.timeline import picture_of
from twinstep.reports.programs import subject
from twinstep.reports.trace import trace_table
from twinstep.reports.tracebacks import without_repeats
from twinstep.state import flatten


def page_of(report):
    return re.search(r"<main>(.*)</main>", render_html(report).decode(), re.DOTALL)[1]


def text_of(markup):
    """Give the text, with what is marked between « and »."""
    markup = markup.replace("<mark>", "«").replace("</mark>", "»")
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def first(tag, page):
    return text_of(re.search(rf"<{tag}>.*?</{tag.split()[0]}>", page, re.DOTALL)[0])


def in_order(page, *parts):
    places = [page.index(part) for part in parts]
    return places == sorted(places)


def mismatch(**members):
    return Finding(**{"engine": "port", "kind": "mismatch", "message": "differs", **members})


@pytest.fixture
def logs(tmp_path):
    """A large blip at step 2, and a small difference that lasts from step 5."""
    paths = [tmp_path / "a.jsonl", tmp_path / "b.jsonl"]
    for bad, path in enumerate(paths):
        rows = [
            {
                "step": step,
                "shake": 40 if bad and step == 2 else 0,
                "bodies": [{"v": 1.5}, {"v": 1.501 if bad and step >= 5 else 1.5}],
            }
            for step in range(9)
        ]
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return compare(paths)


def test_two_logs_lead_with_the_field_that_lasts(logs):
    page = page_of(logs)
    assert first("summary", page).endswith("vars.bodies[1].v from step 5")
    assert first('p class="lead"', page).endswith("vars.bodies[1].v expected 1.5, got 1.5«01»")
    assert in_order(
        page, "where vars.bodies[1].v parts, at step 5", "a.jsonl, line 6", "which heals"
    )
    lasting, blip = picture_of(logs.findings[0].aftermath).rows
    assert (lasting.course.group, blip.course.group) == ("vars.bodies[*].v", "vars.shake")
    assert min(bar.height for bar in lasting.bars) > max(bar.height for bar in blip.bars)
    assert "got«40»" in text_of(page).replace(" ", "")


def test_only_the_differing_digits_of_a_long_integer_are_marked():
    finding = mismatch(field="vars.x", expected=1234567, actual=1234588)
    assert "12345«88»" in text_of(page_of(Report(job="diff", findings=[finding])))


def test_empty_columns_are_left_out(logs):
    assert "<th>choice" not in page_of(logs)
    table = Table("t", ["name", "remark", "count"], [["a", "", 0]])
    page = page_of(Report(job="diff", tables=[table], engines=[Identity("e", [], version="2")]))
    assert re.findall(r"<th\b[^>]*>(\w+)", page) == ["name", "count", "name", "version"]


def test_a_self_check_leads_with_its_save_and_its_wrong_inputs():
    finding = mismatch(
        condition=Rollback(steps=(1, 1), wrong=(("fire",),)),
        detail="saved at step 1\nwrong inputs: fire; then restored",
        fix="copy all state",
        choices=["go", "go"],
        step=2,
        field="vars.x",
        expected=0,
        actual=1,
        expected_steps=[Step(vars={"x": 0})] * 3,
        actual_steps=[Step(vars={"x": x}) for x in (0, 0, 1)],
    )
    page = page_of(Report(job="selfcheck", findings=[finding], notes=["port plays the same"]))
    assert in_order(page, "saved at step 1", "wrong inputs", "<dt>where", "<dt>fix", "plays the")
    assert re.findall(r'"number">(\d)<td>[^\n]*>saved<', page) == ["1"]


def test_functions_lead_with_their_outcomes_which_link_to_marked_results():
    outcomes = {"ours": "returns 0.75098", "port": "returns 0.75099"}
    finding = mismatch(
        program="f.json", case="sin", call="sin(1)", reference="ours", outcomes=outcomes
    )
    rows = [["add", "agrees", 9, ""], ["sin", "FAILS", 9, "last-bits"]]
    report = Report(
        job="diff",
        findings=[finding],
        tables=[Table("f.json", COLUMNS, rows)],
        cases=[Verdict("port", "add", "passed"), Verdict("port", "sin", "failed")],
    )
    page = page_of(report)
    assert in_order(page, "FAILS", 'href="#finding-1">port: sin(1)', "agrees", 'id="finding-1"')
    assert page.count("<table") == 1
    assert re.findall("returns (.*?»)", text_of(page)) == ["0.7509«8»", "0.7509«9»"]


def test_a_check_leads_with_its_table_and_there_with_the_engine_that_fails():
    cases = [Verdict("good", "case", "passed"), Verdict("port", "case", "failed")]
    page = page_of(Report(job="check", cases=cases, findings=[mismatch(case="case")]))
    assert in_order(page, "<th>port", "<th>good", 'href="#finding-1"', 'id="finding-1"')


def test_cases_that_cite_no_rule_have_a_row_for_each_rung():
    cases = [Verdict("port", f"sin/{n}", "passed" if n else "failed", "sin") for n in range(50)]
    text = text_of(page_of(Report(job="check", cases=cases)))
    assert "sin ✗ 1 of 50 failed sin/0" in text and "rule" not in text


def test_a_marks_finding_names_the_mark_and_shows_it_in_its_steps():
    ours, theirs = (Mark("cos", flatten({"cos": [1, x]}), ["g.py:7"]) for x in (0.125, 0.128))
    finding = mismatch(
        field="marks",
        group="marks: cos g.py:7 / cos g.py:7",
        expected=ours.value,
        actual=theirs.value,
        choices=["go"],
        step=1,
        expected_steps=[Step(), Step()],
        actual_steps=[Step(), Step()],
        mark=MarkDifference(1, 0, ours, theirs),
        effect=Effect(["go", "go"], 2, "vars.x", 1, 2),
    )
    page = page_of(Report(job="diff", findings=[finding]))
    assert first("summary", page).endswith("mark cos at g.py:7")
    assert subject(finding, "port") == "port: mark cos at g.py:7"
    steps = first('table class="steps stacked"', page)
    assert re.findall(r"mark cos = (.*?\])", steps) == ["[1, 0.12«5»]", "[1, 0.12«8»]"]
    assert "f64:" not in page


def test_a_finding_shows_its_row_and_keeps_a_caret_under_its_character():
    finding = mismatch(
        row=[FieldValues("vars.id[3]", 7, 7), FieldValues("vars.hp[3]", 1, 2)],
        detail="they part:\n  ab\n  ac\n   ^",
    )
    page = page_of(Report(job="diff", findings=[finding]))
    assert "id 7, hp 1 (got 2)" in page
    assert '<pre class="text">they part:\n  ab\n  ac\n   ^</pre>' in page


def test_a_graph_of_one_node_and_a_chart_of_one_step_are_left_out(logs):
    covered = Covered("p", 1, 2, 1, {}, [Move("here", "go", "here", 1)])
    report = Report(job="diff", covered=[covered], counts=Counts(passed=1))
    assert "graph" not in page_of(report)
    assert "timeline" in page_of(logs)
    assert "timeline" not in page_of(replay(FERRY, ["2"], engines=walkers(theirs={"slips": 1})))


def test_a_traceback_is_shown_once():
    traceback = "Traceback:\n  game.py:3\nKeyError: 1\n"
    findings = [mismatch(kind="crash", stderr="started\n" + traceback * n) for n in (3, 2)]
    page = page_of(Report(job="diff", findings=findings))
    assert (page.count("KeyError"), page.count("started")) == (1, 1)
    assert 'href="#finding-1">the same as in another finding' in page
    unlike = traceback + traceback.replace("1", "2")
    assert without_repeats(unlike) == unlike.rstrip()


def test_engines_that_fail_alike_share_a_finding_which_keeps_the_details_of_each():
    findings = [
        mismatch(engine=name, program="p", field="vars.x", expected=1, actual=got, reproduce=name)
        for name, got in (("go", 2), ("java", 3), ("rust", 2))
    ]
    programs = [Judged(name, Counts(failed=1)) for name in "pq"]
    page = page_of(Report(job="diff", findings=findings, programs=programs))
    links = re.findall(r'href="#finding-(\d)">(.*?):', page)
    assert links == [("1", "go, rust"), ("2", "java")]
    assert "Findings 2" in text_of(page)
    assert re.findall("<b>(.*?)</b>", page) == ["go, rust", "rust", "java"]
    shared = page[page.index('id="finding-1"') : page.index('id="finding-2"')]
    assert in_order(
        shared, '"command">go', 'id="finding-3" class="card finding">', '"command">rust'
    )
    assert "</details>" not in shared.partition('id="finding-3"')[0]


def test_the_engines_that_give_one_wrong_answer_are_all_in_the_title():
    finding = mismatch(agreement=[["a", "b"], ["port", "other"]])
    assert "<b>port, other</b>" in page_of(Report(job="diff", findings=[finding]))


def test_a_golden_files_cell_links_to_its_finding_and_the_page_says_what_to_do_next():
    report = Report(
        job="check",
        findings=[mismatch(case="row/0", program="level")],
        programs=[Judged("old.jsonl", Counts(failed=1), variants=["level"])],
        cases=[Verdict("port", "old.jsonl", "failed")],
        next_steps=["accept the change"],
    )
    assert in_order(page_of(report), 'href="#finding-1">old.jsonl', "accept the change")


def test_two_engines_show_the_steps_up_to_the_difference_that_lasts(tmp_path):
    def rules(game, choice):
        game.v["glow"] = 40 * (game.bug and game.tick == 2)
        game.v["gold"] += {"dig": 1, "sell": 10}[choice] + 100 * (game.bug and game.tick == 12)

    report = diffed(tmp_path, twins({"glow": 0, "gold": 0}, rules, "dig sell"), paths=2)
    [finding], page = report.findings, page_of(report)
    assert "one at step 12 of a longer run does not" in first('p class="lead"', page)
    assert "--ignore=vars.glow" in finding.advice
    table = first('table class="steps stacked"', page)
    rows = re.findall(r"(\d+) ?(dig|sell) vars.gold «?(\d+)»? vars.gold («?\d+»?)", table)
    assert [int(row[0]) for row in rows] == [9, 10, 11, 12]
    for before, (_, choice, gold, _) in pairwise(rows):
        assert int(gold) - int(before[2]) == {"dig": 1, "sell": 10}[choice]
    golds = [row[2] for row in rows]
    assert [row[3] for row in rows] == [*golds[:3], f"«{int(golds[3]) + 100}»"]


def test_noise_in_a_steady_distance_is_not_drawn_as_a_change(tmp_path):
    def rules(game, choice):
        game.v["x"] = game.tick * 7.5 + 0.001 * game.bug

    [finding] = diffed(tmp_path, twins({"x": 0.0}, rules), paths=2).findings
    assert len({*finding.aftermath.timeline.rows[0].largest} - {None}) > 1
    assert len({bar.height for bar in picture_of(finding.aftermath).rows[0].bars}) == 1


def test_a_lists_size_is_shown_only_where_it_differs_and_its_entries_are_shown_once():
    def steps(*bags):
        return [Step(vars=flatten({"at": [1, 2], "bag": bag})) for bag in bags]

    ours, theirs = steps([5], [5]), steps([5], [5, 6])
    sizes = FieldValues("vars.bag", "list:1", "list:2")
    finding = mismatch(
        **{"step": 1, "field": sizes.field, "expected": sizes.expected, "actual": sizes.actual},
        expected_steps=ours,
        actual_steps=theirs,
        differences=[
            GroupAtStep("vars.bag", 1, [sizes]),
            GroupAtStep("vars.bag[*]", 1, [FieldValues("vars.bag[1]", None, 6)]),
        ],
    )
    text = text_of(page_of(Report(job="diff", findings=[finding])))
    assert re.findall(r"(\S+) list of «?(\d)", text) == [("vars.bag", "1"), ("vars.bag", "2")]
    assert "vars.at[1] 2" in text and "[5«, 6»]" in text and "Every field" not in text
    results = {"a": Result(ours, ["go"]), "b": Result(theirs, ["go"])}
    rows = trace_table(Trace("p", ["go"], results))[0].rows
    assert [row[3] for row in rows] == ["at[0]=1  at[1]=2  bag[0]=5", "bag=list of 2  bag[1]=6"]
