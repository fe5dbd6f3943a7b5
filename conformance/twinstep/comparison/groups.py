"""Which fields count as one: the elements of a list, and the entries of a map."""

from collections.abc import Iterable, Sequence
from functools import partial

from ..model import Step
from ..state import FieldPath, Segment, State
from .differences import Difference

REMEMBERED_FIELDS = 100_000

Groups = dict[str, list[Difference]]
"""The fields that differ at one step, by their group."""


def group_of(field: str) -> str:
    """Name a field's group by its name alone, with a wildcard for each index and numeric key."""
    return FieldPath.parse(field).without_indices(numeric_keys=True).field


class Grouping:
    """Names each field's group, such as `vars.bodies[*].v` for `vars.bodies[3].v`.

    Engines send objects and maps alike, so a key is taken for data only if it is a number, or if
    its map is seen both with it and without. Any other key is a member's name: two findings for
    one bug do less harm than one for two.
    """

    def __init__(self, start: State | None = None) -> None:
        """`start` is the run's first state, which shows the keys that have come since."""
        self._start = [start] if start else []
        self._groups: dict[str, str] = {}

    def groups(self, differences: Iterable[Difference], steps: Sequence[Step]) -> Groups:
        """Sort the differences between these steps by group."""
        groups: Groups = {}
        states = [step.state for step in steps]
        for each in differences:
            groups.setdefault(self.group_of(each.field, states), []).append(each)
        return groups

    def group_of(self, field: str, states: Sequence[State]) -> str:
        """Name the field's group. All elements of a list go by the first of them that is met."""
        general = group_of(field)
        if (group := self._groups.get(general)) is None:
            if len(self._groups) >= REMEMBERED_FIELDS:
                self._groups = {}
            is_data = partial(_is_data, [*states, *self._start])
            group = self._groups[general] = FieldPath.parse(field).folded(is_data).field
        return group

    def adopt(self, field: str, group: str) -> None:
        """Give the field this group, whatever the states to come look like."""
        self._groups[group_of(field)] = group


def _is_data(states: list[State], segment: Segment) -> bool:
    if segment.is_index or segment.is_numeric_key:
        return True
    # A story's `stats.trust` is in no map: the dot is part of its name.
    return any(state.lacks(segment) for state in states)
