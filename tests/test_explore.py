import json
import random
import signal
import subprocess
import time
from collections import Counter

import jsonschema
import pytest

from support import (
    FERRY,
    ROOT,
    TWINSTEP,
    ferry,
    python_engine,
    twinstep,
    write_json,
)
from twinstep import Step, explore, replay, safety
from twinstep.errors import JobError
from twinstep.inputs.masks import parse_move, sticky_masks
from twinstep.inputs.rng import Rng
from twinstep.model.runs import Result
from twinstep.search.novelty import Novelty
from twinstep.search.ranking import Ranking, parse_tiers

VAULT = ROOT / "examples/vault.json"
ONE = {"engines": ["python"]}

# A corridor of 12 doors, where one choice of three goes on and the others kill.
CORRIDOR = """
from twinstep_kit import serve_game

class Corridor:
    def load(self, program):
        pass

    def reset(self, seed):
        self.seed, self.door, self.ending = seed, 0, ""

    def observe(self):
        return {"at": str(self.door), "vars": {"door": self.door, "name": "corridor"},
                "offered": ["a", "b", "c"], "ending": self.ending}

    def choose(self, choice):
        if choice != "abc"[self.door % 3]:
            self.ending = "dead" if self.seed % 2 else "haunted"
            return
        self.door += 1
        self.ending = "out" if self.door == 12 else ""
        SLIP

serve_game(Corridor(), name="corridor", family="corridor/1")
"""
WAY_OUT = list("abc" * 4)


@pytest.fixture
def corridor(tmp_path):
    """Explore the corridor with one engine for each slip."""
    program = tmp_path / "corridor.txt"
    program.write_text("")

    def run(*slips, job=explore, **options):
        sources = [CORRIDOR.replace("SLIP", slip) for slip in slips or ["pass"]]
        engines = [python_engine(tmp_path, f"e{n}", source) for n, source in enumerate(sources)]
        return job(program, engines=engines, **options)

    return run


def shuffled_vault(folder, seed):
    """The vault with each lock's effects dealt anew, so that its best skill is the same."""
    story, rng = json.loads(VAULT.read_text()), random.Random(seed)
    for lock in story["dialogue"][:24]:
        for choice, skill in zip(lock["choices"], rng.sample(range(3), 3), strict=True):
            choice["effects"]["add"] = {"skill": skill, "noise": rng.randint(-2, 2)}
    return write_json(folder / "vault.json", story)


def walk(*states):
    steps = [Step(at, values, ["go"]) for at, values in states]
    return Result(steps, ["go"] * (len(steps) - 1))


def learn(population, *results):
    for seed, result in enumerate(results, 1):
        population.add(seed, result, range(len(result.steps)))
    population.clean()
    return population


@pytest.mark.processes
def test_the_command_opens_the_vault_with_no_options():
    done = twinstep("explore", VAULT, "--until", "opened", report=True)
    assert done.status == 0
    assert done.report["runs"] <= 2000
    replayed = replay(VAULT, done.report["endings"]["opened"], **ONE)
    assert replayed.traces[0].results["python"].ending == "opened"


@pytest.mark.parametrize(("seed", "score"), [(1, []), (2, ["aff.skill"])])
def test_it_opens_other_vaults_within_2000_runs(tmp_path, seed, score):
    vault = shuffled_vault(tmp_path, seed)
    assert "opened" in explore(vault, seed=seed, score=score, until="opened", **ONE).endings


def test_a_search_depends_on_its_seed_and_not_on_jobs():
    first, again, other = (
        explore(VAULT, paths=50, seed=seed, jobs=jobs, **ONE)
        for seed, jobs in [(1, 1), (1, 2), (2, 1)]
    )
    assert (first.runs, first.counts.passed) == (50, 50)
    assert (first.covered, first.endings) == (again.covered, again.endings)
    assert first.covered != other.covered


def test_time_alone_bounds_a_search():
    report = explore(FERRY, time=0.01, **ONE)
    assert report.ok
    assert report.runs % 12 == 0


def test_every_ending_replays_with_its_seed(corridor):
    report = corridor(paths=400)
    assert report.endings["out"] == WAY_OUT
    assert len(report.endings["dead"]) == 1
    [(ending, seed)] = report.settings["ending_seeds"].items()
    replayed = corridor(job=replay, choices=report.endings[ending], seed=seed)
    assert ending == replayed.traces[0].results["e0"].ending == "haunted"


def test_a_deep_divergence_is_found(corridor):
    report = corridor("pass", "self.door += self.door == 11", paths=400)
    assert report.status == 1
    assert (report.findings[0].step, report.findings[0].choices) == (11, WAY_OUT[:11])


def test_rules_are_checked_on_one_engine(corridor):
    @safety
    def stays_in(step):
        return step.vars["door"] < 10

    [finding] = corridor(paths=400, rules=[stays_in]).findings
    assert (finding.rule, finding.choices) == ("stays-in", WAY_OUT[:10])


def test_an_engine_that_keeps_crashing_stops_the_search(corridor):
    report = corridor("assert self.door < 2", paths=100_000)
    assert [finding.kind for finding in report.findings] == ["crash"]
    assert report.runs < 1000


def test_one_engine_that_does_not_repeat_itself_is_no_pass(corridor):
    slip = "self.door += 3 * __import__('os').getpid()"
    report = corridor(slip, paths=36, score="door", shrink=0)
    assert [finding.kind for finding in report.findings] == ["nondeterministic"]


def test_the_best_score_is_spelled_out_by_tier(corridor):
    report = corridor(score=["door", "-@steps"], death=["dead", "haunted"], paths=300, trace=True)
    _, population, best = report.tables
    assert best.rows == [[1, "door", "highest", 12], [2, "@steps", "lowest", 12]]
    assert [row[2] for row in population.rows] == ["out"] + [""] * 9
    assert report.traces[0].choices == WAY_OUT


@pytest.mark.parametrize(("backtrack", "kept"), [(1, 3), (2, 2), (3, 1)])
def test_a_dead_path_is_kept_less_its_last_steps(corridor, tmp_path, backtrack, kept):
    file = tmp_path / "population.json"
    corridor(paths=1, population=file)
    paths = [{"choices": ["a", "b", "c", "c"], "ending": "dead"}]
    write_json(file, {**json.loads(file.read_text()), "paths": paths})
    report = corridor(paths=0, population=file, score="door", death="dead", backtrack=backtrack)
    assert report.tables[-1].rows == [[1, "door", "highest", kept]]


def test_no_amount_of_a_lower_tier_outranks_a_higher_one():
    result = walk(("a", {"level": 1, "x": 10**15}), ("b", {"level": 2, "x": -5}), ("c", {}))
    ranking = learn(Ranking(parse_tiers(["level,x"]), "best"), result)
    assert [path.at for path in ranking.paths()] == ["b", "a", "c"]
    assert ranking.select(Rng(1), 1)[0].path.length == 1  # The run is split at its best score.


def test_cleaning_keeps_the_best_path_to_each_position():
    runs = [walk(("a", {"x": 0}), ("b", {"x": x})) for x in (3, 9, 5)]
    ranking = learn(Ranking(parse_tiers(["x"]), "weighted"), *runs)
    assert [(path.at, path.seed) for path in ranking.paths()] == [("b", 2), ("a", 1)]


def test_the_best_gets_half_the_weight_and_the_rest_share_by_score():
    result = Result([Step(str(x), {"x": x}) for x in (0, 2, 10)], ["0", "0"])
    starts = learn(Ranking(parse_tiers(["x"]), "weighted"), result).select(Rng(1), 20_000)
    shares = Counter(start.path.at for start in starts)
    assert shares["10"] / 20_000 == pytest.approx(0.5, abs=0.02)
    assert shares["2"] / shares["0"] == pytest.approx(2.718, rel=0.1)  # exp(5 * 2/10)


def test_the_extremes_at_a_place_are_kept_and_a_missing_variable_is_0():
    values = [{"v": 5}, {"v": 7}, {"v": "f64:4022000000000000"}, {"v": 3}, {}, {"v": 4}]  # 9.0
    novelty = learn(Novelty(listed=True, uniform=True), *(walk(("a", v)) for v in values))
    assert {start.path.seed for start in novelty.select(Rng(1), 100)} == {1, 3, 5}


def test_the_triangular_draw_has_its_range_and_mean():
    dice = Rng(1)
    draws = [dice.triangular(0.6, 0.98, 1) for _ in range(10_000)]
    assert 0.6 <= min(draws) <= max(draws) <= 1
    assert sum(draws) / len(draws) == pytest.approx((0.6 + 0.98 + 1) / 3, abs=0.005)


def test_masks_stick_and_mix_with_moves():
    masks = sticky_masks(Rng(1), 10_000, 0, 1, [])
    assert 450 < sum(map(int.__ne__, masks, masks[1:])) < 1100
    move = parse_move("b:2,:1,a+b:1@9999", ["a", "b"])
    assert sticky_masks(Rng(1), 6, 0, 2, [move]) == [2, 2, 0, 3, 2, 2]


@pytest.mark.parametrize("move", ["", "a", "a:0", "c:1", "a:1@0", "a:1,"])
def test_a_bad_move_is_refused(move):
    with pytest.raises(JobError, match="--move"):
        parse_move(move, ["a", "b"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score": ["Yan"]}, "did you mean aff.Yan?"),
        ({"score": ["flag.coin"], "paths": 30}, 'no run has a variable named "flag.coin"'),
        ({"score": ["aff.mu,"]}, "empty name"),
        ({"select": "best"}, "needs a --score"),
        ({"select": "luck"}, "--select must be"),
        ({"resume": "1,0.5,0"}, "--resume must be"),
        ({"paths": 0}, "--paths must be"),
        ({"time": float("nan")}, "--time must be"),
        ({"moves": ["a:1"]}, "button masks"),
    ],
)
def test_bad_options_are_errors(options, message):
    report = explore(FERRY, **options, **ONE)
    assert report.status == 2
    assert message in report.errors[0]


def test_a_score_must_be_a_number(corridor):
    assert "no number" in corridor(score=["name"]).errors[0]


def test_a_search_is_continued_from_its_file(tmp_path):
    file = tmp_path / "population.json"
    # No one call has the runs to open the vault, and all have the same seed.
    for calls in range(1, 9):
        report = explore(VAULT, paths=300, population=file, **ONE)
        assert json.loads(file.read_text())["runs"] == 300 * calls
        if "opened" in report.endings:
            break
    assert calls > 1
    assert "opened" in explore(VAULT, paths=0, population=file, **ONE).endings
    schema = json.loads((ROOT / "spec/schemas/population.json").read_text())
    jsonschema.validate(json.loads(file.read_text()), schema)


def test_paths_that_no_longer_replay_are_dropped_and_reported(tmp_path):
    file, story = tmp_path / "population.json", write_json(tmp_path / "ferry.json", ferry())
    explore(story, paths=50, population=file, **ONE)
    stale = sum("sail" in path["choices"] for path in json.loads(file.read_text())["paths"])
    story.write_text(story.read_text().replace('"sail"', '"row"'))
    report = explore(story, paths=50, population=file, **ONE)
    assert report.ok
    assert f"{file}: dropped {stale} of them, which no longer replay" in report.notes
    assert "sail" not in file.read_text()


def test_a_stored_failure_is_judged_again(corridor, tmp_path):
    file, slip = tmp_path / "population.json", "assert self.door < 2"
    corridor(slip, population=file)
    assert corridor(slip, paths=0, population=file).findings[0].kind == "crash"
    assert corridor(paths=0, population=file).ok


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-20], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: text.replace('"runs":', '"runs":-'), "damaged"),
        (lambda text: FERRY.read_text(encoding="utf-8"), "not a population file"),
        (lambda text: text.replace('population":1', 'population":2'), "version 1"),
        (lambda text: text.replace("story/1", "ink/1"), "is for ink/1 engines"),
        (lambda text: text, "is for ferry.json"),
    ],
)
def test_a_damaged_or_foreign_file_is_left_alone(tmp_path, spoil, message):
    file = tmp_path / "population.json"
    explore(FERRY, paths=12, population=file, **ONE)
    file.write_text(spoil(file.read_text()), encoding="utf-8")
    before = file.read_bytes()
    report = explore(VAULT, population=file, **ONE)
    assert report.status == 2
    assert message in report.errors[0]
    assert file.read_bytes() == before


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_the_population_survives_a_signal(tmp_path, how, status):
    file = tmp_path / "population.json"
    words = ["explore", VAULT, "--engine", "python", "--time", "200", "--population", file]
    with subprocess.Popen([*TWINSTEP, *words], cwd=tmp_path) as process:
        while not file.exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(how)
    assert process.returncode == status
    runs = json.loads(file.read_text())["runs"]
    assert runs >= 12
    assert explore(VAULT, paths=5, population=file, **ONE).ok
    assert json.loads(file.read_text())["runs"] == runs + 5
