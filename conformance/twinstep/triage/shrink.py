"""Shrinking a scenario: small passes, run until none helps or the budget is spent.

The result always shows the reproducer's failure, is never less simple than the scenario given, and
depends on that scenario and the engines' answers alone, never on time or on `--jobs`.

A condition narrows itself. Each stretch of choices, in the run or in its condition, then goes
through the passes while the others stay as they are. The budget may be a few dozen plays, so the
passes that can cut most come first.

To add a pass, write a generator that takes the ShrinkState and yields lists of edits, and name it
in `_shrink_stretch`. Read `state.route` afresh for each list, since a kept edit changes it. A pass
only proposes: edits that are no simpler, or were tried before, are skipped for it. Passes work on
choice ids, as deleting a pick would change what every later pick means.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise, product
from typing import NamedTuple

from ..engines.interruptions import wrong_inputs
from ..errors import JobError
from ..model import Failure, Finding, Result, Run, Step
from ..model.conditions import TwoStates
from ..model.trace import END_FIELDS
from ..progress import progress
from ..self_checks.support import what_to_add
from ..spans import span_sizes, span_starts, without_spans
from ..text import counted, shared_length
from .limits import BRANCH_STEPS, SHORT_RUN, Budget
from .reproducer import Reproducer
from .routes import RouteIndex, state_of, survey
from .scenario import Scenario
from .shrink_state import Route, ShrinkState

# Engines play ahead, and all that follows a success is wasted. So a request holds only a small
# share of the budget.
BATCHES_PER_BUDGET = 100
LAST_FEW = (0, 1, 4, 16, 64)
COARSE_SIZES = 3
SPLICES_PER_STEP = 8
LONGEST_DETOUR = 6


class Edit(NamedTuple):
    """Put `choices` in the place of `route[start:end]`."""

    start: int
    end: int
    choices: Route = ()

    def growth(self) -> int:
        return len(self.choices) - (self.end - self.start)


Pass = Callable[[ShrinkState], Iterator[list[Edit]]]


def shrink(reproducer: Reproducer) -> bool:
    """Simplify the reproducer's scenario. Tells whether the budget sufficed for the main passes."""
    budget, finished = reproducer.budget, True

    def status() -> str:
        return f"the shortest run so far has {counted(reproducer.scenario.run.length(), 'step')}"

    # A user's rule may raise in a state that only shrinking visits. The finding still stands.
    with progress("shrinking", budget.left, status) as advance, suppress(JobError):
        shown = budget.used

        def on_try() -> None:
            nonlocal shown
            advance(budget.used - shown)
            shown = budget.used

        reproducer.on_try, before = on_try, None
        while reproducer.scenario is not before and finished:
            before = reproducer.scenario
            reproducer.simplify(partial(_narrower, reproducer), lambda scenario: scenario)
            for number in range(len(reproducer.scenario.stretches())):
                if finished and (state := ShrinkState(reproducer, number)).start():
                    finished = _shrink_stretch(state)
            if not before.condition:
                break
    reproducer.on_try = lambda: None
    return finished


def shrunk(
    scenario: Scenario,
    failure: Failure,
    budget: Budget,
    is_same: Callable[[Finding], bool] | None = None,
) -> Failure:
    """Shrink a failure by itself, for work that needs no other stage of an investigation."""
    reproducer = Reproducer(scenario, failure, budget, is_same)
    shrink(reproducer)
    return reproducer.failure


def _narrower(reproducer: Reproducer) -> Iterator[Scenario]:
    scenario = reproducer.scenario
    runner, run = scenario.runner, scenario.run
    draw = partial(wrong_inputs, runner.inputs, run)
    for condition in scenario.condition.narrower(run, draw) if scenario.condition else ():
        if not what_to_add(runner.pool.engines[0], condition):
            yield scenario.at(condition, run)
    if isinstance(scenario.condition, TwoStates) and not scenario.condition.edit:
        yield from _cut_in_both_runs(scenario, scenario.condition)


def _cut_in_both_runs(scenario: Scenario, condition: TwoStates) -> Iterator[Scenario]:
    """Cut both runs at once, since a game that counts its steps needs them equally long."""
    runs = scenario.run, condition.other

    def keeping(*places: Sequence[int]) -> Scenario:
        ours, theirs = (
            Run([run.choices[n] for n in kept if n < run.length()], seed=run.seed)
            for run, kept in zip(runs, places, strict=True)
        )
        return scenario.at(condition.but(other=theirs), ours)

    every = range(max(run.length() for run in runs))
    yield from (keeping(kept, kept) for kept in without_spans(every))
    start = shared_length(runs[0].choices, runs[1].choices)
    for cuts in product(*(range(run.length())[start:][:BRANCH_STEPS] for run in runs)):
        yield keeping(*([n for n in every if n != cut] for cut in cuts))


def _shrink_stretch(state: ShrinkState) -> bool:
    reproducer = state.reproducer
    _run_passes(state, [_truncate, _cut_loops, _keep_the_last_few])
    if len(state.route) > SHORT_RUN:
        _run_passes(state, [partial(_delete_spans, coarse=True), _idle_spans])
    passes: list[Pass] = [_truncate, _cut_loops, _delete_spans, _idle_spans, _simpler_choices]
    if not _run_passes(state, passes):
        return not state.route or reproducer.crashes.spent
    # What is left of the budget goes to passes that seek another route altogether.
    scenario = reproducer.scenario
    passes.append(partial(_delete_spans, stride=1))
    if len(scenario.stretches()) == 1 and not reproducer.fresh_tries and not _restarts(scenario):
        index = survey(state)
        if state.inputs.listed:
            passes += [partial(_splice, index), partial(_detours, index)]
    _run_passes(state, [*passes, _earlier_choices])
    return True


def _restarts(scenario: Scenario) -> bool:
    return bool(scenario.condition and "restart" in scenario.condition.needs)


def _run_passes(state: ShrinkState, passes: list[Pass]) -> bool:
    """Repeat the passes until none helps. Tells whether the budget was enough for that."""
    before = None
    while state.route != before:
        before = state.route
        for shrink_pass in passes:
            for edits in shrink_pass(state):
                if not _attempt(state, edits):
                    return False
    return True


def _attempt(state: ShrinkState, edits: list[Edit]) -> bool:
    """Try edits in order. Once one is kept, only those that lie before it still apply."""
    reproducer, size = state.reproducer, 1
    while edits:
        batch: dict[Route, Edit] = {}
        for edit in edits[:size]:
            route = state.route[: edit.start] + edit.choices + state.route[edit.end :]
            if state.is_simpler(route) and reproducer.is_new(state.scenario_with(route)):
                batch.setdefault(route, edit)
        if batch and reproducer.spent:
            return False
        routes = list(batch)
        _, kept = state.play(routes)
        if kept is None:
            most = reproducer.budget.steps // BATCHES_PER_BUDGET // (len(state.route) + 1) + 1
            edits, size = edits[size:], min(2 * size, most)
        else:
            made = batch[routes[kept]]
            limit = min(made.start, len(state.route))
            edits, size = [e for e in edits[edits.index(made) + 1 :] if e.end <= limit], 1
    return True


def _truncate(state: ShrinkState) -> Iterator[list[Edit]]:
    """Stop earlier, for what shows only in a run's final state, such as a wrong digest."""
    failure, length = state.reproducer.failure, len(state.route)
    # Where every step is compared, the run ends at its first difference already.
    at_its_end = failure.finding.field in (None, *END_FIELDS) or not failure.mode.every_step
    if at_its_end or failure.condition:
        yield [Edit(length - size, length) for size in span_sizes(length)]


def _keep_the_last_few(state: ShrinkState) -> Iterator[list[Edit]]:
    """Make the large cuts: leave out all steps but the last few, or else make them all idle."""
    ends = [len(state.route) - few for few in LAST_FEW if 2 * few <= len(state.route)]
    yield [Edit(0, end) for end in ends]
    ends, idle = [len(state.route) - few for few in LAST_FEW], _idle(state)
    yield [Edit(0, end, idle[:end]) for end in ends if 2 * end >= len(state.route)]


def _idle(state: ShrinkState) -> Route:
    """Give the simplest choice for each step: the first on offer, or no button at all."""
    if state.inputs.listed:
        pairs = zip(state.steps, state.route, strict=False)
        return tuple(next(iter(step.offered), choice) for step, choice in pairs)
    simplifiers = state.inputs.simplifiers(state.route)
    return tuple(map(simplifiers[0], state.route)) if simplifiers else state.route


def _cut_loops(state: ShrinkState) -> Iterator[list[Edit]]:
    """Leave out what lies between two visits to a state, or to a place."""
    keys: list[Callable[[Step], Hashable]] = [state_of]
    if state.inputs.listed:  # Otherwise nearly every frame is at the place of the one before.
        keys.append(lambda step: step.at or object())
    for key in keys:
        visits = defaultdict(list)
        for index, step in enumerate(state.steps):
            visits[key(step)].append(index)
        loops = [indices for indices in visits.values() if len(indices) > 1]
        whole = sorted((Edit(indices[0], indices[-1]) for indices in loops), key=Edit.growth)
        if len(state.route) > SHORT_RUN:
            yield whole[:COARSE_SIZES]
        else:
            turns = [Edit(*pair) for indices in loops for pair in pairwise(indices)]
            yield whole + sorted(turns, reverse=True)


def _delete_spans(
    state: ShrinkState, coarse: bool = False, stride: int | None = None
) -> Iterator[list[Edit]]:
    if stride and len(state.route) > SHORT_RUN:
        return
    for size in span_sizes(len(state.route))[: COARSE_SIZES if coarse else None]:
        yield [Edit(at, at + size) for at in span_starts(len(state.route), size, stride)]


def _idle_spans(state: ShrinkState) -> Iterator[list[Edit]]:
    for size in span_sizes(len(state.route)):
        yield _from_spans_of(_idle(state), size)


def _simpler_choices(state: ShrinkState) -> Iterator[list[Edit]]:
    """Make a span of choices simpler in one way, such as by letting go of a button."""
    for size in span_sizes(len(state.route)):
        for simplify in state.inputs.simplifiers(state.route):
            yield _from_spans_of(tuple(map(simplify, state.route)), size)


def _from_spans_of(other: Route, size: int) -> list[Edit]:
    return [Edit(at, at + size, other[at : at + size]) for at in span_starts(len(other), size)]


def _earlier_choices(state: ShrinkState) -> Iterator[list[Edit]]:
    if state.inputs.listed:
        yield [
            Edit(index, index + 1, (choice,))
            for index in reversed(range(len(state.route)))
            for choice in state.inputs.worth_trying(Result([state.steps[index]]), state.route)
        ]


def _splice(route_index: RouteIndex, state: ShrinkState) -> Iterator[list[Edit]]:
    """Reach a place of the run by another route, trying first those that arrive most alike."""
    edits = []
    for index, step in enumerate(state.steps):
        values = step.state.flat().items() if route_index.routes[step.at] else set()
        known = [
            (len(there.vars.items() ^ values), route)
            for route, there in route_index.routes[step.at]
            if len(route) <= index and state.is_simpler(route + state.route[index:])
        ]
        alike = sorted(known, key=lambda pair: pair[0])[:SPLICES_PER_STEP]
        edits += [Edit(0, index, route) for _, route in known[:1] + alike]
    yield sorted(edits, key=Edit.growth)


def _detours(route_index: RouteIndex, state: ShrinkState) -> Iterator[list[Edit]]:
    """Go from one place of the run to a later one by another way that is no longer."""
    places = [step.at for step in state.steps]
    for place, choice, to in zip(places, state.route, places[1:], strict=False):
        route_index.moves[place][choice, to] = None
    edits = [
        Edit(start, end, way)
        for start in reversed(range(len(state.route)))
        for way, to in route_index.ways_from(places[start], LONGEST_DETOUR)
        for end in range(start + len(way), min(len(places), start + 2 * LONGEST_DETOUR))
        if places[end] == to and way[0] != state.route[start] and way[-1] != state.route[end - 1]
    ]
    yield sorted(edits, key=lambda edit: (edit.growth(), len(edit.choices)))
