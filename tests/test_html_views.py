"""The page's overviews and its player: by keyboard, at a phone's width, and in the dark."""

import pytest

import test_html
from fakes import fake_engine
from support import FERRY, LIGHTHOUSE
from test_html import HOSTILE, enter
from test_traces import walkers
from twinstep import Finding, Report, check, replay, sample
from twinstep.model.divergence import (
    FieldValues,
    GroupAtStep,
    GroupHistory,
    LaterDifferences,
    Mark,
    MarkDifference,
    Timeline,
    TimelineRow,
)
from twinstep.reports.html.graphs import graphs_of
from twinstep.reports.html.page import prose

browser, show = test_html.browser, test_html.show


@pytest.fixture(scope="module")
def ladder():
    return check(engines=[fake_engine("port", "no_upper_clamp")], only=["*clamp*"])


def explained(name="vars.v"):
    values = FieldValues(name, "f64:3ff0000000000000", "f64:3ff8000000000000")
    courses = [
        GroupHistory(name, 1, 3, True, 1, values, 1.0, 3),
        GroupHistory("at", 2, 3, True, 1, values),
    ]
    rows = [
        TimelineRow(name, [1, 1, 1, 0], [1e-4, 1e-2, 1.0, None]),
        TimelineRow("at", [0, 1, 1, 0], [None] * 4),
    ]
    return Finding(
        engine="e",
        kind="mismatch",
        message="",
        step=1,
        pattern="order",
        hint=name,
        advice=name,
        agreement=[["a", name], ["e"]],
        differences=[GroupAtStep(name, 12, [values])],
        mark=MarkDifference(1, 0, None, Mark(name, name, [f"{name}:7"])),
        aftermath=LaterDifferences(courses, Timeline(1, 4, 1, rows)),
        reproduce="twinstep replay " + "x" * 300,
    )


def test_the_player_steps_by_keyboard_to_the_first_failing_difference(show):
    engines = walkers(theirs={"label": "b", "slips": 4})
    page = show(replay(FERRY, ["2"] * 6, engines=engines, ignore=["label"]))
    assert (page.texts(".state mark"), page.texts(".state .tolerated")) == ([], ['"a"', '"b"'])
    assert set(page.texts(".steps .tolerated")) == {'"a"', '"b"'}
    assert set(page.texts(".steps mark")) <= {"25", "75"}
    page.tab_to(".forward")
    page.press("Enter", "Enter")
    assert "vars.cells[1] 2.25" in page.texts(".state .field")
    page.tab_to(".step")
    page.press("5", "Enter")
    assert "vars.x 5" in page.texts(".state .field")
    page.tab_to(".difference")
    page.press("Enter")
    assert page.texts(".state mark") == ["4.25", "4.75"]


def test_the_player_marks_an_ending_that_differs_alone(show):
    page = show(replay(FERRY, ["2"] * 3, engines=walkers({"ending": "won"}, {"ending": "lost"})))
    page.run("$('.difference').click()")
    assert page.texts(".state mark") == ['"won"', '"lost"']


def test_the_player_keeps_an_engine_that_crashed(show):
    page = show(replay(FERRY, ["2"] * 5, engines=walkers(theirs={"exits": 3})))
    assert "exited with status 3" in page.texts(".screen h4")[1]
    page.run("$('.difference').click()")
    assert (page.run("$('.step').value"), page.texts(".state mark")) == ("3", ["no such step"])


def test_the_player_finds_a_field_of_a_large_state(show):
    page = show(replay(FERRY, ["2"], engines=walkers(cells=500)))
    assert page.texts(".state .field") == []
    enter(page, ".filter", "[402]")
    assert page.texts(".state .field") == ["vars.cells[402] 100.5"] * 2


def test_a_failing_cell_leads_by_keyboard_to_its_finding_and_its_command(show, ladder):
    page = show(ladder)
    assert page.texts(".matrix th details[open] p") != []
    page.run("$$('.finding').forEach(each => each.open = false); $('#rules .scrolls').focus()")
    page.tab_to(".matrix .failed a")
    case = page.run("document.activeElement.textContent")
    page.press("Enter")
    assert page.problems == []
    [summary] = page.texts(".finding[open] summary")
    assert case in summary
    page.tab_to(".finding[open] .copy")
    page.press("Enter")
    assert page.run("String(getSelection())").startswith("twinstep check")
    # In one script, since the clipboard may answer at any time.
    label = "$('.finding[open] .copy').textContent"
    assert page.run(f"{label} = 'Copied'; $('h1').click(); {label}") == "Copy the command"


def test_edge_counts_are_reached_by_keyboard_and_zooming_keeps_the_found_node(show):
    page = show(sample(FERRY, paths=3))
    page.tab_to(".find")
    page.press(*"deck")
    enter(page, ".layer", "random, 3 paths", "change")
    assert "deck → e_home: 0" in page.texts(".touching button")
    page.tab_to(".touching button")

    page = show(sample(LIGHTHOUSE, paths=3))
    for node in (page.texts(".nodes text")[0], page.texts(".nodes .ending text")[-1]):
        enter(page, ".find", node)
        page.run("for (let n = 0; n < 3; n++) $('.in').click()")
        box, view = (
            page.run(f"$('{s}').getBoundingClientRect().toJSON()") for s in ("g.selected", ".view")
        )
        assert view["top"] < box["top"] < view["bottom"]
        assert view["left"] < box["left"] < view["right"]


def test_all_together_counts_each_path_once():
    [graph], _ = graphs_of(sample(FERRY, strategies=["random"], paths=[3, 10]))
    assert graph.layers["all together"] == graph.layers["random, 10 paths"]


def test_the_picture_of_a_divergence_has_a_bar_for_each_step_that_differs(show):
    page = show(Report(job="diff", findings=[explained()]))
    bars = page.run("""$$('.timeline svg').map(row => [...row.children].map(
        bar => [bar.x.baseVal.value, bar.height.baseVal.value]))""")
    assert bars == [[[0, 5], [1, 16], [2, 28]], [[1, 14], [2, 14]]]
    assert page.texts(".timeline small")[0].startswith("from step 1 to 3, then equal again")
    assert page.texts(".groups td") == ["vars.v", "1.0", "1.5"]
    assert page.texts(".marks td")[0] == "makes no such mark"
    assert page.texts(".frames code") == ["vars.v:7"]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_pages_fit_a_phone_in_either_theme(show, browser, ladder, theme):
    played = replay(FERRY, ["2"] * 3, engines=walkers(theirs={"slips": 2}))
    played.findings.append(explained(HOSTILE))
    browser.resize(360, 700)
    browser.theme(theme)
    try:
        for report in (played, ladder, sample(FERRY, paths=3)):
            page = show(report)
            assert page.run("document.documentElement.scrollWidth") <= 360
            assert page.texts("img") == []
            cells = "$$('[data-side], .matrix .failed')"
            assert page.run(f"{cells}.every(cell => cell.getBoundingClientRect().right <= 360)")
            red = page.run("getComputedStyle($('.card')).backgroundColor.match(/\\d+/)[0]")
            assert (int(red) < 128) == (theme == "dark")
    finally:
        browser.resize(1280, 900)
        browser.theme("light")


def test_texts_that_look_alike_are_shown_with_their_code_points(show):
    page = show(replay(FERRY, [], engines=walkers({"label": "\u00e9"}, {"label": "e\u0301"})))
    assert "U+0301 COMBINING ACUTE ACCENT" in page.texts(".points")[0]


def test_backticks_set_off_code_except_in_a_quoted_value():
    assert prose('use `a<b`, not "`c`"') == "use <code>a&lt;b</code>, not &#34;`c`&#34;"
