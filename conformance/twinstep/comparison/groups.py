"""Which fields count as one: the elements of a list, and the entries of a map."""

import re
from collections.abc import Iterable, Mapping

from ..model.runs import Value

SEGMENT = re.compile(r"\[\d+\]|\.(?:\\.|[^.\[\\])*", re.DOTALL)
# So many entries of one shape are taken for a map, and fewer for the members of an object.
ALIKE_OBJECTS, ALIKE_VALUES = 3, 6
MEMBER_NAMES = re.compile(
    r"(?i)[a-z]{1,2}|.*[a-z](?-i:_[xyz]|[XYZ])|pos|position|vel|velocity|speed|angle|size|width"
    r"|height|health|mana|level|score|name|kind|type|state|count|time|timer|min|max"
)
REMEMBERED_NAMES = 100_000

Vars = Mapping[str, Value]


class Grouping:
    """Names each field's group, such as `vars.bodies[*].v` for `vars.bodies[3].v`.

    Engines send objects and maps alike, so a map is told by its keys and values when it is first
    met. In doubt it is an object: two findings for one bug do less harm than one for two.
    """

    def __init__(self) -> None:
        self._groups: dict[str, str] = {}
        self._is_map: dict[str, bool] = {}

    def group_of(self, field: str, states: Iterable[Vars]) -> str:
        """`states` are the variables of steps that have the field, or its parents."""
        if (group := self._groups.get(field)) is None:
            if len(self._groups) >= REMEMBERED_NAMES:
                self._groups, self._is_map = {}, {}
            name = field.removeprefix("vars.")
            group = field if name == field else "vars." + self._folded(name, [*states])
            self._groups[field] = group
        return group

    def adopt(self, group: str) -> None:
        """Fold as this group was folded, whatever the states to come look like."""
        name = group.removeprefix("vars.")
        for segment in SEGMENT.finditer(name):
            if segment[0][0] == ".":
                self._is_map[name[: segment.start()]] = segment[0] == ".*"

    def _folded(self, name: str, states: list[Vars]) -> str:
        folded, done = "", 0
        for segment in SEGMENT.finditer(name):
            folded, done = folded + name[done : segment.start()], segment.end()
            if segment[0][0] == "[":
                folded += "[*]"
                continue
            if folded not in self._is_map:
                self._is_map[folded] = _is_map(name[: segment.start()], states)
            folded += ".*" if self._is_map[folded] else segment[0]
        return folded + name[done:]


def _is_map(parent: str, states: list[Vars]) -> bool:
    # A story's `stats.trust` has no parent: the dot is part of its name.
    entries = [_entries(parent, s) for s in states if str(s.get(parent)).startswith("map:")]
    if not entries:
        return False
    shapes = {key: shape for each in entries for key, shape in each.items()}
    if all(map(_is_an_id, shapes)):
        return True
    if len({*shapes.values()}) > 1 or any(map(MEMBER_NAMES.fullmatch, shapes)):
        # Single letters are ids too, if each stands for a whole object.
        return len(shapes) >= ALIKE_VALUES and _are_alike_objects([*shapes.values()])
    keys_vary = any(each.keys() != shapes.keys() for each in entries)
    enough = ALIKE_OBJECTS if _are_alike_objects([*shapes.values()]) else ALIKE_VALUES
    return keys_vary or len(shapes) >= enough


def _is_an_id(key: str) -> bool:
    return not key.isidentifier() or (any(map(str.isdigit, key)) and key[:-1] not in "xyzwh")


def _are_alike_objects(shapes: list[frozenset[str]]) -> bool:
    return len({*shapes}) == 1 and len(shapes[0]) > 1


def _entries(parent: str, state: Vars) -> dict[str, frozenset[str]]:
    """Each key of a map, with the type of its value and the names of that value's members."""
    shapes: dict[str, set[str]] = {}
    prefix = parent + "."
    for name in state:
        if name.startswith(prefix):
            key, *inner = SEGMENT.findall(name, len(parent))
            shape = shapes.setdefault(key[1:], set())
            if not inner:
                shape.add(_type_of(state[name]))
            elif inner[0][0] == ".":
                shape.add(inner[0])
    return {key: frozenset(shape) for key, shape in shapes.items()}


def _type_of(value: Value) -> str:
    tag = "int" if isinstance(value, int) else value.partition(":")[0]
    if tag in ("int", "f64"):
        return "number"
    return tag if tag in ("bool", "list", "map") else "text"
