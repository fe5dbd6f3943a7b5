"""Warnings that a pass is worth less than it seems, each with its remedy."""

from collections.abc import Iterator, Mapping, Sequence

from ..model import Covered, Finding, Outcomes, Record, Report
from ..model.pass_evidence import ENOUGH_RESULTS, PASS_RULES, Matched, joined_matches, joined_rules
from ..text import counted

NO_CHOICE, RUNS_ALIKE = "no-choice", "runs-alike"
UNUSED_TOLERANCE, UNUSED_RULE = "unused-tolerance", "unused-rule"
MOSTLY_THROWS = "mostly-throws"
MOST_CALLS = 0.9
OVER_ALL_CHECKS = {PASS_RULES + UNUSED_TOLERANCE, PASS_RULES + UNUSED_RULE}
"""The rules whose warnings may hold of one of the `[checks]`, and not of them all."""
FROM_RUNS = OVER_ALL_CHECKS | {PASS_RULES + name for name in (NO_CHOICE, RUNS_ALIKE, MOSTLY_THROWS)}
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
    return about_throws(played.but(warnings=warnings))


def about_throws(played: Outcomes) -> Outcomes:
    """Add a warning for each function whose pass rests on little but throws."""
    failing = {finding.program for finding in played.findings}
    warnings = [
        warning(
            MOSTLY_THROWS,
            f"{name} threw on {counts.threw:,} of {counted(counts.calls, 'call')}, and returned on"
            f" only {counted(len(counts.returning), 'different call')}",
            "narrow its `args`, or add `examples` that it accepts",
            covered.program,
        )
        for covered in played.covered
        if covered.extent and not played.errors and covered.program not in failing
        for name, counts in covered.extent.functions.items()
        if len(counts.returning) < ENOUGH_RESULTS
        and counts.threw >= max(ENOUGH_RESULTS, MOST_CALLS * counts.calls)
    ]
    return played.but(warnings=played.warnings + warnings)


def join_uses(reports: Sequence[Report], record: Record, warn: bool = True) -> None:
    """Join the uses of tolerances and rules, since one is unused only if no job used it."""
    matched = joined_matches(each.matched for each in reports)
    applied = joined_rules(each.rules_applied for each in reports)
    record.describe(matched=matched, rules_applied=applied)
    if warn:
        record.warn(*about_unused(matched))
        if record.outcomes().ok:
            record.warn(*about_unused_rules(applied))


def about_unused_rules(applied: Mapping[str, bool]) -> Iterator[Finding]:
    for name in (name for name in applied if not applied[name]):
        yield warning(
            UNUSED_RULE,
            f"the rule {name} never applied, so it could not fail",
            "a `liveness` rule needs `within` choices in a row of which its `during` is true;"
            " correct those, or play runs that get there",
        )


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
