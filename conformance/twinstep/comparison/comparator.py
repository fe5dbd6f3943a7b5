"""Every check of a run: each source alone, and then against the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from ..errors import JobError
from ..inputs.space import InputSpace
from ..model import Finding, Mode, Result, Run, RunOutcome
from .coherence import incoherence, wrong_digest
from .differences import Difference, first_difference, step_differences
from .excerpts import with_steps
from .mismatches import mismatch
from .rules import Rule, describe_exception
from .tolerances import EXACT, RUN_FIELDS, Tolerances
from .vote import Sides, vote


@dataclass(frozen=True)
class Comparator:
    """Decides what is wrong with a run. It plays nothing, and notes only which rules apply."""

    tolerances: Tolerances = EXACT
    inputs: InputSpace | None = None
    """The runs' inputs. With None, results are only compared, and none is checked alone."""
    needs_digests: bool = False
    rules: Sequence[Rule] = ()

    def compare(self, outcome: RunOutcome, recorded: bool = False) -> list[Finding]:
        """Find each source's first fault. Sources that differ alike share one finding.

        A `recorded` reference is taken for right, and is not itself checked.
        """
        run, mode, answers = outcome.run, outcome.mode, outcome.answers
        [reference, *_], every = answers, [*answers.values()]
        if isinstance(expected := every[0], Result) and every.count(expected) == len(every):
            # Equal results share their faults, so one check serves every engine.
            shared = self._alone(reference, run, expected, mode)
            return [shared.but(engine=name) for name in [*answers][recorded:]] if shared else []
        results = outcome.results
        faults = {name: each for name, each in answers.items() if isinstance(each, Finding)}
        for name in [*results][recorded:]:
            if fault := self._alone(name, run, results[name], mode):
                faults[name] = fault
                if fault.kind == "protocol":  # It cannot be lined up with another result.
                    del results[name]
        for finding in self._mismatches(results, outcome, recorded):
            # A digest that is wrong for its own string says more than one that differs.
            if finding.field != "digest" or faults.keys().isdisjoint(
                {finding.engine, finding.reference}
            ):
                faults = {name: each for name, each in faults.items() if name not in finding.blamed}
                faults[finding.engine] = finding
        return [faults[name] for name in answers if name in faults]

    def unanswered(self, finding: Finding) -> Finding:
        """Give the finding for an engine's failure to answer, of which a family may know more."""
        return finding

    def _mismatches(
        self, results: dict[str, Result], outcome: RunOutcome, recorded: bool
    ) -> Iterator[Finding]:
        """Yield a finding for each side that loses a vote, until the winners agree to the end."""
        poll, sound = _Poll(results, self.tolerances), [*results]
        while sides := poll.first_split(sound, recorded):
            reference = sides[0][0]
            for engine, *_ in sides[1:]:
                pair = results[reference], results[engine]
                finding = mismatch(engine, reference, *pair, self.tolerances, outcome.start)
                assert finding
                yield finding.but(agreement=sides) if sum(map(len, sides)) > 2 else finding
            sound = [name for name in sound if name in sides[0]]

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
        plain = self.tolerances.equality.normal_result(result).plain()
        for rule in self.rules:
            if rule.needs_every_step and not mode.every_step:
                continue
            try:
                index = rule.first_breach(plain)
                if rule.use and not rule.use.applied and rule.applies(plain):
                    rule.use.applied = True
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
                return with_steps(finding, plain)
        return None


class _Poll:
    """Asks the results of one run which of them agree."""

    def __init__(self, results: dict[str, Result], tolerances: Tolerances) -> None:
        self._results, self._tolerances = results, tolerances
        self._first = cache(lambda a, b: first_difference(results[a], results[b], tolerances))

    def first_split(self, sound: list[str], first_is_right: bool) -> Sides:
        """Vote at the first step at which any of these differs. If none does, no side forms."""
        found = [each for name in sound[1:] if (each := self._first(sound[0], name))]
        if not found:
            return []
        split = min(found, key=lambda each: each.step)

        def alike(one: str, other: str) -> bool:
            first = self._first(one, other)
            return first is None or first.step > split.step

        outvoted = self._results.keys() - sound
        supports = partial(self._agree_on, split)
        return vote([*self._results], alike, outvoted, supports, first_is_right)

    def _agree_on(self, split: Difference, one: str, other: str) -> bool:
        """Whether two sources have the step of the split, and agree there on its field."""
        ours, theirs = (self._results[name].step_at(split.step) for name in (one, other))
        if not (ours and theirs) or split.field in RUN_FIELDS:
            return False
        found = step_differences(split.step, ours, theirs, self._tolerances)
        return all(each.field != split.field for each in found)


def _missing_member(name: str, result: Result) -> Finding | None:
    if result.canonical is None or result.digest is None or result.steps[-1].at is None:
        message = "left out canonical, digest or a step's at, which its family requires"
        return Finding(engine=name, kind="protocol", message=message, rule="play.results")
    return None
