"""Following a difference to the end of its run, and through other runs that failed alike.

One play of each run serves both this and the look inside a step, since it records marks too.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from ..comparison.following import AlignedSteps, Follower
from ..comparison.marks import MarkMatcher
from ..model import Failure, Finding, Step
from ..model.conditions import Interruption
from ..model.divergence import MarkDifference
from .limits import BRIEFLY_FOLLOWED_VALUES, FOLLOWED_VALUES
from .scenario import Scenario


@dataclass
class Followed:
    finding: Finding
    """The finding, with what follows it and its pattern."""
    matcher: MarkMatcher
    marks: list[MarkDifference | None]
    """The first mark that differs in each run that was followed, its own run first."""


def follow(scenario: Scenario, failure: Failure, others: Iterable[Scenario]) -> Followed:
    """Follow a failure through a scenario that starts as its run does, and through others."""
    finding, tolerances = failure.finding, scenario.runner.comparator.tolerances
    values = BRIEFLY_FOLLOWED_VALUES if scenario.runner.follows_briefly else FOLLOWED_VALUES
    matcher, own = MarkMatcher(tolerances), Follower(finding, tolerances, values)
    shows_steps = (scenario.condition.mode() if scenario.condition else scenario.mode).every_step
    first_marks = [_watch(scenario, own, matcher) if shows_steps else None]
    if finding.kind == "nondeterministic" or not own.showed_it:  # Its values are not those again.
        own = Follower(finding, tolerances, values).follow(_held_steps(failure))
    examined, work = list[Follower](), values // 8
    for other in others if own.showed_it and shows_steps and not finding.cause else ():
        share = values // 32
        examined.append(Follower(finding.but(step=None), tolerances, share))
        first_marks.append(_watch(other, examined[-1], matcher))
        work -= share - examined[-1].work_left
        if work <= 0:
            break
    # Only now has the matcher seen which calls of the two sides stand for each other.
    marks = [matcher.difference(*each) if each else None for each in first_marks]
    finding = own.explained(examined, partial(_choice_after, scenario))
    if own.wrong_side in scenario.runner.pool.names and not scenario.condition:
        finding = finding.shown_to_be_wrong(own.wrong_side)
    if finding.cause:  # It says more than any pattern.
        finding = finding.but(pattern=None, hint=None)
    return Followed(finding, matcher, marks)


def _watch(
    scenario: Scenario, follower: Follower, matcher: MarkMatcher
) -> tuple[int, Step, Step] | None:
    """Feed the follower and the matcher. Gives the first step whose marks differ, on both sides."""
    first, last_step = None, follower.finding.step
    with scenario.aligned_steps() as steps:
        for number, sides in steps:
            if len(sides) < 2 or follower.cut_short:
                break
            if _is_observed(scenario, number):
                follower.add(number, sides)
            if _marks_compare(scenario, number):
                expected, actual = sides.values()
                matcher.learn(expected, actual)
                in_time = last_step is None or number <= last_step
                if first is None and in_time and matcher.difference(number, expected, actual):
                    first = number, expected, actual
    return first


def _choice_after(scenario: Scenario, number: int, step: Step) -> str:
    inputs, move = scenario.runner.inputs, scenario.run.between(number, number + 1)
    if move.picks and (step.offered or not inputs.listed):
        return inputs.show([inputs.choice_for(move.picks[0], step)])
    return inputs.show(move.choices) if move.choices else ""


def _is_observed(scenario: Scenario, number: int) -> bool:
    condition = scenario.condition
    if not isinstance(condition, Interruption) or number < 0:
        return True
    return condition.observes(number, scenario.run.length())


def _marks_compare(scenario: Scenario, number: int) -> bool:
    """Tell whether a step's marks compare. An interruption adds marks, or holds them over."""
    condition = scenario.condition
    interrupted = isinstance(condition, Interruption) and condition.applies_at(number)
    return not interrupted and _is_observed(scenario, number - 1)


def _held_steps(failure: Failure) -> AlignedSteps:
    results = failure.results
    rows = zip(*(result.steps for result in results.values()), strict=False)
    first = next(iter(results.values())).first_step()
    return enumerate((dict(zip(results, row, strict=True)) for row in rows), first)
