"""Tolerances: what they match, what they allow, and where they are set."""

import math
import struct
import sys

import pytest

import twinstep
from in_memory import Observed, memory_engine, memory_game
from twinstep.comparison.tolerances import Tolerances
from twinstep.job_support.settings import ToleranceSettings
from twinstep.state import flatten
from twinstep_kit.game import game_handlers

NAN, INF, LARGEST = math.nan, math.inf, sys.float_info.max


def allowed(one, other, **given):
    tolerances = ToleranceSettings(**given).tolerances()
    one, other = flatten({"a": one, "b": other}).values()
    answer = tolerances.allow("vars.x", one, other)
    assert tolerances.allow("vars.x", other, one) == answer
    return answer


def single(bits):
    return struct.unpack(">f", bits.to_bytes(4))[0]


@pytest.mark.parametrize(
    ("one", "other", "equal"),
    [
        (16777217, 16777216, True),
        (16777218, 16777216, False),
        (2**60, 2.0**60, True),
        (-(2**60) - 1, -(2**60), True),
        # Just past halfway between two 32-bit floats, which rounding to a double would hide.
        (2**60 + 2**36 + 1, 2**60 + 2**37, True),
        (2**60 + 2**36 + 1, 2**60, False),
        (-(2**60 + 2**36 + 1), -(2**60), False),
        (2**60 + 2**36, 2**60, True),
        (2**2000, 1.0, False),
        (0.0, -0.0, False),
        (True, 1, False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_float32(one, other, equal):
    assert allowed(one, other, float32="x") == equal


@pytest.mark.parametrize(
    ("one", "other", "apart"),
    [
        (0.1 + 0.2, 0.3, 1),
        (1.0, 1 + 3 * 2**-52, 3),
        (1.0, 1 - 2**-53, 1),
        (0.0, -0.0, 0),
        (5e-324, -5e-324, 2),
        (single(0x3DCCCCCD), single(0x3DCCCCCF), 2),
        (1.0, single(0x3F800001), 1),
        (8388608.0, 8388609.0, 2**29),
    ],
)
def test_ulps_count_the_floats_between(one, other, apart):
    assert allowed(one, other, ulps={"x": apart})
    assert apart == 0 or not allowed(one, other, ulps={"x": apart - 1})


def test_ulps_with_float32_count_32_bit_floats():
    assert not allowed(0.1, single(0x3DCCCCCE), ulps="x=1")
    assert allowed(0.1, single(0x3DCCCCCE), ulps="x=1", float32="x")
    assert not allowed(0.1, single(0x3DCCCCCF), ulps="x=1", float32="x")


def test_ulps_never_join_two_integers():
    assert not allowed(2**63, 2**63 + 1, ulps="x=1000")


@pytest.mark.parametrize(
    ("one", "other", "limit", "close"),
    [
        (1.0, 1.5, 0.5, True),
        (1.0, math.nextafter(1.5, 2), 0.5, False),
        (3, 5, 2, True),
        (3, 6, 2, False),
        (0.0, -0.0, 0, True),
        (2**63, 2**63 + 2, 2, True),
        (2**63, 2**63 + 3, 2, False),
        (2.0**63, 2**63 + 3, 2, False),
    ],
)
def test_within(one, other, limit, close):
    assert allowed(one, other, within={"x": limit}) == close


@pytest.mark.parametrize("given", [{"ulps": {"x": 2**70}}, {"within": {"x": LARGEST}}])
def test_no_limit_reaches_what_is_not_a_finite_number(given):
    for one, other in [(NAN, 1.0), (INF, LARGEST), (INF, -INF), (NAN, INF), (INF, 2**2000)]:
        assert not allowed(one, other, **given)
    assert not allowed("1", 1, **given)
    tolerances = ToleranceSettings(**given).tolerances()
    assert tolerances.allow("vars.x", "f64:7ff8000000000000", "f64:fff8000000000001")
    assert not tolerances.allow("vars.x", None, 1)
    assert not tolerances.allow("vars.x", "list:1", "list:2")


@pytest.mark.parametrize(
    ("pattern", "matched", "unmatched"),
    [
        ("bag", ["bag", "bag[0]", "bag.key", "bag[1].x"], ["bags", "baggage[0]", "my.bag"]),
        ("vars.bag[1]", ["bag[1]", "bag[1].x"], ["bag", "bag[10]"]),
        ("bodies[*].x", ["bodies[12].x"], ["bodies[1].xy"]),
        ("v*", ["vx"], ["gold"]),
        ("*s", ["lives"], ["gold"]),
        ("*.x", ["x", "hero.x"], ["max"]),
    ],
)
def test_every_tolerance_covers_the_parts_of_a_variable(pattern, matched, unmatched):
    limits, near = ((pattern, 1),), ("f64:3ff0000000000000", "f64:3ff0000000000001")
    kinds = {"ignore": (pattern,), "float32": (pattern,), "ulps": limits, "within": limits}
    for kind, value in kinds.items():
        allow = Tolerances(**{kind: value}).allow
        names = [n for n in matched + unmatched if allow(f"vars.{n}", *near)]
        assert names == matched


def test_tolerances_for_numbers_leave_the_digest_exact():
    assert not Tolerances(float32=("*",), within=(("*", 9),)).allow("digest", 2**31, 2**31 + 1)


@pytest.mark.parametrize(
    "given",
    [{"ulps": text} for text in ("x", "=1", "x=-1", "x=1.5")]
    + [{"within": text} for text in ("x=", "x=nan", "x=inf", "x=0,1")],
)
def test_a_bad_limit_is_refused(given):
    report = twinstep.diff("absent", **given)
    assert report.status == 2
    assert "write FIELD=" in report.errors[0]


class Drifting:
    def __init__(self, drift):
        self.drift = drift

    def load(self, program):
        pass

    def reset(self, seed):
        self.n, self.last = 0, ""

    def choose(self, choice):
        self.n, self.last = self.n + 1, choice

    def observe(self):
        hero = {"x": 1.5 + self.n * self.drift, "last": self.last}
        return {"vars": {"hero": hero}, "offered": ["a", "b"] if self.n < 2 else []}


def test_the_file_and_the_options_add_up(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "level").write_text("")
    (tmp_path / "twinstep.toml").write_text(
        '[tolerances]\nignore = ["output"]\nulps = { "hero" = 2 }\nwithin = { hero.x = 0.5 }\n'
    )
    engines = [memory_game("a", lambda: Drifting(0)), memory_game("b", lambda: Drifting(0.25))]
    report = twinstep.diff("level", engines=engines, paths=4, explore=0, float32="hero")
    assert report.ok
    assert report.tolerances == [
        "output is ignored",
        "hero is compared as a 32-bit float",
        "hero may differ by 2 units in the last place",
        "hero.x may differ by 0.5",
    ]
    tighter = twinstep.diff("level", engines=engines, paths=4, explore=0, within={"hero.x": 0.25})
    [finding] = tighter.findings
    assert (finding.step, finding.field) == (2, "vars.hero.x")
    assert "--ulps=hero=2 --within=hero.x=0.25" in finding.reproduce


def holding(name, language=None, **variables):
    """A game of one step, which reports these variables."""

    class Holding(Drifting):
        def observe(self):
            return {"vars": variables, "ending": "end"}

    hello, handlers = game_handlers(Holding(0), name=name, family="test/1")
    return memory_engine(name, lambda: (hello | {"language": language}, handlers))


@pytest.mark.parametrize(("whole", "near"), [(1, 1.0), (1, 1 - 2**-53), (2**60, 2.0**60)])
@pytest.mark.parametrize(("language", "status"), [(None, 1), ("javascript", 0)])
def test_ulps_take_an_integer_for_a_float_only_from_javascript(
    tmp_path, whole, near, language, status
):
    (level := tmp_path / "level").write_text("")
    engines = [holding("a", x=near), holding("b", language, x=whole)]
    assert twinstep.replay(level, engines=engines, ulps="x=1").status == status


@pytest.mark.parametrize("tolerance", [{"within": "*=1"}, {"float32": "*"}])
def test_a_wildcard_for_numbers_leaves_the_checksum_exact(tmp_path, tolerance):
    (level := tmp_path / "level").write_text("")
    engines = [holding("a", x=0.5, sum=2**30), holding("b", x=0.5, sum=2**30 + 1)]
    report = twinstep.replay(level, engines=engines, checksum="sum", **tolerance)
    assert [finding.field for finding in report.findings] == ["vars.sum"]


def test_a_bad_tolerance_in_the_file_names_the_file(tmp_path):
    (config := tmp_path / "twinstep.toml").write_text("[tolerances]\nulps = { x = true }\n")
    [error] = twinstep.diff("absent", config=config).errors
    assert error.startswith(f"{config}: [tolerances]")


@pytest.mark.parametrize(
    ("ignore", "stride", "status"),
    [(["choices"], 3, 1), (["choices", "steps"], 4, 1), (["choices", "steps"], 3, 0)],
)
def test_final_states_are_compared_after_unequal_numbers_of_choices(
    tmp_path, ignore, stride, status
):
    def race(stride):
        def observe(taken, seed):
            x, over = stride * len(taken), stride * len(taken) >= 6
            state = {"x": x, "first": taken[:1]}
            return {"vars": state, "offered": ["a", "b"] * (not over), "ending": "goal" * over}

        return memory_game(f"by-{stride}", lambda: Observed(observe))

    (level := tmp_path / "level").write_text("")
    options = {"paths": 4, "final_only": True, "self_checks": 0, "shrink": 0}
    report = twinstep.diff(level, engines=[race(2), race(stride)], ignore=ignore, **options)
    assert report.status == status


@pytest.mark.parametrize("name", ["at", "output", "ending", "offered"])
def test_ignoring_a_field_spares_the_variable_of_that_name(tmp_path, name):
    def game(side):
        def observe(taken, seed):
            return {"vars": {"taken": [*taken], name: side}, "offered": ["a"]}

        return memory_game(side, lambda: Observed(observe))

    (level := tmp_path / "level").write_text("")
    engines = [game("a"), game("b")]
    [finding] = twinstep.replay(level, ["a"], engines=engines, ignore=name).findings
    assert finding.field == f"vars.{name}"
    assert twinstep.replay(level, ["a"], engines=engines, ignore=f"vars.{name}").ok
