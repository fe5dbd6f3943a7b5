"""The programs that a job's files and folders stand for."""

from contextlib import AbstractContextManager
from pathlib import Path

from ..errors import JobError
from ..family import Family, Play, RunPlan
from ..model import Covered, Finding, Outcomes, Record
from ..model.report import Judged
from .context import JobContext
from .warnings import about_runs


def programs_in(family: Family, given: list[Path]) -> list[Path]:
    """List each program once. A folder stands for the programs in it, at any depth."""
    programs: list[Path] = []
    for path in given:
        if not (found := family.find_programs(path) if path.is_dir() else [path]):
            raise JobError(f"{path}: this folder holds no {family.name} program")
        programs += found
    return [*dict.fromkeys(programs)]


def play_programs(
    context: JobContext, given: list[Path], plan: RunPlan, record: Record, play: Play
) -> None:
    """Play each program that the paths stand for, and go on past any that is bad."""
    programs = programs_in(context.family, given)
    for path in programs:
        with judging(record, path) as part:
            program = context.family.prepare(path)
            record.describe(inputs={program.name: program.hash})
            share = plan.shared_among(len(programs))
            context.family.play_program(program, context.pool, share, planned(part, plan), play)


def planned(record: Record, plan: RunPlan) -> Record:
    """A child record for the runs of the plan, which also says if they showed too little."""
    return record.child(lambda played: about_runs(played, plan.max_steps))


def judging(record: Record, program: Path) -> AbstractContextManager[Record]:
    """A child record for one program or file, which catches its errors and gives its verdict."""

    def with_verdict(outcomes: Outcomes) -> Outcomes:
        played: list[Covered | Finding] = [*outcomes.covered, *outcomes.findings]
        variants = sorted({each.program for each in played if each.program} - {str(program)})
        verdict = Judged(str(program), outcomes.counts, outcomes.errors, variants)
        return outcomes.but(programs=[verdict])

    return record.child(with_verdict).catching_errors()
