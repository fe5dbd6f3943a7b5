"""Sorting a function's failing calls into kinds, so that the commonest cannot hide the others.

One failing call is shrunk, and the traits that it needs in order to fail are found by changing its
parts. The failing calls with those traits are of its kind. The next is taken from the rest, and is
shrunk without becoming a call of a kind that is known.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from ...comparison.differences import differences
from ...inputs.draws import DrawContext
from ...inputs.rng import Rng
from ...inputs.shape import replaced, spelled
from ...inputs.structured import order_of, parsed
from ...model import Failure, Finding, Run
from ...running.runner import Runner, until_unanswered
from ...triage.limits import Budget
from ...triage.scenario import Scenario
from ...triage.shrink import shrunk
from .calls import Calls
from .traits import NAME, Traits, names_in, own_traits, sort_of, traits_of

MAX_FAILING_CALLS = 4_000
MAX_PASSING_CALLS = 100_000
MAX_SHRINKS = 60
# This many kinds may differ only in the values of their arguments.
MAX_VARIANTS = 3
PROBES = 48
MAX_PROBED_PARTS = 24

Split = tuple[object, ...]
"""Which engines are blamed for a call, and what sort of value each side gave."""


@dataclass
class Scan:
    """Every call of some runs, compared on all engines."""

    calls: int = 0
    differing: int = 0
    failing: Counter[str] = field(default_factory=Counter)
    passing: list[str] = field(default_factory=list)
    stopped: bool = False
    """Whether an engine failed to answer before the runs were over."""


@dataclass
class CallKind:
    failure: Failure
    needs: Traits
    calls: Counter[str] = field(default_factory=Counter)

    @property
    def subject(self) -> tuple[Split, Traits]:
        return split_of(self.failure.finding), names_in(self.needs)

    def covers(self, split: Split, traits: Traits) -> bool:
        return split == self.subject[0] and self.needs <= traits


def split_of(finding: Finding) -> Split:
    return *finding.blamed, sort_of(finding.expected), sort_of(finding.actual)


def scan(runner: Runner, batches: Iterable[Sequence[Run]]) -> Scan:
    """Stop at a call that an engine fails to answer, which has a finding of its own."""
    found, tolerances = Scan(), runner.comparator.tolerances
    for runs in batches:
        for outcome in until_unanswered(runner.play(runs)):
            if outcome.result is None:
                found.stopped = True
                return found
            first, *others = outcome.results.values()
            unlike = {
                each.step
                for other in (others if outcome.failures else ())
                for each in differences(first, other, tolerances)
            }
            found.calls += len(first.choices)
            found.differing += len(unlike)
            for step, call in enumerate(first.choices, 1):
                if step not in unlike:
                    if len(found.passing) < MAX_PASSING_CALLS:
                        found.passing.append(call)
                elif len(found.failing) < MAX_FAILING_CALLS or call in found.failing:
                    found.failing[call] += 1
    return found


def failing_alone(runner: Runner, calls: Iterable[str]) -> dict[tuple[str, Split], Failure]:
    """Make each call in a run of its own, and give the mismatches, the simplest call first."""
    outcomes = runner.play([Run([call]) for call in sorted(calls, key=order_of)])
    return {
        (failure.run.choices[0], split_of(failure.finding)): failure
        for outcome in until_unanswered(outcomes)
        for failure in outcome.failures
        if failure.finding.kind == "mismatch"
    }


def kinds_among(
    runner: Runner, calls: Calls, alone: Mapping[tuple[str, Split], Failure], failing: Counter[str]
) -> list[CallKind]:
    """Give the kinds, each with a shrunk call, and one of each subject before any variant."""
    traits, left = cache(partial(traits_of, calls)), {**alone}
    kinds: list[CallKind] = []
    tries: Counter[tuple[Split, Traits]] = Counter()

    def is_new(split: Split, finding: Finding) -> bool:
        if finding.kind != "mismatch" or not finding.choices or split_of(finding) != split:
            return False
        return not any(kind.covers(split, traits(finding.choices[0])) for kind in kinds)

    while left and tries.total() < MAX_SHRINKS:
        call, split = min(left, key=lambda each: tries[each[1], names_in(traits(each[0]))])
        tries[split, names_in(traits(call))] += 1
        failure = left.pop((call, split))
        scenario = Scenario(runner, failure.run)
        failure = shrunk(scenario, failure, Budget.of(runner, 1), partial(is_new, split))
        kinds.append(kind := CallKind(failure, _needs(runner, calls, failure)))
        kind.calls[call] = failing[call]
        enough = sum(each.subject == kind.subject for each in kinds) >= MAX_VARIANTS
        for call, split in [*left]:
            if kind.covers(split, traits(call)):
                kind.calls[call] = failing[call]
                del left[call, split]
            elif enough and (split, names_in(traits(call))) == kind.subject:
                del left[call, split]
    earlier = {id(k): sum(e.subject == k.subject for e in kinds[:n]) for n, k in enumerate(kinds)}
    return sorted(kinds, key=lambda kind: earlier[id(kind)])


def _needs(runner: Runner, calls: Calls, failure: Failure) -> Traits:
    """Give the traits of a call's parts, but for those without which most nearby values fail too.

    A member's name is always needed, since it often selects other code, as an operator does.
    """
    [call], engine = failure.run.choices, failure.finding.engine
    parts = [*calls.parts_of(call)]
    probed, draws = parts[-MAX_PROBED_PARTS:], DrawContext(Rng(0))
    named = [*parts[:-MAX_PROBED_PARTS], *(part for part in probed if isinstance(part[2], dict))]
    needs = {*names_in(frozenset(t for _, shape, value in named for t in own_traits(shape, value)))}
    for path, shape, value in probed:
        own = {*own_traits(shape, value)}
        others = [shape.draw(draws) for _ in range(PROBES if own - needs else 0)]
        probes = {
            spelled(probe): own & {*own_traits(shape, other)}
            for other in others
            if calls.shape.fits(probe := replaced(parsed(call), path, other))
        }
        outcomes = until_unanswered(runner.play([Run([probe]) for probe in probes]))
        fail = (any(engine in f.finding.blamed for f in each.failures) for each in outcomes)
        tried = [*zip(probes.values(), fail, strict=False)]
        for trait in own:
            without = [(len(kept), fails) for kept, fails in tried if trait not in kept]
            nearest = [fails for kept, fails in without if kept == max(without)[0]]
            # Of an enum's two values, each may well have a bug of its own.
            if 2 * sum(nearest) <= len(nearest) or (trait.startswith(NAME) and len(nearest) < 2):
                needs.add(trait)
    return frozenset(needs)
