"""Every check of a batch of runs: each engine alone, then against the reference."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import JobError
from ..findings import Finding
from ..runs import Mode, Result, Run
from .coherence import incoherence, wrong_digest
from .compare import STEPS_AFTER, mismatch
from .rule_files import describe_exception
from .rules import Rule
from .tolerances import EXACT, Tolerances


@dataclass(frozen=True)
class Referee:
    names: Sequence[str]
    """The engines, the reference first."""
    masks: int = 0
    needs_digests: bool = False
    tolerances: Tolerances = EXACT
    rules: Sequence[Rule] = ()
    recorded: bool = False
    """Whether the reference is a file, which is compared with but not itself judged."""

    def judge(self, run: Run, results: Sequence[Result], mode: Mode) -> list[Finding]:
        """What is wrong with one run, given each engine's result."""
        expected = results[0]
        if results.count(expected) == len(results):
            # Equal results share their faults, so one check serves every engine.
            shared = self._alone(self.names[0], run, expected, mode)
            return [shared.but(engine=n) for n in self.names[self.recorded :]] if shared else []
        own = None if self.recorded else self._alone(self.names[0], run, expected, mode)
        findings = [own] if own else []
        for name, actual in zip(self.names[1:], results[1:], strict=True):
            theirs = self._alone(name, run, actual, mode)
            # A result that is not well formed cannot be lined up with another.
            if not any(finding and finding.kind == "protocol" for finding in (own, theirs)):
                differs = mismatch(name, self.names[0], expected, actual, self.tolerances)
                if differs and not (differs.field == "digest" and (own or theirs)):
                    theirs = differs
            findings += [theirs] if theirs else []
        return findings

    def _alone(self, name: str, run: Run, result: Result, mode: Mode) -> Finding | None:
        return (
            incoherence(name, run, result, mode, self.masks)
            or (self.needs_digests and _missing_member(name, result))
            or wrong_digest(name, result)
            or (self._broken_rule(name, result, mode) if self.rules else None)
        )

    def _broken_rule(self, name: str, result: Result, mode: Mode) -> Finding | None:
        for rule in self.rules:
            if rule.needs_every_step and not mode.every_step:
                continue
            try:
                index = rule.first_breach(result)
            except Exception as error:
                raise JobError(f"the rule {rule.name} raised {describe_exception(error)}") from None
            if index is not None:
                return Finding(
                    engine=name,
                    kind="rule",
                    message=f"breaks a rule: {rule.description}",
                    rule=rule.name,
                    choices=result.choices,
                    step=result.first_step() + index,
                    actual_steps=result.steps[: index + 1 + STEPS_AFTER],
                )
        return None


def _missing_member(name: str, result: Result) -> Finding | None:
    if result.canonical is None or result.digest is None or result.steps[-1].at is None:
        message = "left out canonical, digest or a step's at, which its family requires"
        return Finding(engine=name, kind="protocol", message=message, rule="play.results")
    return None
