"""The mistakes by which one side's hash gives other values than the other side's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...model import Cause
from ...text import counted
from ..chance import hash_numbers
from .algorithms import JAVA, Wrong
from .fitting import EVIDENCE_BITS, UTF_8, Fit, encodings_of, fits, width_needed

RULE = "checksum.hash"
MAX_TEXTS, MAX_CHARACTERS = 24, 300_000
_UTF8 = "encode the text as UTF-8, and hash each byte as a number from 0 to 255."
_FIXES = {
    "float-multiply": "a 64-bit float cannot hold the product. Multiply in integers and keep the"
    " low bits: in JavaScript, `Math.imul(h, factor) >>> 0`, or BigInt for 64 bits.",
    "wrong-modulus": "reduce both sums of Adler-32 modulo 65521.",
    "signed-result": "hold it as an unsigned number on both sides (in JavaScript, `>>> 0`).",
    "missing-mask": "keep only the low bits of each result, as with `& 0xFFFFFFFF` (in JavaScript,"
    " `>>> 0`).",
    "hash-spelling": "write it in one way on both sides, with the same digits, case and padding.",
    "other-hash": "use one algorithm and one seed on both sides.",
    "signed-bytes": "cast each byte to an unsigned type, or mask it with `& 0xFF`.",
    "utf-16-units": _UTF8,
    "code-points": _UTF8,
    "text-encoding": _UTF8,
}


class Hashed(NamedTuple):
    """A text, if it is known, and the spelled value that each side gave for it."""

    text: str | None
    expected: object
    actual: object


class _Mistake(NamedTuple):
    name: str
    said: str
    blamed: str | None = None
    """The side that is wrong whichever is the reference."""


@dataclass(frozen=True)
class _Side:
    name: str
    values: Sequence[int]


def hash_cause(
    samples: Sequence[Hashed], names: tuple[str, str], needs_algorithm: bool = False
) -> tuple[Cause, str | None] | None:
    """Give the cause that fits every sample, and the side to blame if one is.

    With `needs_algorithm` the values need not be hashes at all, so a known one must fit a side.
    """
    samples = _chosen(samples)
    expected, actual = (hash_numbers([each[n] for each in samples]) for n in (1, 2))
    if not (expected and actual and any(each.expected != each.actual for each in samples)):
        return None
    sides = _Side(names[0], expected), _Side(names[1], actual)
    texts = [each.text for each in samples if each.text is not None]
    if len(texts) < len(samples) or sum(map(len, texts)) > MAX_CHARACTERS:
        texts = []
    of_results = _in_results(*sides)
    fitting: list[list[Fit]] = []
    for right, other in (sides, sides[::-1]) if texts else ():
        fitting.append(fits(texts, right.values))
        for fit in fitting[-1]:
            if mistakes := of_results or _in_hashing(fit, texts, right, other):
                return _cause(mistakes, f"The hash is {fit}, and this gives", len(texts))
    if texts and all(fitting):
        ours, theirs = (f"{each[0]}, of {each[0].encoding}" for each in fitting)
        said = f"{names[1]} computes {theirs}, where {names[0]} computes {ours}"
        return _cause([_Mistake("other-hash", said)], "These give", len(texts))
    if of_results and not needs_algorithm:
        return _cause(of_results, "This gives", len(samples), "state")
    return None


def _chosen(samples: Sequence[Hashed]) -> list[Hashed]:
    """Keep some samples that differ, and then some that agree, as far as their length allows."""
    distinct = [*dict.fromkeys(samples)]
    differing = [each for each in distinct if each.expected != each.actual][: MAX_TEXTS * 2 // 3]
    chosen = [*differing, *(each for each in distinct if each.expected == each.actual)][:MAX_TEXTS]
    longest = max((len(each.text or "") for each in chosen), default=0)
    return chosen[: max(3, MAX_CHARACTERS // 3 // (longest + 1))]


def _cause(
    mistakes: Sequence[_Mistake], subject: str, count: int, noun: str = "text"
) -> tuple[Cause, str | None]:
    said = "; and ".join(each.said for each in mistakes)
    description = f"{said}. {subject} exactly both sides' values for {counted(count, noun)}."
    fix = " Also, ".join(dict.fromkeys(_FIXES[each.name] for each in mistakes))
    return Cause(mistakes[0].name, RULE, description, fix), mistakes[0].blamed


def _in_results(one: _Side, other: _Side) -> list[_Mistake]:
    """Find the mistakes that show in the values alone, whatever hash they are of."""
    pairs = {*zip(one.values, other.values, strict=True)}
    if all(a == b for a, b in pairs):
        return [_Mistake("hash-spelling", "both sides compute one number, and spell it otherwise")]
    needed = min(width_needed(side.values) for side in (one, other))
    width = next((each for each in (16, 31, 32, 53, 64, 128) if each >= needed), needed)
    if len(pairs) * width < EVIDENCE_BITS or any((a - b) % (1 << width) for a, b in pairs):
        return []
    return [*_in_range(width, one, other)]


def _in_range(width: int, one: _Side, other: _Side) -> Iterator[_Mistake]:
    for side, rest in ((other, one), (one, other)):
        if width_needed(side.values) > width:
            yield _Mistake("missing-mask", f"{side.name} keeps more than {width} bits", side.name)
            return
        if min(side.values) < 0 <= min(rest.values) and width_needed(rest.values) <= width:
            said = f"{side.name}'s result is a signed {width}-bit number, and {rest.name}'s is not"
            yield _Mistake("signed-result", said)


def _in_hashing(fit: Fit, texts: Sequence[str], right: _Side, other: _Side) -> list[_Mistake]:
    """Redo the hash with other units and in each wrong way, until it gives the other's values."""
    encodings = encodings_of(texts)
    differing = sum(
        bool((a - b) % (1 << fit.width)) for a, b in zip(right.values, other.values, strict=True)
    )
    if differing * fit.width < EVIDENCE_BITS // 2:
        return []
    in_floats = _Mistake(
        "float-multiply", f"{other.name}'s hash multiplies in floating point", other.name
    )
    modulus = _Mistake("wrong-modulus", f"{other.name}'s hash has the wrong modulus", other.name)
    ways: list[tuple[Wrong | None, list[_Mistake]]] = [(None, [])]
    ways += [(wrong, [in_floats]) for wrong in fit.algorithm.in_floats()]
    ways += [(wrong, [modulus]) for wrong in fit.algorithm.with_other_moduli()]
    for wrong, mistakes in ways:
        for alike in encodings:
            if not replace(fit, encoding=alike[0], wrong=wrong).gives(texts, other.values):
                continue
            if fit.encoding not in alike:
                own = next(each for each in encodings if fit.encoding in each)
                mistakes.append(_in_units(fit, (right.name, own), (other.name, alike)))
            return [*mistakes, *_in_range(fit.width, right, other)]
    return []


def _in_units(fit: Fit, *sides: tuple[str, list[str]]) -> _Mistake:
    """Each side comes with the encodings that fit it."""
    (plain, usual), (name, unusual) = sorted(sides, key=lambda side: UTF_8 not in side[1])
    mistake = unusual[0].lower().replace(" ", "-")
    # Java's own hash is of UTF-16 units, so there neither side is wrong in itself.
    blamed = name if UTF_8 in usual and not fit.algorithm.name.startswith(JAVA) else None
    said = f"{name} hashes {' or '.join(unusual[:2])}, where {plain} hashes {usual[0]}"
    return _Mistake(mistake if mistake in _FIXES else "text-encoding", said, blamed)
