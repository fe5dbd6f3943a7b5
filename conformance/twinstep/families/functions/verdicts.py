"""`diff` of functions: each is compared alone and gets its own verdict, and then all together."""

from collections.abc import Callable, Iterator, Sequence

from ...engines.pool import EnginePool
from ...model import Counts, Covered, Finding, Outcome, Program, Report, Run, Table, Verdict
from ...running.coverage import Coverage
from ...running.runner import Runner, until_unanswered
from ...text import counted, listed
from ...triage.rerun import rerun_command
from .calls import Calls
from .declarations import SomeFunctions, functions_in
from .findings import MAX_KINDS, of_each_kind, pair_of
from .kinds import kinds_among, scan

# A function that fails is called again, to compare every call and not only each run's first.
MAX_SCANNED_RUNS = 5_000
RUNS_AT_ONCE = 500
WORDS = {"passed": "agrees", "failed": "FAILS", "not_judged": "not judged"}


def compare_each(
    program: Program, pool: EnginePool, report: Report, compare: Callable[[Program], None]
) -> None:
    """The report counts functions, and not runs."""
    counts, first, covered = report.counts, len(report.findings), len(report.covered)
    outcomes: dict[str, Outcome] = {}
    calls: dict[str, int] = {}

    def compared(names: Sequence[str]) -> bool:
        """Whether they were judged in full."""
        report.counts, errors, before = Counts(), len(report.errors), len(report.covered)
        compare(SomeFunctions(program.name, program.text, tuple(names)))
        calls.setdefault(names[0], sum(c.steps - c.runs for c in report.covered[before:]))
        return len(report.errors) == errors and not report.counts.not_judged

    def findings_of(name: str) -> list[Finding]:
        return [finding for finding in report.findings[first:] if finding.case == name]

    try:
        for name in functions_in(program):
            lacking = [e.name for e in pool.engines if name not in e.hello.functions]
            report.findings += [_lacks(engine, name, program, pool) for engine in lacking]
            judged = len(pool.engines) - len(lacking) > 1 and compared([name])
            outcomes[name] = "failed" if findings_of(name) else "passed" if judged else "not_judged"
        # What one function leaves behind may change another's result.
        passed = [name for name in outcomes if outcomes[name] == "passed"]
        if len(passed) > 1 and not compared(passed) and not any(map(findings_of, passed)):
            outcomes |= dict.fromkeys(passed, "not_judged")
    finally:
        report.counts = counts
        rows: list[list[str | int]] = []
        for name in outcomes:
            findings = findings_of(name)
            outcome: Outcome = "failed" if findings else outcomes[name]
            counts.count(outcome)
            for engine in pool.names:
                spared = findings and engine not in [finding.engine for finding in findings]
                report.cases.append(Verdict(engine, name, "passed" if spared else outcome))
            reasons = dict.fromkeys(map(_reason, findings))
            rows.append([name, WORDS[outcome], calls.get(name, 0), ", ".join(reasons)])
        report.tables.append(Table(program.name, ["function", "verdict", "calls", "how"], rows))
        report.covered[covered:] = _as_one(report, covered, program.name)
    _note_undeclared(program, pool, report)


def _lacks(engine: str, name: str, program: Program, pool: EnginePool) -> Finding:
    return Finding(
        engine=engine,
        kind="unimplemented",
        message=f"lacks the function {name}, which {program.name} declares",
        case=name,
        function=name,
        program=program.name,
        fix="add it to the functions that the adapter serves",
        reproduce=rerun_command("diff", pool=pool, arguments=[program.name]),
    )


def _reason(finding: Finding) -> str:
    if finding.kind != "mismatch":
        return f"{finding.engine} lacks it" if finding.kind == "unimplemented" else finding.kind
    throwing = [name for name, did in (finding.outcomes or {}).items() if did == "throws"]
    return f"{listed(throwing)} throws" if throwing else finding.pattern or "other results"


def _as_one(report: Report, first: int, name: str) -> list[Covered]:
    coverage = Coverage()
    for each in report.covered[first:]:
        coverage.add_summary(each)
    return [coverage.summary(name)]


def _note_undeclared(program: Program, pool: EnginePool, report: Report) -> None:
    served = {name for engine in pool.engines for name in engine.hello.functions}
    if others := sorted(served - functions_in(program).keys()):
        report.add_notes([f"{program.name}: not declared, and so not compared: {listed(others)}"])


def conclude_function(
    runner: Runner, calls: Calls, coverage: Coverage, report: Report, first: int
) -> None:
    """Put a finding of each kind in the place of a mismatch, and name each finding's case."""
    names = [function.name for function in calls.called]
    # Recorded runs are played beside every function, but count for the one that fails in them.
    own = [f for f in report.findings[first:] if f.function is None or f.function in names]
    report.findings[first:] = [f.but(case=f.function or names[0], run=None) for f in own]
    findings, [reference, *others] = own, runner.pool.names
    mismatches = [f for f in own if f.kind == "mismatch" and f.reference in runner.pool.names]
    pairs = [(str(f.reference), f.engine) for f in mismatches]
    if not pairs and any(f.kind == "nondeterministic" for f in own):
        pairs = [(reference, other) for other in others]  # It may have taken a mismatch's place.
    for names_of_pair in dict.fromkeys(pairs):
        pair, engine = pair_of(runner, *names_of_pair), names_of_pair[1]
        pair.pool.restart()  # So that all the calls that a result may depend on are known.
        found = scan(pair, _runs_again(runner, report))
        if found.differing:
            share = f"{found.differing:,} of {counted(found.calls, 'call')}"
            report.add_notes([f"{listed(names)}: {engine} differs on {share}"])
        # These may come from recorded runs, or lie beyond the runs that are scanned.
        theirs = [finding for finding in mismatches if finding.engine == engine]
        found.failing |= scan(pair, [[Run(f.choices or ()) for f in theirs]]).failing
        every_kind = kinds_among(pair, calls, found.failing)
        if len(every_kind) > MAX_KINDS:
            shown = f"{MAX_KINDS} of at least {len(every_kind)} kinds of failure are shown"
            report.add_notes([f"{listed(names)}: on {engine}, {shown}"])
        if kinds := of_each_kind(runner, pair, every_kind, found):
            if len(kinds[-1].choices or ()) > 1:  # It shows the state that these only sensed.
                theirs += [finding for finding in own if finding.kind == "nondeterministic"]
            findings = [finding for finding in findings if finding not in theirs] + kinds
    report.findings[first:] = [
        each.but(case=each.function or names[0], run=None, symptom=None) for each in findings
    ]
    if not own and "result" not in coverage.variables and not _ever_returns(runner, report):
        report.errors.append(
            f"{listed(names)}: every call threw on every engine, so no result was compared;"
            " check its `args`, or add `examples` that it accepts"
        )


def _runs_again(runner: Runner, report: Report) -> Iterator[Sequence[Run]]:
    settings = report.settings
    numbers = report.shard.share(settings["paths"])[:MAX_SCANNED_RUNS]
    for start in range(0, len(numbers), RUNS_AT_ONCE):
        some = numbers[start : start + RUNS_AT_ONCE]
        yield runner.sampled(settings["seed"], some, settings["max_steps"])


def _ever_returns(runner: Runner, report: Report) -> bool:
    """Coverage knows only the last call of each run."""
    for runs in _runs_again(runner, report):
        for outcome in until_unanswered(runner.play(runs)):
            if outcome.result and any("result" in step.vars for step in outcome.result.steps):
                return True
    return False
