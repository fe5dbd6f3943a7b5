"""Bare `twinstep check` in a project with `[checks]`."""

import json
import shlex
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import twinstep as api
from projects import DECLARATIONS, game, sdk, write_project
from support import twinstep, write_json
from test_pytest_plugin import run_pytest
from twinstep.reports.wording import verdict_line
from twinstep.self_checks.plans import Effort

pytestmark = pytest.mark.usefixtures("few_loads", "without_threads")

GOLDEN = {"golden": ["game.golden.jsonl"]}
DIFF = {"diff": ["level.txt"]}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("twinstep.job_support.settings.SamplingSettings.paths", 12)
    monkeypatch.setattr("twinstep.jobs.diff.DEFAULT_EXPLORE", 0)
    monkeypatch.setattr("twinstep.jobs.selfcheck.ROUND_RUNS", 4)
    monkeypatch.setattr("twinstep.jobs.selfcheck.thorough", lambda *_: Effort())
    monkeypatch.setattr("twinstep.family.Family.self_check_effort", Effort())


def record(out="game.golden.jsonl"):
    assert api.golden_record("level.txt", out, engines=["server"], paths=8).ok


def verdicts(report):
    return {each.program: not (each.counts.failed or each.errors) for each in report.programs}


def test_every_kind_of_check_runs_on_the_engines_of_its_family():
    checks = {
        "diff": ["level.txt", "functions.json"],
        "selfcheck": "level.txt",
        "golden": ["stored"],
        "vectors": ["v*.json"],
        "regressions": ["regressions.json"],
    }
    write_project(".", checks, server=game(), sdk=sdk(), client=game(7), port=sdk())
    write_json(Path("functions.json"), DECLARATIONS)
    write_json(Path("vectors.json"), [{"function": "twice", "args": [2], "result": 4}])
    record("stored/deep/game.golden.jsonl")
    pair = ["--engine=server", "--engine=client"]
    twinstep("diff", "level.txt", *pair, "--save-regression=regressions.json", cwd=".")
    Path("port.py").write_text(sdk(3))

    failing = api.check()
    assert verdicts(failing) == {
        "golden stored/deep/game.golden.jsonl": False,
        "vectors vectors.json": False,
        "regressions regressions.json": False,
        "diff level.txt": False,
        "diff functions.json": False,
        "selfcheck level.txt": True,
    }
    assert {finding.engine for finding in failing.findings} == {"client", "port"}
    assert not failing.errors

    Path("client.py").write_text(game())
    Path("port.py").write_text(sdk())
    passing = api.check()
    assert passing.ok and verdicts(passing).keys() == verdicts(failing).keys()


def test_a_shared_failure_is_shown_once_and_the_last_command_accepts_it():
    write_project(".", GOLDEN | DIFF, server=game(), client=game(), third=game())
    record()
    write_project(".", GOLDEN | DIFF, server=game(7), client=game(7), third=game(7))
    done = twinstep("check", cwd=".", report=True)
    lines = done.out.splitlines()
    assert (done.status, len(done.report["findings"]), done.out.count("expected")) == (1, 3, 1)
    assert "\nFAIL  server, client, third  " in done.out
    rerun, accept = (shlex.split(line.partition(": twinstep ")[2]) for line in lines[-3:-1])
    assert twinstep(*rerun, cwd=".").status == 1
    assert accept[-1] == "--accept" and twinstep(*accept, cwd=".").status == 0
    assert api.check().ok


@pytest.mark.parametrize("engines", [[], ["--engine=server"]])
def test_no_update_is_offered_while_an_engine_may_give_the_recorded_results(engines):
    write_project(".", GOLDEN | DIFF)
    record()
    Path("server.py").write_text(game(7))
    done = twinstep("check", *engines, cwd=".", report=True)
    assert done.report["next_steps"] == [] and "golden update" not in done.out
    assert done.out.splitlines()[-2].startswith("next: to see it again: twinstep check")
    assert (len(done.report["findings"]), done.out.count("expected")) == (2, 1)


def test_no_update_is_offered_while_the_engines_differ_from_each_other():
    write_project(".", GOLDEN)
    record()
    write_project(".", GOLDEN, server=game(7), client=game(9))
    report = api.check()
    assert (report.status, report.next_steps) == (1, [])
    assert "server and client differ from each other too" in report.notes[-1]


def test_a_port_alone_cannot_replace_results_that_the_first_engine_gives():
    write_project(".", GOLDEN, sdk=sdk(), server=game(), client=game(7))
    record()
    recorded = Path("game.golden.jsonl").read_bytes()
    refused = api.golden_update(engines=["client"], accept=True)
    assert "server, which twinstep.toml lists first, still gives" in refused.errors[0]
    assert Path("game.golden.jsonl").read_bytes() == recorded
    Path("server.py").write_text(game(7))
    accepted = api.golden_update(engines=["client"], accept=True)
    assert accepted.ok and [each.rule for each in accepted.warnings] == ["pass.reference-left-out"]
    Path("server.py").write_text(game(8))
    accepted = api.golden_update(engines=["server"], accept=True)
    assert accepted.ok and not accepted.warnings


def test_a_log_of_many_failures_fits_on_a_screen():
    write_project(".", {"diff": ["levels"]}, server=game(), client=game(7, refuses="bad"))
    Path("levels").mkdir()
    for number in range(12):
        Path(f"levels/{number}.txt").write_text("bad")
    done = twinstep("check", cwd=".")
    assert done.status == 1 and len(done.out.splitlines()) <= 45
    assert "--verbose prints" in done.out and "and 7 more" in done.out


@pytest.mark.parametrize(
    ("checks", "error"),
    [
        ({}, "[checks] lists nothing"),
        ({"dif": ["level.txt"]}, "unknown field `dif`"),
        ({"diff": ["level.txt", "levels/*.txt"]}, "no file or folder 'levels/*.txt'"),
        ({"diff": ["level.txt", ""]}, "no file or folder ''"),
        (DIFF | {"golden": ["empty"]}, "holds no golden file"),
        (DIFF | {"golden": ["level.txt"]}, "not a golden file"),
        (DIFF | {"regressions": ["empty"]}, "holds no regression file"),
        (DIFF | {"selfcheck": ["empty"]}, "holds no program"),
        (DIFF | {"vectors": ["level.txt"]}, "functions/1, which no engine"),
    ],
)
def test_what_cannot_be_checked_is_no_pass(checks, error):
    write_project(".", checks)
    Path("empty").mkdir()
    report = api.check()
    assert report.status == 2 and error in "".join(report.errors)


def test_an_engine_that_no_check_uses_is_no_pass():
    write_project(".", DIFF, server=game(), client=game(), sdk=sdk())
    report = api.check()
    assert report.status == 2 and "so it does not check sdk" in report.errors[0]


@pytest.mark.parametrize("refuses", ["?", "level"])
def test_an_engine_of_the_wrong_family_is_no_pass_whatever_is_selected(refuses):
    client = game(7, family="game/1", refuses=refuses)
    write_project(".", GOLDEN | {"selfcheck": ["level.txt"]}, server=game(), client=client)
    record()
    for only in ("golden", "row/0", "selfcheck", "engines"):
        report = api.check(only=only)
        assert report.status == 2 and "give their adapters the same `family`" in report.errors[0]


def test_a_pass_names_no_engine_that_the_selected_checks_leave_out():
    write_project(".", GOLDEN | {"vectors": ["vectors.json"]}, server=game(), sdk=sdk(3))
    write_json(Path("vectors.json"), [{"function": "twice", "args": [2], "result": 4}])
    record()
    assert verdict_line(api.check(only="golden")).startswith("PASS  check of server:")


def test_a_pass_names_no_engine_that_cannot_replay_a_regression():
    methods = """
    def save(self): return repr((self.score, self.turn))
    def restore(self, saved): self.score, self.turn = eval(saved){}
    def choose("""
    write_project(".", DIFF, server=game().replace("\n    def choose(", methods.format("[0], 0")))
    found = twinstep("selfcheck", "level.txt", "--rollback=1", "--save-regression=r.json", cwd=".")
    assert found.status == 1
    saving = game().replace("\n    def choose(", methods.format(""))
    write_project(".", DIFF, server=saving, client=game())
    assert verdict_line(api.check(regression="r.json")).startswith("PASS  check of server:")


def test_an_engine_that_does_not_start_hides_no_other_failure():
    write_project(".", DIFF, '[engines.lost]\ncommand = "./lost"', server=game(), client=game(7))
    report = api.check()
    assert report.findings[0].engine == "client" and report.errors[0].startswith("lost: ")


def test_a_program_of_one_of_two_games_goes_to_the_engines_that_load_it():
    chess = {"white": game(family="chess/1", refuses="level")}
    chess["black"] = game(7, family="chess/1", refuses="level")
    count = {"server": game(refuses="board"), "client": game(refuses="board")}
    write_project(".", {"diff": ["*.txt"]}, **chess, **count)
    Path("board.txt").write_text("board")
    assert verdicts(api.check()) == {"diff board.txt": False, "diff level.txt": True}
    assert verdicts(api.check(engines=["client"])) == {"diff level.txt": True}
    Path("either.txt").write_text("either")
    assert "either.txt: engines of chess/1, count/1 load it" in api.check().errors[0]


def test_recorded_runs_are_played_on_the_programs_that_they_name():
    write_project(".", {"runs": ["replays"]}, server=game(), client=game(7))
    Path("replays").mkdir()
    Path("cave.txt").write_text("cave")
    write_json(Path("replays/a.json"), {"program": "../level.txt", "choices": ["wait", "wait"]})
    write_json(Path("replays/b.json"), {"program": "../cave.txt", "choices": ["wait", "add"]})
    assert verdicts(api.check()) == {"runs level.txt": True, "runs cave.txt": False}
    write_json(Path("replays/c.json"), ["add"])
    report = api.check()
    assert report.status == 2 and 'c.json: names no "program"' in report.errors[0]


def test_one_engine_plays_recorded_runs_alone_on_the_only_program():
    write_project(".", {"runs": ["run.json"], "selfcheck": ["level.txt"]}, server=game())
    write_json(Path("run.json"), ["add", "wait", "add"])
    assert api.check(only="runs").status == 2
    assert api.check(only="runs", stop_at_ending=True).counts.passed == 1


def test_only_names_checks_or_cases():
    write_project(".", GOLDEN | DIFF)
    record()
    assert [*verdicts(api.check(only="diff"))] == ["diff level.txt"]
    assert api.check(only="row/3").counts.passed == 2
    assert "did you mean diff/level.txt" in api.check(only="diff/levl.txt").errors[0]
    assert api.check(only="nothing").status == 2


def test_a_tolerance_is_unused_only_if_no_check_uses_it():
    engines = {"server": game(host="a"), "client": game(host="b"), "sdk": sdk()}
    more = '[tolerances]\nignore = ["host"]'
    write_project(".", DIFF | {"vectors": ["vectors.json"]}, more, **engines)
    write_json(Path("vectors.json"), [{"function": "twice", "args": [2], "result": 4}])
    assert api.check(strict=True).ok
    [finding] = api.check(strict=True, ignore="mana").findings
    assert finding.rule == "pass.unused-tolerance" and "mana" in finding.message


def test_paths_start_from_the_configuration_and_junit_has_each_check():
    Path("game").mkdir()
    write_project("game", DIFF | {"selfcheck": ["level.txt"]}, server=game(), client=game(7))
    assert twinstep("check", "--config=game/twinstep.toml", "--junit=j.xml", cwd=".").status == 1
    cases = ElementTree.parse("j.xml").iter("testcase")
    passed = {(case.get("classname"), case.get("name")) for case in cases if not len(case)}
    assert passed == {
        ("server", "diff game/level.txt"),
        ("server", "selfcheck game/level.txt"),
        ("client", "selfcheck game/level.txt"),
    }


def test_a_story_engine_keeps_its_built_in_suite():
    command = json.dumps("{python} -m twinstep_story.adapter")
    Path("twinstep.toml").write_text(f'[engines.own]\ncommand = {command}\n[checks]\ndiff = "x"')
    [verdict] = api.check(only="digest/one-letter").cases
    assert (verdict.case, verdict.outcome) == ("digest/one-letter", "passed")


def test_golden_takes_a_folder():
    write_project(".", DIFF)
    record("stored/one.golden.jsonl")
    record("stored/deep/two.jsonl")
    assert len(verdicts(report := api.check(golden="stored"))) == 2 and report.ok


def test_pytest_has_an_item_for_each_check(tmp_path):
    checks = GOLDEN | DIFF | {"vectors": ["v[1].json"]}
    write_project(".", checks, server=game(), client=game(), sdk=sdk())
    write_json(Path("v[1].json"), [{"function": "twice", "args": [2], "result": 4}])
    record()
    write_project(".", checks, server=game(7), client=game(7), sdk=sdk())
    ran = run_pytest(tmp_path, "--twinstep")
    assert [*ran.outcomes.values()] == ["passed", "failure", "passed", "passed"]
    assert ran.out.count("--accept\n") and "server, client  row/" in ran.out
    ran = run_pytest(tmp_path, "--twinstep-engine=sdk")
    assert [*ran.outcomes.values()] == ["passed", "skipped", "passed", "skipped"]


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
@pytest.mark.parametrize(
    ("kind", "name"), [("golden", "a.golden.jsonl"), ("regressions", "a.json")]
)
def test_a_file_in_a_linked_folder_is_not_passed_over(kind, name):
    write_project(".", {kind: ["stored"]}, server=game(), client=game(7))
    if kind == "golden":
        record(f"stored/{name}")
    else:
        twinstep("diff", "level.txt", f"--save-regression=stored/{name}", cwd=".")
    Path("client.py").write_text(game())
    assert api.check().ok
    Path("elsewhere").mkdir()
    Path("elsewhere", name).write_text("damaged")
    Path("stored/more").symlink_to("../elsewhere")
    report = api.check()
    assert report.status == 2 and report.errors[0].startswith(f"stored/more/{name}")


def test_below_a_project_the_twins_do_not_stand_in_for_its_engines(monkeypatch):
    write_project(".", DIFF)
    Path("a/b").mkdir(parents=True)
    monkeypatch.chdir("a/b")
    [error] = api.check(only="digest").errors
    assert f"there is {Path('../../twinstep.toml')};" in error
    assert api.check(only="digest", engines=["python"]).ok
