"""What a job's runs reached."""

from array import array
from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b

from ..findings import Covered, Move
from ..runs import Result

# Paths are kept as 8-byte hashes and counted a bucket at a time, so that millions fit in memory.
BUCKETS = 64


class Coverage:
    def __init__(self) -> None:
        self.runs = 0
        self.steps = 0
        self.endings: Counter[str] = Counter()
        self.moves: Counter[tuple[str | None, str, str | None]] = Counter()
        self._paths = array("Q")

    def add(self, results: Iterable[Result]) -> None:
        for result in results:
            self.runs += 1
            self.steps += len(result.steps)
            if result.ending:
                self.endings[result.ending] += 1
            path = "\n".join(result.choices).encode()
            self._paths.frombytes(blake2b(path, digest_size=8).digest())
            if len(result.steps) > 1:
                places = [step.at for step in result.steps]
                self.moves.update(zip(places, result.choices, places[1:], strict=False))

    def merge(self, other: "Coverage") -> None:
        self.runs += other.runs
        self.steps += other.steps
        self.endings += other.endings
        self.moves += other.moves
        self._paths += other._paths

    def summary(self, program: str) -> Covered:
        buckets = [array("Q") for _ in range(BUCKETS)]
        for path in self._paths:
            buckets[path % BUCKETS].append(path)
        return Covered(
            program=program,
            runs=self.runs,
            steps=self.steps,
            distinct_paths=sum(len(set(bucket)) for bucket in buckets),
            endings=dict(sorted(self.endings.items())),
            moves=[Move(*move, self.moves[move]) for move in sorted(self.moves, key=repr)],
        )
