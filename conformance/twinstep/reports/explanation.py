"""The lines of a finding that go beyond its first field."""

import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..model import Finding
from ..model.divergence import FieldValues, GroupHistory, LaterDifferences, Mark
from ..state import FieldPath, spelled_float, spelled_text
from ..text import clipped, counted, listed, shared_length
from .values import short_values

GROUPS_SHOWN = 8
CODE_POINTS_SHOWN = 6
VALUE_WIDTH = 60

Show = Callable[[Any], str]


def explanation(finding: Finding, show: Show) -> Iterator[str]:
    """`show` puts a value into words."""

    def short(value: Any) -> str:
        return clipped(
            show(value) if (number := spelled_float(value)) is None else repr(number), VALUE_WIDTH
        )

    yield from code_points(finding.expected, finding.actual)
    yield from _at_its_step(finding, short)
    if finding.row:
        yield f"its row: {row_in_words(finding.row)}"
    yield from _first_mark(finding, short)
    yield from _places(finding)
    if finding.agreement:
        sets = (
            " and ".join(s) + (" agree" if s[1:] else " stands alone") for s in finding.agreement
        )
        yield "; ".join(sets)
    if finding.pattern:
        yield f"pattern {finding.pattern}: {finding.hint}"
    if effect := finding.effect:
        values = _values(FieldValues(effect.field, effect.expected, effect.actual), short)
        yield f"it shows in the state at step {effect.step} of the rerun's longer run: {values}"
    if finding.aftermath:
        yield from _what_follows(finding.aftermath, short)
    if finding.advice:
        yield f"next: {finding.advice}"


def row_in_words(row: list[FieldValues]) -> str:
    """Give each member of an entity by its list's own name, with both values where they differ."""
    cells = []
    for each in row:
        index = FieldPath.parse(each.field).last()
        name = FieldPath(index.parent).last_key if index else each.field
        expected, actual = (
            clipped(v, VALUE_WIDTH) for v in short_values([each.expected, each.actual])
        )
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


def _values(values: FieldValues, show: Show) -> str:
    return f"{values.field} expected {show(values.expected)}, got {show(values.actual)}"


def _at_its_step(finding: Finding, show: Show) -> Iterator[str]:
    groups = finding.differences or []
    if (total := sum(group.count for group in groups)) < 2:
        return
    yield f"{total:,} fields differ at this step:"
    for group in groups[:GROUPS_SHOWN]:
        if group.count > 1:
            yield f"  {group.count:,} of {group.group}:"
        yield from ("  " * min(2, group.count) + _values(each, show) for each in group.examples)
    if rest := [group.group for group in groups[GROUPS_SHOWN:]]:
        yield f"  and {listed(rest)}"


def _first_mark(finding: Finding, show: Show) -> Iterator[str]:
    if not (mark := finding.mark):
        return
    yield f"the first mark that differs is number {mark.index + 1} of step {mark.step}:"
    for name, side in ((finding.reference, mark.expected), (finding.engine, mark.actual)):
        yield f"  {name}: {f'{side.label} = {show(side.value)}' if side else 'makes no such mark'}"
        yield from _frames(side)


def _frames(mark: Mark | None) -> Iterator[str]:
    here = f"{Path.cwd()}/"
    for frame in mark.frames if mark else ():
        yield f"    at {frame.removeprefix(here)}"


def _places(finding: Finding) -> Iterator[str]:
    if not finding.places:
        return
    certain = finding.places_certain
    yield "the engines first compute different values here:" if certain else "places to look:"
    for name, places in finding.places.items():
        for place in places[:1] if certain else places:
            within = f" in {place.function}" if place.function else ""
            when = "" if place.step in (None, finding.step) else f", at step {place.step}"
            yield f"  {name}: {place.file}:{place.line}{within}{when}"
            inputs = ", ".join(f"{text} = {value}" for text, value in place.inputs.items())
            gives = "" if place.expression == place.value else f" gives {place.value}"
            yield f"    {place.expression}{gives}{f', with {inputs}' if inputs else ''}"


def _what_follows(aftermath: LaterDifferences, show: Show) -> Iterator[str]:
    groups, last = aftermath.groups, aftermath.timeline.last_step
    start = groups[0].first_step
    if last > start:
        yield f"what follows, to step {last:,}{' of a longer run' * aftermath.cut_short}:"
        for history in groups[:GROUPS_SHOWN]:
            first = f" ({_values(history.first, show)})" * (history.first_step > start)
            parting = f"{history.group} parts at step {history.first_step:,}"
            yield f"  {parting}{first}{_history(history)}"
        if rest := [f"{c.group} at step {c.first_step:,}" for c in groups[GROUPS_SHOWN:]]:
            yield f"  then {listed(rest, len(rest))}"
        if aftermath.more_groups:
            yield f"  and {counted(aftermath.more_groups, 'more group')}"
    if aftermath.elsewhere:
        yield "in other failing runs, these part too:"
        for history in aftermath.elsewhere[:GROUPS_SHOWN]:
            yield f"  at step {history.first_step:,}, {_values(history.first, show)}"
        if rest := [history.group for history in aftermath.elsewhere[GROUPS_SHOWN:]]:
            yield f"  and {listed(rest, len(rest))}"


def _history(history: GroupHistory) -> str:
    parts = [f"spreads to {history.most_fields:,} fields"] * (history.most_fields > 1)
    if history.largest is not None:
        parts.append(f"is at most {history.largest:.3g} apart")
    parts.append(f"heals after step {history.last_step:,}" if history.heals else "does not heal")
    return "".join(f", {part}" for part in parts[:-1]) + f", and {parts[-1]}"
