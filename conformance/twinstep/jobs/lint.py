"""`twinstep lint`."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from twinstep_story import InvalidStory, load_story
from twinstep_story.problems import show

from ..errors import JobError
from ..families.story.lint import remarks_on
from ..families.story.lint.places import Remark
from ..files import read_text
from ..model import Finding, Report
from .job import Paths, Settings, argument, job, option, paths_in


@dataclass(frozen=True)
class LintSettings(Settings):
    stories: Paths = argument("Stories.", "FILE", many=True)
    _: KW_ONLY
    strict: bool = option(False, "Exit 1 if there is a warning.")


@job("lint", LintSettings)
def lint(settings: LintSettings, report: Report) -> None:
    """List the errors in stories, and warn of what is valid but probably a mistake."""
    report.settings = settings.values("strict")
    doubtful = 0
    for path in dict.fromkeys(paths_in(settings.stories)):
        errors, warnings = _lint_file(path)
        report.errors += errors
        report.warnings += warnings
        report.counts.count("not_judged" if errors else "passed")
        doubtful += bool(warnings)
    # A finding would turn the exit status of an invalid story from 2 into 1.
    if settings.strict and not report.errors:
        report.findings, report.warnings = report.warnings, []
        report.counts.passed -= doubtful
        report.counts.failed = doubtful
    else:
        report.counts.warned = doubtful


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
