"""Values, as briefly as a table of many needs them."""

from typing import Any

from ..comparison.closeness import spelled_float
from ..text import printable, quoted

TAGGED = {"int": "{}", "bool": "{}", "null": "null", "list": "list of {}", "map": "map of {}"}


def short_value(value: Any) -> str:
    """A variable's value without its kit's spelling. `assets/player.js` does the same."""
    if value is None:
        return "nothing"
    if (number := spelled_float(value)) is not None:
        return repr(number)
    tag, colon, rest = value.partition(":") if isinstance(value, str) else ("", "", "")
    if colon and tag in TAGGED and (rest.lstrip("-").isalnum() or value == "null:"):
        return printable(TAGGED[tag].format(rest))
    return quoted(rest if colon and tag == "str" else value)


def short_values(values: list[Any]) -> list[str]:
    """As `short_value` gives them, unless that would make unlike values look the same."""
    texts = [*map(short_value, values)]
    return texts if len({*texts}) == len({*map(quoted, values)}) else [*map(quoted, values)]
