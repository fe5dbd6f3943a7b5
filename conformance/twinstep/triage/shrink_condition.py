"""Shrinking a run together with its circumstance.

First the circumstance is narrowed: to one setting, few earlier runs, or one step and its wrong
inputs. Then each sequence of choices in the case goes through `shrink`, while the others stay.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeVar

from ..comparison.comparator import Comparator
from ..engines.interruptions import wrong_inputs
from ..model import EVERY_STEP, Failure, Result, Run, RunOutcome
from ..model.conditions import Circumstance
from .reproduce import Reproducer, reproducer_for
from .shrink import shrink
from .shrink_state import OUT_OF_STEPS, Route
from .tries import PROCESSES, Tries, circumstance_of

MAX_ROUNDS = 3
MAX_TRIES_EACH = 12
# The first that shows a failure alone is named. LC_ALL overrides whatever else a rerun has set.
VARIABLES = ("LC_ALL", "LANG", "LANGUAGE", "TZ")

T = TypeVar("T")


class Piece(NamedTuple):
    """One sequence of choices in a case."""

    after: Run
    """What has been played when it begins."""
    route: Sequence[str]
    case_with: Callable[[Route], tuple[Circumstance, Run]]


@dataclass
class _Case:
    """`failure` is always one that has shown, and only ever gets simpler."""

    tries: Tries
    failure: Failure
    tries_each: int
    limit: int
    gave_up: bool = False

    @property
    def circumstance(self) -> Circumstance:
        return circumstance_of(self.failure)

    def is_spent(self) -> bool:
        self.gave_up |= self.tries.cost >= self.limit
        return self.tries.cost >= self.limit

    def becomes(self, circumstance: Circumstance, run: Run | None = None) -> bool:
        """Keep the change if the failure still shows. One that comes and goes must show twice."""
        show = partial(self.tries.within, self.tries_each, circumstance, run or self.failure.run)
        if self.is_spent() or not (found := show(fresh=False)):
            return False
        if self.tries_each > 1 and not show(fresh=False):
            return False
        self.failure = found
        return True

    def changes(self, **members: object) -> bool:
        return self.becomes(self.circumstance.but(**members))

    def plain_play(self, run: Run) -> Result | None:
        runner = replace(self.tries.runner, comparator=Comparator())
        # What earlier tries left behind may crash it, but then the next process is fresh.
        return runner.play_one(run).result or runner.play_one(run).result


def shrunk_case(tries: Tries, failure: Failure, shown: tuple[int, int], budget: int) -> Failure:
    """A simpler case, for about `budget` steps of play. `shown` is how often this one shows."""
    if not budget or not shown[0] or failure.run.picks:
        return failure
    if failure.mode.save_restore:  # No step is named yet, so the run can shrink as any run does.
        failure = shrink(reproducer_for(tries.runner, failure), failure, budget)
    each = 1 if shown[0] == shown[1] else min(MAX_TRIES_EACH, 1 + 3 * shown[1] // shown[0])
    case = _Case(tries, failure, each, tries.cost + budget)
    _narrow(case)
    # Another round seldom gains anything, and so is not worth a process for each try.
    for _ in range(1 if case.circumstance.name in PROCESSES else MAX_ROUNDS):
        before = case.circumstance, case.failure.run
        number = 0
        while number < len(pieces := [*_pieces(case)]):
            _shrink_piece(case, pieces[number], budget * 2 // min(3, 1 + len(pieces) - number))
            number += 1
        _drop_what_is_needless(case)
        if before == (case.circumstance, case.failure.run) or len(pieces) == 1:
            break
    if case.gave_up:
        gave_up = f"shrinking stopped {OUT_OF_STEPS}, so a simpler case may show this too"
        return case.failure.reworded(detail=gave_up)
    return case.failure


def _narrow(case: _Case) -> None:
    name = case.circumstance.name
    if name == "unobserved" and case.circumstance.every:
        case.changes(every=0)
    if name in ("unobserved", "restore", "rollback") and case.tries.runner.pool.engines[0].streams:
        _narrow_steps(case)
    if name == "rollback":
        _name_wrong_inputs(case)
    if name == "join":  # At the step where it shows, the rest of the run is needless.
        case.changes(steps=(case.failure.run.length(),) * 2)
    if name == "settings":
        settings = case.circumstance.settings
        singles = (each for v in VARIABLES for each in settings if each.startswith(f"{v}="))
        any(case.changes(settings=(each,)) for each in singles)
    _drop_what_is_needless(case)
    if name == "after-runs":
        _name_earlier_choices(case)


def _narrow_steps(case: _Case) -> None:
    """To the latest first step and then the earliest last one, each by bisection."""
    first, last = 0, case.failure.run.length()
    too_late = last + 1
    while too_late - first > 1:
        middle = (first + too_late) // 2
        first, too_late = (
            (middle, too_late) if case.changes(steps=(middle, last)) else (first, middle)
        )
    too_early, middle = first - 1, first  # Most often one step is enough.
    while True:
        last, too_early = (
            (middle, too_early) if case.changes(steps=(first, middle)) else (last, middle)
        )
        if last - too_early <= 1:
            return
        middle = (too_early + last) // 2


def _name_wrong_inputs(case: _Case) -> None:
    """Put the inputs that were drawn at the first step in the place of random ones."""
    run, circumstance = case.failure.run, case.circumstance
    if not circumstance.steps:
        return
    step = circumstance.steps[0]
    drawn = wrong_inputs(circumstance, run, step, case.tries.runner.inputs)
    named = []
    for moves in drawn:
        ids, picks = [m for m in moves if isinstance(m, str)], [m for m in moves if type(m) is int]
        result = case.plain_play(Run([*run.choices[:step], *ids], picks, run.seed))
        named.append(tuple(result.choices[step:] if result else moves))
    for wrong in (named, map(tuple, drawn)):
        if case.changes(depth=0, wrong=tuple(wrong)):
            return


def _name_earlier_choices(case: _Case) -> None:
    earlier = case.circumstance.earlier
    if any(run.picks for run in earlier):
        played = zip(earlier, map(case.plain_play, earlier), strict=True)
        case.changes(
            earlier=tuple(Run(r.choices, seed=run.seed) if r else run for run, r in played)
        )


def _drop_what_is_needless(case: _Case) -> None:
    _fewest(case.circumstance.earlier, lambda kept: case.changes(earlier=kept), least=1)
    _fewest(case.circumstance.wrong, lambda kept: case.changes(wrong=kept), least=1)


def _fewest(items: tuple[T, ...], will_do: Callable[[tuple[T, ...]], bool], least: int) -> None:
    """Leave out spans of the items, from halves down to single ones."""
    size = len(items)
    while size > 1:
        size, start = (size + 1) // 2, 0
        while start < len(items):
            fewer = items[:start] + items[start + size :]
            if len(fewer) >= least and will_do(fewer):
                items = fewer
            else:
                start += size


def _pieces(case: _Case) -> Iterator[Piece]:
    circumstance, run = case.circumstance, case.failure.run
    first, last = circumstance.steps or (run.length(), 0)
    before, rest = run.choices[:first], run.choices[first:]

    def with_before(route: Route) -> tuple[Circumstance, Run]:
        steps = circumstance.steps and (len(route), len(route) + last - first)
        return circumstance.but(steps=steps), Run([*route, *rest], seed=run.seed)

    def with_rest(route: Route) -> tuple[Circumstance, Run]:
        return circumstance, Run([*before, *route], seed=run.seed)

    def with_wrong(number: int, route: Route) -> tuple[Circumstance, Run]:
        return circumstance.but(wrong=_put(circumstance.wrong, number, route)), run

    def with_earlier(number: int, route: Route) -> tuple[Circumstance, Run]:
        other = Run(route, seed=circumstance.earlier[number].seed)
        return circumstance.but(earlier=_put(circumstance.earlier, number, other)), run

    yield Piece(run.prefix(0), before, with_before)
    if circumstance.steps:
        yield Piece(run.prefix(first), rest, with_rest)
    for number, moves in enumerate(circumstance.wrong):
        if len(ids := [move for move in moves if isinstance(move, str)]) == len(moves):
            yield Piece(run.prefix(first), ids, partial(with_wrong, number))
    for number, other in enumerate(circumstance.earlier):
        if not other.picks:
            yield Piece(other.prefix(0), other.choices, partial(with_earlier, number))


def _put(items: tuple[T, ...], number: int, item: T) -> tuple[T, ...]:
    return (*items[:number], item, *items[number + 1 :])


def _shrink_piece(case: _Case, piece: Piece, budget: int) -> None:
    """To `shrink`, the piece is a run of its own that fails at its end."""
    if not piece.route or case.is_spent():
        return
    start, seed = piece.after.length(), piece.after.seed
    limit = case.tries.cost + budget
    shows = {hash(tuple(piece.route)): True}

    def play(runs: Sequence[Run]) -> Iterator[RunOutcome]:
        for run in runs:
            outcome = RunOutcome(run, EVERY_STEP, {})
            whole = case.plain_play(Run([*piece.after.choices, *run.choices], seed=seed))
            if whole and len(whole.choices) >= start:
                outcome.result = result = Result(whole.steps[start:], whole.choices[start:])
                route = tuple(result.choices)
                if hash(route) not in shows:
                    shows[hash(route)] = case.becomes(*piece.case_with(route))
                if shows[hash(route)]:
                    finding = case.failure.finding.but(step=None)
                    results = {finding.engine: result}
                    outcome.failures = [Failure(finding, Run(route, seed=seed), results=results)]
            yield outcome
            if outcome.failures or is_spent():
                return

    def is_spent() -> bool:
        case.gave_up |= case.tries.cost >= limit
        return case.tries.cost >= limit or case.is_spent()

    reproducer = Reproducer(play, lambda finding: True, case.tries.runner, is_spent)
    if failure := reproducer.failure_of(Run(piece.route, seed=seed)):
        shrink(reproducer, failure, budget)
