"""Checks of single values, which collect problems instead of stopping at the first."""

import difflib
import re
from collections.abc import Collection, Iterator
from typing import Any, TypeVar

from .problems import Problem, collect, member, show

NAME = re.compile(r"(?:(?![|,=>])[!-~]){1,128}")
MAX_NUMBER = 1_000_000
# A suggestion scans every name, so an unbounded number of them would take quadratic time.
MAX_SUGGESTIONS = 20
KINDS: dict[type, str] = {dict: "an object", list: "an array", str: "a string"}

T = TypeVar("T")


class Checker:
    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems
        self.node: str | None = None
        self._suggestions = 0

    def report(self, rule: str, place: str, message: str) -> None:
        collect(self.problems, Problem(rule, place, message, self.node))

    def suggest(self, name: str, known: Collection[str]) -> str:
        self._suggestions += 1
        if self._suggestions > MAX_SUGGESTIONS:
            return ""
        folded = {other[:128].lower(): other for other in known}
        nearest = difflib.get_close_matches(name[:128].lower(), folded, n=1)
        return f"; did you mean {show(folded[nearest[0]])}?" if nearest else ""

    def typed(self, value: Any, place: str, kind: type[T]) -> T | None:
        if isinstance(value, kind):
            return value
        self.report("invalid.shape", place, f"must be {KINDS[kind]}, not {show(value)}")
        return None

    def present(self, parent: dict[str, Any] | None, place: str, key: str) -> Any:
        """A required member. A parent of None has been reported already."""
        if parent is None:
            return None
        if parent.get(key) is None:
            cause = "null" if key in parent else "missing"
            recased = [other for other in parent if other != key and other.lower() == key]
            hint = f"; keys are case-sensitive, so {show(recased[0])} is ignored" if recased else ""
            self.report("invalid.shape", member(place, key), f"is required but {cause}{hint}")
        return parent.get(key)

    def required(
        self, parent: dict[str, Any] | None, place: str, key: str, kind: type[T]
    ) -> T | None:
        self.present(parent, place, key)
        return self.optional(parent, place, key, kind)

    def optional(
        self, parent: dict[str, Any] | None, place: str, key: str, kind: type[T]
    ) -> T | None:
        if parent is None or parent.get(key) is None:
            return None
        return self.typed(parent[key], member(place, key), kind)

    def objects(self, array: list[Any] | None, place: str) -> Iterator[tuple[str, dict[str, Any]]]:
        for index, element in enumerate(array or ()):
            if self.typed(element, f"{place}[{index}]", dict) is not None:
                yield f"{place}[{index}]", element

    def unique(self, identifier: str, place: str, seen: dict[str, str]) -> None:
        first = seen.setdefault(identifier, place)
        if first != place:
            message = f"the id {show(identifier)} is already used by {first}"
            self.report("invalid.duplicate-id", f"{place}.id", message)

    def number(
        self, value: Any, place: str, low: int = -MAX_NUMBER, high: int = MAX_NUMBER
    ) -> None:
        if not (isinstance(value, float) and value.is_integer() and low <= value <= high):
            message = f"must be a whole number from {low} to {high}, not {show(value)}"
            self.report("invalid.number", place, message)

    def counter_value(self, value: Any, place: str) -> None:
        if not isinstance(value, bool):
            self.number(value, place)

    def name(self, value: Any, place: str) -> None:
        if self.typed(value, place, str) is not None and not NAME.fullmatch(value):
            rule = "1 to 128 printable ASCII characters, without space or any of | , = >"
            self.report("invalid.name", place, f"{show(value)} is not a name: use {rule}")

    def name_list(self, value: Any, place: str) -> list[str] | None:
        if value is None:
            return None
        if not isinstance(value, list | dict):
            message = f"must be an array of names or an object keyed by names, not {show(value)}"
            self.report("invalid.shape", place, message)
            return None
        for index, name in enumerate(value):
            self.name(name, f"{place}[{index}]" if isinstance(value, list) else member(place, name))
        return [name for name in value if isinstance(name, str)]
