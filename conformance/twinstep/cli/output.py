"""Running a job for a command: its reports and its exit status."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import click

from ..comparison.rules import describe_exception
from ..engines.config import DEFAULT_PATH
from ..errors import JobError
from ..families.registry import advice_on_engines
from ..files import discard, write_file
from ..formats.local_paths import without_local_paths
from ..formats.own_files import UNFINISHED, holds_other_work, is_own
from ..formats.report import read_json, render_json
from ..job_support.job import Interrupted
from ..model import WHOLE, Record, Report
from ..progress import printing_progress
from ..reports.first_difference import first_difference_line
from ..reports.junit import render_junit
from ..reports.terminal import print_report
from ..text import on_github, printable
from .streams import lost_output, print_workflow_command

INTERRUPTED = 130
FORMATS = ("html", "junit", "json")


def run_and_exit(
    name: str,
    job: Callable[[], Report],
    inputs: Iterable[Path],
    *,
    verbose: bool,
    viewer: Path | None = None,
    **outputs: Path | None,
) -> NoReturn:
    """Run the job, write its reports whatever its outcome, and exit. `inputs` are never written.

    `outputs` are the files of `FORMATS`, and `save_regression`.
    """
    record, interrupted, started = Record(), False, time.monotonic()
    record.describe(job=name)
    given = [path for path in (*inputs, viewer) if path]
    files = _safe_to_write(name, record, outputs, given)
    earlier = {form: files[form] for form in FORMATS if form in files and is_own(files[form])}
    try:
        _write_reports(_not_done(name, UNFINISHED), earlier)  # SIGKILL leaves no time for it.
        if not record.outcomes().errors:
            with _catching_all(record), printing_progress(first_difference_line):
                record.include_report(job())
    except KeyboardInterrupt as stop:
        interrupted = True
        if isinstance(stop, Interrupted):
            record.include_report(stop.report)
    seconds, report = time.monotonic() - started, record.report()
    if report.errors and report.engines:
        record.note(*advice_on_engines(given, report.engines[0].family))
    if regressions := files.pop("save_regression", None):
        with _catching_all(record):
            record.note(*_save_regressions(report, regressions))
    errors = record.outcomes().errors
    _write_reports(record, files, viewer, seconds)
    if on_github() and "checks" in report.settings:
        with _catching_all(record):
            _tell_github(record)
    print_report(record.report(), verbose)
    if lost := lost_output():
        record.error(lost)
    if (report := record.report()).errors != errors:  # The files must not pass if the job does not.
        again = {form: path for form, path in files.items() if path.is_file()}
        _write_reports(record, again, None, seconds)
    raise click.exceptions.Exit(INTERRUPTED if interrupted else report.status)


@contextmanager
def _catching_all(record: Record) -> Iterator[None]:
    """Record the harness's own bugs too, so that findings are still shown and reports written."""
    try:
        with record.catching_errors():
            yield
    except Exception as error:
        record.error(f"twinstep itself failed: {describe_exception(error)}")


def _not_done(job: str, why: str) -> Record:
    record = Record()
    record.describe(job=job)
    record.error(why)
    return record


def _safe_to_write(
    job: str, record: Record, outputs: dict[str, Path | None], inputs: Iterable[Path]
) -> dict[str, Path]:
    """`--json story.json`, typed as if the option were a flag, must not cost the story."""
    taken = {os.path.realpath(path) for path in (*inputs, DEFAULT_PATH)}
    safe = {}
    for form, path in outputs.items():
        if path is None:
            continue
        # A regression file is added to, by code that refuses any other kind of file.
        foreign = form in FORMATS and holds_other_work(path)
        if foreign or os.path.realpath(path) in taken or (job == "merge" and _is_shard(path)):
            record.error(f"{path}: not a report, or in use by this job; name another file")
        else:
            taken.add(os.path.realpath(path))
            safe[form] = path
    return safe


def _is_shard(path: Path) -> bool:
    try:
        return is_own(path) and read_json(path).shard != WHOLE
    except JobError:
        return False


def _write_reports(
    record: Record, files: dict[str, Path], viewer: Path | None = None, seconds: float = 0
) -> None:
    """Write each report. Where that fails, no earlier report is left to be read in its place."""
    renderers: dict[str, Callable[[Report], bytes]] = {
        "html": lambda report: _render_html(report, viewer),
        "junit": lambda report: render_junit(report, seconds),
        "json": render_json,
    }
    for form in FORMATS:
        if form in files:
            written = False
            with _catching_all(record):
                write_file(files[form], renderers[form](_to_share(record.report())))
                written = True
            if not written and is_own(files[form]):
                discard(files[form])


def _to_share(report: Report) -> Report:
    shared = without_local_paths(report)
    shared.case_seconds.update(without_local_paths(report.case_seconds))
    return shared


def _render_html(report: Report, viewer: Path | None) -> bytes:
    from ..reports.html.page import render_html  # Slow to import, and seldom needed.

    return render_html(report, viewer)


def _tell_github(record: Record) -> None:
    from ..reports.github import annotations, step_summary

    for command in annotations(record.report()):
        print_workflow_command(command)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(summary).open("ab") as file:
                file.write(step_summary(_to_share(record.report())))
        except OSError as error:  # As in a container that gets the variable but not the file.
            record.note(f"{summary}: no step summary was written: {error.strerror}")


def _save_regressions(report: Report, path: Path) -> list[str]:
    from ..reports.regressions import save_regressions

    return save_regressions(report, path)


def report_usage_error(error: click.ClickException, arguments: Sequence[str]) -> int:
    """Show the error, and still write the reports, so that no earlier pass is left to be read."""
    message = error.format_message()
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        click.echo(message, err=True)
    else:
        click.echo(f"error: {printable(message)}\nTry `twinstep COMMAND --help`.", err=True)
    words = [part for word in arguments for part in _option_and_value(word)]
    options = words[: words.index("--")] if "--" in words else words
    places = {
        word[2:]: place
        for place, word in enumerate(options[:-1], 1)
        if word.startswith("--") and word[2:] in FORMATS and not options[place].startswith("-")
    }
    if places:
        # The line did not parse, so any other word may name an input.
        others = [Path(word) for place, word in enumerate(words) if place not in places.values()]
        outputs: dict[str, Path | None] = {form: Path(words[at]) for form, at in places.items()}
        record = _not_done(words[0], message)
        _write_reports(record, _safe_to_write(words[0], record, outputs, others))
    return 2


def _option_and_value(word: str) -> list[str]:
    return word.split("=", 1) if word.startswith("--") else [word]
