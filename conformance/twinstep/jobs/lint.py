"""`twinstep lint`."""

from collections.abc import Sequence
from pathlib import Path

from twinstep_story import InvalidStory, load_story
from twinstep_story.problems import show

from ..errors import JobError
from ..files import read_text
from ..findings import Finding, Report
from ..story.lint import Remark, remarks_on
from .stage import PathLike, paths_in


def lint(stories: PathLike | Sequence[PathLike], *, strict: bool = False) -> Report:
    """Every story's errors and warnings. With `strict`, warnings are findings."""
    report = Report(job="lint", settings={"strict": strict})
    doubtful = 0
    for path in dict.fromkeys(paths_in(stories)):
        errors, warnings = _lint_file(path)
        report.errors += errors
        report.warnings += warnings
        report.counts.count("not_judged" if errors else "passed")
        doubtful += bool(warnings)
    # A finding would turn the exit status of an invalid story from 2 into 1.
    if strict and not report.errors:
        report.findings, report.warnings = report.warnings, []
        report.counts.passed -= doubtful
        report.counts.failed = doubtful
    else:
        report.counts.warned = doubtful
    return report


def _lint_file(path: Path) -> tuple[list[str], list[Finding]]:
    try:
        text = read_text(path)
        story = load_story(text)
    except JobError as error:
        return [str(error)], []
    except InvalidStory as error:
        return [f"{path}: {problem}" for problem in error.problems], []
    return [], [_finding(path, remark) for remark in remarks_on(story, text)]


def _finding(path: Path, remark: Remark) -> Finding:
    node = "" if remark.node is None else f" (node {show(remark.node)})"
    return Finding(
        engine="lint",
        kind="rule",
        rule=remark.rule,
        program=str(path),
        field=remark.place,
        message=f"{remark.place}{node}: {remark.message}",
        fix=remark.fix,
    )
