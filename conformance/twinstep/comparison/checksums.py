"""What a step says of the game's own checksum, and what two steps show about it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from ..model import Finding, Step
from ..model.checksums import Checksum
from ..model.conditions import SameChecksum, SameState, StoredChecksum
from ..state import (
    FieldPath,
    State,
    Value,
    field_of,
    is_container,
    spell,
    spelled_float,
    spelled_number,
    spelled_text,
)
from ..text import clipped, listed, quoted
from .canonical_strings import marked
from .differences import Difference
from .tolerances import Tolerances

SHOWN_FIELDS = 6
_NULL = spell(None)


def checksum_in(state: State, checksum: Checksum) -> Value | None:
    """Give the state's checksum, or None if it has none. One in several parts becomes one text."""
    value = state.get(checksum.field)
    if is_container(value):
        whole = Checksum(checksum.field)
        parts = (item for item in state.flat().items() if whole.derives(field_of(item[0])))
        return " ".join(str(part) for _, part in sorted(parts) if not is_container(part))
    return None if value in (_NULL, "") else value


def canonical_in(state: State, checksum: Checksum) -> str | None:
    return spelled_text(state.get(checksum.canonical)) if checksum.canonical else None


def group_of(field: str) -> str:
    return FieldPath.parse(field).without_indices(numeric_keys=True).field


def must_cover(field: str, checksum: Checksum, tolerances: Tolerances) -> bool:
    return not (checksum.derives(field) or checksum.skips(field) or tolerances.ignores(field))


def changed_values(one: State, other: State) -> list[Difference]:
    """List the values that differ. A number is the same in any spelling, and a size is no value."""
    found = []
    for name, *values in one.differences(other):
        ours, theirs = (None if is_container(each) else each for each in values)
        number = spelled_number(ours)
        if ours != theirs and (number is None or number != spelled_number(theirs)):
            found.append(Difference(0, field_of(name), ours, theirs))
    return found


def missed_fields(
    engine: str, ours: Step, theirs: Step, checksum: Checksum, tolerances: Tolerances
) -> Finding | None:
    """Make the finding that two states differ and have one checksum, if they do."""
    value = checksum_in(ours.state, checksum)
    if value is None or value != checksum_in(theirs.state, checksum):
        return None
    changed = changed_values(ours.state, theirs.state)
    missed = [each for each in changed if must_cover(each.field, checksum, tolerances)]
    if not missed:
        return None
    groups = [*dict.fromkeys(group_of(each.field) for each in missed)]
    lines = [*_values(missed), f"both have the checksum {_shown(value)}"]
    if (text := canonical_in(ours.state, checksum)) is not None:
        if text == canonical_in(theirs.state, checksum):
            lines.append(f"and the canonical string {clipped(quoted(text))}")
        else:
            lines.append("their canonical strings differ, so it is the hash that loses this")
    return Finding(
        engine=engine,
        kind="checksum",
        message=f"gives two different states one checksum, which misses {listed(groups)}",
        rule=SameChecksum.rule,
        field=missed[0].field,
        group=None if groups[0] == missed[0].field else groups[0],
        detail="\n".join(lines),
    )


def covered_extra(engine: str, ours: Step, theirs: Step, checksum: Checksum) -> Finding | None:
    """Make the finding that two states are equal and have different checksums, if they are."""
    values = [checksum_in(step.state, checksum) for step in (ours, theirs)]
    if None in values or values[0] == values[1]:
        return None
    unlike = ours.state.differences(theirs.state)
    changed = [Difference(0, field_of(name), one, other) for name, one, other in unlike]
    changed = [each for each in changed if not checksum.derives(each.field)]
    elsewhere = (ours.at, ours.offered) != (theirs.at, theirs.offered)
    if elsewhere or not all(checksum.skips(each.field) for each in changed):
        return None
    lines = [f"their checksums are {_shown(values[0])} and {_shown(values[1])}"]
    if changed:
        lines += ["they differ only in what `leaves_out` lists:", *_values(changed)]
    one, other = (canonical_in(step.state, checksum) for step in (ours, theirs))
    if one is not None and other is not None and one != other:
        lines += marked(one, other)
    return Finding(
        engine=engine,
        kind="checksum",
        message="gives two equal states different checksums, so its checksum covers something"
        " that is local or not reported",
        rule=SameState.rule,
        field=field_of(checksum.field),
        detail="\n".join(lines),
    )


def unlike_stored(engine: str, step: Step, checksum: Checksum, stored: int | str) -> Finding | None:
    """Make the finding that a step's checksum is not the one that a recording stored."""
    actual = checksum_in(step.state, checksum)
    if _is_stored_as(actual, stored):
        return None
    return Finding(
        engine=engine,
        kind="checksum",
        message="does not give the checksum that the recorded run stored",
        rule=StoredChecksum.rule,
        field=field_of(checksum.field),
        expected=spell(stored),
        actual=actual,
    )


def _is_stored_as(actual: Value | None, stored: int | str) -> bool:
    """JSON has no wide integers, so a number may be stored as decimal or hexadecimal text."""
    number = spelled_number(actual)
    if number is None:
        return spelled_text(actual) == str(stored)
    for base in (10, 16) if isinstance(stored, str) else ():
        with suppress(ValueError):
            if int(str(stored), base) == number:
                return True
    return number == stored


def _values(changed: Sequence[Difference]) -> Iterable[str]:
    for each in changed[:SHOWN_FIELDS]:
        ours, theirs = _shown(each.expected), _shown(each.actual)
        yield f"  {each.field} is {ours} in this state, and {theirs} in the other"
    if rest := changed[SHOWN_FIELDS:]:
        yield f"  and {len(rest):,} more differ"


def _shown(value: Value | None) -> str:
    if value is None:
        return "missing"
    return clipped(quoted(value) if (number := spelled_float(value)) is None else repr(number), 80)
