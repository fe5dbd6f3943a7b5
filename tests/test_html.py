"""The `--html` page, in headless Chromium."""

import random
from itertools import combinations

import pytest

from browser import CHROMIUM, Browser
from fakes import fake_engine
from support import FERRY, LIGHTHOUSE, ferry, twinstep, write_json
from twinstep import Finding, Report, Step, check, diff, sample
from twinstep.model.graph import Graph
from twinstep.model.report import Covered, Identity, Move, Table, Verdict
from twinstep.model.runs import Result
from twinstep.model.trace import Trace
from twinstep.reports.html.layout import draw
from twinstep.reports.html.page import render_html
from twinstep_story import STRATEGIES

pytestmark = pytest.mark.usefixtures("few_loads", "warm_node")

ONLY_SAMPLES = {"explore": 0, "self_checks": 0}
# Short enough for a chart's label, and for a node's id, which may hold no space, = or >.
TAG, NODE_ID = "</script><img src=x>", "</script<img/src<!--"
HOSTILE = f'{TAG}"\'><img src=x onerror="alert(1)"></title></pre><!--{{{{7*7}}}}'


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("there is no chromium on PATH")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Open a report's page. By the test's end it must have logged and fetched nothing."""
    path = tmp_path / "page.html"

    def show(report, viewer=None):
        path.write_bytes(render_html(report, viewer))
        browser.open(path)
        return browser

    yield show
    assert browser.problems == []
    assert browser.requests == [path.as_uri()]


def enter(page, selector, value, event="input"):
    page.run(
        f"$('{selector}').value = '{value}'; $('{selector}').dispatchEvent(new Event('{event}'))"
    )


def trace(program, **values):
    runs = {name: [Step(vars={"x": x}) for x in xs] for name, xs in values.items()}
    choices = ["go"] * (max(map(len, runs.values())) - 1)
    return Trace(str(program), choices, {name: Result(steps) for name, steps in runs.items()})


def test_a_samples_page(show):
    page = show(sample(FERRY, paths=3))
    assert page.texts(".verdict") == ["PASS"]
    assert page.texts(".nodes text") == ["dock", "deck", "e_home", "e_wet"]
    assert page.texts(".edges .heat0") == []
    enter(page, ".layer", "random, 3 paths", "change")
    assert page.texts(".edges .heat0") == ["deck → e_home, walks: 0"]
    assert page.texts(".unwalked button") == ["deck → e_home"]
    assert page.texts(".missed text") == ["e_home"]
    assert page.run("getComputedStyle($('.edges .heat0')).strokeDasharray") != "none"
    assert len(page.texts(".chart")) == 1 + 2 * 4
    assert {"cover", "target", "wet: 3", "home: 2"} <= set(page.texts(".chart text"))


def test_a_diffs_page_marks_the_step_that_differs(show):
    engines = ["python", fake_engine("port", "no_upper_clamp")]
    page = show(diff(FERRY, engines=engines, paths=10, ignore=["output"], **ONLY_SAMPLES))
    assert page.texts(".verdict") == ["FAIL"]
    assert page.texts(".finding:first-of-type .steps th") == ["step", "choice", "python", "port"]
    assert page.texts(".finding:first-of-type .here mark")[:2] == ["100", "105"]
    assert "output" in page.texts(".tolerance")[0]
    assert len(page.texts(".edges path")) == 4


def test_the_built_in_suites_page(show):
    page = show(check(engines=["python"], only=["stories/lighthouse-deterministic"]))
    assert page.texts(".matrix .passed summary") == ["✓ 1 of 1 passed"]
    assert page.texts(".graph h3")[0].startswith(LIGHTHOUSE.name)
    assert page.texts(".edges .heat0") != []


def test_the_matrix_shows_a_rules_worst_outcome(show):
    outcomes = {"a": ["passed", "passed", "not_judged"], "b": ["passed", "failed", "passed"]}
    cases = [
        Verdict(engine, f"case{n}", outcome, rules=["all", *["first"] * (n == 0)][::-1])
        for engine in outcomes
        for n, outcome in enumerate(outcomes[engine])
    ]
    page = show(Report(job="check", cases=cases))
    assert page.texts(".matrix code") == ["all", "first"]
    assert page.texts(".matrix td summary")[:2] == ["✗ 1 of 3 failed", "? 1 of 3 not judged"]


def test_whitespace_in_a_difference_is_visible(show):
    sides = [[Step(), Step(output=[text])] for text in ("a b", "a \u00a0 \tb")]
    finding = Finding(
        engine="e",
        kind="mismatch",
        message="",
        step=1,
        expected_steps=sides[0],
        actual_steps=sides[1],
    )
    page = show(Report(job="diff", findings=[finding]))
    assert page.texts(".here mark") == ["", r"\u00a0␣\t"]


def test_hostile_text_from_a_story_stays_text(show, tmp_path):
    nodes = [
        {"id": NODE_ID, "choices": [{"id": HOSTILE, "goto": "a"}, {"id": "b", "goto": "b"}]},
        {"id": "a", "ending": TAG},
        {"id": "b", "ending": f"\0\u202e{HOSTILE}"},
    ]
    story = {**ferry(), "meta": {"start": NODE_ID}, "dialogue": nodes}
    path = write_json(tmp_path / "<img src=x>.json", story)
    page = show(sample(path, strategies={TAG: STRATEGIES["cover"]}, paths=2))
    assert (page.texts("img"), len(page.texts("script"))) == ([], 4)
    assert {TAG, f"{TAG}: 1"} <= set(page.texts(".chart text"))
    assert NODE_ID in page.texts(".nodes text")
    assert "\u202e" not in page.texts("body")[0]


def test_hostile_text_from_an_engine_stays_text(show):
    text = HOSTILE
    step = Step(text, {text: text}, [text], [text])
    members = "engine message case rule cause fix field reference detail stderr reproduce actual"
    finding = Finding(
        **dict.fromkeys(members.split(), text),
        kind="crash",
        expected="",
        choices=[text],
        expected_steps=[Step(), Step()],
        actual_steps=[step, step],
    )
    report = Report(
        job="diff",
        engines=[Identity(text, [text], text, text, text)],
        settings={text: text},
        findings=[finding],
        errors=[text, "a file name that is not UTF-8: \udcff"],
        notes=[text],
        tolerances=[text],
        cases=[Verdict(text, text, "failed", text, [text])],
        covered=[Covered(text, 1, 2, 1, {text: 1}, [Move(text, text, "b", 1)])],
        traces=[Trace(text, [text], {text: Result([step, step], [text], text)})],
        tables=[Table(text, [text], [[text]])],
        endings={text: [text]},
    )
    page = show(report)
    assert (page.texts("img"), len(page.texts("script"))) == ([], 5)
    for selector in (".finding pre", ".finding b", ".error", ".screen h4", ".nodes title"):
        assert page.texts(selector)[0].startswith(text), selector
    assert page.texts(".state i")[1] == f"vars.{text}"
    assert page.texts(".matrix td a") == [text]


def test_the_policy_stops_a_script_that_is_not_the_pages_own(browser, tmp_path):
    page = render_html(Report(job="check")).replace(b"<main>", b"<script>ran = 1</script><main>")
    (tmp_path / "page.html").write_bytes(page)
    browser.open(tmp_path / "page.html")
    assert browser.run("typeof ran") == "undefined"
    assert "Content Security Policy" in str(browser.problems)


def test_the_player_draws_every_step(show, tmp_path):
    program, viewer = tmp_path / "level.txt", tmp_path / "viewer.js"
    program.write_text(HOSTILE)
    viewer.write_bytes(
        b"const calls = []; const text = '</script><!--';\r\n"
        b"function draw(context, step, program) {\r\n"
        b"  calls.push([context.canvas.width, context.canvas.height, step, program]);\r\n}"
    )
    page = show(Report(job="replay", traces=[trace(program, a=range(6))]), viewer)
    page.run("""$('.play').click(); new Promise(done =>
        setInterval(() => document.querySelector('.play').textContent === 'Play' && done(), 20))""")
    steps = [{"at": None, "vars": {"x": x}, "offered": [], "output": []} for x in range(6)]
    assert page.run("calls") == [[640, 360, step, HOSTILE] for step in steps]
    assert page.run("text") == "</script><!--"


def test_the_player_seeks_and_finds_the_first_difference(show):
    run = trace("gone.txt", a=range(3000), b=[*range(2000), -1])
    page = show(Report(job="replay", traces=[run]))
    enter(page, ".slider", 7)
    assert (page.texts(".state"), page.texts(".state mark")) == (["vars.x 7"] * 2, [])
    page.run("$('.difference').click()")
    assert page.texts(".state mark") == ["2000", "-1"]


def test_a_viewer_that_fails_is_reported_on_the_page(show, tmp_path):
    (tmp_path / "viewer.js").write_text("function paint() {}")
    page = show(Report(job="replay", traces=[trace(FERRY, a=[0])]), tmp_path / "viewer.js")
    assert "draw is not defined" in page.texts(".player .error")[0]


def test_a_viewers_error_clears_at_a_step_that_it_can_draw(show, tmp_path):
    (tmp_path / "viewer.js").write_text("function draw(_, step) { if (!step.vars.x) throw 'no' }")
    page = show(Report(job="replay", traces=[trace(FERRY, a=[0, 1])]), tmp_path / "viewer.js")
    assert page.texts(".player .error:not([hidden])") == ["The viewer failed at step 0: no"]
    enter(page, ".slider", 1)
    assert page.texts(".player .error:not([hidden])") == []


def test_a_node_can_be_found_among_2000(show, tmp_path):
    rng = random.Random(1)
    nodes = [
        {
            "id": f"n{n}",
            "choices": [{"id": c, "goto": f"n{min(1999, n + rng.randint(1, 30))}"} for c in "abc"],
        }
        for n in range(1999)
    ]
    story = {
        **ferry(),
        "meta": {"start": "n0"},
        "dialogue": [*nodes, {"id": "n1999", "ending": "x"}],
    }
    page = show(sample(write_json(tmp_path / "large.json", story), paths=5))
    assert (tmp_path / "page.html").stat().st_size < 2_000_000
    page.run("$('.fit').click()")
    assert page.run("$('.view').scrollHeight <= $('.view').clientHeight")
    enter(page, ".find", "n1500")
    assert page.texts(".nodes .selected text") == ["n1500"]
    box, view = (
        page.run(f"$('{s}').getBoundingClientRect().toJSON()") for s in ("g.selected", ".view")
    )
    assert view["top"] < box["top"] < box["bottom"] - 20 < view["bottom"]
    assert view["left"] < box["left"] < view["right"]


def test_any_graph_is_laid_out_with_its_nodes_apart():
    rng = random.Random(1)
    for count in [*range(1, 30), 120, 320]:
        names = [f"n{n}" for n in range(count)]
        edges = {(rng.choice(names), rng.choice(names)) for _ in range(rng.randrange(3 * count))}
        drawing = draw(Graph("", dict.fromkeys(names, ""), sorted(edges), {}, whole=True))
        assert len(drawing.paths) == len(edges)
        for one, other in combinations(drawing.boxes, 2):
            across, down = (abs(a - b) for a, b in zip(one.centre, other.centre, strict=True))
            assert down > 24 or across > one.half_width + other.half_width


def test_a_story_that_has_gone_costs_only_its_graph(tmp_path):
    path = write_json(tmp_path / "story.json", ferry())
    report = sample(path)
    path.unlink()
    assert b"No graph of" in render_html(report)


def test_edges_are_not_called_unwalked_when_only_final_states_were_compared():
    page = render_html(diff(FERRY, paths=5, final_only=True, self_checks=0))
    assert b"only final states were compared" in page
    assert b'class="edges"' not in page


def test_a_job_that_cannot_be_done_still_gets_its_page(tmp_path):
    assert twinstep("sample", "absent.json", "--html", "page.html", cwd=tmp_path).status == 2
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "NOT DONE" in page
    assert "absent.json: cannot read it" in page
