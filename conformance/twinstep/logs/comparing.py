"""Comparing logs with one another, from their first entries to their last."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence

from .alignment import Stretch, stretches
from .comparator import LogComparator, Pair
from .coverage import StepCoverage
from .fields import States, matched_by
from .log import Batch, Entry, Log, LogWarning, ReadAgain
from .matches import LinesNeeded, Matches, pass_over_same_bytes, unmatched_line_warnings
from .ordering import OrderedLog
from .rows import Rows, as_read
from .states import (
    completed,
    differing_bytes,
    repair_truncated_value,
    where,
    with_line_order,
    with_rows_named,
)
from .titles import unlike_titles

ENTRIES_BEFORE = 3


class LogComparison:
    """Reads every log to its end, if a later entry may replace one that differs."""

    def __init__(self, logs: Sequence[Log], comparator: LogComparator) -> None:
        self.logs = {log.name: log for log in logs}
        self._ordered = {log.name: OrderedLog(log) for log in logs}
        self._texts = [each for each in map(as_read, logs) if isinstance(each, Matches)]
        self.comparator = comparator
        self._start()

    def _start(self) -> None:
        self.coverage = StepCoverage([*self.logs])
        self._open_ends: dict[str, LogWarning] = {}
        self._earlier: dict[str, deque[Batch]] = {
            name: deque(maxlen=ENTRIES_BEFORE + 1) for name in self.logs
        }
        self._step = 0
        self._stopped_at: int | None = None

    def run(self) -> None:
        if len(self._texts) == len(self.logs):
            pass_over_same_bytes(self._texts)
        while True:
            try:
                return self._read()
            except LinesNeeded:
                for log in self._texts:
                    log.same_bytes = None
            except ReadAgain:
                pass
            self.comparator = self.comparator.for_second_reading()
            self._start()

    def _read(self) -> None:
        may_stop = all(log.key is None for log in self.logs.values())
        for stretch in stretches({name: log.batches() for name, log in self._ordered.items()}):
            self._add(stretch)
            if may_stop and self.comparator.is_done_with([*self.logs]):
                self._stopped_at = next(iter(stretch.values())).steps[-1]
                return

    def _add(self, stretch: Stretch) -> None:
        comparator, steps = self.comparator, next(iter(stretch.values())).steps
        self.coverage.add((*stretch,), steps)
        for name, batch in stretch.items():
            self._earlier[name].append(batch)
        names = comparator.wanted([*stretch])
        first, *others = (stretch[name] for name in names)
        if comparator.may_pass_over(names) and all(map(first.alike, others)):
            comparator.pass_over(steps[-1], names)
            return
        for row in zip(*(batch.entries() for batch in stretch.values()), strict=True):
            entries, self._step = dict(zip(stretch, row, strict=True)), row[0].step
            if comparator.may_pass_over(names) and all(row[0].alike(entries[n]) for n in names[1:]):
                comparator.pass_over(self._step, names)
            else:
                states = self._states({name: entries[name] for name in names})
                comparator.add(self._step, states, self._locate)
                names = comparator.wanted(names)

    def _states(self, entries: Mapping[str, Entry]) -> States:
        logs, tolerances = self.logs, self.comparator.tolerances
        states = {name: logs[name].variables(entry) for name, entry in entries.items()}
        raw = {n: data for n, e in entries.items() if (data := logs[n].raw_bytes(e)) is not None}
        if raw:
            return states | differing_bytes(raw, tolerances)
        # Where every file ends with no line break, that is how the game writes them.
        whole = [name for name in entries if not logs[name].open_end_of(entries[name])]
        for name, entry in entries.items() if whole else ():
            states[name], warning = repair_truncated_value(
                logs[name], entry, states[name], states[whole[0]]
            )
            if warning:
                self._open_ends[name] = warning
        if plain := [name for name in states if not isinstance(logs[name], Rows)]:
            for name in states.keys() - plain:
                states[name] = with_rows_named(states[name], states[plain[0]])
        states = {name: matched_by(own, self.comparator.match_by) for name, own in states.items()}
        if not self.comparator.trees:
            rank = {name: logs[name].typed for name in states}
            states = self.comparator.in_one_case(states, rank, rows=len(plain) < len(states))
        self._complete_last_steps(states)
        return with_line_order(states, tolerances) if self.comparator.trees else states

    def _complete_last_steps(self, states: States) -> None:
        """Judge only the lines that there are of a step in which its log stops."""
        going_on = [name for name in states if self._ordered[name].goes_past(self._step)]
        for name in states.keys() - going_on:
            log = self.logs[name]
            others = going_on or [each for each in states if each != name and as_read(log).cut]
            if log.many_lines and others:
                own = completed(states[name], states[others[0]])
                if len(own) > len(states[name]):
                    as_read(log).note_cut(f"it stops in the middle of step {self._step}")
                states[name] = own

    def _locate(self, pair: Pair, variable: str) -> Iterator[str]:
        for name in pair:
            entries = (entry for batch in self._earlier[name] for entry in batch.entries())
            latest = deque((e for e in entries if e.step <= self._step), ENTRIES_BEFORE + 1)
            yield from where(self.logs[name], [*latest], variable)

    def notes(self) -> Iterator[str]:
        yield from self.coverage.notes()
        if self._stopped_at is not None:
            yield f"the logs have parted, and were not read past step {self._stopped_at}"
        for ordered in self._ordered.values():
            yield from ordered.notes()

    def warnings(self) -> Iterator[LogWarning]:
        for name, ordered in self._ordered.items():
            yield from ordered.warnings([*self._ordered.values()])
            if self._stopped_at is None:
                yield from self.coverage.ends_early(name)
                yield from self.coverage.lacks_steps(name)
        yield from unmatched_line_warnings(self._texts)
        yield from unlike_titles([*map(as_read, self.logs.values())], self.comparator.tolerances)
        yield from self._open_ends.values()
        yield from self.comparator.warnings()
