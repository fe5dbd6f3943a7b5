"""Comparing logs with engines that play the same inputs."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ..model import Step
from ..state import FieldPath, Flat, spell
from ..text import counted, listed
from .comparator import LogComparator, Pair
from .comparing import ENTRIES_BEFORE
from .coverage import StepCoverage
from .dumps import Dumps
from .fields import matched_by, root
from .log import Entry, Log, LogWarning, ReadAgain
from .matches import unmatched_line_warnings
from .ordering import OrderedLog
from .rows import Rows, as_read
from .states import repair_truncated_value, where, with_rows_named
from .values import as_hex

Play = Callable[[], Iterable[Mapping[str, Step]]]
"""Plays the run, and gives each of its steps by engine."""


class _LoggedFields:
    """Cuts an engine's state down to what a log holds, but hides nothing that the log has lost.

    A log may leave out any top-level field. It may leave out a member that it has never had, if
    the engine had that from when its map was first compared. A member that comes later is an event.
    """

    def __init__(self) -> None:
        self.left_out: set[str] = set()
        self._seen: set[str] = set()
        """The names that the log has had, with their indices folded."""
        self._before: Flat = {}

    def of(self, state: Flat, logged: Flat) -> Flat:
        now = {_general(name) for name in logged}
        kept = {n: v for n, v in state.items() if n in logged or self._lost(n, logged, now)}
        self._seen |= now
        self._before = state
        return kept

    def _lost(self, name: str, logged: Flat, now: set[str]) -> bool:
        if root(name) not in logged:
            self.left_out.add(root(name))
            return False
        general, last = _general(name), FieldPath(name).last()
        if general in self._seen or general in now:
            return True
        if general in self.left_out or last is None or _general(last.parent) in self.left_out:
            self.left_out.add(general)
            return False
        if last.parent not in logged or logged[last.parent] == spell({}):
            return True
        if last.parent.endswith("]"):  # A new element may have members that no other has had.
            came_later = last.parent in self._before
        else:
            came_later = _general(last.parent) in self._seen
        if came_later:
            return True
        self.left_out.add(general)
        return False


def _general(name: str) -> str:
    return FieldPath(name).without_indices().name


class LogAgainstEngines:
    """Compares one log with each engine in turn. The first engine is its reference."""

    def __init__(self, log: Log, engines: Sequence[str], comparator: LogComparator) -> None:
        self.log, self.reference = log, engines[0]
        self._ordered = OrderedLog(log)
        self.comparators = {engine: replace(comparator, events=set()) for engine in engines}
        self.start()

    def start(self) -> None:
        self.comparators = {
            engine: each.for_second_reading() for engine, each in self.comparators.items()
        }
        self.coverage = StepCoverage([self.reference, self.log.name])
        self._fields = {engine: _LoggedFields() for engine in self.comparators}
        self._open_end: LogWarning | None = None
        self._entries = (entry for batch in self._ordered.batches() for entry in batch.entries())
        self._ahead: Entry | None = None
        self._latest: deque[Entry] = deque(maxlen=ENTRIES_BEFORE + 1)

    def add(self, number: int, steps: Mapping[str, Step], states: dict[str, Flat]) -> None:
        """Compare one step. `states` keeps each engine's flat variables for the other logs."""
        entry, name = self._entry_for(number), self.log.name
        present = {self.reference: self.reference in steps, name: entry is not None}
        if names := tuple(filter(present.get, present)):
            self.coverage.add(names, [number])
        wanted = [e for e in steps if len(self.comparators[e].wanted([e, name])) > 1]
        if entry is None or not wanted:
            return
        self._latest.append(entry)
        logged = self.log.variables(entry)
        for engine in wanted:
            if engine not in states:
                states[engine] = steps[engine].state.flat()
            comparator, state = self.comparators[engine], self.log.hex.read(states[engine])
            own, warning = repair_truncated_value(self.log, entry, logged, state)
            self._open_end = self._open_end or warning
            if isinstance(self.log, Rows):
                own = with_rows_named(own, state)
                state = self._with_rows_in_hex(state)
            sides = {engine: state, name: own}
            sides = {side: matched_by(each, comparator.match_by) for side, each in sides.items()}
            sides = comparator.in_one_case(sides, {engine: 1, name: 0}, isinstance(self.log, Rows))
            sides[engine] = self._fields[engine].of(sides[engine], sides[name])
            comparator.add(number, sides, self._locate)

    def _with_rows_in_hex(self, state: Flat) -> Flat:
        """Apply `--hex` to the members of a list's elements, as it applies to the log's rows."""
        has = self.log.hex.has
        return {n: as_hex(v) if has(n.partition("].")[2]) else v for n, v in state.items()}

    def _locate(self, pair: Pair, variable: str) -> Iterator[str]:
        return where(self.log, [*self._latest], variable)

    def _entry_for(self, number: float) -> Entry | None:
        while entry := self._ahead or next(self._entries, None):
            self._ahead = entry if entry.step > number else None
            if entry.step >= number:
                return entry if entry.step == number else None
            self.coverage.add((self.log.name,), [entry.step])
        return None

    def finish(self) -> None:
        self._entry_for(float("inf"))

    def notes(self) -> Iterator[str]:
        yield from self.coverage.notes()
        yield from self._ordered.notes()
        if isinstance(self.log, Dumps) and (names := [*self.log.by_name]):
            yield f"{self.log.name}: not compared, since they are no steps: {listed(names)}"
        if fields := sorted(self._fields[self.reference].left_out - {self.log.key}):
            yield (
                f"not compared where {self.log.name} leaves them out:"
                f" {counted(len(fields), 'field')} of {self.reference} ({listed(fields)})"
            )

    def warnings(self) -> Iterator[LogWarning]:
        yield from self._ordered.warnings()
        yield from self.coverage.ends_early(self.log.name)
        yield from self.coverage.ends_early(self.reference)
        yield from unmatched_line_warnings([as_read(self.log)])
        yield from filter(None, [self._open_end])
        yield from self.comparators[self.reference].warnings()


def compare_with_engines(logs: Sequence[LogAgainstEngines], play: Play) -> None:
    while True:
        with suppress(ReadAgain):
            for number, steps in enumerate(play()):
                states: dict[str, Flat] = {}
                for compared in logs:
                    compared.add(number, steps, states)
            for compared in logs:
                compared.finish()
            return
        for compared in logs:
            compared.start()
