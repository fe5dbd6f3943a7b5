"""The programs that a job's files and folders stand for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from operator import sub
from pathlib import Path

from msgspec.structs import astuple

from ..errors import JobError
from ..family import Family
from ..model import Counts, Covered, Finding, Report
from ..model.report import Judged
from ..text import listed
from .job import reporting
from .warnings import warning

SKIPPED_FOLDERS = {"node_modules", "site-packages", "__pycache__"}


def programs_in(family: Family, given: list[Path], report: Report) -> list[Path]:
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
            report.warnings.append(warning("subfolders", message, fix, str(folder)))
    return programs


@contextmanager
def judging(report: Report, program: Path) -> Iterator[None]:
    """As `reporting`, and note what the block adds to the report as this program's outcome."""
    counts, errors = astuple(report.counts), len(report.errors)
    covered, findings = len(report.covered), len(report.findings)
    cut_short = ["it was cut short"]
    try:
        with reporting(report):
            yield
        cut_short = []
    finally:
        added = Counts(*map(sub, astuple(report.counts), counts))
        played: list[Covered | Finding] = [*report.covered[covered:], *report.findings[findings:]]
        variants = sorted({each.program for each in played if each.program} - {str(program)})
        problems = report.errors[errors:] + cut_short
        report.programs.append(Judged(str(program), added, problems, variants))


def _subfolders_left_out(family: Family, folder: Path, used: set[Path]) -> Iterator[Path]:
    for parent, names, _ in os.walk(folder):
        names[:] = sorted(n for n in names if not n.startswith(".") and n not in SKIPPED_FOLDERS)
        for subfolder in (Path(parent, name) for name in names):
            with suppress(OSError):  # The job did not ask to read it.
                if all(file.resolve() in used for file in family.find_programs(subfolder)):
                    continue
            yield subfolder
