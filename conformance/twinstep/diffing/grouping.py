"""Reporting each failure once, however many runs show it."""

from collections.abc import Callable, Hashable, Iterable

from ..findings import Finding

MAX_FINDINGS = 10


def same_failure(finding: Finding) -> Hashable:
    """One mistake, or one unsteady engine, shows in many fields."""
    everywhere = finding.mistake or finding.kind == "nondeterministic"
    field = None if everywhere else finding.field
    return finding.engine, finding.kind, finding.program, finding.rule, finding.mistake, field


def grouped(
    findings: Iterable[Finding], key: Callable[[Finding], Hashable] = same_failure
) -> list[Finding]:
    """The first finding of each key, with the occurrences of them all."""
    groups: dict[Hashable, Finding] = {}
    for finding in findings:
        first = groups.get(key(finding))
        total = finding.occurrences + (first.occurrences if first else 0)
        groups[key(finding)] = (first or finding).but(occurrences=total)
    return list(groups.values())
