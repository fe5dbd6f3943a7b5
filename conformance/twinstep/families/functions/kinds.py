"""Sorting a function's failing calls into kinds, so that the commonest cannot hide the others.

One failing call is shrunk, and the traits that it needs in order to fail are found by changing its
parts. The failing calls with those traits are of its kind. The next is taken from the rest, and is
shrunk without becoming a call of a kind that is known.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from ...comparison.differences import differences
from ...inputs.draws import DrawContext
from ...inputs.rng import Rng
from ...inputs.shape import replaced, spelled
from ...inputs.structured import order_of, parsed
from ...model import Failure, Finding, Run
from ...running.runner import Runner, until_unanswered
from ...triage.reproduce import Reproducer
from ...triage.shrink import shrink
from .calls import Calls
from .traits import Traits, names_in, own_traits, sort_of, traits_of

MAX_FAILING_CALLS = 4_000
MAX_PASSING_CALLS = 100_000
MAX_SHRINKS = 60
# Of kinds that differ only in the values of their arguments.
MAX_VARIANTS = 3
PROBES = 48
MAX_PROBED_PARTS = 24

Sorts = tuple[str, str]
"""What sort of value each side gave, where they first differ."""


@dataclass
class Scan:
    """Every call of some runs, compared on two engines."""

    calls: int = 0
    differing: int = 0
    failing: Counter[tuple[str, Sorts]] = field(default_factory=Counter)
    passing: list[str] = field(default_factory=list)
    passed_before: dict[str, int] = field(default_factory=dict)
    """For each failing call, how many of the passing ones came before it."""


@dataclass
class Kind:
    failure: Failure
    sorts: Sorts
    needs: Traits
    calls: Counter[str] = field(default_factory=Counter)

    @property
    def subject(self) -> tuple[Sorts, Traits]:
        return self.sorts, names_in(self.needs)

    def covers(self, sorts: Sorts, traits: Traits) -> bool:
        return sorts == self.sorts and self.needs <= traits


def scan(pair: Runner, batches: Iterable[Sequence[Run]]) -> Scan:
    """It stops at a call that an engine fails to answer, which has a finding of its own."""
    found, allow = Scan(), pair.comparator.tolerances.allow
    for runs in batches:
        for outcome in until_unanswered(pair.play(runs)):
            if outcome.result is None:
                return found
            expected, actual = outcome.results.values()
            sorts: dict[int, Sorts] = {}
            for each in differences(expected, actual) if outcome.failures else ():
                if not allow(each.field, each.expected, each.actual):
                    sorts.setdefault(each.step, (sort_of(each.expected), sort_of(each.actual)))
            for step, call in enumerate(expected.choices, 1):
                _count(found, call, sorts.get(step))
    return found


def _count(found: Scan, call: str, sorts: Sorts | None) -> None:
    found.calls += 1
    if sorts:
        found.differing += 1
        if len(found.failing) < MAX_FAILING_CALLS or (call, sorts) in found.failing:
            found.failing[call, sorts] += 1
            found.passed_before.setdefault(call, len(found.passing))
    elif len(found.passing) < MAX_PASSING_CALLS:
        found.passing.append(call)


def kinds_among(pair: Runner, calls: Calls, failing: Counter[tuple[str, Sorts]]) -> list[Kind]:
    """The kinds, each with a call that is shrunk, and one of each subject before any variant."""
    traits = cache(partial(traits_of, calls))
    left = sorted(failing, key=lambda each: order_of(each[0]))
    kinds: list[Kind] = []
    tries: Counter[tuple[Sorts, Traits]] = Counter()

    def is_new(sorts: Sorts, finding: Finding) -> bool:
        if finding.kind != "mismatch" or not finding.choices:
            return False
        alike = (sort_of(finding.expected), sort_of(finding.actual)) == sorts
        return alike and not any(kind.covers(sorts, traits(finding.choices[0])) for kind in kinds)

    while left and tries.total() < MAX_SHRINKS:
        call, sorts = min(left, key=lambda each: tries[each[1], names_in(traits(each[0]))])
        tries[sorts, names_in(traits(call))] += 1
        left.remove((call, sorts))
        reproducer = Reproducer(
            lambda runs: until_unanswered(pair.play(runs)), partial(is_new, sorts), pair
        )
        if not (failure := reproducer.failure_of(Run([call]))):
            continue
        failure = shrink(reproducer, failure)
        kind = Kind(failure, sorts, _needs(pair, calls, failure.run.choices[0]))
        kinds.append(kind)
        kind.calls[call] = failing[call, sorts]
        variants = [each for each in kinds if each.subject == kind.subject]
        unsorted, left = left, []
        for call, sorts in unsorted:
            same_subject = (sorts, names_in(traits(call))) == kind.subject
            if kind.covers(sorts, traits(call)):
                kind.calls[call] = failing[call, sorts]
            elif not (same_subject and len(variants) >= MAX_VARIANTS):
                left.append((call, sorts))
    earlier = {id(k): sum(e.subject == k.subject for e in kinds[:n]) for n, k in enumerate(kinds)}
    return sorted(kinds, key=lambda kind: earlier[id(kind)])


def _needs(pair: Runner, calls: Calls, call: str) -> Traits:
    """A part's trait is needed, unless most of the nearest values without it fail too."""
    draws, needs = DrawContext(Rng(0)), {*names_in(traits_of(calls, call))}
    for path, shape, value in [*calls.parts_of(call)][-MAX_PROBED_PARTS:]:
        own = {*own_traits(shape, value)}
        others = [shape.draw(draws) for _ in range(PROBES if own - needs else 0)]
        probes = {
            spelled(probe): own & {*own_traits(shape, other)}
            for other in others
            if calls.shape.fits(probe := replaced(parsed(call), path, other))
        }
        outcomes = until_unanswered(pair.play([Run([probe]) for probe in probes]))
        tried = [*zip(probes.values(), outcomes, strict=False)]
        for trait in own:
            without = [(len(kept), bool(o.failures)) for kept, o in tried if trait not in kept]
            nearest = [fails for kept, fails in without if kept == max(without)[0]]
            if 2 * sum(nearest) <= len(nearest):
                needs.add(trait)
    return frozenset(needs)
