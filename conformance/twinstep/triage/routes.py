"""Short routes through a program, gathered by a bounded breadth-first search."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from ..model import Step
from ..model.runs import PlainStep, packed_size
from .shrink_state import Route, ShrinkState

MAX_DEPTH = 64
SEARCH_RUNS = 2_400
MAX_LEVEL_RUNS = 400
WAYS_KEPT = 4
# The search keeps the states that it meets, so it is not for large ones.
MAX_STATE_BYTES = 4_000

Place = str | None


def state_of(step: Step) -> Hashable:
    return step.at, step.state.key(), tuple(step.offered)


class RouteIndex:
    def __init__(self) -> None:
        self.routes: defaultdict[Place, list[tuple[Route, PlainStep]]] = defaultdict(list)
        """A route to each state that was seen at a place, the simplest first."""
        self.moves: defaultdict[Place, dict[tuple[str, Place], None]] = defaultdict(dict)
        """The choices that were taken at a place, and where they led. An ordered set."""

    def ways_from(self, start: Place, longest: int) -> Iterator[tuple[Route, Place]]:
        """A few ways of each length to each place. A condition may bar any of them."""
        level: list[tuple[Route, Place]] = [((), start)]
        for _ in range(longest):
            arrivals: defaultdict[Place, list[Route]] = defaultdict(list)
            for way, place in level:
                for choice, to in self.moves[place]:
                    arrivals[to].append((*way, choice))
            level = [(way, to) for to, ways in arrivals.items() for way in ways[:WAYS_KEPT]]
            level = level[:MAX_LEVEL_RUNS]
            yield from level


def survey(state: ShrinkState) -> RouteIndex:
    """Search from the start, the simplest routes first, until one fails or none is simpler.

    A level that is too wide keeps first the states that show a value new to their place. If none
    is too wide, the route found is the simplest there is, unless an engine hides state.
    """
    route_index = RouteIndex()
    if packed_size(state.steps[-1:]) > MAX_STATE_BYTES:
        return route_index
    start = state.route
    depth = min(len(start), MAX_DEPTH)
    # Its runs are half as long as the route on average, and it may use half of what is left.
    runs = min(SEARCH_RUNS, state.reproducer.budget.left // (depth + 2))
    width = min(MAX_LEVEL_RUNS, runs // max(1, depth))
    states: set[Hashable] = set()
    values: set[Hashable] = set()
    level: list[tuple[Route, Place]] = [((), None)]
    for _ in range(depth + 1):
        results, kept = state.play([route for route, _ in level])
        onward: list[tuple[bool, Route, Place]] = []
        for (route, origin), result in zip(level, results, strict=False):
            if result is None or result.error:
                continue
            step = result.steps[-1].plain()
            if route:
                route_index.moves[origin][route[-1], step.at] = None
            if (seen := state_of(step)) in states:
                continue
            states.add(seen)
            route_index.routes[step.at].append((route, step))
            shown = {step.at, *((step.at, *item) for item in step.vars.items())}
            familiar = shown <= values
            values |= shown
            choices = state.inputs.worth_trying(result, start)
            onward += [(familiar, (*route, choice), step.at) for choice in choices]
        if kept is not None:
            break
        chosen = sorted(range(len(onward)), key=lambda index: onward[index][0])[:width]
        level = [onward[index][1:] for index in sorted(chosen)]
    return route_index
