"""The small changes to one expression that are worth trying.

A change is a formula that both Python and JavaScript can compute. In it, `v[N]` is the latest value
of site N, and the functions are the `HELPERS` of the tracers.
"""

import difflib
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from .trace import Event, Site, Trace

BORROWED_CONSTANTS, OTHER_VARIABLES, LINES_NEARBY = 3, 4, 4
# Each operator or function, with those that are easily written in its place.
MISTAKEN_FOR = {
    **{"<": "<= > >=", "<=": "< > >=", ">": ">= < <=", ">=": "> < <="},
    **{"==": "!= >= <=", "!=": "== > <", "===": "!== >= <=", "!==": "=== > <"},
    **{"+": "- *", "-": "+", "*": "+", ">>": "<<", "<<": ">>", ">>>": ">>"},
    **{"^": "|", "|": "^ &", "&": "|"},
    **{"and": "or", "or": "and", "&&": "||", "||": "&&"},
    **{"min": "max", "max": "min", "any": "all", "all": "any"},
}
OPPOSITES = {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">", ">": "<"}
OPPOSITE_TRUTH = {"True": "False", "False": "True", "true": "false", "false": "true"}
ROUNDINGS = {
    "floor": "round down",
    "trunc": "round toward zero",
    "ceil": "round up",
    "halfUp": "round to the nearest, with halves up",
    "halfEven": "round to the nearest, with halves to even",
}
ROUNDING_FUNCTIONS = ("int", "round", "floor", "ceil", "trunc")
QUOTIENTS = {f"{name}(A / B)": words for name, words in ROUNDINGS.items()}
# What the other language would give for an operator, as formulas of its operands A and B.
OTHER_MEANINGS = {
    "/": QUOTIENTS,
    "//": {**QUOTIENTS, "A / B": "do not round"},
    "%": {
        "(A % B + B) % B": "give the remainder the divisor's sign",
        "A - B * trunc(A / B)": "give the remainder the dividend's sign",
    },
    ">>": {"floor(uint32(A) / 2 ** B)": "shift 32 unsigned bits"},
    "|": {"floor(A)": ROUNDINGS["floor"]},
    "*": {"imul(A, B)": "multiply with `Math.imul`"},
}


@dataclass(frozen=True)
class Alteration:
    site: Site
    formulas: Mapping[int, str]
    """What each altered site gives in place of its value."""
    words: str
    """The change, as an instruction to a programmer."""
    is_exchange: bool = True
    """Whether it exchanges an operator or a constant, and adds or drops nothing."""
    evaluation: int = 0
    """Which one evaluation of the site in a run is altered, from 1. With 0, they all are."""

    @property
    def fixes_a_test(self) -> bool:
        """Whether it makes a test always true, or always false."""
        return self.site.kind != "literal" and self.formulas.get(self.site.id) in ("true", "false")


class Expressions:
    """The sites that one engine evaluated in a run, and as it started."""

    def __init__(self, trace: Trace, events: Iterable[Event]) -> None:
        self.latest = {event.site.id: event for event in events}
        self._parts: defaultdict[int | None, list[Site]] = defaultdict(list)
        for site in sorted(trace.sites.values(), key=lambda each: each.id):
            self._parts[site.parent].append(site)
        self._variables: defaultdict[tuple[str, str], list[Site]] = defaultdict(list)
        for event in self.latest.values():
            if event.site.kind == "read" and number_in(event.text) is not None:
                self._variables[event.site.file, event.site.function].append(event.site)

    def alterations(self, spare: Sequence[str], values: Sequence[str]) -> Iterator[Alteration]:
        """`spare` has the constants of the other side alone, and `values` the differing field's."""
        for event in self.latest.values():
            if event.site.kind == "literal":
                yield from _other_constants(event, spare, values)
            elif not event.site.unused:
                yield from self._other_operators(event.site)
                yield from self._other_functions(event.site)
                yield from _other_results(event)
                yield from self._other_variables(event)

    def _other_operators(self, site: Site) -> Iterator[Alteration]:
        parts, symbols = self._parts[site.id], site.operator.split()
        if site.kind != "operation" or not parts or not symbols:
            return
        given = (self.latest[each.id].text for each in parts if each.id in self.latest)
        if site.operator in ("and", "or", "&&", "||"):
            yield _other_connective(site, parts)
        elif len(parts) == 1:
            yield from _other_unary(site, parts[0])
        elif any(number_in(each) is None for each in given):
            if len(parts) == 2 and (other := OPPOSITES.get(site.operator)):
                formula = f"{_of(parts[0])} {other} {_of(parts[1])}"
                yield Alteration(site, {site.id: formula}, _exchanged(site.operator, other))
        elif len(parts) == 2 and len(symbols) == 1:
            yield from _other_arithmetic(site, parts)
        elif len(parts) == len(symbols) + 1 and "?" not in symbols:
            yield from _other_chains(site, parts)

    def _other_functions(self, call: Site) -> Iterator[Alteration]:
        callee, *arguments = self._parts[call.id] or [call]
        if callee.kind != "function":
            return
        if callee.operator in ROUNDING_FUNCTIONS:
            # Where several would do, the first is named, and `round` was meant to round.
            names = reversed(ROUNDINGS) if callee.operator == "round" else ROUNDINGS
            for name in names:
                yield Alteration(call, {callee.id: name}, ROUNDINGS[name])
            return
        other = MISTAKEN_FOR[callee.operator]
        yield Alteration(call, {callee.id: other}, _exchanged(callee.operator, other))
        for each in arguments if len(arguments) == 2 else ():
            yield Alteration(call, {call.id: _of(each)}, f"use `{each.text}` alone", False)

    def _other_variables(self, event: Event) -> Iterator[Alteration]:
        site = event.site
        if site.kind != "read" or number_in(event.text) is None:
            return
        nearby = {
            other.text: other
            for other in self._variables[site.file, site.function]
            if other.text != site.text and abs(other.line - site.line) <= LINES_NEARBY
        }
        nearest = sorted(nearby.values(), key=lambda each: abs(each.id - site.id))
        for other in nearest[:OTHER_VARIABLES]:
            words = _exchanged(site.text, other.text)
            yield Alteration(site, {site.id: _of(other)}, words, False)


def constants_of(trace: Trace) -> Counter[str]:
    """Count the sites that gave each constant."""
    literals = {e.site: e.text for s in trace.segments for e in s if e.site.kind == "literal"}
    return Counter(literals.values())


def _other_connective(site: Site, parts: Sequence[Site]) -> Alteration:
    """Negating an operand makes the engine evaluate just those that it would have skipped."""
    other = MISTAKEN_FOR[site.operator]
    formulas = {each.id: f"no({_of(each)})" for each in parts[:-1]}
    formulas[site.id] = f" {other} ".join(map(_of, parts))
    return Alteration(site, formulas, _exchanged(site.operator, other))


def _other_unary(site: Site, part: Site) -> Iterator[Alteration]:
    if site.operator in ("++", "--"):
        for step in (-1, 0, 1, 2):
            words = f"change `{part.text}` by {step}"
            yield Alteration(site, {site.id: f"{_of(part)} + {step}"}, words, False)
    elif site.operator in ("+=", "-="):  # Its target could not be read beforehand.
        yield Alteration(site, {part.id: f"-{_of(part)}"}, f"negate `{part.text}`")
    elif site.operator in ("-", "not", "!"):
        yield Alteration(site, {site.id: _of(part)}, f"leave out `{site.operator}`", False)


def _other_chains(site: Site, parts: Sequence[Site]) -> Iterator[Alteration]:
    """Exchange one comparison of a chain, such as Python's `0 <= x < 9`."""
    symbols = site.operator.split()
    for at, symbol in enumerate(symbols):
        for other in MISTAKEN_FOR.get(symbol, "").split():
            links = zip([*symbols[:at], other, *symbols[at + 1 :]], pairwise(parts), strict=True)
            formula = " and ".join(f"{_of(a)} {each} {_of(b)}" for each, (a, b) in links)
            yield Alteration(site, {site.id: formula}, _exchanged(symbol, other))


def _other_arithmetic(site: Site, parts: Sequence[Site]) -> Iterator[Alteration]:
    a, b = map(_of, parts)
    is_update = site.operator not in MISTAKEN_FOR and site.operator.endswith("=")
    symbol, suffix = (site.operator[:-1], "=") if is_update else (site.operator, "")
    if site.operator in ("-", "/"):  # It comes first, as `+` may also mend a reversed comparison.
        words = f"swap `{parts[0].text}` and `{parts[1].text}`"
        yield Alteration(site, {site.id: f"{b} {symbol} {a}"}, words)
    for other in MISTAKEN_FOR.get(symbol, "").split():
        words = _exchanged(site.operator, other + suffix)
        yield Alteration(site, {site.id: f"{a} {other} {b}"}, words)
    for formula, words in OTHER_MEANINGS.get(symbol, {}).items():
        yield Alteration(site, {site.id: formula.replace("A", a).replace("B", b)}, words)
    if symbol in ("+", "-", "*", "/", "//", "%", "&"):
        for kept, dropped in (parts, parts[::-1]):
            yield Alteration(site, {site.id: _of(kept)}, f"leave out `{dropped.text}`", False)


def _other_constants(
    event: Event, spare: Sequence[str], values: Sequence[str]
) -> Iterator[Alteration]:
    site, number = event.site, number_in(event.text)
    if site.text in OPPOSITE_TRUTH:
        opposite = OPPOSITE_TRUTH[site.text]
        yield Alteration(site, {site.id: opposite.lower()}, _exchanged(site.text, opposite))
        return
    if number is not None:
        like = [
            x
            for x in map(number_in, [*spare, *values])
            if x is not None and is_of_like_size(x, number)
        ]
        like.sort(key=lambda each: abs(each - number))
        others = [*map(str, [number - 1, number + 1, *like[:BORROWED_CONSTANTS]])]
    elif event.text[0] == '"':
        others = like_texts(event.text, spare, values)
    else:
        return
    for other in dict.fromkeys(each for each in others if each != event.text):
        yield Alteration(site, {site.id: other}, _exchanged(site.text, other))


def _other_results(event: Event) -> Iterator[Alteration]:
    site, own = event.site, _of(event.site)
    formulas = {}
    if site.test or event.text in ("true", "false"):
        formulas = {"true": "make {} always true", "false": "make {} always false"}
        formulas[f"no({own})"] = "negate {}"
    elif (number := number_in(event.text)) is not None:
        if site.kind != "read" or site.target or event.source:
            formulas = {f"{own} - 1": "take 1 from {}", f"{own} + 1": "add 1 to {}"}
        if site.target == "return":
            formulas[f"-{own}"] = "negate {}"
        if site.kind == "operation" and not 0 <= number < 2**31:
            formulas[f"uint32({own})"] = "cut {} to 32 unsigned bits"
            formulas[f"int32({own})"] = "cut {} to 32 signed bits"
    for formula, words in formulas.items():
        yield Alteration(site, {site.id: formula}, words.format(f"`{site.text}`"), False)


def like_texts(text: str, spare: Sequence[str], values: Sequence[str]) -> list[str]:
    """Give the strings or lists that resemble one. If it is the field's value, add the other's."""
    alike = [each for each in spare if each[0] == text[0] and text != '""'][:200]
    cutoff = 0.65 if text[0] == '"' else 0  # Any string at all can make a game throw, or not.
    close = difflib.get_close_matches(text, alike, BORROWED_CONSTANTS, cutoff)
    return [*(each for each in values if each and text in values), *close]


def is_of_like_size(new: float | None, old: float) -> bool:
    """A much larger number could be the size of a list, and so take all the memory there is."""
    return new is not None and abs(new) <= 20 * abs(old) + 1000


def _of(site: Site) -> str:
    return f"v[{site.id}]"


def _exchanged(old: str, new: str) -> str:
    return f"write `{new}` in place of `{old}`"


@lru_cache(2**12)
def number_in(text: str) -> float | None:
    is_number = text.lstrip("-")[:1].isdigit()
    return json.loads(text) if is_number and math.isfinite(float(text)) else None
