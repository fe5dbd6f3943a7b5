"""Shrinking a failing run: small passes, run until none helps or the budget is spent.

Passes work on choice ids, as deleting a pick would change what every later pick means. Each
yields lists of edits, and reads the run afresh for each list.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from ..errors import JobError
from ..panel.panel import Flaw, Panel
from ..runs import Step
from .routes import Atlas, state_of, survey
from .shrink_trials import Route, Trials

BATCH_MOVES = 4_000
SHORT_RUN = 64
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


Pass = Callable[[Trials], Iterator[list[Edit]]]


def shrink(panel: Panel, flaw: Flaw) -> Flaw:
    """A simpler run with the same failure. `flaw.run` is given by choice ids alone."""
    trials = Trials(panel.only([panel.names[0], flaw.finding.engine]), flaw)
    # A user's rule may raise in a state that only shrinking visits. The finding still stands.
    with suppress(JobError):
        if trials.start():
            _simplify(trials)
    if flaw.unanswered and trials.route != tuple(flaw.run.choices):
        return _crash_on_its_own(panel, trials.flaw) or flaw
    return flaw if flaw.unanswered else trials.flaw


def _simplify(trials: Trials) -> None:
    tried: set[Route] = set()
    _run_passes(trials, [_truncate, _cut_loops], tried)
    if len(trials.route) > SHORT_RUN:
        _run_passes(trials, [_truncate, _delete_spans], tried)
    passes: list[Pass] = [_truncate, _cut_loops, _delete_spans]
    if trials.panel.masks:
        if len(trials.route) <= SHORT_RUN:
            survey(trials)
        passes.append(_release_buttons)
    else:
        atlas = survey(trials)
        passes += [partial(_splice, atlas), partial(_detours, atlas), _earlier_choices]
    _run_passes(trials, passes, tried)


def _run_passes(trials: Trials, passes: list[Pass], tried: set[Route]) -> None:
    before = None
    while trials.route != before:
        before = trials.route
        for shrink_pass in passes:
            for edits in shrink_pass(trials):
                if trials.spent:
                    return
                _attempt(trials, edits, tried)


def _attempt(trials: Trials, edits: list[Edit], tried: set[Route]) -> None:
    """Try edits in order. Once one is kept, only those that lie before it still apply."""
    size = 2
    while edits and not trials.spent:
        batch: dict[Route, Edit] = {}
        for edit in edits[:size]:
            route = trials.route[: edit.start] + edit.choices + trials.route[edit.end :]
            if route not in tried and trials.is_simpler(route):
                batch.setdefault(route, edit)
        routes = list(batch)
        _, kept = trials.play(routes)
        if kept is None:
            tried.update(routes)
            # Batches grow while nothing works, as all that follows a success is wasted.
            edits, size = edits[size:], min(2 * size, BATCH_MOVES // (len(trials.route) + 1) + 1)
        else:
            tried.update(routes[:kept])
            made = batch[routes[kept]]
            limit = min(made.start, len(trials.route))
            edits, size = [e for e in edits[edits.index(made) + 1 :] if e.end <= limit], 2


def _truncate(trials: Trials) -> Iterator[list[Edit]]:
    """For what shows only in a run's final state, such as a wrong digest."""
    length = len(trials.route)
    yield [Edit(length - size, length) for size in _sizes(length)]


def _cut_loops(trials: Trials) -> Iterator[list[Edit]]:
    """Leave out what lies between two visits to a state, or to a place."""
    keys: list[Callable[[Step], Hashable]] = [state_of]
    if not trials.panel.masks:  # There, nearly every frame is at the place of the one before.
        keys.append(lambda step: step.at)
    for key in keys:
        visits = defaultdict(list)
        for index, step in enumerate(trials.steps):
            visits[key(step)].append(index)
        loops = [indices for indices in visits.values() if len(indices) > 1]
        whole = sorted((Edit(indices[0], indices[-1]) for indices in loops), key=Edit.growth)
        turns = [Edit(*pair) for indices in loops for pair in pairwise(indices)]
        yield whole if len(trials.route) > SHORT_RUN else whole + sorted(turns, reverse=True)


def _delete_spans(trials: Trials) -> Iterator[list[Edit]]:
    for size in _sizes(len(trials.route)):
        yield [Edit(start, start + size) for start in _starts(len(trials.route), size)]


def _splice(atlas: Atlas, trials: Trials) -> Iterator[list[Edit]]:
    """Reach a place of the run by another route, trying first those that arrive most alike."""
    edits = []
    for index, step in enumerate(trials.steps):
        known = [
            (len(there.vars.items() ^ step.vars.items()), route)
            for route, there in atlas.routes[step.at]
            if len(route) <= index and trials.is_simpler(route + trials.route[index:])
        ]
        alike = sorted(known, key=lambda pair: pair[0])[:SPLICES_PER_STEP]
        edits += [Edit(0, index, route) for _, route in known[:1] + alike]
    yield sorted(edits, key=Edit.growth)


def _detours(atlas: Atlas, trials: Trials) -> Iterator[list[Edit]]:
    """Go from one place of the run to a later one by another way that is no longer."""
    places = [step.at for step in trials.steps]
    for place, choice, to in zip(places, trials.route, places[1:], strict=False):
        atlas.moves[place][choice, to] = None
    edits = [
        Edit(start, end, way)
        for start in reversed(range(len(trials.route)))
        for way, to in atlas.ways_from(places[start], LONGEST_DETOUR)
        for end in range(start + len(way), min(len(places), start + 2 * LONGEST_DETOUR))
        if places[end] == to and way[0] != trials.route[start] and way[-1] != trials.route[end - 1]
    ]
    yield sorted(edits, key=lambda edit: (edit.growth(), len(edit.choices)))


def _earlier_choices(trials: Trials) -> Iterator[list[Edit]]:
    yield [
        Edit(index, index + 1, (choice,))
        for index in reversed(range(len(trials.route)))
        for choice in trials.steps[index].offered
    ]


def _release_buttons(trials: Trials) -> Iterator[list[Edit]]:
    """Earlier choices for masks: let go of every button, or of one, for a span of frames."""
    buttons = [1 << bit for bit in range(trials.panel.masks.bit_length() - 1)]
    for size in _sizes(len(trials.route)):
        for released in (sum(buttons), *buttons):
            masks = tuple(str(int(choice) & ~released) for choice in trials.route)
            starts = _starts(len(masks), size)
            yield [Edit(start, start + size, masks[start : start + size]) for start in starts]


def _sizes(length: int) -> list[int]:
    """Sizes of spans, the largest first: the whole, powers of two, and every small one."""
    sizes = {length, *(2**power for power in range(length.bit_length())), *range(1, SHORT_SPAN)}
    return sorted((size for size in sizes if 0 < size <= length), reverse=True)


def _starts(length: int, size: int) -> list[int]:
    """From the end backwards, so that a kept edit does not move those still to be tried."""
    stride = 1 if length <= SHORT_RUN else size
    return [*range(length - size, 0, -stride), 0] if size <= length else []


def _crash_on_its_own(panel: Panel, crash: Flaw) -> Flaw | None:
    """Confirm a crash outside any batch, and see how the other engines do on its run."""
    for found in panel.judge([crash.run], crash.mode).flaws.get(0, ()):
        if found.finding.signature() == crash.finding.signature():
            others = ", ".join(found.results)
            detail = f"{others} played this run to its end" if others else None
            if not others and len(panel.names) > 1:
                detail = "every engine fails on this run, so none of it could be compared"
            return replace(found, finding=found.finding.but(step=crash.finding.step, detail=detail))
    return None
