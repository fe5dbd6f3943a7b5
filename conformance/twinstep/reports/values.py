"""Values, as briefly as a table of many needs them."""

from typing import Any

from ..state import kind_of, size_of, spelled_float, spelled_text, untagged
from ..text import printable, quoted


def short_value(value: Any) -> str:
    """A variable's value without its kit's spelling. `assets/player.js` does the same."""
    if value is None:
        return "nothing"
    if (number := spelled_float(value)) is not None:
        return repr(number)
    kind, text = kind_of(value), spelled_text(value)
    if kind in ("list", "map") and untagged(value).isdecimal():
        return f"{kind} of {size_of(value)}"
    if kind in ("integer", "boolean") and untagged(value).lstrip("-").isalnum():
        return printable(untagged(value))
    if kind == "null" and not untagged(value):
        return "null"
    return quoted(value if text is None else text)


def short_values(values: list[Any]) -> list[str]:
    """As `short_value` gives them, unless that would make unlike values look the same."""
    texts = [*map(short_value, values)]
    return texts if len({*texts}) == len({*map(quoted, values)}) else [*map(quoted, values)]
