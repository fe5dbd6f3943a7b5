"""Running a job for a command: its reports and its exit status."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NoReturn

import typer

from ..comparison.rules import describe_exception
from ..errors import JobError
from ..families.registry import advice_on_engines
from ..files import leading_bytes, write_file
from ..formats.report import render_json
from ..jobs.job import reporting
from ..model import Report
from ..reports.junit import render_junit
from ..reports.terminal import print_report
from ..text import printable

INTERRUPTED = 130
SMALLEST_WORK = 64
REPORT_START = re.compile(rb'<|\{\s*"(twinstep_report|ok)"')


def run_and_exit(
    name: str,
    job: Callable[[], Report],
    inputs: Iterable[Path],
    *,
    json: Path | None = None,
    junit: Path | None = None,
    html: Path | None = None,
    viewer: Path | None = None,
    save_regression: Path | None = None,
) -> NoReturn:
    """Run the job, write its reports whatever its outcome, and exit. `inputs` are never written."""
    report, interrupted = Report(job=name), False
    # JSON is last, so that it can tell of a failure to write the others.
    writers: list[tuple[Path | None, Callable[[Report, Path], None]]] = [
        (save_regression, _save_regression),
        (html, lambda report, path: write_file(path, _render_html(report, viewer))),
        (junit, lambda report, path: write_file(path, render_junit(report))),
        (json, lambda report, path: write_file(path, render_json(report))),
    ]
    given = [path for path in (*inputs, viewer) if path]
    taken = {os.path.realpath(path) for path in given}
    outputs = []
    for path, write in writers:
        if path is None:
            continue
        if os.path.realpath(path) in taken or (path != save_regression and _holds_other_work(path)):
            report.errors.append(f"{path}: not a report, or in use by this job; name another file")
        else:
            taken.add(os.path.realpath(path))
            outputs.append((path, write))
    try:
        with reporting(report):
            report = report if report.errors else job()
    except KeyboardInterrupt:
        report.errors.append("interrupted")
        interrupted = True
    except Exception as error:  # Still write the reports, or an earlier pass would stand.
        report.errors.append(f"twinstep itself failed: {describe_exception(error)}")
    if report.errors and report.engines:
        report.notes += advice_on_engines(given, report.engines[0].family)
    for path, write in outputs:
        with reporting(report):
            write(report, path)
    print_report(report)
    raise typer.Exit(INTERRUPTED if interrupted else report.status)


def _holds_other_work(path: Path) -> bool:
    """`--json story.json`, typed as if the option were a flag, must not cost the story."""
    try:
        start = leading_bytes(path) if path.is_file() else b""
    except (JobError, OSError):
        return False  # Writing it will say what is wrong.
    return len(start) > SMALLEST_WORK and not REPORT_START.match(start)


def _render_html(report: Report, viewer: Path | None) -> bytes:
    from ..reports.html.page import render_html  # Slow to import, and seldom needed.

    return render_html(report, viewer)


def _save_regression(report: Report, path: Path) -> None:
    from ..jobs.regressions import save_regressions

    save_regressions(report, path)


def report_usage_error(error: typer.TyperException, arguments: Sequence[str]) -> int:
    """Show the error, and still write `--json FILE`, so that no stale report is left to be read."""
    message = error.format_message()
    typer.echo(
        f"error: {printable(message)}\nTry `twinstep COMMAND --help`." if arguments else message,
        err=True,
    )
    words = [part for word in arguments for part in word.split("=", 1)]
    if "--json" in words[:-1]:
        path = words[words.index("--json") + 1]
        report = Report(job=words[0], errors=[message])
        if not path.startswith("-") and not _holds_other_work(Path(path)):
            with reporting(report):
                write_file(Path(path), render_json(report))
    return 2
