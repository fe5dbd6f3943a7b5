"""`twinstep fuzz`."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Unpack

from ..diffing.grouping import MAX_FINDINGS, grouped
from ..diffing.workers import Workers
from ..engines.team import Team
from ..errors import JobError
from ..family import sha256
from ..files import write_file
from ..findings import WHOLE, Report, Shard
from ..progress import progress
from ..runs import DEFAULT_SEED
from ..story.fuzz.conclusion import Inquiry
from ..story.fuzz.probes import Trial, savers
from ..story.fuzz.units import (
    UNIT_STORIES,
    UNWRITTEN,
    FuzzResult,
    fuzz_units,
    judge_fuzz_unit,
    signature,
    unit_count,
)
from ..story.loading import FAMILY, read_story
from ..text import counted
from .stage import PathLike, Setup, Stage, in_range, reporting, run_job, valid_seed

DEFAULT_STORIES = 200
DEFAULT_PATHS = 10
DEFAULT_OUT = Path("twinstep-fuzz")
MAX_STORIES = 1_000_000_000
MAX_PATHS = 1_000


def fuzz(
    *,
    stories: int = DEFAULT_STORIES,
    paths: int = DEFAULT_PATHS,
    seed: int = DEFAULT_SEED,
    out: PathLike = DEFAULT_OUT,
    story: PathLike | None = None,
    shard: Shard = WHOLE,
    scheduler: str | None = None,
    **setup: Unpack[Setup],
) -> Report:
    """Compare engines with the first of them on generated stories, or on `story` alone."""

    def work(stage: Stage, report: Report) -> None:
        report.shard = shard
        report.settings = {
            "paths": in_range("--paths", paths, 1, MAX_PATHS),
            "seed": valid_seed(seed),
        }
        _require_story_engines(stage)
        inquiry = Inquiry(stage.team, seed, paths, stage.options)
        if story is None:
            in_range("--stories", stories, 1, MAX_STORIES)
            total = _generated(inquiry, report, stories, Workers(setup.get("jobs") or 1, scheduler))
            _conclude(inquiry, report, total, Path(out))
        elif shard == WHOLE:
            _given(inquiry, report, Path(story))
        else:
            raise JobError("--story is one story, so it cannot go with --shard")
        report.notes.insert(0, _what_is_asked(stage.team, paths))

    return run_job("fuzz", setup, work)


def _generated(inquiry: Inquiry, report: Report, stories: int, workers: Workers) -> FuzzResult:
    from importlib.metadata import version  # Slow to import.

    report.settings |= {"stories": stories, "hypothesis": version("hypothesis")}
    indexes = report.shard.share(unit_count(stories))
    if not indexes:
        raise JobError(
            f"this shard has no stories: they are shared out {UNIT_STORIES} at a time, so"
            f" {report.shard.count} shards need --stories {report.shard.count * UNIT_STORIES}"
        )
    share = min(stories, indexes.stop * UNIT_STORIES) - indexes.start * UNIT_STORIES
    units = fuzz_units(inquiry.seed, stories, inquiry.paths, indexes)
    if workers != Workers():
        results = workers.map(inquiry.team, lambda team: partial(judge_fuzz_unit, team), units, 1)
    else:
        results = (judge_fuzz_unit(inquiry.team, unit) for unit in units)
    total = FuzzResult()
    with progress("stories", share) as advance, closing(results):
        for result in results:
            total.merge(result)
            advance(result.counts.passed + result.counts.failed)
            if total.exhausted:
                report.notes.append("stopped early, as engines kept failing")
                break
    total.counts.not_judged = share - total.counts.passed - total.counts.failed
    report.counts, report.covered = total.counts, [total.covered(UNWRITTEN)]
    return total


def _conclude(inquiry: Inquiry, report: Report, total: FuzzResult, out: Path) -> None:
    """Shrink each kind of failure once, however many units met it, and write its story."""
    suspects = list(total.suspects.items())
    if len(suspects) > MAX_FINDINGS:
        report.notes.append(
            f"the first {MAX_FINDINGS} of {len(suspects)} kinds of failure are shown"
        )
    findings, programs = [], {}
    with progress("shrinking", len(suspects[:MAX_FINDINGS])) as advance:
        for key, suspect in suspects[:MAX_FINDINGS]:
            finding, program = inquiry.about_generated(suspect, out)
            symptom = " ".join(filter(None, key))
            findings.append(finding.but(occurrences=total.occurrences[key], symptom=symptom))
            programs[program.name] = program.text
            advance(1)
    # A shard's findings are grouped by `merge`.
    report.findings = grouped(findings, signature) if report.shard == WHOLE else findings
    with reporting(report):
        for name in dict.fromkeys(str(finding.program) for finding in report.findings):
            write_file(Path(name), programs[name].encode())


def _given(inquiry: Inquiry, report: Report, path: Path) -> None:
    program = read_story(path)
    report.settings[program.name] = sha256(program.text.encode())
    result = FuzzResult()
    result.examine(Trial(inquiry.team, program, inquiry.seed, inquiry.paths), None)
    report.counts, report.covered = result.counts, [result.covered(program.name)]
    findings = [
        inquiry.about(suspect.flaw, program, inquiry.seed).but(occurrences=result.occurrences[key])
        for key, suspect in result.suspects.items()
    ]
    report.findings = grouped(findings, signature)


def _require_story_engines(stage: Stage) -> None:
    if len(stage.team.engines) < 2:
        raise JobError("fuzz needs two engines or more; add one with --engine")
    if stage.family.name != FAMILY:
        raise JobError(f"fuzz generates {FAMILY} stories, but the engines run {stage.family.name}")
    if stage.rules or stage.tolerances.describe():
        raise JobError("fuzz takes no rules or tolerances, as its stories' fields are generated")


def _what_is_asked(team: Team, paths: int) -> str:
    note = (
        f"counts are of stories; each gets {counted(paths, 'run')} compared step by step, final"
        " states, refused choices and a sample by every strategy"
    )
    names = savers(team)
    return f"{note}; {', '.join(names)} also saved and restored" if names else note
