"""Runs of any length are compared at every step, however they are cut into requests."""

import base64
from array import array
from functools import partial

import pytest
from msgspec import msgpack

import twinstep
from in_memory import InMemory, loaded, memory_engine, memory_game
from play_op import play_handlers
from twinstep.engines.spec import EngineSpec
from twinstep.engines.transport import REPLY_TOO_LONG, TransportError
from twinstep.errors import JobError
from twinstep.model.runs import Run
from twinstep.running import long_runs
from twinstep.state import DROPPED, PackedState

FRAMES = 700
LONG = Run(picks=[frame % 3 for frame in range(FRAMES)])


@pytest.fixture(autouse=True)
def small_windows(monkeypatch):
    monkeypatch.setattr(long_runs, "WINDOW_BYTES", 2_000)


class Field:
    """A fault is a kind and the frame at which it shows."""

    def __init__(self, kind=None, frame=None):
        self.fault = kind, frame

    def load(self, program):
        pass

    def reset(self, seed):
        self.frame, self.heights = 0, array("d", [0.0] * 20)

    def choose(self, choice):
        self.frame += 1
        self.heights[self.frame % 20] += int(choice) / 10
        if self.fault == ("crash", self.frame):
            raise SystemExit(3)

    def observe(self):
        heights = array("d", self.heights)
        heights[7] += self.fault == ("blip", self.frame)
        ending = "over" if self.fault == ("end", self.frame) else None
        variables = {"frame": self.frame, "heights": heights}
        return {"vars": variables, "offered": ["0", "1", "2"], "ending": ending}


def field(name, *fault, **options):
    return memory_game(name, partial(Field, *fault), **options)


def play_only(name, *fault):
    return memory_engine(name, lambda: play_handlers(Field(*fault), name=name, family="test/1"))


def packed(tree):
    return PackedState(base64.b64encode(msgpack.encode(tree)).decode())


@pytest.mark.parametrize("reference", [field, play_only])
def test_a_difference_in_one_step_is_found_wherever_it_falls(reference):
    for frame in (0, 1, 8, 9, 72, 73, 74, 584, 585, 586, FRAMES - 1, FRAMES):
        with loaded([reference("a"), field("b", "blip", frame)]) as runner:
            failing, after = runner.play([LONG, Run(picks=[1] * (frame - 1))])
        [finding] = [failure.finding for failure in failing.failures]
        assert (finding.step, finding.field) == (frame, "vars.heights[7]")
        assert finding.choices[:frame] == [str(pick) for pick in LONG.picks[:frame]]
        assert finding.actual_steps[frame - (finding.first_step or 0)].vars["frame"] == frame
        assert bool(after.failures) == (frame == 0)


def test_early_states_are_not_kept():
    with loaded([field("a"), field("b")]) as runner:
        result = runner.play_one(LONG).result
    assert (len(result.steps), len(result.choices)) == (FRAMES + 1, FRAMES)
    assert result.steps[100].vars is DROPPED
    assert result.steps[-1].state.get("frame") == FRAMES


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("frame", [72, 300])
def test_an_engine_that_ends_early_differs_though_its_states_agree(order, frame):
    buttons = {"buttons": ["a", "b"]}
    with loaded([field("a", **buttons), field("b", "end", frame, **buttons)][::order]) as runner:
        [failure] = runner.play_one(LONG).failures
    assert (failure.finding.step, failure.finding.field) == (frame + 1, "choices")


def test_a_crash_has_its_step_and_the_next_run_is_played():
    with loaded([field("a"), field("b", "crash", 333)]) as runner:
        crashed, after = runner.play([LONG, LONG.prefix(332)])
    [finding] = [failure.finding for failure in crashed.failures]
    assert (finding.kind, finding.step, len(finding.choices)) == ("crash", 333, 333)
    assert len(after.result.choices) == 332


def test_a_rule_sees_across_windows():
    @twinstep.liveness(within=100)
    def early(start, now):
        return start.vars["frame"] != 500

    with loaded([field("a")], rules=[early]) as runner:
        [failure] = runner.play_one(LONG).failures
    assert (failure.finding.rule, failure.finding.step) == ("early", 600)


def test_a_run_goes_on_rightly_after_another_has_used_the_engine():
    with loaded([field("a")]) as runner:
        steps = runner.aligned_steps(Run(picks=[1] * 20_000))
        assert next(steps)["a"].state.get("frame") == 0
        runner.play_one(Run(picks=[2]))
        assert [*steps][-1]["a"].state.get("frame") == 20_000


def test_a_long_run_that_does_not_repeat_itself_fails(tmp_path):
    class Forgetful(Field):
        def reset(self, seed):
            super().reset(seed)
            self.fault = ("blip", 300) if self.fault[0] else ("armed", None)

    (tmp_path / "p").write_text("")
    engines = [memory_game("a", Forgetful)]
    [finding] = twinstep.replay(tmp_path / "p", picks=LONG.picks, engines=engines).findings
    assert (finding.kind, finding.step) == ("nondeterministic", 300)


class Limited(InMemory):
    def exchange(self, request, timeout):
        if len(reply := super().exchange(request, timeout)) > 50_000:
            raise TransportError("protocol", REPLY_TOO_LONG, "protocol.lines")
        return reply


def test_an_engine_with_play_alone_is_told_what_to_do_about_the_reply_limit(tmp_path):
    hello, ops = play_handlers(Field(), name="old", family="test/1")
    old = EngineSpec("old", ("old",), transport=lambda spec: Limited(hello, ops))
    (tmp_path / "p").write_text("")
    report = twinstep.diff(tmp_path / "p", engines=[field("new"), old], paths=1)
    assert (report.status, report.findings) == (2, [])
    assert "Upgrade its kit" in report.errors[0]


@pytest.mark.parametrize(
    ("ours", "theirs", "equal"),
    [
        ({"a": 1, "b": {"x": 1, "y": 2}}, {"b": {"y": 2, "x": 1}, "a": 1}, True),
        ({"a": [0.5]}, {"a": msgpack.Ext(9, array("f", [0.5]).tobytes())}, True),
        ({"a": float("nan")}, {"a": -float("nan")}, True),
        ({"a": 1}, {"a": msgpack.Ext(0, b"1")}, True),
        ({"a": [1]}, {"a": [1.0]}, False),
        ({"a": [1]}, {"a": [True]}, False),
        ({"a": [0.0]}, {"a": [-0.0]}, False),
        ({"a": [1, 2]}, {"a": [2, 1]}, False),
        ({"a": []}, {"a": {}}, False),
        ({"a": None}, {}, False),
    ],
)
def test_packed_states_are_equal_exactly_when_their_values_are(ours, theirs, equal):
    assert (packed(ours) == packed(theirs)) == equal
    assert (packed(ours) == packed(theirs).flat()) == equal


def test_a_state_that_is_not_well_packed_is_an_error():
    with pytest.raises(JobError, match="not packed"):
        assert packed({"a": 1}) == packed([1])
