"""From a difference in the state to the first mark that differs, and the shortest run to that."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from ..comparison.marks import MarkComparator, MarkMatcher
from ..comparison.patterns import pattern_of
from ..comparison.patterns.evidence import History, Onset
from ..model import Failure, Finding, Mode, Run
from ..model.divergence import Effect, MarkDifference, Pattern
from ..running.runner import Runner, slimmed
from ..text import listed
from .reproduce import reproducer_for
from .shrink import shrink

MARKED = Mode(marks=True)
OTHER_RUNS = 6
STEPS_TO_LEARN_FROM = 200


def with_first_mark(
    runner: Runner, finding: Finding, run: Run, others: Sequence[Run], shrinking: bool
) -> Finding:
    """`run` starts with the finding's choices. The runner's first engine is its reference."""
    pair = runner.only([finding.reference or "", finding.engine])
    if finding.step is None or not all(engine.streams for engine in pair.pool.engines):
        return finding
    matcher = MarkMatcher(runner.comparator.tolerances)
    _learn(matcher, pair, run.prefix(finding.step + STEPS_TO_LEARN_FROM))
    if not any(matcher.labels):
        return finding
    others = others[:OTHER_RUNS]
    for other in others:
        _learn(matcher, pair, other.prefix(STEPS_TO_LEARN_FROM))
    if not all(matcher.labels):
        return finding.but(advice=_mark_both_sides(pair.pool.names, matcher))
    pair = replace(pair, comparator=MarkComparator(matcher=matcher))
    own, *elsewhere = (_first(pair, each) for each in (run.prefix(finding.step), *others))
    if own is None or own.finding.mark is None:
        alike = f"every mark is alike up to step {finding.step}, so mark more within that step."
        return finding if finding.pattern else finding.but(advice=alike)
    marks = [each.finding.mark for each in (own, *elsewhere) if each and each.finding.mark]
    if len(marks) <= len(others):  # Runs fail without it, so it may be harmless.
        return finding.but(mark=own.finding.mark)
    pattern, hint = _pattern_of(marks) or (None, None)
    finding = finding.but(mark=own.finding.mark, pattern=pattern, hint=hint)
    if not shrinking:
        return finding
    cause = shrink(reproducer_for(pair, own), own).finding
    return (
        _moved_to(cause, finding, matcher) if (cause.step or 0) < (finding.step or 0) else finding
    )


def _learn(matcher: MarkMatcher, pair: Runner, run: Run) -> None:
    for steps in pair.aligned_steps(run, MARKED):
        if len(steps) == 2:
            matcher.learn(*steps.values())


def _first(pair: Runner, run: Run) -> Failure | None:
    """The first mark that differs, on a run of choice ids that ends there."""
    failure = next(iter(slimmed(pair.play_one(run, MARKED)).failures), None)
    if failure is None or (mark := failure.finding.mark) is None:
        return None
    choices = (failure.finding.choices or [])[: failure.finding.step]
    cut = replace(failure, run=Run(choices, seed=run.seed))
    return cut.reworded(choices=choices, mark=mark.at(len(choices)))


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
        names = sorted({name for name, _ in ours.items() ^ theirs.items()})
        onsets.append(Onset([History(name, ours.get(name), theirs.get(name)) for name in names]))
    return pattern_of(onsets)


def _moved_to(cause: Finding, finding: Finding, matcher: MarkMatcher) -> Finding:
    """The finding about the mark. The difference in the state stays in it as its effect."""
    assert cause.mark and cause.step is not None and finding.step is not None and finding.field
    labels = {mark.label for mark in (cause.mark.expected, cause.mark.actual) if mark}
    # A label that one side never makes may be a mere oversight, which must not join two bugs.
    on_both_sides = labels <= matcher.labels[0] & matcher.labels[1]
    effect = Effect(
        finding.choices or [], finding.step, finding.field, finding.expected, finding.actual
    )
    shown = ("choices", "step", "field", "expected", "actual", "detail")
    steps = ("first_step", "expected_steps", "actual_steps")
    return finding.but(
        **{member: getattr(cause, member) for member in (*shown, *steps)},
        group=cause.group if on_both_sides else finding.group or finding.field,
        mark=cause.mark.at(cause.step),
        differences=None,
        effect=effect,
    )
