"""Engines against a golden file of cases, which they climb as a ladder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from msgspec.structs import replace as replace_members

from ..comparison.tolerances import NOT_A_VARIABLE, Tolerances
from ..engines.pool import EnginePool
from ..formats.golden_cases import CaseRow, rung_of
from ..formats.golden_rows import to_result
from ..model import EVERY_STEP, FINAL_ONLY, Aborted, Finding, Mode, Outcomes, Record, Shard
from ..running.runner import Runner
from ..running.totals import Totals
from ..suite.case import Attempt, Case, Suite, select
from ..suite.ladder import run_suite
from ..triage.limits import OTHER_RUNS
from .check import Recording, as_case, check_recording, play_rows

RUNGS = {
    "start": (),
    "choices": ("start",),
    "bounds": ("choices",),
    "endings": ("choices",),
    "checksum": ("choices",),
    "long": ("bounds", "endings", "checksum"),
}


def leaving_out_checksum(tolerances: Tolerances, checksum_fields: Sequence[str]) -> Tolerances:
    """Ignore what a file's early rungs leave out. A checksum declared since then is still there."""
    unasked = (*checksum_fields, *(NOT_A_VARIABLE + f for f in ("canonical", "digest")))
    checksum = tolerances.checksum
    if checksum and checksum.fields[0] in checksum_fields:
        checksum = None
    return replace(tolerances.joined(Tolerances(unasked)), checksum=checksum, unasked=unasked)


@dataclass
class RecordedSuite(Suite):
    """The cases of one file."""

    runner: Runner
    recording: Recording
    checksum_fields: Sequence[str]

    def __post_init__(self) -> None:
        self.family, self.rungs = self.runner.pool.family(), RUNGS
        self.rows = {row.name: row for row in self.recording.rows() if isinstance(row, CaseRow)}
        self._failed_plays: dict[tuple[str, str], tuple[Runner, Mode]] = {}
        comparator = self.runner.comparator
        tolerances = leaving_out_checksum(comparator.tolerances, self.checksum_fields)
        self._without_checksum = replace(
            self.runner,
            comparator=replace(comparator, tolerances=tolerances),
            options=[*self.runner.options, *Tolerances(tuple(self.checksum_fields)).options()],
        )

    def cases(self) -> list[Case]:
        return [
            Case(name, (), _purpose(row), partial(self._attempt, row))
            for name, row in self.rows.items()
        ]

    def _plays(self, row: CaseRow) -> list[tuple[Runner, Mode]]:
        """List the plays that between them compare all that the case holds."""
        if rung_of(row.name) == "checksum":
            return [(self.runner, EVERY_STEP)]
        if rung_of(row.name) == "long":
            return [(self._without_checksum, EVERY_STEP), (self.runner, FINAL_ONLY)]
        return [(self._without_checksum, EVERY_STEP)]

    def _others_played_like(self, row: CaseRow) -> list[CaseRow]:
        plays = self._plays(row)
        return [each for each in self.rows.values() if each != row and self._plays(each) == plays]

    def _attempt(self, row: CaseRow, pool: EnginePool) -> Attempt:
        [engine] = pool.names
        for runner, mode in self._plays(row):
            play_rows(runner, {engine: (totals := Totals())}, [row], 1, mode)
            for failure in totals.failures():
                self._failed_plays[engine, row.name] = runner, mode
                finding = as_case(runner.only([engine]), self.recording, failure.finding, row.name)
                # An unfinished port may throw in many cases, and must be judged on the others.
                return Attempt(finding.but(run=None), evidence=finding.kind != "timeout")
        return Attempt()

    def investigated(self, finding: Finding, stand_ins: Sequence[str]) -> Finding:
        """Take a failed case through the pipeline, beside the first engine that passed it."""
        row = self.rows[str(finding.case)]
        if not (play := self._failed_plays.get((finding.engine, row.name))):
            return finding
        runner = play[0].only([finding.engine, *stand_ins[:1]])
        cases, checksum = [row], runner.comparator.tolerances.checksum
        # One short case seldom holds enough values to name the mistake in a checksum.
        if checksum and checksum.derives(finding.field or ""):
            cases += self._others_played_like(row)[:OTHER_RUNS]
        rows = [replace_members(each, i=number) for number, each in enumerate(cases)]
        recording = replace(self.recording, count=len(rows), rows=lambda: rows, mode=play[1])
        with Record().catching_errors() as record:
            check_recording(runner, recording, record)
        for found in record.outcomes().findings:
            if found.engine == finding.engine and not found.run:
                found = found.but(
                    case=row.name, rung=finding.rung, run=None, detail=None, occurrences=1
                ).with_detail(f"this case is meant for: {_purpose(row)}", found.detail)
                if found.kind == "nondeterministic":
                    return found
                return found.but(reproduce=finding.reproduce)
        return finding


def _purpose(row: CaseRow) -> str:
    return f"the checksum, with this: {row.shows}" if rung_of(row.name) == "checksum" else row.shows


def check_cases(
    suite: RecordedSuite, record: Record, only: Sequence[str], shard: Shard, known_failures: bool
) -> None:
    """Have each engine climb the cases, and investigate its first failure on each rung."""
    runner, recording = suite.runner, suite.recording
    cases = shard.cases(select(suite.cases(), only), in_turn=True, file=recording.name)
    if failures := runner.load():
        raise Aborted([as_case(runner, recording, failure, "load") for failure in failures])
    investigated: dict[tuple[str, str | None], Finding] = {}

    def with_causes(climbed: Outcomes) -> Outcomes:
        findings = [investigated.get((f.engine, f.case), f) for f in climbed.findings]
        return climbed.but(findings=findings)

    ladder = record.child(with_causes)
    run_suite(suite, cases, runner.pool, (), ladder, known_failures=known_failures)
    climbed = ladder.outcomes()
    passed = [verdict for verdict in climbed.cases if verdict.outcome == "passed"]
    totals = Totals(comparator=runner.comparator)
    for name in dict.fromkeys(verdict.case for verdict in passed):
        totals.coverage.add(to_result(suite.rows[name]))
    if not climbed.findings:
        with totals.recording(record, runner.program.name):
            pass
    for finding in {(f.engine, f.rung): f for f in reversed(climbed.findings)}.values():
        stand_ins = [verdict.engine for verdict in passed if verdict.case == finding.case]
        investigated[finding.engine, finding.case] = suite.investigated(finding, stand_ins)
