"""The story suite: its cases, and how it explains a failure."""

from collections.abc import Sequence

from ....engines.client import DEFAULT_TIMEOUT
from ....engines.pool import EnginePool, open_pool
from ....engines.spec import EngineSpec
from ....model import Finding, Outcomes, Record
from ....resources import op_example
from ....suite.case import Attempt, Case, Explain, Suite
from ....suite.ladder import run_suite
from ..diagnosis.diagnose import Evidence, diagnose
from ..loading import FAMILY
from .catalogue import all_cases
from .repeatability import unsteady
from .rungs import RUNGS

OP_PAGES = {
    "digest": "spec/story.md#digest",
    "prng": "spec/story.md#generator",
    "load": "spec/story.md#the-file and spec/story.md#state",
    "play": "spec/protocol.md#play, then spec/story.md#state onwards",
    "sample": "spec/story.md#sampling",
}


class StorySuite(Suite):
    family = FAMILY
    rungs = RUNGS
    optional = frozenset({"validate", "save_restore"})

    def __init__(self, diagnosing: bool = True) -> None:
        self.diagnosing = diagnosing

    def cases(self) -> list[Case]:
        return all_cases()

    def how_to_implement(self, op: str) -> str:
        request, reply = op_example(op)
        return f"It answers {request} with {reply}. Read {OP_PAGES[op]}."

    def explainer(self, pool: EnginePool, evidence: Sequence[Evidence]) -> Explain:
        steady: bool | None = None

        def explain(case: Case, attempt: Attempt, finding: Finding) -> Finding:
            nonlocal steady
            if not (attempt.evidence and self.diagnosing):
                return finding
            # Asked first, as an answer that varies can match a listed mistake by luck.
            if steady is None:
                varying = unsteady(pool, case, attempt)
                finding, steady = varying or finding, varying is None
            cause = diagnose(attempt.evidence, evidence) if steady else None
            return finding.caused_by(cause) if cause else finding

        return explain


def check_suite(
    engines: Sequence[EngineSpec],
    cases: Sequence[Case],
    *,
    timeout: float = DEFAULT_TIMEOUT,
    strict: bool = False,
    known_failures: bool = True,
    record: Record | None = None,
) -> Outcomes:
    """Start the engines, run the cases, and give the outcomes. They also go in any `record`."""
    part = (record or Record()).child()
    with open_pool(engines, timeout) as pool:
        run_suite(StorySuite(), cases, pool, pool.start(), part, strict, known_failures)
    return part.outcomes()
