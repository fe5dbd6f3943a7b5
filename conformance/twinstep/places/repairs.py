"""Seeking an alteration of one expression that makes the engines agree on every run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from .alterations import Alteration, Expressions, constants_of
from .slicing import FailingStep, Side
from .trace import Event, Line, Trace
from .trials import Goal, Trials
from .voting import Suspect, Votes

MOST_MISSES = 3
"""An alteration is given up once it has failed to mend, or has spoiled, this many runs."""


@dataclass(frozen=True)
class Repair:
    """An alteration that makes the engines agree on the finding's run."""

    alteration: Alteration
    share: float
    """The share of the runs on which the engines then agree to the end."""
    misses: int
    """The runs that it spoils or does not mend. A second bug may still part a mended run later."""

    @property
    def merit(self) -> tuple[bool, float, bool]:
        return not self.misses, self.share, self.alteration.is_exchange


def repairs(
    side: Side, trials: Trials, goals: Sequence[Goal], step: FailingStep, sliced: Votes
) -> tuple[Votes, Votes]:
    """Give the lines of the best repairs with no misses, and then those of the other repairs.

    The first goal and `step` are the finding's own. The lines of `sliced` are tried first.
    """
    events = [event for each in side.trace.segments[: step.segment + 1] for event in each]
    expressions = Expressions(side.trace, events)
    spare = [*(constants_of(side.other.trace) - constants_of(side.trace))]

    def promise(each: Alteration) -> tuple[bool, float, int]:
        suspect = sliced.get(each.site.file_and_line)
        votes = suspect.votes if suspect else 0
        return each.is_exchange, votes, expressions.latest[each.site.id].time

    best: dict[Line, Repair] = {}
    alterations = _of_one_side(expressions.alterations(spare, step.values), side.other.trace)
    for repair in _tried(trials, goals, sorted(alterations, key=promise, reverse=True)):
        line = repair.alteration.site.file_and_line
        if line not in best or repair.merit > best[line].merit:
            best[line] = repair
    sound, partial = Votes(), Votes()
    most = max((each.merit for each in best.values()), default=None)
    for line, repair in best.items():
        if not repair.misses and repair.merit == most:
            event = _first_changed(trials, goals[0], repair.alteration, events)
            sound[line] = Suspect(event, 0, (1 + repair.share) / 2, repair.alteration.words)
        else:
            partial[line] = Suspect(expressions.latest[repair.alteration.site.id], 0, repair.share)
    return sound, partial


def _of_one_side(alterations: Iterable[Alteration], other: Trace) -> list[Alteration]:
    """Leave out changes to code that the other engine runs too, from the very same file.

    An edit there would change both engines, whereas a trial alters one. Fixing a test is kept,
    since that finds the flag by which two builds take different branches.
    """
    sites = {event.site for segment in other.segments for event in segment}
    shared = {(site.file_and_line, site.text) for site in sites}
    return [
        each
        for each in alterations
        if each.fixes_a_test or (each.site.file_and_line, each.site.text) not in shared
    ]


def _tried(
    trials: Trials, goals: Sequence[Goal], alterations: Sequence[Alteration]
) -> Iterator[Repair]:
    """Exchanges come first. Once one of them mends every run, no other kind is tried."""
    is_settled = False
    for alteration in alterations:
        if trials.is_spent or (is_settled and not alteration.is_exchange):
            return
        if trials.outcome(goals[0], alteration).agrees:
            repair = _on_the_other_runs(trials, goals, alteration)
            if trials.is_unspoiled(goals[0]):
                is_settled |= repair.share == 1 and alteration.is_exchange
                yield repair


def _on_the_other_runs(trials: Trials, goals: Sequence[Goal], alteration: Alteration) -> Repair:
    agreeing, misses = 1, 0
    for goal in goals[1:]:
        if trials.is_spent:
            return Repair(alteration, agreeing / len(goals), MOST_MISSES)
        outcome = trials.outcome(goal, alteration)
        agreeing += outcome.agrees
        misses += (outcome.gain <= 0 or outcome.recurs) if goal.is_failing else outcome.gain < 0
        if misses == MOST_MISSES:
            break
    return Repair(alteration, agreeing / len(goals), misses)


def _first_changed(
    trials: Trials, goal: Goal, alteration: Alteration, events: Sequence[Event]
) -> Event:
    """For a constant, this is the operation around it, which says more than the constant alone."""
    site = alteration.site
    own = [event for event in events if event.site is site]
    around = [
        e for e in events if e.site.id == site.parent and e.site.file_and_line == site.file_and_line
    ]
    if site.kind == "literal" and around and around[0].site.kind in ("operation", "call"):
        own = around
    if not own[0].segment:
        return own[0]
    return trials.first_changed(goal, alteration, own) or own[-1]
