"""A game's state, the spelling of its values, and the paths of its fields.

Engines report trees of values. Reports and rules see them flat: each value has a name of its own,
such as `hero.bag[0]`, and a spelling that JSON carries exactly, such as `f64:3ff0000000000000`.
Making that form is costly, so a `State` stays as it arrived until a caller asks for it. Only this
package knows the spellings and how names are built. Other code asks a `FieldPath` about a name, and
the functions of `values` about a value.
"""

from .packing import unpack
from .paths import FieldPath, Segment, field_of, pattern_for_variables
from .showing import cut_around_difference, short_value, short_values, whole_value
from .states import (
    DROPPED,
    DigestState,
    FlatState,
    PackedMark,
    PackedState,
    State,
    flat_differences,
)
from .values import (
    MAX_SAFE_INTEGER,
    Flat,
    Number,
    Value,
    flatten,
    hex_number,
    is_container,
    kind_of,
    size_of,
    spell,
    spelled_boolean,
    spelled_float,
    spelled_number,
    spelled_text,
    unflatten,
    untagged,
)
