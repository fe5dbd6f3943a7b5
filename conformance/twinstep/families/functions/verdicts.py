"""`diff` of functions: each is compared alone and gets its own verdict, and then all together."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from ...engines.pool import EnginePool
from ...family import Play, RunPlan
from ...model import Counts, Finding, Outcome, Outcomes, Program, Record, Run, Table, Verdict
from ...running.coverage import Coverage, joined_coverage
from ...running.runner import Runner, until_unanswered
from ...text import listed
from ...triage.rerun import rerun_command
from .calls import Calls
from .declarations import SomeFunctions, functions_in

# A function that fails is called again, to compare every call and not only each run's first.
MAX_SCANNED_RUNS = 5_000
RUNS_AT_ONCE = 500
WORDS = {"passed": "agrees", "failed": "FAILS", "not_judged": "not judged"}


def compare_each(
    program: Program, pool: EnginePool, plan: RunPlan, record: Record, play: Play
) -> None:
    """Play each function alone and then all together. The record counts functions, and not runs."""
    count = len(functions_in(program))
    plan = plan.shared_among(count + 1 if count > 1 else 1)
    verdicts: dict[str, Outcome] = {}
    calls: dict[str, int] = {}
    whole = record.child(partial(_by_function, program.name, pool.names, verdicts, calls))

    def judged_in_full(names: Sequence[str]) -> bool:
        play(SomeFunctions(program.name, program.text, tuple(names)), plan, part := whole.child())
        done = part.outcomes()
        calls.setdefault(names[0], sum(each.steps - each.runs for each in done.covered))
        return not done.errors and not done.counts.not_judged

    def failing() -> set[str | None]:
        return {finding.case for finding in whole.outcomes().findings}

    for name in functions_in(program):
        lacking = [e.name for e in pool.engines if name not in e.hello.functions]
        whole.add(*(_lacks(engine, name, program, pool) for engine in lacking))
        # A lone engine is checked against itself.
        enough = len(pool.engines) - len(lacking) >= min(2, len(pool.engines))
        verdicts[name] = "passed" if enough and judged_in_full([name]) else "not_judged"
    # What one function leaves behind may change another's result.
    failed = failing()
    passed = [name for name in verdicts if verdicts[name] == "passed" and name not in failed]
    if len(passed) > 1 and not judged_in_full(passed) and failing().isdisjoint(passed):
        verdicts |= dict.fromkeys(passed, "not_judged")
    _note_undeclared(program, pool, record)


def _by_function(
    program: str,
    engines: Sequence[str],
    verdicts: Mapping[str, Outcome],
    calls: Mapping[str, int],
    played: Outcomes,
) -> Outcomes:
    """Give each function its verdict. One with a finding has failed, whatever `verdicts` says."""
    counts, cases, rows = Counts(), [], list[list[str | int]]()
    for name in verdicts:
        findings = [finding for finding in played.findings if finding.case == name]
        outcome: Outcome = "failed" if findings else verdicts[name]
        counts.count(outcome)
        for engine in engines:
            spared = findings and engine not in [finding.engine for finding in findings]
            cases.append(Verdict(engine, name, "passed" if spared else outcome))
        reasons = dict.fromkeys(map(_reason, findings))
        rows.append([name, WORDS[outcome], calls.get(name, 0), ", ".join(reasons)])
    table = Table(program, ["function", "verdict", "calls", "how"], rows)
    covered = [joined_coverage(program, played.covered)]
    return played.but(counts=counts, cases=cases, tables=[table], covered=covered)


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


def _note_undeclared(program: Program, pool: EnginePool, record: Record) -> None:
    served = {name for engine in pool.engines for name in engine.hello.functions}
    if others := sorted(served - functions_in(program).keys()):
        record.note(f"{program.name}: not declared, and so not compared: {listed(others)}")


def require_a_result(
    runner: Runner, calls: Calls, coverage: Coverage, plan: RunPlan, record: Record
) -> None:
    names = [function.name for function in calls.called]
    if "result" not in coverage.variables and not _ever_returns(runner, plan):
        record.error(
            f"{listed(names)}: every call threw on every engine, so no result was compared;"
            " check its `args`, or add `examples` that it accepts"
        )


def runs_again(runner: Runner, plan: RunPlan) -> Iterator[Sequence[Run]]:
    numbers = plan.shard.share(plan.paths)[:MAX_SCANNED_RUNS]
    for start in range(0, len(numbers), RUNS_AT_ONCE):
        some = numbers[start : start + RUNS_AT_ONCE]
        yield runner.sampled(plan.seed, some, plan.max_steps)


def _ever_returns(runner: Runner, plan: RunPlan) -> bool:
    """Coverage knows only the last call of each run."""
    for runs in runs_again(runner, plan):
        for outcome in until_unanswered(runner.play(runs)):
            if outcome.result and any(
                "result" in step.state.tree() for step in outcome.result.steps
            ):
                return True
    return False
