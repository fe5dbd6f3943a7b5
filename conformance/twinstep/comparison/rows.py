"""The row of a field, in a table of entities that is reported as one list for each member."""

from ..model.divergence import FieldValues
from ..state import FieldPath, State, field_of

MAX_MEMBERS = 40


def row_of(field: str, expected: State, actual: State) -> list[FieldValues] | None:
    """For `mobs.hp[17]`, give element 17 of each list of that length in `mobs`, on both sides.

    Gives None unless there are two such lists or more.
    """
    path = FieldPath.parse(field)
    segments = path.segments() if path.is_variable else []
    # The last index that follows a name, since `pos[17][0]` is of the entity 17.
    indices = [each for each in segments if each.is_index and not each.parent.endswith("]")]
    if not indices or (length := expected.get(indices[-1].parent)) is None:
        return None
    column, index = indices[-1].parent, indices[-1].text
    others = [name for name in expected.names_beside(column) if name != column]
    columns = [column, *sorted(name for name in others if expected.get(name) == length)]
    cells = [name + index for name in columns[:MAX_MEMBERS]]
    row = [FieldValues(field_of(cell), expected.get(cell), actual.get(cell)) for cell in cells]
    return row if len(row) > 1 else None
