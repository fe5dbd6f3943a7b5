"""The evidence for what a pass was worth. Each part can be merged with that of another shard."""

from msgspec import Struct

MAX_MATCHED_FIELDS = 1_000
PASS_RULES = "pass."
"""How the rule of every warning about a pass starts."""
# These mark the notes on what a self-check passed, which the terminal leaves out of a failure.
PLAYS_THE_SAME = "plays the same:"
NOT_INSTALLED = "not installed here:"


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

    def merge(self, other: "RunLengths") -> None:
        longest = max(self.longest, other.longest)
        self.stopped = sum(each.stopped for each in (self, other) if each.longest == longest)
        self.longest = longest
        self.compared |= other.compared
        self.finished += other.finished
        self.variants = [*dict.fromkeys(self.variants + other.variants)][:2]


class Matched(Struct, frozen=True):
    """The fields that one tolerance applied to."""

    tolerance: str
    """As in the report's `tolerances`."""
    fields: list[str]

    def joined(self, other: "Matched") -> "Matched":
        return Matched(self.tolerance, sorted({*self.fields, *other.fields})[:MAX_MATCHED_FIELDS])
