"""What a checksum's audit has shown, when it has found nothing wrong."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..comparison.groups import group_of
from ..model import Table
from ..state import FieldPath, spelled_text
from ..text import counted
from .collisions import Collisions
from .edits import Edited, Edits
from .sampling import Sample

MAX_ROWS = 60
COVERED, LEFT_OUT, NOT_SHOWN = "covered", "left out on purpose", "not shown either way"


def coverage_table(title: str, sample: Sample, edited: Sequence[Edited]) -> Table:
    """A field is covered if the checksum changed where no other field did."""
    first: dict[tuple[str, int, int], object] = {}
    values: dict[str, set[int]] = {}
    verdicts: dict[str, tuple[str, str]] = {}
    for seen in sample.states:
        for group, part in seen.by_group.items():
            values.setdefault(group, set()).add(part)
            key = group, seen.whole - part, seen.rest
            if first.setdefault(key, seen.checksum) != seen.checksum:
                verdicts[group] = COVERED, "in play"
    unnoticed = set()
    for each in edited:
        groups = {group_of(change.field) for change in each.changed}
        if not each.noticed:
            unnoticed |= groups
        elif len(groups) == 1:
            verdicts.setdefault(groups.pop(), (COVERED, "by an edited save"))
    for group, parts in values.items():
        why = "it never changed alone" if len(parts) > 1 else "it never changed"
        if group in unnoticed:
            why = "the checksum missed an edit, but to a value that play never gave it"
        verdicts.setdefault(group, (NOT_SHOWN, why))
    wholes = {parent for group in sample.skipped for parent in FieldPath(group).parents()}
    verdicts |= {g: (LEFT_OUT, why) for g, why in sample.skipped.items() if g not in wholes}
    rows: list[list[str | int]] = [
        [group, *verdicts[group]]
        for verdict in (NOT_SHOWN, LEFT_OUT, COVERED)
        for group in sorted(verdicts)
        if verdicts[group][0] == verdict
    ]
    more = Counter(row[1] for row in rows[MAX_ROWS:])
    rows[MAX_ROWS:] = ([f"and {count:,} more", verdict, ""] for verdict, count in more.items())
    return Table(title, ["field", "verdict", "how"], rows)


def coverage_notes(sample: Sample, collisions: Collisions, edits: Edits) -> Iterator[str]:
    yield (
        f"{counted(len(collisions.states), 'distinct state')} had"
        f" {counted(len(collisions.checksums), 'distinct checksum')}, of about"
        f" {collisions.bits} bits"
    )
    if edits.unused:
        yield f"no edited save was compared, since {edits.unused}"
    else:
        yield f"also compared {counted(len(edits.states), 'edited save')}"
    texts = sample.texts() or (
        spelled_text(value) or "" for seen in sample.states for value in seen.values.values()
    )
    if all(text.isascii() for text in texts):
        yield (
            "no hashed text of these states held a character outside ASCII, so nothing shows that"
            " such characters are encoded and sorted alike"
        )
