"""The work of a fuzzing job, in units that can be judged anywhere with the same outcome."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from ...engines.team import Team
from ...family import Program
from ...findings import Counts, Covered, Finding
from ...panel.panel import Flaw
from ...panel.tally import RESTART_BUDGET, restart_cost
from ...runs import MAX_SEED
from .probes import PROBES, Probe, Trial

UNIT_STORIES = 25
UNWRITTEN = "generated stories"

Signature = tuple[str | None, ...]


@dataclass(frozen=True)
class FuzzUnit:
    seed: int
    index: int
    size: int
    """UNIT_STORIES, or fewer in a job's last unit."""
    paths: int

    @property
    def numbers(self) -> range:
        return range(self.index * UNIT_STORIES, self.index * UNIT_STORIES + self.size)


def unit_count(stories: int) -> int:
    return -(-stories // UNIT_STORIES)


def fuzz_units(seed: int, stories: int, paths: int, indexes: range) -> Iterator[FuzzUnit]:
    for index in indexes:
        yield FuzzUnit(seed, index, min(UNIT_STORIES, stories - index * UNIT_STORIES), paths)


@dataclass(frozen=True)
class Suspect:
    """A flaw as it was first seen. Its finding's `run` is the story's number."""

    text: str
    probe: Probe
    flaw: Flaw


@dataclass
class FuzzResult:
    """What some stories showed. `counts` counts stories."""

    counts: Counts = field(default_factory=Counts)
    suspects: dict[Signature, Suspect] = field(default_factory=dict)
    occurrences: Counter[Signature] = field(default_factory=Counter)
    runs: int = 0
    steps: int = 0
    endings: Counter[str] = field(default_factory=Counter)
    exhausted: bool = False
    """Whether engines failed so often within one unit that the job should stop."""

    def examine(self, trial: Trial, number: int | None) -> list[Flaw]:
        """Put one story through every probe, and count it."""
        found = list(trial.examine(PROBES))
        for probe, flaw in found:
            numbered = replace(flaw, finding=flaw.finding.but(run=number))
            key = signature(flaw.finding)
            self.suspects.setdefault(key, Suspect(trial.program.text, probe, numbered))
            self.occurrences[key] += 1
        self.counts.count("failed" if found else "passed")
        self.runs += len(trial.results)
        self.steps += sum(len(result.steps) for result in trial.results)
        self.endings.update(result.ending for result in trial.results if result.ending)
        return [flaw for _, flaw in found]

    def merge(self, later: "FuzzResult") -> None:
        self.counts += later.counts
        for key, suspect in later.suspects.items():
            self.suspects.setdefault(key, suspect)
        self.occurrences += later.occurrences
        self.runs += later.runs
        self.steps += later.steps
        self.endings += later.endings
        self.exhausted |= later.exhausted

    def covered(self, program: str) -> Covered:
        return Covered(program, self.runs, self.steps, None, dict(sorted(self.endings.items())), [])


def judge_fuzz_unit(team: Team, unit: FuzzUnit) -> FuzzResult:
    """Writes no files and shrinks nothing."""
    team.restart()  # So that nothing an engine kept from another unit can change this one.
    result = FuzzResult()
    restarts = 0
    for number in unit.numbers:
        if result.exhausted:
            result.counts.not_judged += 1
            continue
        program = Program(UNWRITTEN, story_text(unit.seed, number))
        trial = Trial(team, program, trial_seed(unit.seed, number), unit.paths)
        restarts += restarts_for(result.examine(trial, number))
        result.exhausted = restarts >= RESTART_BUDGET
    return result


@lru_cache(maxsize=256)
def story_text(seed: int, number: int) -> str:
    """Cached, as one process often fuzzes several engines, and drawing is half of the work."""
    from .drawing import draw_story  # Hypothesis is slow to import.

    return draw_story(seed, number).text()


def trial_seed(seed: int, number: int) -> int:
    return (seed + number - 1) % MAX_SEED + 1


def restarts_for(flaws: Sequence[Flaw]) -> int:
    failures = [flaw.finding for flaw in flaws if flaw.unanswered]
    costly = ("crash", "timeout", "protocol")
    return max((restart_cost(f) for f in failures if f.kind in costly), default=0)


def signature(finding: Finding) -> Signature:
    """What makes failures in different stories the same: never the story, nor a name in it."""
    if finding.mistake:
        return (finding.engine, finding.kind, finding.mistake)
    if finding.kind == "nondeterministic":
        return (finding.engine, finding.kind)
    nameless = ".".join((finding.field or "").split(".")[:2])
    return (finding.engine, finding.kind, finding.rule, nameless)
