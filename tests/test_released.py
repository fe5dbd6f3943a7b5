"""What users stored with the first release, or wrote against it, keeps working.

Commit be9220a made the files in `released/`. Never make them again with a later one. The tests of
names, options and members cover every release's `interface.json`.
"""

import importlib
import inspect
import json
import re
import shutil
import subprocess
import sys
from typing import TypedDict, Unpack, get_args, get_type_hints

import pytest
from click.testing import CliRunner

import twinstep
from support import LIGHTHOUSE, ROOT
from support import twinstep as command
from twinstep.cli.commands import application

pytestmark = pytest.mark.usefixtures("few_loads", "warm_node")

RELEASED = ROOT / "tests/released"
PACKAGES = ["twinstep", "twinstep_story", "twinstep_kit"]


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def lines_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


INTERFACES = {path.parent.name: read(path) for path in sorted(ROOT.glob("tests/*/interface.json"))}
SAME_RUNS = lines_of(RELEASED / "same-runs.jsonl")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A copy of the released files, as the current folder."""
    folder = shutil.copytree(RELEASED, tmp_path / "project")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(params=INTERFACES)
def interface(request):
    return INTERFACES[request.param]


def passed(report):
    assert report.ok, report.findings or report.errors
    return report.counts.passed


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


# Stored files


@pytest.mark.usefixtures("without_spec_cases")
def test_a_storys_golden_file_is_checked_and_updated(project):
    golden, twins = project / "ferry.golden.jsonl", ["python", "typescript"]
    assert passed(twinstep.check(golden=golden, engines=twins)) == 2 * (6 + 1)  # Rows and a sample.
    passed(twinstep.golden_update(golden, engines=twins))
    assert golden.read_bytes() == (RELEASED / golden.name).read_bytes()

    edit(project / "ferry.json", '"swim"', '"dive"')
    assert twinstep.check(golden=golden, engines=["python"]).status == 2
    passed(twinstep.golden_update(golden, engines=["python"]))
    assert "dive" in golden.read_text(encoding="utf-8")
    assert passed(twinstep.check(golden=golden, engines=["python"])) == 6 + 1


def test_another_familys_golden_file_is_checked_and_updated(project):
    golden = project / "walk.golden.jsonl"
    assert passed(twinstep.check(golden=golden, engines=["kit", "py"])) == 2 * 4

    edit(project / "walk/game.py", "x + 0.5", "x + 0.25")
    report = twinstep.check(golden=golden, engines=["py"])
    assert (report.counts.failed, report.findings[0].field) == (4, "vars.half")
    assert not twinstep.golden_update(golden, engines=["py"]).ok
    # The first engine still gives the old results, so CHANGELOG.md's step is needed.
    [refusal] = twinstep.golden_update(golden, engines=["py"], accept=True).errors
    assert "list py first" in refusal
    table = '[engines.py]\ncommand = "{python} walk/game.py"\n\n'
    edit(project / "twinstep.toml", table, "")
    edit(project / "twinstep.toml", "[engines.kit]", f"{table}[engines.kit]")
    passed(twinstep.golden_update(golden, engines=["py"], accept=True))
    assert passed(twinstep.check(golden=golden, engines=["py"])) == 4


def test_a_regression_file_fails_until_the_bug_is_mended(project):
    path = project / "regressions.json"
    [case] = read(path)["cases"]
    (project / "level.json").unlink()
    [finding] = twinstep.replay(path, engines=["kit", "slips"]).findings
    assert (finding.case, finding.choices) == (case["name"], case["choices"])
    assert (finding.seed, finding.expected, finding.actual) == (case["seed"], "x-2", "x-3")
    assert twinstep.check(regression=path, engines=["kit", "slips"]).status == 1
    assert passed(twinstep.replay(path, engines=["kit", "py"])) == 1


def test_a_regression_file_gains_a_new_case_but_no_duplicate(project):
    path = project / "regressions.json"
    before = read(path)
    words = ["diff", "level.json", "--engine=kit", "--engine=slips", "--paths=20"]
    words += ["--explore=0", "--self-checks=0"]
    assert command(*words, "--save-regression", path, cwd=project).status == 1
    assert read(path) == before

    edit(project / "twinstep.toml", 'SLIP_AT = "-2"', 'SLIP_AT = "1"')
    assert command(*words, "--save-regression", path, cwd=project).status == 1
    old, new = read(path)["cases"]
    assert (old, new["found"]["expected"]) == (before["cases"][0], "x1")
    assert read(path)["programs"] == before["programs"]


@pytest.mark.parametrize(
    ("name", "engine", "settings"),
    [("ferry", "python", {}), ("walk", "kit-masks", {"score": ["x"], "death": ["lost"]})],
)
def test_a_population_is_continued(project, name, engine, settings):
    path = project / f"{name}.population.json"
    before = read(path)
    report = twinstep.explore(
        before["program"], engines=[engine], paths=1, population=path, **settings
    )
    assert passed(report) == len(before["paths"]) + 1
    assert set(report.endings) >= {run["ending"] for run in before["paths"] if "ending" in run}
    assert read(path)["runs"] == before["runs"] + 1


def test_shard_reports_are_merged(project):
    shards = [project / "shard-1.json", project / "shard-2.json"]
    done = command("merge", *shards, "--html=page.html", "--junit=j.xml", cwd=project, report=True)
    assert done.status == 1
    assert (done.report["counts"]["passed"], done.report["counts"]["failed"]) == (6, 2)
    [stored], [merged] = read(shards[0])["findings"], done.report["findings"]
    assert {member: merged[member] for member in stored} == stored
    [covered] = done.report["covered"]
    assert (covered["runs"], covered["steps"]) == (8, 72)
    for name in ("page.html", "j.xml"):
        assert "x-3" in (project / name).read_text(encoding="utf-8")
    assert twinstep.merge(shards[1:]).status == 2


def test_every_key_of_a_config_file_has_its_effect(project, monkeypatch):
    monkeypatch.chdir(project.parent)
    config, level = project / "twinstep.toml", project / "level.json"
    report = twinstep.replay(level, ["back", "back"], config=config, engines=["built", "slips"])
    assert [(finding.engine, finding.actual) for finding in report.findings] == [("slips", "x-3")]

    [finding] = twinstep.check(config=config, engines=["story"], only=["digest"]).findings
    assert (finding.case, "known failure" in finding.message) == ("digest/one-letter", True)
    assert (project / "story-was-built").exists()


# The released kit, and the released runs


@pytest.mark.parametrize(
    ("engines", "choices"),
    [(["kit", "py"], ["on", "leap"]), (["kit-masks", "py-masks"], ["2", "6"])],
)
def test_the_released_kit_works_beside_todays(project, engines, choices):
    setup = {"engines": engines, "max_steps": 30}
    assert passed(twinstep.diff("level.json", paths=10, explore=10, self_checks=2, **setup)) == 20
    assert passed(twinstep.replay("level.json", choices, picks=[1], engines=engines)) == 1
    assert "home" in (found := twinstep.explore("level.json", paths=24, **setup)).endings
    assert passed(found) == 24
    assert passed(twinstep.golden_record("level.json", "new.golden.jsonl", paths=3, **setup)) == 3
    assert passed(twinstep.check(golden="new.golden.jsonl", engines=engines)) == 2 * 3


@pytest.mark.parametrize("pinned", SAME_RUNS, ids=lambda pinned: " ".join(pinned["words"][:3]))
def test_the_same_seed_gives_the_released_runs(project, pinned):
    shutil.copy(LIGHTHOUSE, project)
    words = pinned["words"]
    if words[0] == "diff":
        words = [*words, "--self-checks=0"]
    done = command(*words, cwd=project, report=True)
    assert done.status == 0
    [covered] = done.report["covered"]
    assert {member: covered[member] for member in pinned["covered"]} == pinned["covered"]


# Names, keywords, options and members


def parameters_of(function):
    """The names that can be given by position, in order, and those that can be given by keyword."""
    positional, keywords = [], []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            # Only `**name: Unpack[SomeTypedDict]` says which keywords it takes.
            for typed_dict in get_args(get_type_hints(function).get(name)):
                keywords += get_type_hints(typed_dict)
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            positional.append(name)
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            keywords.append(name)
    return positional, keywords


def lost_from(value, released):
    """The released parameters and members that a function or class no longer has."""
    members = {*dir(value), *getattr(value, "__annotations__", ())}
    lost = [name for name in released.get("members", ()) if name not in members]
    if "positional" in released:
        positional, keywords = parameters_of(value)
        for place, name in enumerate(released["positional"]):
            if positional[place : place + 1] != [name] or name not in keywords:
                lost.append(name)
        lost += [name for name in released["keywords"] if name not in keywords]
    return lost


@pytest.mark.parametrize("package", PACKAGES)
def test_no_released_name_or_keyword_is_missing(interface, package):
    module = importlib.import_module(package)
    for name, released in interface["python"][package].items():
        assert name in module.__all__
        assert lost_from(getattr(module, name), released) == [], name


def test_a_missing_keyword_is_noticed_however_a_job_takes_its_keywords():
    class Shared(TypedDict):
        engines: list[str]

    def plain(program, *, seed=1, engines=()): ...
    def unpacked(program, *, seed=1, **setup: Unpack[Shared]): ...
    def built(*arguments, **keywords): ...
    def takes_anything(program, **keywords): ...
    def reordered(seed, program, *, engines=()): ...

    built.__signature__ = inspect.signature(plain)
    released = {"positional": ["program"], "keywords": ["seed", "engines", "jobs"]}
    for job in (plain, unpacked, built):
        assert lost_from(job, released) == ["jobs"]
    assert lost_from(takes_anything, released) == ["seed", "engines", "jobs"]
    assert lost_from(reordered, released) == ["program", "jobs"]
    assert lost_from(twinstep.Counts, {"members": ["passed", "absent"]}) == ["absent"]


def test_jobs_take_the_shared_keywords_and_report_what_they_cannot_do(project):
    shared = {"config": "twinstep.toml", "timeout": 5, "jobs": 1, "build": False}
    shared |= {"engines": ["absent"], "ignore": ["vars.x"], "float32": ["vars.half"], "rules": []}
    for report in (
        twinstep.check(golden="walk.golden.jsonl", **shared),
        twinstep.golden_record("level.json", "new.golden.jsonl", **shared),
        twinstep.golden_update("walk.golden.jsonl", **shared),
        twinstep.diff("level.json", **shared),
        twinstep.replay("level.json", **shared),
        twinstep.explore("level.json", **shared),
        twinstep.fuzz(**shared),
    ):
        assert not report.ok
        assert "absent" in report.errors[0]


def test_every_public_name_is_documented():
    [page] = (ROOT / "docs").rglob("api.md")
    for package in PACKAGES:
        for name in importlib.import_module(package).__all__:
            assert re.search(rf"`{name}\b", page.read_text(encoding="utf-8")), f"{package}.{name}"


def options_in(help_text):
    """Not those that another option's description mentions, which is indented further."""
    return re.findall(r"^  (--[\w-]+)", help_text, re.MULTILINE)


def test_no_released_command_or_option_is_missing_without_an_upgrade_step(interface):
    upgrade_steps = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    for words, options in interface["commands"].items():
        done = CliRunner().invoke(application(), [*words.split()[1:], "--help"])
        assert done.exit_code == 0, words
        for option in set(options) - set(options_in(done.output)):
            assert f"`{words} {option}` is gone" in upgrade_steps


def test_no_released_option_or_setting_of_the_pytest_plugin_is_missing(tmp_path):
    words = [sys.executable, "-m", "pytest", "--help"]
    text = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    settings = re.findall(r"^  (\w+) \(", text, re.MULTILINE)
    for interface in INTERFACES.values():
        assert set(interface["pytest"]) - {*options_in(text), *settings} == set()


def members_in(part, definitions, place=""):
    """Each member by its place in a report, as `findings.engine`, whatever its type is called."""
    if "$ref" in part:
        yield from members_in(definitions[part["$ref"].rpartition("/")[2]], definitions, place)
    for name, member in part.get("properties", {}).items():
        yield place + name
        yield from members_in(member, definitions, f"{place}{name}.")
    inner = [part.get("items"), part.get("additionalProperties")]
    for other in (*inner, *part.get("anyOf", ()), *part.get("oneOf", ())):
        if isinstance(other, dict):
            yield from members_in(other, definitions, place)


def test_no_released_member_of_the_json_report_is_missing(interface):
    schema = read(ROOT / "spec/schemas/report.json")
    assert set(interface["report"]) - set(members_in(schema, schema["$defs"])) == set()
