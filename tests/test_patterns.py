"""Each pattern on a bug of its kind, and silence on ordinary slips."""

import math
import struct

import pytest

from twin_games import diffed, twins

pytestmark = pytest.mark.usefixtures("few_loads", "without_threads")


def single(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def total(numbers):
    result = 0.0
    for number in numbers:
        result += number
    return result


def late(g, c):
    before, g.target = getattr(g, "target", 0) if g.tick > 1 else 0, g.rand(500)
    return before if g.bug else g.target


def hashed(g, c):
    product = (g.v["v"] + g.rand(99)) * 1664525 * 613 + 12345
    return (int(float(product)) if g.bug else product) % 2**32


# The first value of `v`, and its next. `g.bug` is true on one side.
OF_A_PATTERN = {
    "last-bits": (0.0, lambda g, c: total([g.rand(99) / 7 for _ in range(5)][:: 1 - 2 * g.bug])),
    "float32": (1.0, lambda g, c: (single if g.bug else float)(g.v["v"] * 1.07 + g.rand(5))),
    "signed-zero": (1.0, lambda g, c: -float(g.rand(3)) if g.bug else 0.0 - g.rand(3)),
    "not-finite": (0.0, lambda g, c: 9 / n if (n := g.rand(6)) else math.inf if g.bug else 0.0),
    "int-wrap": (0, lambda g, c: (g.v["v"] + g.rand(9000)) % (2**16 if g.bug else 2**60)),
    "float-multiply": (123456789, hashed),
    "rounding": (0, lambda g, c: int((g.rand(99) - 50) / 4) if g.bug else (g.rand(99) - 50) // 4),
    "order": (
        [],
        lambda g, c: sorted([g.rand(50) for _ in range(4)], key=str if g.bug else int),
    ),
    "step-lag": (0, late),
    "type": (0, lambda g, c: (c == "a") if g.bug else int(c == "a")),
    "number-text": ("", lambda g, c: f"{g.rand(999) / 8} kg".replace(".", ".,"[g.bug])),
    "text-form": ("", lambda g, c: f"The {c} room".title() if g.bug else f"The {c} room"),
}
ORDINARY = {
    "a wrong constant": (100, lambda g, c: g.v["v"] - (c == "a") * (4 if g.bug else 3)),
    "a counter that skips": (0, lambda g, c: g.v["v"] + 1 + (g.bug and c == "b")),
    "a missing clamp": (3, lambda g, c: g.v["v"] - 1 if g.bug else max(0, g.v["v"] - 1)),
    "a cap one too high": (0, lambda g, c: min(9 + g.bug, g.v["v"] + g.rand(4))),
    "> for >=": (0, lambda g, c: g.v["v"] + (g.rand(6) >= 3 + g.bug)),
    "a die from 0": (0, lambda g, c: g.rand(6) + 1 - g.bug),
    "a wrong sign": (0, lambda g, c: g.v["v"] + g.rand(9) * (-1 if g.bug and c == "c" else 1)),
    "a bonus applied twice": (10, lambda g, c: g.v["v"] + g.rand(20) * (1 + g.bug * (c == "a"))),
    "a missed reset": (0, lambda g, c: 0 if c == "c" and not g.bug else g.v["v"] + 2),
    "a wrong factor": (1.0, lambda g, c: g.v["v"] * (0.98 if g.bug else 0.99) + g.rand(3)),
    "degrees for radians": (0.0, lambda g, c: math.sin(g.rand(90) * (1 if g.bug else 0.01745))),
    "min for max": (0, lambda g, c: (min if g.bug else max)(g.rand(50), g.rand(50))),
    "or for and": (False, lambda g, c: (any if g.bug else all)([c == "a", g.tick % 2 == 0])),
    "a wrong state": ("idle", lambda g, c: {"a": "run", "b": "fall" if g.bug else "jump"}.get(c)),
    "the wrong end of a queue": (
        [1, 2, 3],
        lambda g, c: [*(g.v["v"][:-1] if g.bug else g.v["v"][1:]), g.rand(99)],
    ),
    "a wrong square": ([0] * 5, lambda g, c: [int(n == (g.tick + g.bug) % 5) for n in range(5)]),
    "a wrong modulus": (0, lambda g, c: (g.v["v"] + g.rand(5)) % (12 + g.bug)),
    "precedence": (0, lambda g, c: g.rand(30) + 5 * 2 if g.bug else (g.rand(30) + 5) * 2),
    "a stray bonus of two": (0, lambda g, c: g.rand(40) + 2 * (g.bug and c == "a")),
    "a wrong number in a text": ("", lambda g, c: f"{g.rand(9) + g.bug} coins"),
}


def pattern_found(folder, first, following):
    def rules(game, choice):
        game.v["v"] = following(game, choice)

    report = diffed(folder, twins({"v": first}, rules), paths=10, max_steps=12, shrink=0)
    assert report.findings
    return {finding.pattern for finding in report.findings}


@pytest.mark.parametrize("pattern", OF_A_PATTERN)
def test_a_bug_gets_its_pattern(tmp_path, pattern):
    assert pattern_found(tmp_path, *OF_A_PATTERN[pattern]) == {pattern}


@pytest.mark.parametrize("bug", ORDINARY)
def test_an_ordinary_slip_gets_none(tmp_path, bug):
    assert pattern_found(tmp_path, *ORDINARY[bug]) == {None}
