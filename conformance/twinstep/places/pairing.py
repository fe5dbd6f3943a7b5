"""Pairing the two sides' expressions by the values that they give, step after step."""

import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from .trace import OBJECT, Event, Site, Trace

# Scores are in nats of surprise: how unlikely the agreement would be by chance.
LEAST_SCORE = 3.0
SAME_NAMES, RUNNING_TOGETHER = 8.0, 0.2
PASSING_MISMATCH, FAILING_MISMATCH = 3.0, 0.7
CANDIDATES, LARGEST_CROWD = 16, 60
UNLIKE_KINDS = ({"literal", "operation"}, {"literal", "call"})
NEGATED = {"true": "false", "false": "true"}
LANGUAGE_WORDS = frozenset(["self", "this", "math", "not", "and", "or", "in", "is", "if", "else"])

Values = tuple[str, ...]
Key = tuple[int, int | None]
"""A site with one of its callers, or with EVERY_CALLER."""
EVERY_CALLER = -1


@dataclass(eq=False)
class Series:
    """The events of one expression, by segment."""

    site: Site
    events: defaultdict[int, list[Event]] = field(default_factory=lambda: defaultdict(list))
    values: dict[int, Values] = field(default_factory=dict)
    _distinct: dict[int, set[str]] = field(default_factory=dict)

    def index(self, event: Event) -> int:
        """Count the events before this one in its segment."""
        return bisect_left(self.events[event.segment], event.time, key=lambda each: each.time)

    def gives(self, segment: int, value: str) -> bool:
        if segment not in self._distinct:
            self._distinct[segment] = {*self.values.get(segment, ())}
        return value in self._distinct[segment]


@dataclass(frozen=True)
class Pair:
    own: Series
    other: Series
    negated: bool
    score: float
    in_order: bool
    """Whether the two give their values equally often and in one order, and not only as a set."""
    precision: float
    """The share of its disagreements that fall in failing steps."""

    @property
    def strength(self) -> float:
        """How far the pair can be trusted, from 0 to 1."""
        return self.score / (self.score + 4)

    def is_extra(self, event: Event) -> bool:
        """Tell whether the other side does not run its expression here, or less often."""
        count = len(self.other.values.get(event.segment, ()))
        return not count or (self.in_order and self.own.index(event) >= count)

    def agrees(self, event: Event) -> bool:
        value = NEGATED.get(event.value, event.value) if self.negated else event.value
        if not self.in_order:
            return self.other.gives(event.segment, value)
        index = self.own.index(event)
        return self.other.values.get(event.segment, ())[index : index + 1] == (value,)


Pairs = dict[Key, Pair]


def pair_up(traces: Sequence[Trace], failing: Collection[int]) -> list[Pairs]:
    """For each side, give the best partner of every expression that has one."""
    sides = [_series_of(trace) for trace in traces]
    count = len(traces[0].segments)
    ours, theirs = (_histories(side, count) for side in sides)
    best: dict[Series, Pair] = {}
    for own, other in ((ours, theirs), (theirs, ours)):
        index = _index(other)
        for history in own:
            candidates = _candidates(history, index)
            best |= _best_pairs(history, candidates, failing)
    return [{key: best[each] for key, each in side.items() if each in best} for side in sides]


def _series_of(trace: Trace) -> dict[Key, Series]:
    """Give a series for each site, and one for each caller of a site that has several."""
    series: dict[Key, Series] = {}
    for number, events in enumerate(trace.segments):
        for event in events:
            if event.value != OBJECT:
                for key in ((event.site.id, EVERY_CALLER), (event.site.id, event.caller)):
                    if key not in series:
                        series[key] = Series(event.site)
                    series[key].events[number].append(event)
    for each in series.values():
        each.values = {n: tuple(e.value for e in events) for n, events in each.events.items()}
    counts = Counter(site for site, _ in series)
    return {key: s for key, s in series.items() if key[1] == EVERY_CALLER or counts[key[0]] > 2}


class _History:
    """The series that give the very same values, which need to be compared only once."""

    def __init__(self, values: dict[int, Values], count: int) -> None:
        self.values = values
        self.series: list[Series] = []
        self.summaries = {number: _summary(each) for number, each in values.items()}
        counts = Counter(self.summaries.values())
        # All the expressions of a branch run in the same steps, so that counts for little.
        running = RUNNING_TOGETHER * math.log(count / len(values))
        self.surprise = {
            summary: running
            + math.log(len(values) / times)
            + math.log(max(map(len, summary))) / times
            for summary, times in counts.items()
        }


def _histories(series: dict[Key, Series], count: int) -> list[_History]:
    alike: dict[object, _History] = {}
    for each in series.values():
        if (key := tuple(each.values.items())) not in alike:
            alike[key] = _History(each.values, count)
        alike[key].series.append(each)
    return [*alike.values()]


_Index = dict[object, list[tuple[_History, bool]]]


def _index(histories: Sequence[_History]) -> _Index:
    """List the histories by what they give in each segment, and by the words of their source."""
    index: _Index = defaultdict(list)
    for history in histories:
        for number, summary in history.summaries.items():
            index[number, summary].append((history, False))
            if summary[0] in NEGATED:
                index[number, _negated(summary)].append((history, True))
        for text in dict.fromkeys(_words(each.site) for each in history.series):
            index[text].append((history, False))
    return index


def _candidates(history: _History, index: _Index) -> list[tuple[_History, bool]]:
    votes: dict[tuple[_History, bool], float] = defaultdict(float)
    for entry in history.summaries.items():
        if len(crowd := index.get(entry, ())) <= LARGEST_CROWD or len(votes) < CANDIDATES:
            for candidate in crowd:
                votes[candidate] += 1 / len(crowd)
    length = len(history.values)
    likeliest = sorted(votes, key=lambda c: -votes[c] / max(length, len(c[0].values)))
    named = (c for each in history.series for c in index.get(_words(each.site), ())[:CANDIDATES])
    return [*dict.fromkeys([*likeliest[:CANDIDATES], *named])]


def _best_pairs(
    own: _History, candidates: Sequence[tuple[_History, bool]], failing: Collection[int]
) -> dict[Series, Pair]:
    best: dict[Series, Pair] = {}
    for other, negated in candidates:
        score, in_order, precision = _compared(own, other, negated, failing)
        for series in own.series if score + SAME_NAMES > LEAST_SCORE else ():
            likeness, partner = max(
                (
                    (_likeness(series.site, each.site), each)
                    for each in other.series[:LARGEST_CROWD]
                ),
                key=lambda pair: pair[0],
            )
            total = score + SAME_NAMES * likeness - negated
            if {series.site.kind, partner.site.kind} in UNLIKE_KINDS:
                continue
            if total > (best[series].score if series in best else LEAST_SCORE):
                best[series] = Pair(series, partner, negated, total, in_order, precision)
    return best


def _compared(
    own: _History, other: _History, negated: bool, failing: Collection[int]
) -> tuple[float, bool, float]:
    score, matches, reordered = 0.0, 0, 0
    mismatches = [*other.values.keys() - own.values.keys()]
    for number, summary in own.summaries.items():
        theirs = other.summaries.get(number)
        if theirs and summary == (_negated(theirs) if negated else theirs):
            score += min(own.surprise[summary], other.surprise[theirs])
            matches += 1
            reordered += not negated and own.values[number] != other.values[number]
        else:
            mismatches.append(number)
    in_failing = sum(number in failing for number in mismatches)
    in_passing = len(mismatches) - in_failing
    score -= PASSING_MISMATCH * in_passing + FAILING_MISMATCH * in_failing
    precision = (in_failing + 0.5) / (len(mismatches) + 0.5)
    # Two expressions that often disagree are not one, however often they agree besides.
    score *= (matches / (matches + in_passing)) ** 2 if matches and score > 0 else 1
    return score, reordered <= matches // 20, precision


def _summary(values: Values) -> Values:
    """Leave out the order and repeats of values, except of booleans, which have nothing else."""
    return values if len(values) == 1 or values[0] in NEGATED else tuple(sorted({*values}))


def _negated(values: Values) -> Values:
    return tuple(NEGATED.get(value, value) for value in values)


@lru_cache(2**12)
def words_in(text: str) -> frozenset[str]:
    """Split names into words, so that `snake_case` and `camelCase` are alike."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[<>]|[-+*/%^]", text)
    return frozenset(word.lower() for word in words) - LANGUAGE_WORDS


@lru_cache(2**15)
def _words(site: Site) -> frozenset[str]:
    return words_in(f"{site.text} {'' if site.target == 'return' else site.target}")


def _likeness(one: Site, other: Site) -> float:
    ours, theirs = _words(one), _words(other)
    shared = len(ours & theirs) / (len(ours | theirs) + 0.5)
    return 0.9 * shared + 0.1 * (one.kind == other.kind)
