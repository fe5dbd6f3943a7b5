"""`check --vectors`: engines against other people's expected results. Each row is a named case."""

import glob
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..errors import JobError
from ..families.functions.declarations import FAMILY
from ..families.functions.findings import lacking
from ..families.functions.hashes import with_cause_among
from ..formats.golden import has_header, open_golden
from ..formats.golden_rows import Row, to_result, to_run
from ..formats.vectors import read_vectors
from ..golden.calls import function_of
from ..model import (
    EVERY_STEP,
    WHOLE,
    Aborted,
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
from ..suite.case import now_passes
from ..text import counted, listed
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

    def is_named_by(self, patterns: Sequence[str]) -> bool:
        """A name counts as it is written too, since other people's may hold `[` or `*`."""
        return self.name in patterns or selects(patterns, self.name)

    def is_among(self, patterns: Sequence[str]) -> bool:
        return self.function in patterns or self.is_named_by(patterns)


def check_vectors(
    context: JobContext,
    record: Record,
    paths: Sequence[Path],
    only: Sequence[str] = (),
    known: Sequence[str] = (),
    shard: Shard = WHOLE,
) -> None:
    """Check every engine on every row. `known` holds for each engine, beside its own list."""
    context.require_family(FAMILY, "vectors are for")
    if context.tolerances.ignores(field_of("result")):
        raise JobError("`result` is ignored, so no vector would be compared; ignore less")
    every = _cases_in(paths, record)
    for source, patterns in (("--only", only), ("--known-failures", known)):
        require_matches(source, _unmatched(patterns, every), [case.name for case in every])
    for engine in context.pool.engines:
        # An engine's list also serves `diff` and other files. A typo in it can hide no failure.
        if unused := _unmatched(engine.spec.known_failures, every):
            record.note(f"known failures of {engine.name} that match no vector: {listed(unused)}")
    cases = shard.cases([case for case in every if not only or case.is_among(only)])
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
            if failures := runner.load():
                raise Aborted(failures)
            for check in checks:
                for some in by_function.values():
                    check.run(runner.only([check.engine]), some, part)
            rows = counted(sum(map(len, by_function.values())), "vector")
            part.note(f"{path}: checked {rows} on each engine")
    for check in checks:
        check.conclude(record, whole=len(cases) == len(every))


def _cases_in(paths: Sequence[Path], record: Record) -> list[VectorCase]:
    """A row with no name is named by its number in its file. A repeated name gets a number too."""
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


class _EngineCheck:
    """One engine on the vectors, a function at a time, so that no function hides another."""

    def __init__(self, engine: str, known: Sequence[str], options: Sequence[str]) -> None:
        self.engine, self.known, self.options = engine, known, options
        self.outcomes: defaultdict[str, set[Outcome]] = defaultdict(set)
        """How the cases of each function went."""

    def run(self, runner: Runner, cases: Sequence[VectorCase], record: Record) -> None:
        function, totals = cases[0].function, Totals()
        failed: dict[int, Finding] = {}
        done, outcomes = 0, list[RunOutcome]()
        if function in runner.pool.client.hello.functions:
            runs = [to_run(case.row) for case in cases]
            for number, outcome in enumerate(runner.play(runs, EVERY_STEP, _expected(cases))):
                case, done = cases[number], number + 1
                outcomes.append(outcome)
                if not outcome.failures:
                    self._passed(case, record)
                elif case.is_among(self.known):
                    self._settle(case, "known", record)
                else:
                    self._settle(case, "failed", record)
                    failed[number] = outcome.failures[0].finding
                    totals.count_failed(outcome.failures, number)
                    if totals.budget.spent:
                        record.note(f"{function}: stopped early, as {self.engine} kept failing")
                        break
            self._explain(runner, cases, totals, failed, outcomes, record)
            for case in cases[done:]:
                self._settle(case, "not_judged", record)
            return
        for case in cases:
            if case.is_among(self.known):
                self._settle(case, "known", record)
            elif "failed" in self.outcomes[function]:
                self._settle(case, "not_judged", record)
            else:
                self._settle(case, "failed", record)
                record.add(self._named(runner, case, lacking(self.engine, function)))

    def _passed(self, case: VectorCase, record: Record) -> None:
        """A function that is listed whole may pass some rows. A case that is listed may not."""
        if case.is_named_by([each for each in self.known if each != case.function]):
            record.add(now_passes(self.engine, case.name).but(rung=case.function))
            self._settle(case, "failed", record)
        else:
            self._settle(case, "passed", record)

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
        """The finding has no run for a regression file, as its row is such a case already."""
        # What one call leaves for the next does not show in a row alone.
        only = case.function if finding.kind == "nondeterministic" else glob.escape(case.name)
        rerun = rerun_command("check", *self.options, f"--only={only}", pool=runner.pool)
        alone = finding.but(choices=None, run=None, symptom=None, occurrences=1)
        return alone.but(
            case=case.name, rung=case.function, program=str(case.path), reproduce=rerun
        )

    def _settle(self, case: VectorCase, outcome: Outcome, record: Record) -> None:
        self.outcomes[case.function].add(outcome)
        record.count(outcome)
        record.add(Verdict(self.engine, case.name, outcome, case.function))

    def conclude(self, record: Record, whole: bool) -> None:
        """`whole` says that every row was played, and so a listed function must have failed one."""
        for function, outcomes in self.outcomes.items():
            if whole and function in self.known and outcomes == {"passed"}:
                record.add(now_passes(self.engine, function).but(rung=function))
        if all(outcomes == {"known"} for outcomes in self.outcomes.values()):
            record.error(f"{self.engine}: it passed no selected case, which is not a pass")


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
