"""The first place where two results part."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..model import Finding, Result, Step
from .tolerances import EXACT, Tolerances

# Steps up to the differing one are kept for the side-by-side view, and then this many more.
STEPS_AFTER = 1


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
    for difference in _differences(expected, actual):
        if not tolerances.allow(difference.field, difference.expected, difference.actual):
            return difference
    return None


def mismatch(
    engine: str, reference: str, expected: Result, actual: Result, tolerances: Tolerances = EXACT
) -> Finding | None:
    difference = first_difference(expected, actual, tolerances)
    if difference is None:
        return None
    kept = difference.step + 1 + STEPS_AFTER
    return Finding(
        engine=engine,
        kind="mismatch",
        message=f"differs from {reference}",
        reference=reference,
        choices=expected.choices,
        step=difference.step,
        field=difference.field,
        expected=difference.expected,
        actual=difference.actual,
        expected_steps=expected.steps[:kept],
        actual_steps=actual.steps[:kept],
    )


def _differences(expected: Result, actual: Result) -> Iterator[Difference]:
    """Every difference, causes before their consequences."""
    first = expected.first_step()
    last = min(len(expected.choices), len(actual.choices))
    for number in range(last + 1):
        if number and expected.choices[number - 1] != actual.choices[number - 1]:
            yield Difference(number, "choices", expected.choices[:number], actual.choices[:number])
        if number >= first == actual.first_step():
            ours, theirs = expected.steps[number - first], actual.steps[number - first]
            if ours != theirs:
                yield from _step_differences(number, ours, theirs)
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


def _step_differences(number: int, expected: Step, actual: Step) -> Iterator[Difference]:
    if expected.at != actual.at:
        yield Difference(number, "at", expected.at, actual.at)
    for name in sorted(expected.vars.keys() | actual.vars.keys()):
        if expected.vars.get(name) != actual.vars.get(name):
            yield Difference(number, f"vars.{name}", expected.vars.get(name), actual.vars.get(name))
    if expected.offered != actual.offered:
        yield Difference(number, "offered", expected.offered, actual.offered)
    if expected.output != actual.output:
        yield Difference(number, "output", expected.output, actual.output)
