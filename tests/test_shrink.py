"""Shrinking, measured against shortest routes that a search of the story's own JSON finds.

Run as a script, this measures a larger sample, for docs/diff.md.
"""

import json
import operator
import random
import tempfile
from collections import deque

import pytest

import twinstep
from support import LIGHTHOUSE, patched_engine, python_engine, write_json
from twinstep.family import Program
from twinstep.jobs.stage import run_job
from twinstep.runs import EVERY_STEP, SAVE_RESTORE, Run
from twinstep.search import shrink_trials
from twinstep.search.shrink import shrink

STORY = json.loads(LIGHTHOUSE.read_text(encoding="utf-8"))
NODES = {node["id"]: node for node in STORY["dialogue"]}
START = (
    STORY["meta"]["start"],
    {f"aff.{c['id']}": c["affinity"]["init"] for c in STORY["characters"]},
)
COMPARATORS = {">=": operator.ge, "<": operator.lt, "==": operator.eq, "!=": operator.ne}

# The fault travels in the story, as a member that other engines ignore.
PLANTED = """
import json
read, show, fault = adapter._read_program, adapter._step, {}
def read_fault(request):
    fault.update(json.loads(request["program"])["fault"])
    return read(request)
def faulty_step(story, state):
    step = show(story, state)
    values = step["vars"]
    if step["at"] == fault["at"] and all(values.get(k, 0) == v for k, v in fault["vars"].items()):
        values["flag.ghost"] = 1
    return step
adapter._read_program, adapter._step = read_fault, faulty_step
"""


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


def shrunk(engines, cases, mode=EVERY_STEP, **setup):
    """For each program's text and failing route, the last engine's shrunk finding."""
    findings = []

    def work(stage, report):
        for text, route in cases:
            panel = stage.panel(Program("program", text))
            assert panel.load() == []
            flaw = panel.judge([Run(choices=route)], mode).flaws[0][-1]
            findings.append(shrink(panel, flaw).finding)
            assert findings[-1].signature() == flaw.finding.signature()

    report = run_job("diff", {"engines": engines, **setup}, work)
    assert (report.errors, report.findings) == ([], [])
    return findings


def quality(folder, count, seed):
    """Pairs of a shrunk route and the simplest there is."""
    faults = list(planted_faults(count, seed))
    engines = ["typescript", patched_engine(folder, "planted", PLANTED)]
    found = shrunk(engines, [(json.dumps({**STORY, "fault": f}), walk) for f, walk in faults])
    best = {}
    for route, at, values in simplest_routes():
        for number, (fault, _) in enumerate(faults):
            if at == fault["at"] and all(values.get(k, 0) == v for k, v in fault["vars"].items()):
                best.setdefault(number, route)
        if len(best) == count:
            break
    return [(finding.choices, best[number]) for number, finding in enumerate(found)]


def test_planted_faults_shrink_to_their_simplest_routes(tmp_path):
    pairs = quality(tmp_path, 4, seed=1)
    assert [ours for ours, _ in pairs] == [best for _, best in pairs]


# A counter that needs `up` three times. `idle` loops, and `out` leads round to the same place.
MAZE = """
import os, sys
from twinstep_kit import serve_game
FAULT = {fault!r}
class Maze:
    def load(self, program): pass
    def reset(self, seed): self.at, self.count, self.laps = "hall", 0, 0
    def observe(self):
        offered = ["idle", "out", "up", "climb"] if self.at == "hall" else ["back"]
        count = self.count + (FAULT == "count" and self.count >= 3)
        laps = self.laps + (FAULT == "count" and self.laps == 1 and self.count == 0)
        return {{"at": self.at, "vars": {{"count": count, "laps": laps}}, "offered": offered}}
    def choose(self, choice):
        self.at = "yard" if choice == "out" else "hall"
        self.laps += choice == "back"
        self.count += choice in ("up", "climb")
        if FAULT == "crash" and self.count == 3:
            print("crash", file=open({log!r}, "a"), flush=True)
            os._exit(3)
    def save(self): return [self.at, self.count - (FAULT == "save" and self.count > 2), self.laps]
    def restore(self, saved): self.at, self.count, self.laps = saved
serve_game(Maze(), name="maze", family="maze/1")
"""
WANDERING = ["idle", "climb", "out", "back", "idle", "climb", "out", "back", "climb", "idle", "up"]


def maze(folder, fault):
    source = MAZE.format(fault=fault, log=str(folder / "crashes.log"))
    return python_engine(folder, fault, source)


@pytest.mark.parametrize("jobs", [1, 3])
def test_the_failure_stays_the_same_one_however_work_is_split(tmp_path, jobs):
    # `out back` is shorter, but differs in another field.
    engines = [maze(tmp_path, "none"), maze(tmp_path, "count")]
    [finding] = shrunk(engines, [("", WANDERING)], jobs=jobs)
    assert (finding.field, finding.choices, finding.step) == ("vars.count", ["up"] * 3, 3)


def test_a_save_and_restore_flaw_shrinks(tmp_path):
    [finding] = shrunk([maze(tmp_path, "save")], [("", WANDERING)], SAVE_RESTORE)
    assert (finding.rule, finding.choices) == ("play.save-restore", ["up"] * 3)


def test_a_broken_rule_shrinks(tmp_path):
    @twinstep.safety
    def few_laps(step):
        return step.vars["laps"] < 2

    [finding] = shrunk([maze(tmp_path, "none")], [("", WANDERING)], rules=[few_laps])
    assert (finding.rule, finding.choices) == ("few-laps", ["out", "back"] * 2)


def test_a_rule_that_raises_while_shrinking_does_not_lose_the_finding(tmp_path):
    @twinstep.causal
    def fragile(before, choice, after):
        return {"idle": True, "climb": after.vars["count"] < 2}[choice]

    route = ["climb", "idle", "climb", "idle"]
    [finding] = shrunk([maze(tmp_path, "none")], [("", route)], rules=[fragile])
    assert finding.choices == ["climb", "climb"]


def test_a_crash_shrinks_in_few_restarts(tmp_path):
    engines = [maze(tmp_path, "none"), maze(tmp_path, "crash")]
    [finding] = shrunk(engines, [("", WANDERING)])
    assert (finding.kind, finding.choices, finding.step) == ("crash", ["up"] * 3, 3)
    assert finding.detail == "none played this run to its end"
    crashes = (tmp_path / "crashes.log").read_text().count("crash")
    assert crashes <= 2 * shrink_trials.MAX_RESTARTS


def test_a_crash_on_a_choice_that_is_not_offered_is_another_failure(tmp_path):
    patch = """
choose = adapter.choose
def fragile(story, play, choice):
    if choice == "sail":
        raise SystemExit(3)
    choose(story, play, choice)
adapter.choose = fragile
"""
    text = (LIGHTHOUSE.parent / "ferry.json").read_text(encoding="utf-8")
    engines = ["python", patched_engine(tmp_path, "fragile", patch)]
    [finding] = shrunk(engines, [(text, ["search", "pay", "sail"])])
    assert finding.choices == ["search", "pay", "sail"]


CART = """
from twinstep_kit import serve_game
class Cart:
    def load(self, program): pass
    def reset(self, seed): self.x = self.frame = 0
    def observe(self):
        x = self.x + ({slip} and self.x >= 40)
        return {{"at": str(self.x // 16), "vars": {{"x": x, "frame": self.frame}}}}
    def choose(self, mask):
        self.frame += 1
        self.x = max(0, self.x + (mask >> 1 & 1) - (mask & 1))
serve_game(Cart(), name="cart", family="cart/1", buttons=["left", "right", "horn"])
"""


def carts(folder):
    return [python_engine(folder, f"cart{slip}", CART.format(slip=slip)) for slip in (0, 1)]


def test_a_thousand_frames_shrink_to_the_one_button_that_matters(tmp_path):
    dice = random.Random(3)
    route = [str(dice.choice([0, 1, 1, 2, 3, 4, 5, 5, 6, 7])) for _ in range(1000)] + ["6"] * 40
    [finding] = shrunk(carts(tmp_path), [("", route)])
    assert finding.choices == ["2"] * 40


def test_a_spent_budget_leaves_a_run_that_still_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(shrink_trials, "MAX_MOVES", 1)
    [finding] = shrunk(carts(tmp_path), [("", ["0"] * 5 + ["6"] * 50)])
    assert finding.choices == ["0"] * 5 + ["6"] * 40


def test_diff_reports_the_shrunk_run_once(tmp_path):
    fault = {"at": "kitchen", "vars": {"aff.tam": 60}}
    story = write_json(tmp_path / "story.json", {**STORY, "fault": fault})
    engines = ["python", patched_engine(tmp_path, "planted", PLANTED)]
    [finding] = twinstep.diff(story, paths=30, explore=0, engines=engines).findings
    assert finding.choices == ["haul", "coil"]
    assert finding.occurrences > 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pairs = quality(scratch, 100, seed=7)
    excess = [len(ours) - len(best) for ours, best in pairs]
    print(f"of {len(pairs)}: {excess.count(0)} shortest, {sum(a == b for a, b in pairs)} simplest")
    print(f"at worst {max(excess)} choices too long")
