"""`twinstep merge`."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ..errors import JobError
from ..families.functions.verdicts import with_joined_verdicts
from ..families.registry import suites
from ..formats.report import read_json
from ..job_support.job import Paths, argument, job, paths_in
from ..job_support.settings import StrictSettings
from ..job_support.warnings import (
    about_runs,
    fail_on_warnings,
    join_uses,
    without_own_judgement,
)
from ..model import Covered, Finding, Key, Outcomes, Record, Report
from ..model.report import Judged
from ..running.coverage import joined_coverage
from ..running.totals import run_order
from ..triage.findings import joined
from ..triage.limits import MAX_FINDINGS

OfProgram = TypeVar("OfProgram", Covered, Judged)


@dataclass(frozen=True)
class MergeSettings(StrictSettings):
    reports: Paths = argument("The --json report of every shard.", "FILE", many=True)


@job("merge", MergeSettings)
def merge(settings: MergeSettings, record: Record) -> None:
    """Join the reports of a job's shards. A missing shard is an error."""
    shards = _every_shard([(path, read_json(path)) for path in paths_in(settings.reports)])
    first, asked = shards[0], _settings_of(shards[0])
    record.describe(job=first.job, engines=first.engines, settings=asked, inputs=_inputs_of(first))
    record.describe(tolerances=first.tolerances, rule_hashes=first.rule_hashes)
    whole = _joined(first.job, [without_own_judgement(Outcomes.of(shard)) for shard in shards])
    whole = with_joined_verdicts(whole, [engine.name for engine in first.engines])
    judged = record.child(fail_on_warnings) if asked.get("strict") else record
    judged.include(about_runs(whole, asked.get("max_steps", 0)))
    join_uses(shards, judged)
    record.note(f"merged {len(shards):,} of {len(shards):,} shards")


def _joined(job: str, shards: list[Outcomes]) -> Outcomes:
    whole = Outcomes.joined(shards)
    agreed = [f for f in shards[0].provisional if all(f in shard.provisional for shard in shards)]
    return whole.but(
        findings=_findings(job, [*_in_case_order(shards), *agreed]),
        provisional=[],
        warnings=[*{repr(each): each for each in whole.warnings}.values()],
        covered=[*map(_covered, _by_program(whole.covered))],
        programs=[*map(_judged, _by_program(whole.programs))],
    )


def _settings_of(report: Report) -> dict[str, Any]:
    """Give the settings without the inputs' hashes, which earlier releases put among them."""
    return {name: value for name, value in report.settings.items() if not _is_hash(name, value)}


def _inputs_of(report: Report) -> dict[str, str]:
    among_settings = {n: value for n, value in report.settings.items() if _is_hash(n, value)}
    return report.inputs or among_settings


def _is_hash(name: str, value: object) -> bool:
    """Whether this entry of `settings` is an input's hash. That of `cases` is a true setting."""
    return name != "cases" and isinstance(value, str) and value.startswith("sha256:")


def _every_shard(reports: list[tuple[Path, Report]]) -> list[Report]:
    if not reports:
        raise JobError("there is no report to merge")
    paths: dict[int, Path] = {}
    asked: dict[str, tuple[Path, Report, object]] = {}
    for path, report in reports:
        for aspect, value in _what_was_asked(report).items():
            if value is None:
                continue
            first_path, first, expected = asked.setdefault(aspect, (path, report, value))
            if value != expected:
                causes = "".join(f"\n{error}" for error in (*first.errors, *report.errors))
                raise JobError(f"{path} and {first_path} differ in their {aspect}{causes}")
        if report.shard.index in paths:
            raise JobError(f"{path} and {paths[report.shard.index]} are the same shard")
        paths[report.shard.index] = path
    count = reports[0][1].shard.count
    if missing := [f"{index}/{count}" for index in range(1, count + 1) if index not in paths]:
        raise JobError(f"missing shards: {', '.join(missing[:20])}; a part of a job is not a pass")
    return sorted((report for _, report in reports), key=lambda report: report.shard.index)


def _what_was_asked(report: Report) -> dict[str, object]:
    """List what shards must have in common. None stands for what an older report does not say."""
    written = [engine.written_command for engine in report.engines]
    return {
        "job": report.job,
        "number of shards": report.shard.count,
        "engines": [(e.name, e.hello_name, e.version, e.family) for e in report.engines],
        # Not the commands that ran, whose paths differ between machines.
        "engines' commands": written if all(written) else None,
        "settings": _settings_of(report),
        "programs": _inputs_of(report),
        "rules' code": report.rule_hashes or None,
        "tolerances": report.tolerances,
    }


def _in_case_order(shards: list[Outcomes]) -> list[Finding]:
    """Put the findings in the order of the suite, whose cases the shards took in turn."""
    placed = []
    for shard in shards:
        places = {case: n for n, case in enumerate(dict.fromkeys(v.case for v in shard.cases))}
        placed += [(places.get(f.case or "", 0) if f.rung else 0, f) for f in shard.findings]
    return [finding for _, finding in sorted(placed, key=lambda pair: pair[0])]


def _findings(job: str, findings: list[Finding]) -> list[Finding]:
    """Give what one job would have found. It investigates the first run of each symptom alone."""
    once = joined((f for f in findings if not f.symptom), Finding.key)
    rungs = [rung for suite in suites().values() for rung in suite.rungs]
    once.sort(key=lambda finding: rungs.index(finding.rung) if finding.rung in rungs else 0)
    earliest_first = sorted((f for f in findings if f.symptom), key=run_order)
    scopes: dict[Hashable, list[Finding]] = {_scope(job, f): [] for f in findings}
    for finding in joined(
        earliest_first, lambda f: Key(frozenset([str(f.symptom)]), case=f.named_case)
    ):
        scopes[_scope(job, finding)].append(finding)
    firsts = [finding for scope in scopes.values() for finding in scope[:MAX_FINDINGS]]
    return once + joined(firsts, lambda finding: finding.key(across_programs=job == "fuzz"))


def _scope(job: str, finding: Finding) -> Hashable:
    """Give the part of the job to which the limit on findings applies."""
    return {"fuzz": None, "check": (finding.program, finding.engine)}.get(job, finding.program)


def _by_program(parts: list[OfProgram]) -> list[list[OfProgram]]:
    programs = dict.fromkeys(part.program for part in parts)
    return [[part for part in parts if part.program == program] for program in programs]


def _covered(parts: list[Covered]) -> Covered:
    return parts[0] if len(parts) == 1 else joined_coverage(parts[0].program, parts)


def _judged(parts: list[Judged]) -> Judged:
    whole = Outcomes.joined(Outcomes(counts=part.counts, errors=part.errors) for part in parts)
    variants = sorted({name for part in parts for name in part.variants})
    return Judged(parts[0].program, whole.counts, whole.errors, variants)
