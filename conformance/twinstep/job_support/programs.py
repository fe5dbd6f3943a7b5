"""The programs that a job's files and folders stand for."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from ..errors import JobError
from ..family import Family, Play, RunPlan
from ..model import Covered, Finding, Outcomes, Record
from ..model.report import Judged
from ..text import listed
from .context import JobContext
from .warnings import about_runs, warning

SKIPPED_FOLDERS = {"node_modules", "site-packages", "__pycache__"}


def programs_in(family: Family, given: list[Path], record: Record) -> list[Path]:
    """A folder stands for the programs directly in it. Any that lie deeper get a warning."""
    found = {path: family.find_programs(path) if path.is_dir() else [path] for path in given}
    programs = list(dict.fromkeys(program for some in found.values() for program in some))
    folders = [path for path in found if path.is_dir()]
    used = {
        file.resolve()
        for program in (programs if folders else ())
        for file in (program, *family.included_files(program))
    }
    for folder in folders:
        skipped = listed([str(each) for each in _subfolders_left_out(family, folder, used)])
        if not found[folder]:
            hint = f"; name the subfolders that do: {skipped}" if skipped else ""
            raise JobError(f"{folder}: this folder holds no {family.name} program{hint}")
        if skipped:
            message = f"the programs in its subfolders were skipped: {skipped}"
            fix = "name each subfolder too, or name the files in place of the folder"
            record.warn(warning("subfolders", message, fix, str(folder)))
    return programs


def play_programs(
    context: JobContext, given: list[Path], plan: RunPlan, record: Record, play: Play
) -> None:
    """Play each program that the paths stand for, and go on past any that is bad."""
    for path in programs_in(context.family, given, record):
        with judging(record, path) as part:
            program = context.family.prepare(path)
            record.describe(inputs={program.name: program.hash})
            context.family.play_program(program, context.pool, plan, planned(part, plan), play)


def planned(record: Record, plan: RunPlan) -> Record:
    """A child record for the runs of the plan, which also says if they showed too little."""
    return record.child(lambda played: about_runs(played, plan.max_steps, plan.exhaustive))


def judging(record: Record, program: Path) -> AbstractContextManager[Record]:
    """A child record for one program or file, which catches its errors and gives its verdict."""

    def with_verdict(outcomes: Outcomes) -> Outcomes:
        played: list[Covered | Finding] = [*outcomes.covered, *outcomes.findings]
        variants = sorted({each.program for each in played if each.program} - {str(program)})
        verdict = Judged(str(program), outcomes.counts, outcomes.errors, variants)
        return outcomes.but(programs=[verdict])

    return record.child(with_verdict).catching_errors()


def _subfolders_left_out(family: Family, folder: Path, used: set[Path]) -> Iterator[Path]:
    for parent, names, _ in os.walk(folder):
        names[:] = sorted(n for n in names if not n.startswith(".") and n not in SKIPPED_FOLDERS)
        for subfolder in (Path(parent, name) for name in names):
            with suppress(OSError):  # The job did not ask to read it.
                if all(file.resolve() in used for file in family.find_programs(subfolder)):
                    continue
            yield subfolder
