"""The lines of a finding that go beyond its first field."""

import math
import unicodedata
from collections.abc import Iterator
from decimal import ROUND_UP, Context
from pathlib import Path
from typing import Any

from ..model import Finding
from ..model.divergence import (
    FieldValues,
    GroupAtStep,
    GroupHistory,
    LaterDifferences,
    Mark,
    Place,
    Stretch,
)
from ..state import (
    FieldPath,
    cut_around_difference,
    field_of,
    short_value,
    short_values,
    spelled_text,
    whole_value,
)
from ..text import clipped, counted, listed, quoted, shared_length
from .values import both_values

GROUPS_SHOWN = 8
# Without --verbose, a finding shows this many groups, and this many frames of a mark.
FEW = 3
CODE_POINTS_SHOWN = 6
VALUE_WIDTH = 60
MARK_WIDTH = 100


def title_of(finding: Finding) -> str:
    """Name what a reader should look at: a call, a mark, the field that lasts, or the first."""
    if finding.call:
        return finding.call
    if finding.effect and finding.mark and (mark := finding.mark.actual or finding.mark.expected):
        return " at ".join([f"mark {mark.label}", *mark.frames[:1]])
    if lasting := lasting_stretch(finding):
        return f"{lasting.first.field} from step {lasting.step:,}"
    return finding.group or finding.field or ""


def lasting_stretch(finding: Finding) -> Stretch | None:
    """Give the first difference that lasts, if the finding's own heals and so may be harmless."""
    later = finding.aftermath
    lasting = later.outlasting(finding.group or finding.field) if later else None
    return lasting.latest() if lasting else None


def lasting_in_words(lasting: Stretch, finding: Finding) -> str:
    beyond = finding.choices is not None and lasting.step > len(finding.choices)
    step = f"step {lasting.step:,}{' of a longer run' if beyond else ''}"
    return f"the first difference heals, but one at {step} does not"


def lasting_difference(finding: Finding) -> Iterator[str]:
    if lasting := lasting_stretch(finding):
        yield f"{lasting_in_words(lasting, finding)}: {_values(lasting.first)}"


def explanation(finding: Finding, verbose: bool) -> Iterator[str]:
    yield from code_points(finding.expected, finding.actual)
    yield from _at_its_step(finding) if verbose else _others_at_its_step(finding)
    if finding.row:
        yield f"its row: {row_in_words(finding.row)}"
    yield from _first_mark(finding, verbose)
    yield from _places(finding, verbose)
    if finding.agreement:
        yield agreement_in_words(finding.agreement)
    if finding.pattern:
        yield f"pattern {finding.pattern}: {finding.hint}"
    if effect := finding.effect:
        values = _values(FieldValues(effect.field, effect.expected, effect.actual))
        yield f"it shows in the state at step {effect.step} of the rerun's longer run: {values}"
    if finding.aftermath and (verbose or not (finding.condition or finding.cause)):
        yield from _what_follows(
            finding.aftermath, whose(finding), GROUPS_SHOWN if verbose else FEW
        )


def agreement_in_words(agreement: list[list[str]]) -> str:
    return "; ".join(
        f"{', '.join(others)} and {last} agree" if others else f"{last} stands alone"
        for *others, last in agreement
    )


def row_in_words(row: list[FieldValues]) -> str:
    """Give each member of an entity by its list's own name, with both values where they differ."""
    cells = []
    for each in row:
        index = FieldPath.parse(each.field).last()
        name = FieldPath(index.parent).last_key if index else each.field
        expected, actual = _sides(each)
        differs = each.expected != each.actual
        cells.append(f"{name} {expected} (got {actual})" if differs else f"{name} {expected}")
    return ", ".join(cells)


def code_points(expected: Any, actual: Any) -> Iterator[str]:
    """Of the part where two texts differ, if they may look alike."""
    if isinstance(expected, list) and isinstance(actual, list):
        unlike = ((a, b) for a, b in zip(expected, actual, strict=False) if a != b)
        expected, actual = next(unlike, (None, None))
    one, other = spelled_text(expected), spelled_text(actual)
    if one is None or other is None or (one + other).isascii():
        return
    start = shared_length(one, other)
    end = shared_length(one[start:][::-1], other[start:][::-1])
    parts = one[start : len(one) - end], other[start : len(other) - end]
    few = max(map(len, parts)) <= CODE_POINTS_SHOWN and not "".join(parts).isascii()
    if few or _plain(one) == _plain(other):
        yield f"from character {start + 1}, as code points:"
        for label, part in zip(("expected", "got     "), parts, strict=True):
            named = [f"U+{ord(c):04X} {unicodedata.name(c, '')}" for c in part[:CODE_POINTS_SHOWN]]
            more = ", …" * (len(part) > CODE_POINTS_SHOWN)
            yield f"  {label} {', '.join(map(str.strip, named)) or 'nothing'}{more}"


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text)
    return "".join(c for c in letters if unicodedata.category(c)[0] not in "CZ")


def _sides(values: FieldValues) -> list[str]:
    return cut_around_difference(short_values([values.expected, values.actual]), VALUE_WIDTH)


def _values(values: FieldValues) -> str:
    expected, actual = _sides(values)
    return f"{values.field} expected {expected}, got {actual}"


def _others_at_its_step(finding: Finding) -> Iterator[str]:
    """Sum up the step's other fields in one line, with an example from another group if any."""
    groups = groups_not_shown(finding)
    examples = (each for group in [*groups[1:], *groups[:1]] for each in group.examples)
    if other := next((each for each in examples if each.field != finding.field), None):
        rest = sum(group.count for group in groups) - 2
        more = f"; and {counted(rest, 'more field')}" if rest > 0 else ""
        yield f"also at this step: {_values(other)}{more}"


def groups_not_shown(finding: Finding) -> list[GroupAtStep]:
    """Give the finding's own group, and those at its step that its values do not show already."""
    return [group for group in finding.differences or () if not _is_shown(group, finding)]


def _is_shown(group: GroupAtStep, finding: Finding) -> bool:
    """Tell whether the group is a part of a call's outcome, or of a value that is written whole."""
    if finding.outcomes and group.group == field_of("threw") != finding.field:
        return True
    parts = (f"{finding.field}.", f"{finding.field}[")
    if not all(each.field.startswith(parts) for each in group.examples):
        return False
    return both_values(finding) != short_values([finding.expected, finding.actual])


def _at_its_step(finding: Finding) -> Iterator[str]:
    groups = finding.differences or []
    if (total := sum(group.count for group in groups)) < 2:
        return
    yield f"{total:,} fields differ at this step:"
    for group in groups[:GROUPS_SHOWN]:
        if group.count > 1:
            yield f"  {group.count:,} of {group.group}:"
        yield from ("  " * min(2, group.count) + _values(each) for each in group.examples)
    if rest := [group.group for group in groups[GROUPS_SHOWN:]]:
        yield f"  and {listed(rest)}"


def _first_mark(finding: Finding, verbose: bool) -> Iterator[str]:
    if not (mark := finding.mark):
        return
    yield f"the first mark that differs is number {mark.index + 1} of step {mark.step}:"
    sides, here = (mark.expected, mark.actual), f"{Path.cwd()}/"
    values = [mark_value(side) for side in sides if side]
    cut = (
        cut_around_difference(values, MARK_WIDTH)
        if values[1:]
        else [clipped(values[0], MARK_WIDTH)]
    )
    for name, side in zip((finding.reference, finding.engine), sides, strict=True):
        if side is None:
            yield f"  {name}: makes no such mark"
            continue
        line = f"  {name}: {side.label} = {cut.pop(0)}"
        frames = [frame.removeprefix(here) for frame in side.frames]
        if verbose:
            yield from [line, *(f"    at {frame}" for frame in frames)]
        else:
            yield f"{line}, at {', from '.join(frames[:FEW])}" if frames else line


def mark_value(mark: Mark) -> str:
    """Write a mark's value, which is flattened under its label if it is a list or map."""
    if isinstance(mark.value, dict):
        return whole_value(mark.value, mark.label) or quoted(mark.value)
    return short_value(mark.value)


def _places(finding: Finding, verbose: bool) -> Iterator[str]:
    """Give each engine's places. Without `verbose`, only the likeliest has its values."""
    if not finding.places:
        return
    yield f"{places_heading(finding)}:"
    for name, places in shown_places(finding).items():
        for place in places if verbose else places[:1]:
            yield f"  {name}: {where_it_is(place, finding)}"
            yield f"    {what_it_gives(place)}"
            if place.repair:
                yield f"    {how_to_match(name, place, finding)}"
        if places[1:] and not verbose:
            yield f"    or {'; or '.join(where_it_is(each, finding) for each in places[1:])}"


def places_heading(finding: Finding) -> str:
    heading = "places to look"
    if finding.places_certain:
        heading = "the engines first compute different values here"
    return f"{heading}, for the difference that heals" if lasting_stretch(finding) else heading


def shown_places(finding: Finding) -> dict[str, list[Place]]:
    """Give the places of each engine that has any: only the first, where that one is certain."""
    count = 1 if finding.places_certain else None
    return {name: places[:count] for name, places in (finding.places or {}).items() if places}


def where_it_is(place: Place, finding: Finding) -> str:
    within = f" in {place.function}" if place.function else ""
    when = "" if place.step in (None, finding.step) else f", at step {place.step}"
    return f"{place.file}:{place.line}{within}{when}"


def how_to_match(name: str, place: Place, finding: Finding) -> str:
    [other] = (each for each in finding.places or {} if each != name)
    return f"to match {other}: {place.repair}"


def what_it_gives(place: Place) -> str:
    inputs = ", ".join(f"{text} = {value}" for text, value in place.inputs.items())
    is_constant = place.expression.rpartition(" = ")[2].replace("'", '"') == place.value
    if is_constant and " = " not in place.expression:
        return f"the constant {place.expression}"
    gives = "" if is_constant else f" gives {place.value}"
    return f"{place.expression}{gives}{f', with {inputs}' if inputs else ''}"


def goes_on(aftermath: LaterDifferences) -> bool:
    """Tell whether any step was followed after the one at which the first group parts."""
    return any(each.first_step < aftermath.timeline.last_step for each in aftermath.groups)


def whose(finding: Finding) -> str:
    """Name the source that was followed, if others share its finding. They may go on otherwise."""
    return f" in {finding.engine}" if finding.blamed[1:] else ""


def lasting_first(history: GroupHistory) -> float:
    """A key that sorts the groups that last by the step from which they do, before the others."""
    return math.inf if history.heals else history.latest().step


def at_most(distance: float) -> str:
    """Write a bound on a distance: a whole number in full, or else three digits, rounded up."""
    if distance % 1 == 0 and distance < 1e15:
        return f"{distance:,.0f}"
    # Digits beyond the ninth are noise from the subtraction.
    return f"{float(Context(3, ROUND_UP).create_decimal(f'{distance:.9g}')):.3g}"


def _what_follows(aftermath: LaterDifferences, source: str, room: int) -> Iterator[str]:
    """Describe as many groups as there is `room` for, those that last first."""
    start, last = aftermath.groups[0].first_step, aftermath.timeline.last_step
    groups = sorted(aftermath.groups, key=lasting_first)
    if goes_on(aftermath):
        longer = " of a longer run" if aftermath.cut_short else ""
        yield f"what follows{source}, to step {last:,}{longer}:"
        for history in groups[:room]:
            first = f" ({_values(history.first)})" if history.first_step > start else ""
            parting = f"{history.group} parts at step {history.first_step:,}"
            yield f"  {parting}{first}{_history(history)}"
        lasting = [each.group for each in groups[room:] if not each.heals]
        rest = len(groups[room:]) - len(lasting) + aftermath.more_groups
        if lasting:
            yield f"  these do not heal either: {listed(lasting, len(lasting))}"
        if rest:
            yield f"  and {counted(rest, 'more group')}"
    if aftermath.elsewhere:
        yield "in other failing runs, these part too:"
        for history in aftermath.elsewhere[:room]:
            yield f"  at step {history.first_step:,}, {_values(history.first)}"
        if others := [history.group for history in aftermath.elsewhere[room:]]:
            yield f"  and {listed(others, len(others))}"


def _history(history: GroupHistory) -> str:
    parts = []
    if history.stretches > 1:
        parts.append(f"differs in {history.stretches:,} separate stretches")
    if history.most_fields > 1:
        parts.append(f"spreads to {history.most_fields:,} fields")
    if history.largest is not None:
        parts.append(f"is at most {at_most(history.largest)} apart")
    if history.heals:
        parts.append(f"heals after step {history.last_step:,}")
    elif history.last_stretch:
        parts.append(f"does not heal from step {history.last_stretch.step:,} on")
    else:
        parts.append("does not heal")
    return "".join(f", {part}" for part in parts[:-1]) + f", and {parts[-1]}"
