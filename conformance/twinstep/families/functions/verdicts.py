"""`diff` of functions: each is compared alone and gets its own verdict, and then all together."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain

from msgspec.structs import replace

from ...engines.pool import EnginePool
from ...family import Play, RunPlan
from ...model import WHOLE, Counts, Finding, Outcome, Outcomes, Program, Record, Run, Table, Verdict
from ...running.coverage import joined_coverage
from ...running.runner import Runner
from ...selection import selects, unmatched
from ...suite.case import now_passes
from ...text import listed
from ...triage.rerun import rerun_command
from ...triage.thrown import THROWS, thrown_in
from .calls import Calls, as_a_call
from .declarations import SomeFunctions, functions_in
from .distinct import DISTINCT
from .findings import lacking

# A function that fails is called again, to compare every call and not only each run's first.
MAX_SCANNED_RUNS = 5_000
RUNS_AT_ONCE = 500
COLUMNS = ["function", "verdict", "calls", "how"]
WORDS = {
    "passed": "agrees",
    "failed": "FAILS",
    "not_judged": "not judged",
    "known": "known to fail",
}
OUTCOMES: dict[str, Outcome] = {WORDS["not_judged"]: "not_judged", WORDS["known"]: "known"}


def compare_each(
    program: Program, pool: EnginePool, plan: RunPlan, record: Record, play: Play
) -> None:
    """Play each function alone and then all together. The record counts functions, and not runs."""
    count = len(functions_in(program))
    plan = plan.shared_among(count + 1 if count > 1 else 1)
    verdicts: dict[str, Outcome] = {}
    calls: dict[str, int] = {}
    known = _known_failures(program, pool, record) if plan.between_engines else {}
    whole = record.child(partial(_by_function, program.name, pool.names, verdicts, calls, known))

    def judged_in_full(names: Sequence[str], without: Sequence[str] = ()) -> bool:
        some = SomeFunctions(program.name, program.text, tuple(names), tuple(without))
        play(some, plan, part := whole.child())
        done = part.outcomes()
        calls.setdefault(names[0], sum(each.steps - each.runs for each in done.covered))
        return not done.errors and not done.counts.not_judged

    def failing() -> set[str | None]:
        return {finding.case for finding in whole.outcomes().findings}

    for name in functions_in(program):
        without = [e.name for e in pool.engines if name not in e.hello.functions]
        excused = known.get(name, [])
        whole.add(*(_lacks(e, name, program, pool) for e in without if e not in excused))
        others = [each for each in pool.names if each not in (*without, *excused)]
        # A lone engine is checked against itself.
        if len(others) >= min(2, len(pool.engines)):
            verdicts[name] = "passed" if judged_in_full([name], excused) else "not_judged"
        elif excused:
            verdicts[name] = (
                "known" if not others or judged_in_full([name], excused) else "not_judged"
            )
        else:
            verdicts[name] = "not_judged"
        # One shard may well miss a rare failure.
        for engine in (e for e in excused if e not in without and plan.shard == WHOLE):
            left_out = tuple(each for each in excused if each != engine and others)
            play(
                SomeFunctions(program.name, program.text, (name,), left_out),
                plan,
                trial := Record(),
            )
            if trial.outcomes().ok and len(pool.engines) - len(without) > 1:
                whole.add(now_passes(engine, name).but(program=program.name))
    # What one function leaves behind may change another's result, even if it returns nothing.
    failed = failing()
    called = [name for name in verdicts if calls.get(name) and name not in {*failed, *known}]
    if len(called) > 1 and not judged_in_full(called) and failing().isdisjoint(called):
        verdicts |= dict.fromkeys(called, "not_judged")
    _note_undeclared(program, pool, record)


def _known_failures(program: Program, pool: EnginePool, record: Record) -> dict[str, list[str]]:
    """List the engines that are known to fail, by function."""
    known, names = defaultdict(list), [*functions_in(program)]
    for engine in pool.engines:
        patterns = engine.spec.known_failures
        for name in names:
            if selects(patterns, name):
                known[name].append(engine.name)
        # The list also serves other programs, and vectors. A typo in it can hide no failure.
        if unused := unmatched(patterns, names):
            record.note(
                f"known failures of {engine.name} that match no function of {program.name}:"
                f" {listed(unused)}"
            )
    return {**known}


def _by_function(
    program: str,
    engines: Sequence[str],
    verdicts: Mapping[str, Outcome],
    calls: Mapping[str, int],
    known: Mapping[str, Sequence[str]],
    played: Outcomes,
) -> Outcomes:
    """Give each function its verdict. One with a finding has failed, whatever `verdicts` says."""
    counts, cases, rows = Counts(), [], list[list[str | int]]()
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
        rows.append([name, WORDS[outcome], calls.get(name, 0), ", ".join(reasons)])
    table = Table(program, COLUMNS, rows)
    covered = [joined_coverage(program, played.covered)]
    return played.but(counts=counts, cases=cases, tables=[table], covered=covered)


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
        found = Outcomes(findings=[each for each in shards.findings if each.program == program])
        parts[program] = _by_function(program, engines, verdicts, calls, known, found)
    whole = Outcomes.joined(parts.values())
    programs = [
        replace(each, counts=parts[each.program].counts) if each.program in parts else each
        for each in shards.programs
    ]
    return shards.but(
        counts=whole.counts, cases=whole.cases, tables=whole.tables, programs=programs
    )


def _lacks(engine: str, name: str, program: Program, pool: EnginePool) -> Finding:
    return lacking(engine, name).but(
        message=f"lacks the function {name}, which {program.name} declares",
        case=name,
        program=program.name,
        reproduce=rerun_command("diff", pool=pool, arguments=[program.name]),
    )


def _reason(finding: Finding) -> str:
    if finding.field == "known_failures":
        return f"{finding.engine} no longer fails"
    if finding.rule == DISTINCT:
        return "not distinct"
    if finding.kind != "mismatch":
        return f"{finding.engine} lacks it" if finding.kind == "unimplemented" else finding.kind
    throwing = [name for name, did in (finding.outcomes or {}).items() if did.startswith(THROWS)]
    return f"{listed(throwing)} throws" if throwing else finding.pattern or "other results"


def _note_undeclared(program: Program, pool: EnginePool, record: Record) -> None:
    served = {name for engine in pool.engines for name in engine.hello.functions}
    if others := sorted(served - functions_in(program).keys()):
        record.note(f"{program.name}: not declared, and so not compared: {listed(others)}")


def require_a_result(runner: Runner, calls: Calls, plan: RunPlan, record: Record) -> None:
    """Leave a function not judged if no call of the whole job, in any shard, returns a value."""
    reference, numbers = runner.only(runner.pool.names[:1]), range(plan.paths)[:MAX_SCANNED_RUNS]
    for number in numbers:
        [run] = runner.sampled(plan.seed, [number], plan.max_steps)
        if (result := reference.play_one(run).result) is None:
            break
        if any(step.state.tree().get("result") is not None for step in result.steps):
            return
    first = calls.storable(runner.sampled(plan.seed, [0], 1)[0]).choices[0]
    if thrown := thrown_in(reference, Run([first])):
        thrown = f". {as_a_call(first)} throws {thrown}"
    record.error(
        f"{listed([each.name for each in calls.called])}: every call threw or returned nothing, so"
        " no result was compared; have it return what it computes, check its `args`, or add"
        f" `examples` that it accepts{thrown or ''}"
    )


def runs_again(runner: Runner, plan: RunPlan) -> Iterator[Sequence[Run]]:
    numbers = plan.shard.share(plan.paths)[:MAX_SCANNED_RUNS]
    for start in range(0, len(numbers), RUNS_AT_ONCE):
        some = numbers[start : start + RUNS_AT_ONCE]
        yield runner.sampled(plan.seed, some, plan.max_steps)
