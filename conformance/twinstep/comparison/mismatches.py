"""Making the finding that two sources differ. Every mismatch between sources is made here."""

from collections.abc import Mapping, Sequence

from ..model import Finding, Result, Step
from ..model.divergence import GroupAtStep
from ..state import DigestState, FieldPath
from .checksum_watch import causes_among
from .differences import Difference, first_difference, step_differences
from .excerpts import with_steps
from .groups import Grouping, Groups
from .tolerances import EXACT, Tolerances

MAX_GROUPS = 24
EXAMPLES = 4
ONLY_DIGESTS = "the file holds digests; to see values, replay these choices beside an older build"


def mismatch_in(engine: str, reference: str, groups: Groups) -> Finding:
    """Make the finding for the groups that differ at one step. Its field is the first of all."""
    group, [first, *_] = next(iter(groups.items()))
    return Finding(
        engine=engine,
        kind="mismatch",
        message=f"differs from {reference}",
        reference=reference,
        step=first.step,
        field=first.field,
        group=None if group == first.field else group,
        expected=first.expected,
        actual=first.actual,
        differences=summary_of(groups),
    )


def summary_of(groups: Mapping[str, Sequence[Difference]]) -> list[GroupAtStep]:
    return [
        GroupAtStep(group, len(fields), [each.values() for each in fields[:EXAMPLES]])
        for group, fields in [*groups.items()][:MAX_GROUPS]
    ]


def mismatch(
    engine: str,
    reference: str,
    expected: Result,
    actual: Result,
    tolerances: Tolerances = EXACT,
    start: Step | None = None,
) -> Finding | None:
    """Find the first step at which two results differ. `start` is step 0, if they begin later."""
    if (first := first_difference(expected, actual, tolerances)) is None:
        return None
    steps = [step for result in (expected, actual) if (step := result.step_at(first.step))]
    found = [*step_differences(first.step, steps[0], steps[1], tolerances)] if steps[1:] else []
    # What is compared after the last step only follows from that step's fields, if any differ.
    found = found if found[:1] == [first] else [first]
    groups = Grouping((start or actual.steps[0]).state).groups(found, steps)
    groups = causes_among(groups, tolerances.checksum)
    finding = mismatch_in(engine, reference, groups).but(choices=expected.choices)
    if isinstance(expected.steps[-1].vars, DigestState):
        return finding.but(
            detail=ONLY_DIGESTS if FieldPath.parse(first.field).is_variable else None
        )
    return with_steps(finding, actual, expected, tolerances)
