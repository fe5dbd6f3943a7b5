"""The programs that a job's files and folders stand for."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain
from pathlib import Path

from ..errors import JobError
from ..family import Family, RunPlan
from ..formats.folders import files_for
from ..formats.runs import RunFiles
from ..model import Covered, Finding, Outcomes, Program, Record
from ..model.report import Judged
from .context import JobContext
from .warnings import about_runs


def programs_in(family: Family, given: list[Path]) -> list[Path]:
    """List each program once. A folder stands for the programs in it, at any depth."""
    found = (files_for(path, family.find_programs, f"{family.name} program") for path in given)
    return [*dict.fromkeys(chain.from_iterable(found))]


def require_programs(given: list[Path], files: RunFiles | None) -> None:
    """Raise JobError unless a program is given, or each recorded run names its own."""
    if not given and not files:
        raise JobError("name a program, or give --runs that name theirs")
    if not given and files and (lacking := [run for run in files.runs if not run.program]):
        raise JobError(f'{lacking[0].name}: names no "program"; add one, or give it as FILE')


def with_their_runs(
    programs: list[Path], files: RunFiles | None
) -> list[tuple[Path, RunFiles | None]]:
    """Pair each program with its recorded runs, and add the programs that only the runs name."""
    if not files:
        return [(path, None) for path in programs]
    known = {path.resolve() for path in programs}
    programs = programs + [path for path in files.programs() if path.resolve() not in known]
    parts = [files.of(path) for path in programs]
    several_levels = bool(files.programs())
    before, after = 0, sum(len(part.runs) for part in parts)
    for part in parts:
        after -= len(part.runs)
        if several_levels:
            part.others = (before, after)
        if part is not parts[0]:  # The files that could not be read are reported once.
            part.errors = []
        before += len(part.runs)
    return [*zip(programs, parts, strict=True)]


def play_programs(
    context: JobContext,
    given: list[Path],
    files: RunFiles | None,
    plan: RunPlan,
    record: Record,
    play: Callable[[RunFiles | None, Program, RunPlan, Record], None],
) -> None:
    """Play each program that the paths or the runs name, and go on past any that is bad."""
    programs = with_their_runs(programs_in(context.family, given), files)
    for path, runs in programs:
        with judging(record, path) as part:
            if runs and not runs.runs and not plan.max_steps:
                part.error(*runs.errors)
                raise JobError(f"{path}: no recorded run is of it, so nothing was compared")
            program = context.family.prepare(path)
            record.describe(inputs={program.name: program.hash})
            share = plan.shared_among(len(programs))
            context.family.play_program(
                program, context.pool, share, planned(part, plan), partial(play, runs)
            )


def planned(record: Record, plan: RunPlan) -> Record:
    """Make a child record for the plan's runs, which also says if they showed too little."""
    return record.child(lambda played: about_runs(played, plan.max_steps))


def judging(record: Record, program: Path) -> AbstractContextManager[Record]:
    """Make a child record for one program or file, which catches errors and gives a verdict."""

    def with_verdict(outcomes: Outcomes) -> Outcomes:
        played: list[Covered | Finding] = [*outcomes.covered, *outcomes.findings]
        variants = sorted({each.program for each in played if each.program} - {str(program)})
        verdict = Judged(str(program), outcomes.counts, outcomes.errors, variants)
        return outcomes.but(programs=[verdict])

    return record.child(with_verdict).catching_errors()
