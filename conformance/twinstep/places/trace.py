"""One engine's log, as events that know what they depend on.

A tracer describes each expression as a `Site`. It logs a line `SITE` when a call begins, and a line
`SITE<tab>VALUE` when an expression has its value. Nothing follows the heap: a read is linked to the
latest write of that name and value, which needs no knowledge of the language.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Literal

from msgspec import Struct, field

OBJECT = "{…}"
FALSE = frozenset(["false", "null", "0", "-0", '""', "[]", "{}"])
MOST_INPUTS, MOST_CONSTANTS = 24, 3
STRING = r'"(?:\\.|[^"\\])*"'
# The end of a whole float or a bigint, or the sign that a string or a list was cut.
PARTICULARS = re.compile(rf"({STRING})…?|(?<=\d)(?:\.0|n)\b|,…|(undefined)")

Line = tuple[str, int]
"""A file, and the number of a line in it."""


class Site(Struct, frozen=True, eq=False):
    """An expression in the source."""

    id: int
    file: str
    line: int
    function: str
    text: str
    kind: Literal["literal", "read", "call", "operation", "container", "function"]
    """A `function` is the callee of a call such as `min`, which can be altered but logs nothing."""
    parent: int | None = None
    """The expression of which it is a part."""
    guard: int | None = None
    """The test or loop that decides whether it runs."""
    name: str = ""
    """The variable or member that it reads."""
    target: str = ""
    """The variable or member that its value is written to, or `return`."""
    test: bool = False
    """Whether only its truth matters."""
    unused: bool = False
    """Whether it is a call that is made for its effect, whose value says nothing."""
    operator: str = ""
    """An operation's symbols, or the name of the function that is called."""
    definition: str = ""
    """The top-level names that it helps to define, as its module loads."""

    @property
    def file_and_line(self) -> Line:
        return self.file, self.line


class Event(Struct, eq=False, gc=False):
    """One evaluation of a site."""

    time: int
    segment: int
    site: Site
    caller: int | None
    shown: str
    """The value as it was logged, which tells `1.0` from `1`, and `undefined` from `null`."""
    text: str
    """The value as a formula of either language can have it."""
    value: str
    """The text in a form that is equal wherever two languages mean the same."""
    operands: list["Event"] = field(default_factory=list)
    source: "Event | None" = None
    """The event whose value this one only passes on, as a read or a traced call does."""
    guard: "Event | None" = None

    def variables(self) -> Iterator["Event"]:
        """Give the reads and calls that the expression computes with, but for those of objects."""
        for each in self.operands if self.site.kind != "read" else ():
            if each.source or each.site.kind == "read":
                if each.value != OBJECT:
                    yield each
            else:
                yield from each.variables()

    @property
    def inputs(self) -> list["Event"]:
        return [self.source, *self.operands] if self.source else self.operands


class _Call(Struct):
    site: Site
    guard: Event | None
    time: int
    returns: list[Event] = field(default_factory=list)


class Trace:
    """The events of each segment. Segment 0 is the engine's start, and each later one is a step."""

    def __init__(self, sites: Mapping[int, Site], logs: Iterable[str]) -> None:
        self.sites = sites
        self.segments: list[list[Event]] = []
        self._time = 0
        self._written: dict[tuple[str, str], Event] = {}
        self._constants: defaultdict[str, list[Event]] = defaultdict(list)
        for log in logs:
            self._read_segment(log)

    def _read_segment(self, log: str) -> None:
        self.segments.append([])
        self._calls: list[_Call] = []
        self._operands: defaultdict[int | None, list[Event]] = defaultdict(list)
        self._latest: dict[int | None, Event] = {}
        for line in log.split("\n")[:-1]:
            number, _, text = line.partition("\t")
            site = self.sites[int(number)]
            if text:
                self._add(site, text)
            else:
                self._operands.pop(site.id, None)
                self._calls.append(_Call(site, self._guard(site), self._time))

    def _add(self, site: Site, shown: str) -> None:
        self._time += 1
        shown = OBJECT if site.unused else shown
        text = plain_text(shown)
        returns = self._end_call(site) if site.kind == "call" else []
        caller = self._caller(site)
        value = ("false" if text in FALSE else "true") if site.test and text != OBJECT else None
        event = Event(
            self._time,
            len(self.segments) - 1,
            site,
            caller.site.id if caller else None,
            shown,
            text,
            value or comparable(text),
            self._operands.pop(site.id, [])[-MOST_INPUTS:],
            guard=self._guard(site),
        )
        if site.kind == "read":
            event.source = self._source(event, caller)
        elif returns and returns[-1].text == text:
            event.source = returns[-1]
        else:  # Such as a sort, with the results of its key.
            event.operands += returns[-MOST_INPUTS:]
        if site.parent is not None:
            self._operands[site.parent].append(event)
        if site.target == "return" and self._calls:
            self._calls[-1].returns.append(event)
        elif site.target:
            self._written[site.target, text] = self._written[site.target, ""] = event
        if site.target or (site.parent is not None and site.kind in ("operation", "call")):
            self._written["", text] = event
        if site.kind == "literal" and site.target and site.parent is not None and not event.segment:
            self._constants[text].append(event)
        self._latest[site.id] = event
        self.segments[-1].append(event)

    def _end_call(self, site: Site) -> list[Event]:
        """Close the site's call, and any within it that an exception left open."""
        for depth in reversed(range(len(self._calls))):
            if (call := self._calls[depth]).site is site:
                del self._calls[depth:]
                return call.returns
        return []

    def _caller(self, site: Site) -> _Call | None:
        for call in reversed(self._calls):
            if call.site.function != site.function or call.site.file != site.file:
                return call
        return None

    def _guard(self, site: Site) -> Event | None:
        return self._latest.get(site.guard) or (self._calls[-1].guard if self._calls else None)

    def _source(self, read: Event, caller: _Call | None) -> Event | None:
        name, text = read.site.name, read.text
        written = self._written.get((name, text))
        if caller and read.site.text == name and not (written and written.time > caller.time):
            for argument in reversed(self._operands.get(caller.site.id, ())):
                if argument.text == text:
                    return argument
        if text[0] in "[{":  # A list or an object may have changed in place since.
            return self._written.get((name, ""))
        if not written:  # It may have been unpacked from a table.
            read.operands += self._constants[text][:MOST_CONSTANTS]
        return written or self._written.get(("", text))


@lru_cache(4096)
def plain_text(shown: str) -> str:
    """Take from a logged value all that is there only for a reader."""
    return PARTICULARS.sub(lambda found: "null" if found[2] else found[1] or "", shown)


@lru_cache(4096)
def comparable(text: str) -> str:
    """Give a 32-bit integer in its unsigned form, and a float in one spelling."""
    if re.fullmatch(r"-\d{1,10}", text) and int(text) >= -(2**31):
        return str(int(text) % 2**32)
    return repr(float(text)) if re.fullmatch(r"-?\d[\d.]*e[+-]?\d+|-?\d+\.\d+", text) else text
