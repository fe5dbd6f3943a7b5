"""`check --vectors`: engines against other people's expected results. Each row is a named case."""

import glob
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ..errors import JobError
from ..families.functions.declarations import FAMILY
from ..families.functions.findings import lacking
from ..families.functions.hashes import with_cause_among
from ..families.functions.results import threw_in
from ..formats.golden import has_header, open_golden
from ..formats.golden_rows import Row, to_result, to_run
from ..formats.vectors import read_vectors
from ..golden.calls import function_of
from ..model import (
    EVERY_STEP,
    Failure,
    Finding,
    Outcome,
    Program,
    Record,
    RunOutcome,
    Shard,
    Verdict,
    sha256,
)
from ..running.runner import Recorded, Runner, Source
from ..running.totals import Totals
from ..selection import require_matches, selects
from ..state import field_of
from ..suite.known_failures import (
    NO_PASS,
    add_if_every_shard_agrees,
    note_unused,
    now_passes,
    settle,
)
from ..text import counted
from ..triage.findings import investigating
from ..triage.investigation import Investigation
from ..triage.rerun import rerun_command
from ..triage.thrown import with_thrown
from .context import JobContext
from .programs import judging

SOURCE = "the vector"


@dataclass(frozen=True)
class VectorCase:
    name: str
    function: str
    path: Path
    row: Row

    def is_among(self, patterns: Sequence[str]) -> bool:
        return self.function in patterns or selects(patterns, self.name)


def check_vectors(
    context: JobContext,
    record: Record,
    paths: Sequence[Path],
    only: Sequence[str],
    known: Sequence[str],
    shard: Shard,
) -> None:
    """Check every engine on every row. `known` holds for each engine, beside its own list."""
    context.require_family(FAMILY, "vectors are for")
    if context.tolerances.ignores(field_of("result")):
        raise JobError("`result` is ignored, so no vector would be compared; ignore less")
    every = _cases_in(paths, record)
    for source, patterns in (("--only", only), ("--known-failures", known)):
        require_matches(source, _unmatched(patterns, every), [case.name for case in every])
    for engine in context.pool.engines:
        note_unused(record, engine.name, _unmatched(engine.spec.known_failures, every), "vector")
    selected = [case for case in every if not only or case.is_among(only)]
    cases = shard.cases(selected)
    options = [*(f"--vectors={path}" for path in paths), *context.options]
    checks = [
        _EngineCheck(engine.name, [*engine.spec.known_failures, *known], options)
        for engine in context.pool.engines
    ]
    for path in dict.fromkeys(case.path for case in cases):
        by_function = defaultdict(list)
        for case in (case for case in cases if case.path == path):
            by_function[case.function].append(case)
        with judging(record, path) as part:
            runner = context.runner(_program(path, [*by_function]))
            runner.load_or_abort()
            for check in checks:
                for some in by_function.values():
                    check.run(runner.only([check.engine]), some, part)
            rows = counted(sum(map(len, by_function.values())), "vector")
            ends = (to_result(case.row).steps[-1] for case in cases if case.path == path)
            throws = f", with {counted(n, 'throw')}" if (n := sum(map(threw_in, ends))) else ""
            part.note(f"{path}: checked {rows} on each engine{throws}")
    # A function can be seen to pass only if every row is played, in one shard or another.
    rows_here = {case.function: 0 for case in every} | Counter(case.function for case in cases)
    for check in checks:
        check.conclude(record, rows_here if len(selected) == len(every) else {}, shard)


def _cases_in(paths: Sequence[Path], record: Record) -> list[VectorCase]:
    """Make a case of each row. A row with no name, or with a repeated one, gets a number."""
    cases: dict[str, VectorCase] = {}
    repeats: dict[str, int] = defaultdict(int)
    for path in dict.fromkeys(paths):
        rows = [*_rows_in(path)]
        record.describe(inputs={str(path): sha256(repr(rows).encode())})
        for name, row in rows:
            function = function_of(row.choices[0])
            unique = name = name or f"{function}/{row.i + 1}"
            while unique in cases:
                repeats[name] += 1
                unique = f"{name} ({repeats[name] + 1})"
            cases[unique] = VectorCase(unique, function, path, row)
    return [*cases.values()]


def _rows_in(path: Path) -> Iterator[tuple[str, Row]]:
    if not has_header(path):
        for vector, row in read_vectors(path):
            yield "" if vector.name is None else str(vector.name), row
    elif (golden := open_golden(path)).header.holds_vectors:
        yield from (("", row) for row in golden.rows())
    else:
        raise JobError(f"{path}: a golden file of runs, and not of vectors; use --golden")


def _unmatched(patterns: Sequence[str], cases: Sequence[VectorCase]) -> list[str]:
    return [each for each in patterns if not any(case.is_among([each]) for case in cases)]


def _program(path: Path, functions: Sequence[str]) -> Program:
    """Declare the functions by name alone, since no argument is drawn for them."""
    declared = {name: {"args": list[bool]()} for name in functions}
    return Program(str(path), json.dumps({"twinstep_functions": 1, "functions": declared}))


def _expected(cases: Sequence[VectorCase]) -> Recorded:
    return Recorded(SOURCE, [to_result(case.row) for case in cases])


@dataclass
class _EngineCheck:
    """One engine on the vectors, a function at a time, so that no function hides another."""

    engine: str
    known: Sequence[str]
    options: Sequence[str]
    outcomes: Counter[tuple[str, Outcome]] = field(default_factory=Counter)
    """How many cases of each function had each outcome."""

    def run(self, runner: Runner, cases: Sequence[VectorCase], record: Record) -> None:
        function, totals, played = cases[0].function, Totals(), list[RunOutcome]()
        if function not in runner.pool.client.hello.functions:
            for case in cases:
                if self.outcomes[function, "failed"] and not case.is_among(self.known):
                    self._settle(case, "not_judged", record)
                elif self._settle(case, "failed", record) == "failed":
                    record.add(self._named(runner, case, lacking(self.engine, function)))
            return
        failed: dict[int, Finding] = {}
        runs = [to_run(case.row) for case in cases]
        for number, outcome in enumerate(runner.play(runs, EVERY_STEP, _expected(cases))):
            played.append(outcome)
            if not outcome.failures:
                self._settle(cases[number], "passed", record)
            elif self._settle(cases[number], "failed", record) == "failed":
                failed[number] = outcome.failures[0].finding
                totals.count_failed(outcome.failures, number)
                if totals.budget.spent:
                    record.note(f"{function}: stopped early, as {self.engine} kept failing")
                    break
        self._explain(runner, cases, totals, failed, played, record)
        for case in cases[len(played) :]:
            self._settle(case, "not_judged", record)

    def _explain(
        self,
        runner: Runner,
        cases: Sequence[VectorCase],
        totals: Totals,
        failed: dict[int, Finding],
        outcomes: Sequence[RunOutcome],
        record: Record,
    ) -> None:
        """Give each failed row a finding. The first of each kind is investigated for the rest."""
        found = Record()

        def with_causes(findings: list[Finding]) -> list[Finding]:
            return [with_cause_among(outcomes, finding)[0] for finding in findings]

        try:
            if failed:
                start = partial(_Investigation, cases)
                with investigating(found, totals, runner, start=start, conclude=with_causes):
                    pass
                record.error(*found.outcomes().errors)
        finally:
            explained = {finding.run: finding for finding in found.outcomes().findings}
            record.add(*(self._named(runner, cases[n or 0], f) for n, f in explained.items()))
        for number, finding in failed.items():
            if number not in explained:
                record.add(self._named(runner, cases[number], with_thrown(runner, finding)))

    def _named(self, runner: Runner, case: VectorCase, finding: Finding) -> Finding:
        """Name the finding for its case. It keeps no run, as the row is a stored case already."""
        # What one call leaves for the next does not show in a row alone.
        only = case.function if finding.kind == "nondeterministic" else glob.escape(case.name)
        rerun = rerun_command("check", *self.options, f"--only={only}", pool=runner.pool)
        alone = finding.but(choices=None, run=None, symptom=None, occurrences=1)
        return alone.but(
            case=case.name, rung=case.function, program=str(case.path), reproduce=rerun
        )

    def _settle(self, case: VectorCase, outcome: Outcome, record: Record) -> Outcome:
        # A function that is listed whole may pass some rows. A case that is listed may not.
        known = [each for each in self.known if outcome != "passed" or each != case.function]
        verdict = Verdict(self.engine, case.name, outcome, case.function)
        outcome = settle(record, verdict, case.is_among(known))
        self.outcomes[case.function, outcome] += 1
        return outcome

    def conclude(self, record: Record, rows: Mapping[str, int], shard: Shard) -> None:
        """Require each listed function to have failed one of its `rows`, and some case to pass."""
        for function, count in rows.items():
            if function in self.known and self.outcomes[function, "passed"] == count:
                finding = now_passes(self.engine, function).but(rung=function)
                add_if_every_shard_agrees(record, finding, shard)
        if all(outcome == "known" for _, outcome in self.outcomes):
            record.error(f"{self.engine}: {NO_PASS}")


class _Investigation(Investigation):
    def __init__(self, cases: Sequence[VectorCase], runner: Runner, failure: Failure) -> None:
        self._cases = cases
        super().__init__(replace(runner, shrink_steps=0), failure)

    def recorded(self, number: int | None) -> Source | None:
        if self.origin.finding.reference != SOURCE:
            return None
        return _expected([self._cases[number or 0]])

    def with_rerun(self, finding: Finding) -> Finding:
        return finding
