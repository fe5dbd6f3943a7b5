"""How the harness's general jobs treat plain functions."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, cycle, islice
from pathlib import Path

from ...comparison.equality import NumbersByValue
from ...comparison.rules import Rule
from ...comparison.tolerances import EXACT, Tolerances
from ...engines.pool import EnginePool
from ...errors import JobError
from ...family import MAX_PIECE_RUNS, Family, Play, RunPlan
from ...formats.golden_rows import Sampling
from ...inputs.rng import Rng
from ...inputs.space import InputSpace
from ...model import Aborted, Failure, Finding, Program, Record, Run
from ...running.coverage import Coverage
from ...running.runner import Runner
from ...self_checks.plans import LIGHT
from .calls import CALLS_PER_RUN, Calls
from .declarations import FAMILY, SomeFunctions, declares_functions, functions_in
from .distinct import audit, distinct_rule
from .each_function import compare_each, require_a_result, runs_again
from .findings import CallComparator, as_cases, of_each_kind, worded
from .hashes import with_hash_cause

# A function with few possible calls gets some of them twice.
TRIES_FOR_A_NEW_CALL = 5
# So that the default of 500 vectors holds all 261 lengths.
DRAWN_IN_TURN, SIZED_IN_TURN = 4, 5


class FunctionsFamily(Family):
    seeded = False
    records_vectors = True
    least_shrink_steps = 12_000  # Arguments shrink a part at a time, and each try is one call.
    # Each function is checked alone, so it gets few processes. It has no `observe` to leave out.
    self_check_effort = replace(LIGHT, first_runs=4, observed_every=())

    def __init__(self) -> None:
        super().__init__(FAMILY)

    def inputs(self, pool: EnginePool, program: Program) -> InputSpace:
        declared = functions_in(program)
        names = program.names if isinstance(program, SomeFunctions) else [*declared]
        lacking = (
            f"{engine.name} lacks the function {name}, which {program.name} declares"
            for engine in pool.engines
            for name in names
            if name not in engine.hello.functions
        )
        skipped = program.skipped if isinstance(program, SomeFunctions) else ()
        return replace(Calls.of(declared, names, next(lacking, None)), skipped=skipped)

    def runner(
        self,
        pool: EnginePool,
        program: Program,
        tolerances: Tolerances = EXACT,
        rules: Sequence[Rule] = (),
        options: Sequence[str] = (),
    ) -> Runner:
        if isinstance(program, SomeFunctions):
            having = [e for e in pool.engines if {*program.names} <= {*e.hello.functions}]
            pool = EnginePool([e for e in having if e.name not in program.without])
        runner = super().runner(pool, program, tolerances, rules, options)
        served = {engine.name: engine.hello.functions for engine in pool.engines}
        comparator = CallComparator(
            tolerances.with_equality(NumbersByValue()), runner.inputs, rules=rules, served=served
        )
        return replace(runner, comparator=comparator)

    def rules(self, program: Program) -> list[Rule]:
        names = [name for name, each in functions_in(program).items() if each.distinct]
        # Sampled calls are left to the audit, which allows for chance.
        return [distinct_rule(names)] if names and not isinstance(program, SomeFunctions) else []

    def find_programs(self, folder: Path) -> list[Path]:
        files = super().find_programs(folder)
        return [p for p in files if p.suffix == ".json" and declares_functions(p)]

    def prepare(self, path: Path) -> Program:
        program = super().prepare(path)
        functions_in(program)
        return program

    def play_program(
        self, program: Program, pool: EnginePool, plan: RunPlan, record: Record, play: Play
    ) -> None:
        if plan.final_only:
            raise JobError("every call has a result of its own, so leave out --final-only")
        if plan.paths:
            compare_each(program, pool, plan, record, play)
        else:  # Recorded runs alone say nothing of the functions that they do not call.
            play(program, plan, record)

    def sort_failures(
        self, runner: Runner, plan: RunPlan | None, record: Record, failures: list[Failure]
    ) -> list[Failure]:
        if plan and (calls := _sampled_calls(runner)):
            return of_each_kind(runner, calls, runs_again(runner, plan), record, failures)
        return failures

    def conclude(
        self,
        runner: Runner,
        coverage: Coverage,
        plan: RunPlan | None,
        record: Record,
        findings: list[Finding],
    ) -> list[Finding]:
        findings = [each if each.call else worded(each, {}) for each in findings]
        if not plan or not (calls := _sampled_calls(runner)):
            return findings
        [function, *others] = calls.called
        if not findings and not others:
            require_a_result(runner, calls, plan, record)
        steady = all(each.kind == "mismatch" for each in findings)
        if function.distinct and not others and steady and plan.shard.index == 1:
            with record.catching_errors():
                audited = audit(runner, function, plan.seed)
                findings += audited.findings
                record.note(*audited.notes)
        return as_cases(calls, [with_hash_cause(runner, calls, each) for each in findings])

    def rows_to_record(self, runner: Runner, paths: int) -> int:
        return sum(len(each.examples) + paths for each in functions_in(runner.program).values())

    def runs_to_record(self, runner: Runner, sampling: Sampling, count: int) -> Iterator[list[Run]]:
        """Give one call in each run: the examples, then each function in turn. Then audit."""
        calls = runner.inputs
        assert isinstance(calls, Calls)
        drawn = [_new_calls(replace(calls, called=[each]), sampling.seed) for each in calls.called]
        choices = islice(chain(calls.examples(), map(next, cycle(drawn))), count)
        while runs := [Run([choice]) for choice in islice(choices, MAX_PIECE_RUNS)]:
            yield runs
        audited = [each for each in calls.called if each.distinct and count > len(calls.examples())]
        if findings := [f for each in audited for f in audit(runner, each, sampling.seed).findings]:
            raise Aborted(findings)


def _sampled_calls(runner: Runner) -> Calls | None:
    """Give the runner's calls, unless its job plays only the runs that it was given."""
    assert isinstance(runner.inputs, Calls)
    return runner.inputs if isinstance(runner.program, SomeFunctions) else None


def _new_calls(calls: Calls, seed: int) -> Iterator[str]:
    """Give drawn calls, and between them those of every length until these run out."""
    drawn, sized = _drawn_calls(calls, seed), calls.of_every_length(seed)
    while True:
        yield from islice(drawn, DRAWN_IN_TURN)
        yield from islice(sized, SIZED_IN_TURN)


def _drawn_calls(calls: Calls, seed: int) -> Iterator[str]:
    seen, repeats = {*calls.examples()}, 0
    for number in itertools.count():
        for call in calls.draw(Rng(seed, number, 0), (), CALLS_PER_RUN):
            repeats = repeats + 1 if call in seen else 0
            if repeats % TRIES_FOR_A_NEW_CALL == 0:
                seen.add(call)
                yield call
