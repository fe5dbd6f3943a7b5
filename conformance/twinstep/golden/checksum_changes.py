"""Saying apart when a checksum has changed for a state that has not."""

from collections.abc import Iterable

from ..comparison.differences import Difference
from ..model import Finding, Outcomes
from ..model.checksums import Checksum

BREAKS_REPLAYS = "changed for a state that did not, which breaks the replays that players stored"


def changed_alone(changes: Iterable[Difference], checksum: Checksum | None) -> Difference | None:
    """Give the first change of the checksum or its text, at a step whose state is as it was."""
    if checksum is None:
        return None
    changes = [*changes]
    of_state = (c for c in changes if not (checksum.derives(c.field) or checksum.skips(c.field)))
    steps = {each.step for each in of_state if each.field not in ("output", "offered")}
    alone = [each for each in changes if checksum.derives(each.field) and each.step not in steps]
    return min(alone, key=lambda each: (each.step, each.field == checksum.fields[0]), default=None)


def subject_of(field: str, checksum: Checksum) -> str:
    return "the canonical string" if field in checksum.fields[1:] else "the checksum"


def checksums_first(checksum: Checksum | None, found: Outcomes) -> Outcomes:
    """Reword the findings about the checksum alone, and put them before the others."""
    first: list[Finding] = []
    others: list[Finding] = []
    for each in found.findings:
        field = each.field or ""
        if checksum and each.kind == "mismatch" and not each.condition and checksum.derives(field):
            message = f"{each.message}: {subject_of(field, checksum)} {BREAKS_REPLAYS}"
            first.append(each.but(message=message))
        else:
            others.append(each)
    return found.but(findings=first + others)
