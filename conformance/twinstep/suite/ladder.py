"""Running the suite: a rung of cases is judged only if those that it stands on hold."""

import time
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from ..engines.client import EngineFailure
from ..engines.pool import EnginePool
from ..engines.spec import NOT_RESTARTABLE, CannotRestart
from ..errors import JobError
from ..model import Failure, Finding, Outcome, Outcomes, Record, Run, Verdict
from ..parallel import thread_map
from ..running.totals import FailureBudget
from ..selection import selects
from ..text import counted
from ..triage.rerun import rerun_command
from .case import Attempt, Case, Suite
from .handshake import HELLO
from .known_failures import NO_PASS, settle


def run_suite(
    suite: Suite,
    cases: Sequence[Case],
    pool: EnginePool,
    bad_hellos: Sequence[Finding],
    record: Record,
    strict: bool = False,
    known_failures: bool = True,
) -> None:
    """Run the cases on each engine at once. `bad_hellos` is what starting the pool gave."""

    def lowest_rung_first(outcomes: Outcomes) -> Outcomes:
        rungs = list(suite.rungs)
        findings = sorted(outcomes.findings, key=lambda each: rungs.index(each.rung or "handshake"))
        return outcomes.but(findings=findings)

    ladder, failed = record.child(lowest_rung_first), {each.engine: each for each in bad_hellos}
    runs = [SuiteRun(suite, EnginePool([each]), strict, known_failures) for each in pool.engines]
    try:
        parts = [*thread_map(lambda each: each.run(cases, failed.get(each.spec.name)), runs)]
    except KeyboardInterrupt:
        # The threads go on until their engines are stopped, which must not be held against those.
        ladder.include(Outcomes.joined(each.so_far() for each in runs))
        raise
    ladder.include(Outcomes.joined(parts))


class SuiteRun:
    """One engine on the suite, from the lowest rung up."""

    def __init__(self, suite: Suite, pool: EnginePool, strict: bool, known_failures: bool) -> None:
        self.suite = suite
        self.pool = pool
        self.spec = pool.engines[0].spec
        self.strict = strict
        self.known = self.spec.known_failures if known_failures else ()
        self.record = Record()
        self.evidence: list[Any] = []
        self.budget = FailureBudget()
        self.missing_ops: set[str] = set()
        self.blockers: dict[str, str] = {}
        """For each rung that cannot be stood on, the failed rung that is to blame."""
        self.reasons: Counter[str] = Counter()
        self.tried: list[tuple[Case, Attempt]] = []
        """The cases of the latest rung, which are settled only once all have been tried."""

    def so_far(self) -> Outcomes:
        """Give the outcomes at Ctrl-C, with the failures that have not been diagnosed yet."""
        stopped = SuiteRun(self.suite, self.pool, self.strict, known_failures=False)
        stopped.record.include(done := self.record.outcomes())
        settled = {verdict.case for verdict in done.cases}
        for case, attempt in list(self.tried):
            if attempt.finding and case.name not in settled and not selects(self.known, case.name):
                stopped.fail(case, attempt.finding)
        return stopped.record.outcomes()

    def run(self, cases: Sequence[Case], bad_hello: Finding | None) -> Outcomes:
        by_rung = {rung: list(group) for rung, group in groupby(cases, lambda case: case.rung)}
        self.shake_hands(by_rung.get("handshake", []), bad_hello)
        for rung, supports in self.suite.rungs.items():
            below = next((self.blockers[s] for s in supports if s in self.blockers), None)
            if below := below or self.blockers.get(rung):
                self.blockers[rung] = below
                for case in by_rung.get(rung, []):
                    self.set_aside(case, "not_judged", f"until the rung {below} passes")
            else:
                self.run_rung(by_rung.get(rung, []))
        for reason, count in self.reasons.items():
            self.record.note(f"{self.spec.name}: {counted(count, 'case')} {reason}")
        if not (done := self.record.outcomes()).counts.passed and not done.findings:
            self.record.error(f"{self.spec.name}: {NO_PASS}")
        return self.record.outcomes()

    def shake_hands(self, cases: list[Case], bad_hello: Finding | None) -> None:
        """Report a bad hello even if its case is not selected, since every other case needs it."""
        if bad_hello:
            self.fail(HELLO, bad_hello)
            if HELLO in cases:
                cases.remove(HELLO)
        elif self.pool.family() != self.suite.family:
            raise JobError(
                f"{self.spec.name} runs {self.pool.family()}, and the built-in suite is for"
                f" {self.suite.family}; use `twinstep diff`, or `check --golden FILE`"
            )

    def run_rung(self, cases: list[Case]) -> None:
        self.tried = tried = []
        for case in cases:
            started = time.monotonic()
            if attempt := self.attempt(case):
                tried.append((case, attempt))
            seconds = {(self.spec.name, case.name): time.monotonic() - started}
            self.record.include(Outcomes(case_seconds=seconds))
        self.evidence += [attempt.evidence for _, attempt in tried if attempt.evidence]
        explain = self.suite.explainer(self.pool, self.evidence)
        for case, attempt in tried:
            finding = attempt.finding
            if attempt.unsupported:
                self.set_aside(case, "unsupported", attempt.unsupported)
            elif (is_known := selects(self.known, case.name)) or not finding:
                # A known failure blocks no rung: the cases above it are judged like any others.
                self.settle(case, "failed" if finding else "passed", is_known)
            else:
                self.fail(case, explain(case, attempt, finding))

    def attempt(self, case: Case) -> Attempt | None:
        """Try a case, or give None if it cannot be tried."""
        hello = self.pool.engines[0].hello
        lacking = [need for need in case.needs if need not in (*hello.ops, *hello.features)]
        known = selects(self.known, case.name)
        if optional := self.suite.optional.intersection(lacking):
            return Attempt(unsupported=f"as it does not list {min(optional)}, which is optional")
        if lacking and lacking[0] in self.missing_ops and not known:
            self.set_aside(case, "not_judged", f"for want of the op {lacking[0]}")
            self.blockers[case.rung] = case.rung
            return None
        if lacking:
            self.missing_ops.update([] if known else lacking[:1])
            return Attempt(self.unimplemented(lacking[0]))
        if self.budget.spent:
            self.set_aside(case, "not_judged", "as the engine kept failing")
            return None
        try:
            attempt = case.attempt(self.pool)
        except CannotRestart:
            if not self.pool.client.is_running:  # It has failed, and nothing more can be tried.
                raise
            attempt = Attempt(unsupported=f"for want of a fresh process; {NOT_RESTARTABLE}")
        except EngineFailure as failure:
            attempt = Attempt(failure.finding)
        if attempt.finding and not attempt.evidence and not (known or case.advisory):
            self.budget.charge([Failure(attempt.finding, Run())])
        return attempt

    def fail(self, case: Case, finding: Finding) -> None:
        detail = "\n".join(
            filter(None, [f"this case is meant for: {case.catches}", finding.detail])
        )
        strict = ["--strict"] if case.advisory else []
        finding = finding.but(
            case=case.name,
            rung=case.rung,
            rule=finding.rule or next(iter(case.rules), None),
            detail=None if finding.kind == "unimplemented" else detail,
            reproduce=finding.reproduce
            or rerun_command("check", *strict, "--only", case.name, pool=self.pool),
        )
        if case.advisory and not self.strict:
            self.record.warn(finding)
            self.settle(case, "warned")
            return
        self.record.add(finding)
        self.settle(case, "failed")
        if not case.advisory:
            self.blockers[case.rung] = case.rung

    def set_aside(self, case: Case, outcome: Outcome, reason: str) -> None:
        self.reasons[f"{outcome.replace('_', ' ')}, {reason}"] += 1
        self.settle(case, outcome)

    def settle(self, case: Case, outcome: Outcome, is_known: bool = False) -> None:
        verdict = Verdict(self.spec.name, case.name, outcome, case.rung, list(case.rules))
        settle(self.record, verdict, is_known)

    def unimplemented(self, op: str) -> Finding:
        return Finding(
            engine=self.spec.name,
            kind="unimplemented",
            message=f"does not list the op {op} in its reply to hello",
            fix=f"implement it, and add it to `ops`. {self.suite.how_to_implement(op)}",
        )
