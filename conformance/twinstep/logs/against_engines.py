"""Comparing logs with engines that play the same inputs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from ..model import Step
from ..state import FieldPath, Flat
from ..text import counted, listed
from .comparator import LogComparator
from .coverage import StepCoverage
from .fields import matched_by, repair_truncated_value, root, variables
from .log import Entry, Log, LogWarning
from .opening import spell_columns
from .ordering import OrderedLog, ReadAgain

Play = Callable[[], Iterable[Mapping[str, Step]]]
"""Plays the run, and gives each of its steps by engine."""


class _LoggedFields:
    """Cuts an engine's state down to what a log holds, but hides nothing that the log has lost.

    A log may leave out any top-level field. Of a map, it may leave out the members that it starts
    without, and of a list's elements, those that it has never had.
    """

    def __init__(self) -> None:
        self.left_out: set[str] = set()
        self._seen: set[str] = set()
        self._started = False

    def of(self, state: Flat, logged: Flat) -> Flat:
        general = {FieldPath(name).without_indices().name for name in logged}
        self._seen |= general - logged.keys()
        kept = {n: value for n, value in state.items() if n in logged or self._lost(n, logged)}
        self._started = True
        return kept

    def _lost(self, name: str, logged: Flat) -> bool:
        if root(name) not in logged:
            self.left_out.add(root(name))
            return False
        general = FieldPath(name).without_indices().name
        if general not in self._seen and (not self._started or general != name):
            self.left_out.add(general)
            return False
        return general in self._seen or general not in self.left_out


class LogAgainstEngines:
    """Compares one log with each engine in turn. The first engine is its reference."""

    def __init__(
        self, log: Log, engines: Sequence[str], comparator: Callable[[], LogComparator]
    ) -> None:
        self.log, self.reference = log, engines[0]
        self._ordered = OrderedLog(log)
        self.comparators = {engine: comparator() for engine in engines}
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

    def add(self, number: int, steps: Mapping[str, Step], states: dict[str, Flat]) -> None:
        """Compare one step. `states` keeps each engine's flat variables for the other logs."""
        entry = self._entry_for(number)
        present = {self.reference: self.reference in steps, self.log.name: entry is not None}
        if names := tuple(filter(present.get, present)):
            self.coverage.add(names, [number])
        wanted = [e for e in steps if len(self.comparators[e].wanted([e, self.log.name])) > 1]
        if entry is None or not wanted:
            return
        logged = variables(self.log, entry)
        for engine in wanted:
            if engine not in states:
                states[engine] = steps[engine].state.flat()
            own, warning = repair_truncated_value(self.log, entry, logged, states[engine])
            self._open_end = self._open_end or warning
            comparator = self.comparators[engine]
            own, state = (matched_by(each, comparator.match_by) for each in (own, states[engine]))
            state = self._fields[engine].of(state, own)
            comparator.add(number, {engine: state, self.log.name: own})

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
        if fields := sorted(self._fields[self.reference].left_out - {self.log.key}):
            yield (
                f"not compared where {self.log.name} leaves them out:"
                f" {counted(len(fields), 'field')} of {self.reference} ({listed(fields)})"
            )

    def warnings(self) -> Iterator[LogWarning]:
        yield from self._ordered.warnings()
        yield from filter(None, [self._open_end])
        yield from self.comparators[self.reference].warnings()


def compare_with_engines(logs: Sequence[LogAgainstEngines], play: Play) -> None:
    while True:
        with suppress(ReadAgain):
            for number, steps in enumerate(play()):
                if not number:
                    names = [name for step in steps.values() for name in step.state.flat()]
                    spell_columns([compared.log for compared in logs], names)
                states: dict[str, Flat] = {}
                for compared in logs:
                    compared.add(number, steps, states)
            for compared in logs:
                compared.finish()
            return
        for compared in logs:
            compared.start()
