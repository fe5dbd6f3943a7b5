"""Which pairs of states show that a checksum is unsound.

Any checksum gives some different states one value. A blind one does so for a kind of change: one
field, two values that swap, and so on. So collisions are sorted into such kinds, and a kind fails
only if most changes of that kind collide, and far more of them than chance allows. Equal canonical
strings need no such allowance.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from math import comb, isclose

from ..comparison.chance import beyond_chance, hash_number, width_of
from ..comparison.checksums import are_close_floats, canonical_in, changed_values
from ..comparison.differences import Difference
from ..comparison.groups import group_of
from ..model import Run, Step
from ..model.checksums import SaveEdit
from ..state import FieldPath, Value, kind_of, spelled_float, spelled_number, untagged
from .edits import Edited
from .sampling import Sample, Seen, hash_of

WIDE_BITS = 24
"""With fewer bits, one change may collide by chance in every state in which it is made."""
SHARE_OF_SMALL_CHANGES, SHARE_OF_OTHERS = 0.5, 0.9
# These bound the work for a checksum that collides everywhere.
NEIGHBOURS, MAX_COLLISIONS, MAX_KINDS, MAX_ALIKE, MAX_PAIRS = 4, 4_000, 60, 30, 1_000
LEAST_LATE = 8
"""So many different checksums must be out of date, which is beyond chance at any width."""
MANY_VALUES = 50
LAST_BITS = "last bits"

Kind = tuple[tuple[str, ...], str | None]
"""The fields that change, and how their values are related."""


@dataclass(frozen=True)
class Pair:
    """Two states. The second is that of `other`, or else that of the first one's edited save."""

    one: Seen
    step: Step
    changed: Sequence[Difference]
    collides: bool
    other: Run | None = None
    edit: SaveEdit | None = None

    @cached_property
    def kind(self) -> Kind:
        return tuple(each.field for each in self.changed), _relation(self.changed)

    @property
    def groups(self) -> set[str]:
        return {group_of(each.field) for each in self.changed}

    def order(self) -> tuple[bool, int]:
        """Played states come first, since players can reach them."""
        return self.other is None, self.one.run.length() + (self.other or Run()).length()


class Collisions:
    """The pairs of a sample, and of its edited saves, that differ and have one checksum."""

    def __init__(self, sample: Sample, edited: Sequence[Edited]) -> None:
        self._sample = sample
        self.states = [*{each.whole: each for each in reversed(sample.states)}.values()][::-1]
        """One of each set of states that differ in nothing that the checksum must cover."""
        self.checksums = {each.checksum for each in self.states}
        self.bits = width_of(self.checksums)
        self._most_fields = max(len(each.values) for each in self.states)
        self._is_adler = _is_adler(self.checksums)
        self._edited = [
            Pair(each.base, each.step, each.changed, not each.noticed, edit=each.edit)
            for each in edited
            if each.noticed or self._is_reached(each.changed) or self._is_drift(each.changed)
        ]
        self.pairs = [*islice(self._played(), MAX_COLLISIONS)]
        self.pairs += (each for each in self._edited if each.collides)

    def proofs(self) -> Iterator[Pair]:
        """Give a pair for each set of fields that the checksum misses, the smallest first."""
        kinds: defaultdict[Kind, list[Pair]] = defaultdict(list)
        for pair in sorted(self.pairs, key=Pair.order):
            kinds[pair.kind].append(pair)
        blamed, room = set[str](), MAX_KINDS
        for kind in sorted(kinds, key=lambda each: (len(each[0]), -len(kinds[each]))):
            first = kinds[kind][0]
            if blamed & first.groups:
                continue
            proof = next(filter(self._has_one_text, kinds[kind]), None)
            proof = proof or self._of_rounding(kinds[kind])
            if not proof and self._may_be_blind_to(kinds[kind]) and (room := room - 1) >= 0:
                proof = first if self._is_blind_to(kind) else None
            if proof:
                blamed |= proof.groups
                yield proof

    def are_too_many(self) -> bool:
        """Whether they are beyond chance for a checksum with two bits fewer."""
        count = len(self.states)
        return beyond_chance(count - len(self.checksums), comb(count, 2), self.bits - 2)

    @cached_property
    def _floats(self) -> dict[str, set[Value]]:
        """The floats that each variable held."""
        floats = defaultdict(set)
        for each in self.states:
            for name, value in each.values.items():
                if kind_of(value) == "float":
                    floats[name].add(value)
        return {**floats}

    def _is_drift(self, changed: Sequence[Difference]) -> bool:
        """Whether the last bits change of a float that is new in most states, and so may be any."""
        names = (FieldPath.parse(each.field).name for each in changed if _is_in_the_last_bits(each))
        least = max(MANY_VALUES, len(self.states) / 2)
        return any(len(self._floats.get(name, ())) >= least for name in names)

    def _played(self) -> Iterator[Pair]:
        alike = _gathered((each.checksum, each) for each in self.states)
        for distance in range(1, NEIGHBOURS + 1):
            for states in alike:
                pairs = map(_pair, states, states[distance:])
                yield from (pair for pair in pairs if pair.changed)

    def _is_reached(self, changed: Sequence[Difference]) -> bool:
        """Whether play gave a field its edited value. A checksum need not tell other values."""
        values = [(FieldPath.parse(each.field).name, each.actual) for each in changed]
        return any(seen.values.get(name) == value for name, value in values for seen in self.states)

    def _has_one_text(self, pair: Pair) -> bool:
        text, other = (
            canonical_in(s.state, self._sample.checksum) for s in (pair.one.step, pair.step)
        )
        return text is not None and text == other

    def _of_rounding(self, colliding: Sequence[Pair]) -> Pair | None:
        """Give a pair of close floats, if more collide than chance allows among all the states."""
        close = [p for p in colliding if are_close_floats(p.changed) and not self._is_adlers_own(p)]
        pairs = comb(len(self.states), 2) + len(self._edited)
        return close[0] if beyond_chance(_distinct_changes(close), pairs, self.bits) else None

    def _may_be_blind_to(self, colliding: Sequence[Pair]) -> bool:
        """Whether these collisions would be enough, if no other change of their kind was made."""
        count = sum(not self._is_adlers_own(pair) for pair in colliding)
        return beyond_chance(count, count, self.bits, self._kinds_like(colliding[0].kind))

    def _kinds_like(self, kind: Kind) -> int:
        """Count the kinds with as many fields, of which chance might have picked any."""
        size, pairs = len(kind[0]), comb(len(self.states), 2) + len(self._edited)
        return max(1, min(pairs, pow(self._most_fields + size, min(size, 9))))

    def _is_blind_to(self, kind: Kind) -> bool:
        fields, relation = kind
        pairs = [pair for pair in (*self._edited, *self._differing_in(fields)) if pair.kind == kind]
        colliding = [pair for pair in pairs if pair.collides and not self._is_adlers_own(pair)]
        small, wide = len(fields) <= 2, self.bits >= WIDE_BITS
        share = SHARE_OF_SMALL_CHANGES if small else SHARE_OF_OTHERS
        usual = len(colliding) >= share * len(pairs)
        if not (usual or (wide and len(fields) == 1)):
            return False
        # One chance collision may repeat wherever its change is made, so then it counts once.
        count = _distinct_changes(colliding)
        if usual and (len(fields) == 1 or (wide and (small or relation))):
            count = max(count, len({pair.one.checksum for pair in colliding}))
        return beyond_chance(count, len(pairs), self.bits, self._kinds_like(kind))

    def _differing_in(self, fields: Sequence[str]) -> Iterator[Pair]:
        """Give the played pairs that differ in all these variables, and in no other."""
        names = [FieldPath.parse(field).name for field in fields]
        alike = _gathered(
            (each.whole - sum(hash_of(name, each.values.get(name)) for name in names), each)
            for each in self.states
        )
        pairs = (pair for states in alike for pair in combinations(states[:MAX_ALIKE], 2))
        unlike = (p for p in pairs if all(p[0].values.get(n) != p[1].values.get(n) for n in names))
        return (_pair(one, other, names) for one, other in islice(unlike, MAX_PAIRS))

    def _is_adlers_own(self, pair: Pair) -> bool:
        """Adler-32 is known to miss some changes of three bytes or more that keep their sum."""
        sides = _sides(pair.changed)
        ours, theirs = ("".join(side).encode() for side in sides)
        # A value of another length moves all the bytes up to the next change.
        moves_bytes = ours != theirs and [*map(len, sides[0])] != [*map(len, sides[1])]
        enough = moves_bytes or sum(a != b for a, b in zip(ours, theirs, strict=False)) >= 3
        return self._is_adler and enough and sum(ours) == sum(theirs)


def equal_states(sample: Sample) -> Pair | None:
    """Give the simplest pair of equal states whose checksums differ."""
    pairs: list[Pair] = []
    for states in _gathered(((each.whole, each.rest), each) for each in sample.states):
        first, *others = sorted(states, key=lambda each: each.run.length())
        pairs += (_pair(each, first, ()) for each in others if each.checksum != first.checksum)
    return min(pairs, key=Pair.order, default=None)


def out_of_date(sample: Sample, misses_fields: bool) -> Pair | None:
    """Give two states with one checksum, if the checksum is that of an earlier step.

    It may always be one step behind, or be kept for some steps. A checksum that misses a field can
    look the same, so then it must also stand still at the first step, or differ for equal states.
    """
    moves = [(one, other) for one, other in sample.moves if one.whole != other.whole]
    kept = [(one, other) for one, other in moves if one.checksum == other.checksum]
    forks = [some for some in _gathered(sample.moves) if len({each.whole for each in some}) > 1]
    is_behind = all(len({each.checksum for each in some}) == 1 for some in forks) and (
        len({some[0].checksum for some in forks}) >= max(LEAST_LATE, len(forks) / 2)
    )
    if is_behind:
        first = [(one, other) for one, other in kept if not one.run.length()]
        if misses_fields and not first and not equal_states(sample):
            return None
        kept = first or [(some[0], other) for some in forks for other in some[1:]]
    else:
        is_usual = 4 * len(kept) >= len(moves)
        if misses_fields or not is_usual or len({one.checksum for one, _ in kept}) < LEAST_LATE:
            return None
    shortest = sorted(kept, key=lambda pair: pair[0].run.length() + pair[1].run.length())
    return next((pair for each in shortest if (pair := _pair(*each)).changed), None)


def _is_in_the_last_bits(change: Difference) -> bool:
    one, other = spelled_float(change.expected), spelled_float(change.actual)
    return one is not None and other is not None and isclose(one, other, rel_tol=1e-14)


def _gathered(keyed: Iterable[tuple[object, Seen]]) -> list[list[Seen]]:
    """Give the sets of two states or more that have one key."""
    sets: defaultdict[object, list[Seen]] = defaultdict(list)
    for key, seen in keyed:
        sets[key].append(seen)
    return [states for states in sets.values() if states[1:]]


def _pair(one: Seen, other: Seen, names: Sequence[str] | None = None) -> Pair:
    """`names` are the only variables that can differ, if that is known."""
    sides = [
        each.values if names is None else {n: each.values[n] for n in names if n in each.values}
        for each in (one, other)
    ]
    changed = changed_values(*(Step(vars=side).state for side in sides))
    return Pair(one, other.step, changed, one.checksum == other.checksum, other.run)


def _sides(changed: Sequence[Difference]) -> tuple[list[str], list[str]]:
    def text(value: object) -> str:
        return "" if value is None else untagged(str(value))

    return [text(each.expected) for each in changed], [text(each.actual) for each in changed]


def _relation(changed: Sequence[Difference]) -> str | None:
    """Name the way in which changes may cancel, in a checksum that sums, XORs or joins values."""
    ours, theirs = _sides(changed)
    if any(map(_is_in_the_last_bits, changed)):
        return LAST_BITS
    if len(changed) < 2:
        return None
    if Counter(ours) == Counter(theirs):
        return "swapped"
    if all(count % 2 == 0 for count in Counter(zip(ours, theirs, strict=True)).values()):
        return "changed alike"
    if "".join(ours) == "".join(theirs) or "".join(ours[::-1]) == "".join(theirs[::-1]):
        return "joined"
    return "same sum" if len(changed) == 2 and not sum(map(_growth, changed)) else None


def _growth(change: Difference) -> float:
    one, other = spelled_number(change.expected), spelled_number(change.actual)
    return (
        hash_of("", f"{change.expected}\0{change.actual}")
        if one is None or other is None
        else other - one
    )


def _distinct_changes(pairs: Sequence[Pair]) -> int:
    """Count the changes that differ both by subtraction and by XOR, as a linear hash sees them."""

    def flipped(pair: Pair) -> tuple[int, ...]:
        numbers = ([int.from_bytes(t.encode()) for t in side] for side in _sides(pair.changed))
        return tuple(a ^ b for a, b in zip(*numbers, strict=True))

    distances = {tuple(abs(_growth(each)) for each in pair.changed) for pair in pairs}
    return min(len(distances), len({*map(flipped, pairs)}))


def _is_adler(checksums: Iterable[object]) -> bool:
    """Adler-32's low half is the sum of the bytes, and so varies far less than its high half."""
    numbers = [*map(hash_number, checksums)]
    halves = [divmod(n % 2**32, 1 << 16) for n in numbers if n is not None and abs(n) < 2**32]
    if len(halves) < max(2, len(numbers)):
        return False
    high, low = (max(half) - min(half) for half in zip(*halves, strict=True))
    return bool(2 * low < high)
