"""What GitHub Actions shows of a project's checks: annotations, and the summary of a step.

The forms and limits are those of GitHub's "Workflow commands for GitHub Actions".
"""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..model import Finding, Outcome, Report
from ..text import clipped, counted, printable
from .blocks import Block, by_failure
from .first_difference import first_difference_line
from .programs import program_rows
from .wording import as_one_item, next_steps, tolerance_lines, verdict_line

# GitHub shows ten annotations of each level for a step.
MOST_ANNOTATIONS = 10
# It drops a summary of over 1 MiB, and a step may run several commands.
MOST_SUMMARY_BYTES = 200_000
MOST_ROWS = 100
MOST_CHARACTERS = 3_000


def annotations(report: Report) -> list[str]:
    """Give a workflow command for each failure, error and warning, up to GitHub's limit."""
    errors = [_annotation("error", block, report) for block in by_failure(report.findings)]
    errors += [_command("error", as_one_item(text), title="twinstep") for text in report.errors]
    warnings = [_annotation("warning", block, report) for block in by_failure(report.warnings)]
    return errors[:MOST_ANNOTATIONS] + warnings[:MOST_ANNOTATIONS]


def _annotation(level: str, block: Block, report: Report) -> str:
    """The message is one line, since the log shows it as well as the finding."""
    message = first_difference_line(block.first.but(engine=", ".join(block.engines)))
    message = printable(message.removeprefix("found: "))
    place = _place(block.first, report)
    return _command(level, message, **place, title=f"twinstep: {block.headline()}")


def _place(finding: Finding, report: Report) -> dict[str, str]:
    """Point at the blamed engine's first place, or else at the other's, or else at the program."""
    folders = {engine.name: engine.directory or "." for engine in report.engines}
    for name in (finding.engine, finding.reference or ""):
        for place in (finding.places or {}).get(name, [])[:1]:
            if file := _in_repository(Path(folders.get(name, "."), place.file)):
                return {"file": file, "line": str(place.line)}
    program = _in_repository(Path(finding.program or "."))
    return {"file": program} if program else {}


def _in_repository(file: Path) -> str | None:
    """Name a file from the repository's root. A file outside it cannot be shown."""
    root = Path(os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or "."))
    path = Path(os.path.realpath(file))
    if path.is_relative_to(root) and os.path.isfile(path):  # noqa: PTH113
        return path.relative_to(root).as_posix()
    return None


def _command(name: str, message: str, **properties: str) -> str:
    listed = ",".join(f"{key}={_escaped(text, ':,')}" for key, text in properties.items())
    return f"::{name} {listed}::{_escaped(message)}"


def _escaped(text: str, also: str = "") -> str:
    clip = clipped(text, MOST_CHARACTERS)
    return re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", clip)


def step_summary(report: Report) -> bytes:
    """Give Markdown in which every text of a user or an engine is code, and so is only shown."""
    parts: list[bytes] = []
    for part in _sections(report):
        parts.append(f"{part}\n\n".encode(errors="backslashreplace"))
        if sum(map(len, parts)) > MOST_SUMMARY_BYTES:
            parts[-1] = b"The rest is left out. `twinstep check --verbose` prints it.\n\n"
            break
    return b"".join([b"\n", *parts])


def _sections(report: Report) -> Iterator[str]:
    yield f"### twinstep: {_code(verdict_line(report))}"
    if steps := next_steps(report):
        yield _fenced(steps)
    outcomes = Counter((verdict.engine, verdict.outcome) for verdict in report.cases)
    shown: tuple[Outcome, ...] = ("passed", "failed", "known", "not_judged")
    yield _table(
        ["Engine", "Passed", "Failed", "Known to fail", "Not judged"],
        [[_code(e.name), *(outcomes[e.name, each] for each in shown)] for e in report.engines],
    )
    if rows := program_rows(report):
        yield _table(
            ["Outcome", "Check", "Passed", "Failed"],
            [[r.verdict, _code(r.program), r.counts.passed, r.counts.failed] for r in rows],
        )
    for label, findings in (("FAIL", report.findings), ("WARN", report.warnings)):
        for block in by_failure(findings):
            yield _fenced(f"{label}  {block.describe()}".split("\n"))
    for error in report.errors:
        yield _fenced(f"error: {as_one_item(error)}".split("\n"))
    if tolerances := tolerance_lines(report):
        yield _fenced([f"tolerance: {printable(line)}" for line in tolerances])


def _table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    shown = [columns, ["---"] * len(columns), *rows[:MOST_ROWS]]
    table = "\n".join(f"| {' | '.join(map(str, row))} |" for row in shown)
    if rest := rows[MOST_ROWS:]:
        return f"{table}\n\nAnd {counted(len(rest), 'more row')}."
    return table


def _code(text: str) -> str:
    """A character reference is never read as Markdown, as HTML or as the end of a cell."""
    plain = re.sub(r"[^\w ,./-]|_", lambda found: f"&#{ord(found[0])};", printable(clipped(text)))
    return f"<code>{plain}</code>"


def _fenced(lines: Sequence[str]) -> str:
    text = "\n".join(clipped(line, MOST_CHARACTERS) for line in lines)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 3)
    return f"{fence}text\n{text}\n{fence}"
