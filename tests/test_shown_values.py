"""The line of a first difference shows values as the user's code has them."""

import pytest

import twinstep
from in_memory import Observed, memory_engine, memory_game
from twinstep.reports.first_difference import first_difference_line
from twinstep_kit.functions import function_handlers

pytestmark = pytest.mark.usefixtures("few_loads", "without_threads")


def test_a_whole_float_is_shown_as_the_function_returned_it(declare):
    def returning(name, value):
        return memory_engine(name, lambda: function_handlers({"f": lambda: value}, name=name))

    engines = [returning("a", 10.0), returning("b", 11)]
    [finding] = twinstep.diff(declare(f=[]), engines=engines, paths=1).findings
    assert first_difference_line(finding).endswith(": a returns 10.0, b returns 11")


def test_an_ending_of_null_is_not_shown_as_an_empty_text(tmp_path):
    def ending_in(name, ending):
        seen = {"vars": {"n": 1}, "offered": [] if ending else ["wait"], "ending": ending}
        return memory_game(name, lambda: Observed(lambda *_: seen))

    (level := tmp_path / "level").write_text("")
    engines = [ending_in("a", "won"), ending_in("b", None)]
    finding = twinstep.replay(level, [], engines=engines).findings[0]
    assert first_difference_line(finding).endswith(': expected "won", got no ending')
