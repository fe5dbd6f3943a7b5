import json
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

import twinstep
from fakes import STORY_PAIR, fake_engine
from support import FERRY, ROOT, python_engine, write_json
from support import twinstep as command
from twinstep import Finding, Report, Shard
from twinstep.errors import JobError
from twinstep.model.report import Identity
from twinstep.reports.regressions import save_regressions

SCHEMA = json.loads((ROOT / "spec/schemas/regression.json").read_text())
GAME = """
from twinstep_kit import serve_game
class Game:
    def load(self, program): pass
    def reset(self, seed): self.seed = seed
    def observe(self): return {{"vars": {{"roll": self.seed % {sides}}}}}
serve_game(Game(), name="dice", family="dice/1")
"""


def report_of(*choices, program=FERRY, family="story/1", **members):
    """A report with one finding, as a job would give it."""
    members = {"engine": "python", "kind": "mismatch", "message": "differs", **members}
    finding = Finding(program=str(program), choices=list(choices), **members)
    return Report(job="diff", engines=[Identity("python", [], family=family)], findings=[finding])


def saved(folder, *choices, **members):
    save_regressions(report_of(*choices, **members), folder / "saved.json")
    return folder / "saved.json"


def test_a_case_fails_until_the_bug_is_mended(tmp_path):
    story, path = shutil.copy(FERRY, tmp_path / "my story.json"), tmp_path / "saved.json"
    port = fake_engine("port", f"keeps_coin_until={tmp_path / 'mended'}")
    both = ["--engine", "python", "--engine", port]
    assert command("diff", story, *both, "--paths", 20, "--save-regression", path).status == 1
    story.unlink()
    data = json.loads(path.read_text())
    jsonschema.validate(data, SCHEMA)
    [case] = data["cases"]
    assert (case["choices"], case["found"]["field"]) == (["search", "pay"], "vars.item.coin")

    assert twinstep.replay(path, engines=["python", port]).status == 1
    alone = twinstep.check(regression=path, engines=[port])
    [finding] = alone.findings
    assert (finding.engine, finding.reference, finding.case) == ("port", "python", case["name"])
    rerun = shlex.split(finding.reproduce)[1:]
    assert command(*rerun).status == 1

    (tmp_path / "mended").touch()
    assert command(*rerun).status == 0
    assert twinstep.replay(path, engines=["python", port]).counts.passed == 1


def test_saving_adds_and_neither_loses_nor_repeats(tmp_path):
    path = saved(tmp_path, "jump")
    first = path.read_bytes()
    saved(tmp_path, "jump", engine="another")
    assert path.read_bytes() == first
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda n: saved(tmp_path, "jump", field=f"vars.{n}"), range(12)))
    data = json.loads(path.read_text())
    assert (len(data["cases"]), len(data["programs"])) == (13, 1)
    assert data["cases"][0] == json.loads(first)["cases"][0]


def test_nothing_is_written_when_there_is_nothing_to_save(tmp_path):
    failed_start = Report(job="diff", findings=[Finding(engine="a", kind="crash", message="")])
    assert save_regressions(Report(job="diff"), tmp_path / "saved.json") == []
    [note] = save_regressions(failed_start, tmp_path / "saved.json")
    assert list(tmp_path.iterdir()) == []
    assert "left out 1 finding" in note


@pytest.mark.parametrize(
    "text",
    ["notes", '{"meta": {}}', '{"twinstep_regressions": 1, "fa', '{"twinstep_regressions": 2}'],
)
def test_another_kind_of_file_is_never_overwritten(tmp_path, text):
    (tmp_path / "saved.json").write_text(text)
    with pytest.raises(JobError, match="left as it is"):
        saved(tmp_path, "jump")
    assert (tmp_path / "saved.json").read_text() == text


def test_a_program_that_changed_during_the_job_is_not_saved(tmp_path):
    report = report_of("jump")
    report.inputs[str(FERRY)] = "sha256:" + "0" * 64
    with pytest.raises(JobError, match="changed while the job ran"):
        save_regressions(report, tmp_path / "saved.json")


@pytest.mark.parametrize(
    ("damage", "error"),
    [
        (lambda text: "", "not a whole regression file"),
        (lambda text: text[: len(text) // 2], "not a whole regression file"),
        (lambda text: json.dumps({**json.loads(text), "cases": []}), "holds no case"),
        (lambda text: json.dumps({**json.loads(text), "programs": {}}), "is missing"),
        (lambda text: text.replace("The last ferry", "A ferry"), "does not match its hash"),
        (lambda text: text.replace('"choices": [', '"choice": ['), "missing required field"),
        (lambda text: text.replace('"story/1"', '"ink/1"'), "of the family ink/1"),
        (lambda text: text.replace('"jump"', '"jumps"', 1), "every engine refuses"),
    ],
)
def test_a_damaged_file_is_an_error(tmp_path, damage, error):
    path = saved(tmp_path, "jump", kind="crash")
    path.write_text(damage(path.read_text()))
    report = twinstep.check(regression=path, engines=["python"])
    assert report.status == 2
    assert error in report.errors[0]
    assert twinstep.replay(path, engines=["python"]).status == 2


def test_a_lone_engine_of_another_family_cannot_pass_a_divergence(tmp_path):
    six, eight = (python_engine(tmp_path, f"d{n}", GAME.format(sides=n)) for n in (6, 8))
    path = saved(tmp_path, program=write_json(tmp_path / "dice", 0), family="dice/1", seed=7)
    assert twinstep.replay(path, engines=[six, eight]).status == 1
    report = twinstep.replay(path, engines=[eight])
    assert (report.status, report.counts.not_judged) == (2, 1)
    ignoring = twinstep.replay(path, engines=[six, eight], ignore=["roll"])
    assert not ignoring.findings
    assert "nothing was compared" in ignoring.errors[0]
    with pytest.raises(JobError, match="holds dice/1 cases"):
        saved(tmp_path, "jump")

    path.unlink()
    saved(tmp_path, program=tmp_path / "dice", family="dice/1", rule="play.save-restore")
    assert "needs save_restore" in twinstep.replay(path, engines=[six, eight]).errors[0]


@pytest.mark.parametrize(
    ("field", "actual", "status"),
    [("vars.roll", 2, 0), ("vars.roll[3]", 2, 0), ("vars.gone", None, 0), ("vars.gone.x", 2, 2)],
)
def test_a_case_needs_the_variable_in_which_it_was_found(tmp_path, field, actual, status):
    engines = [python_engine(tmp_path, name, GAME.format(sides=6)) for name in "ab"]
    found = {"field": field, "expected": 1, "actual": actual, "seed": 7}
    path = saved(tmp_path, program=write_json(tmp_path / "dice", 0), family="dice/1", **found)
    assert twinstep.check(regression=path, engines=engines).status == status


def test_the_python_twin_alone_is_compared_with_the_other_twin(tmp_path):
    report = twinstep.check(regression=saved(tmp_path, "jump"), engines=["python"])
    assert report.ok
    assert [engine.name for engine in report.engines] == ["typescript", "python"]


def test_a_case_for_a_rule_needs_that_rule(tmp_path):
    @twinstep.safety
    def dry(step):
        return step.at != "e_wet"

    path = tmp_path / "saved.json"
    options = {"paths": 10, "explore": 0, "self_checks": 0, "rules": [dry]}
    save_regressions(twinstep.diff(FERRY, engines=STORY_PAIR, **options), path)
    report = twinstep.check(regression=path, engines=STORY_PAIR)
    assert (report.status, report.counts.not_judged) == (2, 1)
    assert "the rule dry, which is not loaded" in report.errors[0]
    assert twinstep.check(regression=path, engines=STORY_PAIR, rules=[dry]).status == 1


def test_several_files_can_be_selected_from_and_split(tmp_path):
    paths = [saved(tmp_path / name, name, kind="crash") for name in ("jump", "search")]
    setup = {"regression": paths, "engines": ["python"]}
    first, second = (twinstep.check(shard=Shard(n, 2), **setup).cases for n in (1, 2))
    assert len(first) == len(second) == 1
    assert first != second
    assert twinstep.check(only=[second[0].case], **setup).cases == second
    assert twinstep.check(only=["nothing"], **setup).status == 2
    assert twinstep.replay(paths[0], ["jump"], engines=["python"]).status == 2
