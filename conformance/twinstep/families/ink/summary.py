"""What a job says of a story itself: how much of it was played, and its own errors."""

from collections.abc import Sequence

from ...comparison.rules import Rule
from ...model import Finding, Result
from ...running.coverage import Coverage
from ...text import counted, listed
from .outline import Outline

STORY_ERROR = "ink.story-error"
ERROR_ENDING = "error in "
AT_FAULT = "the story is at fault"
VISITS = "~visits."
NAMED = 20


def _step_of_error(result: Result) -> int | None:
    return len(result.steps) - 1 if result.ending.startswith(ERROR_ENDING) else None


NO_STORY_ERROR = Rule(
    STORY_ERROR, "a story must not stop with an error", _step_of_error, needs_every_step=False
)


def coverage_note(outline: Outline, coverage: Coverage) -> str:
    paths = {name.removeprefix(VISITS) for name in coverage.variables if name.startswith(VISITS)}
    taken = paths - outline.diverted_to
    for at, choice, to in coverage.moves:
        taken.add(choice.partition(":")[0])
        paths |= {at or "", choice.removeprefix("->"), to or ""}
    entered = {path.partition(".")[0] for path in paths}
    missed = sorted(knot for knot in outline.knots if knot not in entered)
    parts = [
        f"covered {len(outline.knots) - len(missed):,} of {counted(len(outline.knots), 'knot')}"
        f" and {len(outline.choices & taken):,} of {counted(len(outline.choices), 'choice')}"
    ]
    if never := [knot for knot in missed if knot not in outline.uncounted]:
        parts.append(f"never entered: {listed(never, NAMED)}")
    if unknown := [knot for knot in missed if knot in outline.uncounted]:
        parts.append(f"not seen, but compiled without visit counts: {listed(unknown, NAMED)}")
    return "; ".join(parts)


def said_once(findings: list[Finding], engines: Sequence[str], coverage: Coverage) -> list[Finding]:
    """Make an error that stops every engine alike one finding, about the story."""
    errors = [finding for finding in findings if finding.rule == STORY_ERROR]
    if len(engines) < 2 or {finding.engine for finding in errors} != set(engines):
        return findings
    endings = sorted(ending for ending in coverage.endings if ending.startswith(ERROR_ENDING))
    message = f"{AT_FAULT}: {' and '.join(engines)} stop with the same error"
    # The reference also breaks the rule on runs where the others differ from it. They do not.
    first = errors[-1].but(
        engine=engines[0], message=message, detail=listed(endings, NAMED, "\n"), actual_steps=None
    )
    return [first, *(finding for finding in findings if finding.rule != STORY_ERROR)]


def without_repeats(findings: list[Finding]) -> list[Finding]:
    """Leave out each finding that a variant shows just as an earlier form of the story did."""
    if faults := [f for f in findings if f.message.startswith(AT_FAULT)]:
        errors = dict.fromkeys(line for f in faults for line in (f.detail or "").split("\n"))
        others = [f for f in findings if f.rule != STORY_ERROR]
        findings = [faults[0].but(detail="\n".join(errors)), *others]
    first: dict[str, Finding] = {}
    for f in findings:
        first.setdefault(repr((f.but(program=None).key(), f.choices, f.expected, f.actual)), f)
    return [*first.values()]
