"""The evidence for what a pass was worth. Each part can be merged with that of another shard."""

from collections.abc import Iterable, Mapping, Sequence
from zlib import crc32

from msgspec import Struct

MAX_MATCHED_FIELDS = 1_000
ENOUGH_RESULTS = 20
"""A function that returns on this many different calls may throw on any number of others."""
PASS_RULES = "pass."
"""How the rule of every warning about a pass starts."""


class PassNote(str):
    """A note on what passed, which the terminal leaves out beside a failure.

    Any lines after its first are the items of a list.
    """


class CallCounts(Struct, gc=False):
    """How often one function was called, and how often the reference threw."""

    calls: int = 0
    threw: int = 0
    returning: list[int] = []
    """Hashes of up to 20 different calls that returned."""

    def add(self, call: str, threw: bool) -> None:
        self.calls += 1
        if threw:
            self.threw += 1
        elif len(self.returning) < ENOUGH_RESULTS:
            self._note([crc32(call.encode())])

    def merge(self, other: "CallCounts") -> None:
        self.calls += other.calls
        self.threw += other.threw
        self._note(other.returning)

    def _note(self, hashes: list[int]) -> None:
        self.returning = [*dict.fromkeys(self.returning + hashes)][:ENOUGH_RESULTS]


class RunLengths(Struct, gc=False):
    """How far a program's runs went, and whether they differed from one another."""

    compared: bool = False
    """Whether any run had a value in a field that is not ignored."""
    longest: int = 0
    """The most choices that a run took."""
    stopped: int = 0
    """The runs of that length that could have gone on."""
    finished: int = 0
    """The runs that could not go on."""
    variants: list[str] = []
    """Hashes of up to two finished runs whose states differ."""
    functions: dict[str, CallCounts] = {}
    """The calls of each function, if the steps are calls."""

    def merge(self, other: "RunLengths") -> None:
        longest = max(self.longest, other.longest)
        self.stopped = sum(each.stopped for each in (self, other) if each.longest == longest)
        self.longest = longest
        self.compared |= other.compared
        self.finished += other.finished
        self.variants = [*dict.fromkeys(self.variants + other.variants)][:2]
        for name, counts in other.functions.items():
            self.functions.setdefault(name, CallCounts()).merge(counts)


class Matched(Struct, frozen=True):
    """The fields that one tolerance applied to."""

    tolerance: str
    """As in the report's `tolerances`."""
    fields: list[str]


def joined_matches(parts: Iterable[Sequence[Matched]]) -> list[Matched]:
    """Join what each tolerance matched in several jobs. A job that saw no field has no list."""
    joined = []
    for column in zip(*filter(None, parts), strict=True):
        fields = sorted({field for each in column for field in each.fields})
        joined.append(Matched(column[0].tolerance, fields[:MAX_MATCHED_FIELDS]))
    return joined


def joined_rules(parts: Iterable[Mapping[str, bool]]) -> dict[str, bool]:
    """Say of each behaviour rule whether it applied in any of several jobs."""
    joined: dict[str, bool] = {}
    for part in parts:
        joined |= {name: applied or joined.get(name, False) for name, applied in part.items()}
    return joined
