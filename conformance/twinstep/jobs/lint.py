"""`twinstep lint`."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from twinstep_story import InvalidStory, load_story
from twinstep_story.problems import show

from ..errors import JobError
from ..families.story.lint import remarks_on
from ..families.story.lint.places import Remark
from ..files import read_text
from ..job_support.job import Paths, Settings, argument, job, option, paths_in
from ..model import Finding, Record


@dataclass(frozen=True)
class LintSettings(Settings):
    stories: Paths = argument("Stories.", "FILE", many=True)
    _: KW_ONLY
    strict: bool = option(False, "Exit 1 if there is a warning.")


@job("lint", LintSettings)
def lint(settings: LintSettings, record: Record) -> None:
    """List the errors in stories, and warn of what is valid but probably a mistake."""
    record.describe(settings=settings.values("strict"))
    files = [_lint_file(path) for path in dict.fromkeys(paths_in(settings.stories))]
    # A finding would turn the exit status of an invalid story from 2 into 1.
    failing = settings.strict and not any(errors for errors, _ in files)
    for errors, warnings in files:
        record.error(*errors)
        if warnings and failing:
            record.add(*warnings)
            record.count("failed")
        else:
            record.warn(*warnings)
            record.count("not_judged" if errors else "passed")
            record.count("warned", bool(warnings))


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
