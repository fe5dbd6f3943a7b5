"""`twinstep merge`."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from ..errors import JobError
from ..families.registry import suites
from ..formats.report import read_json
from ..model import Covered, Finding, Report
from ..model.worth import Matched
from ..running.coverage import Coverage
from ..running.totals import run_order
from ..triage.finish import MAX_FINDINGS, grouped
from .job import Paths, argument, job, paths_in
from .settings import StrictSettings
from .warnings import take_back_warnings


@dataclass(frozen=True)
class MergeSettings(StrictSettings):
    reports: Paths = argument("The --json report of every shard.", "FILE", many=True)


@job("merge", MergeSettings)
def merge(settings: MergeSettings, whole: Report) -> None:
    """Join the reports of a job's shards. A missing shard is an error."""
    shards = _every_shard([(path, read_json(path)) for path in paths_in(settings.reports)])
    for shard in shards:
        take_back_warnings(shard, whole)
        whole.absorb(shard)
    first = shards[0]
    whole.job, whole.tolerances, whole.engines = first.job, first.tolerances, first.engines
    columns = zip(*(shard.matched for shard in shards if shard.matched), strict=True)
    whole.matched = [reduce(Matched.joined, column) for column in columns]
    whole.rule_hashes = first.rule_hashes
    whole.errors = list(dict.fromkeys(whole.errors))
    whole.findings = _findings(whole.job, _in_case_order(shards))
    programs = dict.fromkeys(covered.program for covered in whole.covered)
    whole.covered = [_covered([c for c in whole.covered if c.program == p]) for p in programs]
    whole.notes.append(f"merged {len(shards):,} of {len(shards):,} shards")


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
    """None stands for what the reports of earlier releases do not say."""
    written = [engine.written_command for engine in report.engines]
    return {
        "job": report.job,
        "number of shards": report.shard.count,
        "engines": [(e.name, e.hello_name, e.version, e.family) for e in report.engines],
        # Not the commands that ran, whose paths differ between machines.
        "engines' commands": written if all(written) else None,
        "settings or programs": report.settings,
        "programs": report.inputs or None,
        "rules' code": report.rule_hashes or None,
        "tolerances": report.tolerances,
    }


def _in_case_order(shards: list[Report]) -> list[Finding]:
    """The shards take the suite's cases in turn, which this undoes."""
    placed = []
    for shard in shards:
        places = {case: n for n, case in enumerate(dict.fromkeys(v.case for v in shard.cases))}
        placed += [(places.get(f.case or "", 0) if f.rung else 0, f) for f in shard.findings]
    return [finding for _, finding in sorted(placed, key=lambda pair: pair[0])]


def _findings(job: str, findings: list[Finding]) -> list[Finding]:
    """What one job would have found: it investigates the first run of each symptom alone."""
    once = grouped((f for f in findings if not f.symptom), Finding.key)
    rungs = [rung for suite in suites().values() for rung in suite.rungs]
    once.sort(key=lambda finding: rungs.index(finding.rung or "handshake"))
    earliest_first = sorted((f for f in findings if f.symptom), key=run_order)
    scopes: dict[Hashable, list[Finding]] = {_scope(job, f): [] for f in findings}
    for finding in grouped(earliest_first, lambda f: (f.symptom, f.named_case)):
        scopes[_scope(job, finding)].append(finding)
    firsts = [finding for scope in scopes.values() for finding in scope[:MAX_FINDINGS]]
    return once + grouped(firsts, lambda finding: finding.key(across_programs=job == "fuzz"))


def _scope(job: str, finding: Finding) -> Hashable:
    """What the limit on findings applies to."""
    return {"fuzz": None, "check": (finding.program, finding.engine)}.get(job, finding.program)


def _covered(parts: list[Covered]) -> Covered:
    coverage = Coverage()
    for part in parts:
        coverage.add_summary(part)
    return parts[0] if len(parts) == 1 else coverage.summary(parts[0].program)
