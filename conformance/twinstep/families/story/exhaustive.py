"""Visiting every reachable state of a story, breadth first."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

import msgspec
from msgspec.structs import replace

from ...comparison.tolerances import EXACT
from ...model import EVERY_STEP, FINAL_ONLY, Run, RunOutcome, Step
from ...progress import progress
from ...running.runner import Runner
from ...running.totals import Totals
from ...spans import in_slices
from ...text import counted

BATCH_RUNS = 2_000


@dataclass(frozen=True, slots=True)
class _Route:
    """A run that is yet to be played, and the steps before its last."""

    choices: list[str]
    earlier: list[Step]


def visit_every_state(runner: Runner, totals: Totals, max_states: int) -> None:
    """Reach each state by one shortest route, and take every choice that it offers."""
    seen: set[bytes] = set()
    level, played, whole = [_Route([], [])], 0, True
    with progress(f"{runner.program.name}: every state", None) as advance:
        while level:
            routes, level = level, []
            for route, step in _judged(runner, totals, routes):
                played += 1
                if step is None:
                    whole = False  # What lies beyond a failure means nothing.
                    continue
                state = msgspec.json.encode((step.at, step.state.flat()), order="sorted")
                if state in seen:
                    continue
                if len(seen) == max_states:
                    totals.errors.append(
                        f"{runner.program.name}: not exhaustive: it has more than"
                        f" {counted(max_states, 'reachable state')}; raise --max-states"
                    )
                    return
                seen.add(state)
                advance(1)
                steps = [*route.earlier, step]
                level += [_Route([*route.choices, choice], steps) for choice in step.offered]
    states, choices = counted(len(seen), "reachable state"), counted(played - 1, "choice")
    if whole:
        claim = (
            f"exhaustive: visited all {states} (node and variables), each by one shortest route,"
            f" and took all {choices} that they offer. An engine that hides state may still"
            " differ on another route"
        )
    else:
        claim = f"not exhaustive: visited {states}, and none that lies beyond a failure"
    totals.notes.append(f"{runner.program.name}: {claim}")


def _judged(
    runner: Runner, totals: Totals, routes: list[_Route]
) -> Iterator[tuple[_Route, Step | None]]:
    """Give each route with its final step, or with None if it fails."""
    # Every prefix was judged already, so final states are enough. But with a tolerance the
    # reference's earlier steps cannot stand for another engine's when rules are checked.
    mode = FINAL_ONLY if runner.comparator.tolerances == EXACT else EVERY_STEP
    outcomes = chain.from_iterable(
        runner.play([Run(route.choices) for route in some], mode)
        for some in in_slices(routes, BATCH_RUNS)
    )
    if mode == FINAL_ONLY:
        outcomes = chain(map(partial(_with_earlier_steps, runner, totals), routes, outcomes))
    done = 0
    for done, outcome in enumerate(totals.counting(outcomes), 1):
        result = None if outcome.failures else outcome.result
        yield routes[done - 1], result.steps[-1] if result else None
    totals.counts.not_judged += len(routes) - done
    if done < len(routes):
        yield routes[done], None


def _with_earlier_steps(
    runner: Runner, totals: Totals, route: _Route, outcome: RunOutcome
) -> RunOutcome:
    """Put a run's steps together from its prefixes, for the rules that need them all."""
    if (result := outcome.result) and route.choices and not outcome.failures:
        totals.coverage.moves[route.earlier[-1].at, route.choices[-1], result.steps[0].at] += 1
        whole = replace(result, steps=route.earlier + result.steps)
        answers = dict.fromkeys(outcome.answers, whole)
        outcome.failures = runner.compared(
            RunOutcome(outcome.run, EVERY_STEP, {**answers})
        ).failures
    return outcome
