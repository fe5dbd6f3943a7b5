"""Shrinking, measured against shortest routes that a search of the story's own JSON finds.

Run as a script, this measures a larger sample, for docs/internals/measurements.md.
"""

import json
import operator
import random
from collections import deque
from functools import partial

import pytest

import twinstep
from fakes import fake_engine, fake_handlers
from in_memory import loaded, memory_engine, memory_game
from support import LIGHTHOUSE, write_json
from twinstep.model.conditions import Restore
from twinstep.model.runs import Run
from twinstep.self_checks.playing import play_twice
from twinstep.triage import limits
from twinstep.triage.investigation import Investigation

STORY = json.loads(LIGHTHOUSE.read_text(encoding="utf-8"))
NODES = {node["id"]: node for node in STORY["dialogue"]}
START = (
    STORY["meta"]["start"],
    {f"aff.{c['id']}": c["affinity"]["init"] for c in STORY["characters"]},
)
COMPARATORS = {">=": operator.ge, "<": operator.lt, "==": operator.eq, "!=": operator.ne}


def holds(condition, values):
    match condition:
        case None:
            return True
        case ["aff", name, comparator, number]:
            return COMPARATORS[comparator](values[f"aff.{name}"], number)
        case ["not", inner]:
            return not holds(inner, values)
        case ["and" | "or" as word, *both]:
            return (all if word == "and" else any)(holds(inner, values) for inner in both)
        case [kind, name, number]:
            return values.get(f"{kind}.{name}", 0) == number


def moves(at, before):
    for choice in NODES[at].get("choices", ()):
        if holds(choice.get("when"), before):
            effects, after = choice.get("effects", {}), dict(before)
            after.update({f"flag.{name}": n for name, n in effects.get("set", {}).items()})
            for name, n in effects.get("add", {}).items():
                after[f"aff.{name}"] = min(100, max(0, after[f"aff.{name}"] + n))
            after.update({f"item.{name}": n for name, n in effects.get("grant", {}).items()})
            after.update({f"item.{name}": 0 for name in effects.get("revoke", ())})
            yield choice["id"], choice["goto"], after


def simplest_routes():
    """Every state with its simplest route, in that order."""
    queue, seen = deque([([], *START)]), set()
    while queue:
        route, at, values = queue.popleft()
        state = (at, frozenset(item for item in values.items() if item[1]))
        if state not in seen:
            seen.add(state)
            yield route, at, values
            queue += [([*route, choice], to, after) for choice, to, after in moves(at, values)]


def planted_faults(count, seed):
    """Faults at a node, given up to three values, each with a random walk that meets it."""
    dice = random.Random(seed)
    for number in range(count):
        walk, visited, (at, values) = [], [], START
        while options := list(moves(at, values)):
            choice, at, values = dice.choice(options)
            walk.append(choice)
            visited.append((at, values))
        at, values = dice.choice(visited[len(visited) // 3 :])
        names = dice.sample(sorted(values), number % 4)
        yield {"at": at, "vars": {name: values[name] for name in names}}, walk


def shrunk(engines, route, text="", condition=None, budget=None, **settings):
    """The last engine's finding on this route, once it is shrunk."""
    runs = [Run(choices=route)]
    with loaded(engines, text, shrink=budget, **settings) as runner:
        [outcome] = play_twice(runner, condition, runs) if condition else runner.play(runs)
        investigation = Investigation(runner, failure := outcome.failures[-1])
        investigation.run()
    assert investigation.failure.finding.key().covers(failure.finding.key())
    return investigation.finding()


def twin(name, *fakes):
    return memory_engine(name, partial(fake_handlers, *fakes))


def quality(count, seed):
    """Pairs of a shrunk route and the simplest there is."""
    faults = list(planted_faults(count, seed))
    engines = [twin("right"), twin("planted", "planted")]
    found = [shrunk(engines, walk, json.dumps({**STORY, "fault": f})) for f, walk in faults]
    best = {}
    for route, at, values in simplest_routes():
        for number, (fault, _) in enumerate(faults):
            if at == fault["at"] and all(values.get(k, 0) == v for k, v in fault["vars"].items()):
                best.setdefault(number, route)
        if len(best) == count:
            break
    return [(finding.choices, best[number]) for number, finding in enumerate(found)]


@pytest.mark.usefixtures("few_loads", "without_threads")
def test_planted_faults_shrink_to_their_simplest_routes():
    pairs = quality(4, seed=1)
    assert [ours for ours, _ in pairs] == [best for _, best in pairs]


class Maze:
    """A counter that needs `up` three times. `idle` loops, and `out` leads round to the hall."""

    def __init__(self, fault, crashes):
        self.fault, self.crashes = fault, crashes

    def load(self, program):
        pass

    def reset(self, seed):
        self.at, self.count, self.laps = "hall", 0, 0

    def observe(self):
        offered = ["idle", "out", "up", "climb"] if self.at == "hall" else ["back"]
        count = self.count + (self.fault == "count" and self.count >= 3)
        laps = self.laps + (self.fault == "count" and self.laps == 1 and self.count == 0)
        return {"at": self.at, "vars": {"count": count, "laps": laps}, "offered": offered}

    def choose(self, choice):
        self.at = "yard" if choice == "out" else "hall"
        self.laps += choice == "back"
        self.count += choice in ("up", "climb")
        if self.fault == "crash" and self.count == 3:
            self.crashes.append(choice)
            raise SystemExit(3)

    def save(self):
        return [self.at, self.count - (self.fault == "save" and self.count > 2), self.laps]

    def restore(self, saved):
        self.at, self.count, self.laps = saved


WANDERING = ["idle", "climb", "out", "back", "idle", "climb", "out", "back", "climb", "idle", "up"]


def maze(fault, crashes=None):
    return memory_game(fault, partial(Maze, fault, crashes))


@pytest.mark.parametrize("jobs", [1, 3])
def test_the_failure_stays_the_same_one_however_work_is_split(jobs):
    # `out back` is shorter, but differs in another field.
    finding = shrunk([maze("none"), maze("count")], WANDERING, jobs=jobs)
    assert (finding.field, finding.choices, finding.step) == ("vars.count", ["up"] * 3, 3)


def test_a_save_and_restore_failure_shrinks():
    finding = shrunk([maze("save")], WANDERING, condition=Restore())
    assert (finding.rule, finding.choices) == ("play.save-restore", ["up"] * 3)


def test_a_broken_rule_shrinks():
    @twinstep.safety
    def few_laps(step):
        return step.vars["laps"] < 2

    finding = shrunk([maze("none")], WANDERING, rules=[few_laps])
    assert (finding.rule, finding.choices) == ("few-laps", ["out", "back"] * 2)


def test_a_rule_that_raises_while_shrinking_does_not_lose_the_finding():
    @twinstep.causal
    def fragile(before, choice, after):
        return {"idle": True, "climb": after.vars["count"] < 2}[choice]

    finding = shrunk([maze("none")], ["climb", "idle", "climb", "idle"], rules=[fragile])
    assert finding.choices == ["climb", "climb"]


def test_a_crash_shrinks_in_few_restarts():
    crashes = []
    finding = shrunk([maze("none"), maze("crash", crashes)], WANDERING)
    assert (finding.kind, finding.choices, finding.step) == ("crash", ["up"] * 3, 3)
    assert finding.detail == "none played this run to its end"
    assert len(crashes) <= 3 * limits.MAX_CRASHES


def test_a_crash_on_a_choice_that_is_not_offered_is_another_failure():
    def fragile():
        hello, handlers = fake_handlers()

        def play(request):
            if any("sail" in run.get("choices", ()) for run in request["runs"]):
                raise SystemExit(3)
            return handlers["play"](request)

        return hello, {**handlers, "play": play}

    text = (LIGHTHOUSE.parent / "ferry.json").read_text(encoding="utf-8")
    engines = [twin("right"), memory_engine("fragile", fragile)]
    assert shrunk(engines, ["search", "pay", "sail"], text).choices == ["search", "pay", "sail"]


class Cart:
    def __init__(self, slips):
        self.slips = slips

    def load(self, program):
        pass

    def reset(self, seed):
        self.x = self.frame = 0

    def observe(self):
        x = self.x + (self.slips and self.x >= 40)
        return {"at": str(self.x // 16), "vars": {"x": x, "frame": self.frame}}

    def choose(self, mask):
        self.frame += 1
        self.x = max(0, self.x + (mask >> 1 & 1) - (mask & 1))


CARTS = [
    memory_game(f"cart{slips}", partial(Cart, slips), buttons=["left", "right", "horn"])
    for slips in (0, 1)
]


@pytest.mark.usefixtures("without_threads")
def test_a_thousand_frames_shrink_to_the_one_button_that_matters():
    dice = random.Random(3)
    route = [str(dice.choice([0, 1, 1, 2, 3, 4, 5, 5, 6, 7])) for _ in range(1000)] + ["6"] * 40
    assert shrunk(CARTS, route).choices == ["2"] * 40


def test_a_spent_budget_leaves_a_run_that_still_fails_and_says_so():
    finding = shrunk(CARTS, ["0"] * 5 + ["6"] * 50, budget=1)
    assert finding.choices == ["0"] * 5 + ["6"] * 40
    assert "--shrink" in finding.detail


class LateJump(Cart):
    """From frame 251, holding the horn for ten frames goes wrong."""

    def reset(self, seed):
        self.x = self.frame = self.held = 0

    def observe(self):
        return {"vars": {"x": self.x + (self.slips and self.frame > 250 and self.held >= 10)}}

    def choose(self, mask):
        super().choose(mask)
        self.held = self.held + 1 if mask & 4 else 0


@pytest.mark.usefixtures("without_threads")
def test_a_failure_that_needs_its_frame_number_keeps_only_the_button_that_matters():
    buttons = ["left", "right", "horn"]
    engines = [memory_game(f"e{n}", partial(LateJump, n), buttons=buttons) for n in (0, 1)]
    dice = random.Random(5)
    route = [str(dice.randrange(8) | 4 * (frame >= 241)) for frame in range(251)]
    finding = shrunk(engines, route, budget=33_000)
    assert finding.choices == ["0"] * 241 + ["4"] * 10


def test_diff_reports_the_shrunk_run_once(tmp_path):
    fault = {"at": "kitchen", "vars": {"aff.tam": 60}}
    story = write_json(tmp_path / "story.json", {**STORY, "fault": fault})
    engines = ["python", fake_engine("planted", "planted")]
    options = {"paths": 30, "explore": 0, "self_checks": 0}
    [finding] = twinstep.diff(story, engines=engines, **options).findings
    assert finding.choices == ["haul", "coil"]
    assert finding.occurrences > 1


if __name__ == "__main__":
    pairs = quality(100, seed=7)
    excess = [len(ours) - len(best) for ours, best in pairs]
    print(f"of {len(pairs)}: {excess.count(0)} shortest, {sum(a == b for a, b in pairs)} simplest")
    print(f"at worst {max(excess)} choices too long")
