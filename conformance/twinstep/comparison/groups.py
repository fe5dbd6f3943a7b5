"""Which fields count as one: the elements of a list, and the entries of a map."""

from collections.abc import Iterable

from ..state import FieldPath, State, kind_of
from ..state.paths import Segment

REMEMBERED_FIELDS = 100_000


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

    def group_of(self, field: str, states: Iterable[State]) -> str:
        """The group that the field was given when it was first met, in `states`."""
        if (group := self._groups.get(field)) is None:
            if len(self._groups) >= REMEMBERED_FIELDS:
                self._groups = {}
            group = self._groups[field] = _folded(FieldPath.parse(field), [*states, *self._start])
        return group

    def adopt(self, field: str, group: str) -> None:
        """Give the field this group, whatever the states to come look like."""
        self._groups[field] = group


def _folded(path: FieldPath, states: list[State]) -> str:
    texts = (each.wildcard if _is_data(each, states) else each.text for each in path.segments())
    return FieldPath(path.root + "".join(texts), path.is_variable).field


def _is_data(segment: Segment, states: list[State]) -> bool:
    if segment.is_index or segment.is_numeric_key:
        return True
    # A story's `stats.trust` is in no map: the dot is part of its name.
    return any(
        state.get(segment.name) is None and kind_of(state.get(segment.parent)) == "map"
        for state in states
    )
