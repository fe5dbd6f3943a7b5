"""Adding up the evidence for each line, and deciding whether the answer is certain."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from .pairing import EVERY_CALLER
from .slicing import Side, Weights
from .trace import OBJECT, Event, Line

MOST_PLACES = 3
LEAST_SHARE = 0.05
"""A line with less than this share of the first line's votes is not worth a look."""
# How much each kind of evidence counts.
REPAIRED, BESIDE_A_REPAIR, SUBSTITUTED, SLICED, PARTLY_REPAIRED = 4.0, 1.5, 1.0, 0.7, 0.5
CONSTANT = 0.3
"""Slicing's word on a constant counts for less, since a wrong one mostly has a repair."""
CERTAIN_RUNS, CERTAIN_LEAD = 3, 2.0
CERTAIN_REPAIR = 0.75
"""The votes of a repair with which half the runs agree to their end."""


@dataclass(frozen=True)
class Suspect:
    event: Event
    """The event that best shows what its line computes."""
    run: int
    """The failing run that has the event. The finding's own is 0."""
    votes: float
    repair: str | None = None


Votes = dict[Line, Suspect]


@dataclass(frozen=True)
class Evidence:
    """What each method says of one side's lines."""

    side: Side
    sliced: Votes
    repaired: Votes = field(default_factory=Votes)
    partly_repaired: Votes = field(default_factory=Votes)
    substituted: Votes = field(default_factory=Votes)


@dataclass(frozen=True)
class Verdict:
    sides: list[list[Suspect]]
    certain: bool


def sliced_lines(runs: Sequence[Weights]) -> Votes:
    """Each run has an equal vote, which its lines share by their weights."""
    votes = Votes()
    for number, weights in enumerate(runs):
        lines: dict[Line, Event] = {}
        for event in sorted(weights, key=lambda each: -weights[each]):
            lines.setdefault(event.site.file_and_line, event)
        total = len(runs) * sum(weights[event] for event in lines.values())
        for line, event in lines.items() if total else ():
            shown = _with_its_operator(event, weights)
            share = CONSTANT if shown.site.kind == "literal" else 1
            _add(votes, line, Suspect(shown, number, share * weights[event] / total))
    return votes


def judge(evidence: Sequence[Evidence], last_segment: int, failing_runs: int) -> Verdict:
    """Give the likeliest lines of each side. The finding's run ends at `last_segment`."""
    ours, theirs = evidence
    beside = [
        _counterparts(own.side, other.repaired, last_segment)
        for own, other in ((ours, theirs), (theirs, ours))
    ]
    ranked = [*map(_ranked, evidence, beside)]
    certain = (
        failing_runs >= CERTAIN_RUNS
        and any(x.votes >= CERTAIN_REPAIR for each in evidence for x in each.repaired.values())
        and all(map(_is_clear, evidence, beside, ranked))
        and ranked[0][0].event.text != ranked[1][0].event.text
    )
    return Verdict([side[:MOST_PLACES] for side in ranked], certain)


def _ranked(own: Evidence, beside: Votes) -> list[Suspect]:
    votes = Votes()
    for weight, each in (
        (REPAIRED, own.repaired),
        (SUBSTITUTED, own.substituted),
        (SLICED, own.sliced),
        (BESIDE_A_REPAIR, beside),
        (PARTLY_REPAIRED, own.partly_repaired),
    ):
        for line, suspect in each.items():
            _add(votes, line, replace(suspect, votes=weight * suspect.votes))
    ranked = sorted(votes.values(), key=lambda each: -each.votes)
    return [each for each in ranked if each.votes > LEAST_SHARE * ranked[0].votes]


def _add(votes: Votes, line: Line, suspect: Suspect) -> None:
    """A line keeps its first event, unless only a later one is from the finding's own run."""
    if earlier := votes.get(line):
        shown = suspect if earlier.run and not suspect.run else earlier
        suspect = replace(shown, votes=earlier.votes + suspect.votes)
    votes[line] = suspect


def _counterparts(side: Side, theirs: Votes, last_segment: int) -> Votes:
    """Share one vote among the lines whose expressions pair with those of `theirs`."""
    strengths = defaultdict[Line, float](float)
    for is_own, pairs in ((True, side.pairs), (False, side.other.pairs)):
        for (_, caller), pair in pairs.items():
            own, other = (pair.own, pair.other) if is_own else (pair.other, pair.own)
            if caller == EVERY_CALLER and other.site.file_and_line in theirs:
                strengths[own.site.file_and_line] += pair.strength
    segments = side.trace.segments[: last_segment + 1]
    latest = {event.site.file_and_line: event for events in segments for event in events}
    total = sum(strengths.values())
    return {x: Suspect(latest[x], 0, strengths[x] / total) for x in strengths if x in latest}


def _with_its_operator(event: Event, suspected: Iterable[Event]) -> Event:
    """Give the expression around a constant, which says more than the constant alone."""
    site = event.site
    if site.kind != "literal" or site.target:
        return event
    around = (each for each in suspected if each.site.id == site.parent and event in each.operands)
    return next((each for each in around if each.site.line == site.line), event)


def _is_clear(own: Evidence, beside: Votes, ranked: Sequence[Suspect]) -> bool:
    """Tell whether a side's first line is far ahead, and has a repair.

    It may instead be the counterpart of the other side's repair, if another method agrees.
    """
    if not ranked or ranked[0].run or ranked[0].event.value == OBJECT:
        return False
    first, *others = ranked
    if others and first.votes < CERTAIN_LEAD * others[0].votes:
        return False
    line = first.event.site.file_and_line
    first_sliced = max(own.sliced, key=lambda each: own.sliced[each].votes, default=None)
    return line in own.repaired or (line in beside and line in (*own.substituted, first_sliced))
