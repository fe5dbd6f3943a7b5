"""`diff` of functions: each is played alone and gets its own verdict, and then all together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from ...engines.pool import EnginePool
from ...family import Play, RunPlan
from ...model import Finding, Outcome, Program, Record, Run
from ...running.runner import Runner
from ...running.too_little import FunctionResults
from ...selection import selects, unmatched
from ...spans import in_slices
from ...suite.known_failures import add_if_every_shard_agrees, note_unused, now_passes
from ...text import listed
from ...triage.rerun import rerun_command
from ...triage.thrown import thrown_in
from .calls import Calls, as_a_call
from .declarations import SomeFunctions, functions_in
from .findings import lacking
from .verdicts import by_function

# A function that fails is called again, to compare every call and not only each run's first.
MAX_SCANNED_RUNS = 5_000
RUNS_AT_ONCE = 500


def compare_each(
    program: Program, pool: EnginePool, plan: RunPlan, record: Record, play: Play
) -> None:
    """Play each function alone and then all together. The record counts functions, and not runs."""
    count = len(functions_in(program))
    plan = plan.shared_among(count + 1 if count > 1 else 1)
    verdicts: dict[str, Outcome] = {}
    calls: dict[str, int] = {}
    known = _known_failures(program, pool, record) if plan.between_engines else {}
    whole = record.child(partial(by_function, program.name, pool.names, verdicts, calls, known))

    def some(names: Sequence[str], without: Sequence[str]) -> SomeFunctions:
        skipped = (name for name in known if name not in names and {*known[name]} - {*without})
        return SomeFunctions(program.name, program.text, (*names,), (*without,), (*skipped,))

    def judged_in_full(names: Sequence[str], without: Sequence[str] = ()) -> bool:
        play(some(names, without), plan, part := whole.child())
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
        for engine in (each for each in excused if each not in without):
            left_out = [each for each in excused if each != engine and others]
            play(some([name], left_out), plan, trial := Record())
            if trial.outcomes().ok and len(pool.engines) - len(without) > 1:
                finding = now_passes(engine, name).but(program=program.name)
                add_if_every_shard_agrees(whole, finding, plan.shard)
    # What one function leaves behind may change another's result, even if it returns nothing.
    failed = failing()
    called = [name for name in verdicts if calls.get(name) and name not in {*failed, *known}]
    if len(called) > 1 and not judged_in_full(called) and failing().isdisjoint(called):
        verdicts |= dict.fromkeys(called, "not_judged")
    # A recorded run's failure is left to the turn of the function that fails, and may not recur.
    if (done := whole.outcomes()).counts.failed and not done.findings:
        verdicts |= {name: "not_judged" for name in verdicts if verdicts[name] == "passed"}
        whole.error(
            f"{program.name}: a recorded run failed, but not when it was played again, so some"
            " function does not repeat itself; run `twinstep selfcheck` with the same --runs"
        )
    _note_undeclared(program, pool, record)


def _known_failures(program: Program, pool: EnginePool, record: Record) -> dict[str, list[str]]:
    """List the engines that are known to fail, by function."""
    known, names = defaultdict(list), [*functions_in(program)]
    for engine in pool.engines:
        patterns = engine.spec.known_failures
        for name in names:
            if selects(patterns, name):
                known[name].append(engine.name)
        note_unused(record, engine.name, unmatched(patterns, names), f"function of {program.name}")
    return {**known}


def _lacks(engine: str, name: str, program: Program, pool: EnginePool) -> Finding:
    return lacking(engine, name).but(
        message=f"lacks the function {name}, which {program.name} declares",
        case=name,
        program=program.name,
        reproduce=rerun_command("diff", pool=pool, arguments=[program.name]),
    )


def _note_undeclared(program: Program, pool: EnginePool, record: Record) -> None:
    served = {name for engine in pool.engines for name in engine.hello.functions}
    if others := sorted(served - functions_in(program).keys()):
        record.note(f"{program.name}: not declared, and so not compared: {listed(others)}")


def require_a_result(runner: Runner, calls: Calls, plan: RunPlan, record: Record) -> None:
    """Leave a function not judged if no call of the whole job, in any shard, returns a value,
    or if different calls all return the same one.
    """
    name = listed([each.name for each in calls.called])
    results, returned = FunctionResults(runner.comparator.tolerances), False
    reference, numbers = runner.unjudged(), range(plan.paths)[:MAX_SCANNED_RUNS]
    for number in numbers:
        [run] = runner.sampled(plan.seed, [number], plan.max_steps)
        if {*run.choices, *run.picks} <= results.calls:
            continue
        if (result := reference.play_one(run).result) is None:
            break
        for call, step in zip(result.choices, result.steps[1:], strict=False):
            results.add(call, step)
            returned = returned or step.state.tree().get("result") is not None
        if returned and results.vary:
            return
    if returned:
        if reason := results.why_too_little(name):
            record.error(reason)
        return
    first = calls.storable(runner.sampled(plan.seed, [0], 1)[0]).choices[0]
    if thrown := thrown_in(reference, Run([first])):
        thrown = f". {as_a_call(first)} throws {thrown}"
    record.error(
        f"{name}: every call threw or returned nothing, so"
        " no result was compared; have it return what it computes, check its `args`, or add"
        f" `examples` that it accepts{thrown or ''}"
    )


def runs_again(runner: Runner, plan: RunPlan) -> Iterator[Sequence[Run]]:
    numbers = plan.shard.share(plan.paths)[:MAX_SCANNED_RUNS]
    for some in in_slices(numbers, RUNS_AT_ONCE):
        yield runner.sampled(plan.seed, some, plan.max_steps)
