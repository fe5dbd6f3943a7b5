"""Warnings that a pass is worth less than it seems, each with its remedy."""

from collections.abc import Iterator, Sequence

from ..model import Covered, Finding, Outcomes
from ..model.pass_evidence import PASS_RULES, Matched

NO_CHOICE, RUNS_ALIKE = "no-choice", "runs-alike"
UNUSED_TOLERANCE = "unused-tolerance"
FROM_RUNS = {PASS_RULES + name for name in (NO_CHOICE, RUNS_ALIKE, UNUSED_TOLERANCE)}
"""The rules whose warnings may hold of a shard, and not of the whole job."""


def warning(name: str, message: str, fix: str, program: str | None = None) -> Finding:
    rule = PASS_RULES + name
    return Finding(
        engine="twinstep", kind="rule", rule=rule, message=message, fix=fix, program=program
    )


def about_runs(played: Outcomes, max_steps: int) -> Outcomes:
    """Add the warnings about runs that a job chose itself. With no `max_steps`, it chose none."""
    failing, warnings = {finding.program for finding in played.findings}, [*played.warnings]
    for covered in played.covered:
        if max_steps and not played.errors and covered.program not in failing:
            warnings += _about_lengths(covered, max_steps)
    return played.but(warnings=warnings)


def about_unused(tolerances: Sequence[Matched]) -> Iterator[Finding]:
    for matched in tolerances:
        if not matched.fields:
            yield warning(
                UNUSED_TOLERANCE,
                f"the tolerance '{matched.tolerance}' matched no field",
                "spell the field as `twinstep replay` shows it, or remove the tolerance",
            )


def _about_lengths(covered: Covered, max_steps: int) -> Iterator[Finding]:
    extent, program = covered.extent, covered.program
    if extent is None or not extent.compared:
        return
    cut = extent.stopped if extent.longest >= max_steps else 0
    if not extent.longest:
        yield warning(
            NO_CHOICE,
            "every run was at its ending at once, so only the initial state was compared",
            "if the game takes input, report no `ending` until it is over",
            program,
        )
    # The explorer stops some runs part of the way, which says nothing of how they would differ.
    elif len(extent.variants) == 1 and not cut and extent.finished > max(1, covered.runs / 2):
        yield warning(
            RUNS_ALIKE,
            "all runs were alike, so they are worth no more than one",
            "check that the adapter offers every choice, uses the seed, and reports the state"
            " that they change",
            program,
        )


def fail_on_warnings(outcomes: Outcomes) -> Outcomes:
    """Apply `--strict`, unless the job was not done: a finding would turn its 2 into a 1."""
    if outcomes.status == 2:
        return outcomes
    return outcomes.but(findings=outcomes.findings + outcomes.warnings, warnings=[])


def without_own_judgement(shard: Outcomes) -> Outcomes:
    """Take back what a shard made of its own runs and of `--strict`, for `merge` to judge anew."""
    failed = [finding for finding in shard.findings if (finding.rule or "").startswith(PASS_RULES)]
    return shard.but(
        findings=[finding for finding in shard.findings if finding not in failed],
        warnings=[each for each in (*shard.warnings, *failed) if each.rule not in FROM_RUNS],
    )
