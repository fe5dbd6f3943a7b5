"""A third implementation of `story/1`, with a method for each rule that a mistake can override.

It shares no code with an engine, and favours small methods over speed.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

WORD = 2**32
Json = dict[str, Any]
# Any, because some mistakes keep floats or booleans where integers belong.
Table = dict[str, Any]


class Arithmetic:
    """The digest and the generator."""

    basis = 0x811C9DC5
    prime = 0x01000193
    multiplier = 48271
    modulus = 2**31 - 1
    seed = 1

    def digest(self, text: str) -> int:
        value = self.basis
        for byte in self.units(text):
            value = self.mix(value, byte)
        return value

    def units(self, text: str) -> Iterable[int]:
        return text.encode()

    def mix(self, value: int, byte: int) -> int:
        return self.multiply(value ^ byte)

    def multiply(self, value: int) -> int:
        return value * self.prime % WORD

    def draw(self) -> int:
        self.seed = self.seed * self.multiplier % self.modulus
        return self.seed


def signed(value: int) -> int:
    """The low 32 bits, read as a signed integer."""
    return (value + WORD // 2) % WORD - WORD // 2


@dataclass(frozen=True)
class Story:
    """A valid story, indexed and otherwise as it was written, since spellings are evidence."""

    file: Json
    nodes: dict[str, Json]
    width: int
    """Roughly the most work that one step takes."""


NO_STORY = Story({}, {}, 1)


@lru_cache(maxsize=2)
def parse(program: str) -> Story:
    file = json.loads(program, parse_int=_integer)
    nodes = {node["id"]: node for node in file["dialogue"]}
    widest = max(len(node.get("choices") or ()) for node in nodes.values())
    return Story(file, nodes, 1 + widest + len(file["state"]["vars"]))


def effect(choice: Json, kind: str) -> Any:
    return (choice.get("effects") or {}).get(kind) or {}


def _integer(digits: str) -> float:
    # An ignored member may hold more digits than `int` accepts.
    return int(digits) if len(digits) < 20 else float(digits)


class Model(Arithmetic):
    """One loaded story, and the state of the run under way."""

    def __init__(self, story: Story) -> None:
        self.story = story

    # The initial state

    def reset(self) -> None:
        self.at = self.start()
        self.variables = self.initial_variables()
        self.flags: Table = {}
        self.items: Table = {}
        self.path = [self.at]

    def start(self) -> str:
        return str(self.story.file["meta"]["start"])

    def names(self, name_list: list[str] | Json) -> list[str]:
        return list(name_list)

    def variable_characters(self) -> list[Json]:
        declared = set(self.names(self.story.file["state"]["vars"]))
        return [each for each in self.story.file["characters"] if each["id"] in declared]

    def initial_variables(self) -> Table:
        characters = self.variable_characters()
        return {each["id"]: self.initial_value(each["affinity"]["init"]) for each in characters}

    def initial_value(self, written: float) -> float:
        return int(written)

    # Conditions and offers

    def holds(self, condition: list[Any]) -> bool:
        form, first, *rest = condition
        match form:
            case "flag":
                return self.flag_matches(self.read(self.flags, first), rest[0])
            case "item":
                return self.item_matches(self.read(self.items, first), rest[0])
            case "aff":
                return self.compare(self.variables.get(first, 0), rest[0], int(rest[1]))
            case "and":
                return self.both(self.holds(first), self.holds(rest[0]))
            case "or":
                return self.either(self.holds(first), self.holds(rest[0]))
        return self.negate(self.holds(first))

    def read(self, counters: Table, name: str) -> Any:
        return counters.get(name, 0)

    def matches(self, held: Any, written: float) -> bool:
        return bool(held == written)

    def flag_matches(self, held: Any, written: float) -> bool:
        return self.matches(held, written)

    def item_matches(self, held: Any, written: float) -> bool:
        return self.matches(held, written)

    def compare(self, value: int, op: str, bound: int) -> bool:
        return {">=": value >= bound, "<": value < bound, "==": value == bound}.get(
            op, value != bound
        )

    def both(self, a: bool, b: bool) -> bool:
        return a and b

    def either(self, a: bool, b: bool) -> bool:
        return a or b

    def negate(self, a: bool) -> bool:
        return not a

    def available(self, choice: Json) -> bool:
        return choice.get("when") is None or self.holds(choice["when"])

    def node(self) -> Json:
        return self.story.nodes[self.at]

    def ending(self) -> str:
        return self.node().get("ending") or ""

    def has_ended(self) -> bool:
        return self.ending() != ""

    def listed(self) -> list[Json]:
        return self.node().get("choices") or []

    def offered(self) -> list[Json]:
        return [] if self.has_ended() else list(filter(self.available, self.listed()))

    # Taking a choice

    def find(self, choice_id: str) -> Json | None:
        return next((choice for choice in self.listed() if choice["id"] == choice_id), None)

    def refusal(self, choice: Json | None) -> str | None:
        if self.has_ended():
            return "story_ended"
        if choice is None:
            return "unknown_choice"
        return None if self.available(choice) else "choice_unavailable"

    def apply(self, choice: Json) -> None:
        for name, number in self.amounts(choice, "set"):
            self.set_flag(name, self.counter_value(number))
        for name, number in self.amounts(choice, "add"):
            self.variables[name] = self.clamp(self.add(self.variables.get(name, 0), number))
        for name, number in self.amounts(choice, "grant"):
            self.grant(name, self.counter_value(number))
        for name in self.names(effect(choice, "revoke")):
            self.revoke(name)

    def amounts(self, choice: Json, kind: str) -> list[tuple[str, float]]:
        return list(effect(choice, kind).items())

    def counter_value(self, written: float) -> int:
        return int(written)

    def set_flag(self, name: str, number: int) -> None:
        self.flags[name] = number

    def add(self, value: float, written: float) -> float:
        return value + int(written)

    def clamp(self, value: float) -> float:
        return min(max(value, 0), 100)

    def grant(self, name: str, number: int) -> None:
        self.items[name] = number

    def revoke(self, name: str) -> None:
        self.items[name] = 0

    def enter(self, node: str) -> None:
        self.at = node
        self.path.append(node)

    def take(self, choice: Json) -> None:
        self.apply(choice)
        self.enter(choice["goto"])

    # The canonical string

    def canonical(self) -> str:
        return "|".join(self.fields())

    def fields(self) -> list[str]:
        flags, items = (",".join(self.sort(self.held(t))) for t in (self.flags, self.items))
        return [self.at, ",".join(self.assignments()), flags, items, ">".join(self.path)]

    def assignments(self) -> list[str]:
        return [f"{name}={self.spell(self.variables[name])}" for name in self.sort(self.variables)]

    def spell(self, value: float) -> str:
        return str(value)

    def held(self, counters: Table) -> list[str]:
        return [name for name, value in counters.items() if value != 0]

    def sort(self, names: Iterable[str]) -> list[str]:
        return sorted(names)

    def state_digest(self, canonical: str) -> int:
        return self.digest(canonical)
