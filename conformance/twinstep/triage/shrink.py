"""Shrinking a failing run: small passes, run until none helps or the budget is spent.

The result always satisfies the reproducer's predicate, is never less simple than the run given,
and depends on that run and the engines' answers alone, never on time or on `--jobs`.

To add a pass, write a generator that takes the ShrinkState and yields lists of edits, and name it
in `_simplify`. Read `state.route` afresh for each list, since a kept edit changes it. A pass only
proposes: edits that are no simpler, or were tried before, are skipped for it. Passes work on choice
ids, as deleting a pick would change what every later pick means.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from ..errors import JobError
from ..model import Failure, Result, Step
from ..progress import progress
from ..state import FieldPath
from .reproduce import Reproducer
from .routes import RouteIndex, state_of, survey
from .shrink_state import SHORT_RUN, Route, ShrinkState

BATCH_MOVES = 4_000
LONG_RUN = 500
COARSE_SPANS = 4
SHORT_SPAN = 4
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


def shrink(reproducer: Reproducer, failure: Failure, budget: int | None = None) -> Failure:
    """A simpler run with the same failure, for about `budget` steps: by default, `--shrink`.

    `failure.run` is given by choice ids alone.
    """
    budget = reproducer.runner.shrink_steps if budget is None else budget
    with progress("shrinking", budget) as advance:
        state = ShrinkState(reproducer, failure, budget, advance)
        # A user's rule may raise in a state that only shrinking visits. The finding still stands.
        with suppress(JobError):
            if state.start():
                _simplify(state)
    # A crash may have come from the runs before it in a request, so it must also show on its own.
    shrunk_crash = failure.unanswered and state.route != tuple(failure.run.choices)
    if shrunk_crash and not reproducer.failure_of(state.failure.run):
        return failure
    if budget and (limit := state.limit_reached()):
        gave_up = f"shrinking stopped {limit}, so a simpler run may show this too"
        return state.failure.reworded(detail=gave_up)
    return state.failure


def _simplify(state: ShrinkState) -> None:
    tried: set[int] = set()
    if state.costly:  # No survey; and once most choices are alike, so are most deletions.
        simpler: Pass = _first_choices if state.inputs.listed else _simpler_choices
        _run_passes(state, [partial(_delete_spans, coarse=True)], tried)
        _run_passes(state, [simpler], tried, once=True)
        _run_passes(state, [_delete_spans], tried)
        return
    if len(state.route) > LONG_RUN and not state.inputs.listed:
        # Each try is costly. If a failure needs its frame number, no deletion will ever work, and
        # once most inputs are idle, most deletions give the same run and are tried only once.
        _run_passes(state, [_truncate, partial(_delete_spans, coarse=True)], tried)
        _run_passes(state, [_simpler_choices], tried)
    _run_passes(state, [_truncate, _cut_loops], tried)
    if len(state.route) > SHORT_RUN:
        _run_passes(state, [_truncate, _delete_spans], tried)
    passes: list[Pass] = [_truncate, _cut_loops, _delete_spans]
    if not state.inputs.listed:
        if len(state.route) <= SHORT_RUN:
            survey(state)
        passes.append(_simpler_choices)
    else:
        index = survey(state)
        passes += [partial(_splice, index), partial(_detours, index), _earlier_choices]
    _run_passes(state, passes, tried)


def _run_passes(
    state: ShrinkState, passes: list[Pass], tried: set[int], once: bool = False
) -> None:
    before = None
    while before is None or (state.route != before and not once):
        before = state.route
        for shrink_pass in passes:
            for edits in shrink_pass(state):
                if state.spent:
                    return
                _attempt(state, edits, tried)


def _attempt(state: ShrinkState, edits: list[Edit], tried: set[int]) -> None:
    """Try edits in order. Once one is kept, only those that lie before it still apply."""
    size = 2
    while edits and not state.spent:
        batch: dict[Route, Edit] = {}
        for edit in edits[:size]:
            route = state.route[: edit.start] + edit.choices + state.route[edit.end :]
            if hash(route) not in tried and state.is_simpler(route):
                batch.setdefault(route, edit)
        routes = list(batch)
        _, kept = state.play(routes)
        if kept is None:
            tried.update(map(hash, routes))
            # Batches grow while nothing works, as all that follows a success is wasted.
            edits, size = edits[size:], min(2 * size, BATCH_MOVES // (len(state.route) + 1) + 1)
        else:
            tried.update(map(hash, routes[:kept]))
            made = batch[routes[kept]]
            limit = min(made.start, len(state.route))
            edits, size = [e for e in edits[edits.index(made) + 1 :] if e.end <= limit], 2


def _truncate(state: ShrinkState) -> Iterator[list[Edit]]:
    """For what shows only in a run's final state, such as a wrong digest."""
    length = len(state.route)
    if length > LONG_RUN and FieldPath.parse(state.failure.finding.field or "").is_variable:
        return  # Every step is compared, so the run ends at its first difference already.
    yield [Edit(length - size, length) for size in _sizes(length)]


def _cut_loops(state: ShrinkState) -> Iterator[list[Edit]]:
    """Leave out what lies between two visits to a state, or to a place."""
    keys: list[Callable[[Step], Hashable]] = [state_of]
    if state.inputs.listed:  # Otherwise nearly every frame is at the place of the one before.
        keys.append(lambda step: step.at)
    for key in keys:
        visits = defaultdict(list)
        for index, step in enumerate(state.steps):
            visits[key(step)].append(index)
        loops = [indices for indices in visits.values() if len(indices) > 1]
        whole = sorted((Edit(indices[0], indices[-1]) for indices in loops), key=Edit.growth)
        turns = [Edit(*pair) for indices in loops for pair in pairwise(indices)]
        yield whole if len(state.route) > SHORT_RUN else whole + sorted(turns, reverse=True)


def _delete_spans(state: ShrinkState, coarse: bool = False) -> Iterator[list[Edit]]:
    for size in _sizes(len(state.route))[: COARSE_SPANS if coarse else None]:
        yield [Edit(start, start + size) for start in _starts(state, size)]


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


def _earlier_choices(state: ShrinkState) -> Iterator[list[Edit]]:
    yield [
        Edit(index, index + 1, (choice,))
        for index in reversed(range(len(state.route)))
        for choice in state.inputs.worth_trying(Result([state.steps[index]]), state.route)
    ]


def _first_choices(state: ShrinkState) -> Iterator[list[Edit]]:
    """Take the first choice on offer, for a span of steps at a time."""
    for size in _sizes(len(state.route)):
        pairs = zip(state.steps, state.route, strict=False)
        choices = tuple(next(iter(step.offered), choice) for step, choice in pairs)
        starts = range(0, len(choices), size)[::-1]
        yield [Edit(at, min(at + size, len(choices)), choices[at : at + size]) for at in starts]


def _simpler_choices(state: ShrinkState) -> Iterator[list[Edit]]:
    """Make a span of choices simpler in one way, such as by letting go of a button."""
    for size in _sizes(len(state.route)):
        for simplify in state.inputs.simplifiers(state.route):
            choices = tuple(map(simplify, state.route))
            starts = _starts(state, size)
            yield [Edit(start, start + size, choices[start : start + size]) for start in starts]


def _sizes(length: int) -> list[int]:
    """Sizes of spans, the largest first: the whole, powers of two, and every small one."""
    sizes = {length, *(2**power for power in range(length.bit_length())), *range(1, SHORT_SPAN)}
    return sorted((size for size in sizes if 0 < size <= length), reverse=True)


def _starts(state: ShrinkState, size: int) -> list[int]:
    """From the end backwards, so that a kept edit does not move those still to be tried."""
    length = len(state.route)
    stride = 1 if length <= (2 * SHORT_SPAN if state.costly else SHORT_RUN) else size
    return [*range(length - size, 0, -stride), 0] if size <= length else []
