"""Measuring how far runs went, at next to no cost for most of them."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b

from ..comparison.rules import RuleUse
from ..comparison.tolerances import Tolerances
from ..inputs.space import InputSpace
from ..model import Result
from ..model.pass_evidence import CallCounts, RunLengths
from ..state import field_of

# A large game's variables are slow to list, so only so many are read, from a run's end backwards.
HASHED_VALUES = 5_000
NOTICED_NAMES = 50_000


class RunMeter:
    """Measures `RunLengths`, and shows the tolerances the variables on which engines agree."""

    def __init__(self, tolerances: Tolerances, inputs: InputSpace, uses: Sequence[RuleUse]) -> None:
        self.tolerances = tolerances
        self.inputs = inputs
        self.uses = uses
        """Whether each behaviour rule has applied. A worker sends that back with its meter."""
        self.extent = RunLengths()
        self._names_left = NOTICED_NAMES

    def add(self, result: Result) -> None:
        extent, length = self.extent, len(result.choices)
        if length > extent.longest:
            extent.longest, extent.stopped = length, 0
        if result.ending or not self.inputs.can_go_on(result):
            extent.finished += 1
            if len(extent.variants) < 2 and (hashed := self._hash(result)) not in extent.variants:
                extent.variants.append(hashed)
        elif length == extent.longest:
            extent.stopped += 1
        if not extent.compared:
            extent.compared = not all(map(self.tolerances.ignores, _fields_with_values(result)))
        if self.tolerances.each:
            self._notice_names(result)
        for name, call, threw in self.inputs.calls_in(result):
            if name not in extent.functions:
                extent.functions[name] = CallCounts()
            extent.functions[name].add(call, threw)

    def merge(self, other: "RunMeter") -> None:
        self.extent.merge(other.extent)
        self.tolerances.learn_from(other.tolerances)
        for ours, theirs in zip(self.uses, other.uses, strict=False):
            ours.applied |= theirs.applied

    def _hash(self, result: Result) -> str:
        states: list[object] = [result.ending, len(result.choices)]
        left, ignores = HASHED_VALUES, self.tolerances.ignores
        for step in reversed(result.steps):
            flat = step.state.flat()
            variables = sorted(pair for pair in flat.items() if not ignores(field_of(pair[0])))
            states += [step.at, variables, step.offered, ignores("output") or step.output]
            left -= 1 + len(flat) + len(step.offered)
            if left <= 0:
                break
        return blake2b(ascii(states).encode(), digest_size=8).hexdigest()

    def _notice_names(self, result: Result) -> None:
        if self._names_left <= 0 and self.tolerances.all_matched():
            return
        for step in reversed(result.steps):
            flat = step.state.flat()
            self.tolerances.notice(map(field_of, flat))
            self._names_left -= 1 + len(flat)
            if self._names_left <= 0:
                break


def _fields_with_values(result: Result) -> Iterator[str]:
    yield from (name for name in ("ending", "canonical", "error") if getattr(result, name))
    if result.digest is not None:
        yield "digest"
    for step in reversed(result.steps):
        yield from (name for name in ("at", "offered", "output") if getattr(step, name))
        yield from map(field_of, step.state.flat())
