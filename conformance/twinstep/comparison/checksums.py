"""What a step says of the game's own checksum, and what two steps show about it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from ..model import Finding, Step
from ..model.checksums import Checksum
from ..model.conditions import LateChecksum, SameChecksum, SameState, StoredChecksum, TwoStates
from ..state import (
    State,
    Value,
    field_of,
    hex_number,
    is_container,
    short_value,
    spell,
    spelled_float,
    spelled_number,
    spelled_text,
)
from ..text import clipped, listed, quoted
from .canonical_strings import marked
from .differences import Difference
from .groups import group_of
from .tolerances import Tolerances

SHOWN_FIELDS = 6
CLOSE = 0.01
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


def are_close_floats(changed: Sequence[Difference]) -> bool:
    """Whether only floats change, and by so little that rounding them would hide it."""
    pairs = [(spelled_float(each.expected), spelled_float(each.actual)) for each in changed]
    return all(a is not None and b is not None and abs(a - b) < CLOSE for a, b in pairs)


def unsound(
    condition: TwoStates, engine: str, ours: Step, theirs: Step, tolerances: Tolerances
) -> Finding | None:
    """Make the finding that two states show the condition's flaw in its checksum, if they do."""
    if isinstance(condition, SameState):
        return _covered_extra(engine, ours, theirs, condition.checksum)
    finding = _missed_fields(engine, ours, theirs, condition.checksum, tolerances)
    if finding and isinstance(condition, LateChecksum):
        message = "gives the checksum of an earlier step"
        field = field_of(condition.checksum.field)
        return finding.but(message=message, rule=condition.rule, field=field, group=None)
    return finding


def _missed_fields(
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
    if are_close_floats(missed):
        lines.append("these floats are close: if they are rounded, hash all their bits instead")
    return Finding(
        engine=engine,
        kind="checksum",
        message=f"gives two different states one checksum, which misses {listed(groups)}",
        rule=SameChecksum.rule,
        field=missed[0].field,
        group=None if groups[0] == missed[0].field else groups[0],
        detail="\n".join(lines),
    )


def _covered_extra(engine: str, ours: Step, theirs: Step, checksum: Checksum) -> Finding | None:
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


def in_its_base(stored: int | str, actual: Value | None, bases: set[int]) -> int | str:
    """Respell a stored checksum so that it has one reading, once its file's base is known.

    If it is the actual checksum in only one of `bases`, the other is removed from that set.
    """
    number, readings = spelled_number(actual), _readings(stored)
    if number is None or len(readings) < 2:
        return stored
    bases &= {base for base in bases if readings[base] == number} or bases
    if len(bases) > 1:
        return stored
    return readings[10] if 10 in bases else hex(readings[16])


def _is_stored_as(actual: Value | None, stored: int | str) -> bool:
    number = spelled_number(actual)
    if number is None:
        return spelled_text(actual) == str(stored)
    return number in _readings(stored).values()


def _readings(stored: int | str) -> dict[int, int]:
    """Read a stored checksum in each base that fits. A wide one is often stored as text."""
    if isinstance(stored, int):
        return {10: stored}
    readings = {}
    if (number := hex_number(stored)) is not None:
        readings[16] = number
        with suppress(ValueError):
            readings[10] = int(stored)
    return readings


def _values(changed: Sequence[Difference]) -> Iterable[str]:
    for each in changed[:SHOWN_FIELDS]:
        ours, theirs = _shown(each.expected), _shown(each.actual)
        yield f"  {each.field} is {ours} in this state, and {theirs} in the other"
    if rest := changed[SHOWN_FIELDS:]:
        yield f"  and {len(rest):,} more differ"


def _shown(value: Value | None) -> str:
    if value is None:
        return "missing"
    return clipped(short_value(value), 80)
