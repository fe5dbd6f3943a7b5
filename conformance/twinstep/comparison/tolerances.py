"""The user's rules that loosen a comparison. There are no implicit ones."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from ..errors import JobError
from ..model.checksums import Checksum
from ..model.pass_evidence import MAX_MATCHED_FIELDS, Matched
from ..state import FieldPath, field_of, pattern_for_variables
from ..text import counted, quoted
from .closeness import same_float32, within, within_ulps
from .equality import BY_SPELLING, Equality

RUN_FIELDS = ("ending", "canonical", "digest", "choices", "error", "steps")
"""The fields of a whole run, which no step has."""
OTHER_FIELDS = ("at", "offered", "output", *RUN_FIELDS)
"""The fields that are compared besides variables."""
RESERVED_NAMES = ("at", "offered", "output", "ending")
"""In `--ignore`, these name no variable unless they follow `vars.`."""
NOT_A_VARIABLE = "\0"
"""The harness puts this before another field in a pattern, to spare any variable of that name."""
# A game may make up new names for ever.
REMEMBERED_FIELDS = 100_000

Limits = tuple[tuple[str, float], ...]
"""Patterns, each with how far apart the numbers that it matches may be."""
GivenLimits = Mapping[str, float] | Sequence[str]
"""Limits as a user gives them: by pattern, or each as `FIELD=LIMIT`."""


@dataclass(frozen=True)
class Tolerance:
    """One option. A pattern with `*` matches variables only; other fields are named in full."""

    kind: Literal["ignore", "float32", "ulps", "within"]
    pattern: str
    limit: float = 0

    def describe(self) -> str:
        effects = {
            "ignore": "is ignored",
            "float32": "is compared as a 32-bit float",
            "ulps": f"may differ by {counted(int(self.limit), 'unit')} in the last place",
            "within": f"may differ by {self.limit!r}",
        }
        return f"{self.pattern} {effects[self.kind]}"

    def option(self) -> str:
        limit = f"={self.limit!r}" if self.kind in ("ulps", "within") else ""
        return f"--{self.kind}={self.pattern}{limit}"

    def match(self, field: str) -> str | None:
        """The field, or the variable that it is a part of, if the pattern names that."""
        if field in OTHER_FIELDS:
            named = self.pattern.removeprefix(NOT_A_VARIABLE) == field
            return field if named and self.kind == "ignore" else None
        if self.kind == "ignore" and self.pattern in RESERVED_NAMES:
            return None
        variable = self._variables.fullmatch(FieldPath.parse(field).name)
        return field_of(variable[1]) if variable else None

    @cached_property
    def _variables(self) -> re.Pattern[str]:
        return pattern_for_variables(self.pattern)


class _Allowance(NamedTuple):
    """The loosest of the tolerances that match one field."""

    ignore: bool
    float32: bool
    ulps: float | None
    within: float | None


@dataclass(frozen=True)
class Tolerances:
    """A job's tolerances. They remember which of the fields that they have seen they match."""

    ignore: tuple[str, ...] = ()
    float32: tuple[str, ...] = ()
    ulps: Limits = ()
    within: Limits = ()
    equality: Equality = BY_SPELLING
    """What is the same value with no tolerance at all."""
    checksum: Checksum | None = None
    """The game's own checksum, whose differences only follow from those of the state."""
    unasked: tuple[str, ...] = ()
    """The patterns of `ignore` that the harness added, which the user cannot be told to remove."""

    def __bool__(self) -> bool:
        return bool(self.each)

    def __getstate__(self) -> dict[str, Any]:
        """Leave the cache out of what goes to and from a worker."""
        return {name: value for name, value in vars(self).items() if name != "_allowances"}

    @cached_property
    def each(self) -> list[Tolerance]:
        return [
            *(Tolerance("ignore", pattern) for pattern in self.ignore),
            *(Tolerance("float32", pattern) for pattern in self.float32),
            *(Tolerance("ulps", *limit) for limit in self.ulps),
            *(Tolerance("within", *limit) for limit in self.within),
        ]

    def describe(self) -> list[str]:
        return [tolerance.describe() for tolerance in self.each]

    def options(self) -> list[str]:
        declared = self.checksum.options() if self.checksum else []
        return [*(tolerance.option() for tolerance in self.each), *declared]

    def joined(self, later: "Tolerances") -> "Tolerances":
        """Join two sets. Where both give one pattern a limit, the later one holds."""
        return Tolerances(
            tuple(dict.fromkeys(self.ignore + later.ignore)),
            tuple(dict.fromkeys(self.float32 + later.float32)),
            tuple(dict(self.ulps + later.ulps).items()),
            tuple(dict(self.within + later.within).items()),
            self.equality,
            later.checksum or self.checksum,
        )

    def with_equality(self, equality: Equality) -> "Tolerances":
        """Copy these tolerances. The copy shares their memory of the fields that they match."""
        copy = replace(self, equality=equality)
        vars(copy)["_matched"] = self._matched
        return copy

    def allow(self, field: str, expected: object, actual: object) -> bool:
        """Whether these values, whose spellings differ, count as equal."""
        if self.equality.same(expected, actual) and field not in OTHER_FIELDS:
            return True
        if not self.each:
            return False
        ignore, float32, ulps, distance = self._allowances.get(field) or self._allowance(field)
        if ignore:
            return True
        one, other = self.equality.number(expected), self.equality.number(actual)
        if one is None or other is None:
            return False
        if type(one) is not type(other) and not self.equality.integer_may_be_float:
            ulps = None
        return (
            (distance is not None and within(one, other, distance))
            or (float32 and same_float32(one, other))
            or (ulps is not None and within_ulps(one, other, ulps, float32))
        )

    def ignores(self, field: str) -> bool:
        return bool(self.ignore) and (self._allowances.get(field) or self._allowance(field)).ignore

    def notice(self, fields: Iterable[str]) -> None:
        """Take note of fields that exist, since `allow` hears only of those that differ."""
        for field in fields:
            if field not in self._allowances:
                self._allowance(field)

    def learn_from(self, copy: "Tolerances") -> None:
        """Take note of what a worker's copy of these tolerances has matched."""
        for ours, theirs in zip(self._matched, copy._matched, strict=True):
            if len(ours) < MAX_MATCHED_FIELDS:
                ours |= theirs

    def all_matched(self) -> bool:
        return all(self._matched)

    def matched(self) -> list[Matched]:
        return [
            Matched(tolerance.describe(), sorted(fields)[:MAX_MATCHED_FIELDS])
            for tolerance, fields in zip(self.each, self._matched, strict=True)
        ]

    @cached_property
    def _matched(self) -> list[set[str]]:
        return [{field for field in OTHER_FIELDS if each.match(field)} for each in self.each]

    @cached_property
    def _allowances(self) -> dict[str, _Allowance]:
        return {}

    def _allowance(self, field: str) -> _Allowance:
        limits: dict[str, float] = {}
        checksum = self.checksum if self.checksum and self.checksum.derives(field) else None
        for tolerance, matched in zip(self.each, self._matched, strict=True):
            # A wildcard that is meant for the state must not blur the checksum of that state.
            blurs = tolerance.kind != "ignore" and "*" in tolerance.pattern
            if checksum and blurs and checksum.field not in tolerance.pattern:
                continue
            if name := tolerance.match(field):
                if len(matched) < MAX_MATCHED_FIELDS:
                    matched.add(name)
                limits[tolerance.kind] = max(tolerance.limit, limits.get(tolerance.kind, 0))
        if len(self._allowances) >= REMEMBERED_FIELDS:
            self._allowances.clear()
        allowance = self._allowances[field] = _Allowance(
            "ignore" in limits, "float32" in limits, limits.get("ulps"), limits.get("within")
        )
        return allowance


EXACT = Tolerances()


def naming_a_variable(name: str) -> str:
    """Give the pattern with which `--ignore` names the variable of this name."""
    return field_of(name) if name in RESERVED_NAMES else name


def read_tolerances(
    ignore: Iterable[str], float32: Iterable[str], ulps: GivenLimits, within: GivenLimits
) -> Tolerances:
    """Read tolerances as a user gives them. Raises JobError for a bad one."""
    tolerances = Tolerances(
        tuple(ignore), tuple(float32), _limits("ulps", ulps), _limits("within", within)
    )
    if any(set(pattern) == {"*"} for pattern in tolerances.ignore):
        raise JobError("--ignore '*' leaves nothing to compare; name the fields that may differ")
    return tolerances


def _limits(kind: str, given: GivenLimits) -> Limits:
    if isinstance(given, Mapping):
        given = [f"{pattern}={limit}" for pattern, limit in given.items()]
    return tuple(_limit(kind, text) for text in ([given] if isinstance(given, str) else given))


def _limit(kind: str, text: str) -> tuple[str, float]:
    pattern, _, number = text.rpartition("=")
    try:
        limit = int(number) if kind == "ulps" else float(number)
    except ValueError:
        limit = -1
    if not pattern.strip() or not 0 <= limit < math.inf:
        form = "N, where N is a whole" if kind == "ulps" else "X, where X is a finite"
        raise JobError(f"--{kind} {quoted(text)}: write FIELD={form} number, 0 or more")
    return pattern.strip(), limit
