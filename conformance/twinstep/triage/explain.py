"""What a finding says besides its difference: its cause, its condition, and what to do next."""

from dataclasses import replace

from ..comparison.checksum_watch import GENERATOR
from ..comparison.excerpts import (
    advice_on_healed,
    advice_on_tolerated,
    allowed_by,
    differing_variables,
)
from ..comparison.patterns.texts import is_integer_and_float
from ..comparison.tolerances import Tolerances
from ..model import Failure, Finding, Run
from ..model.conditions import Condition, environment_of
from ..running.runner import Runner
from ..self_checks.support import not_installed, usual_value
from ..state import field_of, spelled_number
from ..text import clipped

LATE_STEP = 3
SIDES_AS_FOUND = "the engines took these sides in the run that was found, but not in this one"
UNSTEADY = "As it comes and goes, look also at threads and the garbage collector."


def with_cause(runner: Runner, failure: Failure) -> Finding:
    """Add the known mistake that gives exactly one side's result. It asks no engine."""
    finding = failure.finding
    if failure.unanswered or failure.condition:
        return finding
    if cause := runner.explain(failure.run, failure.mode, failure.results[finding.engine]):
        # A behaviour rule keeps its name, by which a regression file finds it again.
        return finding.caused_by(cause).but(
            rule=finding.rule if finding.kind == "rule" else cause.rule
        )
    reference = finding.reference
    if reference is None or reference not in runner.pool.names:
        return finding
    if cause := runner.explain(failure.run, failure.mode, failure.results[reference]):
        # Being listed first does not make an engine right.
        return finding.caused_by(cause).turned_round()
    return finding


def ask_the_others(runner: Runner, failure: Failure, found: Finding) -> Failure:
    """Add what the job's other engines do on the run, which shrinking left out.

    Every engine that was blamed when the failure was `found` stays so.
    """
    finding, names = failure.finding, runner.pool.names
    if failure.unanswered and len(names) > 1:
        others = runner.only({*names} - {finding.engine})
        if not (answered := others.play_one(failure.run, failure.mode).results):
            detail = "every engine fails on this run, so none of it could be compared"
            return failure.reworded(detail=detail)
        if all(result.error for result in answered.values()):
            detail = f"the last choice is refused by {', '.join(answered)}"
            return failure.reworded(field="error", detail=detail)
        return failure.reworded(detail=f"{', '.join(answered)} played this run to its end")
    if finding.kind == "mismatch" and len(names) > 2:
        for other in (each.finding for each in runner.play_one(failure.run, failure.mode).failures):
            if other.step == finding.step and {*other.blamed} >= {*found.blamed}:
                return failure.reworded(agreement=other.agreement, outcomes=other.outcomes)
        if found.agreement:
            finding = finding.but(agreement=found.agreement).with_detail(SIDES_AS_FOUND)
            return replace(failure, finding=finding)
    return failure


def with_condition_in_words(runner: Runner, finding: Finding, condition: Condition) -> Finding:
    """Put the condition in the finding, both in words and for `replay`."""
    [engine] = runner.pool.only([finding.engine]).engines
    if condition.settings and not condition.usual:
        names = environment_of(condition.settings)
        condition = condition.but(
            usual=tuple(f"{name}={usual_value(engine, name)}" for name in names),
            installed=not not_installed(engine, condition.settings),
        )

    def shown(run: Run) -> str:
        picks = f"the picks {' '.join(map(str, run.picks))}" if run.picks else ""
        seed = f" (seed {run.seed})" if run.seed != 1 else ""
        return clipped(runner.inputs.show(run.choices) or picks or "no choices", 600) + seed

    lines = [*condition.particulars(shown)]
    times, tried = condition.shown or (0, 0)
    fix = condition.fix_for(finding.field)
    if times < tried:
        lines.append(f"it comes and goes: it showed in {times} of {tried} further tries")
        if fix != Condition.fix:  # That one names them already.
            fix = f"{fix} {UNSTEADY}"
    if not condition.can_judge:
        lines.append(
            "its rerun cannot judge a fix, and so never passes; run the whole job again for that"
        )
    return finding.but(condition=condition, fix=fix, detail=None).with_detail(
        *lines, finding.detail
    )


def with_advice(runner: Runner, finding: Finding) -> Finding:
    """Say where else the cause may lie: behind a blip or a tolerance, or in unreported state.

    A draw on one side shows only when a later draw is used, which may be long after.
    """
    if advice := _advice_on_a_whole_float(runner, finding):
        return finding.but(advice=advice)
    later, group = finding.aftermath, finding.group or finding.field or ""
    if later and later.heals(group) and later.outlasting(group) and not finding.call:
        finding = finding.but(advice=finding.advice or advice_on_healed(group))
    if finding.cause or not (finding.differences and runner.seeded and finding.actual_steps):
        return finding
    if earlier := _differing_earlier(runner, finding):
        otherwise = f" If it is harmless: {finding.advice}" if finding.advice else ""
        return finding.but(advice=advice_on_tolerated(earlier) + otherwise)
    if finding.pattern or finding.mark or finding.advice:
        return finding
    reported = any(map(GENERATOR.search, finding.actual_steps[-1].state.flat()))
    numbers = [*map(spelled_number, (finding.expected, finding.actual))]
    a_slip = None not in numbers and abs((numbers[0] or 0) - (numbers[1] or 0)) == 1
    if reported or a_slip or (finding.step or 0) < LATE_STEP:
        return finding
    tolerances = runner.comparator.tolerances
    any_given = any(each.pattern not in tolerances.unasked for each in tolerances.each)
    differs = "differs beyond the tolerances" if any_given else "differs"
    return finding.but(
        advice=f"nothing that is reported {differs} before step {finding.step}, so the cause may"
        " lie in state that is not. If the game has a random generator, report its state in vars,"
        " or pass each draw through mark(label, value)."
    )


def _advice_on_a_whole_float(runner: Runner, finding: Finding) -> str | None:
    """Name the kit's `float`, if a JavaScript engine gave an integer for an equal float."""
    if finding.cause or not is_integer_and_float(finding.expected, finding.actual):
        return None
    name = finding.engine if type(spelled_number(finding.actual)) is int else finding.reference
    if not any(e.name == name and e.hello.language == "javascript" for e in runner.pool.engines):
        return None
    return (
        "JavaScript's kit reports a whole number as an integer."
        f" If {finding.group or finding.field} is a float, report it in {name}'s adapter as"
        " float(x), with float imported from the kit."
    )


def _differing_earlier(runner: Runner, finding: Finding) -> list[str]:
    """Name the fields that the user's tolerances allowed to differ before the finding's step."""
    sides = zip(finding.expected_steps or (), finding.actual_steps or (), strict=False)
    rows = [
        row for row in enumerate(sides, finding.steps_start_at()) if row[0] < (finding.step or 0)
    ]
    tolerances = runner.comparator.tolerances
    unasked = Tolerances(tolerances.unasked)
    fields = map(field_of, differing_variables(rows, allowed_by(tolerances)))
    return [field for field in fields if not unasked.ignores(field)]
