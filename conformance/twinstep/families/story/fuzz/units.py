"""The work of a fuzzing job, in units that can be judged anywhere with the same outcome."""

from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile

from ....engines.pool import EnginePool
from ....model import Failure, Program
from ....model.runs import MAX_SEED
from ....parallel import kept_on_interrupt
from ....running.totals import Totals
from .probes import PROBES, FuzzCase, Probe
from .spelling import Draft

UNIT_STORIES = 25
UNWRITTEN = "generated stories"


@dataclass(frozen=True)
class FuzzUnit:
    seed: int
    numbers: range
    paths: int


@dataclass(frozen=True)
class FuzzFailure(Failure):
    """A failure as it was first seen. Its finding's `run` is the story's number."""

    story: str = field(kw_only=True)
    probe: Probe = field(kw_only=True)


def examine(case: FuzzCase, totals: Totals, number: int | None) -> None:
    """Put one story through every probe, and count it."""
    failures = []
    try:
        for probe, failure in case.examine(PROBES):
            failures.append(FuzzFailure(**vars(failure), story=case.program.text, probe=probe))
    finally:
        if failures:
            totals.count_failed(failures, number)
    for result in case.results:
        totals.coverage.add(result)
    if not failures:
        totals.counts.passed += 1


def judge_fuzz_unit(pool: EnginePool, unit: FuzzUnit) -> Totals:
    """Generate and examine a unit's stories. It writes no file and shrinks nothing."""
    pool.restart()  # So that nothing an engine kept from another unit can change this one.
    with kept_on_interrupt(Totals(across_programs=True)) as totals:
        for number in takewhile(lambda _: not totals.budget.spent, unit.numbers):
            program = Program(UNWRITTEN, story_draft(unit.seed, number).text())
            case = FuzzCase(pool, program, case_seed(unit.seed, number), unit.paths)
            examine(case, totals, number)
    return totals


@lru_cache(maxsize=256)
def story_draft(seed: int, number: int) -> Draft:
    """Cached, as one process often fuzzes several engines, and drawing is half of the work."""
    from .drawing import draw_story  # Hypothesis is slow to import.

    return draw_story(seed, number)


def case_seed(seed: int, number: int) -> int:
    return (seed + number - 1) % MAX_SEED + 1
