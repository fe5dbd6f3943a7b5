"""`twinstep fuzz`: what it finds, how small it makes it, and that it can be split and repeated."""

import hashlib
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from fakes import STORY_PAIR, fake_engine, fake_handlers
from in_memory import loaded, memory_engine
from support import FERRY, python_engine, twinstep
from twinstep import Finding, Shard, fuzz
from twinstep.engines.pool import open_pool
from twinstep.families.registry import resolve_engines
from twinstep.families.story.faults.fault import catalogue, faulty_engine
from twinstep.families.story.fuzz import pruning, units
from twinstep.families.story.fuzz.edge_cases import SPELLINGS
from twinstep.families.story.fuzz.spelling import Draft, spell_number
from twinstep.model.outcomes import Failure
from twinstep.model.runs import Run
from twinstep.triage import limits
from twinstep_kit import OpError
from twinstep_story import load_story

pytestmark = pytest.mark.usefixtures("few_loads", "without_threads")


def against(folder, fake, **options):
    engines = ["python", fake_engine("port", fake)]
    return fuzz(**{"out": folder / "out", "timeout": 120, "engines": engines, **options})


def rerun(finding):
    """A real shell splits the command, as shlex cannot read $'...'."""
    words = subprocess.check_output(["bash", "-c", rf"printf '%s\0' {finding.reproduce}"])
    return twinstep(*words.decode().split("\0")[1:-1], report=True)


@pytest.mark.processes
def test_a_pass_says_what_it_covered_and_leaves_nothing_behind(tmp_path):
    done = twinstep("fuzz", "--stories", 3, cwd=tmp_path, report=True)
    assert (done.status, done.report["counts"]["passed"]) == (0, 3)
    assert "generated stories: compared" in done.out
    assert "a sample by every strategy; python, typescript also saved and restored" in done.out
    assert list(tmp_path.iterdir()) == []


# The most nodes and listed choices that the spec's rule needs, and the most choices to take.
@pytest.mark.parametrize(
    ("name", "nodes", "listed", "taken", "command"),
    [
        ("revoke-before-grant", 1, 1, 1, "replay"),
        ("picks-from-one", 1, 2, 1, "fuzz"),
        ("lone-candidate-skips-draw", 1, 1, 0, "fuzz"),
    ],
)
def test_a_fault_is_found_shrunk_and_reproduced(tmp_path, name, nodes, listed, taken, command):
    [fault] = [fault for fault in catalogue() if fault.name == name]
    with faulty_engine(fault) as engine:
        engines = ["python", engine.options[-1]]
        finding = fuzz(stories=2, out=tmp_path, timeout=120, engines=engines).findings[0]
        again = rerun(finding)
    text = Path(finding.program).read_text("utf-8")
    story = load_story(text)
    assert finding.engine == name
    assert text in finding.detail
    assert Path(finding.program).stem == hashlib.sha256(text.encode()).hexdigest()[:12]
    assert len(text) < 300
    assert len(story.nodes) <= nodes
    assert sum(len(node.choices) for node in story.nodes.values()) <= listed
    assert len(finding.choices or ()) <= taken
    assert (again.status, again.report["job"]) == (1, command)
    assert again.report["findings"][0].get("field") == finding.field


def test_a_unit_and_its_result_can_be_pickled():
    unit = pickle.loads(pickle.dumps(units.FuzzUnit(seed=20261016, numbers=range(2), paths=10)))
    specs = resolve_engines(["python", fake_engine("port", "no_upper_clamp")])
    with open_pool(specs, timeout=120) as pool:
        pool.start()
        result = units.judge_fuzz_unit(pool, unit)
    assert result.failures()
    assert pickle.loads(pickle.dumps(result)).failures() == result.failures()


def test_stories_do_not_depend_on_the_process_or_what_it_imported(tmp_path):
    (tmp_path / "constants.py").write_text(f"ALL = {[*range(-300, 300), 'a', 'zz', 0.5]}")
    script = (
        "import json, constants; from twinstep.families.story.fuzz.units import story_draft;"
        "print(json.dumps([story_draft(7, number).text() for number in (3, 2, 1, 0)]))"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "99", "CI": "1", "PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    assert json.loads(printed)[::-1] == [units.story_draft(7, number).text() for number in range(4)]
    assert units.story_draft(7, 0).text() != units.story_draft(8, 0).text()
    assert not (tmp_path / ".hypothesis").exists()


def test_an_engine_that_keeps_crashing_stops_the_job(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PRUNING_STORIES", 10)
    report = against(tmp_path, "on_second_choice=exit", stories=10**9)
    [finding] = report.findings
    assert (finding.engine, finding.kind, len(finding.choices)) == ("port", "crash", 2)
    assert (report.counts.failed, finding.occurrences) == (5, 5)
    assert report.counts.not_judged == 10**9 - 5 - report.counts.passed
    assert rerun(finding).status == 1


def pruned(draft, fails, kind="mismatch"):
    failure = Failure(Finding(engine="port", kind=kind, message="fails"), Run())
    with loaded(["python"], draft.text()) as runner:
        scenario = pruning.StoryScenario(
            runner, Run(), draft=draft, failures_in=lambda p: [failure] if fails(p.text) else []
        )
        (pruner := pruning.Pruner(scenario, failure)).prune()
    return pruner.scenario.draft.text()


def test_pruning_keeps_the_failure():
    def grants(text):
        nodes = load_story(text).nodes.values()
        return any(choice.grant for node in nodes for choice in node.choices.values())

    draft = next(d for number in range(20) if grants((d := units.story_draft(1, number)).text()))
    text = pruned(draft, grants)
    assert grants(text)
    assert len(text) < 250 < len(draft.text())


def test_pruning_pays_for_one_hang():
    tried = []

    def hangs(text):
        tried.append(text)
        return True

    assert [pruned(units.story_draft(1, 0), hangs, "timeout")] == tried


def test_a_failure_that_needs_earlier_stories_is_reproduced_with_them(tmp_path):
    source = """
from twinstep_kit import serve
from twinstep_story import adapter
ops, loads = adapter.handlers(), []
def load_once(request):
    loads.append(request)
    return ops["load"](loads[0])
serve(adapter.HELLO, {**ops, "load": load_once})
"""
    engines = ["python", python_engine(tmp_path, "port", source)]
    finding = fuzz(stories=2, out=tmp_path / "out", timeout=120, engines=engines).findings[0]
    assert (finding.run, "keeps something from earlier requests" in finding.message) == (1, True)
    assert rerun(finding).status == 1


def test_one_broken_engine_does_not_hide_another():
    def refuse(request):
        raise OpError("no", "no")

    hello, handlers = fake_handlers()
    engines = [
        "python",
        memory_engine("refuses", lambda: (hello, {**handlers, "load": refuse})),
        fake_engine("cover", "swaps_strategy=cover,greedy"),
    ]
    report = fuzz(story=FERRY, engines=engines, timeout=120)
    assert [(f.engine, f.field) for f in report.findings] == [
        ("refuses", "load"),
        ("cover", "sample.cover"),
    ]


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"engines": ["python"]}, "two engines or more"),
        ({"stories": 0}, "--stories must be from 1"),
        ({"stories": 25, "shard": Shard(1, 2)}, "this shard has no stories"),
        ({"story": FERRY, "shard": Shard(1, 2)}, "cannot go with --shard"),
        ({"ignore": ["vars.*"]}, "no rules or tolerances"),
    ],
)
def test_a_job_that_cannot_be_done_is_no_pass(options, error):
    report = fuzz(**{"engines": STORY_PAIR, **options})
    assert report.status == 2
    assert error in report.errors[0]


def test_engines_of_another_family_are_refused(tmp_path):
    source = "from twinstep_kit import serve\nserve({'name': 'x', 'family': 'dice/1'}, {})"
    report = fuzz(engines=[python_engine(tmp_path, name, source) for name in "ab"], timeout=120)
    [error] = report.errors
    assert error.startswith(
        "fuzz generates stories of the family story/1, but the engines run dice/1"
    )


@pytest.mark.parametrize("value", [0, 1, -1, 10, 99, -200, 10**6, -(10**6)])
def test_every_spelling_keeps_the_value(value):
    for spelling in (*SPELLINGS, "boolean"):
        assert json.loads(Draft({"n": spell_number(value, spelling)}).text()) == {"n": value}
