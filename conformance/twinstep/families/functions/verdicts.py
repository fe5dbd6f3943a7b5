"""The verdict and the table row of each function, in a job or in its merged shards."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain

from msgspec.structs import replace

from ...model import Counts, Finding, Outcome, Outcomes, Table, Verdict
from ...running.coverage import joined_coverage
from ...suite.known_failures import KNOWN_FAILURES
from ...text import listed
from ...triage.thrown import THROWS
from .distinct import DISTINCT

COLUMNS = ["function", "verdict", "calls", "how"]
WORDS = {
    "passed": "agrees",
    "failed": "FAILS",
    "not_judged": "not judged",
    "known": "known to fail",
}
OUTCOMES: dict[str, Outcome] = {WORDS["not_judged"]: "not_judged", WORDS["known"]: "known"}


def by_function(
    program: str,
    engines: Sequence[str],
    verdicts: Mapping[str, Outcome],
    calls: Mapping[str, int],
    known: Mapping[str, Sequence[str]],
    played: Outcomes,
) -> Outcomes:
    """Give each function its verdict. One with a finding has failed, whatever `verdicts` says."""
    counts, cases, rows = Counts(), [], list[list[str | int]]()
    covered = joined_coverage(program, played.covered)
    functions = covered.extent.functions if covered.extent else {}
    for name in verdicts:
        findings = [finding for finding in played.findings if finding.case == name]
        outcome: Outcome = "failed" if findings else verdicts[name]
        counts.count(outcome)
        blamed = {engine for finding in findings for engine in finding.blamed}
        excused = [engine for engine in known.get(name, ()) if engine not in blamed]
        if excused and outcome != "known":
            counts.count("known")
        for engine in engines:
            spared = (findings or outcome == "known") and engine not in blamed
            own: Outcome = "known" if engine in excused else "passed" if spared else outcome
            cases.append(Verdict(engine, name, own))
        reasons = [*dict.fromkeys(map(_reason, findings)), *(f"without {e}" for e in excused)]
        if outcome == "passed" and (own_calls := functions.get(name)) and own_calls.threw:
            reasons.append(f"{max(1, 100 * own_calls.threw // own_calls.calls)}% threw")
        rows.append([name, WORDS[outcome], calls.get(name, 0), ", ".join(reasons)])
    table = Table(program, COLUMNS, rows)
    return played.but(counts=counts, cases=cases, tables=[table], covered=[covered])


def with_joined_verdicts(shards: Outcomes, engines: Sequence[str]) -> Outcomes:
    """Count each function once, where every one of these joined shards has judged it."""
    tables = [table for table in shards.tables if table.columns == COLUMNS]
    if not tables:
        return shards
    parts, known = {}, defaultdict(list)
    for engine, function in sorted(
        {(v.engine, v.case) for v in shards.cases if v.outcome == "known"}
    ):
        known[function].append(engine)
    for program in dict.fromkeys(table.title for table in tables):
        verdicts, calls = dict[str, Outcome](), Counter[str]()
        for name, word, count, _ in chain(*(t.rows for t in tables if t.title == program)):
            calls[str(name)] += int(count)
            if verdicts.get(str(name)) != "not_judged":
                verdicts[str(name)] = OUTCOMES.get(str(word), "passed")
        found = Outcomes(
            findings=[each for each in shards.findings if each.program == program],
            covered=[each for each in shards.covered if each.program == program],
        )
        parts[program] = by_function(program, engines, verdicts, calls, known, found)
    whole = Outcomes.joined(parts.values())
    programs = [
        replace(each, counts=parts[each.program].counts) if each.program in parts else each
        for each in shards.programs
    ]
    return shards.but(
        counts=whole.counts, cases=whole.cases, tables=whole.tables, programs=programs
    )


def _reason(finding: Finding) -> str:
    if finding.field == KNOWN_FAILURES:
        return f"{finding.engine} no longer fails"
    if finding.rule == DISTINCT:
        return "not distinct"
    if finding.kind != "mismatch":
        return f"{finding.engine} lacks it" if finding.kind == "unimplemented" else finding.kind
    throwing = [name for name, did in (finding.outcomes or {}).items() if did.startswith(THROWS)]
    return f"{listed(throwing)} throws" if throwing else finding.pattern or "other results"
