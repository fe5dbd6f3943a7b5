"""Giving one evaluation a value of the other side's, to see whether the failing step then agrees.

This needs no guess at what the mistake is. The wrong expression passes the test in every failing
run. So do those that only carry its value on, but they come later.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .alterations import Alteration, is_of_like_size, like_texts, number_in
from .slicing import FailingStep, Side, Weights
from .trace import FALSE, Event, Site
from .trials import Goal, Trials
from .voting import CERTAIN_RUNS, Suspect, Votes

MOST_RUNS, EVENTS_PER_SITE, EARLIER_EVENTS, SPARE_VALUES = 5, 3, 40, 2
# What a site's votes are multiplied by.
AGREES_WITH_ITS_PARTNER, SOON_PARTS_AGAIN, COMES_LATER = 0.3, 0.4, 0.6


@dataclass
class _Mending:
    """A site at which a substitution has mended a failing step, first at this event."""

    event: Event
    gains: list[int] = field(default_factory=list)


def substitutions(
    side: Side, trials: Trials, runs: Sequence[tuple[Goal, FailingStep, Weights]]
) -> Votes:
    """Try every site in the finding's run, and those that pass in the other failing runs."""
    found: dict[Site, _Mending] = {}
    for number, (goal, step, weights) in enumerate(runs[:MOST_RUNS]):
        evaluations = _evaluations(side, step)
        for site, events in _candidates(side, step, weights).items():
            if number and (site not in found or len(found[site].gains) < number - 1):
                continue
            for event, value in ((e, value) for e in events for value in _values(side, step, e)):
                if trials.is_spent:
                    break
                alteration = Alteration(site, {site.id: value}, "", evaluation=evaluations[event])
                if (gain := trials.outcome(goal, alteration).gain) > 0:
                    found.setdefault(site, _Mending(event)).gains.append(gain)
                    break
    return _votes(side, sorted(found.values(), key=lambda each: each.event.time))


def _votes(side: Side, mendings: Sequence[_Mending]) -> Votes:
    most_runs = max((len(each.gains) for each in mendings), default=0)
    # In a run or two, much else mends the step by chance.
    votes, left = Votes(), min(1, most_runs / CERTAIN_RUNS)
    most_gain = max((sum(each.gains) for each in mendings), default=0)
    for each in mendings:
        event, weight = each.event, (len(each.gains) / most_runs) ** 3
        if side.pairs_of(event) and not side.difference(event):
            weight *= AGREES_WITH_ITS_PARTNER
        if sum(each.gains) < 0.7 * most_gain:
            weight *= SOON_PARTS_AGAIN
        earlier = votes.get(event.site.file_and_line)
        if not earlier or left * weight > earlier.votes:
            votes[event.site.file_and_line] = Suspect(event, 0, left * weight)
        left *= COMES_LATER**weight
    return votes


def _evaluations(side: Side, step: FailingStep) -> dict[Event, int]:
    """Number each site's events from the start of the run."""
    counts, numbers = Counter[Site](), {}
    for events in side.trace.segments[step.first_segment : step.segment + 1]:
        for event in events:
            counts[event.site] += 1
            numbers[event] = counts[event.site]
    return numbers


def _candidates(side: Side, step: FailingStep, weights: Weights) -> dict[Site, list[Event]]:
    """Give the failing step's events, and the earlier ones that slicing suspects most, by site."""

    def promise(event: Event) -> tuple[float, bool, int]:
        return weights.get(event, 0), bool(side.difference(event)), event.time

    earlier = sorted((each for each in weights if 0 < each.segment < step.segment), key=promise)
    events = [*side.trace.segments[step.segment], *earlier[-EARLIER_EVENTS:]]
    by_site = defaultdict[Site, list[Event]](list)
    for event in sorted(events, key=promise, reverse=True):
        if len(by_site[event.site]) < EVENTS_PER_SITE and _is_worth_trying(side, event.site):
            by_site[event.site].append(event)
    return by_site


def _is_worth_trying(side: Side, site: Site) -> bool:
    """An operation stands for the variables and constants within it."""
    if site.kind == "read" and site.parent is not None and not site.test:
        return side.trace.sites[site.parent].kind != "operation"
    return site.kind != "literal" and not site.unused


def _values(side: Side, step: FailingStep, event: Event) -> Iterator[str]:
    """Give the other side's values in this step that best match the event's."""
    if event.site.test or event.text in ("true", "false"):
        yield "true" if event.text in FALSE else "false"
        return
    theirs, spare = side.other_values(event.segment)
    pair = side.difference(event)
    paired = pair.other.values.get(event.segment, ())[:2] if pair else ()
    values = [theirs[each] for each in paired if each in theirs]
    if (number := number_in(event.text)) is None:
        values += like_texts(event.text, spare, step.values)
    else:
        one, other = map(number_in, step.values)
        gap = 1 if one is None or other is None else one - other
        values += [x for x in (str(number + gap), str(number - gap)) if x in theirs.values()]
        distances = {x: abs(n - number) for x in spare if (n := number_in(x)) is not None}
        values += sorted(distances, key=distances.__getitem__)[:SPARE_VALUES]
        values = [each for each in values if is_of_like_size(number_in(each), number)]
    # Only a value with no object in it is logged in full, and so can be a formula.
    yield from (each for each in dict.fromkeys(values) if each != event.text and "{" not in each)
