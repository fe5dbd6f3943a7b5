"""Recordings as games really write them: their seeds, encodings, programs and endings."""

import gzip
import json
from pathlib import Path

import pytest

import twinstep
from in_memory import memory_engine, memory_game
from twinstep.formats.runs import read_run_files
from twinstep.model import Shard
from twinstep_kit.game import game_handlers

QUICK = {"self_checks": 0, "shrink": 0}
WIDE_SEEDS = [0, 3735928559, 2**53 + 1, 2**64 - 1, -(2**63)]


class Race:
    """A program is the length of the track. With `bad_seed`, that seed gives a head start."""

    def __init__(self, bad_seed=None, longer_by=0):
        self.bad_seed, self.longer_by = bad_seed, longer_by

    def load(self, program):
        self.length = int(program) + self.longer_by

    def reset(self, seed):
        self.seed, self.x = seed, int(seed == self.bad_seed)

    def choose(self, choice):
        self.x += 1

    def observe(self):
        ending = "won" if self.x >= self.length else None
        return {"vars": {"x": self.x, "seed": self.seed}, "offered": ["on"], "ending": ending}


def race(name, **options):
    return memory_game(name, lambda: Race(**options))


PAIR = [race("a"), race("b")]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    write("short", "2")
    write("long", "4")


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


@pytest.mark.parametrize("seed", WIDE_SEEDS)
def test_a_wide_seed_is_played_and_stored_exactly(seed):
    runs = write("run.json", {"Seed": seed, "Choices": ["on"]})
    engines = [race("a"), race("b", bad_seed=seed)]
    [finding] = twinstep.diff("long", runs=runs, engines=engines, **QUICK).findings
    assert finding.seed == seed
    assert f"--seed {seed}" in finding.reproduce
    assert twinstep.golden_record("long", "g.jsonl", runs=runs, engines=PAIR[:1]).ok
    [finding] = twinstep.check(golden="g.jsonl", engines=engines[1:]).findings
    assert (finding.seed, finding.field) == (seed, "vars.x")


def test_an_older_kit_is_never_sent_a_wide_seed():
    def older():
        hello, handlers = game_handlers(Race(), name="old", family="test/1")
        return hello | {"features": []}, handlers

    old = memory_engine("old", older)
    runs = [write("a.json", {"seed": 2**53 + 1, "choices": ["on"]}), write("b.json", ["on"])]
    report = twinstep.diff("long", runs=runs, engines=[race("a"), old], **QUICK)
    assert (report.status, report.counts.passed, report.counts.not_judged) == (2, 1, 1)
    assert "a.json: old takes seeds from 1 to 2147483646, and so not 9007199254740993" in str(
        report.errors
    )
    assert "and so not 0" in twinstep.replay("long", seed=0, engines=[old]).errors[0]


@pytest.mark.parametrize(
    ("members", "said"),
    [
        ('"header": {"players": [{"Seed": 4}]}', '"header.players.Seed" but no "seed"'),
        ('"rngState": 4', '"rngState" but no "seed"'),
        ('"seed": 4, "Seed": 5', '"seed" twice'),
        ('"seed": 4, "seed": 5', '"seed" twice'),
        ('"seed": 18446744073709551616', "up to 64 bits"),
        ('"seed": 9007199254740993.0', "with all its digits"),
        ('"checksum": [1, 2]', 'did you mean "checksums"'),
        ('"Check_Sums": [1, 2]', 'did you mean "checksums"'),
        ('"checksums": []', "hold none to check"),
        ('"checksums": [null, null]', "hold none to check"),
        ('"checksums": [0], "picks": [0]', "has 1 checksum, but its last step is 2"),
        ('"progam": "long"', 'did you mean "program"'),
        ('"pick": [0]', 'did you mean "picks"'),
        ('"program": "absent"', "is no file"),
        ('"program": ".env"', "is hidden"),
        ('"program": "../../outside"', "outside the current folder"),
    ],
)
def test_a_run_that_might_be_played_wrongly_is_refused(members, said):
    write("runs/.env", "3")
    write("../outside", "3")
    write("runs/a.json", f'{{{members}, "choices": ["on"]}}')
    report = twinstep.replay("long", runs="runs", engines=PAIR)
    assert (report.status, report.counts.passed) == (2, 0)
    assert said in report.errors[0]


@pytest.mark.parametrize(("checksums", "steps"), [([0, 1], "1 step"), ([0, None, None], "2 steps")])
def test_steps_after_the_last_stored_checksum_are_named(checksums, steps):
    run = write("a.json", {"choices": ["on", "on"], "checksums": checksums})
    report = twinstep.replay("long", runs=run, engines=PAIR, checksum="x")
    assert report.ok
    assert f"no checksum is stored for the end of a.json ({steps})" in report.notes


def test_only_documents_are_skipped_as_readmes():
    runs = ["readme-bug.json", "readme-bug.txt", "readme.json"]
    for name in (*runs, "README", "ReadMe.txt", "README.de.md"):
        write(f"runs/{name}", ["on"])
    assert [Path(run.name).name for run in read_run_files([Path("runs")]).runs] == runs


def test_members_that_only_look_alike_are_left_unread():
    run = write("a.json", {"choices": ["on"], "speed": 2, "ticks": 1, "progress": 0})
    assert twinstep.replay("long", runs=run, engines=PAIR).ok


def test_a_run_with_no_seed_says_which_it_got():
    report = twinstep.replay("long", runs=write("a.json", ["on"]), engines=PAIR)
    assert "played with the seed 1, for lack of one: a.json" in report.notes


def test_encodings_are_read_and_side_files_passed_over():
    text = '{"SEED": "18446744073709551615",\r\n "choices": ["é"]}'
    for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"):
        write(f"runs/{encoding}.json", text.encode(encoding))
        write(f"runs/{encoding}.json.gz", gzip.compress(text.encode(encoding)))
    write("runs/utf-16.json.meta", "fileFormatVersion: 2\nguid: 0123\n")
    for name in ("Desktop.ini", "Thumbs.db", "utf-16.json\uf03aZone.Identifier"):
        write(f"runs/{name}", b"\xd0\xcf")
    write("runs/cut.gz", gzip.compress(b"on\n" * 9)[:-5])
    files = read_run_files([Path("runs")])
    assert [(run.seed, run.values) for run in files.runs] == [(2**64 - 1, ["é"])] * 8
    [error] = files.errors
    assert "cut.gz: its gzip data is damaged or cut short" in error


@pytest.mark.parametrize("job", [twinstep.diff, twinstep.replay, twinstep.selfcheck])
def test_each_run_is_played_on_the_program_that_it_names(job):
    write("runs/own-level", "3")
    for program, steps in (("../short", 2), ("..\\long", 4), ("own-level", 3)):
        write(f"runs/{steps}.json", {"program": program, "seed": 5, "choices": ["on"] * steps})
    report = job(runs="runs", engines=PAIR if job is twinstep.diff else PAIR[:1])
    assert report.ok, report.errors
    passed = {Path(each.program).name: each.counts.passed for each in report.programs}
    assert passed == {"short": 1, "long": 1, "own-level": 1}


def test_shards_share_the_runs_of_all_levels():
    for number, program in enumerate(["short", "short", "long", "long"]):
        write(f"runs/{number}.json", {"program": f"../{program}", "seed": 5, "choices": ["on"]})
    shards = [Shard(index, 4) for index in (1, 2, 3, 4)]
    reports = [twinstep.diff(runs="runs", engines=PAIR, shard=each, **QUICK) for each in shards]
    assert [(each.status, each.counts.passed) for each in reports] == [(0, 1)] * 4


def test_an_engine_with_play_gets_a_wide_seed_as_text():
    def play(request):
        return {"runs": [{"steps": [{"vars": {"seed": run["seed"]}}]} for run in request["runs"]]}

    hello = {"name": "p", "family": "test/1", "features": ["wide_seeds"]}
    engine = memory_engine("p", lambda: (hello, {"load": lambda _: {}, "play": play}))
    [finding] = twinstep.replay("long", seed=0, engines=[engine, race("a")]).findings
    assert finding.expected_steps[0].vars == {"seed": "0"}


def test_no_run_and_no_program_is_left_out_in_silence():
    runs = write("a.json", {"program": "short", "choices": ["on", "on"]})
    other = twinstep.diff("long", runs=runs, engines=PAIR, **QUICK)
    assert (other.status, other.counts.passed) == (2, 1)
    assert "long: no recorded run is of it" in other.errors[0]
    assert "was played on short" in twinstep.replay("long", runs=runs, engines=PAIR).errors[0]
    unnamed = twinstep.diff(runs=[runs, write("b.json", ["on"])], engines=PAIR)
    assert 'b.json: names no "program"' in unnamed.errors[0]


def test_a_run_past_the_ending_is_compared_up_to_there_if_asked():
    runs = write("a.json", {"seed": 5, "choices": ["on"] * 5})
    [error] = twinstep.diff("short", runs=runs, engines=PAIR, **QUICK).errors
    assert 'has ended with "won"' in error
    assert "--stop-at-ending" in error
    asked = {"runs": runs, "stop_at_ending": True}
    report = twinstep.diff("short", engines=PAIR, **asked)
    assert report.ok
    assert "compared only up to the ending: a.json (step 2 of 5)" in report.notes
    assert twinstep.replay("short", engines=PAIR, **asked).ok
    assert twinstep.golden_record("short", "g.jsonl", engines=PAIR, **asked).ok
    for engines in ([race("a"), race("b", longer_by=1)], [race("b", longer_by=1), race("a")]):
        assert twinstep.diff("short", engines=engines, **asked, **QUICK).findings[0].step == 2


def test_stopping_at_the_ending_excuses_no_other_refusal():
    runs = write("a.json", ["on", "fly", "on"])
    report = twinstep.diff("long", runs=runs, engines=PAIR, stop_at_ending=True, **QUICK)
    assert "choice_unavailable" in report.errors[0]


class Level(Race):
    def load(self, program):
        self.length = Path("levels/one.wad").read_bytes()[1]


def test_a_changed_asset_is_blamed_and_not_the_engine():
    write("twinstep.toml", 'assets = ["levels/*.wad"]\n')
    write("levels/one.wad", b"\x95\x02")
    write("levels/two.wad", b"\x95")
    level = {"engines": [memory_game("a", Level)]}
    assert twinstep.golden_record("long", "golden/g.jsonl", paths=2, **level).ok
    write("levels/two.wad", b"\x96")
    assert twinstep.check(golden="golden/g.jsonl", **level).ok
    assert twinstep.golden_update("golden/g.jsonl", **level).ok
    write("levels/one.wad", b"\x95\x03")
    report = twinstep.check(golden="golden/g.jsonl", **level)
    assert (report.status, report.findings) == (2, [])
    assert "one.wad" in report.errors[0]
    assert "two.wad" not in report.errors[0]
    assert "one.wad" in twinstep.golden_update("golden/g.jsonl", **level).errors[0]
    assert twinstep.golden_update("golden/g.jsonl", accept=True, **level).ok
    assert twinstep.check(golden="golden/g.jsonl", **level).ok
    assert twinstep.check(golden="golden/g.jsonl", engines=[race("b")]).findings


class Table(Race):
    def observe(self):
        hp = [9] * 300
        hp[17] -= self.x
        mobs = {"hp": hp, "kind": [*range(300)], "x": [0.5] * 300, "doors": [0] * 20, "count": 300}
        return super().observe() | {"vars": {"mobs": mobs, "scores": [0] * 300}}


def test_a_finding_shows_the_whole_row_of_a_table_of_lists():
    engines = [memory_game("a", Table), memory_game("b", lambda: Table(bad_seed=1))]
    report = twinstep.replay("long", engines=engines)
    assert [(each.field, each.expected, each.actual) for each in report.findings[0].row] == [
        ("vars.mobs.hp[17]", 9, 8),
        ("vars.mobs.kind[17]", 17, 17),
        ("vars.mobs.x[17]", "f64:3fe0000000000000", "f64:3fe0000000000000"),
    ]
