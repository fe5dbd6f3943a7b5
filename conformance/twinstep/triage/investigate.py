"""From a failure to a finding that says what to fix."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain

from ..engines.client import EngineClient
from ..errors import JobError
from ..model import Failure, Finding
from ..parallel import thread_map
from ..running.runner import Runner
from ..running.self_checks import alone, first_departure, repeats
from .examine import (
    examined,
    from_its_results,
    going_on,
    led_by_its_reference,
    other_runs,
    with_advice,
)
from .locate import located
from .marks import with_first_mark
from .reproduce import reproducer_for
from .rerun import with_replay_command
from .self_disagreement import as_a_rerun_shows_it, needing_earlier_runs, smallest_case
from .shrink import shrink


def investigate(runner: Runner, failure: Failure, shrinking: bool = True) -> Finding:
    """Rule out an engine that disagrees with itself; then locate, shrink and explain."""
    led = replace(runner, pool=led_by_its_reference(runner.pool, failure.finding))
    finding = _investigated(led, failure, shrinking)
    if finding.choices is None:
        return finding
    rerun = with_replay_command(runner, finding.as_the_state_shows_it())
    return finding.but(reproduce=rerun.reproduce) if finding.effect else rerun


def _investigated(runner: Runner, failure: Failure, shrinking: bool) -> Finding:
    origin, budget = failure, runner.shrink_steps * shrinking
    tolerances = runner.comparator.tolerances
    if failure.finding.kind != "nondeterministic" and not failure.condition:
        failure = unrepeatable(runner, failure) or located(runner, failure)
    if failure.finding.choices is None:
        failure = needing_earlier_runs(runner, origin, budget) or failure
    if failure.condition:
        return from_its_results(smallest_case(runner, failure, budget), tolerances)
    found, finding = failure, failure.finding
    if finding.choices is None or finding.kind == "nondeterministic":
        return finding
    if failure.run.picks:
        failure = failure.reworded(choices=[*failure.run.choices], picks=[*failure.run.picks])
    elif shrinking and finding.kind != "timeout":
        shrunk = shrink(reproducer_for(runner, failure), failure)
        failure = as_a_rerun_shows_it(runner, [shrunk, failure], origin, budget)
        if failure.condition:
            return from_its_results(failure, tolerances)
    if failure.unanswered and len(runner.pool.names) > 1:
        failure = _beside_the_others(runner, failure)
    finding = explained(runner, failure)
    if finding.kind != "mismatch" or failure.unanswered:
        return finding
    finding = finding.but(agreement=origin.finding.agreement)
    run, others = going_on(failure, found, origin.uncut or origin.run), [*other_runs(origin)]
    # A state that only this visits may be too large, or badly packed. The finding stands.
    with suppress(JobError):
        finding = examined(runner, finding, run, others)
        if not finding.cause:
            finding = with_first_mark(runner, finding, run, others, shrinking=budget > 0)
    return with_advice(runner, finding)


def unrepeatable(runner: Runner, failure: Failure) -> Failure | None:
    """The failure to report instead, if an engine gives this run more than one answer."""
    if failure.unanswered:
        return None

    def check(name: str) -> list[Failure]:
        one, runs = alone(runner, name), [failure.run]
        conditions = repeats(one, runs, failure.mode)
        found = first_departure(one, runs, [failure.results[name]], conditions)
        return [replace(each, histories=failure.histories) for each in found]

    found = thread_map(check, [name for name in runner.pool.names if name in failure.results])
    return next(chain.from_iterable([*found]), None)


def _beside_the_others(runner: Runner, failure: Failure) -> Failure:
    others = runner.only({*runner.pool.names} - {failure.finding.engine})
    if answered := others.play_one(failure.run, failure.mode).results:
        if all(result.error for result in answered.values()):
            detail = f"the last choice is refused by {', '.join(answered)}"
            return failure.reworded(field="error", detail=detail)
        return failure.reworded(detail=f"{', '.join(answered)} played this run to its end")
    return failure.reworded(
        detail="every engine fails on this run, so none of it could be compared"
    )


def explained(runner: Runner, failure: Failure) -> Finding:
    """With its cause, and what its engine writes to standard error on this run."""
    finding = _with_cause(runner, failure)
    one = runner.only([finding.engine])
    if failure.unanswered or not any(earlier := one.pool.each(EngineClient.log)):
        return finding
    one.pool.restart()  # So that other runs' lines are left out.
    one.play_one(failure.run, failure.mode)
    return finding.but(stderr=one.pool.each(EngineClient.log)[0] or earlier[0])


def _with_cause(runner: Runner, failure: Failure) -> Finding:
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
