"""Making a run's trace, whose size has a bound however large the run is."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice

from msgspec.structs import replace

from ..comparison.differences import differences_in
from ..comparison.excerpts import (
    STEPS_AFTER_IN_A_TRACE,
    STEPS_BEFORE,
    allowed_by,
    differing_variables,
    steps_around,
)
from ..comparison.tolerances import Tolerance, Tolerances, naming_a_variable
from ..inputs.space import InputSpace
from ..model import Finding, Result, RunOutcome, Step
from ..model.runs import PlainResult, PlainStep
from ..model.trace import StoppedPlay, Trace
from ..state import DROPPED, FieldPath, field_of
from ..text import quoted
from .runner import Runner

# For each engine. A step counts as one value more than it has variables.
MAX_VALUES = 100_000
WINDOW_VALUES = 40_000
# Variables are slow to decode, even those that are then left out.
MAX_DECODED_VALUES = 1_000_000
MAX_WHOLE_STATE = 100
MAX_DIFFERING = 50
MAX_ASKED = 5_000


@dataclass(frozen=True)
class View:
    """What the user wants to see of a run."""

    show: Sequence[str] = ()
    """Patterns of fields, written as those of tolerances are."""
    around: int | None = None

    def unmatched(self, trace: Trace) -> list[str]:
        names = [FieldPath.parse(field).name for field in trace.asked]
        unused = [pattern for pattern in self.show if not any(map(_matcher([pattern]), names))]
        return [
            f"--show {quoted(pattern)} matches no variable of these steps" for pattern in unused
        ]


USUAL_VIEW = View()


def trace_of(runner: Runner, outcome: RunOutcome, view: View = USUAL_VIEW) -> Trace:
    """Make the outcome's trace. Steps that it no longer holds are played again."""
    results, tolerances = outcome.results, runner.comparator.tolerances
    stops = {name: each for name, each in outcome.answers.items() if isinstance(each, Finding)}
    taken = [list(each.choices or ()) for each in (outcome.run, *outcome.answers.values())]
    choices = max(taken, key=len)
    # When an engine fails in a large run, those that were still playing have no answer either.
    recorded = [name for name in outcome.answers if name not in runner.pool.names]
    names = [*recorded, *runner.pool.names] if stops else list(results)
    ends = [len(result.steps) - 1 for result in results.values()]
    last = max(ends + [stop.step or 0 for stop in stops.values()])
    failed = [f.finding.step for f in outcome.failures if f.finding.step is not None]
    parting = min([last, *failed])
    centre = parting if view.around is None else min(last, view.around)

    samples = [step for result in results.values() for step in result.steps[-1:]]
    samples = samples or [*_steps(runner, outcome, names[0], range(1), None)]
    variables = {name for step in samples for name in step.state.flat()}
    is_asked, size = _matcher(view.show), len(variables)
    large = (last + 1) * (size + 1) > MAX_VALUES
    length, wanted = WINDOW_VALUES // (size + 1) if large else last + 1, None
    if large and (size > MAX_WHOLE_STATE or view.show):
        asked, differing = sum(map(is_asked, variables)), _differing(outcome, parting, tolerances)
        wanted = cache(lambda name: name in differing or is_asked(name))
        length = WINDOW_VALUES // (min(asked, MAX_ASKED) + len(differing) + 1)
        length = min(length, MAX_DECODED_VALUES // (size + 1)) if asked else 0
    window = _window(centre, length, last)
    if recorded:  # Playing again would not give these steps, so only those at hand are shown.
        dropped = (sum(step.vars is DROPPED for step in r.steps) for r in results.values())
        start = max([window.start, *dropped])
        window = range(start, min(last + 1, start + len(window)))

    trace = Trace(runner.program.name, choices, {}, first_step=window.start)
    for name in names:
        steps = _steps(runner, outcome, name, window, wanted)
        if stop := stops.get(name):
            trace.unfinished[name] = StoppedPlay(f"{stop.kind}: {stop.message}", steps)
        elif steps:
            trace.results[name] = _part(results.get(name), [*steps], choices, window).plain()
        else:
            trace.unfinished[name] = StoppedPlay("none of these steps is known")
    kept = {name for steps in trace.plays().values() for step in steps for name in step.vars}
    return replace(
        trace,
        last_step=last if window.stop <= last else None,
        state_size=size if wanted else None,
        asked=[field_of(name) for name in sorted(filter(is_asked, kept))],
        around=None if view.around is None else centre,
        tolerated=_tolerated(trace, tolerances),
        labels=labels_of(runner.inputs, choices[max(0, window.start - 1) : window.stop]),
    )


def labels_of(inputs: InputSpace, choices: Iterable[str]) -> dict[str, str]:
    """What a report needs to show these choices. Listed ones are shown as they are."""
    return {} if inputs.listed else {each: inputs.show([each]) for each in dict.fromkeys(choices)}


def for_showing(finding: Finding, inputs: InputSpace, tolerances: Tolerances) -> Finding:
    """Add what a report cannot work out without the job: labels, and what is tolerated."""
    tolerated = {}
    if tolerances and finding.expected_steps and finding.actual_steps:
        sides = {
            "expected": PlainResult(finding.expected_steps),
            "actual": PlainResult(finding.actual_steps),
        }
        tolerated = _tolerated(
            Trace("", [], sides, first_step=finding.steps_start_at()), tolerances
        )
        if finding.step in tolerated.get(finding.field or "", ()):
            tolerated = {}  # It was found by a comparison that these tolerances have no part in.
    labels = {} if finding.call else labels_of(inputs, finding.choices or ())
    return finding.but(labels=labels or None, tolerated=tolerated or None)


def _window(centre: int, length: int, last: int) -> range:
    """About `length` steps, most of them before `centre`."""
    length = max(length, STEPS_BEFORE + 1 + STEPS_AFTER_IN_A_TRACE)
    after = min(last - centre, max(length // 4, length - 1 - centre))
    return steps_around(centre, range(last + 1), after, before=length - 1 - after)


def _matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    each = [Tolerance("ignore", naming_a_variable(pattern)) for pattern in patterns]
    return cache(lambda name: any(pattern.match(field_of(name)) for pattern in each))


def _differing(outcome: RunOutcome, number: int, tolerances: Tolerances) -> set[str]:
    """The first few variables that fail at this step, and then those that are tolerated."""
    steps = [result.step_at(number) for result in outcome.results.values()]
    return {*differing_variables([(number, steps)], allowed_by(tolerances))[:MAX_DIFFERING]}


def _steps(
    runner: Runner,
    outcome: RunOutcome,
    name: str,
    window: range,
    wanted: Callable[[str], bool] | None,
) -> list[PlainStep]:
    """One engine's steps in the window, with the wanted variables alone."""
    answer, end, held = outcome.answers.get(name), window.stop, []
    if isinstance(answer, Result):
        held = [step for step in answer.steps[window.start : end] if step.vars is not DROPPED]
        end = min(end, len(answer.steps)) - len(held)
    elif answer:
        end = min(end, answer.step or 0)  # It is not made to fail again.
    earlier: Iterable[Step] = ()
    if end > window.start and set(outcome.answers) <= set(runner.pool.names):
        again = runner.only([name]).aligned_steps(outcome.run.prefix(end - 1))
        earlier = (by_name[name] for by_name in islice(again, window.start, None))
    normal = runner.comparator.tolerances.equality.normal_step
    return [_reduced(normal(step), wanted) for step in chain(earlier, held)]


def _reduced(step: Step, wanted: Callable[[str], bool] | None) -> PlainStep:
    flat = step.state.flat()
    if wanted:
        names = sorted(filter(wanted, flat))[: MAX_ASKED + MAX_DIFFERING]
        flat = {name: flat[name] for name in names}
    return step.with_vars(flat)


def _part(whole: Result | None, steps: list[Step], choices: list[str], window: range) -> Result:
    if whole and len(whole.steps) <= window.stop:
        return replace(whole, steps=steps, choices=whole.choices[window.start :])
    return Result(steps, (whole.choices if whole else choices)[window.start :][: len(steps) - 1])


def _tolerated(trace: Trace, tolerances: Tolerances) -> dict[str, list[int]]:
    allowed: dict[tuple[str, int], bool] = {}
    for each in differences_in(trace) if tolerances else ():
        place = each.field, each.step
        allowed[place] = allowed.get(place, True) and allowed_by(tolerances)(each)
    tolerated: dict[str, list[int]] = {}
    for field, number in filter(allowed.get, allowed):
        tolerated.setdefault(field, []).append(number)
    return tolerated
