"""Searching a game as `diff` does, and remembering which runs show what."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import nsmallest
from operator import itemgetter

from ..formats.golden_rows import Sampling
from ..model import Result, Run, Value
from ..progress import progress
from ..running.runner import Runner
from ..running.sampling import widened
from ..running.totals import Totals
from ..search.explorer import EXPLORED_SHARE, Explorer, Plan
from ..spans import in_slices
from .behaviours import (
    BEFORE_ENDINGS,
    HIGHEST,
    INITIAL_CHECKSUM,
    INITIAL_STATE,
    LOWEST,
    Behaviour,
    Observer,
    Transition,
    at_bound,
    behaviours_of,
    quantity,
)

RUNS_AT_A_TIME = 100
FEW_VALUES = 24
"""Each value of a field is worth a step if the field has at most this many."""
MAX_CANDIDATES = 1_000
"""After this many runs, one is kept as a possible long run only if it shows a new behaviour."""
COMPARED_ROUTES = 50
MAX_TOPICS = 20_000
"""Past this many, no further topic is followed. That bounds time and memory."""

Topic = tuple[Hashable, ...]
Detail = tuple[Topic, Hashable]
"""Something finer than a behaviour: a topic, such as a field, and one of its values."""


@dataclass(eq=False)
class Candidate:
    """A run of the search, with the first step at which it shows each detail."""

    run: Run
    ends: bool
    details: dict[Detail, int] = field(default_factory=dict)


@dataclass
class Extreme:
    """The furthest that a number has gone in one direction, and the runs that go as far."""

    side: int
    value: float
    holders: dict[Candidate, int]

    @property
    def is_common(self) -> bool:
        return len(self.holders) > COMPARED_ROUTES

    def reach(self, value: float, candidate: Candidate, step: int) -> None:
        if value != self.value:
            self.value, self.holders = value, {}
        if len(self.holders) < MAX_CANDIDATES:
            self.holders.setdefault(candidate, step)

    def routes(self) -> list[Run]:
        """List some of the different ways there, the shortest first."""
        nearest = nsmallest(COMPARED_ROUTES, self.holders.items(), key=itemgetter(1))
        runs = (each.run.prefix(step) for each, step in nearest)
        return sorted({(run.seed, *run.choices): run for run in runs}.values(), key=Run.length)


class Survey:
    """What the runs of a search have shown."""

    def __init__(self, observer: Observer) -> None:
        self.observer = observer
        self.shortest: dict[Behaviour, Run] = {}
        """The shortest run that shows each behaviour."""
        self.runs_showing: Counter[Behaviour] = Counter()
        self.candidates: list[Candidate] = []
        self.bounds: dict[tuple[str, int], float] = {}
        self.has_digests = False
        self._values: defaultdict[Topic, set[Hashable]] = defaultdict(set)
        self._extremes: dict[Topic, tuple[Extreme, Extreme]] = {}
        self._effects: dict[Hashable, int] = {}
        self._steps = 0
        self._steps_changing: Counter[str] = Counter()

    def add(self, seed: int, result: Result) -> None:
        candidate = Candidate(Run(result.choices, seed=seed), bool(result.ending))
        known = len(self.shortest)
        shown = {INITIAL_STATE: 0, INITIAL_CHECKSUM: 0}
        met: defaultdict[Hashable, set[tuple[str, Value]]] = defaultdict(set)
        self.has_digests |= result.digest is not None
        for name, value in result.steps[0].state.flat().items():
            if own := self.observer.field_of(name):
                self._note_extremes(("start", own), quantity(value), candidate, 0)
        for transition in self.observer.transitions(result):
            self._steps += 1
            self._steps_changing.update({name for name, _, _ in transition.changed})
            for behaviour in behaviours_of(transition, {}):
                shown.setdefault(behaviour, transition.number)
            self._add_details(candidate, transition, met)
        self.runs_showing.update(shown.keys())
        for behaviour, step in shown.items():
            candidate.details[(behaviour,), None] = step
            if behaviour not in self.shortest or step < self.shortest[behaviour].length():
                self.shortest[behaviour] = candidate.run.prefix(step)
        if len(self.candidates) < MAX_CANDIDATES or len(self.shortest) > known:
            self.candidates.append(candidate)

    def _add_details(
        self, candidate: Candidate, step: Transition, met: dict[Hashable, set[tuple[str, Value]]]
    ) -> None:
        """Note what a comparison or a constant in the game's code may depend on.

        A choice has one effect on one side of a comparison, and another on the other. So the
        comparison's edge is where a number is at an extreme among the steps with that effect.
        """

        def note(topic: Topic, value: Hashable) -> None:
            followed = topic in self._values or len(self._values) < MAX_TOPICS
            if followed and len(values := self._values[topic]) <= FEW_VALUES:
                values.add(value)
                candidate.details.setdefault((topic, value), step.number)

        def note_extremes(topic: Topic, number: float | None) -> None:
            self._note_extremes(topic, number, candidate, step.number)

        effect = self._effects.setdefault(
            (step.kinds, step.fields, step.ending), len(self._effects)
        )
        note(("place", step.before.at), (step.kinds, step.after.at))
        note(("offer", step.fields), tuple(step.after.offered))
        note(("output", step.kinds), tuple(step.after.output))
        for name, old, new in step.changed:
            note(("value", name), new)
            before, after = quantity(old), quantity(new)
            note_extremes(("value", name), after)
            note_extremes(("after", effect, name), after)
            if before is not None and after is not None:
                note(("change", step.kinds, name), after - before)
                note_extremes(("change", step.kinds, name), after - before)
        fresh = step.before.state.flat().items() - met[effect]
        met[effect] |= fresh
        for name, value in sorted(fresh, key=itemgetter(0)):
            if (own := self.observer.field_of(name)) in self._steps_changing:
                note(("before", step.kinds, own), value)
                note_extremes(("before", effect, own), quantity(value))

    def _note_extremes(
        self, topic: Topic, number: float | None, candidate: Candidate, step: int
    ) -> None:
        if number is None:
            return
        if known := self._extremes.get(topic):
            if number <= known[0].value:
                known[0].reach(number, candidate, step)
            if number >= known[1].value:
                known[1].reach(number, candidate, step)
        elif len(self._extremes) < MAX_TOPICS:
            first = {candidate: step}
            self._extremes[topic] = (
                Extreme(LOWEST, number, first),
                Extreme(HIGHEST, number, {**first}),
            )

    def conclude(self, max_steps: int) -> None:
        """Decide which extremes are bounds, and which details are worth a step.

        An extreme that only one route reaches is chance, as is that of a random generator.
        """
        for candidate in self.candidates:
            candidate.details = {
                detail: step
                for detail, step in candidate.details.items()
                if len(self._values.get(detail[0], ())) <= FEW_VALUES
            }
        extremes = ((topic, each) for topic, both in self._extremes.items() for each in both)
        for topic, extreme in extremes:
            name, side, routes = str(topic[-1]), extreme.side, extreme.routes()
            if topic[0] == "value":
                self.bounds[name, side] = extreme.value
            if routes[0].length() >= max_steps or (len(routes) < 2 and not extreme.is_common):
                continue
            for candidate, step in extreme.holders.items():
                candidate.details[(topic, side), None] = step
            starts = self._extremes.get(("start", name), ())
            is_furthest = all(side * extreme.value >= side * each.value for each in starts)
            # Zero is a behaviour of its own.
            if topic[0] == "value" and extreme.value and is_furthest:
                ended = [each.run for each in extreme.holders if each.ends]
                route = next((run for run in routes if run not in ended), routes[0])
                bound = at_bound(name, side)
                bound = bound.at_an_ending() if route in ended else bound
                self.shortest[bound], self.runs_showing[bound] = route, len(extreme.holders)
        # What a step can do without ending the run needs no second case that ends it.
        for behaviour in [each for each in self.shortest if each.rung in BEFORE_ENDINGS]:
            self.shortest.pop(behaviour.at_an_ending(), None)

    def always_changes(self, name: str) -> bool:
        return self._steps_changing[name] == self._steps


def search(
    runner: Runner,
    totals: Totals,
    survey: Survey,
    sampling: Sampling,
    paths: int,
    given: Sequence[tuple[str, Run]] = (),
) -> None:
    """Compare the engines on given, sampled and explored runs, and add those to the survey."""
    explorer = _Surveyor(runner, totals, Plan(sampling.seed, sampling.max_steps), survey)
    explored = round(paths * EXPLORED_SHARE)
    totals.recorded += given
    with progress(f"searching {runner.program.name}", paths + explored) as advance:
        explorer.start_from([run for _, run in given])
        for numbers in in_slices(range(paths), RUNS_AT_A_TIME):
            runs = runner.sampled(sampling.seed, numbers, sampling.max_steps)
            if totals.coverage.met_wide_offer:
                runs = widened(runner, sampling.seed, numbers, runs)
            advance(sum(1 for _ in explorer.play(runs)))
            if totals.counts.failed:
                return
        while explorer.runs < explored and not totals.counts.failed:
            advance(explorer.epoch(explored - explorer.runs))
    survey.conclude(sampling.max_steps)


class _Surveyor(Explorer):
    """An explorer whose runs keep every variable, for the survey to see."""

    def __init__(self, runner: Runner, totals: Totals, plan: Plan, survey: Survey) -> None:
        super().__init__(runner, totals, plan)
        self._survey = survey

    def play(self, runs: Sequence[Run]) -> Iterator[tuple[Run, Result | None]]:
        for outcome in self.totals.counting(self.runner.play(runs)):
            result = None if outcome.failures or not outcome.result else outcome.result.plain()
            if result:
                self._survey.add(outcome.run.seed, result)
            yield outcome.run, result
