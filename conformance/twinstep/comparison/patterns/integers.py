"""Patterns of whole numbers."""

from collections.abc import Sequence
from itertools import pairwise

from ...state import spelled_number
from .evidence import History, Onset, histories, integer_pairs

Pairs = Sequence[tuple[int, int]]

WIDE = 2**24
# A product of two 32-bit numbers loses at most 11 bits in a double.
MOST_LOST = 2**12
ENOUGH_ZERO_BITS = 12
# Fewer different pairs than this are as likely a slip at one boundary.
SOME_PAIRS, MANY_PAIRS = 3, 4


def int_wrap(onsets: Sequence[Onset]) -> str | None:
    pairs = integer_pairs(onsets)
    for bits in (64, 32, 16, 8):
        size = 2**bits
        if pairs and all(
            a != b and (a - b) % size == 0 and any(-size // 2 <= n < size for n in (a, b))
            for a, b in pairs
        ):
            return (
                f"the integers are equal modulo 2^{bits}. Look at the width and the sign of the"
                " type, and for an overflow."
            )
    return None


def float_multiply(onsets: Sequence[Onset]) -> str | None:
    pairs = {*integer_pairs(onsets)}
    if 2 * sum(max(map(abs, pair)) >= WIDE for pair in pairs) <= len(pairs):
        return None
    for side, name in enumerate(("expected", "actual")):
        lost = [_lost_bits(pair[side], pair[1 - side]) for pair in pairs]
        beyond_doubles = all(abs(a) >= 2**53 for a, _ in pairs)
        if all(lost) and (beyond_doubles or sum(lost) >= ENOUGH_ZERO_BITS):
            # Rounding to 32 bits clears low bits too, and always leaves 24 at most.
            kept = [abs(pair[side]).bit_length() - _zero_bits(pair[side]) for pair in pairs]
            gaps = [abs(a - b) * WIDE / max(abs(a), abs(b)) for a, b in pairs]
            if max(kept) > 24 or max(gaps) > 1:
                return (
                    f"the {name} value is a wide integer whose low bits are lost, as in a product"
                    " made in doubles. In JavaScript, use Math.imul or BigInt."
                )
    return None


def _zero_bits(number: int) -> int:
    return (number & -number).bit_length() - 1 if number else 0


def _lost_bits(rounded: int, exact: int) -> int:
    """How many zero bits `rounded` ends in, if it is `exact` less those bits, or else 0."""
    gap, bits = abs(rounded - exact), _zero_bits(rounded)
    return bits if 0 < gap <= min(2**bits, max(MOST_LOST, abs(exact) >> 51)) else 0


def rounding(onsets: Sequence[Onset]) -> str | None:
    """Test for rounding. Any slip gives integers one apart, so it needs more evidence than that."""
    pairs, fields = integer_pairs(onsets), histories(onsets)
    if not pairs or any(abs(a - b) != 1 for a, b in pairs):
        return None
    alike = [[n for n in map(spelled_number, h.before) if isinstance(n, int)] for h in fields]
    moves = {later - earlier for values in alike for earlier, later in pairwise(values)}
    steps = [
        (a - h.previous, b - h.previous)
        for h, (a, b) in zip(fields, pairs, strict=True)
        if isinstance(h.previous, int)
    ]
    bounded = all(map(_stays_one_apart, fields))
    values = {n for each in alike for n in each}
    seen, halves = "the integers are one apart", "Look at how halves are rounded."
    floor = "Look for a division or a shift that floors on one side and truncates on the other."
    if bounded and (side := _even_side(pairs)) and any(n % 2 for n in values):
        return f"{seen}, and the {side} one is always even. {halves}"
    if _only_below_zero(pairs) and (bounded or len(moves) > SOME_PAIRS):
        return f"{seen}, and only below zero. {floor}"
    if len(steps) == len(pairs) and not bounded:
        if (side := _even_side(steps)) and any(n % 2 for n in moves):
            return f"{seen}, and the {side} one has always moved by an even amount. {halves}"
        if _only_below_zero(steps) and _goes_both_ways(moves):
            return f"{seen}, and only after a move downwards. {floor}"
    anywhere = "Look for floor against truncation or rounding, and at how halves are rounded."
    if all(map(_has_a_float_between, onsets)):
        return f"{seen}, and a float beside them lies between the two. {anywhere}"
    jumps = len({abs(move) for move in moves} - {0, 1}) >= SOME_PAIRS
    if bounded and jumps and len({*pairs}) >= MANY_PAIRS and _heals_as_it_moves(fields):
        return f"{seen} for some values, and never more. {anywhere} A stray +1 looks the same."
    return None


def _even_side(pairs: Pairs) -> str | None:
    sides = enumerate(("expected", "actual")) if len({*pairs}) >= MANY_PAIRS else ()
    return next((name for side, name in sides if not any(p[side] % 2 for p in pairs)), None)


def _only_below_zero(pairs: Pairs) -> bool:
    one_way = len({a - b for a, b in pairs}) == 1
    return one_way and len({*pairs}) >= SOME_PAIRS and all(max(pair) <= 0 for pair in pairs)


def _goes_both_ways(moves: set[int]) -> bool:
    return min(sum(move > 0 for move in moves), sum(move < 0 for move in moves)) >= 2


def _stays_one_apart(history: History) -> bool:
    later = ([*map(spelled_number, values)] for values in history.after)
    return all(abs(a - b) <= 1 for a, b in later if a is not None and b is not None)


def _heals_as_it_moves(fields: Sequence[History]) -> bool:
    """Whether it is mostly the value that decides: a slip lasts while its condition does."""
    next_values = [
        next((pair for pair in h.after if pair != (h.expected, h.actual)), None) for h in fields
    ]
    healed = [pair[0] == pair[1] for pair in next_values if pair]
    return 3 * sum(healed) >= max(len(healed), 1)


def _has_a_float_between(onset: Onset) -> bool:
    [(one, other), *_] = integer_pairs([onset])
    # Too many floats lie between 0 and 1 for that to tell anything.
    return one + other != 1 and any(min(one, other) < n < max(one, other) for n in onset.floats)
