"""The first place where two results part."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from ..model import Finding, Result, Step
from ..model.runs import PlainStep
from ..state import DROPPED, DigestState, FieldPath, field_of
from .groups import Grouping
from .tolerances import EXACT, Tolerances

# Steps up to the differing one are kept for the side-by-side view, and then this many more.
STEPS_AFTER = 1
# A larger run keeps only a window of steps, and a larger state only some of its fields.
MAX_KEPT_VALUES = 20_000
STEPS_BEFORE = 8
MAX_KEPT_FIELDS = 50


@dataclass(frozen=True)
class Difference:
    step: int
    field: str
    expected: Any
    actual: Any


def first_difference(
    expected: Result, actual: Result, tolerances: Tolerances = EXACT
) -> Difference | None:
    if expected == actual:
        return None
    for difference in differences(expected, actual):
        if not tolerances.allow(difference.field, difference.expected, difference.actual):
            return difference
    return None


def mismatch(
    engine: str, reference: str, expected: Result, actual: Result, tolerances: Tolerances = EXACT
) -> Finding | None:
    difference = first_difference(expected, actual, tolerances)
    if difference is None:
        return None
    finding = Finding(
        engine=engine,
        kind="mismatch",
        message=f"differs from {reference}",
        reference=reference,
        choices=expected.choices,
        step=difference.step,
        field=difference.field,
        group=_group_of(difference, expected, actual),
        expected=difference.expected,
        actual=difference.actual,
    )
    if isinstance(expected.steps[-1].vars, DigestState):
        detail = "the file holds digests; to see values, replay these choices beside an older build"
        return finding.but(detail=detail if FieldPath.parse(difference.field).is_variable else None)
    return with_steps(finding, actual, expected)


def _group_of(difference: Difference, expected: Result, actual: Result) -> str | None:
    """The first state is read too, since keys that come and go tell a map from an object."""
    index = difference.step - expected.first_step()
    steps = [*expected.steps[index : index + 1], *actual.steps[index : index + 1], actual.steps[0]]
    group = Grouping().group_of(difference.field, (step.state for step in steps))
    return None if group == difference.field else group


def with_steps(finding: Finding, actual: Result, expected: Result | None = None) -> Finding:
    """Add the steps up to just past the finding's own, or if they are large a window of them."""
    first = actual.first_step()
    index = max(0, min((finding.step or 0) - first, len(actual.steps) - 1))
    end = (finding.step or 0) + 1 + STEPS_AFTER - first
    whole = actual.steps[0].vars is not DROPPED and (
        not expected or expected.steps[0].vars is not DROPPED
    )
    if whole and end * (1 + len(actual.steps[index].state.flat())) <= MAX_KEPT_VALUES:
        ours = [*map(Step.plain, expected.steps[:end])] if expected else None
        return finding.but(expected_steps=ours, actual_steps=[*map(Step.plain, actual.steps[:end])])
    start = max(0, index - STEPS_BEFORE)
    sides = [[*map(Step.plain, result.steps[start:end])] for result in (expected, actual) if result]
    if len(actual.steps[index].state.flat()) > MAX_KEPT_FIELDS:
        names = _worth_keeping(sides)
        sides = [
            [replace(s, vars={n: s.vars[n] for n in names if n in s.vars}) for s in side]
            for side in sides
        ]
    ours = sides[0] if expected else None
    return finding.but(
        first_step=first + start or None, expected_steps=ours, actual_steps=sides[-1]
    )


def _worth_keeping(sides: list[list[PlainStep]]) -> list[str]:
    """The variables that differ, the earliest first; with one side, those at the top level."""
    names: dict[str, None] = {}
    for ours, theirs in zip(sides[0], sides[-1], strict=False):
        names |= dict.fromkeys(sorted(name for name, _ in ours.vars.items() ^ theirs.vars.items()))
    top_level = [name for name in sides[0][-1].vars if not FieldPath(name).segments()]
    return [*(names or top_level)][:MAX_KEPT_FIELDS]


def differences(expected: Result, actual: Result) -> Iterator[Difference]:
    """Every difference, causes before their consequences."""
    first = expected.first_step()
    last = min(len(expected.choices), len(actual.choices))
    for number in range(last + 1):
        if number and expected.choices[number - 1] != actual.choices[number - 1]:
            yield Difference(number, "choices", expected.choices[:number], actual.choices[:number])
        if number >= first == actual.first_step():
            ours, theirs = expected.steps[number - first], actual.steps[number - first]
            if ours != theirs:
                yield from step_differences(number, ours, theirs)
    if expected.error != actual.error:
        codes = [result.error and result.error.code for result in (expected, actual)]
        yield Difference(last + 1, "error", *codes)
    if len(expected.choices) != len(actual.choices):
        yield Difference(last + 1, "choices", expected.choices, actual.choices)
    if len(expected.steps) != len(actual.steps):
        yield Difference(last, "steps", len(expected.steps), len(actual.steps))
    for field in ("ending", "canonical", "digest"):
        if getattr(expected, field) != getattr(actual, field):
            yield Difference(last, field, getattr(expected, field), getattr(actual, field))


def step_differences(number: int, expected: Step, actual: Step) -> Iterator[Difference]:
    if expected.vars is DROPPED or actual.vars is DROPPED:
        return
    if (expected.at or None) != (actual.at or None):  # An empty `at` names no place.
        yield Difference(number, "at", expected.at, actual.at)
    for name, ours, theirs in expected.state.differences(actual.state):
        yield Difference(number, field_of(name), ours, theirs)
    if expected.offered != actual.offered:
        yield Difference(number, "offered", expected.offered, actual.offered)
    if expected.output != actual.output:
        yield Difference(number, "output", expected.output, actual.output)
