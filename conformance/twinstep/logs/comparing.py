"""Comparing logs with one another, from their first entries to their last."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations

from ..model import Step
from .alignment import Stretch, stretches
from .fields import mended, variables
from .log import Doubt, Entry, Log
from .ordering import OrderedLog, ReadAgain
from .parting import Parting
from .sharing import Sharing


class LogComparison:
    """Every log is read to its end, since any later entry may replace one that differs."""

    def __init__(self, logs: Sequence[Log], parting: Parting) -> None:
        self.logs = {log.name: log for log in logs}
        self._ordered = {log.name: OrderedLog(log) for log in logs}
        self.parting = parting
        self.sharing = Sharing([*self.logs])
        self._doubts: dict[str, Doubt] = {}

    def run(self) -> None:
        while True:
            with suppress(ReadAgain):
                for stretch in stretches({n: log.batches() for n, log in self._ordered.items()}):
                    self._add(stretch)
                return
            self.parting, self.sharing = self.parting.afresh(), Sharing([*self.logs])
            self._doubts = {}

    def _add(self, stretch: Stretch) -> None:
        parting, steps = self.parting, next(iter(stretch.values())).steps
        self.sharing.add((*stretch,), steps)
        names = parting.wanted([*stretch])
        first, *others = (stretch[name] for name in names)
        if parting.may_pass_over(names) and all(map(first.alike, others)):
            parting.pass_over(steps[-1], names)
            return
        for row in zip(*(batch.entries() for batch in stretch.values()), strict=True):
            entries = dict(zip(stretch, row, strict=True))
            if parting.may_pass_over(names) and all(row[0].alike(entries[n]) for n in names[1:]):
                parting.pass_over(row[0].step, names)
            else:
                parting.add(row[0].step, self._steps({name: entries[name] for name in names}))
                names = parting.wanted(names)

    def _steps(self, entries: Mapping[str, Entry]) -> dict[str, Step]:
        sides = {name: variables(self.logs[name], entry) for name, entry in entries.items()}
        # Where every file ends with no line break, that is how the game writes them.
        whole = [name for name in entries if not self.logs[name].open_end_of(entries[name])]
        for name, entry in entries.items() if whole else ():
            sides[name], doubt = mended(self.logs[name], entry, sides[name], sides[whole[0]])
            self._doubts |= {name: doubt} if doubt else {}
        return {name: Step(vars=own) for name, own in sides.items()}

    def notes(self) -> Iterator[str]:
        yield from self.sharing.notes()
        for ordered in self._ordered.values():
            yield from ordered.notes()

    def doubts(self) -> Iterator[Doubt]:
        for ordered in self._ordered.values():
            yield from ordered.doubts()
        yield from self._doubts.values()
        yield from self.parting.doubts()
        for earlier, log in combinations(self.logs.values(), 2):
            if earlier.path.samefile(log.path):
                fix = "name the other player's log"
                yield Doubt("same-logs", log.name, f"is the same file as {earlier.name}", fix)
