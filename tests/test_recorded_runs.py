"""`--runs`, and `replay --log`."""

import json
from pathlib import Path

import pytest

import twinstep
from in_memory import memory_game
from support import FERRY
from support import twinstep as command
from twinstep.errors import JobError
from twinstep.formats.runs import read_run_files


class Walk:
    """With `slips`, a step back from 3 or more goes too far."""

    def __init__(self, slips=False):
        self.slips = slips

    def load(self, program):
        self.goal = int(program)

    def reset(self, seed):
        self.x, self.seed = 0, seed

    def observe(self):
        hero = {"x": self.x, "half": self.x / 2}
        return {
            "vars": {
                "hero": hero,
                "seed": self.seed,
                "units": [{"id": 1, "hp": 5}, {"id": 2, "hp": 6}],
            },
            "offered": ["on", "back", "wait"],
            "ending": "won" if self.x >= self.goal else None,
        }

    def choose(self, choice):
        choice = {0: "wait", 1: "on", 2: "back", 3: "wait"}.get(choice, choice)
        self.x += {"on": 1, "wait": 0, "back": -2 if self.slips and self.x >= 3 else -1}[choice]


RIGHT, TWIN = memory_game("right", Walk), memory_game("twin", Walk)
SLIPS = memory_game("slips", lambda: Walk(slips=True))
LONG = ["wait", "on", "wait", "on", "back", "on", "on", "wait", "back", "on"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("level").write_text("9")


def write(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return name


@pytest.mark.parametrize(
    ("name", "content", "runs"),
    [
        ("a.txt", "\ufeffon \r\n\r\nback\r\n", [(None, ["on", "back"])]),
        ("a.txt", "[Leave]\non", [(None, ["[Leave]", "on"])]),
        ("a.txt", '{"dx":1}\n{"dx":2}\n', [(None, ['{"dx":1}', '{"dx":2}'])]),
        ("a.json", '[\n "on", 3\n]', [(None, ["on", 3])]),
        ("a", '{"seed": 7,\n "choices": ["on"]}', [(7, ["on"])]),
        ("a.json", '{"seed":7.0,"choices":[]}', [(7, [])]),
        ("a.jsonl", '{"seed":7,"choices":[1]}\r\n\r\n{"choices":[]}', [(7, [1]), (None, [])]),
    ],
)
def test_the_formats(name, content, runs):
    files = read_run_files([Path(write(name, content))])
    assert [(run.seed, run.values) for run in files.runs] == runs


@pytest.mark.parametrize(
    ("name", "content", "error"),
    [
        ("a.txt", " \n", "a.txt: it is empty"),
        ("a.json", '["on",\n "ba', "a.json, line 2"),
        ("a.txt", '{"choices":[]}\n{"choices":[\n', "a.txt, line 2"),
        ("a.json", '{"inputs":[]}', "not a run"),
        ("a.json", '{"seed":null,"choices":[]}', "not null"),
        ("a.json", '{"seed":0.5,"choices":[]}', "a seed is a whole number"),
    ],
)
def test_a_bad_file_is_named(name, content, error):
    with pytest.raises(JobError, match=error):
        read_run_files([Path(write(name, content))])


def test_a_finding_names_its_file_and_is_shrunk():
    write("runs/fine.txt", "on\nback\n")
    write("runs/ann.json", {"seed": 7, "choices": LONG})
    write("runs/bob.json", LONG)
    report = twinstep.diff("level", runs="runs", engines=[RIGHT, SLIPS])
    [finding] = report.findings
    assert (finding.case, finding.seed, finding.occurrences) == ("runs/ann.json", 7, 2)
    assert finding.choices == ["on", "on", "on", "back"]
    assert (report.counts.passed, report.counts.failed) == (1, 2)


def test_diff_samples_and_explores_only_if_asked():
    options = {"runs": write("a.json", LONG), "engines": [RIGHT, TWIN]}
    assert twinstep.diff("level", **options).counts.passed == 1
    assert twinstep.diff("level", paths=5, max_steps=20, **options).counts.passed == 6
    assert twinstep.diff("level", explore=4, **options).counts.passed == 5


@pytest.mark.parametrize("job", [twinstep.diff, twinstep.replay, twinstep.explore])
def test_a_run_that_every_engine_refuses_is_not_judged(job):
    runs = [write("a.txt", "on\nfly\non"), write("b.txt", "on"), write("c.json", [1.5])]
    report = job(
        "level", runs=runs, engines=[RIGHT, TWIN], **{"paths": 0} if job is twinstep.explore else {}
    )
    assert (report.status, report.counts.not_judged) == (2, 2)
    assert report.errors[0] == "c.json, choice 1: a choice is the text of its id, not 1.5"
    assert (
        'a.txt is not judged: every engine refuses its choice "fly" at step 2' in report.errors[1]
    )


def test_masks_may_be_numbers():
    engines = [memory_game(name, Walk, buttons=["on", "back"]) for name in "ab"]
    report = twinstep.replay("level", runs=write("a.json", [1, "1", 2.0]), engines=engines)
    assert report.ok
    assert report.traces[0].results["a"].steps[-1].vars["hero.x"] == 1
    report = twinstep.diff("level", runs=write("a.txt", "1\n\n4\n"), engines=engines)
    assert report.errors[0].startswith("a.txt, line 3: a mask of the buttons on, back is")


def test_shards_share_the_runs_out():
    runs = write("a.jsonl", "\n".join(json.dumps({"choices": LONG[:n]}) for n in range(5)))
    shards = [twinstep.Shard(index, 2) for index in (1, 2)]
    reports = [twinstep.diff("level", runs=runs, engines=[RIGHT, TWIN], shard=s) for s in shards]
    assert [report.counts.passed for report in reports] == [2, 3]


def test_explore_goes_on_from_recorded_runs():
    runs = write("a.json", ["wait"] * 300 + ["on"] * 8)
    options = {"engines": [RIGHT], "paths": 24, "extend": 2, "score": ["hero.x"], "resume": "end"}
    assert twinstep.explore("level", runs=runs, **options).endings["won"][:308] == json.loads(
        Path(runs).read_text()
    )
    unaided = twinstep.explore("level", **options)
    assert (unaided.status, unaided.runs, unaided.endings) == (0, 24, {})


def test_a_golden_file_keeps_its_recorded_runs():
    runs = [write("a.json", {"seed": 7, "choices": LONG}), write("b.txt", "on")]
    failed = twinstep.golden_record("level", "g.jsonl", runs=runs, engines=[RIGHT, SLIPS])
    assert failed.findings[0].case == "a.json"
    assert twinstep.golden_record("level", "g.jsonl", runs=runs, engines=[RIGHT]).ok
    assert twinstep.check(golden="g.jsonl", engines=[SLIPS]).counts.failed == 1
    write("level", "8")
    assert twinstep.golden_update("g.jsonl", engines=[RIGHT]).ok
    rows = [*map(json.loads, Path("g.jsonl").read_text().splitlines())][1:]
    assert [(row["seed"], row["choices"]) for row in rows] == [(7, LONG), (1, ["on"])]
    write("level", "2")
    cut = twinstep.golden_update("g.jsonl", engines=[RIGHT])
    assert cut.ok and "row 0 now stops at step" in cut.notes[0]
    assert twinstep.check(golden="g.jsonl", engines=[RIGHT]).ok
    refused = twinstep.golden_record("level", "h.jsonl", runs=runs, engines=[RIGHT])
    assert refused.status == 2 and not Path("h.jsonl").exists()


@pytest.mark.processes
def test_a_story_can_be_recorded_from_runs():
    runs = write("a.txt", "jump\nswim\n")
    words = ["golden", "record", FERRY, "--out=g.jsonl", f"--runs={runs}", "--engine=python"]
    assert command(*words, cwd=Path.cwd()).status == 0
    assert twinstep.check(golden="g.jsonl", engines=["python"]).ok


def log_of(name, game, change=lambda state: state, length=None):
    game.load("9")
    game.reset(7)
    states = [game.observe()["vars"]]
    for choice in LONG[:length]:
        game.choose(choice)
        states.append(game.observe()["vars"])
    return write(
        name, "".join(json.dumps({"frame": n, **change(s)}) + "\n" for n, s in enumerate(states))
    )


def held(*logs, engines=(RIGHT,), **options):
    runs = write("inputs.json", {"seed": 7, "choices": LONG})
    return twinstep.replay("level", runs=runs, logs=logs, engines=engines, **options)


def test_two_logs_tell_whose_machine_went_wrong():
    report = held(log_of("ann", Walk()), log_of("bob", Walk(slips=True)))
    [finding] = report.findings
    assert (finding.engine, finding.reference, finding.step) == ("bob", "right", 9)
    assert "ann agrees with right up to step 10" in report.notes
    assert "going by right, the machine that wrote bob went wrong" in report.notes
    assert "--log=bob" in finding.reproduce and "--runs=inputs.json" in finding.reproduce
    assert held("ann").ok
    both = held("ann", "bob", engines=[RIGHT, SLIPS])
    assert "bob parts from right at step 9, and agrees with slips up to step 10" in both.notes


def test_a_log_that_ends_early_blames_nobody():
    report = held(log_of("ann", Walk(), length=4), log_of("bob", Walk(slips=True)))
    [finding] = report.findings
    assert (report.errors, finding.engine, finding.step) == ([], "bob", 9)
    assert "ann agrees with right up to step 4" in report.notes
    assert not any("went wrong" in note for note in report.notes)


def test_a_log_is_held_to_the_fields_that_it_has():
    def part(state):
        return {"hero": {"x": float(state["hero"]["x"])}, "units": [{"id": 2}, {"id": 1}]}

    report = held(log_of("ann", Walk(), part), match_by="id")
    assert report.ok
    assert any("(hero.half, seed, units[*].hp)" in note for note in report.notes)
    assert held("ann").findings
    assert "ends at step 4" in held(write("a.csv", "Frame;HERO.X\n0;0\n4;2\n")).errors[0]
    assert held("a.csv", overlap=True).ok
    assert held(write("a.csv", "Frame;HERO.X\n0;0\n4;3\n")).findings[0].step == 4


def test_what_a_log_loses_is_a_difference():
    def losing(member):
        return lambda state: (
            state | {member: type(state[member])()} if state["hero"]["x"] else state
        )

    for member in ("hero", "units"):
        assert held(log_of("ann", Walk(), losing(member))).findings[0].step == 2


def test_a_log_with_nothing_to_compare_is_no_pass():
    assert "shares no field" in held(write("a", '{"frame":1,"fps":60}\n')).errors[0]
    assert "shares no step" in held(write("a", '{"frame":11,"seed":7}\n')).errors[0]
    two = [write("a.txt", "on"), write("b.txt", "on")]
    assert "one run" in twinstep.replay("level", runs=two, logs="a", engines=[RIGHT]).errors[0]
