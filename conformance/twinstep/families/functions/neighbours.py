"""Pairs of argument lists that a careless key takes for one: all alike, but for one change."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, permutations, product
from typing import Any

from ...inputs.draws import DrawContext
from ...inputs.rng import Rng
from ...inputs.shape import PartKeys, Shape, complexity, replaced, spelled, walk
from ...inputs.texts import OTHER_CASE
from ...model.runs import MAX_SAFE_INTEGER
from .declarations import Function

STARTS = 64
MAX_PARTS = 32
# Code joins an object's members in any order, so among the first few parts all are neighbours.
ALL_NEIGHBOURS = 5
# Enough that a change which a narrow hash always misses is beyond chance.
PAIRS_OF_A_CHANGE = 8
MAX_PAIRS = 4_000
SEPARATORS = ("", *":|,-_/. \0\n\t=;&#", "::", ", ", "\x1f")
# What stands between a map's key and its value, and between its entries.
MAP_SEPARATORS = (*product("=:", "&,;|\n"), ("", ""))
# Two endings that differ only late, in their high bits, in their normal form or outside ASCII.
LIKE_ENDINGS = (
    *(("", " "), ("", "\0"), ("a", "b"), ("a", "A"), ("ab", "ba"), ("a", "\u0161"), ("é", "è")),
    *(("é", "e\u0301"), ("😀", "😁"), ("a" * 300 + "a", "a" * 300 + "b")),
)

Pair = tuple[Any, Any]
Change = tuple[tuple[PartKeys, ...], object]
"""The parts that are changed, and the way in which they are."""


def pairs_of_calls(function: Function, seed: int) -> dict[Change, set[tuple[str, str]]]:
    """Give pairs of calls that fit the declaration, by the change that parts them."""
    draws, shape = DrawContext(Rng(seed)), function.arguments
    drawn = sorted((shape.draw(draws) for _ in range(STARTS)), key=complexity)
    found: defaultdict[Change, set[tuple[str, str]]] = defaultdict(set)
    room = MAX_PAIRS
    for start in (*function.examples, shape.simplest(), *drawn):
        names = {name for _, own, value in walk(shape, start) for name in own.declared(value)}
        for (paths, way), pair in _changes(shape, start, draws):
            change = tuple(_place(path, names) for path in paths), way
            # A new kind of change is always tried, so that no argument is left out.
            wanted = PAIRS_OF_A_CHANGE if room > 0 else PAIRS_OF_A_CHANGE // 2
            wanted = STARTS if way == "drawn" else wanted  # A part may be lost in some calls only.
            if len(found.get(change, ())) < wanted and all(map(shape.fits, pair)):
                one, other = (spelled([function.name, shape.typed(each)]) for each in pair)
                found[change].add((one, other))
                room -= 1
    return found


def _place(path: PartKeys, declared: set[str]) -> PartKeys:
    """Count a list's later elements as one place, and likewise the keys of a map."""
    keys = (min(k, 1) if isinstance(k, int) else k if k in declared else "*" for k in path[1:])
    return (path[0], *keys)


def _changes(shape: Shape, start: list[Any], draws: DrawContext) -> Iterator[tuple[Change, Pair]]:
    every = (part for part in walk(shape, start) if all(k in (0, 1, 2) for k in _indices(part[0])))
    parts = sorted(islice(every, 1, None), key=lambda part: len(part[0]))
    parts = parts[: len(start) + MAX_PARTS]
    for path, own, value in parts:
        for way, pair in _of_one_part(own, value, draws):
            yield ((path,), way), (replaced(start, path, pair[0]), replaced(start, path, pair[1]))
    in_order = [(path, value) for path, _, value in sorted(parts, key=lambda part: repr(part[0]))]
    for kinds in ((str, int, float, bool), (list,)):
        alike = [part for part in in_order if type(part[1]) in kinds]
        for (left, x), (right, y) in (*pairwise(alike), *permutations(alike[:ALL_NEIGHBOURS], 2)):
            if left[: len(right)] != right[: len(left)]:  # Neither holds the other.
                for way, pair in _of_two_parts(x, y, draws):
                    one, other = (replaced(replaced(start, left, a), right, b) for a, b in pair)
                    yield ((left, right), way), (one, other)


def _indices(path: PartKeys) -> Sequence[int]:
    return [key for key in path[1:] if isinstance(key, int)]


def _digits(draws: DrawContext) -> list[str]:
    """Draw three texts that may also stand in a small number."""
    return [str(1 + draws.below(9)) for _ in range(3)]


def _of_one_part(shape: Shape, value: Any, draws: DrawContext) -> Iterator[tuple[object, Pair]]:
    yield "drawn", (value, shape.draw(draws))
    yield "simplest", (value, shape.simplest())
    yield "as text", (value, spelled(value))
    a, b, c = _digits(draws)
    if isinstance(value, str):
        yield "nothing", ("", None)
        yield "case", (value, value.translate(OTHER_CASE))
        yield "last letter", (value[:-1] + "0", value[:-1] + "1")
        yield "first letter", ("0" + value[1:], "1" + value[1:])
        yield from ((ends, (value + ends[0], value + ends[1])) for ends in LIKE_ENDINGS)
    elif type(value) in (int, float) and abs(value) <= MAX_SAFE_INTEGER - 2**32:
        yield "sign", (value, -value)
        yield from ((by, (value, value + by)) for by in (0.25, 1, 2**8, 2**16, 2**32))
        if isinstance(value, float):
            yield "last bit", (value, math.nextafter(value, math.inf))
    elif type(value) is int and abs(value) < 2**64:  # A float would round these.
        yield "wide", (value, value - 1 if value > 0 else value + 1)
    elif isinstance(value, list):
        yield from {"shorter": (value, value[:-1]), "reversed": (value, value[::-1])}.items()
        yield "repeated", (value, value + value[-1:])
        yield "last", (value, value[:-1] + value[:1])
        yield "digits", ([int(a + b), int(c)], [int(a), int(b + c)])
        yield from ((("joined", s), ([a, b], [a + s + b])) for s in SEPARATORS)
    elif isinstance(value, dict):
        for key in islice(value, MAX_PARTS):
            rest = {name: each for name, each in value.items() if name != key}
            named = key in shape.declared(value) and key
            yield ("left out", named), (value, rest)
            yield ("renamed", named), (value, rest | {key + "a": value[key]})
        yield from ((("key", s), ({a + s + b: c}, {a: b + s + c})) for s in SEPARATORS)
        for inner, outer in MAP_SEPARATORS:
            yield (inner, outer), ({a: b, "k": c}, {a: b + outer + "k" + inner + c})


def _of_two_parts(x: Any, y: Any, draws: DrawContext) -> Iterator[tuple[object, Pair]]:
    yield "swapped", ((x, y), (y, x))
    a, b, c = _digits(draws)
    if isinstance(x, list):
        yield "moved", ((x, y), (x[:-1], x[-1:] + y))
    elif isinstance(x, str) and isinstance(y, str):
        for s in SEPARATORS:
            yield ("moved", s), ((a + s + b, c), (a, b + s + c))
        yield "moved", ((x + b, y), (x, b + y))  # The short texts may be too short, or not valid.
    elif bool not in (type(x), type(y)):
        left, right = type(x), type(y)
        yield "digits", ((left("1" + b), right(c)), (left("1"), right(b + c)))
        yield "digit", ((left(a + "1"), right(c)), (left(a), right("1" + c)))
