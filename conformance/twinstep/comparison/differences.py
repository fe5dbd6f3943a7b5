"""Where two results differ, less what the tolerances allow."""

from collections.abc import Iterator
from itertools import compress
from typing import Any

from msgspec import Struct

from ..model import Result, Step
from ..model.divergence import FieldValues
from ..model.trace import END_FIELDS, Trace
from ..state import DROPPED, DigestState, field_of
from .tolerances import EXACT, Tolerances


class Difference(Struct, frozen=True, gc=False):
    step: int
    field: str
    expected: Any
    actual: Any

    def values(self) -> FieldValues:
        return FieldValues(self.field, self.expected, self.actual)


def first_difference(
    expected: Result, actual: Result, tolerances: Tolerances = EXACT
) -> Difference | None:
    return None if expected == actual else next(differences(expected, actual, tolerances), None)


def differences(
    expected: Result, actual: Result, tolerances: Tolerances = EXACT
) -> Iterator[Difference]:
    """Yield every difference, causes before their consequences."""
    first = expected.first_step()
    last = min(len(expected.choices), len(actual.choices))
    members: tuple[str, ...] = ("ending", "canonical", "digest")
    for number in range(last + 1):
        parted = number and expected.choices[number - 1] != actual.choices[number - 1]
        if parted and not tolerances.ignores("choices"):
            yield Difference(number, "choices", expected.choices[:number], actual.choices[:number])
        if number >= first == actual.first_step():
            ours, theirs = expected.steps[number - first], actual.steps[number - first]
            if not tolerances.equality.plainly_same(ours, theirs):
                for each in step_differences(number, ours, theirs, tolerances):
                    # A run that has ended offers nothing, so the ending is the cause.
                    if each.field == "offered" and not tolerances.ignores("ending"):
                        endings = expected.ending_at(number), actual.ending_at(number)
                        if endings[0] != endings[1]:
                            yield Difference(number, "ending", *endings)
                            members = members[1:]
                    yield each
    if expected.error != actual.error and not tolerances.ignores("error"):
        codes = [result.error and result.error.code for result in (expected, actual)]
        yield Difference(last + 1, "error", *codes)
    if len(expected.choices) != len(actual.choices) and not tolerances.ignores("choices"):
        yield Difference(last + 1, "choices", expected.choices, actual.choices)
    if len(expected.steps) != len(actual.steps):
        if not tolerances.ignores("steps"):
            yield Difference(last, "steps", len(expected.steps), len(actual.steps))
    elif first != actual.first_step():
        # These are final states after unequal numbers of choices, which the loop has passed over.
        if not tolerances.ignores("steps"):
            yield Difference(last, "steps", first + 1, actual.first_step() + 1)
        yield from step_differences(last, expected.steps[-1], actual.steps[-1], tolerances)
    yield from _members(last, members, expected, actual, tolerances)


def step_differences(
    number: int, expected: Step, actual: Step, tolerances: Tolerances = EXACT
) -> Iterator[Difference]:
    if expected.vars is DROPPED or actual.vars is DROPPED:
        return
    # An empty `at` names no place.
    if (expected.at or None) != (actual.at or None) and not tolerances.ignores("at"):
        yield Difference(number, "at", expected.at, actual.at)
    equality = tolerances.equality
    if isinstance(expected.vars, DigestState):
        actual = equality.normal_step(actual)
    checksum, consequences = tolerances.checksum, list[Difference]()
    for name, ours, theirs in expected.state.differences(actual.state):
        if not tolerances.allow(field := field_of(name), ours, theirs):
            found = Difference(number, field, equality.normal(ours), equality.normal(theirs))
            if checksum and checksum.derives(field):
                consequences.append(found)
            else:
                yield found
    yield from _members(number, ("offered", "output"), expected, actual, tolerances)
    if checksum:
        yield from sorted(consequences, key=lambda each: each.field not in checksum.fields[1:])


def differences_in(trace: Trace) -> Iterator[Difference]:
    """Yield every difference from a trace's first side, whether or not it is tolerated.

    What is compared after the last step counts as a part of that step.
    """
    plays = trace.plays().values()  # A side with no step at all tells nothing.
    for number in trace.numbers():
        steps = [*compress(trace.steps_at(number), plays)]
        first, *others = filter(None, steps)
        for other in others:
            yield from step_differences(number, first, other)
        if None in steps:
            yield Difference(number, "steps", True, False)
    results = [*trace.results.values()]
    for result in results[1:]:
        yield from _members(trace.numbers()[-1], END_FIELDS, results[0], result, EXACT)


def _members(
    number: int, fields: tuple[str, ...], expected: object, actual: object, tolerances: Tolerances
) -> Iterator[Difference]:
    for field in fields:
        ours, theirs = getattr(expected, field), getattr(actual, field)
        if ours != theirs and not tolerances.ignores(field):
            yield Difference(number, field, ours, theirs)
