"""Going back from a failing run's first differences, to the events whose own inputs agree.

A weight flows from each difference to all that it depends on. It dies at an event that agrees with
its partner, and grows at one that does not. So it is greatest where the difference began.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .pairing import EVERY_CALLER, Pair, Pairs, words_in
from .trace import OBJECT, Event, Trace

# What a weight is multiplied by as it passes an event.
AGREES, DIFFERS_NOW, DIFFERS_EARLIER = 0.02, 1.2, 2.0
VALUE_ONLY_HERE, NO_EVIDENCE, VALUE_ON_BOTH_SIDES, BRANCH_ON_BOTH_SIDES = 1.6, 0.8, 0.3, 0.2
NEVER_PAIRED, THROUGH_A_GUARD = 1.05, 0.4
NAMED_ALIKE = 0.6
# The share of an event's weight that counts against its own line.
BLAME = {"operation": 1.0, "call": 1.0, "literal": 1.0, "container": 0.3, "read": 0.3}
PASSES_ON, RUNS_ONLY_HERE, INPUT_DIFFERS, INPUT_UNSEEN = 0.1, 0.3, 0.25, 0.6
# The weights to start from, where the first difference has 1.
SYMPTOM, OTHER_SIDE = 0.3, 0.5
LEAST_WEIGHT, MOST_WEIGHT, MOST_EVENTS = 0.002, 30.0, 2_000

Weights = dict[Event, float]


@dataclass(frozen=True)
class FailingStep:
    segment: int
    first_segment: int
    """The segment at which its run starts."""
    field: str
    values: tuple[str, str]
    """The field's value on each side, as `Event.value` would have it."""


class Side:
    """One engine's trace, and what the other's says about its events."""

    other: "Side"

    def __init__(self, trace: Trace, pairs: Pairs) -> None:
        self.trace, self.pairs = trace, pairs
        self._named: dict[int, dict[str, set[frozenset[str]]]] = {}
        self._values: dict[int, tuple[dict[str, str], list[str]]] = {}
        self._guards: dict[int, set[Event | None]] = {}

    def pairs_of(self, event: Event) -> list[Pair]:
        keys = (event.site.id, event.caller), (event.site.id, EVERY_CALLER)
        return [self.pairs[key] for key in keys if key in self.pairs and event.value != OBJECT]

    def difference(self, event: Event) -> Pair | None:
        """Give the event's best pair, if it has pairs and agrees in none."""
        pairs = self.pairs_of(event)
        if not pairs or any(pair.agrees(event) for pair in pairs):
            return None
        return max(pairs, key=lambda pair: pair.score)

    def other_input_differs(self, event: Event) -> bool:
        """Tell whether the event differs from one whose own inputs differ already."""
        pair = self.difference(event)
        partner = pair and not pair.is_extra(event) and counterpart(event, pair, self.other.trace)
        return any(map(self.other.difference, partner.operands)) if partner else False

    def first_differences(self, segment: int) -> Iterator[tuple[Event, Pair, float]]:
        """Give the differences in order. Each leaves less weight for those that may follow it."""
        left, seen = 1.0, set()
        for event in self.trace.segments[segment]:
            if event.site not in seen and (pair := self.difference(event)):
                seen.add(event.site)
                trust = pair.precision * pair.strength
                yield event, pair, left * trust
                if (left := left * (1 - 0.9 * trust)) < LEAST_WEIGHT:
                    return

    def factor(self, event: Event, step: FailingStep) -> float:
        """Say how much likelier the evidence makes it that the event's value is wrong."""
        if self.difference(event):
            # In the failing step, each difference has been given a weight of its own.
            return DIFFERS_NOW if event.segment == step.segment else DIFFERS_EARLIER
        pairs = self.pairs_of(event)
        # As an engine starts, each expression runs once, so only names make a pair believable.
        if pairs and (event.segment or max(pair.strength for pair in pairs) > NAMED_ALIKE):
            return AGREES + NO_EVIDENCE * (1 - max(pair.strength for pair in pairs)) ** 2
        if event in self._guards_of_shared_code(event.segment):
            return BRANCH_ON_BOTH_SIDES
        if event.value in ("true", "false") or event.value[0] in "[{":
            return NO_EVIDENCE
        names = self._names_of_values(event.segment).get(event.value)
        if names is None and event.segment == 0:  # The other side may have the constant inline.
            names = self._names_of_values(step.segment).get(event.value)
        if names is None:
            return 1.0 if event.source else VALUE_ONLY_HERE
        by_chance = len(event.value) < 3 and _name(event) not in names - {frozenset()}
        if not by_chance:
            return VALUE_ON_BOTH_SIDES
        is_inline = event.site.kind == "literal" and not event.site.target
        return NO_EVIDENCE if is_inline else NEVER_PAIRED

    def other_values(self, segment: int) -> tuple[dict[str, str], list[str]]:
        """Give the other side's texts by value, and those whose values this side lacks."""
        if segment not in self._values:
            theirs = {
                e.value: e.text for e in self.other.trace.segments[segment] if not e.site.test
            }
            ours = {e.value for e in self.trace.segments[segment]}
            self._values[segment] = theirs, [t for v, t in theirs.items() if v not in ours]
        return self._values[segment]

    def _names_of_values(self, segment: int) -> dict[str, set[frozenset[str]]]:
        """Give the names under which the other side has each of its values."""
        if segment not in self._named:
            names = self._named[segment] = defaultdict(set)
            for event in self.other.trace.segments[segment]:
                names[event.value].add(_name(event))
        return self._named[segment]

    def _guards_of_shared_code(self, segment: int) -> set[Event | None]:
        """Give the tests that lead mostly to code which the other side runs too."""
        if segment not in self._guards:
            balance = defaultdict[Event | None, int](int)
            for event in self.trace.segments[segment]:
                for pair in self.pairs_of(event)[:1]:
                    balance[event.guard] += -2 if pair.is_extra(event) else 1
            self._guards[segment] = {guard for guard, count in balance.items() if count > 0}
        return self._guards[segment]


def both_sides(traces: Sequence[Trace], pairs: Sequence[Pairs]) -> list[Side]:
    ours, theirs = map(Side, traces, pairs)
    ours.other, theirs.other = theirs, ours
    return [ours, theirs]


def suspects(sides: Sequence[Side], step: FailingStep) -> list[Weights]:
    """For each side, weigh the events at which this run's difference may have begun."""
    starts = [_starts(side, step, value) for side, value in zip(sides, step.values, strict=True)]
    alone = [_followed_back(side, each, step) for side, each in zip(sides, starts, strict=True)]
    # A write that one side skips is in the other's slice alone, so each side lends its differences.
    for side, weights, borrowed in zip(sides, alone, reversed(starts), strict=True):
        most = max([1.0, *weights.values()])
        for event, weight in weights.items():
            if (pair := side.difference(event)) and (
                partner := counterpart(event, pair, side.other.trace)
            ):
                lent = OTHER_SIDE * weight * pair.strength / most
                lent *= min(1, max(side.other.factor(partner, step), VALUE_ON_BOTH_SIDES))
                borrowed[partner] = max(borrowed.get(partner, 0), lent)
    return [
        {
            event: weight * _blame(side, event)
            for event, weight in _followed_back(side, each, step).items()
        }
        for side, each in zip(sides, starts, strict=True)
    ]


def counterpart(event: Event, pair: Pair, other: Trace) -> Event | None:
    """Give the other side's event in its place, or else the test that kept that from running."""
    index = pair.own.index(event)
    theirs = pair.other.events.get(event.segment, [])
    if index < len(theirs):
        return theirs[index]
    latest, site = {each.site.id: each for each in other.segments[event.segment]}, pair.other.site
    while site.guard is not None and site.guard not in latest:
        site = other.sites[site.guard]
    return None if site.guard is None else latest[site.guard]


def _starts(side: Side, step: FailingStep, value: str) -> Weights:
    """Give the step's first differences, and the last events with the differing field's value."""
    starts = {event: weight for event, _, weight in side.first_differences(step.segment)}
    events, field = side.trace.segments[step.segment], words_in(step.field)
    holding = [each for each in events if each.value == value]
    unexplained = SYMPTOM * max(0.02, 1 - sum(starts.values()))
    for event in (
        [each for each in holding if _name(each) & field][-1:] or holding[-2:] or events[-1:]
    ):
        starts[event] = max(starts.get(event, 0), unexplained)
    return starts


def _followed_back(side: Side, starts: Weights, step: FailingStep) -> Weights:
    arriving, weights = dict.fromkeys(starts, 0.0), Weights()
    wrong = {*starts}  # A value that is wrong where it is read was wrong where it was made.
    doubted: set[Event] = set()  # One of these must differ, although each seems to agree.
    waiting = [(-event.time, event) for event in starts]
    heapq.heapify(waiting)
    while waiting and len(weights) < MOST_EVENTS:
        _, event = heapq.heappop(waiting)
        factor, pair = side.factor(event, step), side.difference(event)
        if pair or (event in wrong and not side.pairs_of(event)):
            factor = max(factor, 1.0)
            wrong.add(event.source or event)
        elif event in doubted:
            factor = max(factor, VALUE_ON_BOTH_SIDES)
        if side.other_input_differs(event) and not any(map(side.difference, event.operands)):
            doubted.update(event.operands)
        weight = min(max(arriving[event] * factor, starts.get(event, 0)), MOST_WEIGHT)
        weights[event] = weight
        is_extra = pair and pair.is_extra(event)
        inputs = [(each, RUNS_ONLY_HERE if is_extra else 1.0) for each in event.inputs]
        if event.guard:
            inputs.append((event.guard, 1.0 if is_extra else THROUGH_A_GUARD))
        for each, share in inputs if weight >= LEAST_WEIGHT else ():
            if each.segment == 0 or each.segment >= step.first_segment:
                if each not in arriving:
                    heapq.heappush(waiting, (-each.time, each))
                arriving[each] = max(arriving.get(each, 0), weight * share)
    return weights


def _blame(side: Side, event: Event) -> float:
    """Give the share of the event's weight that its inputs and its guard do not account for."""
    blame = PASSES_ON if event.source else BLAME[event.site.kind]
    if event.site.kind == "read" and event.value == OBJECT:
        blame = PASSES_ON**2
    if (pair := side.difference(event)) and pair.is_extra(event):
        blame *= RUNS_ONLY_HERE
    if any(map(side.difference, event.operands)) or side.other_input_differs(event):
        blame *= INPUT_DIFFERS
    elif any(each.value == OBJECT for each in (event, *event.operands)):
        blame *= INPUT_UNSEEN
    return blame


def _name(event: Event) -> frozenset[str]:
    site = event.site
    return words_in(site.name or ("" if site.target == "return" else site.target))
