"""Adding up the failing runs' suspects, by line."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .pairing import pair_up
from .slicing import FailingStep, Side, both_sides, suspects
from .trace import OBJECT, Event, Trace

MOST_PLACES = 3
LEAST_SHARE = 0.02
"""A line with less than this share of the votes is not worth a look."""
CERTAIN_RUNS, CERTAIN_SHARE, CERTAIN_LEAD = 3, 0.8, 1.5

Line = tuple[str, int]


@dataclass(frozen=True)
class Suspect:
    event: Event
    """Its line's weightiest event, in the first run that suspects the line."""
    run: int
    votes: float
    wins: int
    """In how many runs its line comes first."""


@dataclass(frozen=True)
class Verdict:
    sides: list[list[Suspect]]
    certain: bool


def judge(traces: Sequence[Trace], steps: Sequence[FailingStep]) -> Verdict:
    """Give the likeliest lines of each side. The first step is that of the finding's own run."""
    pairs = pair_up(traces, {step.segment for step in steps})
    sides = both_sides(traces, pairs)
    runs = [suspects(sides, step) for step in steps]
    ranked = [rank([run[n] for run in runs]) for n in (0, 1)]
    steady = all(_is_steady(each, len(steps)) for each in ranked)
    return Verdict(ranked, steady and _are_counterparts(sides, [each[0] for each in ranked]))


def rank(runs: Sequence[dict[Event, float]]) -> list[Suspect]:
    """Each run has one vote, which its lines share by their weights."""
    votes, wins = defaultdict[Line, float](float), defaultdict[Line, int](int)
    shown: dict[Line, tuple[Event, int]] = {}
    for number, weights in enumerate(runs):
        lines: dict[Line, Event] = {}
        for event in sorted(weights, key=lambda each: -weights[each]):
            lines.setdefault((event.site.file, event.site.line), event)
        total = sum(weights[event] for event in lines.values())
        for place, (line, event) in enumerate(lines.items() if total else ()):
            votes[line] += weights[event] / total
            wins[line] += place == 0
            shown.setdefault(line, (_with_its_operator(event, weights), number))
    likeliest = sorted(votes, key=lambda line: -votes[line])[:MOST_PLACES]
    least = LEAST_SHARE * len(runs)
    return [Suspect(*shown[x], votes[x], wins[x]) for x in likeliest if votes[x] >= least]


def _with_its_operator(event: Event, suspected: Iterable[Event]) -> Event:
    """Give the expression around a constant, which says more than the constant alone."""
    site = event.site
    if site.kind != "literal" or site.target:
        return event
    around = (each for each in suspected if each.site.id == site.parent and event in each.operands)
    return next((each for each in around if each.site.line == site.line), event)


def _is_steady(ranked: Sequence[Suspect], runs: int) -> bool:
    if not ranked or ranked[0].wins < max(CERTAIN_RUNS, CERTAIN_SHARE * runs):
        return False
    return len(ranked) == 1 or ranked[0].votes >= CERTAIN_LEAD * ranked[1].votes


def _are_counterparts(sides: Sequence[Side], firsts: Sequence[Suspect]) -> bool:
    """Tell whether both differ in one step of the finding's run, and all their inputs agree."""
    ours, theirs = (each.event for each in firsts)
    if any(each.run for each in firsts) or ours.segment != theirs.segment:
        return False
    for side, event in zip(sides, (ours, theirs), strict=True):
        if any(side.difference(each) or not side.pairs_of(each) for each in event.variables()):
            return False
    if ours.value == theirs.value or OBJECT in (ours.value, theirs.value):
        return False
    # An expression that is wrong every time has no partner. Any other must point at the other side.
    if not (sides[0].pairs_of(ours) or sides[1].pairs_of(theirs)):
        return True
    return _points_at(sides[0], ours, theirs) or _points_at(sides[1], theirs, ours)


def _points_at(side: Side, event: Event, other: Event) -> bool:
    pair = side.difference(event)
    if not pair or pair.is_extra(event):
        return False
    return (pair.other.site.file, pair.other.site.line) == (other.site.file, other.site.line)
