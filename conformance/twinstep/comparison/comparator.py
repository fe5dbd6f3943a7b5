"""Every check of a batch of runs: each engine alone, then against the reference."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import JobError
from ..inputs.space import InputSpace
from ..model import Finding, Mode, Result, Run, RunOutcome
from .agreement import agreeing
from .coherence import incoherence, wrong_digest
from .differences import first_difference, mismatch, with_steps
from .rules import Rule, describe_exception
from .tolerances import EXACT, Tolerances


@dataclass(frozen=True)
class Comparator:
    """Decides what is wrong with a run. It is pure: it plays nothing and keeps nothing."""

    tolerances: Tolerances = EXACT
    inputs: InputSpace | None = None
    """With None, results are only compared with one another, and none is checked alone."""
    needs_digests: bool = False
    rules: Sequence[Rule] = ()

    def compare(self, outcome: RunOutcome, recorded: bool = False) -> list[Finding]:
        """A `recorded` reference is compared with, but is not itself checked."""
        run, mode, answers = outcome.run, outcome.mode, outcome.answers
        [reference, *_], every = answers, [*answers.values()]
        if isinstance(expected := every[0], Result) and every.count(expected) == len(every):
            # Equal results share their faults, so one check serves every engine.
            shared = self._alone(reference, run, expected, mode)
            return [shared.but(engine=name) for name in [*answers][recorded:]] if shared else []
        if unanswered := [answer for answer in every if isinstance(answer, Finding)]:
            return unanswered
        results = outcome.results
        findings = self._against(reference, outcome, recorded)
        if len(results) > 2 and not recorded:
            agreement = self._agreement(results, findings)
            if agreement and reference not in agreement[0]:
                findings = self._against(agreement[0][0], outcome, recorded)
            findings = [_with_agreement(finding, agreement) for finding in findings]
        return findings

    def _agreement(self, results: dict[str, Result], findings: list[Finding]) -> list[list[str]]:
        """Which sources are alike up to the first step at which any differs."""
        steps = [f.step for f in findings if f.kind == "mismatch" and f.step is not None]
        if not steps or any(finding.kind == "protocol" for finding in findings):
            return []

        def alike(one: str, other: str) -> bool:
            difference = first_difference(results[one], results[other], self.tolerances)
            return difference is None or difference.step > min(steps)

        return agreeing(results, alike)

    def _against(self, reference: str, outcome: RunOutcome, recorded: bool) -> list[Finding]:
        run, mode, results = outcome.run, outcome.mode, outcome.results
        expected, others = results.pop(reference), results.items()
        own = None if recorded else self._alone(reference, run, expected, mode)
        findings = [own] if own else []
        for name, actual in others:
            theirs = self._alone(name, run, actual, mode)
            # A result that is not well formed cannot be lined up with another.
            if not any(finding and finding.kind == "protocol" for finding in (own, theirs)):
                differs = mismatch(name, reference, expected, actual, self.tolerances)
                if differs and not (differs.field == "digest" and (own or theirs)):
                    theirs = differs
            findings += [theirs] if theirs else []
        return findings

    def _alone(self, name: str, run: Run, result: Result, mode: Mode) -> Finding | None:
        if self.inputs is None:
            return None
        return (
            incoherence(name, run, result, mode, self.inputs)
            or (self.needs_digests and _missing_member(name, result))
            or wrong_digest(name, result)
            or (self._broken_rule(name, result, mode) if self.rules else None)
        )

    def _broken_rule(self, name: str, result: Result, mode: Mode) -> Finding | None:
        plain = result.plain()
        for rule in self.rules:
            if rule.needs_every_step and not mode.every_step:
                continue
            try:
                index = rule.first_breach(plain)
            except Exception as error:
                raise JobError(f"the rule {rule.name} raised {describe_exception(error)}") from None
            if index is not None:
                finding = Finding(
                    engine=name,
                    kind="rule",
                    message=f"breaks a rule: {rule.description}",
                    rule=rule.name,
                    choices=result.choices,
                    step=result.first_step() + index,
                )
                return with_steps(finding, result)
        return None


def _with_agreement(finding: Finding, agreement: list[list[str]]) -> Finding:
    if finding.kind != "mismatch" or not agreement or finding.engine in agreement[0]:
        return finding
    return finding.but(agreement=agreement)


def _missing_member(name: str, result: Result) -> Finding | None:
    if result.canonical is None or result.digest is None or result.steps[-1].at is None:
        message = "left out canonical, digest or a step's at, which its family requires"
        return Finding(engine=name, kind="protocol", message=message, rule="play.results")
    return None
