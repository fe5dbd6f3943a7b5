"""`twinstep sample`. Expected values are worked out from the spec's paths through ferry.json."""

import csv

import msgspec
import pytest

from support import FERRY, LIGHTHOUSE, ferry, twinstep, write_json
from twinstep import sample
from twinstep.families.story.sampling.figures import Sample
from twinstep.formats.report import read_json, render_json
from twinstep_story import STRATEGIES, Minstd, load_story
from twinstep_story import sample as walk

HEADER = b"strategy,n,edges,permille,endings,trails,len_lo,len_hi,len_mean\r\n"


def story(tmp_path, *nodes, target=None):
    document = {**ferry(), "meta": {"start": nodes[0]["id"]}, "dialogue": list(nodes)}
    document["metrics"] = {"coverage_target_permille": target}
    return write_json(tmp_path / "story.json", document)


def node(name, *gotos, **members):
    choices = [{"id": f"c{number}", "goto": goto} for number, goto in enumerate(gotos)]
    return {"id": name, "choices": choices, **members}


@pytest.mark.processes
def test_the_specs_paths_give_these_figures(tmp_path):
    done = twinstep("sample", FERRY, "--paths", 3, "--csv", tmp_path / "out.csv")
    assert done.status == 0
    assert (tmp_path / "out.csv").read_bytes() == HEADER + (
        b"deterministic,1,3,750,1,1,3,3,3\r\n"
        b"random,3,3,750,1,2,2,3,2\r\n"
        b"greedy,3,4,1000,2,2,3,3,3\r\n"
        b"cover,3,4,1000,2,2,2,3,2\r\n"
    )
    assert "4 nodes, 4 edges, coverage target 850" in done.out
    assert "home: 2, wet: 1" in done.out
    assert "deck>e_home" in done.out
    assert "neither models a player or measures a story's quality" in done.out


def test_distributions_curve_and_walks():
    result = sample(FERRY, strategies="cover", paths=3).sample
    [row] = result.rows  # jump swim, search pay sail, jump swim
    assert row.by_ending == {"wet": 2, "home": 1}
    assert row.by_length == [(2, 2), (3, 1)]
    assert row.curve == [(1, 2), (2, 4)]
    assert dict(zip(result.edges, row.walks, strict=True)) == {
        ("dock", "dock"): 1,
        ("dock", "deck"): 3,
        ("deck", "e_home"): 1,
        ("deck", "e_wet"): 2,
    }


@pytest.mark.parametrize(
    ("options", "plan"),
    [
        ({}, "deterministic1 random10 random200 greedy10 greedy200 cover10 cover200"),
        ({"strategies": ["cover", "deterministic"]}, "cover10 cover200 deterministic1"),
        ({"strategies": "deterministic", "paths": [5, 2, 5]}, "deterministic5 deterministic2"),
    ],
)
def test_rows_and_their_order(options, plan):
    assert [f"{r.strategy}{r.n}" for r in sample(FERRY, **options).sample.rows] == plan.split()


def test_a_path_stops_at_an_ending_a_dead_end_or_the_cap(tmp_path):
    def stop(path, max_steps):
        [row] = sample(path, strategies="deterministic", max_steps=max_steps).sample.rows
        return row.by_ending, row.by_dead_end, row.capped, row.endings

    assert stop(FERRY, 2) == ({}, {}, 1, 0)
    assert stop(FERRY, 3) == ({"home": 1}, {}, 0, 1)
    assert stop(story(tmp_path, node("a", "b"), node("b")), 1) == ({}, {"b": 1}, 0, 0)


def test_edges_are_all_listed_pairs_and_endings_are_texts(tmp_path):
    nodes = [node("a", "b", "b", "c"), node("b", "a", ending="x"), node("c", ending="x")]
    result = sample(story(tmp_path, *nodes), strategies="random", paths=50).sample
    [row] = result.rows
    assert (len(result.edges), row.edges, row.permille, row.endings, row.trails) == (
        3,
        2,
        666,
        1,
        3,
    )


def test_a_story_without_edges_is_fully_covered(tmp_path):
    report = sample(story(tmp_path, node("a", ending="x"), target=1000), require_coverage=True)
    assert report.ok
    assert {(row.permille, row.trails, row.len_hi) for row in report.sample.rows} == {(1000, 1, 0)}


def test_trails_are_counted_exactly_when_most_repeat(tmp_path):
    path = story(tmp_path, node("a", *["b"] * 9), node("b", *["c"] * 9), node("c", ending="x"))
    assert sample(path, strategies="random", paths=20_000).sample.rows[0].trails == 81


def test_the_seed_is_used_afresh_for_each_row():
    paths = walk(load_story(LIGHTHOUSE.read_text("utf-8")), STRATEGIES["random"], 20, Minstd(7))
    lengths = sorted(len(choices) for choices, _ in paths)
    row = sample(LIGHTHOUSE, strategies="random", paths=[3, 20], seed=7).sample.rows[1]
    assert [n for n, count in row.by_length for _ in range(count)] == lengths


def test_coverage_is_judged_on_the_best_row():
    assert sample(FERRY, paths=3, require_coverage=True).status == 0
    # Together these two walk every edge, but each walks 750 per mille.
    rows = {"strategies": {name: STRATEGIES[name] for name in ("random", "deterministic")}}
    missed = sample(FERRY, **rows, paths=3)
    assert (missed.status, [w.rule for w in missed.warnings]) == (0, ["sample.coverage-target"])
    assert sample(FERRY, **rows, paths=3, require_coverage=True).status == 1


def test_require_coverage_on_the_command_line():
    done = twinstep("sample", FERRY, "--strategy", "deterministic", "--require-coverage")
    assert done.status == 1
    assert "coverage target 850 missed" in done.out


@pytest.mark.parametrize(("target", "status"), [(None, 2), (0, 0), (500, 0), (501, 1)])
def test_the_target_at_its_edges(tmp_path, target, status):
    path = story(tmp_path, node("a", "b"), node("b", "a", ending="x"), target=target)
    assert sample(path, require_coverage=True).status == status


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": 0}, "--seed"),
        ({"seed": 2147483647}, "--seed"),
        ({"paths": [3, 0]}, "--paths"),
        ({"max_steps": 0}, "--max-steps"),
        ({"strategies": "best"}, 'unknown strategy "best"; use deterministic'),
        ({"strategies": [lambda c, _: c[0], lambda c, _: c[-1]]}, "two strategies are called"),
    ],
)
def test_bad_options(options, message):
    report = sample(FERRY, **options)
    assert report.status == 2
    assert message in report.errors[0]


def test_a_strategy_of_ones_own():
    def last(choices, walk):
        return choices[-1]

    rows = sample(FERRY, strategies=["greedy", last], paths=3).sample.rows
    assert [row.strategy for row in rows] == ["greedy", "last"]
    assert (rows[1].by_ending, rows[1].edges) == ({"wet": 3}, 2)
    with pytest.raises(ValueError, match="not on offer"):
        sample(FERRY, strategies=lambda choices, walk: None)


@pytest.mark.parametrize(
    ("name", "cell"),
    [("=1+1", "'=1+1"), (" @x", "' @x"), ("-2", "'-2"), ("\t=1", "\\t=1"), ('a,"b"', 'a,"b"')],
)
def test_a_name_stays_text_in_a_spreadsheet(tmp_path, name, cell):
    sample(FERRY, strategies={name: STRATEGIES["random"]}, paths=3, csv=tmp_path / "out.csv")
    _, row = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert row == [cell, "3", "3", "750", "1", "2", "2", "3", "2"]


def test_an_ending_stays_text_in_the_terminal(tmp_path):
    done = twinstep("sample", story(tmp_path, node("a", ending="\x1b[2J[red]x\u202e")))
    assert r'"\u001b[2J[red]x\u202e": 1' in done.out


def test_the_csv_never_replaces_the_story(tmp_path):
    path = write_json(tmp_path / "story.json", ferry())
    before = path.read_bytes()
    (tmp_path / "link.csv").symlink_to(path)
    assert sample(path, csv=tmp_path / "link.csv").status == 2
    assert path.read_bytes() == before


def test_the_json_report_can_be_read_back(tmp_path):
    report = sample(FERRY)
    (tmp_path / "report.json").write_bytes(render_json(report))
    read = read_json(tmp_path / "report.json")
    read.sample = msgspec.convert(read.sample, Sample)
    assert read == report
