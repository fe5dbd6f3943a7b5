"""Pairs of states from edited saves, which reach the fields that never change alone in play."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain, islice, zip_longest
from typing import Any

from ..comparison.chance import hash_number
from ..comparison.checksums import changed_values, checksum_in, must_cover
from ..comparison.differences import Difference
from ..engines.client import EngineClient, EngineFailure
from ..engines.saves import JsonSave, Place
from ..model import Step
from ..model.checksums import SaveEdit
from ..running.totals import JOB_RESTARTS
from ..state import spell
from .sampling import Sample, Seen

EDITED_SAVES = 6
SENT_BYTES_PER_EDIT = 20_000
# A smaller number in a save is taken for a counter, and not for a hash.
LEAST_HASH = 2**10


@dataclass(frozen=True)
class Edited:
    """A state that differs from `base` by one edit of its save."""

    base: Seen
    edit: SaveEdit
    step: Step
    changed: list[Difference]
    """The variables that changed, of those that the checksum must cover."""
    noticed: bool


@dataclass
class Edits:
    states: list[Edited] = field(default_factory=list)
    unused: str | None = None
    """Why edits prove nothing of this game, if they do not."""


def edit_saves(sample: Sample, count: int, client: EngineClient) -> Edits:
    """Edit the saves of the sample's bases, one value at a time."""
    saves = [*_faithful_saves(client, sample.bases)]
    if not saves:
        return Edits(unused="its save is not JSON, or does not restore the same state")
    known: defaultdict[Place, dict[str, None]] = defaultdict(dict)
    for _, save in saves:
        for place, value in save.values().items():
            known[place][json.dumps(value)] = None
    count = min(count, count * SENT_BYTES_PER_EDIT // max(len(save.text) for _, save in saves) + 1)
    each_save = [
        [(base, save, edit) for edit in islice(_edits_of(save, known, number), count)]
        for number, (base, save) in enumerate(saves[:EDITED_SAVES])
    ]
    edits, starts = Edits(), client.starts
    for base, save, edit in islice(_in_turn(each_save), count):
        try:
            step = save.restored(client, edit)
        except EngineFailure as failure:  # A game need not take a save that it never wrote.
            if failure.finding.kind == "timeout" or client.starts - starts >= JOB_RESTARTS:
                break
            continue
        if step is None or (checksum := checksum_in(step.state, sample.checksum)) is None:
            continue
        changed = changed_values(base.step.state, step.state)
        changed = [each for each in changed if not sample.checksum.derives(each.field)]
        noticed = checksum != base.checksum
        if noticed and not changed and _may_be_a_hash(json.loads(edit.value)):
            # A hash that is kept up to date in play would not follow an edit of what it covers.
            edits.unused = (
                f"the edit {edit} changed the checksum and no variable, so its save holds either"
                " a stored hash or state that is not reported"
            )
        needed = [c for c in changed if must_cover(c.field, sample.checksum, sample.tolerances)]
        if needed:
            edits.states.append(Edited(base, edit, step, needed, noticed))
    client.restart()  # A save that the game never wrote may have left anything behind.
    if not any(each.noticed for each in edits.states):
        edits.unused = edits.unused or "no edit changed the checksum, so it may be a stored one"
    return Edits(unused=edits.unused) if edits.unused else edits


def _faithful_saves(client: EngineClient, bases: Sequence[Seen]) -> Iterator[tuple[Seen, JsonSave]]:
    with suppress(EngineFailure):  # The self-checks report a save that fails.
        for base in dict.fromkeys(bases):
            if not (save := JsonSave.after(client, base.run)):
                return
            if (step := save.restored(client)) and step.state == base.step.state:
                yield base, save


def _edits_of(
    save: JsonSave, known: dict[Place, dict[str, None]], number: int
) -> Iterator[SaveEdit]:
    """Give an edit of each value, with one element of each list before a second one.

    The new value is one that another save had in that place, if there is any. A float also gets
    an edit of its last bit, which a checksum misses if it rounds.
    """
    groups: defaultdict[Place, list[SaveEdit]] = defaultdict(list)
    for place, value in save.values().items():
        group = tuple("*" if isinstance(key, int) else key for key in place)
        others = [text for text in known[place] if text != json.dumps(value)]
        if others or value is not None:
            text = others[-1 - number % len(others)] if others else json.dumps(_nudged(value))
            groups[group].append(SaveEdit(place, text))
        if isinstance(value, float) and _uses_every_bit(value):
            last_bit = 1 / value.as_integer_ratio()[1]
            groups[*group, "last bit"].append(SaveEdit(place, json.dumps(value + last_bit)))
    # A loop that stops short misses a list's last element, and one that starts late its first.
    return _in_turn([[edits[-1], *edits[:-1]] for edits in groups.values()])


def _nudged(value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    return value + ("1" if isinstance(value, str) else 1)


def _uses_every_bit(value: float) -> bool:
    """Whether a float is no 32-bit or fixed-point number, short decimal or simple fraction.

    A game that keeps its floats to one of those loses nothing if it hashes them as such.
    """
    if not math.isfinite(value) or abs(value) > 2**32:
        return False
    simpler = float(f"{value:.12g}"), Fraction(value).limit_denominator(100_000)
    is_long = value.as_integer_ratio()[0].bit_length() > 50
    return is_long and not any(math.isclose(value, each, rel_tol=1e-15) for each in simpler)


def _may_be_a_hash(value: Any) -> bool:
    return abs(hash_number(spell(value)) or 0) >= LEAST_HASH


def _in_turn(lists: Sequence[Sequence[Any]]) -> Iterator[Any]:
    return filter(None, chain.from_iterable(zip_longest(*lists)))
