"""Saying apart, and first, when a checksum has changed for a state that has not."""

from collections.abc import Iterator, Sequence

from ..comparison.differences import Difference
from ..model import Finding, Outcomes
from ..model.checksums import Checksum
from ..text import counted

BREAKS_REPLAYS = "changed for a state that did not, which breaks the replays that players stored"


class ChecksumChanges:
    """Counts the rows in which the checksum or its text changed at a step whose state did not."""

    def __init__(self, checksum: Checksum | None) -> None:
        self._checksum, self._rows = checksum, 0
        self._first: tuple[str, str] | None = None

    def add(self, row: str, changes: Sequence[Difference]) -> None:
        if not (checksum := self._checksum):
            return
        for_state = (c for c in changes if c.field not in ("output", "offered"))
        steps = {
            c.step for c in for_state if not (checksum.derives(c.field) or checksum.skips(c.field))
        }
        changed = (c for c in changes if _has_changed(checksum, c))
        if alone := [c for c in changed if c.step not in steps]:
            first = min(alone, key=lambda each: (each.step, each.field not in checksum.fields[1:]))
            self._first = self._first or (
                _subject(first.field, checksum),
                f"{row}, step {first.step}",
            )
            self._rows += 1

    def describe(self, noun: str) -> Iterator[str]:
        if self._first:
            subject, place = self._first
            yield f"{subject} {BREAKS_REPLAYS}: in {counted(self._rows, noun)}, such as {place}"


def checksums_first(checksum: Checksum | None, found: Outcomes) -> Outcomes:
    """Reword the findings that are about the checksum alone, and put them before the others."""
    first: list[Finding] = []
    others: list[Finding] = []
    for each in found.findings:
        field = each.field or ""
        if not checksum or each.kind != "mismatch" or each.condition:
            others.append(each)
        elif _has_changed(checksum, each):
            message = f"{each.message}: {_subject(field, checksum)} {BREAKS_REPLAYS}"
            first.append(each.but(message=message))
        elif field in checksum.fields and each.actual is None:
            others.append(each.but(message=f"{each.message}: it does not report {field}"))
        else:
            others.append(each)
    return found.but(findings=first + others)


def _has_changed(checksum: Checksum, found: Difference | Finding) -> bool:
    """Whether the checksum or its text differs. One that a side does not report has not changed."""
    missing = found.field in checksum.fields and None in (found.expected, found.actual)
    return checksum.derives(found.field or "") and not missing


def _subject(field: str, checksum: Checksum) -> str:
    return "the canonical string" if field in checksum.fields[1:] else "the checksum"
