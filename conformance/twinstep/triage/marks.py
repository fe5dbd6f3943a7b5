"""Looking inside a step: the first mark that differs, and the shortest run to that mark."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from ..comparison.marks import MarkComparator, MarkMatcher
from ..comparison.patterns import pattern_of
from ..comparison.patterns.evidence import History, Onset
from ..model import Finding, Mode
from ..model.divergence import Effect, MarkDifference, Pattern
from ..state import flat_differences
from ..text import listed
from .follow import Followed
from .limits import Budget
from .scenario import Scenario, cut_at_its_step
from .shrink import shrunk


def with_first_mark(scenario: Scenario, followed: Followed) -> tuple[Finding, bool]:
    """Add the mark, or advice on marks. Tells whether every failing run has such a mark."""
    finding, matcher, (own, *_) = followed.finding, followed.matcher, followed.marks
    if finding.cause or not any(matcher.labels):
        return finding, False
    if not all(matcher.labels) and not scenario.condition:
        return finding.but(advice=_mark_both_sides(scenario.runner.pool.names, matcher)), False
    if own is None:
        how = "alike within the tolerances" if matcher.tolerances else "alike"
        alike = f"every mark is {how} up to step {finding.step}, so mark more within that step."
        explained = finding.pattern or finding.advice or scenario.condition
        return finding if explained else finding.but(advice=alike), False
    marks = [mark for mark in followed.marks if mark]
    if len(marks) < len(followed.marks):  # Some runs fail without it, so it may be harmless.
        return finding.but(mark=own), False
    pattern, hint = _pattern_of(marks) or (None, None)
    return finding.but(mark=own, pattern=pattern, hint=hint), True


def shrink_to_mark(
    scenario: Scenario, finding: Finding, matcher: MarkMatcher, budget: Budget
) -> Finding:
    """Make the finding one about its mark, if a shorter run shows that than shows the state."""
    assert finding.mark
    runner = replace(scenario.runner, comparator=MarkComparator(matcher=matcher))
    marked = Scenario(runner, scenario.run.prefix(finding.mark.step), Mode(marks=True))
    [outcome] = marked.play([marked.run])
    for failure in (each for each in outcome.failures if each.finding.mark):
        cut = cut_at_its_step(failure)
        cut = shrunk(marked.with_run(cut.run), cut, budget)
        cause = cut.finding.but(choices=[*cut.run.choices])
        if (cause.step or 0) < (finding.step or 0):
            return _moved_to(cause, finding, matcher)
    return finding


def _mark_both_sides(names: list[str], matcher: MarkMatcher) -> str:
    marked = bool(matcher.labels[1])
    labels = listed([*islice(sorted(matcher.labels[marked]), 100)])
    return (
        f"only {names[marked]} makes marks ({labels}). Make the same ones in {names[not marked]},"
        " and twinstep will name the first that differs."
    )


def _pattern_of(marks: Sequence[MarkDifference]) -> tuple[Pattern, str] | None:
    pairs = [(mark.expected, mark.actual) for mark in marks]
    if all(None in pair for pair in pairs):
        return "extra-mark", (
            "one side makes a mark that the other does not. Look for a random draw or a call that"
            " happens on one side only."
        )
    onsets = []
    for expected, actual in pairs:
        if not expected or not actual or expected.label != actual.label:
            return None
        ours, theirs = (
            mark.value if isinstance(mark.value, dict) else {mark.label: mark.value}
            for mark in (expected, actual)
        )
        onsets.append(Onset([History(*each) for each in flat_differences(ours, theirs)]))
    return pattern_of(onsets)


def _moved_to(cause: Finding, finding: Finding, matcher: MarkMatcher) -> Finding:
    """Give the finding about the mark. The difference in the state stays in it as its effect."""
    assert cause.mark and cause.step is not None and finding.step is not None and finding.field
    labels = {mark.label for mark in (cause.mark.expected, cause.mark.actual) if mark}
    # A label that one side never makes may be a mere oversight, which must not join two bugs.
    on_both_sides = labels <= matcher.labels[0] & matcher.labels[1]
    effect = Effect(
        finding.choices or [], finding.step, finding.field, finding.expected, finding.actual
    )
    shown = ("choices", "step", "field", "expected", "actual", "detail")
    steps = ("first_step", "expected_steps", "actual_steps", "row")
    return finding.but(
        **{member: getattr(cause, member) for member in (*shown, *steps)},
        group=cause.group if on_both_sides else finding.group or finding.field,
        mark=cause.mark.at(cause.step),
        differences=None,
        effect=effect,
    )
