"""Putting one faulty engine through the suite, and judging what the suite said of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ....engines.batches import play_together
from ....engines.client import EngineFailure
from ....engines.pool import open_pool
from ....formats.golden_rows import to_run
from ....model import FINAL_ONLY, Finding, Outcomes, Result
from ....suite.case import Case
from ..suite.ladder import check_suite
from ..suite.recorded import recorded_cases, recording
from ..suite.repeatability import LOCALE_CASES
from .fault import Fault, faulty_engine

# For a fault that is meant to hang, since each wait lasts to its end.
HANG_TIMEOUT = 3.0
SLOW_RUNGS = {"handshake", "repeatability", "validation"}


@dataclass(frozen=True)
class FaultResult:
    fault: Fault
    report: Outcomes
    """What `check` made of the engine."""
    quick: bool = False
    """Whether it met only its recorded cases, with no search for a cause."""

    @property
    def catch(self) -> Finding | None:
        """The first finding that counts. A crash does not show that a wrong rule was seen."""
        kinds = {self.fault.kind}
        if self.quick and self.fault.kind == "nondeterministic":
            kinds.add("mismatch")  # It takes the search for a cause to see that an answer varies.
        return next((f for f in self.report.findings if f.kind in kinds), None)

    @property
    def named(self) -> list[str]:
        """Every mistake that the suite named."""
        findings = (*self.report.findings, *self.report.warnings)
        return list(dict.fromkeys(finding.mistake for finding in findings if finding.mistake))

    @property
    def diagnosed(self) -> bool:
        """Whether the first catch has the right cause, and no finding has a wrong one."""
        mistake = self.fault.mistake
        return bool(self.catch and self.catch.mistake == mistake and self.named == [mistake])

    def shortfall(self) -> str | None:
        """What the suite got wrong about this engine, if anything."""
        fault, findings = self.fault, self.report.findings
        first = next((f"{f.kind} in {f.case}: {f.message}" for f in findings), "")
        if not fault.edits:
            untried = {each.case for each in self.report.cases if each.outcome == "unsupported"}
            if self.report.ok and untried <= {case.name for case in LOCALE_CASES}:
                return None
            return f"the unedited control does not pass every case{first and f': {first}'}"
        if self.catch is None:
            missed = "the suite misses this fault"
            if self.quick:
                missed = f"its recorded cases miss this fault ({', '.join(fault.caught_by)})"
            return f"{missed}{first and f'; there is only a {first}'}"
        if self.quick:
            return None
        if wrong := [mistake for mistake in self.named if mistake != fault.mistake]:
            return f"the suite names the wrong cause: {', '.join(wrong)}"
        if fault.mistake and not self.diagnosed:
            return f"the suite does not name the cause {fault.mistake} in {self.catch.case}"
        return None


def try_fault(fault: Fault, cases: Sequence[Case], timeout: float) -> FaultResult:
    """A fault meets the slow cases only if the others miss it. A control meets them all."""
    recorded = {case.name for case in recorded_cases()}
    idle = SLOW_RUNGS - {case.rung for case in cases if fault.rule in case.rules}
    likely = [
        case
        for case in cases
        if case.name in fault.caught_by
        or (case.name not in recorded and case.rung not in {*idle, "sizes"})
    ]
    timeout = timeout_for(fault, timeout)
    strict = fault.advisory or not fault.edits
    with faulty_engine(fault) as engine:
        for selection in (likely, cases) if fault.edits else (cases,):
            result = FaultResult(
                fault, check_suite([engine], selection, timeout=timeout, strict=strict)
            )
            if result.report.findings:
                break
    return result


def timeout_for(fault: Fault, timeout: float) -> float:
    return min(timeout, HANG_TIMEOUT) if fault.kind == "timeout" else timeout


def wrong_digests(fault: Fault, timeout: float) -> int:
    """How many of the recorded random paths this engine ends with another digest."""
    program, golden = recording("random")
    rows = list(golden.rows())
    with faulty_engine(fault) as engine, open_pool([engine], timeout) as pool:
        pool.client.load(program.text)
        answers = play_together(pool.client, [*map(to_run, rows)], FINAL_ONLY)
    if isinstance(answers[-1], Finding):
        raise EngineFailure(answers[-1])
    digests = [answer.digest for answer in answers if isinstance(answer, Result)]
    return sum(digest != row.digest for digest, row in zip(digests, rows, strict=True))
