import pytest

from in_memory import loaded
from support import ROOT, python_engine
from twinstep import diff, explore, replay
from twinstep.families.registry import resolve_engines
from twinstep.inputs.picks import sampled_runs
from twinstep.model.runs import FINAL_ONLY
from twinstep.text import command_line

pytestmark = pytest.mark.usefixtures("few_loads", "warm_node")

GAME = ROOT / "examples/platformer"
LEVELS = sorted((GAME / "levels").iterdir())
RULES = [GAME / "rules.py"]
SEARCH = {
    "score": ["x,-@steps"],
    "death": ["fell", "caught"],
    "moves": ["right:8", "right+jump:14,right:4"],
    "max_steps": 1200,
    "until": "won",
}
# Less than the benchmark's budget, which has to do for any seed.
FRAMES = 70_000
LEFT, RIGHT, JUMP = 1, 2, 4
TRUNCATING = "-(-dividend // divisor) if dividend < 0 else dividend // divisor"


@pytest.fixture(scope="module")
def twins():
    """The `--engine` values of the Python and TypeScript twins, built once."""
    specs = resolve_engines(config=GAME / "twinstep.toml")
    return [f"{s.name}={command_line([s.command[0], str(GAME / s.command[1])])}" for s in specs]


def edited(folder, old, new):
    source = (GAME / "game.py").read_text()
    assert source.count(old) == 1
    return python_engine(folder, "edited", source.replace(old, new))


def states(twins, level, masks):
    report = replay(level, [str(mask) for mask in masks], engines=twins, rules=RULES)
    assert report.ok
    return report.traces[0].results["python"]


@pytest.mark.parametrize("level", LEVELS, ids=lambda level: level.stem)
def test_the_explorer_wins_each_level_and_the_twins_agree_on_the_way(twins, level):
    report = explore(level, seed=2, engines=twins[1:], **SEARCH)
    [covered] = report.covered
    assert report.ok
    assert covered.steps - covered.runs <= FRAMES
    assert states(twins, level, report.endings["won"]).ending == "won"


@pytest.mark.parametrize("level", LEVELS[1:], ids=lambda level: level.stem)
def test_uniform_input_wins_none_of_the_last_three(twins, level):
    results = []

    with loaded(twins[1:], level.read_text(encoding="utf-8")) as runner:
        while sum(len(result.choices) for result in results) < FRAMES:
            runs = sampled_runs(1, range(len(results), len(results) + 10), 1200, seeded=False)
            outcomes = list(runner.play(runs, FINAL_ONLY))
            assert not any(outcome.failures for outcome in outcomes)
            results.extend(outcome.result for outcome in outcomes)
    assert results
    assert "won" not in {result.ending for result in results}


def test_the_twins_agree_and_keep_the_rules_during_a_search(twins):
    report = explore(LEVELS[3], paths=24, engines=twins, rules=RULES, **SEARCH)
    assert (report.status, len(report.settings["rules"])) == (0, 6)


def test_speed_builds_up_and_dies_away_alike_in_both_directions(twins):
    steps = states(twins, LEVELS[0], [RIGHT] * 2 + [0] * 8 + [LEFT] * 2 + [0] * 8).steps
    speeds = [8, 16, 12, 9, 6, 4, 3, 2, 1, 0]
    assert [step.vars["vx"] for step in steps[1:]] == speeds + [-speed for speed in speeds]


def test_a_lift_carries_the_player(twins, tmp_path):
    level = tmp_path / "lift.txt"
    level.write_text("P...G\n=====\n")
    result = states(twins, level, [0] * 10)
    assert result.steps[-1].vars["lift0"] == 10 * 16
    assert result.steps[-1].vars["x"] == 9 * 16  # It lands on the first frame.


def test_an_enemy_catches_from_the_side_and_is_beaten_from_above(twins, tmp_path):
    level = tmp_path / "enemy.txt"
    level.write_text("Peee.G\n######\n")
    assert states(twins, level, [RIGHT] * 7).ending == "caught"
    level.write_text("P....G\ne.....\n######\n")
    assert "enemy0" not in states(twins, level, [0] * 4).steps[-1].vars


@pytest.mark.parametrize("text", ["", "P.G\n##\n", "P?G\n", "PG\n==\n", "PPG\n"])
def test_both_twins_refuse_a_bad_level(twins, tmp_path, text):
    level = tmp_path / "bad.txt"
    level.write_text(text)
    assert "no engine loads it" in replay(level, engines=twins).errors[0]


def first_slip(masks):
    """The first frame on which floor and truncation differ, with both speeds, on open ground."""
    speed = 0
    for frame, mask in enumerate(masks, 1):
        direction = {LEFT: -1, RIGHT: 1}.get(mask & (LEFT | RIGHT))
        if direction:
            speed = max(-48, min(speed + 8 * direction, 48))
        elif speed < 0 and speed % 4:
            return frame, int(speed * 0.75), int(speed * 0.75) - 1
        else:
            speed = int(speed * 0.75)
    return None


def test_diff_gives_the_frame_and_field_of_a_floor_division(twins, tmp_path):
    slipped = edited(tmp_path, TRUNCATING, "dividend // divisor")
    options = {"paths": 10, "explore": 0, "max_steps": 30, "self_checks": 0, "shrink": 0}
    report = diff(LEVELS[0], engines=[twins[1], slipped], **options)
    assert report.status == 1
    [finding] = [finding for finding in report.findings if finding.field == "vars.vx"]
    assert finding.engine == "edited"
    assert (finding.step, finding.expected, finding.actual) == first_slip(map(int, finding.choices))


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("TOP_SPEED = 8, 48", "TOP_SPEED = 8, 56", "speed-is-limited"),
        ("jump and self.ground and", "jump and", "rises-only-by-jump-or-stomp"),
        ("self.vx * 3, 4", "self.vx * 4, 4", "letting-go-stops"),
    ],
)
def test_a_rule_catches_a_bug_with_no_twin_to_compare(tmp_path, old, new, rule):
    engine = edited(tmp_path, old, new)
    report = explore(LEVELS[0], paths=24, max_steps=150, shrink=0, engines=[engine], rules=RULES)
    assert rule in {finding.rule for finding in report.findings}
