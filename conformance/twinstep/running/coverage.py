"""What a job's runs reached."""

from array import array
from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b

from ..inputs.picks import meets_wide_offer
from ..model import Result
from ..model.pass_evidence import RunLengths
from ..model.report import Covered, Move
from .run_lengths import RunMeter

# Paths are kept as 8-byte hashes and counted a bucket at a time, so that millions fit in memory.
BUCKETS = 64

NOTHING_COMPARED = (
    "nothing was compared, as every field is empty or ignored; have the adapter's `observe` report"
    " the state in `vars`, or ignore less"
)


class Coverage:
    def __init__(self, routes: bool = True, meter: RunMeter | None = None) -> None:
        self.routes = routes
        """Whether to count paths and moves, which mean nothing across programs."""
        self.meter = meter
        self.extent = meter.extent if meter else None
        self.met_wide_offer = False
        self.runs = 0
        self.steps = 0
        self.endings: Counter[str] = Counter()
        self.moves: Counter[tuple[str | None, str, str | None]] = Counter()
        self.lists_variables = False
        self.variables: set[str] = set()
        """The names in the runs' final states, if it lists them. Reading them is costly."""
        self._paths = array("Q")

    def add(self, result: Result) -> None:
        self.runs += 1
        self.steps += len(result.steps)
        if result.ending:
            self.endings[result.ending] += 1
        if self.meter:
            self.meter.add(result)
        if self.lists_variables:
            self.variables.update(result.steps[-1].state.flat())
        if self.routes:
            path = "\n".join(result.choices).encode()
            self._paths.frombytes(blake2b(path, digest_size=8).digest())
            if len(result.steps) > 1 and (not self.meter or self.meter.inputs.countable):
                places = [step.at for step in result.steps]
                self.moves.update(zip(places, result.choices, places[1:], strict=False))
                self.met_wide_offer |= meets_wide_offer(result)

    def merge(self, other: "Coverage") -> None:
        self.runs += other.runs
        self.steps += other.steps
        self.endings += other.endings
        self.moves += other.moves
        self.variables |= other.variables
        self._paths += other._paths
        self.met_wide_offer |= other.met_wide_offer
        if self.meter and other.meter:
            self.meter.merge(other.meter)

    @property
    def compared_nothing(self) -> bool:
        return bool(self.runs and self.extent and not self.extent.compared)

    def summary(self, program: str) -> Covered:
        buckets = [array("Q") for _ in range(BUCKETS)]
        for path in self._paths:
            buckets[path % BUCKETS].append(path)
        return Covered(
            program=program,
            runs=self.runs,
            steps=self.steps,
            distinct_paths=sum(len(set(bucket)) for bucket in buckets) if self.routes else None,
            endings=dict(sorted(self.endings.items())),
            moves=[Move(*move, self.moves[move]) for move in sorted(self.moves, key=repr)],
            extent=self.extent,
        )


def joined_coverage(program: str, parts: Sequence[Covered]) -> Covered:
    """Join summaries. They do not say which paths were taken, so those are no longer counted."""
    whole = Coverage(routes=False)
    for part in parts:
        whole.runs += part.runs
        whole.steps += part.steps
        if part.extent:
            whole.extent = whole.extent or RunLengths()
            whole.extent.merge(part.extent)
        whole.endings.update(part.endings)
        whole.moves.update({(move.at, move.choice, move.to): move.count for move in part.moves})
    return whole.summary(program)
