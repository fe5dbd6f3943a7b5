"""Saving failures as the cases of a regression file."""

from pathlib import Path

from ..errors import JobError
from ..families.registry import family_named
from ..family import Family
from ..formats.regression import add_cases
from ..model import Finding, Program, Report
from ..text import counted


def save_regressions(report: Report, path: Path) -> list[str]:
    """Add the report's failing runs to the file, and give notes that tell of it."""
    findings = [f.as_the_state_shows_it() for f in report.findings if _can_be_replayed(f)]
    notes = []
    if unsaved := len(report.findings) - len(findings):
        notes.append(f"{path}: left out {counted(unsaved, 'finding')} with no run to replay")
    if not findings:
        return notes
    family = family_named(str(report.engines[0].family))
    names = dict.fromkeys(str(finding.program) for finding in findings)
    programs = {name: _embedded(family, name, report) for name in names}
    added, held = add_cases(path, family.name, [(f, programs[str(f.program)]) for f in findings])
    return [*notes, f"{path}: added {counted(added, 'case')}; it holds {held:,}"]


def _can_be_replayed(finding: Finding) -> bool:
    return finding.program is not None and (finding.choices is not None or finding.field == "load")


def _embedded(family: Family, name: str, report: Report) -> Program:
    label = Path(name).name.encode(errors="replace").decode()
    program = Program(label, family.prepare(Path(name)).text)
    if report.inputs.get(name) not in (None, program.hash):
        raise JobError(f"{name}: changed while the job ran, so its failures were not saved")
    return program
