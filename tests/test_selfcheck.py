"""One engine against itself: what each condition finds, and that a finding shows again."""

import json
import shlex

import pytest
from jsonschema import Draft202012Validator

import desyncs
import twinstep
from desyncs import engine
from in_memory import InMemory
from support import ROOT, python_engine
from support import twinstep as command
from twinstep.engines.spec import EngineSpec
from twinstep.reports.regressions import save_regressions
from twinstep.self_checks import plans, support
from twinstep_kit.game import game_handlers

pytestmark = pytest.mark.usefixtures("without_threads", "few_loads")

SMALL = {"paths": 6, "max_steps": 12}
SCHEMA = Draft202012Validator(json.loads((ROOT / "spec/schemas/regression.json").read_text()))


@pytest.fixture
def program(tmp_path, monkeypatch):
    monkeypatch.setattr(support, "has_locale", lambda name, environment: name == "C")
    (tmp_path / "rules").write_text("")
    return tmp_path / "rules"


@pytest.fixture
def few_tries(monkeypatch):
    """Take a failure that shows twice running to show always."""
    monkeypatch.setattr("twinstep.triage.confirm.STEADY_TRIES", 2)
    monkeypatch.setattr("twinstep.triage.limits.STEADY_TRIES", 2)


def selfcheck(program, *engines, **settings):
    return twinstep.selfcheck(program, engines=engines, **{**SMALL, **settings})


def rerun(finding, *engines):
    words = shlex.split(finding.reproduce)
    condition = words[words.index("--condition") + 1] if finding.condition else None
    run = {"choices": finding.choices, "seed": finding.seed, "condition": condition}
    return twinstep.replay(finding.program, engines=engines, **run)


def saved(report, program):
    save_regressions(report, path := program.with_name("bugs.json"))
    SCHEMA.validate(json.loads(path.read_text()))
    return path


def spelled(condition):
    return condition.name, *filter(
        None,
        [condition.steps, condition.wrong, condition.settings]
        + [[*run.choices] for run in condition.earlier],
    )


SMALLEST = {
    "ghost": (desyncs.Ghost, ["act"], ("rollback", (1, 1), (("act",),))),
    "shallow-save": (desyncs.ShallowSave, [], ("rollback", (0, 0), (("0",),))),
    "sharing-restore": (desyncs.SharingRestore, [], ("rollback", (0, 0), ((), ("0",)))),
    "one-buffer": (desyncs.OneBuffer, [], ("rollback", (0, 0), (("0",),))),
    "leaves-out": (desyncs.LeavesOut, ["wait", "wait", "act"], ("restore", (2, 2))),
    "interned": (desyncs.Interned, ["act", "other"], ("join", (1, 1))),
    "key": (desyncs.Key, ["other"], ("after-runs", ["act"])),
    "crashing-key": (desyncs.CrashingKey, ["other"], ("after-runs", ["act"])),
    "german": (desyncs.reading("LANG", "de"), ["act"], ("settings", ("LANG=de_DE.UTF-8",))),
    "turkish": (desyncs.reading("LC_ALL", "tr"), ["act"], ("settings", ("LC_ALL=tr_TR.UTF-8",))),
    "swedish": (desyncs.reading("LANG", "sv"), ["act"], ("settings", ("LANG=sv_SE.UTF-8",))),
    "zone": (desyncs.reading("TZ", "Am"), ["act"], ("settings", ("TZ=America/St_Johns",))),
    "renderer": (desyncs.Renderer, ["act"], ("unobserved", (0, 0))),
}


@pytest.mark.parametrize(("game", "choices", "condition"), SMALLEST.values(), ids=SMALLEST)
def test_a_desync_gives_its_smallest_case_which_fails_until_it_is_fixed(
    program, game, choices, condition
):
    report = selfcheck(program, engine(game))
    [finding] = report.findings
    assert (finding.choices, spelled(finding.condition)) == (choices, condition)
    assert finding.condition.shown is None
    path, fixed = saved(report, program), engine(game, fixed=True)
    assert json.loads(path.read_text())["twinstep_regressions"] == 2
    assert rerun(finding, engine(game)).status == 1
    assert twinstep.check(regression=path, engines=[engine(game)]).status == 1
    assert rerun(finding, fixed).ok
    assert twinstep.check(regression=path, engines=[fixed]).ok
    assert selfcheck(program, fixed).ok


@pytest.mark.parametrize("seed", range(1, 11))
def test_a_leak_that_shows_in_a_third_of_first_runs_is_not_left_to_luck(program, seed):
    pair = [engine(desyncs.StaticIds, name=name) for name in "ab"]
    settings = {"paths": 40, "max_steps": 9, "seed": seed, "shrink": 0}
    reports = [selfcheck(program, pair[0], **settings)]
    reports.append(twinstep.diff(program, engines=pair, explore=0, **settings))
    assert [report.findings[0].condition.name for report in reports] == ["after-runs"] * 2


@pytest.mark.parametrize("game", [desyncs.Key, desyncs.CrashingKey])
@pytest.mark.parametrize("released", [False, True])
def test_a_failure_of_diff_that_needs_an_earlier_run_keeps_it(program, game, released):
    pair = [engine(game, name == "right", name, released) for name in ("right", "port")]
    report = twinstep.diff(program, engines=pair, paths=20, explore=0, self_checks=0)
    [finding] = report.findings
    assert (finding.engine, spelled(finding.condition)) == ("port", ("after-runs", ["act"]))
    assert rerun(finding, pair[1]).status == 1
    assert twinstep.check(regression=saved(report, program), engines=pair).status == 1


def test_replay_gives_both_plays(program):
    [finding] = selfcheck(program, engine(desyncs.Ghost)).findings
    [trace] = rerun(finding, engine(desyncs.Ghost)).traces
    scores = {name: result.steps[-1].vars["score"] for name, result in trace.results.items()}
    assert scores == {"game, plain play": 1, "game, after a rollback": 2}


def test_a_failure_that_comes_and_goes_is_cut_counted_and_rerun_often_enough(program):
    game = desyncs.flickering(7)
    [finding] = selfcheck(program, engine(game)).findings
    shown, tried = finding.condition.shown
    assert (len(finding.choices), finding.step, tried) == (3, 3, 30)
    assert 0 < shown < tried
    assert f"showed in {shown} of 30" in finding.detail
    assert [rerun(finding, engine(game)).status for _ in range(7)] == [1] * 7
    assert rerun(finding, engine(game, fixed=True)).ok


def test_a_failure_that_never_comes_back_cannot_be_judged(program):
    plays = iter(range(10**6))

    class Once(desyncs.Game):
        def reset(self, seed):
            super().reset(seed)
            self.score = int(next(plays) == 30)

    report = selfcheck(program, engine(Once))
    assert rerun(report.findings[0], engine(Once)).status == 2
    assert twinstep.check(regression=saved(report, program), engines=[engine(Once)]).status == 2


def test_separate_bugs_are_each_found(program):
    class Both(desyncs.reading("LANG", "de"), desyncs.Ghost):
        pass

    report = selfcheck(program, engine(Both))
    assert [finding.condition.name for finding in report.findings] == ["settings", "rollback"]


def test_wrong_inputs_are_masks_where_the_game_takes_masks(program):
    [finding] = selfcheck(program, engine(desyncs.Ghost, buttons=["fire", "duck"])).findings
    assert (finding.choices, finding.condition.wrong) == (["1"], (("1",),))
    assert "wrong inputs: fire" in finding.detail


def test_rollback_goes_as_deep_as_it_is_asked_to(program):
    class Deep(desyncs.Saving):
        def restore(self, saved):
            ahead = self.tick - json.loads(saved)[0]
            super().restore(saved)
            self.score += ahead > 8

    assert selfcheck(program, engine(Deep)).ok
    [finding] = selfcheck(program, engine(Deep), rollback=9).findings
    assert finding.condition.wrong == (("wait",) * 9,)


@pytest.mark.parametrize(
    ("game", "released", "advice", "count"),
    [
        (desyncs.Game, False, "after a rollback: give its adapter `save` and `restore`", 3),
        (desyncs.Board, False, "from its save: have `save` return text or bytes", 1),
        (desyncs.Saving, True, "after a rollback: upgrade its kit", 4),
    ],
)
def test_a_pass_says_what_it_could_not_try(program, game, released, advice, count):
    report = selfcheck(program, engine(game, released=released))
    assert (report.ok, report.counts.unsupported) == (True, count)
    assert any(advice in note for note in report.notes)
    assert any(note.startswith("not installed here: de_DE.UTF-8") for note in report.notes)
    assert "rollback" not in report.notes[0] or game is desyncs.Board


def test_an_engine_may_refuse_to_start_only_in_a_locale_that_is_missing(program, monkeypatch):
    class Strict(desyncs.Game):
        def load(self, program):
            assert "tr" not in self.process.environment.get("LC_ALL", "")

    report = selfcheck(program, engine(Strict))
    assert report.ok
    assert any("does not start under tr_TR.UTF-8" in note for note in report.notes)
    monkeypatch.setattr(support, "has_locale", lambda name, environment: True)
    [finding] = selfcheck(program, engine(Strict)).findings
    assert (finding.kind, finding.condition.settings) == ("crash", ("LC_ALL=tr_TR.UTF-8",))


def test_a_case_is_not_passed_where_its_condition_cannot_be_had(program, monkeypatch):
    path = saved(selfcheck(program, engine(desyncs.Ghost)), program)
    for other in (engine(desyncs.Game), engine(desyncs.Ghost, released=True)):
        assert twinstep.check(regression=path, engines=[other]).counts.not_judged == 1
    with monkeypatch.context() as installed:
        installed.setattr(support, "has_locale", lambda name, environment: True)
        [finding] = selfcheck(program, engine(desyncs.reading("LC_ALL", "tr"))).findings
    assert "installed" in rerun(finding, engine(desyncs.Game)).errors[0]


@pytest.mark.parametrize(
    "condition",
    [
        "rollback",
        '{"name":"rollback"}',
        '{"name":"join","steps":[5,5]}',
        '{"name":"restore","step":0}',
        '{"name":"settings","settings":["PATH=."]}',
        '{"name":"rollback","steps":[0,0],"wrong":[["misspelt"]]}',
        '{"name":"after-runs","earlier":[{"choices":["misspelt"]}]}',
    ],
)
def test_a_condition_that_would_test_nothing_is_no_pass(program, condition):
    report = twinstep.replay(
        program, ["act"], engines=[engine(desyncs.Saving)], condition=condition
    )
    assert (report.status, len(report.errors)) == (2, 1)


def test_a_case_of_version_1_is_tried_after_other_runs(program):
    path = saved(selfcheck(program, engine(desyncs.Key)), program)
    document = json.loads(path.read_text()) | {"twinstep_regressions": 1}
    del document["cases"][0]["condition"]
    path.write_text(json.dumps(document))
    assert twinstep.check(regression=path, engines=[engine(desyncs.Key)]).status == 1
    report = twinstep.check(regression=path, engines=[engine(desyncs.Key, fixed=True)])
    assert (report.status, report.counts.not_judged) == (2, 1)
    assert "without its condition" in report.errors[0]


def test_diff_rolls_back_only_when_asked(program):
    pair = [engine(desyncs.Ghost, name=name) for name in "ab"]
    settings = {"engines": pair, "explore": 0, **SMALL}
    assert twinstep.diff(program, **settings).ok
    assert twinstep.diff(program, rollback=2, **settings).findings[0].rule == "execute.rollback"
    assert twinstep.diff(program, rollback=2, self_checks=0, **settings).status == 2


def test_the_self_checks_of_diff_have_a_counted_budget(program, monkeypatch):
    class Wide(desyncs.Game):
        steps = 0

        def observe(self):
            Wide.steps += 1
            return {"vars": {"state": bytes([self.score % 256]) * 1_200}, "offered": self.offered}

    def steps_and_notes(**settings):
        Wide.steps, pair = 0, [engine(Wide, name=name) for name in "ab"]
        report = twinstep.diff(program, engines=pair, paths=4, max_steps=500, explore=0, **settings)
        assert report.ok
        return Wide.steps, " ".join(report.notes)

    # A step counts as 400 bytes, and its state as 1,614 in base64. So 199 steps pass the budget.
    monkeypatch.setattr(plans, "DEFAULT_BYTES", 400_000)
    none, bounded, whole = (steps_and_notes(self_checks=n) for n in (0, None, 4))
    assert none[0] == 2 * 4 * 501 + 2 * 5  # Two short runs show that the choices matter.
    assert none[0] < bounded[0] < whole[0] / 2
    assert "budget held 199 steps" in bounded[1]
    assert "budget" not in whole[1]


def test_an_engine_never_has_two_processes_at_once(program):
    alive, most = set(), []

    class Counted(InMemory):
        def __init__(self, spec):
            super().__init__(*game_handlers(desyncs.Saving(), name="game", family="test/1"))
            alive.add(self)
            most.append(len(alive))

        def close(self):
            alive.discard(self)

    assert selfcheck(program, EngineSpec("game", ("game",), transport=Counted), jobs=1).ok
    assert len(most) > 2 * SMALL["paths"]
    assert set(most) == {1}


GERMAN = """
import os
from twinstep_kit import serve_game

class Game:
    def load(self, program): pass
    def reset(self, seed): self.word = ""
    def choose(self, choice): self.word = os.environ.get("LANG", "")[:2] == "de"
    def observe(self): return {"vars": {"word": self.word}, "offered": ["look"][self.word != "" :]}

serve_game(Game(), name="game", family="test/1")
"""


@pytest.mark.usefixtures("few_tries")
def test_the_rerun_command_fails_even_for_one_whose_own_setting_it_names(program, monkeypatch):
    german = plans.Effort(locales=["de_DE.UTF-8"])  # Each further condition would start a process.
    monkeypatch.setattr("twinstep.jobs.selfcheck.thorough", lambda *_: german)
    game = python_engine(program.parent, "game", GERMAN)
    words = ("selfcheck", program, "--engine", game, "--paths=1", "--shrink=0")
    monkeypatch.setenv("LANG", "C")
    [finding] = command(*words, report=True).report["findings"]
    monkeypatch.setenv("LANG", "de_DE.UTF-8")
    assert command(*shlex.split(finding["reproduce"])[1:]).status == 1


def test_a_recorded_run_is_checked_whole(program, monkeypatch):
    class Late(desyncs.Game):
        def observe(self):
            self.score += self.tick == 500
            return super().observe()

    monkeypatch.chdir(program.parent)
    (runs := program.with_name("match.txt")).write_text("wait\n" * 600)
    [finding] = twinstep.selfcheck(program, engines=[engine(Late)], runs=runs, shrink=0).findings
    assert (finding.condition.name, finding.step) == ("unobserved", 501)


@pytest.mark.usefixtures("few_tries")
def test_a_long_condition_is_rerun_from_a_file(program, monkeypatch):
    class Worn(desyncs.Game):
        def on(self, choice):
            self.process.held["steps"] += 1
            self.score = int(self.process.held["steps"] > 60)

    monkeypatch.setattr("twinstep.triage.rerun.MOST_CHARACTERS_OF_A_RUN", 200)
    monkeypatch.chdir(program.parent)
    [finding] = selfcheck(program, engine(Worn), shrink=0).findings
    assert finding.reproduce.count(".condition") == 1
    assert rerun(finding, engine(Worn)).status == 1


def test_wrong_inputs_are_values_where_the_game_has_a_schema(program):
    game = engine(desyncs.Ghost, inputs={"enum": ["wait", "act"]})
    [finding] = selfcheck(program, game).findings
    assert (finding.choices, finding.condition.wrong) == (['"act"'], (('"act"',),))
    assert rerun(finding, game).status == 1


@pytest.mark.processes
def test_the_twins_pass():
    report = twinstep.selfcheck(ROOT / "examples/vault.json", paths=1)
    assert (report.status, [each.name for each in report.engines]) == (0, ["python", "typescript"])


def test_a_rollback_that_was_asked_for_and_cannot_be_tried_is_not_judged(program):
    pair = [engine(desyncs.Game, name=name) for name in "ab"]
    reports = [selfcheck(program, pair[0], rollback=8)]
    reports.append(twinstep.diff(program, engines=pair, rollback=8, explore=0, **SMALL))
    for report in reports:
        assert report.status == 2
        assert "cannot be rolled back: give its adapter `save`" in report.errors[0]


@pytest.mark.parametrize(
    "tolerance", [{"within": {"x": 1e-3}}, {"ulps": {"x": 10**12}}, {"float32": ["x"]}]
)
def test_a_tolerance_of_numbers_never_excuses_an_engine_against_itself(program, tolerance):
    class Rounding(desyncs.Game):
        def on(self, choice):
            self.score += 0.1 if choice == "act" else 0.2

        def observe(self):
            return {"vars": {"x": float(self.score), "n": self.tick}, "offered": self.offered}

        def save(self):
            return json.dumps([self.tick, round(self.score, 9)])

        def restore(self, saved):
            self.tick, self.score = json.loads(saved)

    [finding] = selfcheck(program, engine(Rounding), shrink=0, **tolerance).findings
    assert (finding.rule, finding.field) == ("play.save-restore", "vars.x")
    again = {"condition": finding.condition, "seed": finding.seed, **tolerance}
    assert (
        twinstep.replay(program, finding.choices, engines=[engine(Rounding)], **again).status == 1
    )
    assert selfcheck(program, engine(Rounding), ignore=["x"]).status != 1


def test_the_inputs_in_a_condition_must_fit_the_games_schema(program):
    game = engine(desyncs.Saving, inputs={"enum": ["wait", "act"]})
    condition = {"name": "rollback", "wrong": [['"fire"']]}
    report = twinstep.replay(program, ['"act"'], engines=[game], condition=condition)
    assert (report.status, report.findings) == (2, [])
    assert "fire" in report.errors[0]


def test_a_pass_claims_no_other_locale_where_variables_cannot_set_one(program, monkeypatch):
    monkeypatch.setattr("twinstep.self_checks.notes.variables_set_the_locale", lambda: False)
    held, *others = selfcheck(program, engine(desyncs.Saving)).notes
    assert "locales" not in held
    assert any(note.startswith("game was not checked under other locales") for note in others)
