"""Visiting every reachable state of a story, breadth first."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from ..judge.referee import Referee
from ..judge.tolerances import EXACT
from ..panel.panel import Batch, Panel
from ..panel.tally import Tally
from ..progress import progress
from ..runs import EVERY_STEP, FINAL_ONLY, Run, Step
from ..text import counted

DEFAULT_MAX_STATES = 200_000
BATCH_RUNS = 2_000


@dataclass(frozen=True, slots=True)
class _Route:
    """A run that is yet to be played, and the steps before its last."""

    choices: list[str]
    earlier: list[Step]


def visit_every_state(panel: Panel, tally: Tally, max_states: int) -> None:
    """Reach each state by one shortest route, and take every choice that it offers."""
    seen: set[bytes] = set()
    level, played, whole = [_Route([], [])], 0, True
    with progress(f"{panel.program.name}: every state", None) as advance:
        while level:
            routes, level = level, []
            for route, step in _judged(panel, tally, routes):
                played += 1
                if step is None:
                    whole = False  # What lies beyond a failure means nothing.
                    continue
                state = msgspec.json.encode((step.at, step.vars), order="sorted")
                if state in seen:
                    continue
                if len(seen) == max_states:
                    tally.errors.append(
                        f"{panel.program.name}: not exhaustive: it has more than"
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
    tally.notes.append(f"{panel.program.name}: {claim}")


def _judged(
    panel: Panel, tally: Tally, routes: list[_Route]
) -> Iterator[tuple[_Route, Step | None]]:
    """Each route with its final step, or with None if it fails."""
    # Every prefix was judged already, so final states are enough. But with a tolerance the
    # reference's earlier steps cannot stand for another engine's when rules are checked.
    mode = FINAL_ONLY if panel.tolerances == EXACT else EVERY_STEP
    done = 0
    while done < len(routes) and not tally.exhausted:
        part = routes[done : done + BATCH_RUNS]
        batch = panel.judge([Run(choices=route.choices) for route in part], mode)
        if mode == FINAL_ONLY:
            _judge_steps(panel, tally, part, batch)
        tally.add(batch)
        for index, result in enumerate(batch.results):
            yield part[index], None if index in batch.flaws else result.steps[-1]
        done += len(batch.results)
        if len(batch.results) < len(part):
            yield routes[done], None
            done += 1
    tally.counts.not_judged += len(routes) - done
    if done < len(routes):
        yield routes[done], None


def _judge_steps(panel: Panel, tally: Tally, routes: list[_Route], batch: Batch) -> None:
    """Put each run's steps together from its prefixes, for the rules that need them all."""
    referee = Referee(panel.names, rules=panel.rules)
    for index, (route, result) in enumerate(zip(routes, batch.results, strict=False)):
        if index in batch.flaws or not route.choices:
            continue
        whole, run = replace(result, steps=route.earlier + result.steps), Run(route.choices)
        tally.coverage.moves[route.earlier[-1].at, route.choices[-1], result.steps[0].at] += 1
        if findings := referee.judge(run, [whole] * len(referee.names), EVERY_STEP):
            results = dict.fromkeys(referee.names, whole)
            batch.flaws[index] = [panel.flaw(f, run, EVERY_STEP, results) for f in findings]
