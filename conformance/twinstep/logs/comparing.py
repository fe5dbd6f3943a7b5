"""Comparing logs with one another, from their first entries to their last."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations

from ..state import Flat
from .alignment import Stretch, stretches
from .comparator import LogComparator
from .coverage import StepCoverage
from .fields import matched_by, repair_truncated_value, variables
from .log import Entry, Log, LogWarning
from .ordering import OrderedLog, ReadAgain


class LogComparison:
    """Reads every log to its end, since any later entry may replace one that differs."""

    def __init__(self, logs: Sequence[Log], comparator: LogComparator) -> None:
        self.logs = {log.name: log for log in logs}
        self._ordered = {log.name: OrderedLog(log) for log in logs}
        self.comparator = comparator
        self.coverage = StepCoverage([*self.logs])
        self._warnings: dict[str, LogWarning] = {}

    def run(self) -> None:
        while True:
            with suppress(ReadAgain):
                for stretch in stretches({n: log.batches() for n, log in self._ordered.items()}):
                    self._add(stretch)
                return
            self.comparator, self.coverage = (
                self.comparator.for_second_reading(),
                StepCoverage([*self.logs]),
            )
            self._warnings = {}

    def _add(self, stretch: Stretch) -> None:
        comparator, steps = self.comparator, next(iter(stretch.values())).steps
        self.coverage.add((*stretch,), steps)
        names = comparator.wanted([*stretch])
        first, *others = (stretch[name] for name in names)
        if comparator.may_pass_over(names) and all(map(first.alike, others)):
            comparator.pass_over(steps[-1], names)
            return
        for row in zip(*(batch.entries() for batch in stretch.values()), strict=True):
            entries = dict(zip(stretch, row, strict=True))
            if comparator.may_pass_over(names) and all(row[0].alike(entries[n]) for n in names[1:]):
                comparator.pass_over(row[0].step, names)
            else:
                comparator.add(row[0].step, self._states({name: entries[name] for name in names}))
                names = comparator.wanted(names)

    def _states(self, entries: Mapping[str, Entry]) -> dict[str, Flat]:
        sides = {name: variables(self.logs[name], entry) for name, entry in entries.items()}
        # Where every file ends with no line break, that is how the game writes them.
        whole = [name for name in entries if not self.logs[name].open_end_of(entries[name])]
        for name, entry in entries.items() if whole else ():
            sides[name], warning = repair_truncated_value(
                self.logs[name], entry, sides[name], sides[whole[0]]
            )
            if warning:
                self._warnings[name] = warning
        return {name: matched_by(own, self.comparator.match_by) for name, own in sides.items()}

    def notes(self) -> Iterator[str]:
        yield from self.coverage.notes()
        for ordered in self._ordered.values():
            yield from ordered.notes()

    def warnings(self) -> Iterator[LogWarning]:
        for ordered in self._ordered.values():
            yield from ordered.warnings()
        yield from self._warnings.values()
        yield from self.comparator.warnings()
        for earlier, log in combinations(self.logs.values(), 2):
            if earlier.path.samefile(log.path):
                fix = "name the other player's log"
                yield LogWarning("same-logs", log.name, f"is the same file as {earlier.name}", fix)
